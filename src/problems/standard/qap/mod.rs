//! The quadratic assignment problem: give each facility a location, so as to minimise the sum, over
//! all pairs of facilities, of their flow times the distance between their locations.
//!
//! This file defines the instance. `qaplib` reads and writes instances, and `generate` draws them.
//! `tree` serves backtracking, `walk` annealing, `tabu` tabu search, and `breeding` the genetic
//! algorithm. `layout` computes the change in cost from a swap for all of them.

mod breeding;
mod generate;
mod layout;
mod qaplib;
mod tabu;
mod tree;
mod walk;

use std::sync::OnceLock;

use self::layout::DeltaTerm;
use super::solutions::{from_one, read_permutation};
use super::source::{self, ReadOrGenerate, digest};
use crate::{Checkable, Instance, Invalid, Kind, Metric, Param, Params, Problem, Rng};

/// The most facilities in an instance.
const LARGEST: usize = 1_000;

/// An instance of the quadratic assignment problem. A solution gives the location of each
/// facility, from 0.
pub struct Qap {
    size: usize,
    /// The flows between facilities (QAPLIB's matrix A), row by row.
    flows: Vec<i64>,
    /// The distances between locations (matrix B), row by row.
    distances: Vec<i64>,
    /// The best known cost, if the file has one on its first line.
    stated_cost: Option<i64>,
    /// Both matrices in the form that makes swaps quick to evaluate. They are built on first use.
    terms: OnceLock<Vec<DeltaTerm>>,
}

impl Qap {
    fn new(size: usize, flows: Vec<i64>, distances: Vec<i64>) -> Self {
        Self { size, flows, distances, stated_cost: None, terms: OnceLock::new() }
    }

    /// The number of facilities, and of locations.
    pub fn facilities(&self) -> usize {
        self.size
    }

    /// The entry of the first matrix for two facilities.
    #[inline]
    pub fn flow(&self, from: usize, to: usize) -> i64 {
        self.flows[from * self.size + to]
    }

    /// The entry of the second matrix for two locations.
    #[inline]
    pub fn distance(&self, from: u32, to: u32) -> i64 {
        self.distances[from as usize * self.size + to as usize]
    }

    /// Computes the cost of an assignment in full.
    fn full_cost(&self, locations: &[u32]) -> i64 {
        let of_row = |(flows, &from): (&[i64], &u32)| {
            flows
                .iter()
                .zip(locations)
                .map(|(flow, &to)| flow * self.distance(from, to))
                .sum::<i64>()
        };
        self.flows.chunks_exact(self.size).zip(locations).map(of_row).sum()
    }

    /// Returns the number of possible swaps, which is the number of pairs of facilities.
    fn swaps(&self) -> usize {
        self.size * (self.size - 1) / 2
    }
}

impl Problem for Qap {
    const KIND: &'static str = "qap";
    const ABOUT: &'static str = "place facilities so that flows travel the least distance";
    const GENERATES: Option<&'static str> = Some("instances");
    const SIZE_FEATURE: Option<&'static str> = Some("size");

    type Solution = Vec<u32>;
    type Cost = i64;

    fn params() -> Vec<Param> {
        let size = Param::new("size", Kind::Int(2, LARGEST as i64), "facilities").default(30);
        source::params(&["dat", "qap"], generate::NAMES, size)
    }

    fn declared_metrics() -> Vec<Metric> {
        vec![Metric::proved_optimal()]
    }

    fn instances(params: &Params, seed: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        source::instances(params, seed)
    }

    fn identity(&self) -> String {
        digest(self.flows.iter().chain(&self.distances).map(|&entry| entry as u64))
    }

    fn facts(&self) -> Vec<(&'static str, i64)> {
        vec![("size", self.size as i64)]
    }

    fn size(&self) -> Option<f64> {
        Some(self.size as f64)
    }

    fn cost(&self, locations: &Vec<u32>) -> i64 {
        self.full_cost(locations)
    }

    /// A zero in the file stands for a cost that is not known.
    fn best_known(&self) -> Option<f64> {
        self.stated_cost.filter(|&cost| cost > 0).map(|cost| cost as f64)
    }

    fn describe(&self, locations: &Vec<u32>) -> String {
        from_one(locations)
    }
}

impl ReadOrGenerate for Qap {
    fn read_all(params: &Params) -> Result<Vec<Instance<Self>>, Invalid> {
        source::from_files(params, |file| qaplib::read(&file.text()?))
    }

    fn numbers(_: &Params, size: usize) -> f64 {
        (2 * size * size) as f64
    }

    fn generate(params: &Params, size: usize, rng: &mut Rng) -> Result<Self, Invalid> {
        Ok(generate::instance(params, size, rng))
    }
}

impl Checkable for Qap {
    const EXTENSION: Option<&'static str> = Some("dat");

    fn is_irregular(&self) -> bool {
        self.stated_cost.is_some()
    }

    fn to_file(&self) -> String {
        qaplib::write(self)
    }

    fn parse_solution(&self, text: &str) -> Result<Vec<u32>, String> {
        read_permutation(text, self.size)
    }
}
