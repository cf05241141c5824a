//! Compares some cells of a problem instance by instance, for the report's table of instances. The
//! tests on one instance use its repetitions, and are corrected as a family of their own.
//!
//! A *cell* is one configuration of a solver on one problem, and is given by its index in the
//! problem. The *reference* is the cell in the first column, whose wins, ties and losses against
//! each other cell are counted. A result is *lost* if its trial crashed or gave up without a value.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;

use super::comparison::Comparison;
use super::contrast::ContrastSpec;
use super::correction::{correct_pairs, verdict};
use super::dataset::{Cell, MetricId, ProblemData};
use super::problem::ProblemAnalysis;
use super::rivals::Scheme;
use super::times::PAR2;
use super::unit::SamplingUnit;
use super::values::{CellValues, LOST, RepetitionSummary};
use super::verdict::Verdict;
use crate::experiment::AnalysisSettings;
use crate::model::Status;
use crate::model::metric::Direction;
use crate::stats::correction::holm;
use crate::stats::mean::{average, deviation};
use crate::stats::rounding::tied;

/// Statistics of one metric over some trials of a cell. Trials without a value are left out, and
/// the statistics are NaN if none has one.
#[derive(Clone, Copy)]
pub struct TrialStatistics {
    pub mean: f64,
    pub deviation: f64,
    pub best: f64,
    pub trials: usize,
}

impl TrialStatistics {
    pub fn of(problem: &ProblemData, cell: &Cell, metric: MetricId, trials: Range<usize>) -> Self {
        let value = |trial: usize| match metric {
            MetricId::Success => f64::from(cell.succeeds(trial)),
            MetricId::Failed => f64::from(cell.statuses[trial] == Status::Failed),
            MetricId::Effort | MetricId::Spent => cell.evaluations[trial],
            MetricId::Measure(index) => cell.values[index][trial],
        };
        Self::of_values(trials.map(value), problem.direction(metric))
    }

    pub fn of_values(values: impl Iterator<Item = f64>, direction: Direction) -> Self {
        let known: Vec<f64> = values.filter(|value| value.is_finite()).collect();
        let best = known.iter().map(|&value| direction.badness(value)).fold(f64::NAN, f64::min);
        Self {
            mean: average(&known),
            deviation: deviation(&known),
            best: direction.badness(best),
            trials: known.len(),
        }
    }
}

/// How a cell compares with the best cell on one instance.
#[derive(Clone, Copy, PartialEq)]
pub enum InstanceMark {
    /// It has the best mean, alone or in a tie.
    Best,
    /// Its mean is worse, but no test shows the difference.
    NotShownWorse,
    /// A test shows that the best cell is better.
    Worse,
}

/// Counts the instances on which the reference does better than another cell, as well, and worse.
#[derive(Clone, Copy, Default)]
pub struct WinTieLoss {
    pub wins: usize,
    pub ties: usize,
    pub losses: usize,
}

impl WinTieLoss {
    fn add(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::A => self.wins += 1,
            Verdict::B => self.losses += 1,
            _ => self.ties += 1,
        }
    }
}

/// One cell on one instance.
pub struct InstanceEntry {
    /// The range of the cell's trials on this instance.
    pub trials: Range<usize>,
    /// `None` if the cell has no value here, or only lost results.
    pub mark: Option<InstanceMark>,
    /// `None` for the reference itself, and where one of the two has no values.
    outcome: Option<AgainstReference>,
}

/// How the reference, as cell `a` of the verdicts, compares with another cell on one instance.
#[derive(Clone, Copy)]
struct AgainstReference {
    by_mean: Verdict,
    by_test: Verdict,
    p_adjusted: f64,
}

/// A table with a row for each instance and a column for each of some cells.
pub struct InstanceTable {
    pub metric: MetricId,
    /// The cell of each column. The first is the reference.
    pub cells: Vec<usize>,
    /// Each instance, with an entry for each of `cells` that has run on it.
    pub rows: Vec<(u32, Vec<Option<InstanceEntry>>)>,
    /// The reference's wins, ties and losses against each of `cells`, by their means alone.
    pub by_means: Vec<WinTieLoss>,
    /// The same counts, where only significant differences count.
    pub by_tests: Vec<WinTieLoss>,
    /// Whether some test has had enough repetitions to reach a verdict at all.
    pub can_decide: bool,
}

impl InstanceTable {
    pub fn of(
        problem: &ProblemAnalysis,
        metric: MetricId,
        cells: Vec<usize>,
        settings: &AnalysisSettings,
    ) -> Self {
        let mut rows: BTreeMap<u32, Vec<Option<InstanceEntry>>> = BTreeMap::new();
        for (column, &cell) in cells.iter().enumerate() {
            for (instance, trials) in problem.data.cells[cell].by_instance() {
                let row =
                    rows.entry(instance).or_insert_with(|| cells.iter().map(|_| None).collect());
                row[column] = Some(InstanceEntry { trials, mark: None, outcome: None });
            }
        }
        let mut rows = Vec::from_iter(rows);
        let times = |cell: usize| &problem.data.cells[cell].times;
        let took_turns =
            cells[1..].iter().all(|&cell| times(cell).took_turns_with(times(cells[0])));
        let tester =
            InstanceTester { problem: &problem.data, metric, cells: &cells, settings, took_turns };
        let can_decide_by_row: Vec<bool> =
            rows.par_iter_mut().map(|row| tester.mark_row(&mut row.1)).collect();
        let [mut by_means, mut by_tests] =
            [(); 2].map(|()| vec![WinTieLoss::default(); cells.len()]);
        for column in 0..cells.len() {
            let outcomes: Vec<AgainstReference> =
                rows.iter().filter_map(|row| row.1[column].as_ref()?.outcome).collect();
            // A count of wins is a claim about all instances together, so it needs a second
            // correction.
            let p: Vec<f64> = outcomes.iter().map(|outcome| outcome.p_adjusted).collect();
            for (outcome, p_of_all) in outcomes.iter().zip(holm(&p, p.len() as f64)) {
                let holds = p_of_all <= settings.alpha;
                by_means[column].add(outcome.by_mean);
                by_tests[column].add(if holds { outcome.by_test } else { Verdict::Undecided });
            }
        }
        Self {
            metric,
            cells,
            rows,
            by_means,
            by_tests,
            can_decide: can_decide_by_row.contains(&true),
        }
    }
}

/// Tests the cells against each other, one instance at a time.
struct InstanceTester<'a> {
    problem: &'a ProblemData,
    metric: MetricId,
    cells: &'a [usize],
    settings: &'a AnalysisSettings,
    /// Whether the trials of every cell were interleaved with those of the reference, so that times
    /// need no allowance for drift.
    took_turns: bool,
}

/// The tests on one instance.
struct Tested {
    comparisons: Vec<Comparison>,
    /// Whether some test has enough trials to pass the correction.
    can_decide: bool,
}

/// The trials of one column on one instance.
struct ColumnTrials {
    column: usize,
    trials: Cell,
    summary: RepetitionSummary,
}

impl ColumnTrials {
    /// Compares without a test: by the share of lost results, and then by the mean of the others.
    /// The means are negated where higher is better, so lower is always better.
    fn against(&self, other: &Self) -> Verdict {
        let key = |side: &Self| [side.summary.lost_share(), side.summary.mean.value];
        match key(self).into_iter().zip(key(other)).find(|&(a, b)| !tied(a, b)) {
            Some((a, b)) if a < b => Verdict::A,
            Some(_) => Verdict::B,
            None => Verdict::Undecided,
        }
    }
}

impl InstanceTester<'_> {
    /// Fills in the marks and outcomes of one row. Returns whether some test could have reached a
    /// verdict.
    fn mark_row(&self, row: &mut [Option<InstanceEntry>]) -> bool {
        let columns: Vec<ColumnTrials> = (0..row.len())
            .filter_map(|column| self.column_trials(column, row[column].as_ref()?))
            .collect();
        let better = |a: usize, b: usize| match columns[a].against(&columns[b]) {
            Verdict::B => b,
            _ => a,
        };
        let Some(best) = (0..columns.len()).reduce(better) else { return false };
        let has_reference = columns[0].column == 0;
        // The marks need the tests of the best cell, and the counts of wins those of the reference.
        let hubs = [Some(best), (has_reference && best != 0).then_some(0)];
        let Tested { comparisons, can_decide } = self.compare(&columns, hubs.into_iter().flatten());
        let verdict = |a: usize, b: usize| {
            let found =
                comparisons.iter().find(|pair| [(a, b), (b, a)].contains(&(pair.a, pair.b)));
            let for_a = |pair: &Comparison| {
                if pair.a == a { pair.verdict } else { pair.verdict.reversed() }
            };
            found.map(|pair| (for_a(pair), pair.p_adjusted))
        };
        // The time of a trial without success is only a penalty, with which no cell can be the
        // best.
        let timing = self.problem.measure(self.metric).and_then(|measure| measure.timing());
        let penalty = timing.map_or(LOST, |timing| PAR2 * timing.limit);
        for (index, column_trials) in columns.iter().enumerate() {
            let entry = row[column_trials.column].as_mut().expect("each ranked cell has an entry");
            entry.mark = (column_trials.summary.mean.value < penalty).then(|| {
                match (columns[best].against(column_trials), verdict(best, index)) {
                    (Verdict::Undecided, _) => InstanceMark::Best,
                    (_, Some((Verdict::A, _))) => InstanceMark::Worse,
                    _ => InstanceMark::NotShownWorse,
                }
            });
            entry.outcome =
                verdict(0, index).filter(|_| has_reference).map(|(by_test, p_adjusted)| {
                    AgainstReference {
                        by_mean: columns[0].against(column_trials),
                        by_test,
                        p_adjusted,
                    }
                });
        }
        can_decide
    }

    fn column_trials(&self, column: usize, entry: &InstanceEntry) -> Option<ColumnTrials> {
        let cell = &self.problem.cells[self.cells[column]];
        let mut trials = cell.only(&Vec::from_iter(entry.trials.clone()));
        trials.deterministic = cell.deterministic;
        let values = CellValues::of(self.problem, &trials, self.metric);
        (!values.is_empty()).then(|| ColumnTrials {
            column,
            summary: RepetitionSummary::of(values.all()),
            trials,
        })
    }

    /// Tests each of `hubs`, which are indices in `columns`, against all others.
    fn compare(&self, columns: &[ColumnTrials], hubs: impl Iterator<Item = usize>) -> Tested {
        let Self { problem, metric, settings, .. } = *self;
        let mut spec = ContrastSpec::new(problem, metric, SamplingUnit::Trial, settings);
        spec.allows_for_drift &= !self.took_turns;
        let sides: Vec<_> = columns.iter().map(|column| spec.side(&column.trials)).collect();
        let (mut comparisons, mut earlier_hubs) = (Vec::new(), Vec::new());
        for a in hubs {
            earlier_hubs.push(a);
            for b in (0..sides.len()).filter(|other| !earlier_hubs.contains(other)) {
                let contrast = spec.contrast(&sides[a], &sides[b]);
                comparisons.push(Comparison::open(metric, a, b, contrast));
            }
        }
        // The best and the columns were picked from the data, so all pairs of cells count.
        let pair_count = Scheme::AllPairs.size(problem.cells.len());
        correct_pairs(comparisons.iter_mut(), pair_count);
        for comparison in &mut comparisons {
            comparison.verdict = verdict(comparison, problem, settings);
        }
        let could_pass = |pair: &Comparison| {
            let is_enough = pair.contrast.units > 1 || pair.contrast.unit == SamplingUnit::Constant;
            is_enough && pair.contrast.least_p * pair_count <= settings.alpha
        };
        let can_decide = comparisons.iter().any(could_pass);
        Tested { comparisons, can_decide }
    }
}
