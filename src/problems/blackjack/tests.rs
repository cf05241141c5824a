//! Tests blackjack's exact values against published ones, and its simulators against the exact
//! values. The other blackjack tests share the helpers `game` and `games`.
//!
//! A *table* is a strategy: it has a row for each hand of the player, a column for each card or
//! hand that the dealer can show, and an action in each cell. The *ev* is the expected gain for a
//! unit staked.

use std::ops::RangeInclusive;

use proptest::prelude::*;

use super::*;
use crate::model::{Breeding, Budget, Neighbours, Value};
use crate::rng::Rng;

/// Makes the game of a preset of rules, with `keys` overriding it.
pub fn game(preset: &str, keys: &[(&'static str, Value)]) -> Blackjack {
    let params = keys
        .iter()
        .cloned()
        .fold(Params::default().with("rules", preset), |all, (key, value)| all.with(key, value));
    Blackjack::instances(&params, 0).unwrap().remove(0).problem
}

fn infinite(preset: &str) -> Blackjack {
    game(preset, &[("decks", "infinite".into())])
}

/// Generates random rules without a cut card, each with a table of random legal actions. Zero
/// `decks` means an infinite deck.
pub fn games(decks: RangeInclusive<i64>) -> impl Strategy<Value = (Blackjack, DecisionTable)> {
    (decks, any::<u64>()).prop_filter_map("contradictory rules", |(decks, seed)| {
        let rng = &mut Rng::new(seed);
        let mut params = Params::default()
            .with("decks", if decks == 0 { "infinite".into() } else { Value::Int(decks) });
        for param in Rules::params()
            .into_iter()
            .filter(|param| !["decks", "penetration"].contains(&param.name))
        {
            let value = match param.kind {
                Kind::Choice(words) => words[rng.below(words.len())].into(),
                Kind::Int(low, high) => {
                    Value::Int(low + rng.below((high - low + 1) as usize) as i64)
                }
                Kind::Float(..) => Value::Float(1.2),
                _ => Value::Bool(rng.below(2) == 0),
            };
            params.set(param.name, value);
        }
        let game = Blackjack::instances(&params.with("hands", 300_000), 0).ok()?.remove(0).problem;
        let table = DecisionTable::from_fn(&game.rules, |_, row| {
            game.legal[row][rng.below(game.legal[row].len())]
        });
        Some((game, table))
    })
}

impl std::fmt::Debug for Blackjack {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.identity())
    }
}

/// Asserts that a simulated metric (0 for the win rate, 1 for the ev) is within four standard
/// errors of `expected`. The error comes from the means of the 32 blocks of hands.
#[track_caller]
fn assert_plays_to(game: &Blackjack, table: &DecisionTable, metric: usize, expected: f64) {
    let score = game.score(table, 1, &AtomicBool::new(false)).unwrap();
    let (mean, blocks) = (score.metrics[metric], &score.blocks[32 * (metric + 1)..][..32]);
    let error = (blocks.iter().map(|block| (block - mean) * (block - mean)).sum::<f64>()
        / (32.0 * 31.0))
        .sqrt();
    assert!((mean - expected).abs() < 4.0 * error, "{game:?}: {mean} ± {error} against {expected}");
}

fn exact_ev(game: &Blackjack, strategy: &str) -> f64 {
    game.exact(&game.named(strategy).unwrap()).unwrap().ev
}

#[test]
fn open_hands_strategies_have_their_reference_values() {
    let game = game("open-hands", &[("hands", 10_000_000.into())]);
    for (name, win_rate, ev) in [
        ("optimal", 0.475277654611, -0.049444690778),
        ("mimic-dealer", 0.407732336571, -0.184535326857),
        ("never-bust", 0.421840223967, -0.156319552065),
        ("always-stand", 0.380734203076, -0.238531593848),
    ] {
        let table = game.named(name).unwrap();
        let exact = game.exact(&table).unwrap();
        assert!(
            (exact.win_rate - win_rate).abs() < 1e-11 && (exact.ev - ev).abs() < 1e-11,
            "{name}"
        );
        assert_plays_to(&game, &table, 0, win_rate);
    }
}

#[test]
fn infinite_deck_optima_have_their_published_digits() {
    for (preset, ev, digit) in [
        ("gymnasium", -0.0431131, 1e-7),
        ("sutton-barto", -0.0467564, 1e-7),
        ("casino", -0.00511734, 1e-8),
    ] {
        let found = exact_ev(&infinite(preset), "optimal");
        assert!((found - ev).abs() <= digit / 2.0, "{preset}: {found}");
    }
}

#[test]
fn the_dealers_odds_are_those_of_the_wizard_of_odds_and_of_farmer() {
    let game = infinite("casino");
    let standing = [292784, 252250, 211063, 167193, 153699, 475375, 510518, 543150, 540430, 666951];
    let busts = [353608, 373875, 394468, 416404, 423150, 262312, 244741, 228425, 212109, 115286];
    for column in 0..10 {
        let results = game.infinite().dealer(column);
        assert_eq!((-1e6 * game.infinite().standing(column)[16]).round() as i32, standing[column]);
        assert_eq!((1e6 * results[0] / results.iter().sum::<f64>()).round() as i32, busts[column]);
    }
}

#[test]
fn soft_13_against_a_2_is_sutton_and_bartos_example() {
    let game = infinite("sutton-barto");
    let table = DecisionTable::hitting(&game.rules, |hand| hand.total() < 20);
    assert!((game.infinite().first_ev(0, table.column(0), [1, 2]) + 0.2772042).abs() <= 5e-8);
}

#[test]
fn six_deck_values_are_those_of_farmers_analyser() {
    let casino = game("casino", &[("hands", 4_000_000.into())]);
    for (name, ev) in
        [("mimic-dealer", -0.05675648), ("never-bust", -0.06013112), ("always-stand", -0.15974656)]
    {
        assert!(
            (exact_ev(&casino, name) - ev).abs() <= 5e-9,
            "{name}: {}",
            exact_ev(&casino, name)
        );
    }
    assert_plays_to(&casino, casino.best(), 1, -0.00405922);
    let cut = game("casino", &[("penetration", 0.75.into())]);
    assert_plays_to(&cut, cut.basic(), 1, -0.00426);
}

#[test]
fn one_deck_has_its_own_optimum_and_plays_to_its_exact_value() {
    let game = game("sutton-barto", &[("decks", 1.into()), ("hands", 3_000_000.into())]);
    assert!(exact_ev(&game, "optimal") > exact_ev(&game, "basic"));
    assert_plays_to(&game, game.best(), 1, exact_ev(&game, "optimal"));
}

proptest! {
    #![proptest_config(crate::testing::seeded(30))]

    #[test]
    fn any_table_plays_to_its_exact_value_under_any_rules((game, table) in games(0..=1)) {
        let exact = game.exact(&table).unwrap();
        let splits = game.rules.decks > 0 && table.actions.contains(&TableAction::Split);
        if !splits {
            assert_plays_to(&game, &table, 0, exact.win_rate);
        }
        assert_plays_to(&game, &table, 1, exact.ev);
    }

    #[test]
    fn no_change_improves_the_optimum((game, table) in games(0..=1)) {
        for (cell, &action) in table.actions.iter().enumerate() {
            let column = cell / table.rows;
            let mut changed = game.best().column(column).to_vec();
            let best = game.column_value(column, &changed);
            changed[cell % table.rows] = action;
            prop_assert!(game.column_value(column, &changed) < best + 1e-13, "cell {cell}");
        }
    }

    #[test]
    fn deltas_and_cached_fitness_agree_with_the_full_cost((game, _) in games(0..=0), seed: u64) {
        let (params, rng) = (Params::default().with("fitness", "exact"), &mut Rng::new(seed));
        let mut walk = game.walk(&params, Budget::default(), rng);
        let breeder = &mut game.breeder(&params);
        let mut genome = game.genome(breeder, rng);
        for _ in 0..10 {
            let before = game.energy(&walk);
            let delta = game.propose(&mut walk, rng);
            game.settle(&mut walk, true);
            prop_assert!((game.energy(&walk) - before - delta).abs() < 1e-13);
            game.mutate(breeder, &mut genome, rng);
            let cost = game.cost(&game.decode(breeder, &genome));
            prop_assert_eq!(game.fitness(breeder, &genome), cost);
        }
    }
}
