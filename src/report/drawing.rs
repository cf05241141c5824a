//! Solutions drawn in the terminal.

use console::Style;

use crate::model::Figure;

/// A larger ring is taller than a screen.
const MOST_STEPS_DRAWN: usize = 64;

pub fn figure(figure: &Figure) -> String {
    match figure {
        Figure::Ring { steps, path } => {
            let mut presses = vec![String::new(); *steps];
            path.iter()
                .zip(1..)
                .for_each(|(&step, press): (_, u32)| presses[step] = press.to_string());
            pyramid(&presses).map_or(String::new(), |drawn| {
                format!("Each step shows the press that lands on it last.\n{drawn}")
            })
        }
        Figure::Chart { rows, columns, cells } => chart(rows, columns, cells),
    }
}

/// The double pyramid with a mark on each step: step 0 on top, counting down the left side.
pub fn pyramid(marks: &[String]) -> Option<String> {
    let steps = marks.len();
    let step = |index: usize| format!("[{:>2}]", marks[index]);
    let middle = 2 * (steps / 4) + 6;
    let row = |depth: usize| {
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
    (steps <= MOST_STEPS_DRAWN).then(|| (0..=steps / 2).map(row).collect())
}

/// A decision that gives value away is in lower case, and red on a terminal.
fn chart(rows: &[String], columns: &[String], cells: &[(String, f64)]) -> String {
    let split = |name: &'_ String| {
        name.split_once(' ')
            .map_or((String::new(), name.clone()), |(kind, n)| (kind.to_owned(), n.to_owned()))
    };
    let mut kinds = "dealer  ".to_owned();
    let mut totals = " ".repeat(8);
    for (kind, total) in columns.iter().map(split) {
        if !kinds.ends_with(&kind) {
            kinds = format!("{kinds:<width$} {kind}", width = totals.len());
        }
        totals += &format!("{total:>3}");
    }
    let mut text = format!("{}\n{totals}\n", kinds.trim_end());
    for (name, cells) in rows.iter().zip(cells.chunks(columns.len())) {
        text += &format!("{name:<8}");
        for (action, regret) in cells {
            let (action, style) = match action.chars().next() {
                _ if *regret > 0.0 => (action.to_lowercase(), Style::new().red().bold()),
                Some('H') => (action.clone(), Style::new().cyan()),
                Some('S') => (action.clone(), Style::new().yellow()),
                _ => (action.clone(), Style::new().magenta()),
            };
            text += &style.apply_to(format!("{action:>3}")).to_string();
        }
        text.push('\n');
    }
    if cells.iter().any(|cell| cell.1 > 0.0) {
        text += "Lower case marks a decision that is worse than the optimum's.\n";
    }
    text
}
