//! The cells instance by instance. Each instance is a family of tests of its own, on its
//! repetitions.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;

use super::contest::{Comparison, Scheme};
use super::contrast::Question;
use super::correction::{correct_pairs, verdict};
use super::dataset::{Cell, MetricId, ProblemData};
use super::problem::ProblemAnalysis;
use super::sample::Unit;
use super::times::PAR2;
use super::values::{Digest, LOST, Values};
use super::verdict::Verdict;
use crate::experiment::Settings;
use crate::model::Status;
use crate::model::metric::Direction;
use crate::stats::correction::holm;
use crate::stats::mean::{average, deviation};
use crate::stats::rounding::tied;

/// One metric of some trials of a cell, without those that have no value. NaN where none has.
#[derive(Clone, Copy)]
pub struct Figures {
    pub mean: f64,
    pub deviation: f64,
    pub best: f64,
    pub trials: usize,
}

impl Figures {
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

/// How a cell stands on one instance.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Best,
    NotShownWorse,
    Worse,
}

/// The instances on which the reference does better than another cell, as well, and worse.
#[derive(Clone, Copy, Default)]
pub struct Score {
    pub wins: usize,
    pub ties: usize,
    pub losses: usize,
}

impl Score {
    fn add(&mut self, verdict: Verdict) {
        match verdict {
            Verdict::A => self.wins += 1,
            Verdict::B => self.losses += 1,
            _ => self.ties += 1,
        }
    }
}

/// One cell on one instance.
pub struct Entry {
    pub trials: Range<usize>,
    /// `None` without a value, or with nothing but lost ones.
    pub mark: Option<Mark>,
    outcome: Option<Outcome>,
}

/// The reference against a cell on one instance.
#[derive(Clone, Copy)]
struct Outcome {
    by_mean: Verdict,
    by_test: Verdict,
    p_adjusted: f64,
}

pub struct InstanceTable {
    pub metric: MetricId,
    /// The first is the reference.
    pub cells: Vec<usize>,
    /// Each instance, with an entry for each of `cells` that has run on it.
    pub rows: Vec<(u32, Vec<Option<Entry>>)>,
    /// One for each of `cells`.
    pub by_means: Vec<Score>,
    pub by_tests: Vec<Score>,
    /// Whether some test has had enough repetitions to reach a verdict at all.
    pub can_decide: bool,
}

impl InstanceTable {
    pub fn of(
        problem: &ProblemAnalysis,
        metric: MetricId,
        cells: Vec<usize>,
        settings: &Settings,
    ) -> Self {
        let mut rows: BTreeMap<u32, Vec<Option<Entry>>> = BTreeMap::new();
        for (column, &cell) in cells.iter().enumerate() {
            for (instance, trials) in problem.data.cells[cell].by_instance() {
                let row =
                    rows.entry(instance).or_insert_with(|| cells.iter().map(|_| None).collect());
                row[column] = Some(Entry { trials, mark: None, outcome: None });
            }
        }
        let mut rows = Vec::from_iter(rows);
        let times = |cell: usize| &problem.data.cells[cell].times;
        let took_turns =
            cells[1..].iter().all(|&cell| times(cell).took_turns_with(times(cells[0])));
        let judge = Judge { problem: &problem.data, metric, cells: &cells, settings, took_turns };
        let decisive: Vec<bool> = rows.par_iter_mut().map(|row| judge.mark(&mut row.1)).collect();
        let [mut by_means, mut by_tests] = [(); 2].map(|()| vec![Score::default(); cells.len()]);
        for column in 0..cells.len() {
            let outcomes: Vec<Outcome> =
                rows.iter().filter_map(|row| row.1[column].as_ref()?.outcome).collect();
            // A count of wins is a claim on all instances together.
            let p: Vec<f64> = outcomes.iter().map(|outcome| outcome.p_adjusted).collect();
            for (outcome, p_of_all) in outcomes.iter().zip(holm(&p, p.len() as f64)) {
                let holds = p_of_all <= settings.alpha;
                by_means[column].add(outcome.by_mean);
                by_tests[column].add(if holds { outcome.by_test } else { Verdict::Undecided });
            }
        }
        Self { metric, cells, rows, by_means, by_tests, can_decide: decisive.contains(&true) }
    }
}

struct Judge<'a> {
    problem: &'a ProblemData,
    metric: MetricId,
    cells: &'a [usize],
    settings: &'a Settings,
    /// All of the cells ran in turns with the first.
    took_turns: bool,
}

/// The tests on one instance.
struct Tested {
    comparisons: Vec<Comparison>,
    /// Some test has enough trials to pass the correction.
    can_decide: bool,
}

/// A column's trials on one instance.
struct Contender {
    column: usize,
    trials: Cell,
    digest: Digest,
}

impl Contender {
    /// By the share of lost results, and then by the mean of the others.
    fn against(&self, other: &Self) -> Verdict {
        let key = |own: &Self| [own.digest.lost_share(), own.digest.mean.value];
        match key(self).into_iter().zip(key(other)).find(|&(a, b)| !tied(a, b)) {
            Some((a, b)) if a < b => Verdict::A,
            Some(_) => Verdict::B,
            None => Verdict::Undecided,
        }
    }
}

impl Judge<'_> {
    /// Returns whether some test could have reached a verdict.
    fn mark(&self, row: &mut [Option<Entry>]) -> bool {
        let contenders: Vec<Contender> = (0..row.len())
            .filter_map(|column| self.contender(column, row[column].as_ref()?))
            .collect();
        let better = |a: usize, b: usize| match contenders[a].against(&contenders[b]) {
            Verdict::B => b,
            _ => a,
        };
        let Some(best) = (0..contenders.len()).reduce(better) else { return false };
        let has_reference = contenders[0].column == 0;
        let hubs = [Some(best), (has_reference && best != 0).then_some(0)];
        let Tested { comparisons, can_decide } =
            self.compare(&contenders, hubs.into_iter().flatten());
        let verdict = |a: usize, b: usize| {
            let found = comparisons.iter().find(|own| [(a, b), (b, a)].contains(&(own.a, own.b)));
            let for_a = |pair: &Comparison| {
                if pair.a == a { pair.verdict } else { pair.verdict.reversed() }
            };
            found.map(|pair| (for_a(pair), pair.p_adjusted))
        };
        // A time without success is a penalty, and no result to be best with.
        let timing = self.problem.measure(self.metric).and_then(|measure| measure.timing());
        let worthless = timing.map_or(LOST, |own| PAR2 * own.limit);
        for (place, contender) in contenders.iter().enumerate() {
            let entry = row[contender.column].as_mut().expect("a contender comes from an entry");
            entry.mark = (contender.digest.mean.value < worthless).then(|| {
                match (contenders[best].against(contender), verdict(best, place)) {
                    (Verdict::Undecided, _) => Mark::Best,
                    (_, Some((Verdict::A, _))) => Mark::Worse,
                    _ => Mark::NotShownWorse,
                }
            });
            entry.outcome =
                verdict(0, place).filter(|_| has_reference).map(|(by_test, p_adjusted)| Outcome {
                    by_mean: contenders[0].against(contender),
                    by_test,
                    p_adjusted,
                });
        }
        can_decide
    }

    fn contender(&self, column: usize, entry: &Entry) -> Option<Contender> {
        let cell = &self.problem.cells[self.cells[column]];
        let mut trials = cell.only(&Vec::from_iter(entry.trials.clone()));
        trials.deterministic = cell.deterministic;
        let values = Values::of(self.problem, &trials, self.metric);
        (!values.is_empty()).then(|| Contender { column, digest: Digest::of(values.all()), trials })
    }

    /// Tests each of the `hubs` against all others.
    fn compare(&self, contenders: &[Contender], hubs: impl Iterator<Item = usize>) -> Tested {
        let Self { problem, metric, settings, .. } = *self;
        let mut question = Question::new(problem, metric, Unit::Trial, settings);
        question.allows_for_drift &= !self.took_turns;
        let sides: Vec<_> = contenders.iter().map(|own| question.side(&own.trials)).collect();
        let (mut comparisons, mut done) = (Vec::new(), Vec::new());
        for a in hubs {
            done.push(a);
            for b in (0..sides.len()).filter(|other| !done.contains(other)) {
                let contrast = question.contrast(&sides[a], &sides[b]);
                comparisons.push(Comparison::open(metric, a, b, contrast));
            }
        }
        // The best and the columns were picked from the data, so all pairs of cells count.
        let size = Scheme::AllPairs.size(problem.cells.len());
        correct_pairs(comparisons.iter_mut(), size);
        for comparison in &mut comparisons {
            comparison.verdict = verdict(comparison, problem, settings);
        }
        let could_pass = |own: &Comparison| {
            let is_enough = own.contrast.units > 1 || own.contrast.unit == Unit::Constant;
            is_enough && own.contrast.least_p * size <= settings.alpha
        };
        let can_decide = comparisons.iter().any(could_pass);
        Tested { comparisons, can_decide }
    }
}
