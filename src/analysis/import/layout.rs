//! Which columns of a results file mean what, and the trials in each row.

use super::Options;
use super::pool::{Entry, Pool};
use super::timing::{Seconds, TimeColumns, time_in};
use super::wide::{self, INSTANCE_TITLES};
use crate::model::{Budget, Metric, Status, TrialId};
use crate::text::{Column, Row, Sheet, parse_bool, plural};

const MOST_REMARKS: usize = 5;
/// Captions of a spreadsheet's own rows. The second kind could name a solver in long form.
const TOTALS: [&str; 3] = ["total", "totals", "grand total"];
const AVERAGES: [&str; 9] =
    ["sum", "mean", "average", "avg", "median", "overall", "std", "sd", "average rank"];
pub const ONLY_PROBLEM: &str = "all";

pub struct Layout {
    problem: Column,
    instance: Column,
    seed: Column,
    form: Form,
    pub rows: u64,
    /// Values that the file leaves out.
    gaps: u64,
    /// The rows with a value of the first measure, and with one of any.
    measured_first: u64,
    measured: u64,
    infinite: u64,
    /// Trials that came to an end, and whose time is left out.
    untimed: u64,
    /// Failed trials whose row holds values all the same.
    valued_crashes: u64,
    /// What was read in a way that the user may not expect.
    remarks: Vec<String>,
}

enum Form {
    Long(Box<Long>),
    Wide { solvers: Vec<(String, Column)>, cells: Cells },
}

/// What the cells of a wide file hold.
#[derive(Clone, Copy, PartialEq)]
enum Cells {
    Costs,
    Successes,
    Seconds,
}

struct Long {
    solver: Column,
    trial: Column,
    success: Column,
    status: Column,
    evaluations: Column,
    budget: Column,
    size: Column,
    maximize: Column,
    times: TimeColumns,
    /// The place of each in the pool's parameters, and its column.
    parameters: Vec<(usize, Column)>,
    /// `cost` first.
    measures: Vec<(String, Column)>,
}

impl Layout {
    pub fn find(sheet: &Sheet<'_>, options: &Options, pool: &mut Pool) -> Result<Self, String> {
        let column = |role| options.column(sheet, role);
        let (problem, mut instance, seed) =
            (column("problem")?, column("instance")?, column("seed")?);
        let mut remarks = Vec::new();
        let form = if options.wide {
            let found = wide::columns(sheet, [problem, seed], instance)?;
            instance = found.instance;
            let left_out = |title| format!("column `{title}` holds no numbers and is left out.");
            remarks.extend(found.ignored.iter().take(MOST_REMARKS).map(left_out));
            let cells = match options.limit {
                Some(_) => Cells::Seconds,
                None if found.successes => Cells::Successes,
                None => Cells::Costs,
            };
            Form::Wide { solvers: found.solvers, cells }
        } else {
            let likely = |title: &&String| INSTANCE_TITLES.contains(&Sheet::key(title).as_str());
            let title = sheet.titles.iter().find(likely).filter(|title| !options.names(title));
            remarks.extend(title.filter(|_| instance.is_none()).map(|title| {
                format!(
                    "column `{title}` is not used, so all rows count as one instance. If it names \
                     instances, say so with --instance."
                )
            }));
            Form::Long(Box::new(long_form(sheet, options, pool)?))
        };
        Ok(Self {
            problem,
            instance,
            seed,
            form,
            rows: 0,
            gaps: 0,
            measured_first: 0,
            measured: 0,
            infinite: 0,
            untimed: 0,
            valued_crashes: 0,
            remarks,
        })
    }

    pub fn has_times(&self) -> bool {
        matches!(&self.form, Form::Long(long) if long.times.exist())
    }

    fn is_summary(&self, row: &Row<'_>) -> bool {
        let first = row.first().trim_end_matches([':', '.']);
        let among = |words: &[&str]| words.iter().any(|word| first.eq_ignore_ascii_case(word));
        match &self.form {
            Form::Wide { .. } => among(&TOTALS) || among(&AVERAGES),
            Form::Long(_) => among(&TOTALS),
        }
    }

    pub fn read(&mut self, row: &Row<'_>, pool: &mut Pool) -> Result<(), String> {
        if self.is_summary(row) {
            if self.remarks.len() < 2 * MOST_REMARKS {
                let (line, caption) = (row.line(), row.first());
                self.remarks
                    .push(format!("line {line} (`{caption}`) is a summary and is left out."));
            }
            return Ok(());
        }
        self.rows += 1;
        let name = |column: Column| match row.text(column) {
            "" if column.is_some() => Err(row.error(column, "fill it in, or remove the line")),
            name => Ok(name),
        };
        let problem = if self.problem.is_some() { name(self.problem)? } else { ONLY_PROBLEM };
        let mut entry = Entry {
            problem,
            instance: name(self.instance)?,
            seed: row.value(self.seed),
            solver: "",
            id: None,
            status: Status::Finished,
            evaluations: f64::NAN,
            budget: None,
            size: None,
            maximize: false,
            seconds: Seconds::UNKNOWN,
            limits: Budget::default(),
        };
        match &self.form {
            Form::Long(long) => {
                let mut values = Vec::with_capacity(long.measures.len());
                for (measure, column) in &long.measures {
                    values.push((measure.as_str(), row.number(*column)?.unwrap_or(f64::NAN)));
                }
                entry.solver = name(long.solver)?;
                entry.id = TrialId::parse(row.text(long.trial));
                entry.status = long.status(row)?;
                // A crash has no result, whatever stands in for one: a zero, or the time it took.
                if entry.status == Status::Failed && values.iter().any(|own| !own.1.is_nan()) {
                    values.iter_mut().for_each(|own| own.1 = f64::NAN);
                    self.valued_crashes += 1;
                }
                entry.evaluations = row.number(long.evaluations)?.unwrap_or(f64::NAN);
                if entry.evaluations < 0.0 || entry.evaluations.is_infinite() {
                    return Err(
                        row.error(long.evaluations, "write a count, or leave the cell empty")
                    );
                }
                entry.budget = row.number(long.budget).unwrap_or(None);
                entry.maximize = parse_bool(row.text(long.maximize)) == Some(true);
                entry.size = row.number(long.size).unwrap_or(None);
                let mut read = long.measures.iter().zip(&values).filter(|(own, _)| own.1.is_some());
                let unmeasured = read.next().is_some_and(|(_, value)| value.1.is_nan());
                self.measured_first += u64::from(!unmeasured);
                self.measured += u64::from(values.iter().any(|own| !own.1.is_nan()));
                self.gaps += u64::from(
                    unmeasured && matches!(entry.status, Status::Finished | Status::Solved),
                );
                self.infinite += values.iter().filter(|v| v.1.is_infinite()).count() as u64;
                if long.times.exist() {
                    (entry.seconds, entry.limits) = long.times.read(row)?;
                    let is_untimed = entry.seconds.cpu.is_nan() && entry.seconds.wall.is_nan();
                    let has_ended = matches!(entry.status, Status::Finished | Status::Solved);
                    self.untimed += u64::from(is_untimed && has_ended);
                }
                let parameters = long.parameters.iter().map(|&(place, own)| (place, row.text(own)));
                pool.add(&entry, &values, parameters);
            }
            Form::Wide { solvers, cells } => {
                // The cells of a row belong together, as if they shared a seed.
                let row_number = self.rows.to_string();
                entry.seed = entry.seed.or(Some(&row_number));
                for (solver, column) in solvers {
                    entry.solver = solver;
                    let Some(cell) = row.value(*column) else {
                        self.gaps += 1;
                        continue;
                    };
                    let mut cost = f64::NAN;
                    match cells {
                        Cells::Costs => cost = row.number(*column)?.unwrap_or(f64::NAN),
                        Cells::Seconds => entry.seconds.cpu = time_in(row, *column)?,
                        Cells::Successes if parse_bool(cell) == Some(true) => {
                            entry.status = Status::Solved;
                        }
                        Cells::Successes => entry.status = Status::Exhausted,
                    }
                    self.infinite += u64::from(cost.is_infinite());
                    pool.add(&entry, &[("cost", cost)], std::iter::empty());
                }
            }
        }
        Ok(())
    }

    pub fn notes(&self, name: &str) -> Vec<String> {
        let mut notes: Vec<String> = self.remarks.iter().map(|r| format!("{name}: {r}")).collect();
        if self.infinite > 0 {
            let count = plural(self.infinite, "infinite value");
            notes.push(format!("{name} has {count}, which means leave out."));
        }
        // A column that is empty throughout is no sign of crashes.
        let is_unused = self.measured_first == 0 && matches!(self.form, Form::Long(_));
        if self.gaps > 0 && is_unused && self.measured == 0 {
            notes.push(format!(
                "{name} has no value in its column of costs. Name another column with --cost, \
                 --higher or --lower."
            ));
        } else if self.gaps > 0 && !is_unused {
            notes.push(format!(
                "{name} lacks {}, which the analysis leaves out. If such a trial crashed, give it \
                 a row with the `status` failed, so that it counts against its solver.",
                plural(self.gaps, "value")
            ));
        }
        if self.untimed > 0 {
            notes.push(format!(
                "{name} lacks {}, which the analysis leaves out. If such a trial ran out of time, \
                 write the limit there.",
                plural(self.untimed, "time")
            ));
        }
        if self.valued_crashes > 0 {
            notes.push(format!(
                "{name} has values for {}, which count as lost all the same. A trial that ran \
                 to its end without success has the `status` exhausted.",
                plural(self.valued_crashes, "failed trial")
            ));
        }
        if let Form::Wide { cells: Cells::Successes, .. } = self.form {
            notes.push(format!(
                "{name} holds only yes and no, or 1 and 0; they are read as successes."
            ));
        }
        notes
    }
}

fn long_form(sheet: &Sheet<'_>, options: &Options, pool: &mut Pool) -> Result<Long, String> {
    let column = |role| options.column(sheet, role);
    let times = TimeColumns::find(sheet, options)?;
    let mut measures = vec![("cost".to_owned(), column("cost")?)];
    for name in
        Metric::RELEASED_COLUMNS.into_iter().chain(options.measures.iter().map(String::as_str))
    {
        let found = sheet.column(name)?;
        let has_role = ["success", "evaluations"].contains(&options.metric_name(name).as_str());
        let taken = has_role || times.include(found) || measures.iter().any(|m| m.1 == found);
        if found.is_some() && !taken {
            measures.push((name.to_owned(), found));
        }
    }
    let (success, status) = (column("success")?, column("status")?);
    let has_values = times.exist() || measures.iter().any(|measure| measure.1.is_some());
    if success.or(status).is_none() && !has_values {
        return Err(format!(
            "{} has no column `success`, `status` or `cost`; name one of its columns ({}) with \
             --success or --cost",
            sheet.name(),
            sheet.titles.join(", ")
        ));
    }
    let mut size = column("size")?;
    for title in &options.size_columns {
        size = options.column(sheet, title)?.or(size);
    }
    let is_parameter = |(_, title): &(usize, &String)| {
        ["problem.", "solver.", "budget."].iter().any(|prefix| title.starts_with(prefix))
    };
    let parameters = sheet.titles.iter().enumerate().filter(is_parameter);
    Ok(Long {
        times,
        parameters: parameters.map(|(own, title)| (pool.parameter(title), Some(own))).collect(),
        solver: column("solver")?,
        trial: column("trial")?,
        success,
        status,
        evaluations: column("evaluations")?,
        budget: column("budget.evaluations")?.or(column("budget")?),
        maximize: column("problem.maximize")?,
        size,
        measures,
    })
}

impl Long {
    /// `success` decides whether a trial is solved, and `status` says how else it ended.
    fn status(&self, row: &Row<'_>) -> Result<Status, String> {
        let named = row.value(self.status).map(parse_status);
        let Some(word) = row.value(self.success) else {
            return match named {
                Some(Some(status)) => Ok(status),
                Some(None) => {
                    let advice = "write solved, exhausted, timeout, unsolvable, finished or \
                                  failed, or name a column of true and false with --success";
                    Err(row.error(self.status, advice))
                }
                // A trial without an outcome must not vanish from the success rate.
                None if self.success.or(self.status).is_some() => Ok(Status::Failed),
                None => Ok(Status::Finished),
            };
        };
        match parse_status(word).ok_or_else(|| row.error(self.success, "write true or false"))? {
            Status::Solved => Ok(Status::Solved),
            other => {
                let unsolved =
                    |status: &Status| !matches!(status, Status::Solved | Status::Finished);
                Ok(named.flatten().filter(unsolved).unwrap_or(other))
            }
        }
    }
}

fn parse_status(word: &str) -> Option<Status> {
    const SYNONYMS: [(Status, &[&str]); 6] = [
        (Status::Finished, &["ok"]),
        (Status::Solved, &["success", "succeeded", "optimal", "sat"]),
        (Status::Exhausted, &["unsolved", "failure", "fail", "not solved"]),
        (Status::Timeout, &["timed out", "time limit", "time_limit", "time-out"]),
        (Status::Unsolvable, &["infeasible", "unsat"]),
        (Status::Failed, &["crash", "crashed", "error", "memout"]),
    ];
    let is = |name: &str| word.eq_ignore_ascii_case(name);
    let truth =
        || parse_bool(word).map(|solved| if solved { Status::Solved } else { Status::Exhausted });
    Status::named(word)
        .or_else(truth)
        .or_else(|| SYNONYMS.iter().find(|entry| entry.1.iter().any(|w| is(w))).map(|e| e.0))
}
