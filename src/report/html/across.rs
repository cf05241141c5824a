//! The section that spans problems: mean ranks, and scaling with size.

use maud::{Markup, html};

use super::Gallery;
use crate::analysis::across::PairTest;
use crate::analysis::dataset::MetricId;
use crate::analysis::{Analysis, Estimate, ProblemAnalysis, group_by};
use crate::report::plot::{self, Axis, Line, Lines, Point};

const MOST_LINES: usize = 8;
const MOST_PLOTS: usize = 6;

pub fn axis(problem: &ProblemAnalysis, metric: MetricId) -> Axis {
    match metric {
        MetricId::Success => Axis::share("success rate"),
        MetricId::Effort => Axis::wide("ERT"),
        MetricId::Failed => Axis::share("share of failed trials"),
        MetricId::Spent | MetricId::Measure(_) => {
            Axis::linear(&format!("mean {}", problem.data.metric_name(metric)))
        }
    }
}

pub fn section(analysis: &Analysis, gallery: &mut Gallery<'_>) -> Markup {
    let mut figures = Vec::new();
    for ranking in analysis.rankings.iter().take(MOST_PLOTS) {
        let ruler = match ranking.test {
            PairTest::Nemenyi => " CD is the critical difference.",
            PairTest::SignedRank | PairTest::Dunn => "",
        };
        let bar = match ranking.hub() {
            Some(hub) => {
                format!("solvers that neither beat nor lose to {}", ranking.solvers[hub].label)
            }
            None => "solvers of which none is shown to be better than another".to_owned(),
        };
        let caption = format!("Lower ranks are better. A bar joins {bar}.{ruler}");
        let title = format!("Mean ranks on {}", ranking.metric);
        figures.push(gallery.show(&title, &caption, |title| plot::mean_ranks(title, ranking)));
    }
    let sized = || analysis.problems.iter().filter(|problem| problem.data.size.is_some());
    let mut families = group_by(sized().map(|problem| (problem.data.name.as_str(), problem)));
    families.retain(|(_, problems)| sizes_differ(problems));
    if families.is_empty() {
        families.extend(
            Some(("the problems", sized().collect::<Vec<_>>())).filter(|all| sizes_differ(&all.1)),
        );
    }
    for (name, problems) in families.iter().take(MOST_PLOTS) {
        figures.extend(
            problems[0]
                .metrics
                .iter()
                .take(2)
                .map(|&metric| scaling(name, problems, metric, gallery)),
        );
    }
    html! {
        @if !figures.is_empty() {
            section #across { h2 { "Across problems" } @for figure in figures { (figure) } }
        }
    }
}

fn sizes_differ(problems: &[&ProblemAnalysis]) -> bool {
    problems.iter().any(|problem| problem.data.size != problems[0].data.size)
}

fn scaling(
    name: &str,
    problems: &[&ProblemAnalysis],
    metric: MetricId,
    gallery: &mut Gallery<'_>,
) -> Markup {
    let mut problems: Vec<&ProblemAnalysis> = problems
        .iter()
        .copied()
        .filter(|p| {
            p.metrics.contains(&metric)
                && p.data.metric_name(metric) == problems[0].data.metric_name(metric)
        })
        .collect();
    problems.sort_by(|a, b| a.data.size.unwrap_or(0.0).total_cmp(&b.data.size.unwrap_or(0.0)));
    let largest = problems[problems.len() - 1];
    let chosen = if largest.order.len() <= MOST_LINES { &largest.order } else { &largest.leaders };
    let line = |&cell: &usize| {
        let cell = &largest.data.cells[cell];
        let estimates = problems.iter().filter_map(|problem| {
            let own = problem.data.cells.iter().position(|other| other.label == cell.label)?;
            Some((problem.data.size?.to_bits(), problem.summaries[own].estimate(metric)))
        });
        let point = |(size, estimates): (u64, Vec<Estimate>)| {
            let y = estimates.iter().map(|estimate| estimate.value).sum::<f64>()
                / estimates.len() as f64;
            let band = if let [only] = estimates[..] {
                (only.interval.low, only.interval.high)
            } else {
                (f64::NAN, f64::NAN)
            };
            Point { x: f64::from_bits(size), y, band }
        };
        Line {
            label: cell.label.clone(),
            colour: gallery.colour(cell),
            points: group_by(estimates).into_iter().take(200).map(point).collect(),
        }
    };
    let lines = chosen.iter().take(MOST_LINES).map(line).collect();
    let plot = Lines { x: Axis::wide("size"), y: axis(largest, metric), dots: true, lines };
    let title = format!("Scaling of {name}: {}", plot.y.title);
    let caption =
        "Whiskers are intervals. Problems of one size are averaged; infinite ERTs are left out.";
    gallery.show(&title, caption, |title| plot.draw(title))
}
