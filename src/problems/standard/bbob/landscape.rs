//! Draws the random parts of an instance of a BBOB function, from the same seeds as the COCO
//! platform: the position and value of the optimum, the rotations, and the peaks of Gallagher's
//! functions. `function` is the function's number, from 1 to 24, and `instance` is the instance's.
//! The symbols are those of the definitions (Hansen, Finck, Ros and Auger, 2009), and the constants
//! are those that reproduce COCO's instances.

use libm::pow;

use super::stream;
use super::transforms::{Rotation, Vector, progress};

/// The offset from the seed of the rotation Q to that of R. The optimum of f12 uses it too.
const SECOND_SEED: u64 = 1_000_000;

pub struct Landscape {
    /// The optimum of most functions; for f20 and f24, the sign of each of its coordinates.
    pub centre: Vector,
    /// The rotation R of the definitions.
    pub outer: Rotation,
    /// The rotation Q of the definitions.
    pub inner: Rotation,
    /// The diagonal of the function's matrix Lambda.
    pub stretch: Vector,
    /// The peaks of f21 and f22. The other functions have none.
    pub peaks: Vec<Peak>,
}

/// One Gaussian peak of Gallagher's functions, in rotated coordinates.
pub struct Peak {
    pub log_height: f64,
    pub centre: Vector,
    pub steepness: Vector,
}

fn seed(function: u32, instance: u32) -> u64 {
    // f4 and f18 are variants of f3 and f17, and share their seeds.
    let base = if matches!(function, 4 | 18) { function - 1 } else { function };
    u64::from(base) + 10_000 * u64::from(instance)
}

/// Returns the function's value at its optimum. It follows a Cauchy distribution, rounded to two
/// decimals and clamped.
pub fn optimum(function: u32, instance: u32) -> f64 {
    let [numerator, denominator] =
        [0, 1].map(|step| stream::normal(1, seed(function, instance) + step)[0]);
    ((1e4 * numerator / denominator + 0.5).floor() / 100.0).clamp(-1000.0, 1000.0)
}

impl Landscape {
    pub fn new(function: u32, instance: u32, dimension: usize) -> Self {
        let seed = seed(function, instance);
        let condition: f64 = match function {
            2 | 10 => 1e6,
            5 | 23 | 24 => 100.0,
            16 => 0.01,
            18 => 1000.0,
            _ => 10.0,
        };
        let inner = Rotation::new(dimension, seed);
        Self {
            centre: centre(function, dimension, seed),
            outer: Rotation::new(dimension, seed + SECOND_SEED),
            stretch: (0..dimension)
                .map(|axis| pow(condition, 0.5 * progress(axis, dimension)))
                .collect(),
            peaks: peaks(function, dimension, seed, &inner),
            inner,
        }
    }
}

fn centre(function: u32, dimension: usize, seed: u64) -> Vector {
    let sign = |is_negative: bool| if is_negative { -1.0 } else { 1.0 };
    let draws = stream::uniform(dimension, if function == 12 { seed + SECOND_SEED } else { seed });
    let coordinate_of = |(axis, &draw): (usize, &f64)| {
        // The coordinate lies on a grid from -4 to 4, and is never exactly 0.
        let on_grid = 8.0 * (1e4 * draw).floor() / 1e4 - 4.0;
        let coordinate = if on_grid == 0.0 { -1e-5 } else { on_grid };
        match function {
            4 if axis % 2 == 0 => coordinate.abs(),
            8 => 0.75 * coordinate,
            20 => sign(draw < 0.5),
            _ => coordinate,
        }
    };
    match function {
        24 => stream::normal(dimension, seed).into_iter().map(|draw| sign(draw < 0.0)).collect(),
        _ => draws.iter().enumerate().map(coordinate_of).collect(),
    }
}

fn peaks(function: u32, dimension: usize, seed: u64, rotation: &Rotation) -> Vec<Peak> {
    // The number of peaks, the bound on their coordinates, and the condition number of the highest.
    let (count, reach, first_condition) = match function {
        21 => (101, 5.0, 1000f64.sqrt()),
        22 => (21, 4.9, 1000.0),
        _ => return Vec::new(),
    };
    let ranks = stream::order(count - 1, seed);
    let draws = stream::uniform(count * dimension, seed);
    let peak = |(index, draws): (usize, &[f64])| {
        // The first peak is the global optimum.
        let (height, condition, shrink) = match index.checked_sub(1) {
            None => (10.0, first_condition, 0.8),
            Some(local) => {
                let condition = pow(1000.0, progress(ranks[local], count - 1));
                (1.1 + 8.0 * progress(local, count - 1), condition, 1.0)
            }
        };
        let centre: Vector =
            draws.iter().map(|draw| shrink * (2.0 * reach * draw - reach)).collect();
        let axes = stream::order(dimension, seed + 1000 * index as u64).into_iter();
        Peak {
            log_height: libm::log(height),
            centre: rotation.rotate(&centre),
            steepness: axes.map(|rank| pow(condition, progress(rank, dimension) - 0.5)).collect(),
        }
    };
    draws.chunks_exact(dimension).enumerate().map(peak).collect()
}
