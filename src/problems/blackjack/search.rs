//! The capabilities that blackjack offers to the annealer and the GA.

use super::open_hands::exact::chance_of_deal;
use super::open_hands::{self, bits};
use super::sampler::{self, Start};
use super::table::Action;
use super::{Blackjack, Table};
use crate::model::{Breeding, Budget, Energy, Kind, Neighbours, Param, Params, Sampler};
use crate::operators::table::{block_crossover, one_point_crossover, uniform_crossover};
use crate::rng::Rng;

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
    /// The column, row and action last proposed.
    change: (usize, usize, Action),
    starts: Vec<Start>,
}

impl Blackjack {
    /// A gene for `row` other than `gene`. Of two, the other needs no draw.
    fn other_gene(&self, row: usize, gene: usize, rng: &mut Rng) -> usize {
        let choices = self.legal[row].len();
        (gene + 1 + if choices > 2 { rng.below(choices - 1) } else { 0 }) % choices
    }

    fn random_genes(&self, rng: &mut Rng) -> Vec<u8> {
        self.legal
            .iter()
            .cycle()
            .take(self.genome_length())
            .map(|legal| rng.below(legal.len()) as u8)
            .collect()
    }

    fn table_of(&self, genes: &[u8]) -> Table {
        let actions = genes
            .iter()
            .zip(self.legal.iter().cycle())
            .map(|(&gene, legal)| legal[usize::from(gene)]);
        Table { rows: self.legal.len(), actions: actions.collect() }
    }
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
        let spread = budget.samples.map(|hands| (hands / (2 * SAMPLED_MOVES)).clamp(1, 10_000_000));
        let sample = match energy(params) {
            Energy::Sampled => params.count("sample").or(spread).unwrap_or(OPEN_SAMPLE),
            _ => 0,
        };
        let table = self.table_of(&self.random_genes(rng));
        Walk { table, sample, change: (0, 0, Action::Stand), starts: sampler::starts(&self.rules) }
    }

    fn samples_per_move(&self, walk: &Walk) -> u64 {
        2 * walk.sample
    }

    fn propose(&self, walk: &mut Walk, rng: &mut Rng) -> f64 {
        let (column, row) = (rng.below(self.rules.columns()), rng.below(self.rules.rows()));
        let actions = walk.table.column(column);
        let gene = self.legal[row].iter().position(|&action| action == actions[row]).unwrap_or(0);
        walk.change = (column, row, self.legal[row][self.other_gene(row, gene, rng)]);
        if walk.sample == 0 {
            let mut changed = actions.to_vec();
            changed[row] = walk.change.2;
            return self.column_value(column, actions) - self.column_value(column, &changed);
        } else if !self.rules.is_open_hands() {
            return -sampler::gain_of_change(
                &self.rules,
                &walk.starts,
                actions,
                walk.change,
                walk.sample,
                rng,
            );
        }
        // How often the cell is reached is not known; its column's average stands in.
        let weight: f64 =
            (0..actions.len()).map(|row| chance_of_deal(column, row) / actions.len() as f64).sum();
        -weight * open_hands::sampler::gain_of_flip(bits(actions), column, row, walk.sample, rng)
    }

    fn settle(&self, walk: &mut Walk, accepted: bool) {
        if let (true, (column, row, action)) = (accepted, walk.change) {
            walk.table.column_mut(column)[row] = action;
        }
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
    /// For each column, the values of genes met lately: relatives share most columns.
    known: Vec<Vec<(Vec<u8>, f64)>>,
}

impl Breeding for Blackjack {
    /// A place among its row's legal actions, column after column.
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
        self.rules.columns() * self.rules.rows()
    }

    fn breeder(&self, params: &Params) -> Breeder {
        let crossover = match params.text("crossover") {
            Some("column") => Crossover::Column,
            Some("one-point") => Crossover::OnePoint,
            _ => Crossover::Uniform,
        };
        let known = vec![vec![(Vec::new(), 0.0); 64]; self.rules.columns()];
        Breeder { crossover, flips: params.count("flips").unwrap_or(1), known }
    }

    fn genome(&self, _: &mut Breeder, rng: &mut Rng) -> Vec<u8> {
        self.random_genes(rng)
    }

    fn cross(&self, breeder: &mut Breeder, parents: [&[u8]; 2], child: &mut [u8], rng: &mut Rng) {
        match breeder.crossover {
            Crossover::Uniform => uniform_crossover(parents, child, rng),
            Crossover::Column => block_crossover(parents, self.rules.rows(), child, rng),
            Crossover::OnePoint => one_point_crossover(parents, child, rng),
        }
    }

    fn mutate(&self, breeder: &mut Breeder, genome: &mut [u8], rng: &mut Rng) {
        for _ in 0..breeder.flips {
            let cell = rng.below(genome.len());
            genome[cell] =
                self.other_gene(cell % self.rules.rows(), genome[cell].into(), rng) as u8;
        }
    }

    fn decode(&self, _: &mut Breeder, genome: &[u8]) -> Table {
        self.table_of(genome)
    }

    fn fitness(&self, breeder: &mut Breeder, genome: &[u8]) -> f64 {
        let value = |(column, genes): (usize, &[u8])| {
            let entry = &mut breeder.known[column][crc32fast::hash(genes) as usize % 64];
            if entry.0 != genes {
                *entry = (genes.to_vec(), self.column_value(column, &self.table_of(genes).actions));
            }
            entry.1
        };
        -self.total_ev(genome.chunks(self.rules.rows()).enumerate().map(value))
    }

    fn sampler(&self, params: &Params) -> Option<Box<dyn Sampler<u8>>> {
        let contested = params.text("deal") == Some("contested");
        (energy(params) == Energy::Sampled).then(|| -> Box<dyn Sampler<u8>> {
            if self.rules.is_open_hands() {
                return Box::new(open_hands::sampler::Dealer { contested });
            }
            let (rules, legal) = (self.rules.clone(), self.legal.clone());
            Box::new(sampler::Dealer { starts: sampler::starts(&rules), rules, legal, contested })
        })
    }
}
