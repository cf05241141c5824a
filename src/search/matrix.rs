//! The Cholesky factorisation that the parameter search's Gaussian process needs. Every sum has a
//! fixed order, so all processors give the same bits, and a seeded search repeats exactly.

use crate::math::dot;

/// The lower triangle of a square matrix: row `i` has `i + 1` entries.
pub type Triangle = Vec<Vec<f64>>;

/// The lower triangular factor L of a positive definite matrix A, where A is L times its transpose.
#[derive(Clone)]
pub struct Cholesky(Triangle);

impl Cholesky {
    /// Factorises the symmetric matrix whose lower triangle is `matrix`.
    pub fn of(matrix: Triangle) -> Self {
        let mut factor = Self(Vec::with_capacity(matrix.len()));
        matrix.into_iter().for_each(|row| factor.extend(row));
        factor
    }

    /// Updates the factor for one more `row` of the lower triangle of A.
    pub fn extend(&mut self, mut row: Vec<f64>) {
        let (diagonal, before) = row.split_last_mut().expect("a row ends on the diagonal");
        self.whiten(before);
        // For a nearly singular matrix, rounding may make this difference negative.
        *diagonal = (*diagonal - dot(before, before)).max(1e-12).sqrt();
        self.0.push(row);
    }

    /// Replaces `vector` by the inverse of L times it.
    pub fn whiten(&self, vector: &mut [f64]) {
        // This is forward substitution.
        for (index, row) in self.0.iter().enumerate() {
            vector[index] = (vector[index] - dot(&row[..index], vector)) / row[index];
        }
    }

    /// Returns the inverse of A times `vector`.
    pub fn solve(&self, mut vector: Vec<f64>) -> Vec<f64> {
        self.whiten(&mut vector);
        // Back substitution multiplies by the inverse of L's transpose.
        for (index, row) in self.0.iter().enumerate().rev() {
            let value = vector[index] / row[index];
            vector[index] = value;
            vector[..index]
                .iter_mut()
                .zip(row)
                .for_each(|(earlier, entry)| *earlier -= value * entry);
        }
        vector
    }

    /// Returns the lower triangle of the inverse of A.
    pub fn inverse(&self) -> Triangle {
        let size = self.0.len();
        // Each column of the inverse of L, from the diagonal down.
        let column = |first: usize| {
            let mut column = vec![1.0 / self.0[first][first]];
            for (index, row) in self.0.iter().enumerate().skip(first + 1) {
                column.push(-dot(&row[first..index], &column) / row[index]);
            }
            column
        };
        let columns: Vec<Vec<f64>> = (0..size).map(column).collect();
        // An entry of the inverse of A is the dot product of two of those columns. Column `other`
        // starts `row - other` entries higher, and column `row` is zero there.
        let entry = |row: usize, other: usize| dot(&columns[row], &columns[other][row - other..]);
        (0..size).map(|row| (0..=row).map(|other| entry(row, other)).collect()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Cholesky;

    #[test]
    fn the_hilbert_matrix_has_its_published_inverse() {
        let row = |i: usize| (0..=i).map(|j| 1.0 / (i + j + 1) as f64).collect();
        let factor = Cholesky::of((0..4).map(row).collect());
        let expected = [16, -120, 1200, 240, -2700, 6480, -140, 1680, -4200, 2800];
        let found: Vec<i32> = factor.inverse().concat().iter().map(|v| v.round() as i32).collect();
        assert_eq!(found, expected);
        let solved = factor.solve(vec![1.0, 0.0, 0.0, 0.0]);
        assert_eq!(solved.iter().map(|v| v.round()).collect::<Vec<_>>(), [16., -120., 240., -140.]);
    }
}
