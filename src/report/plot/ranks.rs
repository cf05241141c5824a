//! The critical-difference diagram (Demšar, 2006).

use maud::{Markup, html};

use super::{FAINT, INK, WIDTH, label, room, segment, shorten, svg};
use crate::analysis::Ranking;

const MOST_SOLVERS: usize = 24;
const LONGEST_LABEL: usize = 38;
const AXIS: f64 = 56.0;

/// `differ` says whether Friedman's test found a difference; without one, a bar joins all.
pub fn critical_difference(title: &str, ranking: &Ranking, differ: bool) -> Markup {
    let solvers = &ranking.solvers[..ranking.solvers.len().min(MOST_SOLVERS)];
    let margin = room(solvers.iter().map(|solver| solver.0.as_str()), LONGEST_LABEL) + 72.0;
    let worst = ranking.solvers.len() as f64;
    let last = if solvers.len() < ranking.solvers.len() {
        solvers[solvers.len() - 1].1.ceil().max(2.0)
    } else {
        worst
    };
    let place = |rank: f64| margin + (rank.min(last) - 1.0) / (last - 1.0) * (WIDTH - 2.0 * margin);
    let reach = if differ { ranking.critical_difference } else { f64::INFINITY };
    let mut groups: Vec<(usize, usize)> = Vec::new();
    for (first, (_, rank)) in solvers.iter().enumerate() {
        let end = solvers.partition_point(|other| other.1 - rank < reach) - 1;
        if end > first && groups.last().is_none_or(|group| end > group.1) {
            groups.push((first, end));
        }
    }
    let (top, half) = (AXIS + 24.0 + 8.0 * groups.len() as f64, solvers.len().div_ceil(2));
    let content = html! {
        (segment((margin, 16.0), (place(1.0 + ranking.critical_difference), 16.0), FAINT, 2.0))
        @let length = format!("CD {:.2}", ranking.critical_difference);
        (label(margin - 8.0, 16.0, "end", FAINT, &length))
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
