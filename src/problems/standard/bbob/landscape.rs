//! What is random in an instance: where its optimum lies, how it is turned, and its peaks.

use libm::pow;

use super::stream;
use super::transforms::{Rotation, Vector, progress};

/// Sets the seed of a second rotation apart from the first.
const SECOND_SEED: u64 = 1_000_000;

pub struct Landscape {
    /// The optimum of most functions; for f20 and f24, the sign of each of its coordinates.
    pub centre: Vector,
    /// R and Q in the definitions.
    pub outer: Rotation,
    pub inner: Rotation,
    /// The diagonal of the function's matrix Lambda.
    pub stretch: Vector,
    pub peaks: Vec<Peak>,
}

/// One of Gallagher's, in turned coordinates.
pub struct Peak {
    pub log_height: f64,
    pub centre: Vector,
    pub steepness: Vector,
}

fn seed(function: u32, number: u32) -> u64 {
    // These two are variants of the one before, and share its instances.
    let base = if matches!(function, 4 | 18) { function - 1 } else { function };
    u64::from(base) + 10_000 * u64::from(number)
}

pub fn optimum(function: u32, number: u32) -> f64 {
    let [above, below] = [0, 1].map(|step| stream::normal(1, seed(function, number) + step)[0]);
    ((1e4 * above / below + 0.5).floor() / 100.0).clamp(-1000.0, 1000.0)
}

impl Landscape {
    pub fn new(function: u32, number: u32, dimension: usize) -> Self {
        let seed = seed(function, number);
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
    let coordinate = |(axis, &draw): (usize, &f64)| {
        let on_grid = 8.0 * (1e4 * draw).floor() / 1e4 - 4.0;
        let usual = if on_grid == 0.0 { -1e-5 } else { on_grid };
        match function {
            4 if axis % 2 == 0 => usual.abs(),
            8 => 0.75 * usual,
            20 => sign(draw < 0.5),
            _ => usual,
        }
    };
    match function {
        24 => stream::normal(dimension, seed).into_iter().map(|own| sign(own < 0.0)).collect(),
        _ => draws.iter().enumerate().map(coordinate).collect(),
    }
}

fn peaks(function: u32, dimension: usize, seed: u64, rotation: &Rotation) -> Vec<Peak> {
    let (count, reach, first_condition) = match function {
        21 => (101, 5.0, 1000f64.sqrt()),
        22 => (21, 4.9, 1000.0),
        _ => return Vec::new(),
    };
    let ranks = stream::order(count - 1, seed);
    let draws = stream::uniform(count * dimension, seed);
    let peak = |(index, draws): (usize, &[f64])| {
        // The first is the global one.
        let (height, condition, shrink) = match index.checked_sub(1) {
            None => (10.0, first_condition, 0.8),
            Some(local) => {
                let condition = pow(1000.0, progress(ranks[local], count - 1));
                (1.1 + 8.0 * progress(local, count - 1), condition, 1.0)
            }
        };
        let centre: Vector = draws.iter().map(|own| shrink * (2.0 * reach * own - reach)).collect();
        let axes = stream::order(dimension, seed + 1000 * index as u64).into_iter();
        Peak {
            log_height: libm::log(height),
            centre: rotation.turn(&centre),
            steepness: axes.map(|rank| pow(condition, progress(rank, dimension) - 0.5)).collect(),
        }
    };
    draws.chunks_exact(dimension).enumerate().map(peak).collect()
}
