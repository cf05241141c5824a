//! The lizard puzzle from the game Timelapse, as a [`Problem`].
//!
//! A lizard starts on step 0 of a ring of steps. Each press of a switch moves it a fixed distance
//! around the ring, and each switch has a fixed number of uses. Landing on a step lights it. The
//! task is to order the presses so that the lizard lands on every step exactly once. The cost of an
//! order is the number of steps that it never lands on. See docs/lizard.md.
//!
//! - `ring` defines one puzzle. Read it first.
//! - `instances` makes the rings of an experiment, with `generate` and `ring_file`.
//! - `encodings` connects the general solvers to the two representations, `order` and `assignment`.
//! - `solve` and `count` serve the commands `lizard solve` and `lizard count`.
//! - `exposed` checks the answers of other programs, and `drawing` draws a solution.

mod assignment;
mod count;
mod drawing;
mod encodings;
mod exposed;
mod generate;
mod instances;
mod order;
mod ring;
mod ring_file;
mod solve;

pub use count::count;
pub use drawing::pyramid;
pub use ring::Ring;
pub use solve::{Answer, solve};

use crate::model::{Figure, Instance, Invalid, Param, Params, Problem, Value};

impl Problem for Ring {
    const KIND: &'static str = "lizard";
    const ABOUT: &'static str = "land on every step of a ring exactly once";
    const GENERATES: Option<&'static str> = Some("instances");
    const SIZE_FEATURE: Option<&'static str> = Some("ring");

    /// For each press in order, the index of the switch that is pressed.
    type Solution = Vec<u32>;
    type Cost = i64;

    fn params() -> Vec<Param> {
        instances::params()
    }

    fn instances(params: &Params, seed: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        instances::make(params, seed)
    }

    fn identity(&self) -> String {
        let [left, right] = self.sides();
        format!("{};{left};{right};{}", self.steps, self.start_lit)
    }

    fn features(&self) -> Vec<(&'static str, Value)> {
        let [left, right] = self.sides();
        vec![
            ("ring", Value::Int(self.steps as i64)),
            ("left", left.as_str().into()),
            ("right", right.as_str().into()),
            ("start_lit", self.start_lit.into()),
        ]
    }

    fn size(&self) -> Option<f64> {
        Some(self.steps as f64)
    }

    fn cost(&self, presses: &Vec<u32>) -> i64 {
        // On a small ring, the set of lit steps fits in one word.
        if self.steps <= u64::BITS as usize {
            let light = |lit: u64, step: usize| lit | 1 << step;
            let lit = self.landings(presses).fold(self.start_lit.into(), light);
            return self.steps as i64 - i64::from(lit.count_ones());
        }
        let mut visited = vec![false; self.steps];
        visited[0] = self.start_lit;
        for step in self.landings(presses) {
            visited[step] = true;
        }
        visited.iter().filter(|&&visited| !visited).count() as i64
    }

    fn target(&self) -> Option<i64> {
        Some(0)
    }

    fn describe(&self, presses: &Vec<u32>) -> String {
        let mut text = String::with_capacity(3 * presses.len());
        for &switch in presses {
            text.push_str(&self.switches[switch as usize].name);
            text.push(' ');
        }
        text.pop();
        text
    }

    fn figure(&self, solution: &str) -> Option<Figure> {
        drawing::figure(self.steps, &self.path(solution)?)
    }

    fn sketch(&self, solution: &str) -> Option<String> {
        drawing::sketch(self.steps, &self.path(solution)?)
    }
}

impl Ring {
    /// Returns the step on which each press lands, for presses written as in `l1 r3 l2`.
    fn path(&self, solution: &str) -> Option<Vec<usize>> {
        Some(self.landings(&self.parse_presses(solution).ok()?).collect())
    }
}

#[cfg(test)]
mod tests;
