//! Evaluates swaps in the quadratic assignment problem. [`QapLayout`] holds an assignment of
//! facilities to locations, and gives the *delta* of a swap (its change in cost) in linear time.
//! Annealing, tabu search and the descent at the end of this file all use it.
//!
//! As in QAPLIB, `a` stands for flows and `b` for distances. The sums are integers held in `f64`,
//! which SIMD instructions multiply quickly. Instances whose costs could pass 2^49 are refused, so
//! the sums are exact, and the order of summation does not matter.

use super::Qap;

/// The number of sums that run in parallel. Rows are padded with zeros to a multiple of it.
const LANES: usize = 4;

/// A flow and a distance matrix with zero diagonals, whose rows give one term of each delta. One
/// term suffices if either of the instance's matrices is symmetric. Otherwise a second term holds
/// the transposes.
pub struct DeltaTerm {
    flows: Vec<f64>,
    distances: Vec<f64>,
}

impl Qap {
    /// Returns the length of a padded row.
    fn width(&self) -> usize {
        self.size.next_multiple_of(LANES)
    }

    #[inline]
    fn terms(&self) -> &[DeltaTerm] {
        self.terms.get_or_init(|| {
            let matrix = |entry: &dyn Fn(usize, usize) -> i64| {
                let places = (0..self.size).flat_map(|i| (0..self.width()).map(move |j| (i, j)));
                let is_used = |i, j| i != j && j < self.size;
                places
                    .map(|(i, j)| if is_used(i, j) { entry(i, j) as f64 } else { 0.0 })
                    .collect::<Vec<_>>()
            };
            let a = |i, j| self.flow(i, j);
            let b = |i, j| self.distance(i as u32, j as u32);
            let rows = DeltaTerm { flows: matrix(&a), distances: matrix(&b) };
            let columns =
                DeltaTerm { flows: matrix(&|i, j| a(j, i)), distances: matrix(&|i, j| b(j, i)) };
            // If one matrix is symmetric, the two terms share it, and merge into one by adding the
            // other matrix to its transpose.
            if rows.flows == columns.flows {
                vec![DeltaTerm { distances: matrix(&|i, j| b(i, j) + b(j, i)), ..rows }]
            } else if rows.distances == columns.distances {
                vec![DeltaTerm { flows: matrix(&|i, j| a(i, j) + a(j, i)), ..rows }]
            } else {
                vec![rows, columns]
            }
        })
    }
}

/// An assignment of facilities to locations.
pub struct QapLayout {
    /// The location of each facility.
    pub locations: Vec<u32>,
    /// For each term, the matrix of distances between the facilities at their current locations.
    facility_distances: Vec<Vec<f64>>,
    width: usize,
}

/// The differences between two facilities' rows in the matrices of one term.
pub struct RowDifference {
    pub flows: Vec<f64>,
    pub distances: Vec<f64>,
}

impl QapLayout {
    pub fn new(qap: &Qap, locations: Vec<u32>) -> Self {
        let width = qap.width();
        let arrange = |term: &DeltaTerm| {
            let mut facility_distances = vec![0.0; term.distances.len()];
            for (row, &from) in facility_distances.chunks_exact_mut(width).zip(&locations) {
                for (entry, &to) in row.iter_mut().zip(&locations) {
                    *entry = term.distances[from as usize * width + to as usize];
                }
            }
            facility_distances
        };
        Self { facility_distances: qap.terms().iter().map(arrange).collect(), locations, width }
    }

    /// Returns the change in cost if the different facilities `r` and `s` swap their locations.
    #[inline]
    pub fn delta(&self, qap: &Qap, r: usize, s: usize) -> i64 {
        let mut sum = 0.0;
        for (term, facility_distances) in qap.terms().iter().zip(&self.facility_distances) {
            let [a_r, a_s] = self.rows(&term.flows, r, s);
            let [b_r, b_s] = self.rows(facility_distances, r, s);
            let mut lanes = [0.0; LANES];
            let [flows, distances] = [[a_r, a_s], [b_r, b_s]].map(|[row_r, row_s]| {
                row_r.as_chunks::<LANES>().0.iter().zip(row_s.as_chunks::<LANES>().0)
            });
            for ((a_r, a_s), (b_r, b_s)) in flows.zip(distances) {
                for lane in 0..LANES {
                    lanes[lane] += (a_r[lane] - a_s[lane]) * (b_s[lane] - b_r[lane]);
                }
            }
            // Cancel what the loop added for the entries between `r` and `s`. `mutual` below
            // accounts for those.
            sum += lanes.iter().sum::<f64>() + a_s[r] * b_s[r] + a_r[s] * b_r[s];
        }
        // The terms leave out each facility's flow to itself, and the flows between the two.
        let (x, y) = (self.locations[r], self.locations[s]);
        let diagonal =
            (qap.flow(r, r) - qap.flow(s, s)) * (qap.distance(y, y) - qap.distance(x, x));
        let mutual = (qap.flow(r, s) - qap.flow(s, r)) * (qap.distance(y, x) - qap.distance(x, y));
        sum as i64 + diagonal + mutual
    }

    #[inline]
    fn rows<'a>(&self, matrix: &'a [f64], r: usize, s: usize) -> [&'a [f64]; 2] {
        [&matrix[r * self.width..][..self.width], &matrix[s * self.width..][..self.width]]
    }

    /// Swaps the locations of the facilities `r` and `s`, where `r < s`.
    pub fn swap(&mut self, r: usize, s: usize) {
        self.locations.swap(r, s);
        for facility_distances in &mut self.facility_distances {
            let (before, after) = facility_distances.split_at_mut(s * self.width);
            before[r * self.width..][..self.width].swap_with_slice(&mut after[..self.width]);
            facility_distances.chunks_exact_mut(self.width).for_each(|row| row.swap(r, s));
        }
    }

    /// Returns row `r` minus row `s` for each term. Tabu search updates its table of deltas from
    /// them.
    pub fn row_differences(
        &self,
        qap: &Qap,
        r: usize,
        s: usize,
    ) -> impl Iterator<Item = RowDifference> {
        let difference = move |matrix: &[f64]| {
            let [row_r, row_s] = self.rows(matrix, r, s);
            row_r.iter().zip(row_s).map(|(a, b)| a - b).collect()
        };
        qap.terms().iter().zip(&self.facility_distances).map(move |(term, facility_distances)| {
            RowDifference {
                flows: difference(&term.flows),
                distances: difference(facility_distances),
            }
        })
    }
}

/// Two facilities, with `low < high`.
#[derive(Clone, Copy)]
pub struct FacilityPair {
    pub low: usize,
    pub high: usize,
}

impl FacilityPair {
    pub const FIRST: Self = Self { low: 0, high: 1 };

    /// Returns the next pair in a cycle through all pairs. Cycling finds the few good swaps sooner
    /// than random draws do (Connolly, 1990).
    #[inline]
    pub fn next(self, size: usize) -> Self {
        match self {
            Self { low, high } if high + 1 < size => Self { low, high: high + 1 },
            Self { low, .. } if low + 2 < size => Self { low: low + 1, high: low + 2 },
            _ => Self::FIRST,
        }
    }
}

/// Improves `locations` by first-improvement descent, until a whole cycle through the pairs finds
/// no better swap. It calls `may_try` before each delta, and stops if that returns false.
pub fn descend(qap: &Qap, locations: &mut [u32], mut may_try: impl FnMut() -> bool) {
    let mut layout = QapLayout::new(qap, locations.to_vec());
    let (mut pair, mut pairs_without_gain) = (FacilityPair::FIRST, 0);
    while pairs_without_gain < qap.swaps() && may_try() {
        pairs_without_gain += 1;
        if layout.delta(qap, pair.low, pair.high) < 0 {
            layout.swap(pair.low, pair.high);
            pairs_without_gain = 0;
        }
        pair = pair.next(qap.size);
    }
    locations.copy_from_slice(&layout.locations);
}
