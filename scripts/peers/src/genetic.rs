//! The genetic_algorithm crate with a population of 100, tournaments of 4, order crossover and a
//! swap for every child. The crate has no order crossover, so it is supplied here.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use genetic_algorithm::strategy::evolve::prelude::*;
use rand08::Rng;

use crate::ring::Ring;

#[derive(Clone, Debug)]
struct Cost {
    ring: Ring,
    calls: Arc<AtomicU64>,
}

impl Fitness for Cost {
    type Genotype = UniqueGenotype<u8>;

    fn calculate_for_chromosome(
        &mut self,
        chromosome: &FitnessChromosome<Self>,
        _: &FitnessGenotype<Self>,
    ) -> Option<FitnessValue> {
        // One thread, so the count needs no locked instruction.
        self.calls.store(self.calls.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
        Some(self.ring.cost(&chromosome.genes) as FitnessValue)
    }
}

#[derive(Clone, Debug)]
struct OrderCrossover;

impl Crossover for OrderCrossover {
    type Genotype = UniqueGenotype<u8>;

    fn call<R: Rng, SR: StrategyReporter<Genotype = Self::Genotype>>(
        &mut self,
        _: &Self::Genotype,
        state: &mut EvolveState<Self::Genotype>,
        _: &EvolveConfig,
        _: &mut SR,
        rng: &mut R,
    ) {
        let count = state.population.chromosomes.len();
        state.population.extend_from_within(count);
        let (parents, children) = state.population.chromosomes.split_at_mut(count);
        for (index, child) in children.iter_mut().enumerate() {
            let length = child.genes.len();
            let (a, b) = (rng.gen_range(0..length), rng.gen_range(0..length));
            let (start, end) = (a.min(b), a.max(b) + 1);
            let mut kept = [0u8; 8];
            child.genes[start..end].iter().for_each(|&gene| kept[usize::from(gene) % 8] += 1);
            let (mut rest, mut filled) = ([0; 65], 0);
            for &gene in &parents[(index + 1) % count].genes {
                let skipped = u8::from(kept[usize::from(gene) % 8] > 0);
                kept[usize::from(gene) % 8] -= skipped;
                rest[filled] = gene;
                filled += usize::from(1 - skipped);
            }
            child.genes[..start].copy_from_slice(&rest[..start]);
            child.genes[end..].copy_from_slice(&rest[start..filled]);
            child.reset_metadata(false);
        }
    }
}

pub fn evaluations(ring: Ring) -> u64 {
    let genotype =
        UniqueGenotype::builder().with_allele_list(ring.presses()).with_genes_hashing(false);
    let calls = Arc::new(AtomicU64::new(0));
    Evolve::builder()
        .with_genotype(genotype.build().unwrap())
        .with_target_population_size(100)
        .with_max_generations(50_000)
        .with_fitness(Cost { ring, calls: calls.clone() })
        .with_fitness_ordering(FitnessOrdering::Minimize)
        .with_select(SelectTournament::new(0.5, 0.01, 4))
        .with_crossover(OrderCrossover)
        .with_mutate(MutateSingleGene::new(1.0))
        .with_rng_seed_from_u64(1)
        .call()
        .unwrap();
    calls.load(Ordering::Relaxed)
}
