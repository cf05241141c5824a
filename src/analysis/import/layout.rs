//! Which columns of a results file mean what, and the trials in each row.

use super::Options;
use super::pool::{Entry, Pool};
use crate::experiment::TrialId;
use crate::model::Status;
use crate::text::{Column, Row, Sheet, parse_bool, plural};

/// Read without being asked for, as trialgrid itself writes them.
const KNOWN_MEASURES: [&str; 5] = ["win_rate", "ev", "exact_win_rate", "exact_ev", "regret"];
/// In a wide file, columns with these names number the rows.
const ROW_NUMBERS: [&str; 11] = [
    "",
    "unnamed:_0",
    "index",
    "id",
    "row",
    "run",
    "rep",
    "repetition",
    "replicate",
    "trial",
    "fold",
];
const ONLY_PROBLEM: &str = "all";

pub struct Layout {
    problem: Column,
    instance: Column,
    seed: Column,
    form: Form,
    pub rows: u64,
    /// Values that the file leaves out.
    gaps: u64,
}

enum Form {
    Long(Long),
    Wide { solvers: Vec<(String, Column)>, successes: bool },
}

struct Long {
    solver: Column,
    trial: Column,
    success: Column,
    status: Column,
    evaluations: Column,
    budget: Column,
    size: Column,
    /// `cost` first.
    measures: Vec<(String, Column)>,
}

impl Layout {
    pub fn find(sheet: &Sheet<'_>, options: &Options) -> Result<Self, String> {
        let column = |role| options.column(sheet, role);
        let (problem, mut instance, seed) =
            (column("problem")?, column("instance")?, column("seed")?);
        let form = if options.wide {
            wide_form(sheet, [problem, seed], &mut instance)?
        } else {
            Form::Long(long_form(sheet, options)?)
        };
        Ok(Self { problem, instance, seed, form, rows: 0, gaps: 0 })
    }

    pub fn read(&mut self, row: &Row<'_>, pool: &mut Pool) -> Result<(), String> {
        self.rows += 1;
        let name = |column: Column| match row.text(column) {
            "" if column.is_some() => Err(row.error(column, "this cell is empty; fill it in")),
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
                entry.evaluations = row.number(long.evaluations)?.unwrap_or(f64::NAN);
                if entry.evaluations < 0.0 || entry.evaluations.is_infinite() {
                    return Err(
                        row.error(long.evaluations, "write a count, or leave the cell empty")
                    );
                }
                entry.budget = row.number(long.budget).unwrap_or(None);
                entry.size = row.number(long.size).unwrap_or(None);
                let unmeasured = long.measures[0].1.is_some() && values[0].1.is_nan();
                self.gaps += u64::from(
                    unmeasured && matches!(entry.status, Status::Finished | Status::Solved),
                );
                pool.add(&entry, &values);
            }
            Form::Wide { solvers, successes } => {
                // The cells of a row belong together, as if they shared a seed.
                let row_number = self.rows.to_string();
                entry.seed = entry.seed.or(Some(&row_number));
                for (solver, column) in solvers {
                    entry.solver = solver;
                    let Some(cell) = row.value(*column) else {
                        self.gaps += 1;
                        continue;
                    };
                    let cost = if *successes { None } else { row.number(*column)? };
                    if *successes {
                        entry.status = if parse_bool(cell) == Some(true) {
                            Status::Solved
                        } else {
                            Status::Exhausted
                        };
                    }
                    pool.add(&entry, &[("cost", cost.unwrap_or(f64::NAN))]);
                }
            }
        }
        Ok(())
    }

    pub fn notes(&self, name: &str) -> Vec<String> {
        let mut notes = Vec::new();
        if self.gaps > 0 {
            notes.push(format!(
                "{name} lacks {}, which the analysis leaves out.",
                plural(self.gaps, "value")
            ));
        }
        if let Form::Wide { successes: true, .. } = self.form {
            notes.push(format!(
                "{name} holds only yes and no, or 1 and 0; they are read as successes."
            ));
        }
        notes
    }
}

fn long_form(sheet: &Sheet<'_>, options: &Options) -> Result<Long, String> {
    let column = |role| options.column(sheet, role);
    let mut measures = vec![("cost".to_owned(), column("cost")?)];
    for name in KNOWN_MEASURES.into_iter().chain(options.measures.iter().map(String::as_str)) {
        let found = sheet.column(name)?;
        let taken =
            measures.iter().any(|m| m.1 == found) || ["success", "evaluations"].contains(&name);
        if found.is_some() && !taken {
            measures.push((name.to_owned(), found));
        }
    }
    let (success, status) = (column("success")?, column("status")?);
    if success.or(status).is_none() && measures.iter().all(|measure| measure.1.is_none()) {
        return Err(format!(
            "{} has no column `success`, `status` or `cost`; name one of its columns ({}) with \
             --success or --cost",
            sheet.name(),
            sheet.titles.join(", ")
        ));
    }
    Ok(Long {
        solver: column("solver")?,
        trial: column("trial")?,
        success,
        status,
        evaluations: column("evaluations")?,
        budget: column("budget.evaluations")?.or(column("budget")?),
        size: column("problem.ring")?.or(column("size")?),
        measures,
    })
}

/// Every column is a solver, but for those that name or number the rows.
fn wide_form(
    sheet: &Sheet<'_>,
    others: [Column; 2],
    instance: &mut Column,
) -> Result<Form, String> {
    let width = sheet.titles.len();
    let (mut wordy, mut two_valued) = (vec![true; width], vec![true; width]);
    let mut filled = vec![false; width];
    sheet.for_each_row(|row| {
        for index in 0..width {
            let Some(cell) = row.value(Some(index)) else { continue };
            filled[index] = true;
            two_valued[index] = two_valued[index] && parse_bool(cell).is_some();
            wordy[index] = wordy[index]
                && cell.contains(char::is_alphabetic)
                && row.number(Some(index)).is_err();
        }
        Ok(())
    })?;
    let numbers_rows =
        |index: usize| ROW_NUMBERS.contains(&Sheet::key(&sheet.titles[index]).as_str());
    let mut free = (0..width).filter(|&index| filled[index] && !others.contains(&Some(index)));
    if instance.is_none() {
        let is_dataset = |index: usize| Sheet::key(&sheet.titles[index]) == "dataset";
        let first = free.clone().find(|&index| wordy[index] || !numbers_rows(index));
        *instance = first.filter(|&index| wordy[index] && !two_valued[index] || is_dataset(index));
    }
    let mut solvers = Vec::new();
    for index in free.by_ref().filter(|&index| Some(index) != *instance && !numbers_rows(index)) {
        solvers.push((sheet.titles[index].clone(), sheet.column(&sheet.titles[index])?));
    }
    let titled = solvers.iter().any(|solver| solver.0.replace(',', ".").parse::<f64>().is_err());
    if !titled {
        return Err(format!(
            "{} names no solver; give each column of values a header",
            sheet.name()
        ));
    }
    let successes = solvers.iter().flat_map(|solver| solver.1).all(|index| two_valued[index]);
    Ok(Form::Wide { solvers, successes })
}

impl Long {
    /// `success` decides whether a trial is solved, and `status` says how else it ended.
    fn status(&self, row: &Row<'_>) -> Result<Status, String> {
        let named = row.value(self.status).map(parse_status);
        let Some(word) = row.value(self.success) else {
            return match named {
                Some(Some(status)) => Ok(status),
                Some(None) => {
                    let advice = "write solved, exhausted, timeout, unsolvable, finished or failed, \
                                  or name a column of true and false with --success";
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
    const SYNONYMS: [(Status, &[&str]); 5] = [
        (Status::Solved, &["success", "succeeded", "optimal", "sat"]),
        (Status::Exhausted, &["unsolved", "failure", "fail", "not solved"]),
        (Status::Timeout, &["timed out", "time limit", "time_limit", "time-out"]),
        (Status::Unsolvable, &["infeasible", "unsat"]),
        (Status::Failed, &["crash", "crashed", "error", "memout"]),
    ];
    let is = |name: &str| word.eq_ignore_ascii_case(name);
    let own = Status::ALL.into_iter().find(|status| is(status.name()));
    let truth =
        || parse_bool(word).map(|solved| if solved { Status::Solved } else { Status::Exhausted });
    own.or_else(truth)
        .or_else(|| SYNONYMS.iter().find(|entry| entry.1.iter().any(|w| is(w))).map(|e| e.0))
}
