//! Satisfiability: give each variable a truth value so that every clause has a true literal. The
//! cost of an assignment is the number of clauses that it leaves unsatisfied.
//!
//! This file defines the instance. `dimacs` reads and writes formulas, and `generate` draws them.
//! `tree` serves backtracking, with `propagation` and `look_ahead`. `breeding` serves the genetic
//! algorithm, and `local` annealing and tabu search, with the incremental counts in `flips`.

mod breeding;
mod dimacs;
mod flips;
mod generate;
mod local;
mod look_ahead;
mod propagation;
mod tree;

use std::sync::OnceLock;

use super::lists::Lists;
use super::scanner::{shown, whole};
use super::searches::is_quickly_solved;
use super::solutions::words;
use super::source::{self, ReadOrGenerate, digest};
use crate::{Checkable, Instance, Invalid, Kind, Param, Params, Problem, Rng};

const MOST_VARIABLES: usize = 5_000_000;

/// A variable `v`, counted from 0, as `2 * v`, or its negation as `2 * v + 1`. So `literal / 2` is
/// the variable, and `literal ^ 1` is the opposite literal.
type Literal = u32;

/// Converts a DIMACS literal, which counts from 1 and is negative if negated.
fn literal_of(number: i64) -> Literal {
    2 * (number.unsigned_abs() as u32 - 1) + u32::from(number < 0)
}

/// Converts a literal to its DIMACS number.
fn number_of(literal: Literal) -> i64 {
    let variable = i64::from(literal / 2) + 1;
    if literal % 2 == 1 { -variable } else { variable }
}

#[inline]
fn holds(literal: Literal, values: &[bool]) -> bool {
    values[literal as usize / 2] != (literal % 2 == 1)
}

/// A formula in conjunctive normal form. A solution has the value of each variable.
pub struct Sat {
    variables: usize,
    /// The clauses, without tautologies. No variable occurs twice in a clause.
    clauses: Lists<Literal>,
    /// Whether the formula's file departs from strict DIMACS, which external programs may not
    /// accept.
    is_irregular: bool,
    /// For each literal, the numbers of the clauses that contain it. It is built on first use.
    occurrences: OnceLock<Lists>,
    /// Whether a solution is known to exist: it was planted, or a short search finds one.
    is_known_solvable: OnceLock<bool>,
}

impl Sat {
    fn new(variables: usize) -> Self {
        Self {
            variables,
            clauses: Lists::new(),
            is_irregular: false,
            occurrences: OnceLock::new(),
            is_known_solvable: OnceLock::new(),
        }
    }

    /// Adds `clause` without its repeated literals, unless it is a tautology. Leaves `clause`
    /// empty.
    fn add_clause(&mut self, clause: &mut Vec<Literal>) {
        clause.sort_unstable();
        clause.dedup();
        // After sorting, a literal and its negation are adjacent.
        if clause.windows(2).all(|pair| pair[0] / 2 != pair[1] / 2) {
            self.clauses.push(clause);
        }
        clause.clear();
    }

    /// The number of variables.
    pub fn variables(&self) -> usize {
        self.variables
    }

    /// The literals of each clause, as DIMACS numbers them: from 1, and negative if negated.
    pub fn clauses(&self) -> impl Iterator<Item = impl Iterator<Item = i64>> {
        self.clauses.iter().map(|clause| clause.iter().copied().map(number_of))
    }

    #[inline]
    fn occurrences(&self) -> &Lists {
        self.occurrences.get_or_init(|| {
            let numbered = (0..).zip(self.clauses.iter());
            let pairs = numbered
                .flat_map(|(number, clause)| clause.iter().map(move |&literal| (literal, number)));
            Lists::group(2 * self.variables, pairs)
        })
    }

    fn unsatisfied(&self, values: &[bool]) -> i64 {
        let fails = |clause: &&[Literal]| !clause.iter().any(|&literal| holds(literal, values));
        self.clauses.iter().filter(fails).count() as i64
    }

    fn random_values(&self, rng: &mut Rng) -> Vec<bool> {
        (0..self.variables).map(|_| rng.below(2) == 1).collect()
    }
}

impl Problem for Sat {
    const KIND: &'static str = "sat";
    const ABOUT: &'static str = "satisfy every clause of a formula";
    const GENERATES: Option<&'static str> = Some("instances");
    const SIZE_FEATURE: Option<&'static str> = Some("size");

    type Solution = Vec<bool>;
    type Cost = i64;

    fn params() -> Vec<Param> {
        let size =
            Param::new("size", Kind::Int(1, MOST_VARIABLES as i64), "variables").default(100);
        [source::params(&["cnf", "dimacs"], generate::NAMES, size), generate::params()].concat()
    }

    fn instances(params: &Params, seed: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        source::instances(params, seed)
    }

    fn identity(&self) -> String {
        let numbers = self.clauses().flat_map(|clause| clause.chain([0]));
        digest([self.variables as i64].into_iter().chain(numbers).map(|number| number as u64))
    }

    fn facts(&self) -> Vec<(&'static str, i64)> {
        vec![("size", self.variables as i64)]
    }

    fn size(&self) -> Option<f64> {
        Some(self.variables as f64)
    }

    fn cost(&self, values: &Vec<bool>) -> i64 {
        self.unsatisfied(values)
    }

    fn target(&self) -> Option<i64> {
        Some(0)
    }

    fn describe(&self, values: &Vec<bool>) -> String {
        words((1i64..).zip(values).map(|(number, &value)| if value { number } else { -number }))
    }
}

impl ReadOrGenerate for Sat {
    fn read_all(params: &Params) -> Result<Vec<Instance<Self>>, Invalid> {
        source::from_files(params, dimacs::read)
    }

    /// Estimates the literals in a generated formula, by which its size is limited.
    fn numbers(params: &Params, size: usize) -> f64 {
        size as f64 * params.number("ratio").unwrap_or(0.0) * params.number("width").unwrap_or(0.0)
    }

    fn generate(params: &Params, size: usize, rng: &mut Rng) -> Result<Self, Invalid> {
        generate::instance(params, size, rng)
    }
}

impl Checkable for Sat {
    const EXTENSION: Option<&'static str> = Some("cnf");

    fn to_file(&self) -> String {
        dimacs::write(self)
    }

    fn is_irregular(&self) -> bool {
        self.is_irregular
    }

    /// Parses a list of DIMACS literals. It may omit variables whose value does not matter, as SAT
    /// solvers do. Those variables are set to false.
    fn parse_solution(&self, text: &str) -> Result<Vec<bool>, String> {
        let mut given = vec![None; self.variables];
        // SAT solvers end the list with a 0.
        for word in text.trim_end().trim_end_matches(" 0").split_whitespace() {
            let is_variable =
                |number: &i64| (1..=self.variables as u64).contains(&number.unsigned_abs());
            let Some(number) = whole(word).filter(is_variable) else {
                return Err(format!(
                    "has `{}`, but its variables go from 1 to {}",
                    shown(word),
                    self.variables
                ));
            };
            if given[number.unsigned_abs() as usize - 1].replace(number > 0).is_some() {
                return Err(format!("has variable {} twice", number.abs()));
            }
        }
        let value = |literal: &Literal| {
            given[*literal as usize / 2].map(|is_true| is_true != (literal % 2 == 1))
        };
        let unsatisfied = self
            .clauses
            .iter()
            .filter(|clause| !clause.iter().any(|literal| value(literal) == Some(true)));
        match unsatisfied.flatten().find(|literal| value(literal).is_none()) {
            Some(literal) => {
                Err(format!("lacks variable {}, which a clause needs", literal / 2 + 1))
            }
            None => Ok(given.into_iter().map(|value| value == Some(true)).collect()),
        }
    }

    fn is_known_solvable(&self) -> bool {
        // The search is a walk at the constant temperature 1.
        *self.is_known_solvable.get_or_init(|| is_quickly_solved(self, 1.0))
    }
}
