//! Draws a blackjack strategy as a chart, for the report and for the terminal.
//!
//! A *table* is a strategy: it has a row for each hand of the player, a column for each card or
//! hand that the dealer can show, and an action in each cell. The chart marks each decision that is worse than the optimum's.

use console::Style;

use super::{column_name, row_name};
use crate::math::log10;
use crate::model::figure::{Anchor, Figure, Paint, Point, Shape, Showing};
use crate::problems::blackjack::{Blackjack, DecisionTable};

/// The room to the left of and above the cells, for the labels.
const MARGIN: Point = Point { x: 68.0, y: 44.0 };
/// The size of one cell.
const TILE: Point = Point { x: 32.0, y: 21.0 };

struct MarkedDecision {
    /// The action as charts write it, such as `H` or `Dh`.
    action: &'static str,
    /// The expected gain for a unit staked that this decision loses against the optimum.
    loss: f64,
}

/// A table with its labels and its mistakes, ready to be drawn.
pub struct MarkedChart {
    columns: Vec<String>,
    /// Each row's name and its decisions.
    rows: Vec<(String, Vec<MarkedDecision>)>,
    /// The shoe with whose optimum the decisions are compared, such as `1 deck`.
    shoe: String,
}

impl MarkedChart {
    pub fn of(game: &Blackjack, table: &DecisionTable) -> Self {
        let columns = 0..game.rules.columns();
        let row = |row: usize| {
            let decision =
                |column| MarkedDecision { action: table.column(column)[row].name(), loss: 0.0 };
            (row_name(row), columns.clone().map(decision).collect::<Vec<_>>())
        };
        let mut rows: Vec<_> = (0..table.rows).map(row).collect();
        for mistake in game.mistakes(table) {
            let (_, decisions) = &mut rows[mistake.row];
            decisions[mistake.column].loss = mistake.cost;
        }
        let columns = columns.map(|column| column_name(&game.rules, column)).collect();
        Self { columns, rows, shoe: game.valued_shoe() }
    }

    /// Writes the caption that explains the letters and the colours.
    fn key(&self) -> String {
        let is_used = |letter: char| {
            let mut decisions = self.rows.iter().flat_map(|(_, decisions)| decisions);
            decisions.any(|decision| decision.action.starts_with(letter))
        };
        let mut key = "H is hit and S is stand".to_owned();
        for (letter, meaning) in [('D', "double"), ('P', "split"), ('R', "surrender")] {
            if is_used(letter) {
                key += &format!(", {letter} is {meaning}");
            }
        }
        if is_used('D') || is_used('R') {
            key += ", and a small letter is the play where that is not allowed";
        }
        if self.columns.iter().any(|name| name.starts_with("soft")) {
            key += "; a dealer's s marks a soft hand";
        }
        format!(
            "{key}. Orange marks a decision that is worse than the optimum's with {}: the deeper, \
             the more it costs.",
            self.shoe
        )
    }

    pub fn figure(&self) -> Figure {
        let text = |x, y, anchor, paint, text: &str| Shape::Text {
            at: Point { x, y },
            anchor,
            paint,
            text: text.to_owned(),
        };
        let left = |column: usize| MARGIN.x + TILE.x * column as f64;
        let top = |row: usize| MARGIN.y + TILE.y * row as f64;
        let mut shapes = vec![
            text(MARGIN.x, 12.0, Anchor::Start, Paint::Faint, "dealer"),
            text(MARGIN.x - 8.0, 32.0, Anchor::End, Paint::Faint, "player"),
        ];
        for (column, name) in self.columns.iter().enumerate() {
            let short = name.replace("hard ", "").replace("soft ", "s");
            shapes.push(text(
                left(column) + TILE.x / 2.0,
                32.0,
                Anchor::Middle,
                Paint::Ink,
                &short,
            ));
        }
        for (row, (name, decisions)) in self.rows.iter().enumerate() {
            let middle = top(row) + TILE.y / 2.0;
            shapes.push(text(MARGIN.x - 8.0, middle, Anchor::End, Paint::Ink, name));
            for (column, decision) in decisions.iter().enumerate() {
                let tip = (decision.loss > 0.0).then(|| {
                    format!("{name} against {}: loses {:.1e}", self.columns[column], decision.loss)
                });
                shapes.push(Shape::Tile {
                    corner: Point { x: left(column), y: top(row) },
                    size: Point { x: TILE.x - 1.0, y: TILE.y - 1.0 },
                    fill: decision.paint(),
                    tip: tip.unwrap_or_default(),
                });
                let centre = left(column) + TILE.x / 2.0;
                shapes.push(text(centre, middle, Anchor::Middle, Paint::Ink, decision.action));
            }
        }
        Figure {
            subject: "A chart",
            key: self.key(),
            showing: Showing::Searches,
            size: Point { x: left(self.columns.len()) + 8.0, y: top(self.rows.len()) + 6.0 },
            shapes,
        }
    }

    /// Draws the chart as text. A mistake is in lower case, and red on a terminal.
    pub fn sketch(&self) -> String {
        // The header has two lines. The upper one says `hard` or `soft` where the kind changes, and
        // the lower one has the dealer's totals or cards.
        let mut kinds = "dealer  ".to_owned();
        let mut totals = " ".repeat(8);
        for name in &self.columns {
            let (kind, total) = name.split_once(' ').unwrap_or(("", name));
            if !kinds.ends_with(kind) {
                kinds = format!("{kinds:<width$} {kind}", width = totals.len());
            }
            totals += &format!("{total:>3}");
        }
        let mut text = format!("{}\n{totals}\n", kinds.trim_end());
        for (name, decisions) in &self.rows {
            let decisions: String = decisions.iter().map(MarkedDecision::styled).collect();
            text += &format!("{name:<8}{decisions}\n");
        }
        let mut decisions = self.rows.iter().flat_map(|(_, decisions)| decisions);
        if decisions.any(|decision| decision.loss > 0.0) {
            let shoe = &self.shoe;
            text += &format!(
                "Lower case marks a decision that is worse than the optimum's with {shoe}.\n"
            );
        }
        text
    }
}

impl MarkedDecision {
    fn paint(&self) -> Paint {
        match self.action {
            // The colour deepens as the loss goes from about a millionth of a stake to a
            // thousandth.
            _ if self.loss > 0.0 => Paint::Fault((log10(self.loss) + 6.5) / 3.5),
            "S" => Paint::Pale,
            _ => Paint::Tinted,
        }
    }

    fn styled(&self) -> String {
        let (action, style) = match self.action.chars().next() {
            _ if self.loss > 0.0 => (self.action.to_lowercase(), Style::new().red().bold()),
            Some('H') => (self.action.to_owned(), Style::new().cyan()),
            Some('S') => (self.action.to_owned(), Style::new().yellow()),
            _ => (self.action.to_owned(), Style::new().magenta()),
        };
        style.apply_to(format!("{action:>3}")).to_string()
    }
}
