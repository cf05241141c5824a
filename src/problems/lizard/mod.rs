//! The lizard puzzle from Timelapse: order the presses so that the lizard lands on every step of
//! a ring exactly once.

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

    /// The switch of each press.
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
    /// The steps on which the presses of a `solution` column land.
    fn path(&self, solution: &str) -> Option<Vec<usize>> {
        Some(self.landings(&self.parse_presses(solution).ok()?).collect())
    }
}

#[cfg(test)]
mod tests;
