//! The capabilities that the puzzle offers to the general solvers, in either encoding.

use super::assignment::{self, Graph, MAX_ARCS, Search};
use super::{Ring, order};
use crate::model::{
    Attributes, Branch, Breeding, Budget, Candidates, Energy, Invalid, Kind, Neighbours, Param,
    Params, Problem, Tree,
};
use crate::operators::sequence::Moves;
use crate::rng::Rng;

const ORDER: &[&str] = &["order"];

fn encoding() -> Param {
    let help = "search the order of presses, or the switch pressed on each step";
    Param::new("encoding", Kind::Choice(&["order", "assignment"]), help).default("order")
}

fn window() -> Param {
    let help = "the longest stretch of presses that a move changes";
    Param::new("window", Kind::Int(2, 1_000_000), help).default(6).when("encoding", ORDER)
}

fn assigns(params: &Params) -> bool {
    params.text("encoding") == Some("assignment")
}

fn energy(params: &Params) -> Energy {
    if assigns(params) { Energy::Proxy } else { Energy::Cost }
}

fn chosen_window(params: &Params) -> usize {
    params.count("window").unwrap_or(8) as usize
}

impl Ring {
    fn moves(&self, params: &Params, key: &str) -> Moves {
        Moves::new(params.text(key).unwrap_or("mixed"), chosen_window(params), self.presses())
    }
}

/// A ring without a perfect matching has no assignments, and is searched by order instead.
pub enum Walk {
    Small(Box<order::SmallWalk>),
    Order(order::Walk),
    Assignment(Box<Search>),
}

impl Neighbours for Ring {
    type Walk = Walk;

    fn walk_params() -> Vec<Param> {
        vec![
            encoding(),
            Param::new(
                "neighbourhood",
                Kind::Choice(Moves::NAMES),
                "what a move does to a stretch",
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

    fn walk(&self, params: &Params, _: Budget, rng: &mut Rng) -> Walk {
        let search = assigns(params).then(|| Search::new(&Graph::new(self), 1, rng)).flatten();
        let moves = self.moves(params, "neighbourhood");
        match search {
            Some(search) => Walk::Assignment(Box::new(search)),
            None if order::SmallWalk::suits(self, chosen_window(params)) => {
                Walk::Small(Box::new(order::SmallWalk::new(self, &moves, rng)))
            }
            None => Walk::Order(order::Walk::new(self, moves, rng)),
        }
    }

    fn energy(&self, walk: &Walk) -> i64 {
        match walk {
            Walk::Assignment(search) => search.energy(),
            _ => self.cost(&self.current(walk)),
        }
    }

    #[inline]
    fn propose(&self, walk: &mut Walk, rng: &mut Rng) -> i64 {
        match walk {
            Walk::Small(walk) => walk.propose(rng),
            Walk::Order(walk) => walk.propose(rng),
            Walk::Assignment(search) => search.propose(rng),
        }
    }

    #[inline]
    fn settle(&self, walk: &mut Walk, accepted: bool) {
        match walk {
            Walk::Small(walk) => walk.settle(accepted),
            Walk::Order(walk) => walk.settle(accepted),
            Walk::Assignment(search) => search.settle(accepted),
        }
    }

    fn current(&self, walk: &Walk) -> Vec<u32> {
        match walk {
            Walk::Small(walk) => walk.presses(),
            Walk::Order(walk) => walk.presses.clone(),
            Walk::Assignment(search) => search.order(),
        }
    }
}

/// Only on orders: a move on an assignment is a cycle, and those are too many to list.
impl Attributes for Ring {
    type Position = order::Position;

    fn attribute_count(&self) -> usize {
        self.presses()
    }

    fn random_solution(&self, rng: &mut Rng) -> Vec<u32> {
        order::random_order(self, rng)
    }

    fn position(&self, _: &Params, presses: &Vec<u32>) -> order::Position {
        order::Position::new(self, presses)
    }

    fn solution_of(&self, position: &order::Position) -> Vec<u32> {
        position.presses.clone()
    }

    fn cost_of(&self, position: &order::Position) -> i64 {
        position.cost
    }

    fn evaluations_per_iteration(&self) -> u64 {
        order::exchange_count(self.presses())
    }

    fn list_moves(&self, position: &order::Position, moves: &mut Candidates<i64>, _: &mut Rng) {
        position.list_moves(moves);
    }

    fn make_move(&self, position: &mut order::Position, choice: u32) -> [usize; 2] {
        position.make_move(choice)
    }

    fn tenure(&self, _: &order::Position, rng: &mut Rng) -> f64 {
        (2 + rng.below(3)) as f64
    }
}

pub enum Breeder {
    Order(order::Breeder),
    Assignment(Box<assignment::Breeder>),
}

impl Breeding for Ring {
    type Gene = u32;
    type Breeder = Breeder;

    fn breeding_params() -> Vec<Param> {
        vec![
            encoding(),
            Param::new("crossover", Kind::Choice(&["pmx", "order"]), "how two orders are combined")
                .default("pmx")
                .when("encoding", ORDER),
            Param::new("mutation", Kind::Choice(Moves::NAMES), "what a mutation does to a stretch")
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

    fn breeder(&self, params: &Params) -> Breeder {
        match assigns(params).then(|| assignment::Breeder::new(&Graph::new(self))).flatten() {
            Some(breeder) => Breeder::Assignment(Box::new(breeder)),
            None => {
                let crossover = match params.text("crossover") {
                    Some("order") => order::Crossover::Order,
                    _ => order::Crossover::PartiallyMapped,
                };
                Breeder::Order(order::Breeder::new(self, crossover, self.moves(params, "mutation")))
            }
        }
    }

    fn genome(&self, breeder: &mut Breeder, rng: &mut Rng) -> Vec<u32> {
        match breeder {
            Breeder::Order(_) => order::Breeder::genome(self, rng),
            Breeder::Assignment(breeder) => breeder.genome(rng),
        }
    }

    #[inline]
    fn cross(&self, breeder: &mut Breeder, parents: [&[u32]; 2], child: &mut [u32], rng: &mut Rng) {
        match breeder {
            Breeder::Order(breeder) => breeder.cross(parents, child, rng),
            Breeder::Assignment(breeder) => breeder.cross(parents, child, rng),
        }
    }

    #[inline]
    fn mutate(&self, breeder: &mut Breeder, genome: &mut [u32], rng: &mut Rng) {
        match breeder {
            Breeder::Order(breeder) => breeder.mutate(genome, rng),
            Breeder::Assignment(breeder) => breeder.mutate(genome, rng),
        }
    }

    fn decode(&self, breeder: &mut Breeder, genome: &[u32]) -> Vec<u32> {
        match breeder {
            Breeder::Order(_) => genome.to_vec(),
            Breeder::Assignment(breeder) => breeder.order(genome),
        }
    }

    #[inline]
    fn fitness(&self, breeder: &mut Breeder, genome: &[u32]) -> i64 {
        match breeder {
            Breeder::Order(breeder) => breeder.cost(self, genome),
            Breeder::Assignment(breeder) => breeder.energy(genome),
        }
    }
}

pub enum Node {
    Order(order::Node),
    Assignment(Box<assignment::Node>),
}

impl Tree for Ring {
    type Node = Node;

    fn tree_params() -> Vec<Param> {
        vec![encoding()]
    }

    fn check_tree(&self, params: &Params) -> Result<(), Invalid> {
        if assigns(params) && self.steps.saturating_mul(self.switches.len()) > MAX_ARCS {
            let message = format!("steps times switches exceed {MAX_ARCS}; use \"order\"");
            return Err(Invalid::new("encoding", message));
        }
        Ok(())
    }

    fn root(&self, params: &Params, pruning: bool) -> Node {
        if assigns(params) {
            Node::Assignment(Box::new(assignment::Node::root(self, pruning)))
        } else {
            Node::Order(order::Node::root(self, pruning))
        }
    }

    #[inline]
    fn branches(&self, node: &Node, ranked: bool, out: &mut Vec<Branch>) {
        match node {
            Node::Order(node) => node.branches(ranked, out),
            Node::Assignment(node) => node.branches(out),
        }
    }

    #[inline]
    fn descend(&self, node: &mut Node, choice: u32) {
        match node {
            Node::Order(node) => node.descend(choice),
            Node::Assignment(node) => node.descend(choice),
        }
    }

    #[inline]
    fn ascend(&self, node: &mut Node, choice: u32) {
        match node {
            Node::Order(node) => node.ascend(choice),
            Node::Assignment(node) => node.ascend(),
        }
    }

    #[inline]
    fn is_solution(&self, node: &Node) -> bool {
        match node {
            Node::Order(node) => node.is_solution(),
            Node::Assignment(node) => node.is_solution(),
        }
    }

    fn complete(&self, node: &Node) -> Vec<u32> {
        match node {
            Node::Order(node) => node.complete(),
            Node::Assignment(node) => node.complete(),
        }
    }
}
