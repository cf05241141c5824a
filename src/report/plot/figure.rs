//! Solutions: a path on the double pyramid, and a chart coloured by regret.

use maud::{Markup, html};

use super::{COLOURS, FAINT, INK, Tile, at, heat_map, label, segment, shade, svg};
use crate::math::log10;
use crate::model::Figure;
use crate::report::numbers::rounded;

/// Beyond these sizes the steps lose their numbers, and then the ring is not drawn.
const NUMBERED_STEPS: usize = 64;
const DRAWN_STEPS: usize = 1_000;

pub fn figure(title: &str, figure: &Figure) -> Option<Markup> {
    match figure {
        Figure::Ring { steps, path } => {
            (*steps <= DRAWN_STEPS).then(|| pyramid(title, *steps, path))
        }
        Figure::Chart { rows, columns, cells } => Some(chart(title, rows, columns, cells)),
    }
}

fn pyramid(title: &str, steps: usize, path: &[usize]) -> Markup {
    let reach = (steps as f64 * 7.0).clamp(190.0, 330.0);
    let centre = reach + 50.0;
    // Counter-clockwise from the top, along a diamond.
    let place = |step: usize, reach: f64| {
        let turn = 4.0 * step as f64 / steps as f64;
        let wave = |turn: f64| (turn.rem_euclid(4.0) - 2.0).abs() - 1.0;
        (centre - reach * wave(turn - 1.0), centre - reach * wave(turn))
    };
    let mut presses = vec![None; steps];
    path.iter().zip(1..).for_each(|(&step, press): (_, u32)| presses[step] = Some(press));
    let numbered = steps <= NUMBERED_STEPS;
    let thickness = if numbered { 1.6 } else { 0.7 };
    let content = html! {
        g stroke-opacity="0.55" {
            @for (&from, &to) in [0].iter().chain(path).zip(path) {
                (segment(place(from, reach), place(to, reach), COLOURS[0], thickness))
            }
        }
        @for (step, press) in presses.iter().enumerate() {
            @let (x, y) = place(step, reach);
            @let lit = press.is_some() || step == 0 && path.len() < steps;
            circle cx=(at(x)) cy=(at(y)) r=(if numbered { 13 } else { 3 })
                fill=(if lit { "#f7d774" } else { INK })
                stroke=(INK) stroke-width=(if numbered { 1 } else { 0 }) {}
            @if numbered {
                @if let Some(press) = press { (label(x, y, "middle", INK, &press.to_string())) }
                @let (x, y) = place(step, reach + 38.0);
                (label(x, y, "middle", FAINT, &step.to_string()))
            }
        }
    };
    svg(title, 2.0 * centre, 2.0 * centre, &content)
}

fn chart(title: &str, rows: &[String], columns: &[String], cells: &[(String, f64)]) -> Markup {
    let short = |name: &String| name.replace("hard ", "").replace("soft ", "s");
    let tile = |row: usize, column: usize| {
        let (action, regret) = &cells[row * columns.len() + column];
        let (colour, tip) = match *regret > 0.0 {
            // From a millionth of a unit to a thousandth.
            true => (
                shade((log10(*regret) + 6.5) / 3.5, false),
                format!("{} against {}: loses {}", rows[row], columns[column], rounded(*regret, 2)),
            ),
            false => {
                ((if action == "S" { "#f5f7fa" } else { "#d3e6f4" }).to_owned(), String::new())
            }
        };
        Some(Tile { text: action.clone(), colour, tip })
    };
    heat_map(
        title,
        ["player", "dealer"],
        rows,
        &columns.iter().map(short).collect::<Vec<_>>(),
        tile,
    )
}
