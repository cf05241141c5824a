//! Implements the traits through which annealing (`Neighbours`), tabu search (`Attributes`), the
//! genetic algorithm (`Breeding`) and backtracking (`Tree`) solve the lizard puzzle.
//!
//! In the lizard puzzle, a lizard moves around a ring of steps. Each press of a switch moves it a
//! fixed distance, each switch has a fixed number of uses, and a solution lands on every step
//! exactly once. The solver's `encoding` parameter chooses what is searched: the `order` of the
//! presses, or the `assignment` of a switch to each step. This file declares the parameters, and
//! forwards each call to the module of that encoding.

use super::assignment::{self, MAX_ARCS, MatchingSearch, RingGraph};
use super::{Ring, order};
use crate::model::{
    Attributes, Branch, Breeding, Budget, Candidates, Energy, Invalid, Kind, Neighbours, Param,
    Params, Problem, Tree,
};
use crate::operators::sequence::Moves;
use crate::rng::Rng;

/// The values of `encoding` under which the parameters for orders apply.
const ORDER: &[&str] = &["order"];

fn encoding() -> Param {
    let help = "search the order of presses, or the switch pressed on each step";
    Param::new("encoding", Kind::Choice(&["order", "assignment"]), help).default("order")
}

fn window() -> Param {
    let help = "the longest stretch of presses that a move changes";
    Param::new("window", Kind::Int(2, 1_000_000), help).default(6).when("encoding", ORDER)
}

fn uses_assignments(params: &Params) -> bool {
    params.text("encoding") == Some("assignment")
}

/// Says what the search minimises. On assignments that is not the cost, but a measure that is also
/// zero exactly at a solution.
fn energy(params: &Params) -> Energy {
    if uses_assignments(params) { Energy::Proxy } else { Energy::Cost }
}

/// Returns `window`. It has no value under the assignment encoding, which needs one only if it must
/// fall back on orders.
fn chosen_window(params: &Params) -> usize {
    params.count("window").unwrap_or(8) as usize
}

impl Ring {
    /// Returns the moves on an order that the parameter `key` and `window` choose.
    fn moves(&self, params: &Params, key: &str) -> Moves {
        Moves::new(params.text(key).unwrap_or("mixed"), chosen_window(params), self.presses())
    }
}

/// The annealer's current state. A ring that has no perfect matching has no assignments, and is
/// searched by order even if the assignment encoding was asked for. A *perfect matching* gives each
/// step a press such that no two land on the same step.
pub enum LizardWalk {
    /// A faster form of `Order` for small rings.
    Small(Box<order::SmallOrderWalk>),
    Order(order::OrderWalk),
    Assignment(Box<MatchingSearch>),
}

impl Neighbours for Ring {
    type Walk = LizardWalk;

    fn walk_params() -> Vec<Param> {
        vec![
            encoding(),
            Param::new(
                "neighbourhood",
                Kind::Choice(Moves::NAMES),
                "how a move rearranges a run of presses",
            )
            .default("mixed")
            .when("encoding", ORDER),
            window(),
            Param::default_for("temperature", 0.27),
            Param::default_for("cooling", 0.995),
        ]
    }

    fn walk_energy(params: &Params) -> Energy {
        energy(params)
    }

    fn walk(&self, params: &Params, _: Budget, rng: &mut Rng) -> LizardWalk {
        let search = uses_assignments(params)
            .then(|| MatchingSearch::new(&RingGraph::new(self), 1, rng))
            .flatten();
        let moves = self.moves(params, "neighbourhood");
        match search {
            Some(search) => LizardWalk::Assignment(Box::new(search)),
            None if order::SmallOrderWalk::suits(self, chosen_window(params)) => {
                LizardWalk::Small(Box::new(order::SmallOrderWalk::new(self, &moves, rng)))
            }
            None => LizardWalk::Order(order::OrderWalk::new(self, moves, rng)),
        }
    }

    fn energy(&self, walk: &LizardWalk) -> i64 {
        match walk {
            LizardWalk::Assignment(search) => search.energy(),
            _ => self.cost(&self.current(walk)),
        }
    }

    #[inline]
    fn propose(&self, walk: &mut LizardWalk, rng: &mut Rng) -> i64 {
        match walk {
            LizardWalk::Small(walk) => walk.propose(rng),
            LizardWalk::Order(walk) => walk.propose(rng),
            LizardWalk::Assignment(search) => search.propose(rng),
        }
    }

    #[inline]
    fn settle(&self, walk: &mut LizardWalk, accepted: bool) {
        match walk {
            LizardWalk::Small(walk) => walk.settle(accepted),
            LizardWalk::Order(walk) => walk.settle(accepted),
            LizardWalk::Assignment(search) => search.settle(accepted),
        }
    }

    fn current(&self, walk: &LizardWalk) -> Vec<u32> {
        match walk {
            LizardWalk::Small(walk) => walk.presses(),
            LizardWalk::Order(walk) => walk.presses.clone(),
            LizardWalk::Assignment(search) => search.order(),
        }
    }
}

/// Tabu search works only on orders. It must list all moves, and a move on an assignment is an
/// alternating cycle, of which there are too many.
impl Attributes for Ring {
    type Position = order::OrderPosition;

    fn attribute_count(&self) -> usize {
        self.presses()
    }

    fn random_solution(&self, rng: &mut Rng) -> Vec<u32> {
        order::random_order(self, rng)
    }

    fn position(&self, _: &Params, presses: &Vec<u32>) -> order::OrderPosition {
        order::OrderPosition::new(self, presses)
    }

    fn solution_of(&self, position: &order::OrderPosition) -> Vec<u32> {
        position.presses.clone()
    }

    fn cost_of(&self, position: &order::OrderPosition) -> i64 {
        position.cost
    }

    fn evaluations_per_iteration(&self) -> u64 {
        order::exchange_count(self.presses())
    }

    fn list_moves(
        &self,
        position: &order::OrderPosition,
        moves: &mut Candidates<i64>,
        _: &mut Rng,
    ) {
        position.list_moves(moves);
    }

    fn make_move(&self, position: &mut order::OrderPosition, choice: u32) -> [usize; 2] {
        position.make_move(choice)
    }

    fn tenure(&self, _: &order::OrderPosition, rng: &mut Rng) -> f64 {
        (2 + rng.below(3)) as f64
    }
}

/// The genetic operators of the chosen encoding.
pub enum LizardBreeder {
    Order(order::OrderBreeder),
    Assignment(Box<assignment::MatchingBreeder>),
}

impl Breeding for Ring {
    type Gene = u32;
    type Breeder = LizardBreeder;

    fn breeding_params() -> Vec<Param> {
        vec![
            encoding(),
            Param::new("crossover", Kind::Choice(&["pmx", "order"]), "how two orders are combined")
                .default("pmx")
                .when("encoding", ORDER),
            Param::new("mutation", Kind::Choice(Moves::NAMES), "how a mutation rearranges presses")
                .default("mixed")
                .when("encoding", ORDER),
            window(),
            Param::default_for("population", 16),
            Param::default_for("replacement", "steady-state"),
            Param::default_for("tournament", 2),
            Param::default_for("crossover_rate", 0.5),
            Param::default_for("restart", 5_000),
        ]
    }

    fn breeding_energy(params: &Params) -> Energy {
        energy(params)
    }

    fn genome_length(&self) -> usize {
        self.steps
    }

    fn breeder(&self, params: &Params) -> LizardBreeder {
        match uses_assignments(params)
            .then(|| assignment::MatchingBreeder::new(&RingGraph::new(self)))
            .flatten()
        {
            Some(breeder) => LizardBreeder::Assignment(Box::new(breeder)),
            None => {
                let crossover = match params.text("crossover") {
                    Some("order") => order::PressCrossover::Order,
                    _ => order::PressCrossover::PartiallyMapped,
                };
                LizardBreeder::Order(order::OrderBreeder::new(
                    self,
                    crossover,
                    self.moves(params, "mutation"),
                ))
            }
        }
    }

    fn genome(&self, breeder: &mut LizardBreeder, rng: &mut Rng) -> Vec<u32> {
        match breeder {
            LizardBreeder::Order(_) => order::OrderBreeder::genome(self, rng),
            LizardBreeder::Assignment(breeder) => breeder.genome(rng),
        }
    }

    #[inline]
    fn cross(
        &self,
        breeder: &mut LizardBreeder,
        parents: [&[u32]; 2],
        child: &mut [u32],
        rng: &mut Rng,
    ) {
        match breeder {
            LizardBreeder::Order(breeder) => breeder.cross(parents, child, rng),
            LizardBreeder::Assignment(breeder) => breeder.cross(parents, child, rng),
        }
    }

    #[inline]
    fn mutate(&self, breeder: &mut LizardBreeder, genome: &mut [u32], rng: &mut Rng) {
        match breeder {
            LizardBreeder::Order(breeder) => breeder.mutate(genome, rng),
            LizardBreeder::Assignment(breeder) => breeder.mutate(genome, rng),
        }
    }

    fn decode(&self, breeder: &mut LizardBreeder, genome: &[u32]) -> Vec<u32> {
        match breeder {
            LizardBreeder::Order(_) => genome.to_vec(),
            LizardBreeder::Assignment(breeder) => breeder.order(genome),
        }
    }

    #[inline]
    fn fitness(&self, breeder: &mut LizardBreeder, genome: &[u32]) -> i64 {
        match breeder {
            LizardBreeder::Order(breeder) => breeder.cost(self, genome),
            LizardBreeder::Assignment(breeder) => breeder.energy(genome),
        }
    }
}

/// A partial solution of backtracking in the chosen encoding.
pub enum LizardNode {
    Order(order::PrefixNode),
    Assignment(Box<assignment::MatchingNode>),
}

impl Tree for Ring {
    type Node = LizardNode;

    fn tree_params() -> Vec<Param> {
        vec![encoding()]
    }

    fn check_tree(&self, params: &Params) -> Result<(), Invalid> {
        if uses_assignments(params) && self.steps.saturating_mul(self.switches.len()) > MAX_ARCS {
            let message = format!("steps times switches exceed {MAX_ARCS}; use \"order\"");
            return Err(Invalid::new("encoding", message));
        }
        Ok(())
    }

    fn root(&self, params: &Params, pruning: bool) -> LizardNode {
        if uses_assignments(params) {
            LizardNode::Assignment(Box::new(assignment::MatchingNode::root(self, pruning)))
        } else {
            LizardNode::Order(order::PrefixNode::root(self, pruning))
        }
    }

    #[inline]
    fn branches(&self, node: &LizardNode, ranked: bool, out: &mut Vec<Branch>) {
        match node {
            LizardNode::Order(node) => node.branches(ranked, out),
            LizardNode::Assignment(node) => node.branches(out),
        }
    }

    #[inline]
    fn descend(&self, node: &mut LizardNode, choice: u32) {
        match node {
            LizardNode::Order(node) => node.descend(choice),
            LizardNode::Assignment(node) => node.descend(choice),
        }
    }

    #[inline]
    fn ascend(&self, node: &mut LizardNode, choice: u32) {
        match node {
            LizardNode::Order(node) => node.ascend(choice),
            LizardNode::Assignment(node) => node.ascend(),
        }
    }

    #[inline]
    fn is_solution(&self, node: &LizardNode) -> bool {
        match node {
            LizardNode::Order(node) => node.is_solution(),
            LizardNode::Assignment(node) => node.is_solution(),
        }
    }

    fn complete(&self, node: &LizardNode) -> Vec<u32> {
        match node {
            LizardNode::Order(node) => node.complete(),
            LizardNode::Assignment(node) => node.complete(),
        }
    }
}
