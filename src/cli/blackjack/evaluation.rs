//! Writes the output of `trialgrid blackjack evaluate`: the value of a whole strategy, or the value
//! of each action for one hand.
//!
//! A *table* is a strategy: it has a row for each hand of the player, a column for each card or
//! hand that the dealer can show, and an action in each cell. The *ev* is the expected gain for a
//! unit staked. A *departure* is a decision that is worth less than that of the best known table.

use std::sync::atomic::AtomicBool;

use super::strategy::LoadedStrategy;
use crate::error::{Error, Result};
use crate::model::Problem;
use crate::problems::blackjack::{Blackjack, chart};
use crate::report::{ReportColumn, ReportTable, TableMarkup};
use crate::stats::mean::Mean;
use crate::text::wrapped;

const DEPARTURES_SHOWN: usize = 10;

/// Simulates the table on the cards of `seed`, and lists its metrics and its costliest departures.
pub fn of_table(loaded: &LoadedStrategy, seed: u64) -> String {
    let score = loaded.game().score(&loaded.table, seed, &AtomicBool::new(false));
    let score = score.expect("nothing interrupts it");
    let sampled = Blackjack::declared_metrics().iter().filter(|metric| metric.is_sampled).count();
    // The hands are split into blocks, whose means give the standard errors. `score.blocks` holds
    // the block means of one simulated metric after another. The cost comes first, and is not
    // shown. The exact metrics come last, and have no blocks.
    let mut blocks = score.blocks.chunks((score.blocks.len() / sampled).max(1)).skip(1);
    let mut text = String::new();
    let metrics = Blackjack::METRICS.iter().zip(score.metrics);
    for (name, value) in metrics.filter(|(_, value)| !value.is_nan()) {
        text += &match blocks.next().filter(|blocks| blocks.len() > 1) {
            Some(blocks) => {
                format!("{name:<15} {value:>9.6}  (standard error {:.6})\n", Mean::of(blocks).error)
            }
            None => format!("{name:<15} {value:>15.12}\n"),
        };
    }
    format!("{text}\n{}", departures(loaded))
}

/// Lists the costliest departures. They are called mistakes only if the game's optimum is known.
fn departures(loaded: &LoadedStrategy) -> String {
    let game = loaded.game();
    let (departures, shoe) = (game.departures(&loaded.table), game.shoe());
    let count = departures.len();
    let mut text = if game.is_exactly_known() {
        format!("With {shoe}, mistakes against the optimum: {count}\n")
    } else {
        format!("Decisions that differ from the optimum of an infinite deck: {count}\n")
    };
    for departure in departures.iter().take(DEPARTURES_SHOWN) {
        let cell = chart::cell_name(game, departure.column, departure.row);
        let (action, best, cost) = (departure.played.name(), departure.best.name(), departure.cost);
        let deck = if game.is_exactly_known() { "" } else { " with an infinite deck" };
        text += &format!("  {cell}: {action} for {best} costs {cost:.2e}{deck}\n");
    }
    if !game.is_exactly_known() && count > 0 {
        text += &format!("With {shoe} the optimum is not known, and any of them may be right.\n");
    }
    text
}

/// Tabulates the ev of each action for `hand`, against the dealer's card or hand `against`, or else
/// against each one that the dealer can show.
pub fn of_hand(loaded: &LoadedStrategy, hand: &str, against: Option<&str>) -> Result<String> {
    let (game, strategy) = (loaded.game(), &loaded.table);
    let row = chart::row_named(game, hand).ok_or_else(|| {
        Error::Input(format!("--hand {hand}: write a hand such as \"hard 16\", A7, 8,8 or 10,6"))
    })?;
    let dealers = chart::column_names(game);
    let shown: Vec<usize> = match against {
        None => (0..dealers.len()).collect(),
        Some(dealer) => vec![chart::column_named(game, dealer).ok_or_else(|| {
            let (first, last) = (&dealers[0], &dealers[dealers.len() - 1]);
            Error::Input(format!("--against {dealer}: the dealer can show {first} to {last}"))
        })?],
    };
    let line = |&column: &usize| {
        let values = game.move_values(strategy, column, row);
        // `max_by` takes the last of equal values, so in reverse the first action wins a tie.
        let best = values.iter().rev().max_by(|a, b| a.ev.total_cmp(&b.ev));
        let mut line = vec![dealers[column].clone()];
        line.extend(values.iter().map(|value| format!("{:+.6}", value.ev)));
        line.push(best.expect("a hand can always stand").choice.name().to_owned());
        line.push(chart::action_name(strategy, column, row).to_owned());
        line
    };
    let mut columns = vec![ReportColumn::text("dealer")];
    let offered = game.move_values(strategy, 0, row);
    columns.extend(offered.iter().map(|value| ReportColumn::number(value.choice.name())));
    columns.extend([ReportColumn::text("best"), ReportColumn::text("the chart has")]);
    let title =
        format!("The ev of each action for {}, with an infinite deck", chart::row_name(row));
    let table = ReportTable::new(title, columns, shown.iter().map(line).collect());

    let mut note = "Each is for a unit staked, once play has begun, and the strategy makes all \
                    later decisions."
        .to_owned();
    if !game.has_infinite_deck() {
        let shoe = game.shoe();
        note += &format!(" With {shoe} the values differ a little, and the best action may too.");
    }
    Ok(table.render(TableMarkup::Text) + &wrapped(&note, ""))
}
