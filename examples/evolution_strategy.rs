//! A new solver on a real-valued problem, beside CMA-ES, run from code:
//! `cargo run --release --example evolution_strategy`

use std::ops::RangeInclusive;

use trialgrid::{
    Cmaes, Continuous, Error, Instance, Invalid, Kind, Param, Params, Problem, Registry, Solver,
    Trial,
};

/// The sum of squares, whose minimum is 0 at the origin.
struct Sphere {
    dimensions: usize,
}

type Point = Vec<f64>;

impl Problem for Sphere {
    const KIND: &'static str = "sphere";
    const ABOUT: &'static str = "minimise a sum of squares";

    type Solution = Point;
    type Cost = f64;

    fn params() -> Vec<Param> {
        vec![Param::new("dimensions", Kind::Int(1, 1000), "coordinates of a point").default(10)]
    }

    fn instances(params: &Params, _seed: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        let dimensions = params.count("dimensions").expect("it has a default") as usize;
        Ok(vec![Instance::new("sphere", Self { dimensions })])
    }

    fn identity(&self) -> String {
        self.dimensions.to_string()
    }

    fn cost(&self, point: &Point) -> f64 {
        point.iter().map(|x| x * x).sum()
    }

    /// A trial is solved, and ends, once it is this close to the minimum.
    fn target(&self) -> Option<f64> {
        Some(1e-8)
    }

    fn describe(&self, point: &Point) -> String {
        format!("{point:?}")
    }
}

/// This is all that the built-in CMA-ES needs.
impl Continuous for Sphere {
    fn bounds(&self) -> Vec<RangeInclusive<f64>> {
        vec![-5.0..=5.0; self.dimensions]
    }

    fn solution_at(&self, point: &[f64]) -> Point {
        point.to_vec()
    }
}

/// A (1+1) evolution strategy: one parent has one child, and the better of the two goes on.
///
/// The step grows after a success and shrinks after a failure. Four failures undo one success, so
/// it settles where one child in five succeeds: Rechenberg's one-fifth rule.
struct OnePlusOne {
    growth: f64,
}

impl Solver<Sphere> for OnePlusOne {
    const KIND: &'static str = "one-plus-one";
    const ABOUT: &'static str = "a (1+1) evolution strategy with the one-fifth rule";

    fn params() -> Vec<Param> {
        let help = "the factor by which a success lengthens the step";
        vec![Param::new("growth", Kind::Float(1.0, 10.0), help).default(1.5)]
    }

    fn new(params: &Params) -> Result<Self, Invalid> {
        Ok(Self { growth: params.number("growth").expect("it has a default") })
    }

    fn solve(&self, sphere: &Sphere, trial: &mut Trial<'_, Sphere>) {
        // The fourth root. Unlike `powf`, `sqrt` gives the same bits on every platform.
        let shrinkage = self.growth.sqrt().sqrt();
        let mut parent = vec![3.0; sphere.dimensions];
        // The start is not evaluated, so the first child always replaces it.
        let mut parent_cost = f64::INFINITY;
        let mut step = 1.0;

        // `spend` pays for one evaluation, and says no once the trial is over.
        while trial.spend() {
            let child: Point = parent.iter().map(|x| x + step * trial.rng.normal()).collect();
            let cost = sphere.cost(&child);
            // The trial keeps the best that it is offered, and only then makes the copy.
            trial.offer(cost, || child.clone());
            if cost < parent_cost {
                parent = child;
                parent_cost = cost;
                step *= self.growth;
            } else {
                step /= shrinkage;
            }
        }
    }
}

const EXPERIMENT: &str = r#"
[budget]
evaluations = 5000

[[problem]]
kind = "sphere"

[[solver]]
kind = "one-plus-one"
growth = [1.0, 1.5, 4.0]

[[solver]]
kind = "cmaes"
"#;

fn main() -> Result<(), Error> {
    let mut registry = Registry::builtin();
    registry.add::<Sphere, OnePlusOne>();
    registry.add::<Sphere, Cmaes>();
    let results = trialgrid::run(&registry, EXPERIMENT, "results/sphere")?;
    print!("{}", results.text);
    Ok(())
}
