//! What a problem can offer to the general solvers. Each solver is written once against one of
//! these traits.

use std::ops::Range;

use super::{Alarm, Budget, Invalid, Param, Params, Problem};
use crate::rng::Rng;

/// How the number that guides a search relates to the problem's cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Energy {
    /// It is the cost.
    Cost,
    /// It is another measure, which reaches its minimum at a solution.
    Proxy,
    /// It is noisy, so the answer is where the search ends and not where it was luckiest.
    Sampled,
}

/// Local moves with a delta cost, for annealing.
pub trait Neighbours: Problem {
    /// A current solution, and whatever makes its deltas cheap.
    type Walk;

    /// The problem's own parameters for the annealer, and defaults that suit its costs.
    fn walk_params() -> Vec<Param> {
        Vec::new()
    }

    /// What the deltas of a cell measure.
    fn walk_energy(_params: &Params) -> Energy {
        Energy::Cost
    }

    /// A walk at a random solution.
    fn walk(&self, params: &Params, budget: Budget, rng: &mut Rng) -> Self::Walk;

    /// The walk's energy, computed in full.
    fn energy(&self, walk: &Self::Walk) -> Self::Cost {
        self.cost(&self.current(walk))
    }

    /// The samples that one proposal draws.
    #[doc(hidden)]
    fn samples_per_move(&self, _walk: &Self::Walk) -> u64 {
        0
    }

    /// Picks a move and returns the change in energy that it would make.
    fn propose(&self, walk: &mut Self::Walk, rng: &mut Rng) -> Self::Cost;

    /// Makes or forgets the move last proposed.
    fn settle(&self, walk: &mut Self::Walk, accepted: bool);

    /// The solution at which the walk stands.
    fn current(&self, walk: &Self::Walk) -> Self::Solution;
}

/// Crossover and mutation on genomes of one length, for the genetic algorithm.
pub trait Breeding: Problem {
    /// One element of a genome.
    type Gene: Copy + PartialEq;
    /// The chosen operators and their scratch space.
    type Breeder;

    /// The problem's own parameters for the GA, and defaults that suit its genome.
    fn breeding_params() -> Vec<Param> {
        Vec::new()
    }

    /// What the fitness of a cell measures.
    fn breeding_energy(_params: &Params) -> Energy {
        Energy::Cost
    }

    /// An upper bound, with which a population too large for memory is refused.
    fn genome_length(&self) -> usize;

    /// The operators of one trial.
    fn breeder(&self, params: &Params) -> Self::Breeder;

    /// A random genome.
    fn genome(&self, breeder: &mut Self::Breeder, rng: &mut Rng) -> Vec<Self::Gene>;

    /// Fills `child` from two parents.
    fn cross(
        &self,
        breeder: &mut Self::Breeder,
        parents: [&[Self::Gene]; 2],
        child: &mut [Self::Gene],
        rng: &mut Rng,
    );

    /// Changes a genome a little.
    fn mutate(&self, breeder: &mut Self::Breeder, genome: &mut [Self::Gene], rng: &mut Rng);

    /// The solution that a genome stands for.
    fn decode(&self, breeder: &mut Self::Breeder, genome: &[Self::Gene]) -> Self::Solution;

    /// Lower is fitter.
    fn fitness(&self, breeder: &mut Self::Breeder, genome: &[Self::Gene]) -> Self::Cost {
        self.cost(&self.decode(breeder, genome))
    }

    /// The source of fitness where the energy is [`Energy::Sampled`].
    #[doc(hidden)]
    fn sampler(&self, _params: &Params) -> Option<Box<dyn Sampler<Self::Gene>>> {
        None
    }
}

/// Noisy fitness: a whole population is judged on the same fresh samples.
pub trait Sampler<Gene> {
    /// Stretches of the genome that do not affect each other, and can be selected apart.
    fn parts(&self) -> Vec<Range<usize>>;

    /// Sets `costs[part][individual]` from `samples` samples for each genome. `None` if it gave
    /// up because `alarm` rang.
    fn judge(
        &mut self,
        genomes: &[&[Gene]],
        samples: u64,
        rng: &mut Rng,
        costs: &mut [Vec<f64>],
        alarm: Alarm<'_>,
    ) -> Option<()>;
}

/// One way to extend a partial solution.
#[derive(Clone, Copy, Debug)]
pub struct Branch {
    /// The problem's own number for it.
    pub(crate) choice: u32,
    /// How much room it leaves.
    pub(crate) freedom: u32,
}

impl Branch {
    /// Fixed order tries the lowest `choice` first, and most-constrained the lowest `freedom`.
    pub fn new(choice: u32, freedom: u32) -> Self {
        Self { choice, freedom }
    }
}

/// A search tree, for backtracking.
pub trait Tree: Problem {
    /// A partial solution that is changed in place.
    type Node;

    /// The problem's own parameters for backtracking.
    fn tree_params() -> Vec<Param> {
        Vec::new()
    }

    /// Refuses parameters that do not suit this instance.
    fn check_tree(&self, _params: &Params) -> Result<(), Invalid> {
        Ok(())
    }

    /// The empty partial solution. Pruning may cut only branches that hold no solution.
    fn root(&self, params: &Params, pruning: bool) -> Self::Node;

    /// Appends the node's branches. `freedom` matters only if `ranked`.
    fn branches(&self, node: &Self::Node, ranked: bool, out: &mut Vec<Branch>);

    /// Takes the branch `choice`.
    fn descend(&self, node: &mut Self::Node, choice: u32);

    /// Undoes the latest `descend`, which took `choice`.
    fn ascend(&self, node: &mut Self::Node, choice: u32);

    /// Whether the node is complete and reaches the target.
    fn is_solution(&self, node: &Self::Node) -> bool;

    /// The partial solution, filled up in some plain way.
    fn complete(&self, node: &Self::Node) -> Self::Solution;

    /// Counts the solutions below `node` by visiting each.
    fn count_solutions(&self, node: &mut Self::Node) -> u64 {
        let mut solutions = 0;
        let mut pending = Vec::new();
        // Each level: the choice that led to it, and where its branches start in `pending`.
        let mut path: Vec<(u32, usize)> = Vec::new();
        loop {
            if self.is_solution(node) {
                solutions += 1;
            } else {
                self.branches(node, false, &mut pending);
            }
            while let Some((choice, _)) = path.pop_if(|(_, start)| *start == pending.len()) {
                self.ascend(node, choice);
            }
            let Some(branch) = pending.pop() else { return solutions };
            self.descend(node, branch.choice);
            path.push((branch.choice, pending.len()));
        }
    }
}

/// Solutions that are given, not searched for: by name or in a file.
pub trait Given: Problem {
    fn given_params() -> Vec<Param>;

    fn given(&self, params: &Params) -> Result<Self::Solution, Invalid>;
}
