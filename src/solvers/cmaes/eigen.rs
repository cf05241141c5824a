//! The eigendecomposition of CMA-ES's covariance matrix, by Jacobi rotations, and a few vector
//! helpers. The method needs only basic arithmetic and square roots, so it gives the same bits on
//! every platform. Matrices are stored row by row.

/// An entry off the diagonal counts as zero below this share of the geometric mean of the diagonal
/// entries in its row and its column.
const NEGLIGIBLE: f64 = 1e-4;
const MOST_SWEEPS: usize = 30;

/// The principal axes of a symmetric matrix.
pub struct Axes {
    /// The eigenvectors, one after another.
    pub directions: Vec<f64>,
    /// The square root of each eigenvalue; NaN if that is negative.
    pub lengths: Vec<f64>,
    /// The matrix in the basis of `directions`.
    rotated: Vec<f64>,
}

impl Axes {
    pub fn of_identity(n: usize) -> Self {
        Self { directions: identity(n), lengths: vec![1.0; n], rotated: vec![0.0; n * n] }
    }

    /// Decomposes `matrix`. It starts from the current axes, so a matrix that has changed little
    /// takes few rotations.
    pub fn fit(&mut self, matrix: &[f64]) {
        let n = self.lengths.len();
        // First the matrix is expressed in the basis of the current axes.
        let mut image = vec![0.0; n];
        for (row, direction) in self.directions.chunks_exact(n).enumerate() {
            image.fill(0.0);
            for (other_row, &factor) in matrix.chunks_exact(n).zip(direction) {
                add_scaled(&mut image, factor, other_row);
            }
            for (column, other) in self.directions.chunks_exact(n).enumerate().take(row + 1) {
                let entry = dot(&image, other);
                (self.rotated[row * n + column], self.rotated[column * n + row]) = (entry, entry);
            }
        }
        for _ in 0..MOST_SWEEPS {
            let pairs = (0..n).flat_map(|second| (0..second).map(move |first| (first, second)));
            if pairs.filter(|&(first, second)| self.rotate(first, second)).count() == 0 {
                break;
            }
        }
        for (axis, length) in self.lengths.iter_mut().enumerate() {
            *length = self.rotated[axis * n + axis].sqrt();
        }
    }

    /// Rotates two axes so that the entry between them becomes zero. Returns false, and does
    /// nothing, if that entry is already negligible.
    fn rotate(&mut self, first: usize, second: usize) -> bool {
        let (n, rotated) = (self.lengths.len(), &mut self.rotated);
        let (at_first, at_second) = (rotated[first * n + first], rotated[second * n + second]);
        let between = rotated[first * n + second];
        let matters = between * between > NEGLIGIBLE * NEGLIGIBLE * (at_first * at_second).abs();
        if !matters {
            return false;
        }
        // `ratio` is the cotangent of twice the angle. Of the two angles that it allows, `tangent`
        // is that of the smaller, in a form that avoids cancellation.
        let ratio = (at_second - at_first) / (2.0 * between);
        let tangent = ratio.signum() / (ratio.abs() + (ratio * ratio + 1.0).sqrt());
        let cosine = 1.0 / (tangent * tangent + 1.0).sqrt();
        let sine = tangent * cosine;
        for matrix in [&mut self.directions, &mut *rotated] {
            let (before, after) = matrix.split_at_mut(second * n);
            for (x, y) in before[first * n..][..n].iter_mut().zip(after) {
                (*x, *y) = (cosine * *x - sine * *y, sine * *x + cosine * *y);
            }
        }
        (rotated[first * n + second], rotated[second * n + first]) = (0.0, 0.0);
        rotated[first * n + first] = at_first - tangent * between;
        rotated[second * n + second] = at_second + tangent * between;
        // Only the two rows have been rotated. The matrix is symmetric, so they are copied to the
        // columns.
        for other_row in 0..n {
            rotated[other_row * n + first] = rotated[first * n + other_row];
            rotated[other_row * n + second] = rotated[second * n + other_row];
        }
        true
    }
}

pub fn identity(n: usize) -> Vec<f64> {
    (0..n * n).map(|index| f64::from(index / n == index % n)).collect()
}

pub fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}

/// Adds `factor` times `vector` to `sum`.
pub fn add_scaled(sum: &mut [f64], factor: f64, vector: &[f64]) {
    sum.iter_mut().zip(vector).for_each(|(total, entry)| *total += factor * entry);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_second_difference_matrix_has_its_known_eigenvalues() {
        let n = 7;
        let entry = |index: usize| match (index / n).abs_diff(index % n) {
            0 => 2.0,
            1 => -1.0,
            _ => 0.0,
        };
        let mut axes = Axes::of_identity(n);
        axes.fit(&(0..n * n).map(entry).collect::<Vec<_>>());
        axes.lengths.sort_by(f64::total_cmp);
        for (k, length) in (1..).zip(&axes.lengths) {
            let known = 2.0 - 2.0 * libm::cos(f64::from(k) * std::f64::consts::PI / 8.0);
            assert!((length * length - known).abs() < 1e-6, "{length} for {known}");
        }
    }
}
