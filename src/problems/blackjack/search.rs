//! Implements the traits through which annealing (`Neighbours`) and the genetic algorithm
//! (`Breeding`) search for a blackjack strategy.
//!
//! A *table* is a strategy: it has a row for each hand of the player, a column for each card or
//! hand that the dealer can show, and an action in each cell. A move or a mutation changes single
//! cells. The `fitness` parameter says whether tables are judged by their exact value or by
//! simulated hands. The energy and the fitness are the negative of the expected gain, so lower is
//! better.

use super::open_hands::exact::chance_of_deal;
use super::open_hands::{self, bits};
use super::sampler::{self, RoundStart};
use super::table::TableAction;
use super::{Blackjack, DecisionTable};
use crate::model::{Breeding, Budget, Energy, Kind, Neighbours, Param, Params, Sampler};
use crate::operators::table::{block_crossover, one_point_crossover, uniform_crossover};
use crate::rng::Rng;

/// The values of `fitness` under which the parameters of simulation apply.
const SIMULATED: &[&str] = &["simulated"];
/// If `sample` is not set, the annealer spreads a budget of hands over this many moves.
const SAMPLED_MOVES: u64 = 10_000;
/// The hands on which a move is judged if neither `sample` nor a budget of hands is set.
const DEFAULT_SAMPLE: u64 = 500;

fn fitness() -> Param {
    let help = "judge tables by hands played, or by their exact value";
    Param::new("fitness", Kind::Choice(&["simulated", "exact"]), help).default("simulated")
}

fn energy(params: &Params) -> Energy {
    if params.text("fitness") == Some("exact") { Energy::Cost } else { Energy::Sampled }
}

/// The annealer's current state.
pub struct TableWalk {
    table: DecisionTable,
    /// The hands that the old and the new table each play to judge a move. Zero under exact
    /// fitness.
    sample: u64,
    /// The column, row and action last proposed.
    change: (usize, usize, TableAction),
    /// The cards with which a simulated round can start.
    starts: Vec<RoundStart>,
}

impl Blackjack {
    /// Draws a gene for `row` that differs from `gene`. If there are only two, it draws no random
    /// number.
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

    /// Converts the genes of whole columns to a table.
    fn table_of(&self, genes: &[u8]) -> DecisionTable {
        let actions = genes
            .iter()
            .zip(self.legal.iter().cycle())
            .map(|(&gene, legal)| legal[usize::from(gene)]);
        DecisionTable { rows: self.legal.len(), actions: actions.collect() }
    }
}

impl Neighbours for Blackjack {
    type Walk = TableWalk;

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

    fn walk(&self, params: &Params, budget: Budget, rng: &mut Rng) -> TableWalk {
        // Each move plays its sample twice, with the old table and with the new.
        let sample_from_budget =
            budget.samples.map(|hands| (hands / (2 * SAMPLED_MOVES)).clamp(1, 10_000_000));
        let sample = match energy(params) {
            Energy::Sampled => {
                params.count("sample").or(sample_from_budget).unwrap_or(DEFAULT_SAMPLE)
            }
            _ => 0,
        };
        let table = self.table_of(&self.random_genes(rng));
        TableWalk {
            table,
            sample,
            change: (0, 0, TableAction::Stand),
            starts: sampler::starts(&self.rules),
        }
    }

    fn samples_per_move(&self, walk: &TableWalk) -> u64 {
        2 * walk.sample
    }

    fn propose(&self, walk: &mut TableWalk, rng: &mut Rng) -> f64 {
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
        // The default rules, *open hands*, have a faster sampler. The gain below holds for hands
        // that reach the cell. How often they do is not known, so the column's average chance of
        // being dealt stands in for it.
        let weight: f64 =
            (0..actions.len()).map(|row| chance_of_deal(column, row) / actions.len() as f64).sum();
        -weight * open_hands::sampler::gain_of_flip(bits(actions), column, row, walk.sample, rng)
    }

    fn settle(&self, walk: &mut TableWalk, accepted: bool) {
        if let (true, (column, row, action)) = (accepted, walk.change) {
            walk.table.column_mut(column)[row] = action;
        }
    }

    fn current(&self, walk: &TableWalk) -> DecisionTable {
        walk.table.clone()
    }
}

enum TableCrossover {
    Uniform,
    Column,
    OnePoint,
}

/// The genetic algorithm's chosen operators, and its cache of exact values.
pub struct TableBreeder {
    crossover: TableCrossover,
    /// The number of cells that a mutation changes.
    flips: u64,
    /// For each column, a hash-indexed cache of recent genes with their exact value. It pays
    /// because related genomes share most of their columns.
    cache: Vec<Vec<(Vec<u8>, f64)>>,
}

impl Breeding for Blackjack {
    /// An index into the legal actions of a cell's row. A genome lists the cells column after
    /// column.
    type Gene = u8;
    type Breeder = TableBreeder;

    fn breeding_params() -> Vec<Param> {
        let crossovers = Kind::Choice(&["uniform", "column", "one-point"]);
        let deal = "start hands where the population disagrees, or as they are dealt";
        // The limit is the number of cells under the default rules: 27 columns of 28 rows.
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

    fn breeder(&self, params: &Params) -> TableBreeder {
        let crossover = match params.text("crossover") {
            Some("column") => TableCrossover::Column,
            Some("one-point") => TableCrossover::OnePoint,
            _ => TableCrossover::Uniform,
        };
        let cache = vec![vec![(Vec::new(), 0.0); 64]; self.rules.columns()];
        TableBreeder { crossover, flips: params.count("flips").unwrap_or(1), cache }
    }

    fn genome(&self, _: &mut TableBreeder, rng: &mut Rng) -> Vec<u8> {
        self.random_genes(rng)
    }

    fn cross(
        &self,
        breeder: &mut TableBreeder,
        parents: [&[u8]; 2],
        child: &mut [u8],
        rng: &mut Rng,
    ) {
        match breeder.crossover {
            TableCrossover::Uniform => uniform_crossover(parents, child, rng),
            TableCrossover::Column => block_crossover(parents, self.rules.rows(), child, rng),
            TableCrossover::OnePoint => one_point_crossover(parents, child, rng),
        }
    }

    fn mutate(&self, breeder: &mut TableBreeder, genome: &mut [u8], rng: &mut Rng) {
        for _ in 0..breeder.flips {
            let cell = rng.below(genome.len());
            genome[cell] =
                self.other_gene(cell % self.rules.rows(), genome[cell].into(), rng) as u8;
        }
    }

    fn decode(&self, _: &mut TableBreeder, genome: &[u8]) -> DecisionTable {
        self.table_of(genome)
    }

    fn fitness(&self, breeder: &mut TableBreeder, genome: &[u8]) -> f64 {
        let value = |(column, genes): (usize, &[u8])| {
            let entry = &mut breeder.cache[column][crc32fast::hash(genes) as usize % 64];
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
                return Box::new(open_hands::sampler::OpenHandsSampler { contested });
            }
            let (rules, legal) = (self.rules.clone(), self.legal.clone());
            Box::new(sampler::RoundSampler {
                starts: sampler::starts(&rules),
                rules,
                legal,
                contested,
            })
        })
    }
}
