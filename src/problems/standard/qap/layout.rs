//! An assignment that gives the change in cost of a swap in linear time.
//!
//! The sums are whole numbers in `f64`, which vector units multiply quickly. They are exact, so
//! their order does not matter.

use super::Qap;

/// The numbers that are summed side by side. Rows are padded with zeros to a multiple of it.
const LANES: usize = 4;

/// Two matrices without diagonals, whose rows give a part of each delta. Where neither of the
/// instance's matrices is symmetric, a second term has their transposes.
pub struct Term {
    flows: Vec<f64>,
    distances: Vec<f64>,
}

impl Qap {
    fn width(&self) -> usize {
        self.size.next_multiple_of(LANES)
    }

    #[inline]
    fn terms(&self) -> &[Term] {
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
            let rows = Term { flows: matrix(&a), distances: matrix(&b) };
            let columns =
                Term { flows: matrix(&|i, j| a(j, i)), distances: matrix(&|i, j| b(j, i)) };
            if rows.flows == columns.flows {
                vec![Term { distances: matrix(&|i, j| b(i, j) + b(j, i)), ..rows }]
            } else if rows.distances == columns.distances {
                vec![Term { flows: matrix(&|i, j| a(i, j) + a(j, i)), ..rows }]
            } else {
                vec![rows, columns]
            }
        })
    }
}

pub struct Layout {
    pub locations: Vec<u32>,
    /// For each term, the distances between the facilities as they now stand.
    apart: Vec<Vec<f64>>,
    width: usize,
}

/// For one term, how the rows of two facilities differ.
pub struct Contrast {
    pub flows: Vec<f64>,
    pub distances: Vec<f64>,
}

impl Layout {
    pub fn new(qap: &Qap, locations: Vec<u32>) -> Self {
        let width = qap.width();
        let arrange = |term: &Term| {
            let mut apart = vec![0.0; term.distances.len()];
            for (row, &from) in apart.chunks_exact_mut(width).zip(&locations) {
                for (entry, &to) in row.iter_mut().zip(&locations) {
                    *entry = term.distances[from as usize * width + to as usize];
                }
            }
            apart
        };
        Self { apart: qap.terms().iter().map(arrange).collect(), locations, width }
    }

    /// The change in cost if two different facilities swap their locations.
    #[inline]
    pub fn delta(&self, qap: &Qap, r: usize, s: usize) -> i64 {
        let mut sum = 0.0;
        for (term, apart) in qap.terms().iter().zip(&self.apart) {
            let [a_r, a_s] = self.rows(&term.flows, r, s);
            let [b_r, b_s] = self.rows(apart, r, s);
            let mut lanes = [0.0; LANES];
            let [flows, distances] = [[a_r, a_s], [b_r, b_s]].map(|[own, other]| {
                own.as_chunks::<LANES>().0.iter().zip(other.as_chunks::<LANES>().0)
            });
            for ((a_r, a_s), (b_r, b_s)) in flows.zip(distances) {
                for lane in 0..LANES {
                    lanes[lane] += (a_r[lane] - a_s[lane]) * (b_s[lane] - b_r[lane]);
                }
            }
            // The entries of the two with each other follow another rule, below.
            sum += lanes.iter().sum::<f64>() + a_s[r] * b_s[r] + a_r[s] * b_r[s];
        }
        let (x, y) = (self.locations[r], self.locations[s]);
        let own = (qap.flow(r, r) - qap.flow(s, s)) * (qap.distance(y, y) - qap.distance(x, x));
        let mutual = (qap.flow(r, s) - qap.flow(s, r)) * (qap.distance(y, x) - qap.distance(x, y));
        sum as i64 + own + mutual
    }

    #[inline]
    fn rows<'a>(&self, matrix: &'a [f64], r: usize, s: usize) -> [&'a [f64]; 2] {
        [&matrix[r * self.width..][..self.width], &matrix[s * self.width..][..self.width]]
    }

    /// `r` must be below `s`.
    pub fn swap(&mut self, r: usize, s: usize) {
        self.locations.swap(r, s);
        for apart in &mut self.apart {
            let (before, after) = apart.split_at_mut(s * self.width);
            before[r * self.width..][..self.width].swap_with_slice(&mut after[..self.width]);
            apart.chunks_exact_mut(self.width).for_each(|row| row.swap(r, s));
        }
    }

    pub fn contrasts(&self, qap: &Qap, r: usize, s: usize) -> impl Iterator<Item = Contrast> {
        let difference = move |matrix: &[f64]| {
            let [own, other] = self.rows(matrix, r, s);
            own.iter().zip(other).map(|(own, other)| own - other).collect()
        };
        qap.terms().iter().zip(&self.apart).map(move |(term, apart)| Contrast {
            flows: difference(&term.flows),
            distances: difference(apart),
        })
    }
}

/// Goes through all pairs of facilities, round and round. That finds the few good swaps sooner
/// than random draws do (Connolly, 1990).
#[derive(Clone, Copy)]
pub struct Pair {
    pub low: usize,
    pub high: usize,
}

impl Pair {
    pub const FIRST: Self = Self { low: 0, high: 1 };

    #[inline]
    pub fn next(self, size: usize) -> Self {
        match self {
            Self { low, high } if high + 1 < size => Self { low, high: high + 1 },
            Self { low, .. } if low + 2 < size => Self { low: low + 1, high: low + 2 },
            _ => Self::FIRST,
        }
    }
}

/// Makes each swap that gains as it comes to it, until a whole round has brought none. It asks
/// `may_try` before each delta, and stops if that says no.
pub fn descend(qap: &Qap, locations: &mut [u32], mut may_try: impl FnMut() -> bool) {
    let mut layout = Layout::new(qap, locations.to_vec());
    let (mut pair, mut idle) = (Pair::FIRST, 0);
    while idle < qap.swaps() && may_try() {
        idle += 1;
        if layout.delta(qap, pair.low, pair.high) < 0 {
            layout.swap(pair.low, pair.high);
            idle = 0;
        }
        pair = pair.next(qap.size);
    }
    locations.copy_from_slice(&layout.locations);
}
