//! Sums over the trials of a cell, so that no trace has to be kept.

use std::sync::LazyLock;

use super::descent::{NEVER, Run, Scorer};
use crate::experiment::{Milestones, ProblemCell, Series, Targets};
use crate::math::pow;
use crate::model::Meter;
use crate::stats::ert::{Sums, Yield};
use crate::store::Record;

const POINTS_PER_DECADE: u32 = 20;
const DECADES: u32 = 19;

/// The steps at which the ECDF is known: whole numbers, evenly spread on a logarithmic axis.
static GRID: LazyLock<Vec<f64>> = LazyLock::new(|| {
    let point = |index: u32| pow(10.0, f64::from(index) / f64::from(POINTS_PER_DECADE)).round();
    let mut grid: Vec<f64> = (0..=POINTS_PER_DECADE * DECADES).map(point).collect();
    grid.dedup();
    grid
});

pub fn ecdf_budgets(meter: Meter) -> impl Iterator<Item = f64> {
    GRID.iter().map(move |steps| steps / meter.steps_per_unit())
}

/// What a cell has attained, by one meter.
pub struct Attainment {
    pub meter: Meter,
    /// For each target, the trials that have it.
    pub trials: Vec<u64>,
    pub sums: Vec<Sums>,
    /// For each of the [`ecdf_budgets`], the hits after the one before and up to it.
    pub hits: Vec<u64>,
    /// Each fixed budget, and the best cost of each trial within it.
    pub costs: Vec<(f64, Vec<f64>)>,
    /// One for each trial, until they become a metric.
    pub scores: Vec<f64>,
    /// The most that a trial has spent.
    pub longest: f64,
    /// The trials that do not say when they had their costs.
    pub unmeasured: usize,
}

/// Makes the attainments of one problem's cells, one after another.
pub struct Tally {
    scorer: Scorer,
    /// For each instance.
    horizons: Vec<Option<f64>>,
    budgets: Vec<f64>,
    /// For each target, the sum over the current instance or trial.
    open: Vec<Option<Yield>>,
    current_instance: Option<u32>,
}

impl Attainment {
    pub fn new(meter: Meter, targets: usize, budgets: &[f64]) -> Self {
        Self {
            meter,
            trials: vec![0; targets],
            sums: vec![Sums::default(); targets],
            hits: Vec::new(),
            costs: budgets.iter().map(|&budget| (budget, Vec::new())).collect(),
            scores: Vec::new(),
            longest: 0.0,
            unmeasured: 0,
        }
    }
}

impl Tally {
    /// `None` if nothing asks for the traces.
    pub fn new(
        problem: &ProblemCell,
        milestones: &Milestones,
        targets: &Targets,
        meter: Meter,
    ) -> Option<Self> {
        let horizons = problem.instances.iter().map(|own| milestones.horizon(problem, own, meter));
        Self::with_horizons(horizons.collect(), milestones.budgets(meter), targets, meter)
    }

    /// The same from a horizon for each instance.
    pub fn with_horizons(
        horizons: Vec<Option<f64>>,
        budgets: &[f64],
        targets: &Targets,
        meter: Meter,
    ) -> Option<Self> {
        if budgets.is_empty() && targets.is_empty() {
            return None;
        }
        let mut budgets = budgets.to_vec();
        if budgets.is_empty() {
            budgets = usual_budgets(meter, horizons.iter().flatten().copied().reduce(f64::max));
        }
        let (scorer, open) = (Scorer::new(meter), vec![None; targets.len()]);
        Some(Self { scorer, horizons, budgets, open, current_instance: None })
    }

    pub fn begin(&self) -> Attainment {
        Attainment::new(self.scorer.meter, self.open.len(), &self.budgets)
    }

    /// Adds the next trial of a cell, which is on its instance number `instance`.
    pub fn add(
        &mut self,
        attainment: &mut Attainment,
        (instance, series): (u32, Series<'_>),
        record: &Record,
        targets: &Targets,
    ) {
        self.scorer.read(series, record, targets);
        self.count(attainment, instance);
    }

    pub fn add_run(&mut self, attainment: &mut Attainment, run: &Run<'_>, targets: &Targets) {
        self.scorer.read_run(run, targets);
        self.count(attainment, run.cell.instances[run.trial]);
    }

    /// Adds the trial that the scorer has just read.
    fn count(&mut self, attainment: &mut Attainment, instance: u32) {
        // The independent unit is the instance, or the trial if there is only one.
        if self.horizons.len() == 1 || self.current_instance.replace(instance) != Some(instance) {
            self.close_unit(attainment);
        }
        let (scorer, horizon) = (&self.scorer, self.horizons[instance as usize]);
        attainment.scores.push(scorer.score(horizon));
        attainment.unmeasured += usize::from(!scorer.is_measured);
        attainment.costs.iter_mut().for_each(|(budget, costs)| costs.push(scorer.cost_at(*budget)));
        // Only a trial without any cost says nothing of what it has spent.
        let spent = scorer.spent.or(horizon).unwrap_or(attainment.longest);
        attainment.longest = attainment.longest.max(spent);
        let steps_per_unit = scorer.meter.steps_per_unit();
        for (target, &at) in scorer.hitting_times.iter().enumerate().filter(|own| !own.1.is_nan()) {
            attainment.trials[target] += 1;
            let Yield { effort, successes } = self.open[target].get_or_insert_default();
            if at == NEVER {
                *effort += spent;
                continue;
            }
            (*effort, *successes) = (*effort + at, *successes + 1.0);
            let place = GRID.partition_point(|steps| steps / steps_per_unit < at);
            attainment.hits.resize(attainment.hits.len().max(place + 1), 0);
            attainment.hits[place] += 1;
        }
    }

    /// To be called after the last trial of a cell too.
    pub fn close_unit(&mut self, attainment: &mut Attainment) {
        for (sums, unit) in attainment.sums.iter_mut().zip(&mut self.open) {
            unit.take().into_iter().for_each(|unit| sums.add(unit));
        }
    }
}

/// Powers of ten, up to the horizon if there is one.
fn usual_budgets(meter: Meter, horizon: Option<f64>) -> Vec<f64> {
    // From ten evaluations, and from a millisecond.
    let first = if meter == Meter::Evaluations { 1 } else { 3 };
    let powers = (first..=10).map(|power| 10u64.pow(power) as f64 / meter.steps_per_unit());
    powers.filter(|&budget| horizon.is_none_or(|own| budget < own)).chain(horizon).collect()
}
