//! The genetic algorithm's main loop for a noisy fitness, such as a blackjack strategy's result on
//! simulated hands. The problem's [`Sampler`] scores each generation on fresh samples, which are
//! the same for all individuals. A lower cost is fitter.
//!
//! A genome may have *parts*: ranges of genes that do not affect each other. Each part then has a
//! separate cost, and can be selected separately. After each generation the trial's answer is
//! replaced, by default with a majority vote on each gene, since the best score may be mere luck.

use std::ops::Range;

use super::Ga;
use super::history::GenerationValues;
use super::selection::{Selector, rank_elite};
use crate::clock;
use crate::model::{Alarm, Breeding, Budget, Cost, Kind, Param, Sampler, Trial};
use crate::rng::Rng;

/// The samples for each individual in an average generation, if the budget does not limit samples.
const DEFAULT_SAMPLES: u64 = 10_000;

/// Declares the parameters that apply only with `fitness = "simulated"`, which a problem may offer.
pub fn params() -> impl Iterator<Item = Param> {
    let answers = Kind::Choice(&["vote", "best"]);
    [
        Param::new("generations", Kind::Int(1, 1 << 30), "generations that share the samples")
            .default(150),
        Param::new("growing", Kind::Bool, "draw more samples in later generations").default(true),
        Param::new("by_part", Kind::Bool, "select each independent part of the genome separately")
            .default(true),
        Param::new("recommend", answers, "the majority's genes, or the last generation's best")
            .default("vote"),
    ]
    .into_iter()
    .map(|param| param.when("fitness", &["simulated"]))
}

/// The number of samples on which each individual is scored in each generation.
struct SampleSchedule {
    /// The generations that the budget allows.
    generations: u64,
    /// The samples for each individual, on average over the generations.
    average: u64,
    growing: bool,
}

impl SampleSchedule {
    fn new(ga: &Ga, budget: Budget) -> Self {
        let size = ga.size as u64;
        let wanted = ga.params.count("generations").unwrap_or(1);
        let per_individual = budget.samples.map(|samples| samples / size);
        let limits = [budget.evaluations.map(|evaluations| evaluations / size), per_individual];
        let generations = limits.into_iter().flatten().fold(wanted, u64::min).max(1);
        let average = per_individual
            .map_or(DEFAULT_SAMPLES, |per_individual| per_individual / generations)
            .max(1);
        Self { generations, average, growing: ga.params.flag("growing") }
    }

    /// Returns the samples for each individual in `generation`. If `growing`, they rise linearly
    /// from a fifth of the average to nine fifths of it.
    fn samples(&self, generation: u64) -> u64 {
        // A fifth of a smaller average would round down to no samples.
        if !self.growing || self.average < 5 {
            return self.average;
        }
        // The factor is 1/5 + 8/5 * (generation + 1/2) / generations, in integer arithmetic.
        let (twice_middle, total) = (u128::from(2 * generation + 1), u128::from(self.generations));
        (u128::from(self.average) * (total + 4 * twice_middle) / (5 * total)) as u64
    }
}

/// Evolves one population until the schedule or the trial's budget ends.
pub fn evolve<P: Breeding>(
    ga: &Ga,
    problem: &P,
    breeder: &mut P::Breeder,
    mut sampler: Box<dyn Sampler<P::Gene>>,
    trial: &mut Trial<'_, P>,
) {
    let schedule = SampleSchedule::new(ga, trial.budget());
    let parts = sampler.parts();
    let mut genomes: Vec<_> =
        (0..ga.size).map(|_| problem.genome(breeder, &mut trial.rng)).collect();
    // For each part, the cost of each individual.
    let mut costs = vec![vec![0.0; ga.size]; parts.len()];
    let mut votes = Votes::new(genomes[0].len());
    // This gives the trial an answer even if no generation finishes.
    trial.recommend(problem.decode(breeder, &genomes[0]));
    let alarm = trial.alarm();
    for generation in 0..schedule.generations {
        let samples = schedule.samples(generation);
        if !trial.spend_samples(ga.size as u64, samples) {
            return;
        }
        let views: Vec<&[P::Gene]> = genomes.iter().map(Vec::as_slice).collect();
        if sampler.judge(&views, samples, &mut trial.rng, &mut costs, alarm).is_none() {
            // The alarm has broken off the generation, so the trial ends and is not charged for it.
            return trial.abandon_samples(ga.size as u64, samples);
        }
        let totals: Vec<f64> =
            (0..ga.size).map(|index| costs.iter().map(|part| part[index]).sum()).collect();
        let mut fittest = Vec::new();
        rank_elite(&totals, 1, &mut fittest);
        let best = genomes[fittest[0]].clone();
        let is_last = generation + 1 == schedule.generations;
        let due = if is_last { trial.recorder.last_tick() } else { trial.recorder.tick() };
        // The totals grow with the sample, and come from samples that are chosen to tell the
        // individuals apart. So the record has means of further samples, which the search never
        // sees. They are drawn from a stream of their own, so that recording changes no result.
        let fair_costs = due.and_then(|_| {
            sampler.mean_costs(&views, samples, &mut Rng::new(!trial.rng.clone().word()), alarm)
        });
        if let Some(costs) = fair_costs {
            let exact = problem.cost(&problem.decode(breeder, &best)).to_f64();
            let values = GenerationValues::of(problem, |index| views[index], &costs);
            GenerationValues { best: costs[fittest[0]], exact: Some(exact), ..values }
                .record(generation, problem, trial);
        }

        let scored_parts: Vec<ScoredPart<'_>> = if ga.params.flag("by_part") {
            parts.iter().cloned().zip(costs.iter().map(Vec::as_slice)).collect()
        } else {
            vec![(0..best.len(), &totals)]
        };
        let Some(children) =
            breed(ga, problem, breeder, &genomes, &scored_parts, &mut trial.rng, alarm)
        else {
            return trial.abandon_samples(ga.size as u64, samples);
        };
        genomes = children;
        let answer = match ga.params.text("recommend") {
            Some("vote") => votes.add_generation(&genomes, generation),
            _ => best,
        };
        trial.recommend(problem.decode(breeder, &answer));
    }
}

/// A range of genes that is selected separately, and each individual's cost for that range.
type ScoredPart<'a> = (Range<usize>, &'a [f64]);

/// Breeds the next generation. Returns `None` if `alarm` signals that the trial must stop.
fn breed<P: Breeding>(
    ga: &Ga,
    problem: &P,
    breeder: &mut P::Breeder,
    genomes: &[Vec<P::Gene>],
    scored_parts: &[ScoredPart<'_>],
    rng: &mut Rng,
    alarm: Alarm<'_>,
) -> Option<Vec<Vec<P::Gene>>> {
    // Each parent is assembled from the parts that won their own selections.
    let mut parents = [genomes.to_vec(), genomes.to_vec()];
    let mut selector = Selector::new(ga.selection);
    let mut elite = Vec::new();
    let mut last_tick = clock::beats();
    for (genes, costs) in scored_parts {
        selector.prepare(costs);
        rank_elite(costs, ga.elitism, &mut elite);
        for side in &mut parents {
            for (index, parent) in side.iter_mut().enumerate() {
                // One pick of a huge tournament takes milliseconds, so the alarm is checked
                // whenever the coarse clock has ticked.
                if last_tick != clock::beats() {
                    last_tick = clock::beats();
                    if alarm.should_stop() {
                        return None;
                    }
                }
                let source = elite.get(index).copied().unwrap_or_else(|| selector.pick(costs, rng));
                parent[genes.clone()].copy_from_slice(&genomes[source][genes.clone()]);
            }
        }
    }
    let [mut children, second] = parents;
    // The first `elitism` genomes consist of the best parts, and stay unchanged.
    for (child, second) in children.iter_mut().zip(&second).skip(ga.elitism) {
        if ga.crossover.happens(rng) {
            problem.cross(breeder, [&child.clone(), second], child, rng);
        }
        if ga.mutation.happens(rng) {
            problem.mutate(breeder, child, rng);
        }
    }
    Some(children)
}

/// A majority vote on each gene over all generations. For each gene it holds the values seen, with
/// their votes.
struct Votes<Gene>(Vec<Vec<(Gene, f64)>>);

impl<Gene: Copy + PartialEq> Votes<Gene> {
    fn new(length: usize) -> Self {
        Self(vec![Vec::new(); length])
    }

    /// Adds the votes of one generation, weighted by the square of its number from 1. Returns the
    /// genome of the leading values.
    fn add_generation(&mut self, genomes: &[Vec<Gene>], generation: u64) -> Vec<Gene> {
        let number = (generation + 1) as f64;
        let weight = number * number;
        for genome in genomes {
            for (tally, gene) in self.0.iter_mut().zip(genome) {
                match tally.iter_mut().find(|(value, _)| value == gene) {
                    Some((_, votes)) => *votes += weight,
                    None => tally.push((*gene, weight)),
                }
            }
        }
        let winner = |tally: &Vec<(Gene, f64)>| {
            tally.iter().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(gene, _)| *gene)
        };
        self.0.iter().filter_map(winner).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::SampleSchedule;

    #[test]
    fn a_growing_sample_uses_its_budget_and_no_more() {
        let schedule = SampleSchedule { generations: 150, average: 52_083, growing: true };
        let total: u64 = (0..150).map(|generation| schedule.samples(generation)).sum();
        assert!((150 * 52_082..=150 * 52_083).contains(&total));
        assert!(schedule.samples(149) > 8 * schedule.samples(0));
    }
}
