//! Tests the fast code for the open-hands rules of blackjack against the general simulator and the
//! exact values. It also tests the samplers that score a genetic algorithm's population.

use std::sync::atomic::AtomicBool;

use proptest::prelude::*;

use super::simulate::play;
use super::*;
use crate::model::{Breeding, Params};
use crate::problems::blackjack::instruction_set::InstructionSet;
use crate::problems::blackjack::play::simulate as general;
use crate::problems::blackjack::tests::game;
use crate::rng::Rng;

#[test]
fn a_population_plays_by_the_rules_and_on_the_same_cards() {
    for game in [game("open-hands", &[]), game("gymnasium", &[])] {
        let tables =
            ["optimal", "mimic-dealer", "always-stand"].map(|name| game.named(name).unwrap());
        let genes =
            |table: &DecisionTable| table.actions.iter().map(|&action| action as u8).collect();
        // 69 individuals fill more than one group of 64, and individual `66 + i` repeats `i`.
        let genomes: Vec<Vec<u8>> = tables.iter().cycle().take(69).map(genes).collect();
        let views: Vec<&[u8]> = genomes.iter().map(Vec::as_slice).collect();
        let mut costs = vec![vec![0.0; 69]; game.rules.columns()];
        game.sampler(&Params::default())
            .unwrap()
            .judge(&views, 250_000, &mut Rng::new(2), &mut costs, crate::model::Alarm::never())
            .unwrap();
        let mean =
            |index: usize| -costs.iter().map(|column| column[index]).sum::<f64>() / 250_000.0;
        for (index, table) in tables.iter().enumerate() {
            let exact = game.exact(table).unwrap();
            let expected = if game.rules.is_open_hands() { exact.win_rate } else { exact.ev };
            // Four standard errors are at most 0.008.
            assert!((mean(index) - expected).abs() < 0.008 && mean(index) == mean(66 + index));
        }
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(24))]

    #[test]
    fn every_instruction_set_gives_the_general_tally_and_value(
        seed: u64,
        hits in 0.0..1.0,
        hands in 1..60_000u64,
    ) {
        let (game, stop) = (game("open-hands", &[]), AtomicBool::new(false));
        let rng = &mut Rng::new(seed);
        let action = |_, _| if rng.unit() < hits { TableAction::Hit } else { TableAction::Stand };
        let table = DecisionTable::from_fn(&game.rules, action);
        let expected = general(&game.rules, &table, seed, hands, InstructionSet::Portable, &stop);
        for instructions in InstructionSet::available() {
            prop_assert_eq!(&play(&Hits::of(&table), seed, hands, instructions, &stop), &expected);
        }
        let part = |column| game.infinite().column_ev(column, table.column(column));
        let ev: f64 = (0..COLUMNS).map(part).sum();
        prop_assert!((game.value(&table) - ev).abs() < 1e-13);
    }
}
