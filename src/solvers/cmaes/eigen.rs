//! The axes of a symmetric matrix, by Jacobi's rotations. They need only the four operations and
//! square roots, and so give the same bits everywhere.

/// An entry off the diagonal counts as zero below this share of the two diagonal ones beside it.
const NEGLIGIBLE: f64 = 1e-4;
const MOST_SWEEPS: usize = 30;

pub struct Axes {
    /// The eigenvectors, one after another.
    pub directions: Vec<f64>,
    /// The square root of each eigenvalue; NaN if that is negative.
    pub lengths: Vec<f64>,
    /// The matrix in the basis of `directions`.
    turned: Vec<f64>,
}

impl Axes {
    pub fn of_identity(n: usize) -> Self {
        Self { directions: identity(n), lengths: vec![1.0; n], turned: vec![0.0; n * n] }
    }

    /// Starts from the present axes, so that a matrix that has changed little takes few rotations.
    pub fn fit(&mut self, matrix: &[f64]) {
        let n = self.lengths.len();
        let mut image = vec![0.0; n];
        for (row, direction) in self.directions.chunks_exact(n).enumerate() {
            image.fill(0.0);
            for (line, &factor) in matrix.chunks_exact(n).zip(direction) {
                add_scaled(&mut image, factor, line);
            }
            for (column, other) in self.directions.chunks_exact(n).enumerate().take(row + 1) {
                let entry = dot(&image, other);
                (self.turned[row * n + column], self.turned[column * n + row]) = (entry, entry);
            }
        }
        for _ in 0..MOST_SWEEPS {
            let pairs = (0..n).flat_map(|second| (0..second).map(move |first| (first, second)));
            if pairs.filter(|&(first, second)| self.rotate(first, second)).count() == 0 {
                break;
            }
        }
        for (axis, length) in self.lengths.iter_mut().enumerate() {
            *length = self.turned[axis * n + axis].sqrt();
        }
    }

    /// Turns two axes so that the entry between them vanishes. False if it had already.
    fn rotate(&mut self, first: usize, second: usize) -> bool {
        let (n, turned) = (self.lengths.len(), &mut self.turned);
        let (own, other) = (turned[first * n + first], turned[second * n + second]);
        let between = turned[first * n + second];
        let matters = between * between > NEGLIGIBLE * NEGLIGIBLE * (own * other).abs();
        if !matters {
            return false;
        }
        let ratio = (other - own) / (2.0 * between);
        let tangent = ratio.signum() / (ratio.abs() + (ratio * ratio + 1.0).sqrt());
        let cosine = 1.0 / (tangent * tangent + 1.0).sqrt();
        let sine = tangent * cosine;
        for matrix in [&mut self.directions, &mut *turned] {
            let (before, after) = matrix.split_at_mut(second * n);
            for (x, y) in before[first * n..][..n].iter_mut().zip(after) {
                (*x, *y) = (cosine * *x - sine * *y, sine * *x + cosine * *y);
            }
        }
        (turned[first * n + second], turned[second * n + first]) = (0.0, 0.0);
        turned[first * n + first] = own - tangent * between;
        turned[second * n + second] = other + tangent * between;
        for line in 0..n {
            turned[line * n + first] = turned[first * n + line];
            turned[line * n + second] = turned[second * n + line];
        }
        true
    }
}

pub fn identity(n: usize) -> Vec<f64> {
    (0..n * n).map(|place| f64::from(place / n == place % n)).collect()
}

pub fn dot(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}

pub fn add_scaled(sum: &mut [f64], factor: f64, vector: &[f64]) {
    sum.iter_mut().zip(vector).for_each(|(own, other)| *own += factor * other);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_second_difference_matrix_has_its_known_eigenvalues() {
        let n = 7;
        let entry = |place: usize| match (place / n).abs_diff(place % n) {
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
