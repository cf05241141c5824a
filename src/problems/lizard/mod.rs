//! The lizard puzzle from Timelapse: order the presses so that the lizard lands on every step of
//! a ring exactly once.

mod assignment;
mod count;
mod encodings;
mod exposed;
mod generate;
mod instances;
mod order;
mod ring;
mod ring_file;
mod solve;

pub use count::count;
pub use ring::Ring;
pub use solve::{Answer, solve};

use crate::model::{Figure, Instance, Invalid, Param, Params, Problem, Value};

impl Problem for Ring {
    const KIND: &'static str = "lizard";
    const ABOUT: &'static str = "land on every step of a ring exactly once";
    const GENERATES: Option<&'static str> = Some("instances");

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
        let presses = self.parse_presses(solution).ok()?;
        Some(Figure::Ring { steps: self.steps, path: self.landings(&presses).collect() })
    }
}

#[cfg(test)]
mod tests;
