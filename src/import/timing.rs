//! Handles running times in imported results: reads their columns, and applies the time limit.
//!
//! A time at the limit is *censored*: the trial counts as a timeout. A *PAR score* such as PAR10 is
//! a time in which each timeout counts as that multiple of the limit. A *cell* holds the trials of
//! one solver on one problem.

use crate::analysis::dataset::{MetricId, ProblemData};
use crate::model::metric::Direction;
use crate::model::{Budget, Clock, Status};
use crate::text::{OptionalColumn, Sheet, SheetRow, plural};

/// The times of one trial; NaN where they are not known.
#[derive(Clone, Copy)]
pub struct Seconds {
    pub cpu: f64,
    pub wall: f64,
}

impl Seconds {
    pub const UNKNOWN: Self = Self { cpu: f64::NAN, wall: f64::NAN };

    pub fn on(self, clock: Clock) -> f64 {
        match clock {
            Clock::Cpu => self.cpu,
            Clock::Wall => self.wall,
        }
    }
}

/// Returns the clock under which the times in the column `title` are kept. A title that names no
/// clock counts as CPU time.
pub fn clock_of(title: &str) -> Clock {
    Clock::named(title).unwrap_or(Clock::Cpu)
}

/// The columns of a table that hold running times and their limits.
#[derive(Default)]
pub struct TimeColumns {
    pub cpu: OptionalColumn,
    pub wall: OptionalColumn,
    /// The name of the times to compare. It is `None` for a timings.csv, which has both clocks.
    pub title: Option<String>,
    cpu_limit: OptionalColumn,
    wall_limit: OptionalColumn,
}

impl TimeColumns {
    /// Finds the columns in which trialgrid writes time limits. The times are not chosen yet.
    pub fn with_limits(sheet: &Sheet<'_>) -> Result<Self, String> {
        let cpu_limit = sheet.column("budget.cpu_seconds")?;
        Ok(Self { cpu_limit, wall_limit: sheet.column("budget.seconds")?, ..Self::default() })
    }

    /// Makes `column` the times to compare.
    pub fn use_column(&mut self, column: usize, title: &str) {
        match clock_of(title) {
            Clock::Cpu => self.cpu = Some(column),
            Clock::Wall => self.wall = Some(column),
        }
        self.title = Some(title.to_owned());
    }

    pub fn exist(&self) -> bool {
        self.cpu.or(self.wall).is_some()
    }

    pub fn include(&self, column: OptionalColumn) -> bool {
        column.is_some() && [self.cpu, self.wall].contains(&column)
    }

    /// Returns the times of the trial in `row`, and its time limits.
    pub fn read(&self, row: &SheetRow<'_>) -> Result<(Seconds, Budget), String> {
        let seconds = Seconds { cpu: time_in(row, self.cpu)?, wall: time_in(row, self.wall)? };
        let limit = |column| Ok::<_, String>(row.number(column)?.filter(|&limit| limit > 0.0));
        let (cpu_seconds, wall) = (limit(self.cpu_limit)?, limit(self.wall_limit)?);
        Ok((seconds, Budget { cpu_seconds, seconds: wall, ..Budget::default() }))
    }
}

/// Reads a time in seconds. An empty cell gives NaN, and a negative time is an error.
pub fn time_in(row: &SheetRow<'_>, column: OptionalColumn) -> Result<f64, String> {
    match row.number(column)? {
        Some(seconds) if seconds < 0.0 => {
            Err(row.error(column, "write a time in seconds, or leave the cell empty"))
        }
        seconds => Ok(seconds.unwrap_or(f64::NAN)),
    }
}

/// Returns the factor of a PAR score, such as 10 for the title `PAR10`.
pub fn penalty_factor(title: &str) -> Option<f64> {
    let factor: u8 =
        title.to_lowercase().strip_prefix("par")?.trim_start_matches(['-', '_']).parse().ok()?;
    (factor > 0).then_some(factor.into())
}

/// Turns PAR scores back into times, by lowering each score above the limit to the limit. Returns
/// the limit. If none is `given`, it is the score of the timeouts divided by `factor`, provided
/// that all scores fit that.
pub fn remove_penalties(
    problems: &mut [ProblemData],
    factor: f64,
    given: Option<f64>,
) -> Option<f64> {
    // A title such as `PAR10` names no clock, so the scores are stored as CPU times.
    let trials = || {
        let cells = problems.iter().flat_map(|problem| &problem.cells);
        cells.flat_map(|cell| cell.statuses.iter().zip(cell.times.on(Clock::Cpu)))
    };
    let mut timeouts = trials().filter(|(status, _)| **status == Status::Timeout);
    let penalty = timeouts.next().map(|(_, &score)| score);
    let implied = penalty.filter(|&penalty| {
        timeouts.all(|(_, &score)| score == penalty)
            && trials().all(|(_, &score)| score == penalty || score <= penalty / factor)
    });
    let limit = given.or(implied.map(|penalty| penalty / factor))?;
    let cells = problems.iter_mut().flat_map(|problem| &mut problem.cells);
    for seconds in cells.flat_map(|cell| &mut cell.times.cpu).filter(|seconds| **seconds > limit) {
        *seconds = limit;
    }
    Some(limit)
}

/// Makes a timeout of each trial whose time reaches `limit` or is infinite, unless it crashed.
/// `title` names the column of times. Returns warnings.
pub fn censor(problems: &mut [ProblemData], title: &str, limit: Option<f64>) -> Vec<String> {
    let clock = clock_of(title);
    let (limit, mut late, mut unlimited_timeouts) = (limit.unwrap_or(f64::INFINITY), 0u64, 0u64);
    for problem in problems {
        problem.time_column = (clock == Clock::Cpu).then(|| title.to_owned());
        for cell in &mut problem.cells {
            let cell_limit = cell.times.limit(clock).min(limit);
            let limits = &mut cell.times.limits;
            match clock {
                Clock::Cpu => limits.cpu_seconds = cell_limit.is_finite().then_some(cell_limit),
                Clock::Wall => limits.seconds = cell_limit.is_finite().then_some(cell_limit),
            }
            for (status, &seconds) in cell.statuses.iter_mut().zip(cell.times.on(clock)) {
                if seconds >= limit && *status != Status::Failed {
                    late += u64::from(matches!(status, Status::Solved | Status::Unsolvable));
                    *status = Status::Timeout;
                }
                unlimited_timeouts +=
                    u64::from(*status == Status::Timeout && cell_limit.is_infinite());
            }
        }
    }
    let late = (late > 0).then(|| {
        format!(
            "Counted as out of time despite an answer: {} at or beyond --limit.",
            plural(late, "trial")
        )
    });
    let unlimited = (unlimited_timeouts > 0).then(|| {
        format!(
            "{} ran out of time; give the limit with --limit, for PAR2 and PAR10.",
            plural(unlimited_timeouts, "trial")
        )
    });
    late.into_iter().chain(unlimited).collect()
}

/// Returns a warning if the first metric looks like times with a penalty for each timeout. Such
/// scores are meant to be averaged as they are.
pub fn penalty_note(problem: &ProblemData) -> Option<String> {
    /// Fewer equal values, or a smaller share of all, may be chance.
    const MIN_COUNT: usize = 10;
    const MIN_SHARE: f64 = 0.02;
    let index = (0..problem.measures.len()).find(|&index| problem.has(MetricId::Measure(index)))?;
    let values = || problem.cells.iter().flat_map(|cell| &cell.values[index]).copied();
    let largest = values().fold(0.0, f64::max);
    let count = values().filter(|&value| value == largest).count();
    let second_largest = values().filter(|&value| value < largest).fold(0.0, f64::max);
    // A penalty is a whole number that recurs above measured fractions. 1 and 100 are more likely
    // the top of a scale.
    let is_penalty = problem.measures[index].direction == Direction::Lower
        && largest.fract() == 0.0
        && ![1.0, 100.0].contains(&largest)
        && second_largest.fract() != 0.0
        && count >= MIN_COUNT
        && count as f64 >= MIN_SHARE * values().count() as f64;
    // The largest value may be a PAR10 score, a PAR2 score, or the limit itself.
    let limit = [largest / 10.0, largest / 2.0, largest]
        .into_iter()
        .find(|&limit| limit >= second_largest)?;
    is_penalty.then(|| {
        format!(
            "{} are exactly {largest}, and none is larger, as with a penalty for timeouts. So \
             they are averaged as they are. If they are times, give the limit: --limit {limit}.",
            plural(count, "value")
        )
    })
}
