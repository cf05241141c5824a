//! Draws the lizard's path on a ring of steps, as a figure for the report or as text.
//!
//! The ring has the shape of the game's double pyramid: a diamond with step 0 on top, and the
//! numbers rising down the left side. A `path` lists the step on which each press of a switch
//! lands, and a step is *lit* once the lizard has landed on it.

use crate::model::figure::{Anchor, Figure, Paint, Point, Shape, Showing};

/// The largest ring that gets numbers in a figure, or is drawn as text. A larger one has no room
/// for the numbers, and its text would be taller than a screen.
const NUMBERED_STEPS: usize = 64;
/// The largest ring that gets a figure.
const DRAWN_STEPS: usize = 1_000;

/// Returns for each step the number, from 1, of the last press that lands on it.
fn last_presses(steps: usize, path: &[usize]) -> Vec<Option<usize>> {
    let mut presses = vec![None; steps];
    for (press, &step) in (1..).zip(path) {
        presses[step] = Some(press);
    }
    presses
}

/// Draws `path` on a ring of `steps` steps for the report, unless the ring is too large.
pub fn figure(steps: usize, path: &[usize]) -> Option<Figure> {
    if steps > DRAWN_STEPS {
        return None;
    }
    let half_diagonal = (steps as f64 * 7.0).clamp(190.0, 330.0);
    let centre = half_diagonal + 50.0;
    // Places a step on a diamond of the given radius, counter-clockwise from the top.
    let point_of = |step: usize, half_diagonal: f64| {
        // `turn` counts quarter turns. `wave` is a triangle wave that takes the place of the
        // cosine, which makes a diamond instead of a circle.
        let turn = 4.0 * step as f64 / steps as f64;
        let wave = |turn: f64| (turn.rem_euclid(4.0) - 2.0).abs() - 1.0;
        Point {
            x: centre - half_diagonal * wave(turn - 1.0),
            y: centre - half_diagonal * wave(turn),
        }
    };
    let numbered = steps <= NUMBERED_STEPS;
    let (width, radius) = if numbered { (1.6, 13.0) } else { (0.7, 3.0) };
    let number = |at, paint, number: usize| Shape::Text {
        at,
        anchor: Anchor::Middle,
        paint,
        text: number.to_string(),
    };
    let mut shapes = Vec::new();
    for (&from, &to) in [0].iter().chain(path).zip(path) {
        shapes.push(Shape::Line {
            from: point_of(from, half_diagonal),
            to: point_of(to, half_diagonal),
            width,
        });
    }
    for (step, press) in last_presses(steps, path).into_iter().enumerate() {
        // A full path has one press fewer than the ring has steps only if step 0 starts lit.
        let lit = press.is_some() || step == 0 && path.len() < steps;
        let fill = if lit { Paint::Highlight } else { Paint::Ink };
        shapes.push(Shape::Dot { centre: point_of(step, half_diagonal), radius, fill });
        if numbered {
            shapes.extend(
                press.map(|press| number(point_of(step, half_diagonal), Paint::Ink, press)),
            );
            shapes.push(number(point_of(step, half_diagonal + 38.0), Paint::Faint, step));
        }
    }
    Some(Figure {
        subject: "A path",
        key: "Outside, the steps of the ring; inside, the press that lands on each. A dark step \
              is never lit."
            .to_owned(),
        showing: Showing::Best,
        size: Point { x: 2.0 * centre, y: 2.0 * centre },
        shapes,
    })
}

/// Draws `path` as text for the terminal, unless the ring is too large.
pub fn sketch(steps: usize, path: &[usize]) -> Option<String> {
    let mark = |press: Option<usize>| press.map(|press| press.to_string()).unwrap_or_default();
    let marks: Vec<String> = last_presses(steps, path).into_iter().map(mark).collect();
    Some(format!("Each step shows the press that lands on it last.\n{}", pyramid(&marks)?))
}

/// Draws the ring as text with `marks[step]` on each step, unless the ring is too large.
pub fn pyramid(marks: &[String]) -> Option<String> {
    let steps = marks.len();
    let step = |index: usize| format!("[{:>2}]", marks[index]);
    // This is the text column of the diamond's axis. Each row is two characters wider on each side
    // than the one above, down to the widest.
    let middle = 2 * (steps / 4) + 6;
    let row = |depth: usize| {
        // The top has a single step, and so has the bottom of a ring of even size.
        if depth == 0 || 2 * depth == steps {
            return format!("{depth:>width$} {}\n", step(depth), width = middle - 3);
        }
        let reach = 2 * depth.min(steps.div_ceil(2) - depth);
        let (left, right, gap) = (step(depth), step(steps - depth), " ".repeat(2 * reach - 2));
        format!(
            "{depth:>width$} {left}{gap}{right} {}\n",
            steps - depth,
            width = middle - reach - 4
        )
    };
    (steps <= NUMBERED_STEPS).then(|| (0..=steps / 2).map(row).collect())
}
