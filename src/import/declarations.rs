//! Settles the analysis settings and the meaning of each metric for imported results.
//!
//! The importer tells [`Declarations`] what each source says. Once all trials are read, `complete`
//! merges the settings of any experiments with the flags. Then `apply` chooses the metrics to
//! compare, gives them their directions, and applies the time limit. A *diff* compares old results
//! with new ones, and a problem's `measures` are its metrics.

use std::collections::BTreeSet;

use super::directions::{add_directions, lead_with, maximize};
use super::layout::{GridCells, RowForm, TableLayout};
use super::options::{ColumnRole, ImportOptions, ImportPurpose};
use super::pool::larger;
use super::timing;
use crate::analysis::dataset::ProblemData;
use crate::analysis::meaning::Declaration;
use crate::analysis::{anytime, distinct, meaning, times};
use crate::error::suggest;
use crate::experiment::{AnalysisSettings, ScaleSetting};
use crate::model::metric::FROM_ANY_TRIAL;
use crate::model::{Clock, Metric, Successes};
use crate::text::{Sheet, listed};

/// What the sources have said so far about their metrics and about how to analyse them.
#[derive(Default)]
pub struct Declarations {
    /// The name of the metric that holds the running times to compare.
    pub time: Option<String>,
    /// The metrics that the files have.
    pub found: Vec<Metric>,
    /// The column titles of all files, read or not, for suggestions in an error.
    titles: Vec<String>,
    /// Some source is not a timings.csv, the file of times in a results directory.
    has_more_than_times: bool,
    /// The metrics of which some file has only means and spreads.
    by_mean: Vec<String>,
    /// Some table has several trials in each row.
    has_grid: bool,
    /// Some source is IOHprofiler data, which has the progress of each run.
    has_traces: bool,
    /// For resamples such as folds, the share of the data that each one tests on. This is the
    /// largest share that an experiment declares.
    declared_test_share: Option<f64>,
    /// The largest such share that the columns of a file suggest.
    guessed_test_share: Option<f64>,
    /// What each experiment counts as a success.
    successes: Vec<Successes>,
    /// The settings of an imported experiment, which hold unless a flag overrides them.
    settings: Option<AnalysisSettings>,
}

impl Declarations {
    /// Records what a table says.
    pub fn add_layout(&mut self, layout: &TableLayout, sheet: &Sheet<'_>, options: &ImportOptions) {
        self.titles.extend(sheet.titles.iter().cloned());
        self.guessed_test_share = larger(self.guessed_test_share, layout.keys.test_share);
        // This is the name under which the table's running times are compared, if it has any.
        let time = match &layout.form {
            RowForm::Long(long) => {
                self.has_more_than_times |= !long.times.exist();
                long.times.title.clone()
            }
            RowForm::Grid(grid) => {
                self.has_more_than_times = true;
                self.has_grid = true;
                // The times of such a table are stored as CPU time, so they cannot have the name of
                // the wall clock.
                let name =
                    options.sole_metric().filter(|name| Clock::named(name) != Some(Clock::Wall));
                let name = name.unwrap_or(ColumnRole::Seconds.name().to_owned());
                (grid.cells == GridCells::Seconds).then_some(name)
            }
        };
        self.time = self.time.take().or(time);
    }

    /// Records the settings of a results directory. Only a diff takes over its choice of metrics.
    pub fn add_directory(&mut self, settings: &AnalysisSettings, options: &ImportOptions) {
        self.has_more_than_times = true;
        self.successes.push(settings.success);
        self.declared_test_share = larger(self.declared_test_share, settings.test_share);
        if options.purpose == ImportPurpose::Diff {
            let AnalysisSettings { metrics, margins, scale, by_mean, .. } = settings.clone();
            self.settings = Some(AnalysisSettings {
                metrics,
                margins,
                scale,
                by_mean,
                ..AnalysisSettings::default()
            });
        }
    }

    /// Records a file of a benchmark tool. The metrics `by_mean` allow only a test of means.
    pub fn add_suite(&mut self, by_mean: Vec<String>) {
        self.has_more_than_times = true;
        self.by_mean.extend(by_mean);
    }

    /// Records IOHprofiler data. It has an experiment's `settings` if trialgrid exported it.
    pub fn add_traces(&mut self, settings: Option<AnalysisSettings>) {
        self.has_more_than_times = true;
        self.has_traces = true;
        self.successes.extend(settings.as_ref().map(|settings| settings.success));
        self.settings = settings.or(self.settings.take());
    }

    /// Fills in `settings`, which come from the flags, with those of the imported experiments.
    pub fn complete(
        &self,
        settings: &mut AnalysisSettings,
        options: &ImportOptions,
    ) -> Result<(), String> {
        let first = self.successes.first().copied().unwrap_or_default();
        if options.success.is_none() && self.successes.iter().any(|&success| success != first) {
            return Err("the directories count different statuses as a success; choose with \
                        --successful"
                .into());
        } else if !options.targets.is_empty() && !self.has_traces {
            return Err(
                "--targets needs IOHprofiler data; for a results directory, set `targets` \
                        in [analysis]"
                    .into(),
            );
        }
        settings.by_mean.extend(self.by_mean.iter().cloned());
        settings.success = options.success.unwrap_or(first);
        let (Some(experiment), defaults) = (self.settings.clone(), AnalysisSettings::default())
        else {
            return Ok(());
        };
        if settings.metrics.is_empty() && options.directions.is_empty() {
            settings.metrics = experiment.metrics;
        }
        // A setting that still has its default is taken as not given by a flag.
        if settings.alpha == defaults.alpha {
            settings.alpha = experiment.alpha;
        }
        if settings.scale == defaults.scale {
            settings.scale = experiment.scale;
        }
        settings.margins.extend(experiment.margins);
        settings.by_mean.extend(experiment.by_mean);
        settings.baseline = settings.baseline.take().or(experiment.baseline);
        settings.anytime = experiment.anytime;
        Ok(())
    }

    /// Gives each metric its direction and its role in the ranking. Returns warnings about readings
    /// that the user may not expect.
    pub fn apply(
        &self,
        problems: &mut [ProblemData],
        options: &ImportOptions,
        settings: &mut AnalysisSettings,
    ) -> Result<Vec<String>, String> {
        let mut notes = self.add_times(problems, options, settings)?;
        notes.extend(self.settle_test_share(problems, settings));
        for problem in problems.iter_mut() {
            problem.is_imported = true;
            times::add_measures(problem, settings);
            if self.has_traces {
                anytime::add_measures(problem, settings);
            }
        }
        let mut directed = add_directions(options, settings)?;
        // A PAR score, such as PAR10, has been turned into plain times under another name, so its
        // title no longer names a metric.
        if let Some(score) =
            self.time.as_deref().filter(|time| timing::penalty_factor(time).is_some())
        {
            directed.retain(|name| name != score);
            settings.minimize.retain(|name| name != score);
        }
        let margins = settings.margins.iter_mut().map(|margin| &mut margin.0);
        for name in settings.metrics.iter_mut().chain(&mut settings.by_mean).chain(margins) {
            *name = options.metric_name(name);
        }
        check_names(problems, &self.titles, settings)?;
        let mut direction_notes = Vec::new();
        for problem in problems.iter_mut() {
            let maximized = if options.maximize { maximize(problem, settings) } else { Vec::new() };
            meaning::declare(&mut problem.measures, settings);
            meaning::assign_roles(problem);
            lead_with(problem, &directed);
            direction_notes.extend(maximize_note(problem, &maximized, settings));
        }
        notes.extend(distinct(direction_notes));
        if options.purpose == ImportPurpose::Compare {
            notes.extend(meaning::direction_note(problems, settings, Declaration::Flags));
        }
        // Values that look like times with penalties for timeouts are averaged as they are.
        if self.has_grid && self.time.is_none() && settings.scale == ScaleSetting::Auto {
            let note = problems.iter().find_map(timing::penalty_note);
            settings.scale = if note.is_some() { ScaleSetting::Absolute } else { settings.scale };
            notes.extend(note);
        }
        Ok(notes)
    }

    /// Sets the test share from the flag, or else an experiment, or else a guess. Returns a warning
    /// if a guess affects some verdict.
    fn settle_test_share(
        &self,
        problems: &[ProblemData],
        settings: &mut AnalysisSettings,
    ) -> Option<String> {
        let stated = settings.test_share.or(self.declared_test_share);
        settings.test_share = stated.or(self.guessed_test_share);
        let guess = self.guessed_test_share.filter(|_| stated.is_none())?;
        // The share matters only on a single instance, where the resamples are what is counted.
        problems.iter().any(|problem| problem.instance_count() == 1).then(|| {
            format!(
                "The trials are resamples of one data set, so the tests and intervals allow for \
                 their overlap. Each is taken to test on {:.0}% of the data; --test-share gives \
                 another share.",
                100.0 * guess
            )
        })
    }

    /// Adds the running time to the metrics to compare, and makes a timeout of each trial that
    /// reaches `--limit`. Returns warnings.
    fn add_times(
        &self,
        problems: &mut [ProblemData],
        options: &ImportOptions,
        settings: &mut AnalysisSettings,
    ) -> Result<Vec<String>, String> {
        // The time is the first of these: a column that holds the running times, a clock that a
        // flag names as a metric, and the CPU time if all sources are a timings.csv.
        let timings_clock =
            (!self.has_more_than_times && options.measures.is_empty()).then_some(Clock::Cpu.name());
        let chosen = self.time.as_deref().or(options.flag(ColumnRole::Seconds));
        let is_clock = |name: &&str| {
            Clock::named(name)
                .is_some_and(|clock| problems.iter().any(|problem| problem.has_times(clock)))
        };
        let named = options.measures.iter().map(String::as_str).find(is_clock);
        let Some(time) = chosen.or(named).or(timings_clock) else {
            return match options.limit {
                Some(_) => Err("--limit needs a column of times; name it with --seconds".into()),
                None => Ok(Vec::new()),
            };
        };
        if settings.metrics.is_empty() {
            let is_time_chosen = options.flag(ColumnRole::Seconds).is_some() || self.time.is_none();
            let has_values = |name: &&String| {
                problems.iter().any(|problem| {
                    let metrics = problem.all_metrics();
                    metrics.into_iter().any(|metric| problem.metric_name(metric) == *name)
                })
            };
            let found = self.found.iter().filter(|_| !is_time_chosen).map(|metric| &metric.name);
            let found = found.filter(has_values);
            let others = distinct(options.directions.iter().map(|entry| &entry.0).chain(found));
            settings.metrics.extend(others.into_iter().filter(|name| *name != time).cloned());
            // A time that nobody has asked for comes after the results.
            let time_position =
                if is_time_chosen || options.limit.is_some() { 0 } else { settings.metrics.len() };
            settings.metrics.insert(time_position, time.to_owned());
            // A diff also compares success, since noisy times could hide that fewer trials are
            // solved.
            if (time_position > 0 || options.purpose == ImportPurpose::Diff)
                && problems.iter().any(|problem| problem.has_success)
            {
                settings.metrics.insert(0, "success".to_owned());
            }
        } else if !settings.metrics.iter().any(|name| name == time) {
            settings.metrics.push(time.to_owned());
        }
        // A clock that is merely compared has no timeouts to mark.
        if chosen.is_none() && options.limit.is_none() {
            return Ok(Vec::new());
        }
        let Some(factor) = timing::penalty_factor(time) else {
            return Ok(timing::censor(problems, time, options.limit));
        };
        // PAR scores count a timeout as a multiple of the limit. Without that penalty they are
        // plain times, and so they are renamed.
        let plain = ColumnRole::Seconds.name();
        let margins = settings.margins.iter_mut().map(|margin| &mut margin.0);
        let names = settings.metrics.iter_mut().chain(&mut settings.by_mean).chain(margins);
        names.filter(|name| *name == time).for_each(|name| plain.clone_into(name));
        let limit = timing::remove_penalties(problems, factor, options.limit);
        let mut notes = timing::censor(problems, plain, limit);
        notes.extend(limit.filter(|_| options.limit.is_none()).map(|limit| {
            format!(
                "The timeouts have {factor} times the limit as their {time}, so the limit is \
                 {limit}."
            )
        }));
        Ok(notes)
    }
}

/// Returns a warning if `--maximize` applies to several compared metrics. `maximized` are the
/// metrics that it has made higher-is-better.
fn maximize_note(
    problem: &ProblemData,
    maximized: &[String],
    settings: &AnalysisSettings,
) -> Option<String> {
    let compared = problem.metrics(&settings.metrics).into_iter();
    let mut names: Vec<&str> = compared.map(|metric| problem.metric_name(metric)).collect();
    names.retain(|name| maximized.iter().any(|other| other == name));
    (names.len() > 1).then(|| {
        format!(
            "--maximize makes higher better for {}; --higher and --lower give each metric a \
             direction of its own.",
            listed(&names, "and")
        )
    })
}

/// Fails if the settings name a metric that no problem has, or one that `--by-mean` cannot take.
fn check_names(
    problems: &[ProblemData],
    titles: &[String],
    settings: &AnalysisSettings,
) -> Result<(), String> {
    let mut known: Vec<&str> = Vec::new();
    for problem in problems {
        known.extend(problem.all_metrics().into_iter().map(|metric| problem.metric_name(metric)));
    }
    known.sort_unstable();
    known.dedup();
    let lists = [&settings.metrics, &settings.maximize, &settings.minimize, &settings.by_mean];
    let mut named = lists.into_iter().flatten().chain(settings.margins.iter().map(|m| &m.0));
    if let Some(name) = named.find(|name| !known.contains(&name.as_str())) {
        // A column that no flag has named was not read, but may be the one that is meant.
        let unread = titles.iter().map(String::as_str).filter(|title| title != name);
        let known: BTreeSet<&str> = known.into_iter().chain(unread).collect();
        let known = Vec::from_iter(known);
        return Err(format!("these results have no metric `{name}`; {}", suggest(name, &known)));
    }
    match settings.by_mean.iter().find(|name| FROM_ANY_TRIAL.contains(&name.as_str())) {
        Some(name) => Err(format!("`{name}` has tests of its own; remove it from --by-mean")),
        None => Ok(()),
    }
}
