//! Compares two cells on their *effort*, the evaluations until success. This is survival analysis:
//! a trial that stops without success is censored. Nothing is known beyond the point where one of
//! the two stopped looking, so both are capped there, and the estimate is a restricted mean.
//!
//! A *cell* is one configuration of a solver on one problem. A *unit* is one independent
//! observation: a trial, or an instance if there are several. A *contrast* is the estimated
//! difference of two cells on one metric, with its test.

use super::design::{Pairing, TestDesign};
use super::result::{Contrast, Levels, StatisticalTest};
use super::{PreparedCell, described, measure};
use crate::analysis::dataset::Cell;
use crate::analysis::sample::{UnitSample, run};
use crate::analysis::unit::SamplingUnit;
use crate::model::metric::CompareBy;
use crate::stats::Interval;
use crate::stats::survival::SurvivalCurve;
use crate::text::grouped;

/// Returns the survival curve of all trials, followed by one for each instance if that is the unit.
pub fn curves(cell: &Cell, unit: SamplingUnit) -> Vec<SurvivalCurve> {
    let instances =
        cell.by_instance().map(|(_, trials)| trials).filter(|_| unit == SamplingUnit::Instance);
    let curve = |trials: std::ops::Range<usize>| {
        SurvivalCurve::new(trials.filter_map(|t| run(cell, t)).collect())
    };
    std::iter::once(0..cell.trials()).chain(instances).map(curve).collect()
}

/// Tests the efforts: unit by unit on their capped values where the design allows that, and else by
/// a log-rank test of the two curves.
pub fn contrast(
    a: &PreparedCell<'_>,
    b: &PreparedCell<'_>,
    design: &TestDesign,
    levels: Levels,
) -> Contrast {
    if [a, b].iter().any(|side| side.cell.evaluations.iter().all(|count| count.is_nan())) {
        return Contrast::untested("one of the two counts no evaluations");
    }
    let (first, second) = (&a.curves[0], &b.curves[0]);
    // Curve 0 is that of all trials. The cap is the effort up to which both curves are known, but
    // no later than the longest run.
    let cap = first.horizon().min(second.horizon()).min(first.longest().max(second.longest()));
    let stops_early = |side: &PreparedCell<'_>| {
        (0..side.cell.trials()).any(|trial| {
            let cap = cap_on(side.cell.instances[trial], [a.cell, b.cell], cap);
            run(side.cell, trial).is_some_and(|run| !run.solved && run.effort < cap)
        })
    };
    // The log-rank test takes all trials to be independent, which repetitions on instances, a
    // constant and resamples are not. Paired trials are tested as pairs, unless one is censored
    // below the cap and so has no known capped value.
    let is_tested_by_units = design.unit == SamplingUnit::Instance
        || design.has_constant()
        || design.error_factor > 1.0
        || (design.is_paired() && !stops_early(a) && !stops_early(b));
    let mut contrast = if is_tested_by_units {
        let mut capped = TestDesign::of(&capped(a, b, cap), &capped(b, a, cap), design.scale, &[]);
        capped.error_factor = design.error_factor;
        described(of_capped_units(&capped, levels), &capped)
    } else {
        let means = [first, second].map(|curve| curve.restricted_mean(cap));
        let mean = means[0].minus(means[1]);
        let test = first.log_rank(second, cap);
        let p = test.guarded.max(design.least_p());
        let mut contrast = Contrast::new(
            StatisticalTest::LogRank,
            p,
            mean.value,
            |alpha| mean.interval(alpha),
            levels,
        );
        // An interval of no width would show equivalence however few the trials are.
        if mean.error == 0.0 {
            contrast.bounds = Interval::UNKNOWN;
        }
        let means = means.map(|mean| mean.value);
        Contrast { lean: test.lean, means, has_lost: false, ..described(contrast, design) }
    };
    contrast.cap = Some(cap);
    contrast.notes.push(format!("restricted to the first {} evaluations", grouped(cap as u64)));
    contrast
}

/// Lowers `cap` to the smaller budget of the two cells on `instance`, beyond which nothing is
/// known.
fn cap_on(instance: u32, cells: [&Cell; 2], cap: f64) -> f64 {
    cells.into_iter().filter_map(|cell| cell.smaller_budget(instance)).fold(cap, f64::min)
}

/// Returns the sample of each unit's restricted mean. Only a trial that is compared with a known
/// constant can be censored below `cap` here. As it is not known to be slower, it counts where it
/// stopped.
fn capped(side: &PreparedCell<'_>, rival: &PreparedCell<'_>, cap: f64) -> UnitSample {
    let cell = side.cell;
    if side.sample.unit != SamplingUnit::Instance {
        return UnitSample::of_trials(cell, None, |trial| {
            let cap = cap_on(cell.instances[trial], [cell, rival.cell], cap);
            run(cell, trial).map_or(f64::NAN, |run| run.effort.min(cap))
        });
    }
    let mut curves = side.curves[1..].iter();
    UnitSample::of_instances(cell, |mut trials| {
        let cap = cap_on(cell.instances[trials.start], [cell, rival.cell], cap);
        let curve = curves.next().filter(|_| trials.any(|trial| run(cell, trial).is_some()));
        curve.map_or(f64::NAN, |curve| curve.restricted_mean(cap).value)
    })
}

fn of_capped_units(design: &TestDesign, levels: Levels) -> Contrast {
    if design.pairing == Pairing::BothConstant {
        return Contrast::of_constants(design.a[0], design.b[0], levels);
    } else if design.unit == SamplingUnit::Instance || design.has_constant() {
        return measure::contrast(design, CompareBy::Ranks, levels);
    }
    let contrast = measure::contrast(design, CompareBy::Mean, levels);
    let p = contrast.p.max(design.least_p_of_gap());
    Contrast { test: StatisticalTest::RestrictedMeans, p, ..contrast }
}
