//! The 24 noiseless functions of the BBOB suite (Hansen, Finck, Ros and Auger, 2009), with the same
//! instances as the COCO platform, whose suite ends at 40 dimensions.
//!
//! This file defines the instance. `functions` has the formulas, and `transforms` their building
//! blocks. `landscape` draws an instance's shifts and rotations from the generator in `stream`.
//! `search` serves annealing and the genetic algorithm.

mod functions;
mod landscape;
mod search;
mod stream;
mod transforms;

use std::ops::RangeInclusive;
use std::sync::OnceLock;

use self::landscape::Landscape;
use super::scanner::shown;
use crate::{Checkable, Continuous, Instance, Invalid, Kind, Param, Params, Problem, SuiteEntry};

/// The range in which each coordinate of every optimum lies.
const BOUNDS: RangeInclusive<f64> = -5.0..=5.0;
/// The most dimensions in COCO's suite `bbob`. Its large-scale suite has other rotations.
const MOST_DIMENSIONS_IN_COCO: usize = 40;
/// The cap on a cost. Far outside the bounds, a function would otherwise overflow.
const HIGHEST_COST: f64 = 1e100;

/// One instance of a BBOB function. A solution is a point, whose cost is the function's value less
/// that of its optimum.
pub struct Bbob {
    function: u32,
    /// COCO's instance number, from 1.
    number: u32,
    dimension: usize,
    /// The instance's shift, rotations and scaling, which are drawn on first use.
    landscape: OnceLock<Landscape>,
}

impl Bbob {
    /// The number of coordinates.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// The function's value at its optimum.
    pub fn optimum(&self) -> f64 {
        landscape::optimum(self.function, self.number)
    }

    fn cost_at(&self, point: &[f64]) -> f64 {
        let landscape = self
            .landscape
            .get_or_init(|| Landscape::new(self.function, self.number, self.dimension));
        // `min` also replaces NaN, which a comparison would not.
        landscape.excess(self.function, point).min(HIGHEST_COST)
    }
}

impl Problem for Bbob {
    const KIND: &'static str = "bbob";
    const ABOUT: &'static str = "minimise one of the 24 real functions of COCO's BBOB suite";
    const SIZE_FEATURE: Option<&'static str> = Some("dimension");

    type Solution = Vec<f64>;
    type Cost = f64;

    fn params() -> Vec<Param> {
        vec![
            Param::new("function", Kind::Int(1, 24), "the function's number in the suite"),
            Param::new("dimension", Kind::Int(2, 640), "coordinates of a point").default(10),
            Param::new("instances", Kind::Int(1, 10_000), "the instances numbered from 1 to this")
                .default(5),
        ]
    }

    fn instances(params: &Params, _seed: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        let missing = "it has no function; add `function = 1`, or an array of numbers up to 24";
        let function = params.count("function").ok_or(Invalid::new("kind", missing))? as u32;
        let dimension = params.count("dimension").unwrap_or(10) as usize;
        let instance = |number: u32| {
            let name = format!("bbob_f{function:03}_i{number:02}_d{dimension:02}");
            Instance::new(name, Self { function, number, dimension, landscape: OnceLock::new() })
        };
        let count = params.count("instances").unwrap_or(1) as u32;
        let mut instances = Vec::from_iter((1..=count).map(instance));
        if dimension > MOST_DIMENSIONS_IN_COCO {
            instances[0].warn(format!(
                "COCO's BBOB suite ends at {MOST_DIMENSIONS_IN_COCO} dimensions. These are the same \
                 formulas, and not the functions of its large-scale suite, so results cannot be \
                 compared with those published for that"
            ));
        }
        Ok(instances)
    }

    fn identity(&self) -> String {
        format!("{} {} {}", self.function, self.number, self.dimension)
    }

    fn facts(&self) -> Vec<(&'static str, i64)> {
        vec![
            ("function", self.function.into()),
            ("dimension", self.dimension as i64),
            ("instance_number", self.number.into()),
        ]
    }

    fn size(&self) -> Option<f64> {
        Some(self.dimension as f64)
    }

    fn cost(&self, point: &Vec<f64>) -> f64 {
        self.cost_at(point)
    }

    /// Returns COCO's final target, at which an instance counts as solved.
    fn target(&self) -> Option<f64> {
        Some(1e-8)
    }

    /// Returns COCO's 51 targets: five for each power of ten, from 100 down to 1e-8.
    fn usual_targets() -> Vec<f64> {
        let target = |fifths: i32| {
            // The power of ten is parsed from text, since `pow` may get its last bit wrong.
            let power: f64 = format!("1e{}", fifths.div_euclid(5)).parse().expect("it is a number");
            power * libm::pow(10.0, f64::from(fifths.rem_euclid(5)) / 5.0)
        };
        (-40..=10).rev().map(target).collect()
    }

    fn suite_entry(&self) -> Option<SuiteEntry> {
        let group = match self.function {
            ..=5 => "separable",
            6..=9 => "moderately conditioned",
            10..=14 => "ill-conditioned",
            15..=19 => "multimodal, with global structure",
            20.. => "multimodal, with weak structure",
        };
        Some(SuiteEntry::new("BBOB", group, self.function, self.number))
    }

    /// Returns the relative gap to `best_known`. That is a value of the function itself, so the
    /// optimum is added back to `cost`.
    fn gap(&self, cost: f64, best_known: f64) -> Option<f64> {
        Some((cost + (self.optimum() - best_known)) / best_known.abs())
    }

    fn describe(&self, point: &Vec<f64>) -> String {
        // This is the shortest text that reads back as the same number.
        point.iter().map(|coordinate| format!("{coordinate:?}")).collect::<Vec<_>>().join(" ")
    }
}

impl Continuous for Bbob {
    /// Lets CMA-ES leave the bounds by default, since the functions are defined everywhere.
    fn continuous_params() -> Vec<Param> {
        vec![Param::default_for("bounds", "start")]
    }

    fn bounds(&self) -> Vec<RangeInclusive<f64>> {
        vec![BOUNDS; self.dimension]
    }

    fn solution_at(&self, point: &[f64]) -> Vec<f64> {
        point.to_vec()
    }
}

impl Checkable for Bbob {
    fn parse_solution(&self, text: &str) -> Result<Vec<f64>, String> {
        let read = |word: &str| {
            let number = word.parse().ok().filter(|number: &f64| number.is_finite());
            number.ok_or_else(|| format!("has `{}`, which is no finite number", shown(word)))
        };
        let point: Vec<f64> = text.split_whitespace().map(read).collect::<Result<_, _>>()?;
        if point.len() != self.dimension {
            return Err(format!("has a length of {}, and not {}", point.len(), self.dimension));
        }
        Ok(point)
    }
}
