//! Adds up the hitting times of a cell's trials as they are read. No trace has to be kept, so
//! memory does not grow with their length. `gather` and the importer pass in the trials, and get an
//! [`Attainment`] for each cell.
//!
//! A *cell* is one configuration of a solver on one problem. A *hitting time* is when a trial first
//! reaches a target cost. A *meter* is what progress is measured in: evaluations or seconds. The
//! *horizon* is where the anytime score ends. A *unit* is one independent observation: a trial, or
//! an instance if there are several.

use super::attainment::{Attainment, GRID};
use super::scorer::{ImportedRun, NEVER, Scorer};
use crate::experiment::{AnytimeSettings, ProblemCell, Series, Targets};
use crate::model::Meter;
use crate::stats::ert::EffortAndSuccesses;
use crate::store::Record;

/// Makes the attainments of one problem's cells, one after another.
pub struct AttainmentBuilder {
    scorer: Scorer,
    /// The horizon of each instance.
    horizons: Vec<Option<f64>>,
    /// The fixed budgets at which the costs are recorded.
    budgets: Vec<f64>,
    /// For each target, the effort and the successes of the current unit.
    unit_sums: Vec<Option<EffortAndSuccesses>>,
    current_instance: Option<u32>,
}

impl AttainmentBuilder {
    /// Returns `None` if there are neither targets nor fixed budgets, so that no trace needs
    /// reading.
    pub fn new(
        problem: &ProblemCell,
        anytime: &AnytimeSettings,
        targets: &Targets,
        meter: Meter,
    ) -> Option<Self> {
        let horizons =
            problem.instances.iter().map(|instance| anytime.horizon(problem, instance, meter));
        Self::with_horizons(horizons.collect(), anytime.budgets(meter), targets, meter)
    }

    /// Like [`Self::new`], but takes the horizon of each instance and the fixed budgets directly.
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
            budgets = default_budgets(meter, horizons.iter().flatten().copied().reduce(f64::max));
        }
        let (scorer, unit_sums) = (Scorer::new(meter), vec![None; targets.len()]);
        Some(Self { scorer, horizons, budgets, unit_sums, current_instance: None })
    }

    /// Returns the empty attainment of the next cell.
    pub fn begin(&self) -> Attainment {
        Attainment::new(self.scorer.meter, self.unit_sums.len(), &self.budgets)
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
        self.add_scored_trial(attainment, instance);
    }

    /// Adds the next trial of a cell of imported results.
    pub fn add_run(
        &mut self,
        attainment: &mut Attainment,
        run: &ImportedRun<'_>,
        targets: &Targets,
    ) {
        self.scorer.read_run(run, targets);
        self.add_scored_trial(attainment, run.cell.instances[run.trial]);
    }

    /// Adds the trial that the scorer has just read.
    fn add_scored_trial(&mut self, attainment: &mut Attainment, instance: u32) {
        // The independent unit is the instance, or the trial if there is only one.
        if self.horizons.len() == 1 || self.current_instance.replace(instance) != Some(instance) {
            self.close_unit(attainment);
        }
        let (scorer, horizon) = (&self.scorer, self.horizons[instance as usize]);
        attainment.scores.push(scorer.score(horizon));
        attainment.unmeasured += usize::from(!scorer.is_measured);
        attainment.costs.iter_mut().for_each(|(budget, costs)| costs.push(scorer.cost_at(*budget)));
        // Only a trial without any cost says nothing of what it has spent. It is charged the
        // horizon, or else the most that an earlier trial has spent.
        let spent = scorer.spent.or(horizon).unwrap_or(attainment.longest);
        attainment.longest = attainment.longest.max(spent);
        let steps_per_unit = scorer.meter.steps_per_unit();
        // A hitting time is NaN where the target is not defined on this instance.
        for (target, &at) in scorer.hitting_times.iter().enumerate().filter(|hit| !hit.1.is_nan()) {
            attainment.trials[target] += 1;
            let EffortAndSuccesses { effort, successes } =
                self.unit_sums[target].get_or_insert_default();
            if at == NEVER {
                *effort += spent;
                continue;
            }
            (*effort, *successes) = (*effort + at, *successes + 1.0);
            let grid_index = GRID.partition_point(|steps| steps / steps_per_unit < at);
            attainment.hits.resize(attainment.hits.len().max(grid_index + 1), 0);
            attainment.hits[grid_index] += 1;
        }
    }

    /// Adds the current unit to the sums. It must also be called after the last trial of a cell.
    pub fn close_unit(&mut self, attainment: &mut Attainment) {
        for (sums, unit) in attainment.sums.iter_mut().zip(&mut self.unit_sums) {
            unit.take().into_iter().for_each(|unit| sums.add(unit));
        }
    }
}

/// Returns the default fixed budgets: powers of ten, up to the horizon if there is one.
fn default_budgets(meter: Meter, horizon: Option<f64>) -> Vec<f64> {
    // They start at ten evaluations, or at a millisecond.
    let lowest_power = if meter == Meter::Evaluations { 1 } else { 3 };
    let powers = (lowest_power..=10).map(|power| 10u64.pow(power) as f64 / meter.steps_per_unit());
    powers.filter(|&budget| horizon.is_none_or(|horizon| budget < horizon)).chain(horizon).collect()
}
