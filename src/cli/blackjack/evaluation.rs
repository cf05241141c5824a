//! Writes the output of `trialgrid blackjack evaluate`: the value of a whole strategy, or the value
//! of each action for one hand.
//!
//! A *table* is a strategy: it has a row for each hand of the player, a column for each card or
//! hand that the dealer can show, and an action in each cell. The *ev* is the expected gain for a
//! unit staked. A *mistake* is a decision that is worth less than that of the best table.

use std::sync::atomic::AtomicBool;

use super::strategy::LoadedStrategy;
use crate::error::{Error, Result};
use crate::model::Problem;
use crate::problems::blackjack::{Blackjack, GivenHand, chart};
use crate::report::{ReportColumn, ReportTable, TableMarkup};
use crate::stats::mean::Mean;
use crate::text::wrapped;

const MISTAKES_SHOWN: usize = 10;

/// Simulates the table on the cards of `seed`, and lists its metrics and its costliest mistakes.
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
    text += &format!("\n{}", mistakes(loaded));
    if let Some(ev) = loaded.game().ev_by_cards() {
        let sentence = format!(
            "A table decides by the total. The best play for the very cards that are held has an \
             ev of {ev:.7}."
        );
        text += &wrapped(&sentence, "");
    }
    text
}

/// Lists the costliest mistakes.
fn mistakes(loaded: &LoadedStrategy) -> String {
    let game = loaded.game();
    let (mistakes, shoe) = (game.mistakes(&loaded.table), game.valued_shoe());
    let mut text = format!("With {shoe}, mistakes against the optimum: {}\n", mistakes.len());
    for mistake in mistakes.iter().take(MISTAKES_SHOWN) {
        let cell = chart::cell_name(game, mistake.column, mistake.row);
        let (action, best, cost) = (mistake.played.name(), mistake.best.name(), mistake.cost);
        text += &format!("  {cell}: {action} for {best} costs {cost:.2e}\n");
    }
    text
}

/// Tabulates the ev of each action for `hand`, against the dealer's card or hand `against`, or else
/// against each one that the dealer can show.
pub fn of_hand(loaded: &LoadedStrategy, hand: &str, against: Option<&str>) -> Result<String> {
    let game = loaded.game();
    let refuse = |why: &str| Error::Input(format!("--hand {hand}: {why}"));
    let player = chart::player_hand(game, hand).map_err(refuse)?;
    let names = chart::column_names(game);
    let dealers: Vec<GivenHand> = match against {
        None => (0..names.len()).map(|index| GivenHand { index, cards: None }).collect(),
        Some(dealer) => vec![chart::dealer_hand(game, dealer).ok_or_else(|| {
            let (first, last) = (&names[0], &names[names.len() - 1]);
            Error::Input(format!("--against {dealer}: the dealer can show {first} to {last}"))
        })?],
    };
    let later_play = (!loaded.is_optimum()).then_some(&loaded.table);
    let (mut lines, mut offered) = (Vec::new(), Vec::new());
    for dealer in &dealers {
        let values = game.move_values(&player, dealer, later_play);
        // `max_by` takes the last of equal values, so in reverse the first action wins a tie.
        let Some(best) = values.iter().rev().max_by(|a, b| a.ev.total_cmp(&b.ev)) else { continue };
        let name = dealer.cards.as_deref().map_or(names[dealer.index].clone(), chart::card_names);
        let mut line = vec![name];
        line.extend(values.iter().map(|value| format!("{:+.6}", value.ev)));
        line.push(best.choice.name().to_owned());
        line.push(chart::action_name(&loaded.table, dealer.index, player.index).to_owned());
        lines.push(line);
        offered = values;
    }
    if lines.is_empty() {
        let shoe = game.shoe();
        return Err(refuse(&format!(
            "this decision never comes up with {shoe}, since the shoe lacks the cards or the \
             dealer's natural ends the round"
        )));
    }
    let mut columns = vec![ReportColumn::text("dealer")];
    columns.extend(offered.iter().map(|value| ReportColumn::number(value.choice.name())));
    columns.extend([ReportColumn::text("best"), ReportColumn::text("the chart has")]);
    let name = player.cards.as_deref().map_or(chart::row_name(player.index), chart::card_names);
    let title = format!("The ev of each action for {name}, with {}", game.valued_shoe());
    let table = ReportTable::new(title, columns, lines).render(TableMarkup::Text);

    let mut note = "Each is for a unit staked, once play has begun, ".to_owned();
    note += match later_play {
        Some(_) => "and the strategy makes all later decisions.",
        None => "with the best play from there on.",
    };
    if player.cards.is_none() && !game.has_infinite_deck() {
        note += " It is the average over the starting hands with this total. The chart also \
                 covers longer hands, which --hand can name card by card.";
    }
    Ok(table + &wrapped(&note, ""))
}
