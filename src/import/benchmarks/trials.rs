//! Turns the benchmarks of a microbenchmark tool's file, a [`Suite`], into trials.
//!
//! The importer calls [`Suite::add_to`]. It decides which parts of the benchmarks' names are
//! solvers, problems and instances, and adds a trial for each repetition to the pool, which
//! collects the trials of all files. A *diff* compares an old set of results with a new one. Where
//! the file has only means and deviations, it adds made-up *stand-ins* that have the same
//! statistics.

use super::{RunAggregate, Suite, SuiteBenchmark};
use crate::analysis::dataset::SourceRole;
use crate::analysis::{distinct, group_by};
use crate::error::suggest;
use crate::import::ONLY_PROBLEM;
use crate::import::options::{ColumnRole, ImportOptions, ImportPurpose};
use crate::import::pool::{ImportedTrial, TrialPool};
use crate::import::sources::FileNameParts;
use crate::model::Status;
use crate::sorting::StableSort;
use crate::text::{Sheet, plural};

const BENCHMARK: &str = "benchmark";
const PACKAGE: &str = "package";
const ROLES: [ColumnRole; 3] = [ColumnRole::Solver, ColumnRole::Problem, ColumnRole::Instance];
/// An aggregate of more repetitions counts as this many, which makes the test more cautious.
const MAX_STAND_INS: usize = 100;

/// What the importer needs to know about a suite that has been added.
pub struct Added {
    /// The size of the suite, such as "12 benchmarks".
    pub extent: String,
    /// How the file was read, for the output.
    pub parts: Vec<SourceRole>,
    /// Warnings, each worded to follow the name of the file.
    pub remarks: Vec<String>,
    /// The metrics that have stand-ins, and so allow only a test of means.
    pub by_mean: Vec<String>,
}

/// Returns a name such as `copy[size=8]`, or `size=8` if the stem is empty.
pub(super) fn label(stem: &str, parameters: &[(String, String)]) -> String {
    let pairs: Vec<String> =
        parameters.iter().map(|(key, value)| format!("{key}={value}")).collect();
    match (stem, pairs.join(",")) {
        (_, pairs) if pairs.is_empty() => stem.to_owned(),
        ("", pairs) => pairs,
        (_, pairs) => format!("{stem}[{pairs}]"),
    }
}

impl Suite {
    /// Adds the trials of the file `name` to the pool. `file` is what its path says, such as the
    /// solver's name for benchmarks that give none.
    pub fn add_to(
        &self,
        name: &str,
        pool: &mut TrialPool,
        options: &ImportOptions,
        file: &FileNameParts,
    ) -> Result<Added, String> {
        let is_empty = |benchmark: &SuiteBenchmark| {
            benchmark.runs.is_empty() && benchmark.summaries.is_empty()
        };
        if self.benchmarks.iter().all(is_empty) {
            return Err(format!("{name} has no result of any benchmark; run them again"));
        }
        let is_diff = options.purpose == ImportPurpose::Diff;
        let roles = self.roles(options, file).map_err(|why| format!("{name} {why}"))?;
        let is_file_the_solver = roles.iter().all(|(_, role)| *role != ColumnRole::Solver);
        pool.add_meanings(self.metrics.iter().cloned());
        let (mut summarised, mut single, mut by_mean) = (0usize, 0usize, Vec::new());
        for benchmark in &self.benchmarks {
            let [solver, problem, instance] = ROLES.map(|role| benchmark.label(&roles, role));
            pool.check_size()?;
            let has_no_solver = is_file_the_solver || solver.is_empty();
            let entry = ImportedTrial {
                solver: if has_no_solver { &file.solver } else { &solver },
                problem: if problem.is_empty() { ONLY_PROBLEM } else { &problem },
                instance: &instance,
                ..ImportedTrial::default()
            };
            let stand_ins = match benchmark.runs.is_empty() {
                true => {
                    benchmark.summaries.iter().flat_map(|group| stand_ins(group, is_diff)).collect()
                }
                false => Vec::new(),
            };
            // In a diff, a lone stand-in means that the file has one repetition or no spread.
            // Outside a diff, every mean gives a lone stand-in, and counts as summarised.
            let is_single = benchmark.runs.len() == 1 || is_diff && stand_ins.len() == 1;
            summarised += usize::from(!stand_ins.is_empty() && !is_single);
            // A run without values is a crash, which needs no warning about noise.
            single += usize::from(is_single && benchmark.runs.iter().all(|run| !run.is_empty()));
            if is_diff && stand_ins.len() > 1 {
                by_mean.extend(benchmark.summaries.iter().flatten().map(|summary| summary.metric));
            }
            for run in benchmark.runs.iter().chain(&stand_ins) {
                let status = if run.is_empty() { Status::Failed } else { Status::Finished };
                let named = |&(metric, value): &(usize, f64)| (&*self.metrics[metric].name, value);
                let values: Vec<(&str, f64)> = run.iter().map(named).collect();
                pool.add(&ImportedTrial { status, ..entry }, &values, std::iter::empty());
            }
        }
        let by_mean = distinct(by_mean).into_iter().map(|metric| self.metrics[metric].name.clone());
        let by_role = group_by(roles.iter().map(|(key, role)| (role.name(), key.as_str())));
        let mut parts = SourceRole::list(if is_file_the_solver {
            &[("solver", "the name of the file")]
        } else {
            &[]
        });
        parts.extend(
            by_role.into_iter().map(|(role, keys)| SourceRole { role, text: keys.join(", ") }),
        );
        // The line that says what counts as a trial is left out if all trials are stand-ins.
        let has_trials =
            |part: &&SourceRole| part.role != "trials" || summarised < self.benchmarks.len();
        parts.extend(self.explanation.iter().filter(has_trials).cloned());
        Ok(Added {
            extent: plural(self.benchmarks.len(), "benchmark"),
            parts,
            remarks: self.remarks(summarised, single, is_diff),
            by_mean: by_mean.collect(),
        })
    }

    /// Returns the role of each key of the benchmarks' names. A key is a parameter, `benchmark`,
    /// `package`, or `name` for the whole name. Flags override the default roles.
    fn roles(
        &self,
        options: &ImportOptions,
        file: &FileNameParts,
    ) -> Result<Vec<(String, ColumnRole)>, String> {
        let mut roles = self.flagged_roles(options)?;
        for (key, role) in self.default_roles(options, file, &roles) {
            if roles.iter().all(|(given, _)| given != key)
                && !options.ignored.iter().any(|title| title == key)
            {
                roles.push((key.to_owned(), role));
            }
        }
        roles.stable_sort_by_key(|(_, role)| ROLES.iter().position(|other| other == role));
        Ok(roles)
    }

    /// Returns each parameter with its value in every benchmark that has it.
    fn parameters(&self) -> Vec<(&str, Vec<&String>)> {
        let pairs = self.benchmarks.iter().flat_map(|benchmark| &benchmark.name.parameters);
        group_by(pairs.map(|(key, value)| (key.as_str(), value)))
    }

    /// Returns the roles that `--solver`, `--problem` and `--instance` give.
    fn flagged_roles(&self, options: &ImportOptions) -> Result<Vec<(String, ColumnRole)>, String> {
        let mut keys = vec!["name", BENCHMARK, PACKAGE];
        keys.extend(self.parameters().into_iter().map(|(key, _)| key));
        let mut roles = Vec::new();
        for (role, titles) in &options.columns {
            if !ROLES.contains(role) {
                let flag = role.name();
                return Err(format!("has no use for --{flag}; choose its metrics with --metrics"));
            }
            for title in titles.split(',') {
                let wanted = Sheet::key(title.strip_prefix("Param: ").unwrap_or(title));
                let key = keys.iter().find(|key| Sheet::key(key) == wanted).ok_or_else(|| {
                    format!("has no `{title}` for --{}; {}", role.name(), suggest(title, &keys))
                })?;
                roles.push(((*key).to_owned(), *role));
            }
        }
        Ok(roles)
    }

    /// Returns the roles that hold where no flag gives one.
    ///
    /// A diff compares each benchmark with its earlier version. Several files are compared with
    /// each other on each benchmark. Within one file, benchmarks are compared with each other
    /// wherever their parameters agree.
    fn default_roles(
        &self,
        options: &ImportOptions,
        file: &FileNameParts,
        flagged: &[(String, ColumnRole)],
    ) -> Vec<(&str, ColumnRole)> {
        let is_diff = options.purpose == ImportPurpose::Diff;
        let compares_files = is_diff || file.is_one_of_several;
        let has_solver = options.flag(ColumnRole::Solver).is_some();
        // The benchmarks' names are the solvers, unless a flag or the files supply those.
        let name_role = match has_solver || file.is_one_of_several && !is_diff {
            true => ColumnRole::Problem,
            false => ColumnRole::Solver,
        };
        let packages = distinct(self.benchmarks.iter().map(|benchmark| &benchmark.name.package));
        let mut roles = Vec::new();
        if packages.len() > 1 || compares_files && packages.iter().any(|name| !name.is_empty()) {
            roles.push((PACKAGE, ColumnRole::Problem));
        }
        if compares_files && flagged.is_empty() {
            roles.push(("name", name_role));
        } else if flagged.iter().all(|(key, _)| key != "name") {
            roles.push((BENCHMARK, name_role));
            roles.extend(self.parameter_roles(name_role, is_diff));
        }
        roles
    }

    /// Returns the default role of each parameter that differs between the benchmarks.
    fn parameter_roles(&self, name_role: ColumnRole, is_diff: bool) -> Vec<(&str, ColumnRole)> {
        // A single result for each set of parameters can only be compared across those sets.
        let has_repetitions =
            is_diff || self.benchmarks.iter().any(|benchmark| benchmark.runs.len() > 1);
        let other_role = if has_repetitions { ColumnRole::Problem } else { ColumnRole::Instance };
        // A lone benchmark is compared across the parameters that are words, as in `format=json`.
        // Benchmarks that never have the same parameters can only be compared by their full names.
        let families =
            distinct(self.benchmarks.iter().map(|benchmark| &benchmark.name.family)).len();
        let parameter_sets =
            distinct(self.benchmarks.iter().map(|benchmark| &benchmark.name.parameters)).len();
        let names_solvers = |values: &[&String]| match families {
            1 => values.iter().all(|value| value.starts_with(char::is_alphabetic)),
            _ => parameter_sets == self.benchmarks.len(),
        };
        let mut parameters = self.parameters();
        // A parameter differs if some benchmark lacks it, or if it has several values.
        parameters.retain(|(_, values)| {
            values.len() < self.benchmarks.len() || values.iter().any(|value| *value != values[0])
        });
        let with_roles = parameters.into_iter().map(|(key, values)| {
            // JMH's modes measure different things, so they are never compared with each other.
            let is_solver =
                key != "mode" && name_role == ColumnRole::Solver && names_solvers(&values);
            (key, if is_solver { ColumnRole::Solver } else { other_role })
        });
        with_roles.collect()
    }

    /// Returns warnings about `summarised` benchmarks without raw repetitions, and about `single`
    /// benchmarks with only one result.
    fn remarks(&self, summarised: usize, single: usize, is_diff: bool) -> Vec<String> {
        let advice = self.advice;
        let of_summaries = match is_diff {
            true => {
                "A t test on their means and spreads, which counts at most 100 runs, can show a \
                 change of a mean, but nothing can show outliers"
            }
            false => {
                "Each mean counts as one result. That can show a difference across many sets \
                 of parameters, but none at a single one"
            }
        };
        let summaries = (summarised > 0).then(|| {
            format!(
                "it has {} without raw repetitions. {of_summaries}. For the raw data, run the tool \
                 with {advice}.",
                plural(summarised, "benchmark")
            )
        });
        let singles = (single > 0).then(|| {
            format!(
                "it has {} with only one result, which cannot tell a difference from noise. Run \
                 the tool with {advice}.",
                plural(single, "benchmark")
            )
        });
        summaries.into_iter().chain(singles).collect()
    }
}

impl SuiteBenchmark {
    /// Returns the benchmark's solver, problem or instance: the parts of its name that have `role`.
    fn label(&self, roles: &[(String, ColumnRole)], role: ColumnRole) -> String {
        let (mut stems, mut parameters) = (Vec::new(), Vec::new());
        for (key, _) in roles.iter().filter(|(_, other)| *other == role) {
            match key.as_str() {
                "name" => stems.push(self.name.full.as_str()),
                BENCHMARK => stems.push(&self.name.family),
                PACKAGE => stems.push(&self.name.package),
                _ => parameters
                    .extend(self.name.parameters.iter().find(|pair| pair.0 == *key).cloned()),
            }
        }
        label(stems.join(" ").trim(), &parameters)
    }
}

/// Returns made-up repetitions in the place of `summaries`. That is one repetition with the means,
/// or, `for_t_test`, as many as there were, with exactly those means and standard deviations.
///
/// A t test depends on nothing else, so it gives what it would on the raw data. Ranks, quantiles
/// and plots of these values would mean nothing.
fn stand_ins(summaries: &[RunAggregate], for_t_test: bool) -> Vec<Vec<(usize, f64)>> {
    let has_spread = summaries.iter().all(|summary| summary.deviation.is_finite());
    let Some(count) = summaries.iter().map(|summary| summary.count).min() else {
        return Vec::new();
    };
    let count = if for_t_test && has_spread { count.clamp(1, MAX_STAND_INS) } else { 1 };
    // Half lie below the mean and half above, and an odd one on it. Their squared distances must
    // add up to `count - 1` variances, which gives `distance` in standard deviations.
    let off_mean = count - count % 2;
    let distance = ((count - 1) as f64 / off_mean as f64).sqrt();
    let value = |run: usize, summary: &RunAggregate| match run < off_mean {
        true => summary.mean + [-1.0, 1.0][run % 2] * distance * summary.deviation,
        false => summary.mean,
    };
    let run = |run| summaries.iter().map(|summary| (summary.metric, value(run, summary))).collect();
    (0..count).map(run).collect()
}
