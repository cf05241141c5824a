//! What the genetic algorithm needs of a Python class ([`Breeding`]).
//!
//! The built-in crossovers and mutations run here, and the class only evaluates. A request to it
//! takes about as long as a typical evaluation, so the children come in batches.

use std::collections::VecDeque;

use super::PythonProblem;
use super::crossover::{self, CrossoverKind};
use super::encoding::Genes;
use super::moves::{self, MoveKind, MoveMixture};
use super::wire::ClassRequest;
use crate::model::{Breeding, Kind, Param, Params, Trial};
use crate::rng::Rng;

/// A mutation that changes nothing is drawn again, at most this often.
const MUTATION_ATTEMPTS: usize = 10;

pub struct ClassBreeder {
    crossover: CrossoverKind,
    mutations: MoveMixture,
    batch_size: usize,
    /// The genomes of the current batch that the class has yet to evaluate, one after another.
    unevaluated: Genes,
    /// The costs of the genomes before those, which the algorithm has yet to ask for.
    costs: VecDeque<f64>,
    /// The genes of the same genomes after their repair, if the class repairs.
    repaired: VecDeque<f64>,
}

impl Breeding for PythonProblem {
    type Gene = f64;
    type Breeder = ClassBreeder;

    fn breeding_params() -> Vec<Param> {
        let batch = "children that are bred from one population, and then evaluated together";
        vec![
            crossover::param(),
            moves::param("mutation"),
            Param::new("batch", Kind::Int(1, 1_000), batch).default(16),
            // `default_for` changes the default of one of the solver's parameters for this problem.
            Param::default_for("replacement", "steady-state"),
            Param::default_for("population", 50),
            Param::default_for("tournament", 2).when("replacement", &["steady-state"]),
            Param::default_for("restart", 20_000),
        ]
    }

    fn genome_length(&self) -> usize {
        self.encoding().length()
    }

    fn breeder(&self, params: &Params) -> ClassBreeder {
        ClassBreeder {
            crossover: CrossoverKind::chosen(self, params).expect("`check_search` has accepted it"),
            mutations: MoveMixture::new(self, "mutation", params),
            batch_size: params.count("batch").unwrap_or(1) as usize,
            unevaluated: Vec::new(),
            costs: VecDeque::new(),
            repaired: VecDeque::new(),
        }
    }

    fn genome(&self, _: &mut ClassBreeder, rng: &mut Rng) -> Genes {
        self.start(rng)
    }

    fn cross(
        &self,
        breeder: &mut ClassBreeder,
        parents: [&[f64]; 2],
        child: &mut [f64],
        rng: &mut Rng,
    ) {
        match breeder.crossover {
            CrossoverKind::Own => child.copy_from_slice(&self.operate("crossover", &parents)),
            built_in => built_in.apply(self.encoding(), parents, child, rng),
        }
    }

    fn mutate(&self, breeder: &mut ClassBreeder, genome: &mut [f64], rng: &mut Rng) {
        if breeder.mutations.kinds == [MoveKind::Own] {
            let method = if self.has_method("mutate") { "mutate" } else { "neighbour" };
            let mutated = self.operate(method, &[genome]);
            return genome.copy_from_slice(&mutated);
        }
        for _ in 0..MUTATION_ATTEMPTS {
            let (_, drawn) = breeder.mutations.draw(self.encoding(), rng);
            if drawn.apply(self.encoding(), genome) {
                return;
            }
        }
    }

    fn decode(&self, _: &mut ClassBreeder, genome: &[f64]) -> Genes {
        genome.to_vec()
    }

    fn batch_size(&self, breeder: &ClassBreeder) -> Option<usize> {
        Some(breeder.batch_size)
    }

    fn begin_batch(&self, breeder: &mut ClassBreeder, genomes: &[f64]) {
        breeder.unevaluated = genomes.to_vec();
    }

    /// Repairs `genome` if the class can, and returns its cost. It is the next of the current
    /// batch, if there is one.
    fn improve(
        &self,
        breeder: &mut ClassBreeder,
        genome: &mut [f64],
        _: &mut Trial<'_, Self>,
    ) -> Option<f64> {
        if breeder.costs.is_empty() {
            if breeder.unevaluated.is_empty() {
                breeder.unevaluated.extend(&*genome);
            }
            let request = self.with_genes(ClassRequest::new("evaluate"), &breeder.unevaluated);
            let [costs, repaired] = self.call(request).floats();
            breeder.unevaluated.drain(..costs.len() * genome.len());
            (breeder.costs, breeder.repaired) = (costs.into(), repaired.into());
        }
        if !breeder.repaired.is_empty() {
            let repaired = breeder.repaired.drain(..genome.len());
            genome.iter_mut().zip(repaired).for_each(|(gene, value)| *gene = value);
        }
        self.set_ahead_of_solver(breeder.costs.len() > 1);
        breeder.costs.pop_front()
    }
}
