//! Works out the layout of an imported table in *long* form, which has a row for each trial or for
//! each value of a trial.
//!
//! [`layout`] gets the `keys`, the columns known to name the solver, problem, instance and seed. It
//! finds the outcome, the times and the metrics among the *free* columns, those without a role so
//! far. A *diff* compares old results with new ones. Where the layout is uncertain, it returns a
//! question with the flags for each likely reading.

use super::columns::TableColumns;
use super::factors::{self, RowStructure};
use super::outcome_columns::{find_outcome_columns, find_times};
use super::question::{Flag, FlagKind, NotRead, ask};
use super::{FROM_FILE_NAME, Recognised, grid, metrics};
use crate::import::layout::{
    KeyColumns, LongLayout, NameColumns, RowForm, TableLayout, TitledColumn,
};
use crate::import::options::{ColumnRole, ImportPurpose, TableShape};
use crate::import::sources::FileNameParts;
use crate::import::status::{OutcomeColumns, StatusDialect};
use crate::import::survey::ColumnProfile;
use crate::import::titles::{CIRCUMSTANCES, DESCRIPTORS, NameMeaning, SIZES};
use crate::model::{Metric, Status};
use crate::text::{Sheet, shell_word};

const METRICS: &str = "metrics";

/// A layout to which metrics are still being added.
pub struct LongLayoutDraft {
    pub keys: KeyColumns,
    pub parameters: Vec<TitledColumn>,
    pub metrics: Vec<Metric>,
    pub long: LongLayout,
}

/// Returns the layout. Metrics come from flags, or else from known titles, or else from the one
/// column of numbers that is left.
pub fn layout(
    columns: &mut TableColumns<'_>,
    keys: KeyColumns,
    file: &FileNameParts,
) -> Result<Recognised, NotRead> {
    let is_file_the_solver =
        !keys.solver.has_columns() && columns.options.purpose == ImportPurpose::Compare;
    let mut draft = LongLayoutDraft::new(columns, keys)?;
    check_instance(columns, &mut draft.keys)?;
    draft.add_flagged_metrics(columns)?;
    let has_row_for_each_value = draft.find_measure_column(columns)?;
    let wants_more = !has_row_for_each_value && draft.wants_metrics(columns);
    if wants_more {
        draft.add_titled_metrics(columns);
    } else if let Some(&unused) = metrics::titled(columns).first()
        && draft.metrics.is_empty()
        && !draft.long.times.exist()
        && columns.options.measures.is_empty()
    {
        let is_time = columns.title_meanings[unused] == Some(NameMeaning::Time);
        let flag = if is_time { "--seconds " } else { "--metrics success," };
        let title = shell_word(columns.title(unused));
        columns.remarks.push(format!("only success is compared; {flag}{title} adds that column."));
    }
    // A file with trial ids was written by trialgrid, and its other columns need no checks.
    if !draft.long.trial.is_some_and(|column| columns.profiles[column].is_trial_ids()) {
        // If there are no results yet, the last column of numbers is kept for them, and cannot be
        // taken for a part of the experiment's design.
        let reserved =
            columns.free(ColumnProfile::is_numbers).pop().filter(|_| !draft.has_results(columns));
        let rows = RowStructure { is_wide: false, measure: draft.long.measure, reserved };
        factors::settle(columns, &mut draft.keys, &rows)?;
        if wants_more {
            draft.add_untitled_metric(columns, file)?;
        }
        check_for_solvers(columns, &draft.keys)?;
        factors::check_iterations(columns, &draft.keys, draft.long.values.first().copied())?;
    }
    draft.settle_size(columns);
    let form = if has_row_for_each_value { "a row for each value" } else { "a row for each trial" };
    let found = draft.finish(form);
    Ok(if is_file_the_solver { found.with("solver", FROM_FILE_NAME) } else { found })
}

/// Drops a column of instances that was found by its title, if no two rows have the same value.
/// Such a `file` or `task_id` names the trials of several solvers, and not what they worked on.
fn check_instance(columns: &mut TableColumns<'_>, keys: &mut KeyColumns) -> Result<(), String> {
    let is_guessed = |&column: &usize| {
        columns.options.flag(ColumnRole::Instance).is_none()
            && columns.sheet.keys[column] != "instance"
    };
    let has_solvers = keys.solver.columns().any(|column| columns.profiles[column].varies());
    if let Some(column) = keys.instance.column.filter(|column| is_guessed(column) && has_solvers)
        && factors::is_unique(columns, &[column])?
    {
        keys.instance.column = None;
        columns.ignore(column);
        columns.remarks.push(format!(
            "column {} is not used, as no two rows agree in it. If it names instances, give \
             --instance {}.",
            columns.sheet.quoted(column),
            shell_word(columns.title(column))
        ));
    }
    Ok(())
}

/// Asks for the solvers if a lone file has no keys but other columns that vary. Its rows may each
/// be another configuration, and not repetitions.
fn check_for_solvers(columns: &TableColumns<'_>, keys: &KeyColumns) -> Result<(), NotRead> {
    let other_keys = [&keys.problem, &keys.instance, &keys.seed].map(NameColumns::columns);
    let mut other_keys = other_keys.into_iter().flatten();
    let has_keys =
        keys.solver.has_columns() || other_keys.any(|column| columns.profiles[column].varies());
    let mut leftover = columns.free(ColumnProfile::varies);
    leftover.retain(|&column| {
        columns.title_meanings[column].is_none() && !columns.has_title_in(column, CIRCUMSTANCES)
    });
    if has_keys || columns.has_other_files || leftover.is_empty() {
        return Ok(());
    }
    let names = grid::row_names(columns).filter(|column| leftover.contains(column));
    let solver = names.map_or(leftover.clone(), |column| vec![column]);
    let readings =
        vec![vec![Flag::role(ColumnRole::Solver, solver)], vec![Flag(FlagKind::Ignored, leftover)]];
    ask("no column is known to name the solvers", readings)
}

impl LongLayoutDraft {
    /// Starts a draft with all columns that are neither keys nor metrics, such as the status.
    pub fn new(columns: &mut TableColumns<'_>, keys: KeyColumns) -> Result<Self, String> {
        let outcome = find_outcome_columns(columns)?;
        let times = find_times(columns)?;
        let evaluations = columns.of_role(ColumnRole::Evaluations)?;
        let trial = columns.sheet.column("trial")?;
        columns.take(trial.filter(|&column| columns.profiles[column].is_trial_ids()), "trial id");
        let sheet = columns.sheet;
        let mut size = columns.free_titled("size")?;
        for title in &columns.options.size_columns {
            size = columns.free_titled(title)?.or(size);
        }
        let budget = columns.free_titled("budget.evaluations")?.or(columns.free_titled("budget")?);
        let maximize = sheet.column("problem.maximize")?;
        // trialgrid writes the parameters of its own trials under titles with these prefixes.
        let is_parameter = |&column: &usize| {
            ["problem.", "solver.", "budget."]
                .iter()
                .any(|start| sheet.titles[column].starts_with(start))
        };
        let parameters: Vec<usize> = (0..sheet.titles.len()).filter(is_parameter).collect();
        for &column in &parameters {
            columns.take(columns.is_free(column).then_some(column), "parameters");
        }
        let long = LongLayout {
            trial,
            outcome,
            evaluations,
            budget,
            size,
            maximize,
            times,
            ..LongLayout::default()
        };
        let parameters = parameters.into_iter().map(|column| columns.titled(column)).collect();
        Ok(Self { keys, parameters, metrics: Vec::new(), long })
    }

    pub fn finish(self, form: &'static str) -> Recognised {
        let Self { keys, parameters, metrics, long } = self;
        Recognised::new(
            TableLayout { keys, parameters, metrics, form: RowForm::Long(Box::new(long)) },
            form,
        )
    }

    /// Adds `column` as the values of `metric`, unless it has been added already.
    pub fn add(&mut self, columns: &mut TableColumns<'_>, column: usize, metric: Metric) {
        if columns.is_free(column) || !self.long.values.contains(&column) {
            columns.assign(column, if metric.name == "cost" { "cost" } else { METRICS });
            self.long.values.push(column);
            self.metrics.push(metric);
        }
    }

    /// Adds the cost, the metrics that flags name, and those that are always read, such as
    /// `regret`. A time among them may become the running time.
    pub fn add_flagged_metrics(&mut self, columns: &mut TableColumns<'_>) -> Result<(), String> {
        if let Some(cost) = columns.of_role(ColumnRole::Cost)? {
            self.add(columns, cost, Metric::cost_titled(columns.title(cost)));
        }
        let options = columns.options;
        let flagged = options.measures.iter().map(String::as_str);
        for name in Metric::RELEASED_COLUMNS.into_iter().chain(flagged) {
            // Success and evaluations have columns of their own in the layout.
            let has_role = ["success", "evaluations"].contains(&options.metric_name(name).as_str());
            let found = columns.sheet.column(name)?.filter(|_| !has_role);
            match found {
                Some(_) if self.long.times.include(found) => {}
                Some(column) if self.is_censored_time(columns, column) => {
                    self.long.times.use_column(column, name);
                    columns.assign(column, ColumnRole::Seconds.name());
                }
                Some(column) => {
                    let metric = metrics::named(columns, column, name);
                    self.add(columns, column, metric);
                }
                None => {}
            }
        }
        Ok(())
    }

    /// Whether `column` is to be the running time, which is censored (known only as a lower bound)
    /// where a trial times out. That takes `--limit` or a column of statuses. A time that a flag
    /// names as a metric stays an ordinary metric, unless there is a limit or the statuses are
    /// ASlib's `runstatus`.
    fn is_censored_time(&self, columns: &TableColumns<'_>, column: usize) -> bool {
        let has_timeouts = self.long.outcome.status.is_some_and(|status| {
            let is_flagged =
                columns.options.measures.iter().any(|name| name == columns.title(column));
            !is_flagged || Sheet::key(columns.title(status)) == "runstatus"
        });
        columns.title_meanings[column] == Some(NameMeaning::Time)
            && !self.long.times.exist()
            && (columns.options.limit.is_some() || has_timeouts)
    }

    fn has_results(&self, columns: &TableColumns<'_>) -> bool {
        self.long.values.iter().any(|&column| !columns.profiles[column].is_empty())
            || self.long.times.exist()
            || self.tells_success(columns)
    }

    /// Takes a column such as `n` or `nodes` for the size of the instances, if none is called
    /// `size` and it has got no other role.
    fn settle_size(&mut self, columns: &mut TableColumns<'_>) {
        let numbers = columns.free(ColumnProfile::is_numbers).into_iter();
        let mut sizes = numbers.filter(|&column| columns.has_title_in(column, SIZES));
        self.long.size = self.long.size.or_else(|| sizes.next());
        let unassigned = self.long.size.filter(|&column| columns.is_free(column));
        columns.take(unassigned.filter(|&column| columns.profiles[column].is_numbers()), "size");
    }

    /// Whether the table says which trials were solved.
    fn tells_success(&self, columns: &TableColumns<'_>) -> bool {
        let tells = |word: &String| {
            matches!(StatusDialect::Common.parse(word), Some(Status::Solved | Status::Exhausted))
        };
        let OutcomeColumns { success, status, .. } = self.long.outcome;
        success.is_some()
            || status.is_some_and(|column| columns.profiles[column].examples.iter().any(tells))
    }

    /// Whether to look for metrics that nobody has named.
    fn wants_metrics(&self, columns: &TableColumns<'_>) -> bool {
        let options = columns.options;
        // A diff still compares the other metrics if `--higher` or `--lower` names one.
        let names_metrics = match options.purpose {
            ImportPurpose::Compare => !options.measures.is_empty(),
            ImportPurpose::Diff => options.chooses_metrics,
        };
        let has_flagged_results = names_metrics
            || [ColumnRole::Cost, ColumnRole::Seconds]
                .iter()
                .any(|&role| options.flag(role).is_some());
        let OutcomeColumns { success, status, .. } = self.long.outcome;
        let has_native_title =
            |column: usize| ["success", "status"].contains(&&*Sheet::key(columns.title(column)));
        let has_certain_outcome =
            options.flag(ColumnRole::Success).or(options.flag(ColumnRole::Status)).is_some()
                || success.or(status).is_some_and(has_native_title);
        let has_cost = self.long.values.iter().any(|&column| !columns.profiles[column].is_empty());
        let is_complete = has_cost
            || has_certain_outcome && self.tells_success(columns)
            || self.long.times.exist();
        let lacks_time = options.limit.is_some() && !self.long.times.exist();
        // Without flags, the search is made if results are lacking, if `--limit` still needs a
        // time, or for a diff, which compares all metrics.
        !has_flagged_results
            && (!is_complete || lacks_time || options.purpose == ImportPurpose::Diff)
    }

    /// Adds the free columns whose titles are known as metrics.
    fn add_titled_metrics(&mut self, columns: &mut TableColumns<'_>) {
        for column in metrics::titled(columns) {
            if self.is_censored_time(columns, column) {
                self.long.times.use_column(column, columns.title(column));
                columns.assign(column, ColumnRole::Seconds.name());
            } else {
                self.add(columns, column, metrics::named(columns, column, columns.title(column)));
            }
        }
    }

    /// Adds the one column of numbers that is left, if there are no results yet. It asks if there
    /// are several, or if the only known results are times and other numbers stand beside them.
    fn add_untitled_metric(
        &mut self,
        columns: &mut TableColumns<'_>,
        file: &FileNameParts,
    ) -> Result<(), NotRead> {
        let is_time = |&column: &usize| columns.title_meanings[column] == Some(NameMeaning::Time);
        let has_results = self.has_results(columns);
        let has_only_times = self.long.values.iter().all(is_time)
            && !self.long.times.exist()
            && !self.tells_success(columns);
        let mut leftover = columns.free(|profile| profile.is_numbers() && profile.varies());
        leftover.retain(|&column| {
            let is_described = has_results && columns.has_title_in(column, DESCRIPTORS);
            let is_of_design = [self.long.size, self.long.budget].contains(&Some(column));
            let is_time_or_stamp = is_time(&column) || columns.profiles[column].is_time_stamps();
            !(is_of_design
                || is_time_or_stamp
                || is_described && columns.profiles[column].has_repeats())
        });
        if !has_results && leftover.is_empty() {
            leftover = columns.free(ColumnProfile::is_numbers);
        }
        match leftover[..] {
            [only] if !has_results => {
                let title = Some(columns.title(only)).filter(|title| !title.is_empty());
                let metric = match title.or(file.metric.as_deref()) {
                    Some(name) => metrics::named(columns, only, name),
                    None => Metric::without_direction("cost"),
                };
                self.add(columns, only, metric);
                Ok(())
            }
            [_, ..] if has_only_times && columns.options.purpose == ImportPurpose::Compare => {
                ask_for_metrics(columns, &leftover, &self.long.values)
            }
            _ if has_results || self.long.outcome.status.is_some() => Ok(()),
            _ if !self.long.values.is_empty() => Ok(()),
            [] => Err(NotRead::Error(format!(
                "{} has no column `success`, `status` or `cost`, nor one of numbers; name one of \
                 its columns ({}) with --success or --cost",
                columns.sheet.name(),
                columns.list(&Vec::from_iter(0..columns.profiles.len()))
            ))),
            _ => ask_for_metrics(columns, &leftover, &[]),
        }
    }

    /// Looks for a column that names the metric of each row's one value, as in
    /// `algorithm,metric,value`. Returns whether there is one.
    fn find_measure_column(&mut self, columns: &mut TableColumns<'_>) -> Result<bool, String> {
        let flagged =
            columns.options.flag(ColumnRole::Measure).map(|_| columns.of_role(ColumnRole::Measure));
        let flagged = flagged.transpose()?.flatten();
        let names = || {
            columns
                .free(|_| true)
                .into_iter()
                .find(|&column| metrics::names_metrics(columns, column))
        };
        let numbers = columns.free(ColumnProfile::is_numbers);
        let is_nameless = |&column: &usize| {
            matches!(columns.title_meanings[column], None | Some(NameMeaning::Neutral))
        };
        // The values are in the only column of results or numbers, unless its title names a
        // particular metric. Among several, they are under a neutral title such as `value`.
        let value = match (&self.long.values[..], &numbers[..]) {
            (&[only], _) | ([], &[only]) => {
                Some(only).filter(|column| flagged.is_some() || is_nameless(column))
            }
            ([], _) => numbers
                .iter()
                .copied()
                .find(|&column| columns.title_meanings[column] == Some(NameMeaning::Neutral)),
            _ => None,
        };
        let (Some(measure), Some(value)) = (flagged.or_else(names), value) else {
            return match flagged {
                Some(_) => Err("--measure needs one column of values; name it with --cost".into()),
                None => Ok(false),
            };
        };
        columns.assign(measure, "measure");
        columns.assign(value, "value");
        self.long.measure = Some(measure);
        // The metric is only a placeholder, since each row names its own.
        (self.long.values, self.metrics) = (vec![value], vec![Metric::undeclared("cost")]);
        Ok(true)
    }
}

/// Asks which of the columns `leftover` hold results. `times` are the columns known to hold times.
fn ask_for_metrics(
    columns: &TableColumns<'_>,
    leftover: &[usize],
    times: &[usize],
) -> Result<(), NotRead> {
    let is_numbered = columns.counting_stem(leftover).is_some() && times.is_empty();
    let meaning =
        if is_numbered { FlagKind::Shape(TableShape::Repeated) } else { FlagKind::Metrics };
    let mut readings = vec![vec![Flag(meaning, [leftover, times].concat())]];
    readings.extend((!times.is_empty()).then(|| vec![Flag(FlagKind::Metrics, times.into())]));
    ask("nothing says which columns hold the results", readings)
}
