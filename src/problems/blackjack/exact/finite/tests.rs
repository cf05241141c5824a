//! Tests the exact values of finite shoes against those of Eric Farmer's analyser, and against
//! playing out every sequence of cards.

use proptest::prelude::*;

use super::cards::{CardSet, Unseen};
use crate::problems::blackjack::chart::{dealer_hand, player_hand};
use crate::problems::blackjack::play::round;
use crate::problems::blackjack::table::{PlayerMove, TableAction};
use crate::problems::blackjack::tests::{game, games};
use crate::problems::blackjack::{Blackjack, DecisionTable};

fn casino(decks: i64) -> Blackjack {
    game("casino", &[("decks", decks.into())])
}

#[test]
fn each_action_has_the_value_that_farmers_analyser_gives() {
    let one_deck: &[(&str, &str, &[f64])] = &[
        ("10,6", "10", &[-0.542952, -0.506929, -1.013858]),
        ("6,5", "A", &[-0.634013, 0.172946, 0.240259]),
        ("10,2", "4", &[-0.211839, -0.193955, -0.387911]),
        ("7,7", "10", &[-0.509739, -0.514818, -1.034724, -0.622462]),
        ("8,8", "10", &[-0.518291, -0.511755, -1.023510, -0.446869]),
    ];
    let six_decks: &[(&str, &str, &[f64])] = &[
        ("10,6", "10", &[-0.540954, -0.534676, -1.069351]),
        ("6,5", "A", &[-0.661883, 0.147596, 0.129710]),
        ("8,8", "10", &[-0.536853, -0.535361, -1.070722, -0.474894]),
    ];
    for (game, cases) in [(casino(1), one_deck), (casino(6), six_decks)] {
        for &(cards, shown, expected) in cases {
            let (player, dealer) = (player_hand(&game, cards), dealer_hand(&game, shown));
            let values = game.move_values(&player.unwrap(), &dealer.unwrap(), None);
            let rounded = values.iter().map(|value| (value.ev * 1e6).round() / 1e6);
            assert_eq!(Vec::from_iter(rounded), expected, "{cards} against {shown}");
        }
    }
}

#[test]
fn the_best_play_has_the_ev_that_farmers_analyser_gives() {
    for (decks, evs) in
        [(1, [0.0018193, 0.0020398, -0.0000873]), (6, [-0.0040287, -0.0033027, -0.0061539])]
    {
        let variants = [
            ("surrender", "none".into()),
            ("surrender", "late".into()),
            ("dealer_hits_soft_17", true.into()),
        ];
        for (rule, expected) in variants.into_iter().zip(evs) {
            let game = game("casino", &[("decks", decks.into()), rule]);
            let found = game.ev_by_cards().unwrap();
            assert!((found - expected).abs() <= 5e-8, "{game:?}: {found}");
        }
    }
}

#[test]
fn the_best_table_for_six_decks_has_the_ev_that_farmers_analyser_gives() {
    let ev = |game: &Blackjack, table: &DecisionTable| game.exact(table).unwrap().ev;
    assert!((ev(&casino(6), casino(6).best()) + 0.00405922).abs() <= 5e-9);

    // With surrender, a hard 16 against a ten that is left to play has three or more cards, and
    // should stand. The analyser's table hits it, and is worth a little less.
    let game = game("casino", &[("surrender", "late".into())]);
    let (mut table, hard_16, ten) = (game.best().clone(), 12, 8);
    assert_eq!(table.column(ten)[hard_16], TableAction::SurrenderOrStand);
    table.column_mut(ten)[hard_16] = TableAction::SurrenderOrHit;
    assert!((ev(&game, &table) + 0.00333216).abs() <= 5e-9, "{}", ev(&game, &table));
}

/// Returns the ev of the rounds that start with `dealt`, by playing out every way to go on.
fn play_out(game: &Blackjack, table: &DecisionTable, unseen: &Unseen, dealt: &mut Vec<u8>) -> f64 {
    let mut drawn = 0;
    let draw = |_| {
        drawn += 1;
        dealt.get(drawn - 1).copied().unwrap_or(10)
    };
    let payoff = round::play(&game.rules, draw, |column, row| table.column(column)[row]);
    if drawn <= dealt.len() {
        return game.rules.units(payoff);
    }
    let mut ev = 0.0;
    for card in 1..=10 {
        let chance = unseen.chance_after(&CardSet::of(dealt), card);
        if chance > 0.0 {
            dealt.push(card);
            ev += chance * play_out(game, table, unseen, dealt);
            dealt.pop();
        }
    }
    ev
}

#[test]
fn a_split_is_worth_what_all_sequences_of_cards_give() {
    let unseen = Unseen::new(1, CardSet::default());
    for (hands, card, shown) in [(4, 8, [10, 7]), (4, 1, [9, 9]), (3, 10, [10, 6]), (2, 3, [3, 10])]
    {
        let rules = [
            ("decks", 1.into()),
            ("dealer_cards_up", 2.into()),
            ("split_hands", hands.into()),
            ("resplit_aces", true.into()),
        ];
        let game = game("casino", &rules);
        let table = DecisionTable::from_fn(&game.rules, |_, row| match row {
            0..=6 => TableAction::Hit,
            7 => TableAction::DoubleOrHit,
            8..28 => TableAction::Stand,
            _ => TableAction::Split,
        });
        let player = player_hand(&game, &format!("{card},{card}")).unwrap();
        let dealer = dealer_hand(&game, &format!("{},{}", shown[0], shown[1])).unwrap();
        let split = game.move_values(&player, &dealer, Some(&table)).pop().unwrap();
        let expected = play_out(&game, &table, &unseen, &mut vec![shown[0], shown[1], card, card]);
        assert_eq!(split.choice, PlayerMove::Split);
        assert!((split.ev - expected).abs() < 1e-12, "{card}: {} and {expected}", split.ev);
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(6))]

    #[test]
    fn the_search_for_the_best_table_ends_at_one_value_from_any_start(
        (game, table) in games(1..=2)
    ) {
        let finite = game.finite().unwrap();
        let found = game.value(&finite.improve(table));
        prop_assert!(found < game.value(game.best()) + 1e-12);
    }
}
