//! Running times: their table, the cactus plot, and the leading solvers against each other.

use std::collections::BTreeMap;

use super::estimates::counted;
use super::{Chart, Curator, Exhibit, OPEN_ROWS};
use crate::analysis::ProblemAnalysis;
use crate::analysis::dataset::{Cell, MetricId};
use crate::analysis::times::TimeAnalysis;
use crate::report::plot::{Axis, GREY, Joint, Line, Lines, Point, Scatter};
use crate::report::tables::{self, Selection};
use crate::stats::mean::average;

/// Each pair of so many leading cells gets a scatter plot.
const LEADING: usize = 3;
const MOST_DOTS: usize = 2_000;
/// A logarithmic axis has no place for a time of zero, so a shorter one is drawn as this.
const SHORTEST: f64 = 1e-6;

impl Curator<'_> {
    /// Nothing unless the time is compared.
    pub(super) fn of_time(&self, problem: &ProblemAnalysis, time: &TimeAnalysis) -> Vec<Exhibit> {
        let Some(metric) = time.metric else { return Vec::new() };
        let mut all = Vec::from_iter(tables::times(problem, time, OPEN_ROWS).map(Exhibit::Table));
        if time.virtual_best.solved == 0 {
            return all;
        }
        all.push(Exhibit::Chart(self.cactus(problem, time)));
        let mut leading = Selection::of(problem, |_| true).cells;
        leading.truncate(LEADING);
        let mut scatters = Vec::new();
        for (place, &a) in leading.iter().enumerate() {
            let pairs = leading[place + 1..].iter().map(|&b| [a, b]);
            scatters.extend(pairs.filter_map(|pair| scatter(problem, time, metric, pair)));
        }
        all.extend(
            (!scatters.is_empty())
                .then(|| Exhibit::Panels("The leading pairs".to_owned(), scatters)),
        );
        all
    }

    fn cactus(&self, problem: &ProblemAnalysis, time: &TimeAnalysis) -> Chart {
        let (data, Selection { cells, note }) = (&problem.data, Selection::of(problem, |_| true));
        let points = |mut times: Vec<f64>| {
            times.sort_unstable_by(f64::total_cmp);
            counted(&times)
                .map(|(seconds, count)| Point::plain(count, seconds.max(SHORTEST)))
                .collect()
        };
        let line = |cell: &Cell| Line {
            label: cell.name.to_string(),
            colour: self.colour(cell),
            points: points(time.solved_times(data, cell)),
        };
        let mut lines: Vec<Line> = cells.iter().map(|&cell| line(&data.cells[cell])).collect();
        if data.cells.len() > 1 && problem.instances > 1 {
            let points = points(time.virtual_best_times.clone());
            lines.push(Line { label: "virtual best".to_owned(), colour: GREY, points });
        }
        let name = data.clock_name(time.clock);
        let is_single = data.cells.iter().all(|cell| cell.trials() == cell.by_instance().count());
        let x = Axis::linear(if is_single { "instances solved" } else { "trials solved" });
        let caption = format!(
            "Each solver's successes, from its quickest to its slowest. Lower and further right is better.{note}"
        );
        Chart::new(
            format!("Cactus plot of {name}"),
            caption,
            Lines { x, y: Axis::wide(name), joint: Joint::Straight, lines },
        )
    }
}

/// `None` if the two share no instance or seed.
fn scatter(
    problem: &ProblemAnalysis,
    time: &TimeAnalysis,
    metric: MetricId,
    pair: [usize; 2],
) -> Option<Chart> {
    let (data, MetricId::Measure(index)) = (&problem.data, metric) else { return None };
    let [a, b] = pair.map(|cell| &data.cells[cell]);
    let limit = a.times.limit(time.clock).min(b.times.limit(time.clock));
    let seconds = |cell: &Cell, trial: usize| match data.is_in_time(cell, trial) {
        true => cell.values[index][trial].clamp(SHORTEST, limit.max(SHORTEST)),
        false => limit,
    };
    let units = |cell: &Cell| -> BTreeMap<u32, f64> {
        if problem.instances == 1 {
            return (0..cell.trials()).map(|own| (cell.seeds[own], seconds(cell, own))).collect();
        }
        let mean = |trials: std::ops::Range<usize>| {
            average(&trials.map(|own| seconds(cell, own)).collect::<Vec<_>>())
        };
        cell.by_instance().map(|(instance, trials)| (instance, mean(trials))).collect()
    };
    let (first, second) = (units(a), units(b));
    let dot = |(&key, &x): (&u32, &f64)| {
        let name = if problem.instances == 1 {
            format!("seed {key}")
        } else {
            data.instance_name(key).to_owned()
        };
        Some((name, [x, *second.get(&key)?])).filter(|dot| !dot.1.iter().any(|own| own.is_nan()))
    };
    let stride = first.len().div_ceil(MOST_DOTS);
    let dots: Vec<_> = first.iter().step_by(stride).filter_map(dot).collect();
    let sentences = [
        Some(
            if problem.instances == 1 { "A dot is a seed." } else { "A dot is an instance." }
                .to_owned(),
        ),
        Some(format!("Above the diagonal, {} is quicker.", a.name)),
        Some(match limit.is_finite() {
            true => "A trial without success counts as the limit, which is dashed.".to_owned(),
            false => "A dot on the edge has trials without success.".to_owned(),
        }),
        (stride > 1).then(|| format!("One in {stride} is drawn.")),
    ];
    let caption = sentences.into_iter().flatten().collect::<Vec<_>>().join(" ");
    let [x, y] = [a, b].map(|cell| Axis::wide(&format!("{} (s)", cell.name)));
    let title = format!("{} of {} and {}", data.clock_name(time.clock), a.name, b.name);
    (dots.len() > 1).then(|| Chart::new(title, caption, Scatter { x, y, dots, limit }))
}
