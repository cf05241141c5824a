//! The covariance matrix adaptation evolution strategy, CMA-ES (Hansen, 2016).
//!
//! Each generation draws points from a normal distribution, and moves its mean towards the best of
//! them. The covariance grows in the directions in which steps have succeeded, and with the active
//! update (Jastrebski and Arnold, 2006) shrinks in those in which they have failed. The step size
//! grows while successive steps point the same way, and shrinks while they cancel. By default, a
//! run that stalls starts again with twice the population, which is IPOP (Auger and Hansen, 2005).
//!
//! This file has the parameters and the main loop. `distribution` samples and adapts, with the
//! constants of `rates` and the decomposition in `eigen`. `stagnation` says when a run has stalled.
//! One evaluation of the budget is the cost of one point.

mod distribution;
mod eigen;
mod rates;
mod stagnation;

use std::ops::RangeInclusive;

use self::distribution::SearchDistribution;
use self::rates::{LearningRates, Update};
use self::stagnation::Stagnation;
use crate::math::ln;
use crate::model::{Continuous, Invalid, Kind, Param, Params, Solver, Trial};

/// The most dimensions. The covariance matrix is full, and decomposing it takes cubic time.
const MOST_DIMENSIONS: usize = 1_000;
/// The limit on the population times the dimension, at which the population stops doubling.
const MOST_COORDINATES: usize = 1 << 24;
/// A run's first mean is at least this share of each interval's width away from the interval's
/// ends.
const MARGIN: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
enum Restarts {
    Doubling,
    Same,
    None,
}

/// How the solver treats the problem's bounds.
#[derive(Clone, Copy, PartialEq)]
enum Bounds {
    /// Only points inside the bounds are evaluated.
    Hard,
    /// The bounds only say where a run starts.
    Start,
}

/// CMA-ES, for a problem that is [`Continuous`].
pub struct Cmaes {
    /// The points in a generation of the first run, or `None` to derive that from the dimension.
    population: Option<usize>,
    /// The first step size, as a share of each interval's width.
    sigma: f64,
    update: Update,
    restarts: Restarts,
    bounds: Bounds,
}

impl<P: Continuous> Solver<P> for Cmaes {
    const KIND: &'static str = "cmaes";
    const ABOUT: &'static str = "an evolution strategy that learns the shape of a real function";

    fn params() -> Vec<Param> {
        let population = "points in a generation of the first run; 4 + 3 ln(dimension) if \"auto\"";
        let restarts = "when a run stalls: restart with twice or the same population, or stop";
        let bounds = "whether the bounds hold for every point, or only for the start of a run";
        let general = [
            Param::new("population", Kind::IntOr(4, 10_000, "auto"), population).default("auto"),
            Param::new(
                "sigma",
                Kind::Float(1e-9, 1e3),
                "the first step size, as a share of the bounds",
            )
            .default(0.2),
            Param::new("active", Kind::Bool, "also learn from the worse half").default(true),
            Param::new("restarts", Kind::Choice(&["ipop", "same", "none"]), restarts)
                .default("ipop"),
            Param::new("bounds", Kind::Choice(&["hard", "start"]), bounds).default("hard"),
        ];
        Param::merge(P::continuous_params(), general)
    }

    fn new(params: &Params) -> Result<Self, Invalid> {
        Ok(Self {
            population: params.count("population").map(|count| count as usize),
            sigma: params.number("sigma").unwrap_or(0.2),
            update: if params.flag("active") { Update::Active } else { Update::Passive },
            restarts: match params.text("restarts") {
                Some("same") => Restarts::Same,
                Some("none") => Restarts::None,
                _ => Restarts::Doubling,
            },
            bounds: if params.text("bounds") == Some("start") {
                Bounds::Start
            } else {
                Bounds::Hard
            },
        })
    }

    fn check(&self, problem: &P) -> Result<(), Invalid> {
        let bounds = problem.bounds();
        let is_proper =
            |interval: &RangeInclusive<f64>| width(interval) > 0.0 && width(interval).is_finite();
        let message = if !(1..=MOST_DIMENSIONS).contains(&bounds.len()) {
            format!(
                "it works in 1 to {MOST_DIMENSIONS} dimensions, not {}; use another solver",
                bounds.len()
            )
        } else if let Some(interval) = bounds.iter().find(|interval| !is_proper(interval)) {
            format!(
                "the problem has the bounds {interval:?}; give it finite ones, with room between"
            )
        } else {
            return Ok(());
        };
        Err(Invalid::new("kind", message))
    }

    fn solve(&self, problem: &P, trial: &mut Trial<'_, P>) {
        let bounds = problem.bounds();
        let default_population = 4 + (3.0 * ln(bounds.len() as f64)) as usize;
        let mut population = self.population.unwrap_or(default_population);
        while self.run(problem, &bounds, population, trial).is_some() {
            match self.restarts {
                Restarts::Doubling if 2 * population * bounds.len() <= MOST_COORDINATES => {
                    population *= 2;
                }
                Restarts::Doubling | Restarts::Same => {}
                Restarts::None => return,
            }
        }
    }
}

impl Cmaes {
    /// Makes one run from a random mean. Returns `Some` if the run stalls, and `None` if the trial
    /// ends first. The distribution works in coordinates in which every interval goes from 0 to 1.
    fn run<P: Continuous>(
        &self,
        problem: &P,
        bounds: &[RangeInclusive<f64>],
        population: usize,
        trial: &mut Trial<'_, P>,
    ) -> Option<()> {
        let mean =
            bounds.iter().map(|_| MARGIN + (1.0 - 2.0 * MARGIN) * trial.rng.unit()).collect();
        let rates = LearningRates::new(bounds.len(), population, self.update);
        let mut distribution = SearchDistribution::new(mean, self.sigma, rates);
        let mut stagnation = Stagnation::new(bounds.len(), population);
        let (mut point, mut costs) = (vec![0.0; bounds.len()], vec![0.0; population]);
        loop {
            for (number, stored_cost) in costs.iter_mut().enumerate() {
                trial.spend().then_some(())?;
                distribution.sample(number, &mut point, &mut trial.rng);
                for (coordinate, interval) in point.iter_mut().zip(bounds) {
                    *coordinate = self.map_to_interval(*coordinate, interval);
                }
                let solution = problem.solution_at(&point);
                let cost = problem.cost(&solution);
                // NaN counts as the worst cost.
                *stored_cost = if cost.is_nan() { f64::INFINITY } else { cost };
                if cost.is_finite() {
                    trial.offer(cost, || solution);
                }
            }
            distribution.learn(&mut costs);
            if stagnation.has_stalled(&costs) || distribution.is_degenerate() {
                return Some(());
            }
        }
    }

    /// Maps the coordinate `share`, for which the bounds are 0 and 1, into `interval`. Hard bounds
    /// reflect a coordinate that lies outside, so that the function stays continuous and has no
    /// plateau.
    fn map_to_interval(&self, share: f64, interval: &RangeInclusive<f64>) -> f64 {
        let (start, end) = (*interval.start(), *interval.end());
        if self.bounds == Bounds::Start {
            return start + share * width(interval);
        }
        let is_inside = (0.0..=1.0).contains(&share);
        // This is a triangle wave, which rises from 0 to 1 and falls back to 0 at 2.
        let mirrored = if is_inside { share } else { 1.0 - (share.rem_euclid(2.0) - 1.0).abs() };
        (start + mirrored * width(interval)).clamp(start, end)
    }
}

fn width(interval: &RangeInclusive<f64>) -> f64 {
    interval.end() - interval.start()
}
