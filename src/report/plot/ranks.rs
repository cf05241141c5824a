//! The critical-difference diagram (Demšar, 2006).

use std::collections::HashSet;

use maud::{Markup, html};

use super::{FAINT, INK, WIDTH, label, room, segment, shorten, svg};
use crate::analysis::Verdict;
use crate::analysis::across::{PairTest, Ranking};

const MOST_SOLVERS: usize = 24;
const LONGEST_LABEL: usize = 38;
const AXIS: f64 = 56.0;

/// Mean ranks along an axis, with bars over the solvers that no verdict parts.
pub fn mean_ranks(title: &str, ranking: &Ranking) -> Markup {
    let mut places: Vec<usize> = (0..ranking.solvers.len().min(MOST_SOLVERS)).collect();
    places.sort_by(|&a, &b| ranking.solvers[a].mean_rank.total_cmp(&ranking.solvers[b].mean_rank));
    let solvers: Vec<(&str, f64)> = places
        .iter()
        .map(|&own| (&*ranking.solvers[own].label, ranking.solvers[own].mean_rank))
        .collect();
    let margin = room(solvers.iter().map(|solver| solver.0), LONGEST_LABEL) + 72.0;
    let worst = ranking.solvers.len() as f64;
    let last = if solvers.len() < ranking.solvers.len() {
        solvers[solvers.len() - 1].1.ceil().max(2.0)
    } else {
        worst
    };
    let place = |rank: f64| margin + (rank.min(last) - 1.0) / (last - 1.0) * (WIDTH - 2.0 * margin);
    let groups = unparted_runs(ranking, &places);
    let (top, half) = (AXIS + 24.0 + 8.0 * groups.len() as f64, solvers.len().div_ceil(2));
    let content = html! {
        @if ranking.test == PairTest::Nemenyi {
            (segment((margin, 16.0), (place(1.0 + ranking.critical_difference), 16.0), FAINT, 2.0))
            @let length = format!("CD {:.2}", ranking.critical_difference);
            (label(margin - 8.0, 16.0, "end", FAINT, &length))
        }
        (segment((margin, AXIS), (WIDTH - margin, AXIS), INK, 1.0))
        @for rank in (1..=last as usize).step_by(1 + last as usize / 14) {
            (segment((place(rank as f64), AXIS - 5.0), (place(rank as f64), AXIS), INK, 1.0))
            (label(place(rank as f64), AXIS - 16.0, "middle", FAINT, &rank.to_string()))
        }
        @for (index, (name, rank)) in solvers.iter().enumerate() {
            @let (row, edge, anchor, gap) = match index < half {
                true => (index, margin - 10.0, "end", -4.0),
                false => (solvers.len() - 1 - index, WIDTH - margin + 10.0, "start", 4.0),
            };
            @let y = top + 20.0 * row as f64;
            (segment((place(*rank), AXIS), (place(*rank), y), FAINT, 1.0))
            (segment((place(*rank), y), (edge, y), FAINT, 1.0))
            @let name = format!("{} ({rank:.2})", shorten(name, LONGEST_LABEL));
            (label(edge + gap, y, anchor, INK, &name))
        }
        @for (index, (first, end)) in groups.iter().enumerate() {
            @let y = AXIS + 12.0 + 8.0 * index as f64;
            @let (from, to) = (place(solvers[*first].1) - 4.0, place(solvers[*end].1) + 4.0);
            (segment((from, y), (to, y), super::COLOURS[0], 4.0))
        }
    };
    svg(title, WIDTH, top + 20.0 * half as f64, &content)
}

/// The longest runs of `places`, as first and last index, in which no solver beats another. Where
/// all were compared with one solver only, a run must hold that one.
fn unparted_runs(ranking: &Ranking, places: &[usize]) -> Vec<(usize, usize)> {
    let decided =
        ranking.pairs.iter().filter(|pair| matches!(pair.verdict, Verdict::A | Verdict::B));
    let parted: HashSet<(usize, usize)> =
        decided.flat_map(|pair| [(pair.a, pair.b), (pair.b, pair.a)]).collect();
    let mut runs: Vec<(usize, usize)> = Vec::new();
    for first in 0..places.len() {
        let joins = |&next: &usize| {
            places[first..next].iter().all(|&own| !parted.contains(&(own, places[next])))
        };
        let last = (first + 1..places.len()).take_while(joins).last().unwrap_or(first);
        let has_hub = ranking.hub().is_none_or(|hub| places[first..=last].contains(&hub));
        if last > first && has_hub && runs.last().is_none_or(|run| last > run.1) {
            runs.push((first, last));
        }
    }
    runs
}
