//! A new solver on a real-valued problem, beside CMA-ES, run from code:
//! `cargo run --release --example evolution_strategy`

use std::ops::RangeInclusive;

use trialgrid::{
    Cmaes, Continuous, Error, Instance, Invalid, Kind, Param, Params, Problem, Registry, Solver,
    Trial,
};

/// The sum of squares in this many dimensions.
struct Sphere(u64);

impl Problem for Sphere {
    const KIND: &'static str = "sphere";
    const ABOUT: &'static str = "minimise a sum of squares";
    type Solution = Vec<f64>;
    type Cost = f64;

    fn params() -> Vec<Param> {
        vec![Param::new("dimensions", Kind::Int(1, 1000), "coordinates").default(10)]
    }
    fn instances(params: &Params, _seed: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        Ok(vec![Instance::new("sphere", Self(params.count("dimensions").unwrap_or(10)))])
    }
    fn identity(&self) -> String {
        self.0.to_string()
    }
    fn cost(&self, point: &Vec<f64>) -> f64 {
        point.iter().map(|x| x * x).sum()
    }
    fn target(&self) -> Option<f64> {
        Some(1e-8)
    }
    fn describe(&self, point: &Vec<f64>) -> String {
        format!("{point:?}")
    }
}

impl Continuous for Sphere {
    fn bounds(&self) -> Vec<RangeInclusive<f64>> {
        vec![-5.0..=5.0; self.0 as usize]
    }
    fn solution_at(&self, point: &[f64]) -> Vec<f64> {
        point.to_vec()
    }
}

/// A (1+1) evolution strategy whose step grows on success and shrinks on failure.
struct OnePlusOne {
    growth: f64,
}

impl Solver<Sphere> for OnePlusOne {
    const KIND: &'static str = "one-plus-one";
    const ABOUT: &'static str = "a (1+1) evolution strategy with the one-fifth rule";

    fn params() -> Vec<Param> {
        vec![Param::new("growth", Kind::Float(1.0, 10.0), "the step's factor").default(1.5)]
    }
    fn new(params: &Params) -> Result<Self, Invalid> {
        Ok(Self { growth: params.number("growth").unwrap_or(1.5) })
    }
    fn solve(&self, sphere: &Sphere, trial: &mut Trial<'_, Sphere>) {
        let (mut point, mut lowest, mut step) = (vec![3.0; sphere.0 as usize], f64::MAX, 1.0);
        while trial.spend() {
            let child = point.iter().map(|x| x + step * (trial.rng.unit() - 0.5)).collect();
            let cost = sphere.cost(&child);
            trial.offer(cost, || child.clone());
            if cost < lowest {
                (point, lowest, step) = (child, cost, step * self.growth);
            } else {
                step /= self.growth.sqrt().sqrt();
            }
        }
    }
}

const EXPERIMENT: &str = "
budget.evaluations = 5000
problem.kind = 'sphere'
solver = [{ kind = 'one-plus-one', growth = [1.0, 1.5, 4.0] }, { kind = 'cmaes' }]
";

fn main() -> Result<(), Error> {
    let mut registry = Registry::builtin();
    registry.add::<Sphere, OnePlusOne>().add::<Sphere, Cmaes>();
    print!("{}", trialgrid::run(&registry, EXPERIMENT, "results/sphere")?.text);
    Ok(())
}
