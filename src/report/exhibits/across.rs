//! The charts that span problems: mean ranks, and scaling with size.

use super::{Chart, Curator};
use crate::analysis::across::{PairTest, Ranking};
use crate::analysis::dataset::MetricId;
use crate::analysis::{ProblemAnalysis, group_by};
use crate::report::headline::Headline;
use crate::report::plot::{Axis, Joint, Line, Lines, MeanRanks, Point};
use crate::report::tables::Selection;
use crate::sorting::StableSort;
use crate::stats::{Estimate, Interval};

const MOST_PLOTS: usize = 6;
const MOST_SIZES: usize = 200;

impl Curator<'_> {
    pub(super) fn mean_ranks(&self) -> Vec<Chart> {
        let chart = |ranking: &Ranking| {
            let ruler = match ranking.test {
                PairTest::Nemenyi => " CD is the critical difference.",
                PairTest::SignedRank | PairTest::Dunn | PairTest::OfProblem => "",
            };
            let bar = match ranking.hub() {
                Some(hub) => {
                    let name = self.analysis.name_of(&ranking.solvers[hub].label);
                    format!("solvers that are not shown to differ from {name}")
                }
                None => "solvers that are not shown to differ".to_owned(),
            };
            let order = if ranking.has_direction {
                "Lower ranks are better"
            } else {
                "Lower values have lower ranks"
            };
            let caption = format!("{order}. A bar joins {bar}.{ruler}");
            Chart::new(
                format!("Mean ranks on {}", ranking.metric),
                caption,
                MeanRanks::of(ranking, self.analysis),
            )
        };
        self.analysis.rankings.iter().take(MOST_PLOTS).map(chart).collect()
    }

    pub(super) fn scalings(&self) -> Vec<Chart> {
        let sized = || self.analysis.problems.iter().filter(|problem| problem.data.size.is_some());
        let mut families = group_by(sized().map(|problem| (problem.data.name.as_str(), problem)));
        families.retain(|(_, problems)| sizes_differ(problems));
        if families.is_empty() {
            let all = ("the problems", sized().collect::<Vec<_>>());
            families.extend(Some(all).filter(|all| sizes_differ(&all.1)));
        }
        let mut charts = Vec::new();
        for (name, problems) in families.iter().take(MOST_PLOTS) {
            charts.extend(
                problems[0].metrics.iter().take(2).map(|&own| self.scaling(name, problems, own)),
            );
        }
        charts
    }

    fn scaling(&self, name: &str, problems: &[&ProblemAnalysis], metric: MetricId) -> Chart {
        let figure = Headline::new(problems[0], metric).name();
        let shares_figure = |own: &&ProblemAnalysis| {
            own.metrics.contains(&metric) && Headline::new(own, metric).name() == figure
        };
        let mut problems: Vec<_> = problems.iter().copied().filter(shares_figure).collect();
        problems.stable_sort_by(|a, b| {
            a.data.size.unwrap_or(0.0).total_cmp(&b.data.size.unwrap_or(0.0))
        });
        let largest = problems[problems.len() - 1];
        let line = |&cell: &usize| {
            let cell = &largest.data.cells[cell];
            let estimates = problems.iter().filter_map(|problem| {
                let own = problem.data.cells.iter().position(|other| other.label == cell.label)?;
                Some((problem.data.size?.to_bits(), Headline::new(problem, metric).estimate(own)))
            });
            let point = |(size, estimates): (u64, Vec<Estimate>)| {
                let y = estimates.iter().map(|own| own.value).sum::<f64>() / estimates.len() as f64;
                let band =
                    if let [only] = estimates[..] { only.interval } else { Interval::UNKNOWN };
                Point { x: f64::from_bits(size), y, band }
            };
            let points = group_by(estimates).into_iter().take(MOST_SIZES).map(point).collect();
            Line { label: cell.name.to_string(), colour: self.colour(cell), points }
        };
        let Selection { cells, note } = Selection::of(largest, |_| true);
        let (y, lines) = (Headline::new(largest, metric).axis(), cells.iter().map(line).collect());
        let title = format!("Scaling of {name}: {}", y.title);
        let caption = format!(
            "Whiskers are intervals. Problems of one size are averaged; infinite ERTs are left out.{note}"
        );
        Chart::new(title, caption, Lines { x: Axis::wide("size"), y, joint: Joint::Dots, lines })
    }
}

fn sizes_differ(problems: &[&ProblemAnalysis]) -> bool {
    problems.iter().any(|problem| problem.data.size != problems[0].data.size)
}
