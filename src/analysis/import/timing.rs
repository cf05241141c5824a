//! Running times in a file of results: the column that `--seconds` names, or those of timings.csv.

use super::Options;
use crate::analysis::dataset::ProblemData;
use crate::model::{Budget, Clock, Status};
use crate::text::{Column, Row, Sheet, plural};

/// The role of the column that `--seconds` names.
pub const ROLE: &str = "seconds";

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

#[derive(Default)]
pub struct TimeColumns {
    cpu: Column,
    wall: Column,
    cpu_limit: Column,
    wall_limit: Column,
}

impl TimeColumns {
    pub fn find(sheet: &Sheet<'_>, options: &Options) -> Result<Self, String> {
        // In any other file, a column of such a name is a metric like all others.
        let is_timings =
            sheet.column("peak_memory_bytes")?.is_some() && sheet.column("trial")?.is_some();
        let (cpu, wall) = match options.time_title().map(Clock::named) {
            Some(Some(Clock::Wall)) => (None, options.column(sheet, ROLE)?),
            Some(_) => (options.column(sheet, ROLE)?, None),
            None if is_timings => {
                (sheet.column(Clock::Cpu.name())?, sheet.column(Clock::Wall.name())?)
            }
            None => return Ok(Self::default()),
        };
        let cpu_limit = sheet.column("budget.cpu_seconds")?;
        Ok(Self { cpu, wall, cpu_limit, wall_limit: sheet.column("budget.seconds")? })
    }

    pub fn exist(&self) -> bool {
        self.cpu.or(self.wall).is_some()
    }

    pub fn include(&self, column: Column) -> bool {
        column.is_some() && [self.cpu, self.wall].contains(&column)
    }

    pub fn read(&self, row: &Row<'_>) -> Result<(Seconds, Budget), String> {
        let seconds = Seconds { cpu: time_in(row, self.cpu)?, wall: time_in(row, self.wall)? };
        let limit = |column| Ok::<_, String>(row.number(column)?.filter(|&limit| limit > 0.0));
        let (cpu_seconds, wall) = (limit(self.cpu_limit)?, limit(self.wall_limit)?);
        Ok((seconds, Budget { cpu_seconds, seconds: wall, ..Budget::default() }))
    }
}

/// NaN for an empty cell.
pub fn time_in(row: &Row<'_>, column: Column) -> Result<f64, String> {
    match row.number(column)? {
        Some(seconds) if seconds < 0.0 => {
            Err(row.error(column, "write a time in seconds, or leave the cell empty"))
        }
        seconds => Ok(seconds.unwrap_or(f64::NAN)),
    }
}

/// Makes a timeout of each trial that reaches `--limit`, or takes for ever. Returns notes.
pub fn censor(problems: &mut [ProblemData], options: &Options) -> Vec<String> {
    let Some(clock) = options.clock() else { return Vec::new() };
    let (limit, mut late, mut timeouts) = (options.limit.unwrap_or(f64::INFINITY), 0u64, 0u64);
    for problem in problems {
        problem.time_column =
            options.time_title().filter(|_| clock == Clock::Cpu).map(str::to_owned);
        for cell in &mut problem.cells {
            let own = cell.times.limit(clock).min(limit);
            let limits = &mut cell.times.limits;
            match clock {
                Clock::Cpu => limits.cpu_seconds = own.is_finite().then_some(own),
                Clock::Wall => limits.seconds = own.is_finite().then_some(own),
            }
            for (status, &seconds) in cell.statuses.iter_mut().zip(cell.times.on(clock)) {
                if seconds >= limit && *status != Status::Failed {
                    late += u64::from(matches!(status, Status::Solved | Status::Unsolvable));
                    *status = Status::Timeout;
                }
                timeouts += u64::from(*status == Status::Timeout && own.is_infinite());
            }
        }
    }
    let late = (late > 0).then(|| {
        format!(
            "Counted as out of time despite an answer: {} at or beyond --limit.",
            plural(late, "trial")
        )
    });
    let unlimited = (timeouts > 0).then(|| {
        format!(
            "{} ran out of time; give the limit with --limit, for PAR2 and PAR10.",
            plural(timeouts, "trial")
        )
    });
    late.into_iter().chain(unlimited).collect()
}
