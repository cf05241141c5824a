//! The critical-difference diagram (Demšar, 2006), which shows the solvers' mean ranks across
//! problems or instances, and which of them the tests cannot tell apart.

use std::collections::HashSet;

use super::canvas::{Anchor, Canvas, FAINT, INK, Medium};
use super::text::{WrappedLabel, widest};
use super::{COLOURS, Plot};
use crate::analysis::Analysis;
use crate::analysis::across::{OverallRanking, PairTest};
use crate::sorting::StableSort;
use crate::text::CsvLine;

const MOST_SOLVERS: usize = 24;
/// The y of the axis of ranks.
const AXIS: f64 = 56.0;
/// The width that the label of the critical difference needs.
const CD_ROOM: f64 = 54.0;

/// Mean ranks along an axis, with bars that join solvers which are not shown to differ.
pub struct MeanRanks {
    /// The name and the mean rank of each solver, the best first.
    solvers: Vec<(String, f64)>,
    /// The rank at which the axis ends.
    last_rank: f64,
    /// The first and the last solver of each bar, as indices into `solvers`.
    bars: Vec<(usize, usize)>,
    /// The least difference in mean rank that is significant. Only Nemenyi's test has one.
    critical_difference: Option<f64>,
}

impl MeanRanks {
    pub fn of(ranking: &OverallRanking, analysis: &Analysis) -> Self {
        let all = &ranking.solvers;
        let mut order: Vec<usize> = (0..all.len().min(MOST_SOLVERS)).collect();
        order.stable_sort_by(|&a, &b| all[a].mean_rank.total_cmp(&all[b].mean_rank));
        let solvers: Vec<_> = order
            .iter()
            .map(|&solver| (analysis.name_of(&all[solver].label).to_owned(), all[solver].mean_rank))
            .collect();
        // If solvers are left out, the axis ends soon after the last one shown, but keeps some
        // length.
        let last_rank = match solvers.len() < all.len() {
            true => solvers[solvers.len() - 1].1.ceil().max(2.0),
            false => all.len() as f64,
        };
        let has_critical_difference = ranking.test == PairTest::Nemenyi;
        let critical_difference = has_critical_difference.then_some(ranking.critical_difference);
        Self {
            solvers,
            last_rank,
            bars: indistinguishable_runs(ranking, &order),
            critical_difference,
        }
    }
}

impl Plot for MeanRanks {
    fn draw(&self, medium: Medium) -> Canvas {
        let (Self { solvers, last_rank, bars, .. }, width) = (self, medium.width());
        let mut canvas = Canvas { width, ..Canvas::default() };
        // A narrow plot has room for names on one side only.
        let on_left =
            if medium == Medium::Page { solvers.len().div_ceil(2) } else { solvers.len() };
        let name_width = if medium == Medium::Page { 310.0 } else { 0.55 * width };
        let name = |(name, rank): &(String, f64)| {
            WrappedLabel::within(&format!("{name} ({rank:.2})"), name_width)
        };
        let names: Vec<WrappedLabel> = solvers.iter().map(name).collect();
        let left = widest(&names).max(CD_ROOM) + 18.0;
        // A row has a name on the left, and may have one on the right, counted from the last.
        let row_height = |row: usize| {
            let in_row = names[on_left..].iter().rev().nth(row).into_iter().chain([&names[row]]);
            20.0 + in_row.map(WrappedLabel::extra_height).fold(0.0, f64::max)
        };
        let right = width - if on_left < solvers.len() { left } else { 12.0 };
        let x_of =
            |rank: f64| left + (rank.min(*last_rank) - 1.0) / (last_rank - 1.0) * (right - left);
        if let Some(length) = self.critical_difference {
            canvas.segment((left, 16.0), (x_of(1.0 + length), 16.0), FAINT, 2.0);
            canvas.label((left - 8.0, 16.0), Anchor::End, FAINT, &format!("CD {length:.2}"));
        }
        canvas.segment((left, AXIS), (right, AXIS), INK, 1.0);
        // Ranks are skipped until their labels are about 26 pixels apart.
        for rank in
            (1..=*last_rank as usize).step_by((26.0 * last_rank / (right - left)).ceil() as usize)
        {
            let x = x_of(rank as f64);
            canvas.segment((x, AXIS - 5.0), (x, AXIS), INK, 1.0);
            canvas.label((x, AXIS - 16.0), Anchor::Middle, FAINT, &rank.to_string());
        }
        let top = AXIS + 14.0 + 8.0 * bars.len() as f64;
        let top_of = |row: usize| top + (0..row).map(row_height).sum::<f64>();
        for (index, ((_, rank), name)) in solvers.iter().zip(&names).enumerate() {
            let (row, edge, anchor, gap) = match index < on_left {
                true => (index, left - 10.0, Anchor::End, -4.0),
                false => (solvers.len() - 1 - index, right + 10.0, Anchor::Start, 4.0),
            };
            let (x, y) = (x_of(*rank), top_of(row) + row_height(row) / 2.0);
            canvas.segment((x, AXIS), (x, y), FAINT, 1.0);
            canvas.segment((x, y), (edge, y), FAINT, 1.0);
            canvas.lines((edge + gap, y), anchor, INK, name);
        }
        for (index, &(first, end)) in bars.iter().enumerate() {
            let y = AXIS + 12.0 + 8.0 * index as f64;
            let (from, to) = (x_of(solvers[first].1) - 4.0, x_of(solvers[end].1) + 4.0);
            canvas.segment((from, y), (to, y), COLOURS[0], 4.0);
        }
        canvas.height = top_of(on_left) + 2.0;
        canvas
    }

    fn data(&self) -> CsvLine {
        let mut out = CsvLine::header(["solver", "mean_rank"]);
        for (name, rank) in &self.solvers {
            out.text(name).number(Some(*rank)).end();
        }
        out
    }
}

/// Finds the longest runs of `order` in which no solver beats another, as first and last index.
/// `order` has indices into `ranking.solvers`, by ascending mean rank. If all solvers were compared
/// with only one (the `hub`), a run must include that one.
fn indistinguishable_runs(ranking: &OverallRanking, order: &[usize]) -> Vec<(usize, usize)> {
    let decided = ranking.pairs.iter().filter(|pair| pair.verdict.is_difference());
    let differing: HashSet<(usize, usize)> =
        decided.flat_map(|pair| [(pair.a, pair.b), (pair.b, pair.a)]).collect();
    let mut runs: Vec<(usize, usize)> = Vec::new();
    for first in 0..order.len() {
        let joins = |&next: &usize| {
            order[first..next].iter().all(|&earlier| !differing.contains(&(earlier, order[next])))
        };
        let last = (first + 1..order.len()).take_while(joins).last().unwrap_or(first);
        let has_hub = ranking.hub().is_none_or(|hub| order[first..=last].contains(&hub));
        // A run that ends no later than the one before lies inside it.
        if last > first && has_hub && runs.last().is_none_or(|run| last > run.1) {
            runs.push((first, last));
        }
    }
    runs
}
