//! Graph colouring: give each vertex one of a fixed number of colours, so that no edge joins two
//! vertices of the same colour. Such an edge is a *clash*, and the cost is the number of clashes.
//!
//! This file defines the instance. `dimacs` reads and writes graphs, and `generate` draws them.
//! `tree` serves backtracking, `breeding` the genetic algorithm, and `local` annealing and tabu
//! search, with the incremental counts in `conflicts`.

mod breeding;
mod conflicts;
mod dimacs;
mod generate;
mod local;
mod tree;

use std::sync::OnceLock;

use super::lists::Lists;
use super::searches::is_quickly_solved;
use super::solutions::{from_one, read_numbers};
use super::source::{self, ReadOrGenerate, digest};
use crate::{BestKnown, Checkable, Instance, Invalid, Kind, Param, Params, Problem, Rng};

const MOST_VERTICES: usize = 1_000_000;
/// The limit on vertices times colours. The searches keep a few numbers for each such pair.
const MOST_PAIRS: usize = 1 << 25;

/// The two vertices of an edge, the lower one first.
type GraphEdge = [u32; 2];

/// A graph and a number of colours. A solution has the colour of each vertex, from 0.
pub struct Colouring {
    colour_count: usize,
    /// The neighbours of each vertex, in ascending order.
    neighbours: Lists,
    /// Whether the graph's file is binary or has self-loops, which external programs may not
    /// accept.
    is_irregular: bool,
    /// Whether a colouring without clashes is known to exist: it was planted, or a short search
    /// finds one.
    is_known_solvable: OnceLock<bool>,
}

impl Colouring {
    /// Builds an instance from `edges`, which must be sorted and free of duplicates.
    fn new(vertices: usize, edges: &[GraphEdge], colours: usize) -> Result<Self, String> {
        if vertices * colours > MOST_PAIRS {
            return Err(format!(
                "{vertices} vertices times {colours} colours are over the limit of {MOST_PAIRS}; \
                 use fewer"
            ));
        }
        let neighbours = Lists::group(vertices, edges.iter().flat_map(|&[a, b]| [(a, b), (b, a)]));
        Ok(Self {
            colour_count: colours,
            neighbours,
            is_irregular: false,
            is_known_solvable: OnceLock::new(),
        })
    }

    /// The number of vertices.
    pub fn vertices(&self) -> usize {
        self.neighbours.count()
    }

    /// The number of colours.
    pub fn colours(&self) -> usize {
        self.colour_count
    }

    /// The vertices that share an edge with `vertex`, all counted from 0.
    #[inline]
    pub fn neighbours(&self, vertex: u32) -> &[u32] {
        self.neighbours.of(vertex)
    }

    fn edges(&self) -> impl Iterator<Item = GraphEdge> {
        (0..).zip(self.neighbours.iter()).flat_map(|(low, others)| {
            others.iter().filter(move |&&high| low < high).map(move |&high| [low, high])
        })
    }

    fn clashes(&self, colours: &[u32]) -> i64 {
        self.edges().filter(|&[a, b]| colours[a as usize] == colours[b as usize]).count() as i64
    }

    fn random_colours(&self, rng: &mut Rng) -> Vec<u32> {
        (0..self.vertices()).map(|_| rng.below(self.colour_count) as u32).collect()
    }
}

impl Problem for Colouring {
    const KIND: &'static str = "colouring";
    const ALIASES: &'static [&'static str] = &["coloring"];
    const ABOUT: &'static str = "colour a graph so that no edge joins two vertices of one colour";
    const GENERATES: Option<&'static str> = Some("instances");
    const SIZE_FEATURE: Option<&'static str> = Some("size");

    type Solution = Vec<u32>;
    type Cost = i64;

    fn params() -> Vec<Param> {
        let size = Param::new("size", Kind::Int(1, generate::LARGEST), "vertices").default(100);
        let counts = || Kind::IntOr(1, MOST_VERTICES as i64, "best-known");
        let mut params = source::params(&["col", "col.b"], generate::NAMES, size);
        params.extend([
            // With an empty list, `when` means that `generate` has any value.
            Param::new("density", Kind::Float(0.0, 1.0), "the chance of each possible edge")
                .default(0.5)
                .when("generate", &[]),
            Param::new(
                "colours",
                counts(),
                "the number of colours, or each graph's `best_known` number",
            ),
            Param::new("colors", counts(), "another spelling of `colours`").without("colours"),
        ]);
        params
    }

    fn instances(params: &Params, seed: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        source::instances(params, seed)
    }

    fn identity(&self) -> String {
        format!("{} {}", self.colour_count, self.seed_identity())
    }

    /// Leaves out the number of colours, so that a graph gets the same seeds with any number.
    fn seed_identity(&self) -> String {
        digest([self.vertices() as u64].into_iter().chain(self.edges().flatten().map(u64::from)))
    }

    fn facts(&self) -> Vec<(&'static str, i64)> {
        vec![("size", self.vertices() as i64), ("colours", self.colour_count as i64)]
    }

    fn size(&self) -> Option<f64> {
        Some(self.vertices() as f64)
    }

    fn cost(&self, colours: &Vec<u32>) -> i64 {
        self.clashes(colours)
    }

    fn target(&self) -> Option<i64> {
        Some(0)
    }

    /// Returns the relative gap between this instance's number of colours and `best_known`, the
    /// fewest that are known to suffice. Only a solution without clashes has a gap.
    fn gap(&self, cost: f64, best_known: f64) -> Option<f64> {
        (cost == 0.0).then(|| (self.colour_count as f64 - best_known) / best_known)
    }

    fn describe(&self, colours: &Vec<u32>) -> String {
        from_one(colours)
    }
}

/// Reads the parameter `colours` or `colors`. `None` stands for `"best-known"`, with which each
/// graph gets its best known number of colours.
fn colours_of(params: &Params) -> Result<Option<usize>, Invalid> {
    let keys = ["colours", "colors"];
    match keys.iter().find_map(|key| params.count(key)) {
        None if keys.iter().all(|key| params.text(key).is_none()) => Err(Invalid::new(
            "kind",
            "it has no number of colours; add `colours = 5`, say, or `colours = \"best-known\"`",
        )),
        count => Ok(count.map(|count| count as usize)),
    }
}

impl ReadOrGenerate for Colouring {
    fn read_all(params: &Params) -> Result<Vec<Instance<Self>>, Invalid> {
        let (colours, table) = (colours_of(params)?, BestKnown::of(params)?);
        source::from_files(params, |file| {
            let is_count =
                |value: &f64| value.fract() == 0.0 && (1.0..=MOST_VERTICES as f64).contains(value);
            let known = || table.as_ref()?.value(file.name()).filter(is_count);
            let colours = colours.or_else(|| known().map(|value| value as usize)).ok_or(
                "no best known number of colours is given for it; list one in a `best_known` file",
            )?;
            dimacs::read(file, colours)
        })
    }

    fn numbers(params: &Params, size: usize) -> f64 {
        // This estimate limits the size of generated graphs. Even a sparse graph takes a random
        // draw for each pair of vertices, so the density counts as at least 0.1.
        (size * size) as f64 * params.number("density").unwrap_or(1.0).max(0.1)
    }

    fn generate(params: &Params, size: usize, rng: &mut Rng) -> Result<Self, Invalid> {
        let unknown = "a generated graph has no best known number of colours; give a number";
        let colours = colours_of(params)?.ok_or_else(|| Invalid::new("colours", unknown))?;
        generate::instance(params, size, colours, rng).map_err(|why| Invalid::new("colours", why))
    }
}

impl Checkable for Colouring {
    const EXTENSION: Option<&'static str> = Some("col");

    fn to_file(&self) -> String {
        dimacs::write(self)
    }

    fn is_irregular(&self) -> bool {
        self.is_irregular
    }

    fn parse_solution(&self, text: &str) -> Result<Vec<u32>, String> {
        read_numbers(text, self.vertices(), self.colour_count)
    }

    fn is_known_solvable(&self) -> bool {
        // The search is a walk at a constant temperature: half of this problem's unit of
        // temperature.
        *self.is_known_solvable.get_or_init(|| is_quickly_solved(self, 0.5))
    }
}
