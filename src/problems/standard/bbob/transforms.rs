//! The transformations from which the BBOB functions are built: rotation, oscillation, asymmetry
//! and a penalty outside the bounds. The symbols, such as T_osz, are those of the definitions
//! (Hansen, Finck, Ros and Auger, 2009).

use libm::{exp, log, pow, sin};

use super::stream;

pub type Vector = Vec<f64>;

/// A random orthogonal matrix.
pub struct Rotation {
    columns: Vec<Vector>,
}

impl Rotation {
    /// Draws a matrix of normal numbers, and makes its columns orthonormal by Gram-Schmidt.
    pub fn new(dimension: usize, seed: u64) -> Self {
        let mut columns: Vec<Vector> = Vec::new();
        for drawn in stream::normal(dimension * dimension, seed).chunks_exact(dimension) {
            let mut column = drawn.to_vec();
            for earlier in &columns {
                let overlap = dot(&column, earlier);
                column.iter_mut().zip(earlier).for_each(|(value, other)| *value -= overlap * other);
            }
            let length = dot(&column, &column).sqrt();
            columns.push(column.into_iter().map(|value| value / length).collect());
        }
        Self { columns }
    }

    /// Multiplies the matrix by `vector`.
    pub fn rotate(&self, vector: &[f64]) -> Vector {
        let mut rotated = vec![0.0; vector.len()];
        for (column, factor) in self.columns.iter().zip(vector) {
            rotated.iter_mut().zip(column).for_each(|(sum, entry)| *sum += factor * entry);
        }
        rotated
    }
}

pub fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}

/// Returns the sum of the squared coordinates.
pub fn squares(vector: &[f64]) -> f64 {
    dot(vector, vector)
}

/// Maps `axis` linearly to the range from 0, for the first coordinate, to 1, for the last.
pub fn progress(axis: usize, dimension: usize) -> f64 {
    axis as f64 / (dimension - 1) as f64
}

/// Applies T_osz, which adds small smooth oscillations at every scale.
pub fn oscillate(x: f64) -> f64 {
    if x == 0.0 {
        return 0.0;
    }
    let log_magnitude = log(x.abs());
    let (fast, slow) = if x > 0.0 { (10.0, 7.9) } else { (5.5, 3.1) };
    x * exp(0.049 * (sin(fast * log_magnitude) + sin(slow * log_magnitude)))
}

pub fn oscillated(mut vector: Vector) -> Vector {
    vector.iter_mut().for_each(|value| *value = oscillate(*value));
    vector
}

/// Applies T_asy, which raises positive coordinates to a power that grows with their index.
pub fn skewed(mut vector: Vector, strength: f64) -> Vector {
    let dimension = vector.len();
    for (axis, value) in vector.iter_mut().enumerate().filter(|(_, value)| **value > 0.0) {
        *value = pow(*value, 1.0 + strength * progress(axis, dimension) * value.sqrt());
    }
    vector
}

/// Returns f_pen, the squared distance from `point` to the cube from `-limit` to `limit`.
pub fn penalty(point: &[f64], limit: f64) -> f64 {
    point.iter().map(|value| (value.abs() - limit).max(0.0)).map(|excess| excess * excess).sum()
}
