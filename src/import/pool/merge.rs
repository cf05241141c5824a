//! Finishes the import's pool: joins its batches into cells, and returns the problems.
//!
//! A *batch* is the trials that one source has of one solver on one problem, and a *cell* is those
//! of all sources. A trial that several sources share counts once. If sources have different
//! results for the same instance and seed, they ran different solvers under one *label*, or name,
//! and each keeps a cell of its own. That does not hold for seeds that are only row numbers, whose
//! trials are joined as repetitions. The old and the new side of a diff never share a cell.

use std::collections::HashMap;

use super::batch::SourceBatch;
use super::{PooledProblem, PooledSource, TrialPool};
use crate::analysis::dataset::{Cell, NO_SEED, ProblemData};
use crate::analysis::{distinct, group_by};
use crate::error::suggest;
use crate::import::{ImportOptions, lookalike};
use crate::model::{Clock, Status, Successes};
use crate::text::{listed, plural, shell_word};

/// A solver that repeats one result this often is pointed out as perhaps deterministic.
const MIN_CONSTANT_TRIALS: usize = 10;
/// Warnings about constant results are added only while there are fewer warnings than this in all.
const MAX_NOTES: usize = 5;

/// A batch and the index of one of its trials.
type BatchTrial<'a> = (&'a SourceBatch, usize);

/// Decides whether two records can be of the same trial.
pub struct TrialMatcher {
    /// The indices of the metrics that trials report themselves. That leaves out the gap to the
    /// best known cost and the anytime scores, which are derived.
    reported: Vec<usize>,
    /// The clocks whose times must be equal too.
    clocks: &'static [Clock],
}

impl TrialMatcher {
    pub fn for_problem(problem: &ProblemData) -> Self {
        let is_reported = |&index: &usize| {
            !problem.measures[index].is_gap() && !problem.measures[index].is_anytime()
        };
        let reported = (0..problem.measures.len()).filter(is_reported).collect();
        Self { reported, clocks: &Clock::ALL }
    }

    /// Yields the pairs of numbers that both trials have: metrics, times and evaluations.
    fn common_numbers<'a>(
        &'a self,
        a: BatchTrial<'a>,
        b: BatchTrial<'a>,
    ) -> impl Iterator<Item = [f64; 2]> {
        let numbers = |(batch, trial): BatchTrial<'a>| {
            let cell = &batch.cell;
            let values = self
                .reported
                .iter()
                .map(|&index| cell.values.get(index).map_or(&[][..], Vec::as_slice));
            let times = self.clocks.iter().map(|&clock| cell.times.on(clock));
            let columns = values.chain(times).chain([&cell.evaluations[..]]);
            columns.map(move |column| column.get(trial).copied().unwrap_or(f64::NAN))
        };
        numbers(a).zip(numbers(b)).filter(|(a, b)| !a.is_nan() && !b.is_nan()).map(Into::into)
    }

    /// Whether two trials have the same status, and are equal in all numbers that both have.
    pub fn agree(&self, a: BatchTrial<'_>, b: BatchTrial<'_>) -> bool {
        a.0.cell.statuses[a.1] == b.0.cell.statuses[b.1]
            && self.common_numbers(a, b).all(|[a, b]| a == b)
    }
}

/// What the merge has found that deserves a warning.
#[derive(Default)]
struct MergeReport {
    /// The number of trials that several sources have.
    shared: u64,
    /// The labels that were kept apart, each with the sources that disagree.
    kept_apart: Vec<(String, [usize; 2])>,
    /// A label, and two sources whose trials of it could be either the same or further ones.
    joined_in_doubt: Option<(String, [usize; 2])>,
}

impl TrialPool {
    /// Returns the problems with their cells, and warnings about them. `success` says which
    /// statuses count as a success.
    pub fn into_problems(
        self,
        options: &ImportOptions,
        success: Successes,
    ) -> Result<(Vec<ProblemData>, Vec<String>), String> {
        let batches = self.problems.iter().flat_map(|problem| &problem.batches);
        let labels: Vec<&String> = batches.map(|batch| &batch.cell.label).collect();
        if let Some(name) = options.deterministic.iter().find(|name| !labels.contains(name)) {
            return Err(format!(
                "--deterministic: no solver is called `{name}`; {}",
                suggest(name, &labels)
            ));
        }
        let (mut problems, mut notes) = (Vec::new(), Vec::new());
        let instances = self.problems.iter().flat_map(|problem| problem.instances.0.keys());
        notes.extend(lookalike::note(labels.into_iter(), "solver"));
        notes.extend(lookalike::note(self.problem_indices.0.keys(), "problem"));
        notes.extend(lookalike::note(instances, "instance"));
        let measures = self.problems.iter().flat_map(|problem| &problem.data.measures);
        notes.extend(lookalike::note(measures.map(|metric| &metric.name), "metric"));
        let mut report = MergeReport { shared: self.dropped_duplicates, ..MergeReport::default() };
        for mut problem in self.problems {
            // Anytime scores that the sources worked out with different targets are not comparable.
            notes.extend(problem.drop_unlike_scores());
            problem.name_instances();
            for SourceBatch { cell, .. } in &mut problem.batches {
                cell.success = success;
                cell.deterministic |= options.deterministic.contains(&cell.label);
            }
            let PooledProblem { mut data, batches, anytime, .. } = problem;
            let batches = merge(batches, &data, &self.sources, &mut report);
            let (cells, improvements): (Vec<_>, Vec<_>) =
                batches.into_iter().map(|batch| (batch.cell, batch.improvements)).unzip();
            data.cells = cells;
            // Success is a metric if some trial says whether it was solved. It is one too if no
            // trial has the neutral status `Finished`, as when all have crashed or timed out.
            data.has_success |= data.cells.iter().any(Cell::tells_success)
                || data.cells.iter().all(|cell| cell.count(Status::Finished) == 0);
            // IOHprofiler's runs list their improvements, which show how soon they reach each
            // target.
            notes
                .extend(anytime.and_then(|anytime| anytime.read(&mut data, improvements, options)));
            let room = MAX_NOTES.saturating_sub(notes.len());
            notes
                .extend(data.cells.iter().filter_map(|cell| constant_note(&data, cell)).take(room));
            problems.push(data);
        }
        problems.retain(|problem| !problem.cells.is_empty());
        notes.extend(report.notes(&self.sources));
        Ok((problems, notes))
    }
}

impl PooledProblem {
    /// Copies the names of the instances into the problem's data.
    fn name_instances(&mut self) {
        let known = &mut self.data.known_instances;
        known.resize(self.instances.0.len(), Default::default());
        for (name, number) in self.instances.0.drain() {
            // An instance from a results directory has its name already.
            if known[number as usize].name.is_empty() {
                known[number as usize].name = name;
            }
        }
    }
}

/// Returns a warning if all trials of a cell have the same result.
fn constant_note(problem: &ProblemData, cell: &Cell) -> Option<String> {
    let columns = || cell.values.iter().chain([&cell.evaluations]);
    let is_uniform = cell.trials() >= MIN_CONSTANT_TRIALS
        && cell.statuses.iter().all(|&status| status == cell.statuses[0])
        && columns().all(|column| column.iter().all(|value| value.total_cmp(&column[0]).is_eq()));
    (is_uniform && columns().any(|column| !column[0].is_nan()) && !cell.deterministic).then(|| {
        format!(
            "{} gives one result in all its trials on {}. If it is deterministic, --deterministic \
             makes it a known constant.",
            cell.label, problem.label
        )
    })
}

/// Returns one batch for each cell of a problem, with its trials sorted.
fn merge(
    mut batches: Vec<SourceBatch>,
    problem: &ProblemData,
    sources: &[PooledSource],
    report: &mut MergeReport,
) -> Vec<SourceBatch> {
    batches.retain(|batch| batch.cell.trials() > 0);
    for batch in &mut batches {
        batch.pad_columns(problem.measures.len());
        batch.cell.version = sources[batch.source].side;
        // Where a solution is scored on random samples, `blocks` has its mean in each part of them.
        // Cells are paired by the positions of those parts. That holds only within one results
        // directory.
        if sources.len() > 1 {
            batch.cell.blocks.iter_mut().for_each(Vec::clear);
        }
    }
    // A cell's `version` is its side of a diff.
    let keyed =
        batches.into_iter().map(|batch| ((batch.cell.version, batch.cell.label.clone()), batch));
    let mut merged = Vec::new();
    for ((_, label), mut group) in group_by(keyed) {
        let mut matcher = TrialMatcher::for_problem(problem);
        // A results directory always records times, which differ between two runs of one trial.
        if group.iter().any(|batch| sources[batch.source].is_directory) {
            matcher.clocks = &[];
        }
        let overlap = Overlap::of(&group, &matcher);
        // Row numbers mean nothing in another file, so different results under them do not show
        // different solvers.
        match overlap.conflict {
            Some(conflicting) if !group.iter().any(|batch| batch.has_row_seeds) => {
                report.kept_apart.push((label, conflicting));
                for batch in &mut group {
                    let (cell, name) = (&mut batch.cell, &sources[batch.source].name);
                    cell.label = format!("{} ({name})", cell.label);
                    cell.solver = format!("{} ({name})", cell.solver);
                }
                merged.extend(group.into_iter().map(|batch| joined(vec![batch], &[])));
            }
            conflict => {
                let doubt = conflict.or(overlap.unseeded);
                report.joined_in_doubt =
                    report.joined_in_doubt.take().or(doubt.map(|sources| (label, sources)));
                // After such a conflict, equal results under one row number are no copies either.
                let copies = if conflict.is_some() { Vec::new() } else { overlap.copies };
                report.shared += copies.iter().filter(|copy| copy.is_shared).count() as u64;
                merged.push(joined(group, &copies));
            }
        }
    }
    merged
}

/// A trial that an earlier source has too. The indices count through all batches of the label.
struct DuplicateTrial {
    trial: usize,
    original: usize,
    /// Whether the trial counts as shared in the warning. It does not if it only adds further
    /// metrics to the original.
    is_shared: bool,
}

/// How the batches of one label overlap.
#[derive(Default)]
struct Overlap {
    copies: Vec<DuplicateTrial>,
    /// Two sources that have different results for one instance and seed.
    conflict: Option<[usize; 2]>,
    /// Two sources that have trials on the same instance, without seeds.
    unseeded: Option<[usize; 2]>,
}

impl Overlap {
    fn of(group: &[SourceBatch], matcher: &TrialMatcher) -> Self {
        let mut overlap = Self::default();
        // For each instance and seed, this has the trials of the first source that has any, each
        // with its index among all trials.
        let mut seen: HashMap<(u32, u32), Vec<(BatchTrial<'_>, usize)>> = HashMap::new();
        let trials = group
            .iter()
            .flat_map(|batch| (0..batch.cell.trials()).map(move |trial| (batch, trial)));
        let keys = group.iter().flat_map(SourceBatch::instances_and_seeds);
        // A single batch overlaps with nothing, so the loop then ends at once.
        for (index, (trial, key)) in trials.zip(keys).enumerate().take_while(|_| group.len() > 1) {
            let earlier = seen.entry(key).or_default();
            let source = trial.0.source;
            let first_source = earlier.first().map(|((batch, _), _)| batch.source);
            let Some(first_source) = first_source.filter(|&first| first != source) else {
                earlier.push((trial, index));
                continue;
            };
            let (_, seed) = key;
            if seed == NO_SEED {
                overlap.unseeded.get_or_insert([first_source, source]);
            } else if let Some(&(original, original_index)) =
                earlier.iter().find(|(other, _)| matcher.agree(*other, trial))
            {
                // A trial has all its numbers in common with itself.
                let has_numbers = matcher.common_numbers(trial, trial).next().is_some();
                let is_shared =
                    !has_numbers || matcher.common_numbers(original, trial).next().is_some();
                overlap.copies.push(DuplicateTrial {
                    trial: index,
                    original: original_index,
                    is_shared,
                });
            } else {
                overlap.conflict.get_or_insert([first_source, source]);
            }
        }
        overlap
    }
}

/// Joins batches into one without the `copies`, sorted by instance and seed. An original gains the
/// values that only its copy has.
fn joined(group: Vec<SourceBatch>, copies: &[DuplicateTrial]) -> SourceBatch {
    let mut batches = group.into_iter();
    let mut all = batches.next().expect("a group has a batch");
    batches.for_each(|batch| all.append(batch));
    let cell = &mut all.cell;
    let mut is_kept = vec![true; cell.trials()];
    for copy in copies {
        is_kept[copy.trial] = false;
        let others = [&mut cell.evaluations, &mut cell.times.cpu, &mut cell.times.wall];
        for column in cell.values.iter_mut().chain(others) {
            if column.get(copy.original).is_some_and(|value| value.is_nan()) {
                column[copy.original] = column[copy.trial];
            }
        }
    }
    let mut order: Vec<usize> = (0..cell.trials()).filter(|&trial| is_kept[trial]).collect();
    order.sort_by_key(|&trial| (cell.instances[trial], cell.seeds[trial]));
    all.pick(&order);
    all
}

impl MergeReport {
    fn notes(self, sources: &[PooledSource]) -> Vec<String> {
        let names = |pair: [usize; 2]| pair.map(|source| sources[source].name.as_str());
        let advice = |pair| {
            let [old, new] = names(pair).map(shell_word);
            format!(
                "To hold one against the other, run `trialgrid diff {old} {new}`. If the files are \
                 of different instances, give --each-file instance."
            )
        };
        let shared = (self.shared > 0).then(|| {
            format!("The sources share {}; each counts once.", plural(self.shared, "trial"))
        });
        let kept_apart = self.kept_apart.first().map(|&(_, pair)| {
            let labels = distinct(self.kept_apart.iter().map(|entry| entry.0.as_str()));
            let solvers = match labels.len() {
                ..=3 => listed(&labels, "and"),
                count => plural(count, "solver"),
            };
            format!(
                "{} have different results of {solvers} on the same instances and seeds, so each \
                 source keeps its own. {}",
                listed(&names(pair), "and"),
                advice(pair)
            )
        });
        let joined_in_doubt = self.joined_in_doubt.map(|(label, pair)| {
            format!(
                "{} both have results of {label} on one instance, without seeds. They count as \
                 repetitions of one solver. {}",
                listed(&names(pair), "and"),
                advice(pair)
            )
        });
        [shared, kept_apart, joined_in_doubt].into_iter().flatten().collect()
    }
}
