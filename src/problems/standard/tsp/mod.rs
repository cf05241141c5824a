//! The travelling salesman problem, symmetric or asymmetric: find the shortest round trip through
//! all cities.
//!
//! This file defines the instance, with `distances` and the neighbour lists of `nearest`. `tsplib`
//! reads and writes instances, `generate` draws them, and `drawing` plots a tour. `tree` and
//! `bounds` serve backtracking, `walk` and `chain` annealing, and `breeding` and `eax` the genetic algorithm.
//! They share the local search in `tour`, `moves` and `descent`.

mod bounds;
mod breeding;
mod chain;
mod descent;
mod distances;
mod drawing;
mod eax;
mod generate;
mod kd_tree;
mod moves;
mod nearest;
mod tour;
mod tree;
mod tsplib;
mod walk;

use std::sync::OnceLock;

use self::distances::{CityPoint, Distances};
use self::nearest::Nearest;
use super::solutions::{from_one, read_permutation};
use super::source::{self, ReadOrGenerate};
use crate::figure::Figure;
use crate::{Checkable, Instance, Invalid, Kind, Metric, Param, Params, Problem, Rng};

const FEWEST_CITIES: usize = 3;
const MOST_CITIES: usize = 200_000;
/// The most cities in an instance whose distances are a matrix, and not computed from coordinates.
const MOST_LISTED_CITIES: usize = 5_000;

/// An instance of the travelling salesman problem. A solution lists the cities, from 0.
pub struct Tsp {
    cities: usize,
    distances: Distances,
    /// Whether the instance is asymmetric: some distance differs from the distance back.
    is_directed: bool,
    /// Coordinates that serve only to draw the cities. It is empty unless the file has such data.
    display: Vec<CityPoint>,
    /// Each city's nearest neighbours, which are found on first use.
    nearest: OnceLock<Nearest>,
    /// Its near cities in all directions.
    surrounding: OnceLock<Nearest>,
}

impl Tsp {
    fn new(cities: usize, distances: Distances) -> Self {
        let is_directed = distances.are_directed();
        let (nearest, surrounding) = Default::default();
        Self { cities, distances, is_directed, display: Vec::new(), nearest, surrounding }
    }

    /// The number of cities.
    pub fn cities(&self) -> usize {
        self.cities
    }

    /// The distance from one city to another, both counted from 0.
    #[inline(always)]
    pub fn distance(&self, from: u32, to: u32) -> i64 {
        self.distances.between(from as usize, to as usize)
    }

    fn length(&self, order: &[u32]) -> i64 {
        let back = self.distance(order[order.len() - 1], order[0]);
        back + order.windows(2).map(|edge| self.distance(edge[0], edge[1])).sum::<i64>()
    }

    #[inline]
    fn nearest(&self) -> &Nearest {
        self.nearest.get_or_init(|| Nearest::of(self))
    }

    #[inline]
    fn surrounding(&self) -> &Nearest {
        self.surrounding.get_or_init(|| Nearest::surrounding(self))
    }
}

impl Problem for Tsp {
    const KIND: &'static str = "tsp";
    const ABOUT: &'static str = "the shortest round trip through all cities";
    const GENERATES: Option<&'static str> = Some("instances");
    const SIZE_FEATURE: Option<&'static str> = Some("size");

    type Solution = Vec<u32>;
    type Cost = i64;

    fn params() -> Vec<Param> {
        let sizes = Kind::Int(FEWEST_CITIES as i64, MOST_CITIES as i64);
        let size = Param::new("size", sizes, "cities").default(100);
        source::params(&["tsp", "atsp"], generate::NAMES, size)
    }

    fn declared_metrics() -> Vec<Metric> {
        vec![Metric::proved_optimal()]
    }

    fn instances(params: &Params, seed: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        source::instances(params, seed)
    }

    fn identity(&self) -> String {
        self.distances.digest()
    }

    fn facts(&self) -> Vec<(&'static str, i64)> {
        vec![("size", self.cities as i64)]
    }

    fn size(&self) -> Option<f64> {
        Some(self.cities as f64)
    }

    fn cost(&self, order: &Vec<u32>) -> i64 {
        self.length(order)
    }

    /// Writes the tour starting from city 1.
    fn describe(&self, order: &Vec<u32>) -> String {
        let (end, start) = order.split_at(order.iter().position(|&city| city == 0).unwrap_or(0));
        from_one(&[start, end].concat())
    }

    fn figure(&self, solution: &str) -> Option<Figure> {
        drawing::figure(self, &self.parse_solution(solution).ok()?)
    }
}

impl ReadOrGenerate for Tsp {
    fn read_all(params: &Params) -> Result<Vec<Instance<Self>>, Invalid> {
        source::from_files(params, |file| tsplib::read(&file.text()?))
    }

    /// Estimates the numbers in a generated instance, by which its size is limited: a row of
    /// distances or three coordinates for each city.
    fn numbers(params: &Params, size: usize) -> f64 {
        let per_city = if params.text("generate") == Some("asymmetric") { size } else { 3 };
        size as f64 * per_city as f64
    }

    fn generate(params: &Params, size: usize, rng: &mut Rng) -> Result<Self, Invalid> {
        generate::instance(params, size, rng)
    }
}

impl Checkable for Tsp {
    const EXTENSION: Option<&'static str> = Some("tsp");

    fn to_file(&self) -> String {
        tsplib::write(self)
    }

    fn parse_solution(&self, text: &str) -> Result<Vec<u32>, String> {
        read_permutation(text, self.cities)
    }
}
