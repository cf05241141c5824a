//! Tests the corner cases of the blackjack rules on prearranged cards, and that the simulator's
//! state machine agrees with the step-by-step `round::play`. An ace is written as 1.

use proptest::prelude::*;

use super::*;
use crate::problems::blackjack::Blackjack;
use crate::problems::blackjack::open_hands::simulate::chosen_instruction_set;
use crate::problems::blackjack::table::TableAction;
use crate::problems::blackjack::tests::{game, games};

/// Plays basic strategy on the given cards of the dealer and the player, and returns the stakes
/// won. It checks that every card is used.
#[track_caller]
fn stacked(game: &Blackjack, dealer: &[u8], player: &[u8]) -> f64 {
    let (table, mut seats) = (game.named("basic").unwrap(), [dealer.iter(), player.iter()]);
    let payoff = round::play(
        &game.rules,
        |seat| *seats[seat].next().unwrap(),
        |column, row| table.column(column)[row],
    );
    assert_eq!(seats.map(Iterator::count), [0, 0]);
    game.rules.units(payoff)
}

#[test]
fn a_natural_against_a_drawn_21_depends_on_the_rules() {
    assert_eq!(stacked(&game("open-hands", &[]), &[10, 6, 5], &[1, 10]), -1.0);
    assert_eq!(stacked(&game("gymnasium", &[]), &[10, 6], &[1, 10]), 1.0);
    assert_eq!(stacked(&game("gymnasium", &[]), &[10, 1], &[6, 5, 10]), 0.0);
    assert_eq!(stacked(&game("sutton-barto", &[]), &[10, 1], &[6, 5, 10]), -1.0);
}

#[test]
fn a_natural_is_paid_only_after_a_look_at_the_dealers() {
    assert_eq!(stacked(&game("casino", &[]), &[10, 9], &[1, 10]), 1.5);
    assert_eq!(stacked(&game("casino", &[]), &[10, 1], &[1, 10]), 0.0);
    assert_eq!(stacked(&game("double-exposure", &[]), &[10, 1], &[1, 10]), 1.0);
}

#[test]
fn a_split_hand_doubles_only_if_it_may() {
    let cards = [8, 8, 3, 10, 10];
    assert_eq!(stacked(&game("casino", &[]), &[6, 10, 10], &cards), 3.0);
    assert_eq!(
        stacked(&game("casino", &[("double_after_split", false.into())]), &[6, 10, 10], &cards),
        2.0
    );
}

#[test]
fn split_aces_get_one_card_and_no_natural() {
    assert_eq!(stacked(&game("casino", &[]), &[10, 7], &[1, 1, 1, 10]), 0.0);
    assert_eq!(
        stacked(&game("casino", &[("resplit_aces", true.into())]), &[10, 7], &[1, 1, 1, 10, 9, 8]),
        3.0
    );
}

#[test]
fn three_aces_and_a_six_are_soft_19() {
    assert_eq!(stacked(&game("gymnasium", &[]), &[10, 8], &[1, 1, 1, 6]), 1.0);
    assert_eq!(stacked(&game("gymnasium", &[]), &[1, 1, 1, 6], &[10, 9]), 0.0);
}

#[test]
fn without_a_peek_a_natural_takes_every_stake() {
    let rules = game("casino", &[("peek", false.into())]).rules;
    let mut seats = [[10, 1].iter(), [6, 5, 10].iter()];
    let payoff =
        round::play(&rules, |seat| *seats[seat].next().unwrap(), |_, _| TableAction::DoubleOrHit);
    assert_eq!(payoff, Payoff::Halves(-4));
}

proptest! {
    #![proptest_config(crate::testing::seeded(40))]

    #[test]
    fn the_machine_plays_by_the_plain_rules((game, table) in games(0..=8), seed: u64) {
        let (rules, stop) = (&game.rules, AtomicBool::new(false));
        let player = RoundPlayer { rules, table: &table, cards: SeededCards::new(seed) };
        let machine = RoundMachine::new(rules, &table);
        let rng = &mut crate::rng::Rng::new(seed);
        for _ in 0..100 {
            let mut dealt = [[[0; BATCH]; DRAWS]; 2];
            dealt.as_flattened_mut().as_flattened_mut().fill_with(|| 1 + rng.below(10) as u8);
            for lane in (0..BATCH).filter(|&lane| machine.play(&dealt, lane) != UNFINISHED) {
                let expected = code(player.replay(&dealt, lane as u64));
                prop_assert_eq!(machine.play(&dealt, lane), expected);
            }
        }
        let tally = |instructions| simulate(rules, &table, seed, 5_000, instructions, &stop);
        prop_assert_eq!(tally(InstructionSet::Portable), tally(chosen_instruction_set()));
    }
}
