//! The capabilities that blackjack offers to the annealer and the GA.

use super::exact::{chance_of_deal, column_wins};
use super::hand::{COLUMNS, ROWS};
use super::sampler::{Dealer, gain_of_flip};
use super::{Blackjack, Table, ev};
use crate::model::{Breeding, Budget, Energy, Kind, Neighbours, Param, Params, Sampler};
use crate::operators::table::{block_crossover, one_point_crossover, uniform_crossover};
use crate::rng::Rng;

const CELLS: usize = COLUMNS * ROWS;
const SIMULATED: &[&str] = &["simulated"];
/// Without `sample`, the annealer spreads a budget of hands over this many moves.
const SAMPLED_MOVES: u64 = 10_000;
/// The annealer's sample where there is no budget of hands either.
const OPEN_SAMPLE: u64 = 500;

fn fitness() -> Param {
    let help = "judge tables by hands played, or by their exact value";
    Param::new("fitness", Kind::Choice(&["simulated", "exact"]), help).default("simulated")
}

fn energy(params: &Params) -> Energy {
    if params.text("fitness") == Some("exact") { Energy::Cost } else { Energy::Sampled }
}

pub struct Walk {
    table: Table,
    /// Hands for each of the two tables that a move compares; zero under exact fitness.
    sample: u64,
    flip: (usize, usize),
}

impl Neighbours for Blackjack {
    type Walk = Walk;

    fn walk_params() -> Vec<Param> {
        let sample = "hands on which a move is judged (default: budget.hands / 20,000, or 500)";
        vec![
            fitness(),
            Param::new("sample", Kind::Int(1, 10_000_000), sample).when("fitness", SIMULATED),
            Param::default_for("temperature", 1e-5),
            Param::default_for("cooling", 0.8),
        ]
    }

    fn walk_energy(params: &Params) -> Energy {
        energy(params)
    }

    fn walk(&self, params: &Params, budget: Budget, rng: &mut Rng) -> Walk {
        let spread = budget.hands.map(|hands| (hands / (2 * SAMPLED_MOVES)).clamp(1, 10_000_000));
        let sample = match energy(params) {
            Energy::Sampled => params.count("sample").or(spread).unwrap_or(OPEN_SAMPLE),
            _ => 0,
        };
        Walk { table: Table::from_fn(|_, _| rng.below(2) == 1), sample, flip: (0, 0) }
    }

    fn hands_per_move(&self, walk: &Walk) -> u64 {
        2 * walk.sample
    }

    fn propose(&self, walk: &mut Walk, rng: &mut Rng) -> f64 {
        let (column, row) = (rng.below(COLUMNS), rng.below(ROWS));
        walk.flip = (column, row);
        let hits = walk.table.0[column];
        if walk.sample == 0 {
            return 2.0 * (column_wins(column, hits) - column_wins(column, hits ^ 1 << row));
        }
        // How often the cell is reached is not known; its column's average stands in.
        let weight: f64 = (0..ROWS).map(|row| chance_of_deal(column, row) / ROWS as f64).sum();
        -weight * gain_of_flip(hits, column, row, walk.sample, rng)
    }

    fn settle(&self, walk: &mut Walk, accepted: bool) {
        walk.table.0[walk.flip.0] ^= u32::from(accepted) << walk.flip.1;
    }

    fn current(&self, walk: &Walk) -> Table {
        walk.table.clone()
    }
}

enum Crossover {
    Uniform,
    Column,
    OnePoint,
}

pub struct Breeder {
    crossover: Crossover,
    flips: u64,
    /// For each column, the wins of decisions met lately: relatives share most columns.
    known: Vec<[(u32, f64); 64]>,
}

impl Breeding for Blackjack {
    /// One for a hit, column after column.
    type Gene = u8;
    type Breeder = Breeder;

    fn breeding_params() -> Vec<Param> {
        let crossovers = Kind::Choice(&["uniform", "column", "one-point"]);
        let deal = "start hands where the population disagrees, or as a table would";
        let flips = || Param::new("flips", Kind::Int(1, 756), "decisions that a mutation changes");
        vec![
            fitness(),
            Param::new("crossover", crossovers, "how two tables are combined").default("uniform"),
            flips().default(4).when("fitness", SIMULATED),
            flips().default(1),
            Param::new("deal", Kind::Choice(&["contested", "natural"]), deal)
                .default("contested")
                .when("fitness", SIMULATED),
            Param::default_for("population", 64).when("fitness", SIMULATED),
            Param::default_for("tournament", 2).when("fitness", SIMULATED),
            Param::default_for("replacement", "steady-state").when("fitness", &["exact"]),
        ]
    }

    fn breeding_energy(params: &Params) -> Energy {
        energy(params)
    }

    fn genome_length(&self) -> usize {
        CELLS
    }

    fn breeder(&self, params: &Params) -> Breeder {
        let crossover = match params.text("crossover") {
            Some("column") => Crossover::Column,
            Some("one-point") => Crossover::OnePoint,
            _ => Crossover::Uniform,
        };
        let known = vec![[(u32::MAX, 0.0); 64]; COLUMNS];
        Breeder { crossover, flips: params.count("flips").unwrap_or(1), known }
    }

    fn genome(&self, _: &mut Breeder, rng: &mut Rng) -> Vec<u8> {
        (0..CELLS).map(|_| rng.below(2) as u8).collect()
    }

    fn cross(&self, breeder: &mut Breeder, parents: [&[u8]; 2], child: &mut [u8], rng: &mut Rng) {
        match breeder.crossover {
            Crossover::Uniform => uniform_crossover(parents, child, rng),
            Crossover::Column => block_crossover(parents, ROWS, child, rng),
            Crossover::OnePoint => one_point_crossover(parents, child, rng),
        }
    }

    fn mutate(&self, breeder: &mut Breeder, genome: &mut [u8], rng: &mut Rng) {
        for _ in 0..breeder.flips {
            genome[rng.below(CELLS)] ^= 1;
        }
    }

    fn decode(&self, _: &mut Breeder, genome: &[u8]) -> Table {
        Table::from_fn(|column, row| genome[column * ROWS + row] == 1)
    }

    fn fitness(&self, breeder: &mut Breeder, genome: &[u8]) -> f64 {
        let table = self.decode(breeder, genome);
        let wins = |(column, hits): (usize, u32)| {
            let entry = &mut breeder.known[column][(hits.wrapping_mul(0x9e37_79b9) >> 26) as usize];
            if entry.0 != hits {
                *entry = (hits, column_wins(column, hits));
            }
            entry.1
        };
        -ev(table.0.into_iter().enumerate().map(wins).sum())
    }

    fn sampler(&self, params: &Params) -> Option<Box<dyn Sampler<u8>>> {
        let dealer = Dealer { contested: params.text("deal") == Some("contested") };
        (energy(params) == Energy::Sampled).then(|| Box::new(dealer) as _)
    }
}
