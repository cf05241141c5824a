//! Everything that is known about one problem.

use rayon::prelude::*;

use super::contest::{Comparison, Scheme};
use super::dataset::{MetricId, ProblemData};
use super::effects::{self, Effect};
use super::family::{self, Family, MetricResult};
use super::sequential;
use super::summary::Summary;
use super::verdict::Verdict;
use crate::experiment::Settings;

pub struct ProblemAnalysis {
    pub data: ProblemData,
    /// Those that are compared, the primary one first.
    pub metrics: Vec<MetricId>,
    /// The instances that any cell has.
    pub instances: usize,
    /// One for each cell.
    pub summaries: Vec<Summary>,
    /// The cells as they stand on the primary metric, the best first.
    pub order: Vec<usize>,
    /// The best cell of each solver, in that order. They are chosen after the fact.
    pub leaders: Vec<usize>,
    pub family: Family,
    pub effects: Vec<Effect>,
}

impl ProblemAnalysis {
    pub fn of(data: ProblemData, settings: &Settings) -> Self {
        let mut summaries: Vec<Summary> =
            data.cells.par_iter().map(|cell| Summary::of(&data, cell, settings.alpha)).collect();
        let baseline =
            data.cells.iter().position(|cell| Some(&cell.label) == settings.baseline.as_ref());
        let family = match &data.monitor {
            Some(monitor) => {
                let metric = data.metrics(&settings.metrics).first().copied();
                sequential::replace_intervals(&mut summaries, monitor, metric, settings.alpha);
                sequential::family(&data, monitor, metric, baseline, settings)
            }
            None => family::compare(&data, Scheme::new(data.cells.len(), baseline), settings),
        };
        let metrics: Vec<MetricId> = family.results.iter().map(|result| result.metric).collect();
        let order = match family.results.first() {
            Some(primary) => primary.standing.order.clone(),
            None => family::by_label(&data),
        };
        Self {
            leaders: family::leaders(&data, &order),
            effects: effects::effects(&data, &summaries, &metrics),
            instances: data.instance_count(),
            data,
            metrics,
            summaries,
            order,
            family,
        }
    }

    /// Whose correction for multiplicity the family has.
    pub fn correction(&self) -> &'static str {
        if self.data.monitor.is_some() { "Bonferroni" } else { "Holm" }
    }

    pub fn comparisons(&self, metric: MetricId) -> impl Iterator<Item = &Comparison> {
        self.family.comparisons.iter().filter(move |comparison| comparison.metric == metric)
    }

    /// The verdict on `a` against `b`, in whichever order they were compared.
    pub fn verdict(&self, metric: MetricId, a: usize, b: usize) -> Option<(Verdict, &Comparison)> {
        let found = self.comparisons(metric).find(|c| [(a, b), (b, a)].contains(&(c.a, c.b)))?;
        Some((if found.a == a { found.verdict } else { found.verdict.reversed() }, found))
    }

    /// Cells of which each beats the next and the last beats the first, if there are such.
    pub fn circle<'a>(&self, result: &'a MetricResult) -> Option<&'a [usize]> {
        let beats = |(&a, &b): (&usize, &usize)| {
            self.verdict(result.metric, a, b).is_some_and(|found| found.0 == Verdict::A)
        };
        let mut circles = result.standing.circles.iter().map(Vec::as_slice);
        circles.find(|circle| circle.iter().zip(circle.iter().cycle().skip(1)).all(beats))
    }
}
