//! The one figure that stands for a cell on a metric, in tables, plots and sentences alike.

use super::numbers::{Style, estimate};
use super::plot::Axis;
use crate::analysis::ProblemAnalysis;
use crate::analysis::dataset::MetricId;
use crate::stats::Estimate;
use crate::stats::rounding::tied;
use crate::text::{grouped, plural};

/// What kind of figure a problem's cells have on a metric.
#[derive(Clone, Copy, PartialEq)]
pub enum Figure {
    Rate,
    Ert,
    Mean,
    /// Where instances differ in scale: the geometric mean of the ratios to the best cell.
    Ratio,
    /// For a time under a limit.
    Par2,
}

#[derive(Clone, Copy)]
pub struct Headline<'a> {
    problem: &'a ProblemAnalysis,
    metric: MetricId,
    pub figure: Figure,
}

impl<'a> Headline<'a> {
    pub fn new(problem: &'a ProblemAnalysis, metric: MetricId) -> Self {
        let timing = problem.data.measure(metric).and_then(|measure| measure.timing());
        let figure = match metric {
            MetricId::Success | MetricId::Failed => Figure::Rate,
            MetricId::Effort => Figure::Ert,
            _ if timing.is_some_and(|timing| timing.limit.is_finite()) => Figure::Par2,
            _ if problem.ratio(0, metric).is_some() => Figure::Ratio,
            MetricId::Spent | MetricId::Measure(_) => Figure::Mean,
        };
        Self { problem, metric, figure }
    }

    pub fn style(self) -> Style {
        match self.figure {
            Figure::Ratio => Style::Ratio,
            _ => Style::of(&self.problem.data, self.metric),
        }
    }

    pub fn estimate(self, cell: usize) -> Estimate {
        let own = self.problem.summaries[cell].estimate(self.metric);
        match self.figure {
            Figure::Ratio => self.problem.ratio(cell, self.metric).map_or(own, |ratio| ratio.mean),
            // A stopping rule has an interval of its own.
            Figure::Par2 if self.problem.data.monitor.is_none() => {
                self.problem.time(self.metric).map_or(own, |time| time.cells[cell].par2)
            }
            _ => own,
        }
    }

    /// Lower is better.
    pub fn badness(self, cell: usize) -> f64 {
        match self.figure {
            Figure::Ratio => self.estimate(cell).value,
            _ => self.problem.data.direction(self.metric).badness(self.estimate(cell).value),
        }
    }

    /// The places in `cells` of those with the best figure. One that leaves out some results
    /// cannot be held against the others, and a lone cell is best at nothing.
    pub fn best_of(self, cells: &[usize]) -> Vec<usize> {
        if !self.problem.data.has_direction(self.metric) {
            return Vec::new();
        }
        let badness = |&cell: &usize| self.partial(cell).map_or(self.badness(cell), |_| f64::NAN);
        let badnesses: Vec<f64> = cells.iter().map(badness).collect();
        best_places(&badnesses)
    }

    /// The value and the interval.
    pub fn texts(self, cell: usize) -> [String; 2] {
        estimate(self.estimate(cell), self.style())
    }

    /// For the head of a column.
    pub fn name(self) -> String {
        let name = self.problem.data.metric_name(self.metric);
        match self.figure {
            Figure::Ert => "ERT".to_owned(),
            Figure::Ratio => format!("{name} ratio"),
            Figure::Par2 => format!("PAR2 of {name}"),
            Figure::Rate | Figure::Mean => name.to_owned(),
        }
    }

    /// What a reader must be told about the figure.
    pub fn explanation(self) -> Option<&'static str> {
        match self.figure {
            Figure::Ert => Some("ERT is the evaluations spent for each success."),
            Figure::Ratio => Some(
                "A ratio says how many times as bad as the best solver on each instance, as a \
                 geometric mean.",
            ),
            Figure::Par2 => {
                Some("PAR2 is the mean time, with twice the limit for a trial without success.")
            }
            _ if self.problem.data.measure(self.metric).is_some_and(|own| own.is_anytime()) => {
                Some(
                    "An anytime score is the area under the share of targets hit, over a logarithmic budget.",
                )
            }
            Figure::Rate | Figure::Mean => None,
        }
    }

    pub fn axis(self) -> Axis {
        let name = self.name();
        match self.figure {
            Figure::Rate if self.metric == MetricId::Failed => {
                Axis::share("share of failed trials")
            }
            Figure::Rate => Axis::share("success rate"),
            Figure::Ert | Figure::Ratio => Axis::wide(&name),
            Figure::Par2 => Axis::linear(&name),
            Figure::Mean if self.style() == Style::Gap => Axis::percent("mean gap"),
            Figure::Mean => Axis::linear(&format!("mean {name}")),
        }
    }

    /// Marks an estimate that rests on only a part: `on 10 of 30 instances`.
    pub fn partial(self, cell: usize) -> Option<String> {
        let Self { problem, metric, .. } = self;
        if self.estimate(cell).value.is_infinite() {
            return None;
        }
        let coverage = problem.summaries[cell].coverage(metric);
        let ratio = problem.ratio(cell, metric).filter(|_| self.figure == Figure::Ratio);
        let instances = ratio.map_or(coverage.instances, |ratio| ratio.instances);
        let part = |some: usize, all: usize, noun| {
            (some < all).then(|| format!("on {} of {}", grouped(some as u64), plural(all, noun)))
        };
        let of_trials = part(coverage.trials, problem.data.cells[cell].trials(), "trial");
        part(instances, problem.instances, "instance").or(of_trials)
    }
}

/// Where the lowest finite ones of `badnesses` stand; nowhere if all are alike.
pub fn best_places(badnesses: &[f64]) -> Vec<usize> {
    let best = badnesses.iter().copied().fold(f64::INFINITY, f64::min);
    let is_best = |&place: &usize| best.is_finite() && tied(badnesses[place], best);
    let places: Vec<usize> = (0..badnesses.len()).filter(is_best).collect();
    if places.len() < badnesses.len() { places } else { Vec::new() }
}
