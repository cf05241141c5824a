//! Blackjack against values computed by independent programs, and its parts against each other.

use proptest::prelude::*;

use super::hand::{COLUMNS, ROWS};
use super::simulate::{Path, Tally};
use super::*;
use crate::model::{Breeding, Neighbours, Sampler};
use crate::rng::Rng;

const VALUES: [(&str, f64, f64); 4] = [
    ("optimal", 0.475277654611, -0.049444690778),
    ("mimic-dealer", 0.407732336571, -0.184535326857),
    ("never-bust", 0.421840223967, -0.156319552065),
    ("always-stand", 0.380734203076, -0.238531593848),
];

fn play(table: &Table, seed: u64, hands: u64, path: Path) -> Tally {
    simulate::play(table, seed, hands, path, &AtomicBool::new(false)).unwrap()
}

fn assert_within_4_errors(observed: f64, exact: f64, hands: u64) {
    let error = (exact * (1.0 - exact) / hands as f64).sqrt();
    assert!((observed - exact).abs() < 4.0 * error, "{observed} against {exact}");
}

fn tables() -> impl Strategy<Value = Table> {
    (any::<u64>(), 0.0..1.0).prop_map(|(seed, hits)| {
        let rng = &mut Rng::new(seed);
        Table::from_fn(|_, _| rng.unit() < hits)
    })
}

#[test]
fn named_strategies_have_their_reference_values() {
    for (name, win_rate, value) in VALUES {
        let table = Table::named(name).unwrap();
        assert!((exact::win_rate(&table) - win_rate).abs() < 1e-11, "{name}");
        assert!((ev(exact::win_rate(&table)) - value).abs() < 1e-11, "{name}");
        let hands = 10_000_000;
        assert_within_4_errors(play(&table, 1, hands, Path::chosen()).win_rate(), win_rate, hands);
    }
}

#[test]
fn no_flip_improves_the_optimum() {
    let best = exact::win_rate(exact::optimum());
    for cell in 0..COLUMNS * ROWS {
        let mut table = exact::optimum().clone();
        table.0[cell / ROWS] ^= 1 << (cell % ROWS);
        assert!(exact::win_rate(&table) < best + 1e-15);
    }
}

#[test]
fn a_population_plays_by_the_rules_and_on_the_same_cards() {
    let genome = |name| -> Vec<u8> {
        let table = Table::named(name).unwrap();
        (0..COLUMNS * ROWS).map(|cell| table.hits(cell / ROWS, cell % ROWS).into()).collect()
    };
    let genomes: Vec<Vec<u8>> = (0..68).map(|index| genome(VALUES[index % 4].0)).collect();
    let views: Vec<&[u8]> = genomes.iter().map(Vec::as_slice).collect();
    let (hands, mut costs) = (400_000, vec![vec![0.0; 68]; COLUMNS]);
    sampler::Dealer { contested: false }.play(&views, hands, &mut Rng::new(2), &mut costs);
    let wins = |index: usize| -costs.iter().map(|column| column[index]).sum::<f64>();
    for (index, (_, win_rate, _)) in VALUES.into_iter().enumerate() {
        assert_within_4_errors(wins(index) / hands as f64, win_rate, hands);
        assert_eq!(wins(index), wins(64 + index));
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(24))]

    #[test]
    fn every_path_gives_the_same_tally(table in tables(), seed: u64, hands in 1..60_000u64) {
        let expected = play(&table, seed, hands, Path::Portable);
        for path in Path::available() {
            prop_assert_eq!(&play(&table, seed, hands, path), &expected);
        }
    }

    #[test]
    fn any_table_plays_to_its_exact_value(table in tables(), seed: u64) {
        let observed = play(&table, seed, 300_000, Path::chosen()).win_rate();
        assert_within_4_errors(observed, exact::win_rate(&table), 300_000);
    }

    #[test]
    fn what_is_written_reads_back(table in tables()) {
        prop_assert_eq!(Table::parse(&table.to_string()), Some(table.clone()));
        prop_assert_eq!(chart::read("c.csv", chart::to_csv(&table).as_bytes()), Ok(table));
    }

    #[test]
    fn deltas_and_cached_fitness_agree_with_the_full_cost(seed: u64) {
        let (game, rng) = (Blackjack { hands: 1 }, &mut Rng::new(seed));
        let mut params = Params::default();
        params.set("fitness", "exact".into());
        let mut walk = game.walk(&params, Default::default(), rng);
        let breeder = &mut game.breeder(&params);
        let mut genome = game.genome(breeder, rng);
        for _ in 0..20 {
            let before = game.energy(&walk);
            let delta = game.propose(&mut walk, rng);
            game.settle(&mut walk, true);
            prop_assert!((game.energy(&walk) - before - delta).abs() < 1e-14);
            game.mutate(breeder, &mut genome, rng);
            prop_assert_eq!(game.fitness(breeder, &genome), game.cost(&game.decode(breeder, &genome)));
        }
    }
}
