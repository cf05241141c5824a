//! The maps by which the suite turns, stretches and roughens its functions.

use libm::{exp, log, pow, sin};

use super::stream;

pub type Vector = Vec<f64>;

pub struct Rotation {
    columns: Vec<Vector>,
}

impl Rotation {
    /// Normal deviates, made orthonormal by the method of Gram and Schmidt.
    pub fn new(dimension: usize, seed: u64) -> Self {
        let mut columns: Vec<Vector> = Vec::new();
        for drawn in stream::normal(dimension * dimension, seed).chunks_exact(dimension) {
            let mut column = drawn.to_vec();
            for earlier in &columns {
                let overlap = dot(&column, earlier);
                column.iter_mut().zip(earlier).for_each(|(own, other)| *own -= overlap * other);
            }
            let length = dot(&column, &column).sqrt();
            columns.push(column.into_iter().map(|own| own / length).collect());
        }
        Self { columns }
    }

    pub fn turn(&self, vector: &[f64]) -> Vector {
        let mut turned = vec![0.0; vector.len()];
        for (column, factor) in self.columns.iter().zip(vector) {
            turned.iter_mut().zip(column).for_each(|(sum, entry)| *sum += factor * entry);
        }
        turned
    }
}

pub fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}

pub fn squares(vector: &[f64]) -> f64 {
    dot(vector, vector)
}

/// Goes from 0 at the first coordinate to 1 at the last.
pub fn progress(axis: usize, dimension: usize) -> f64 {
    axis as f64 / (dimension - 1) as f64
}

/// T_osz: small smooth waves at every scale.
pub fn oscillate(x: f64) -> f64 {
    if x == 0.0 {
        return 0.0;
    }
    let level = log(x.abs());
    let (fast, slow) = if x > 0.0 { (10.0, 7.9) } else { (5.5, 3.1) };
    x * exp(0.049 * (sin(fast * level) + sin(slow * level)))
}

pub fn oscillated(mut vector: Vector) -> Vector {
    vector.iter_mut().for_each(|own| *own = oscillate(*own));
    vector
}

/// T_asy: positive coordinates grow faster, the later ones most.
pub fn skewed(mut vector: Vector, strength: f64) -> Vector {
    let dimension = vector.len();
    for (axis, own) in vector.iter_mut().enumerate().filter(|(_, own)| **own > 0.0) {
        *own = pow(*own, 1.0 + strength * progress(axis, dimension) * own.sqrt());
    }
    vector
}

/// f_pen: the squared distance to the cube from `-limit` to `limit`.
pub fn penalty(point: &[f64], limit: f64) -> f64 {
    point.iter().map(|own| (own.abs() - limit).max(0.0)).map(|excess| excess * excess).sum()
}
