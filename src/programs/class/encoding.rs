//! The solutions of a Python class, as the built-in solvers see them.
//!
//! A solution is a list of *genes*. For bits, integers and reals these are the class's own values.
//! For a permutation each is the index of an item among the different items, and
//! `trialgrid_encodings.py` converts between the two.

use serde::Deserialize;

use crate::rng::Rng;

/// One type serves all encodings, so that each solver is compiled only once for them.
pub type Genes = Vec<f64>;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    /// How often each item occurs.
    Permutation(Vec<u32>),
    /// The number of bits.
    Bits(usize),
    /// The lowest and the highest value of each gene.
    Integers(Vec<[f64; 2]>),
    Reals(Vec<[f64; 2]>),
}

impl Encoding {
    /// Names the encoding in messages.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Permutation(_) => "a permutation",
            Self::Bits(_) => "bits",
            Self::Integers(_) => "integers",
            Self::Reals(_) => "reals",
        }
    }

    /// The number of genes. For a permutation it takes time to work out.
    pub fn length(&self) -> usize {
        match self {
            Self::Permutation(counts) => counts.iter().map(|&count| count as usize).sum(),
            Self::Bits(length) => *length,
            Self::Integers(intervals) | Self::Reals(intervals) => intervals.len(),
        }
    }

    /// The lowest and the highest value of the gene at `place`.
    pub fn interval(&self, place: usize) -> [f64; 2] {
        match self {
            Self::Permutation(counts) => [0.0, counts.len() as f64 - 1.0],
            Self::Bits(_) => [0.0, 1.0],
            Self::Integers(intervals) | Self::Reals(intervals) => intervals[place],
        }
    }

    /// The number of values that a gene of a discrete encoding can have at `place`.
    pub fn value_count(&self, place: usize) -> usize {
        let [low, high] = self.interval(place);
        (high - low) as usize + 1
    }

    pub fn is_real(&self) -> bool {
        matches!(self, Self::Reals(_))
    }

    /// Draws a value for the gene at `place`, uniformly from its interval.
    pub fn random_value(&self, place: usize, rng: &mut Rng) -> f64 {
        let [low, high] = self.interval(place);
        match self.is_real() {
            true => (low + rng.unit() * (high - low)).min(high),
            false => low + rng.below(self.value_count(place)) as f64,
        }
    }

    pub fn random(&self, rng: &mut Rng) -> Genes {
        let Self::Permutation(_) = self else {
            return (0..self.length()).map(|place| self.random_value(place, rng)).collect();
        };
        let mut genes = self.completed(&[]);
        rng.shuffle(&mut genes);
        genes
    }

    /// Returns the values that can follow `prefix` in a discrete encoding, in ascending order.
    pub fn next_values(&self, prefix: &[f64]) -> Genes {
        if let Self::Permutation(_) = self {
            let mut unused = self.completed(prefix).split_off(prefix.len());
            unused.dedup();
            return unused;
        }
        let [low, _] = self.interval(prefix.len());
        (0..self.value_count(prefix.len())).map(|offset| low + offset as f64).collect()
    }

    /// Extends `prefix` to a whole solution, with the lowest value that is possible in each place.
    pub fn completed(&self, prefix: &[f64]) -> Genes {
        let mut genes = prefix.to_vec();
        let Self::Permutation(counts) = self else {
            genes.extend((prefix.len()..self.length()).map(|place| self.interval(place)[0]));
            return genes;
        };
        let mut unused = counts.clone();
        prefix.iter().for_each(|&gene| unused[gene as usize] -= 1);
        for (item, count) in unused.into_iter().enumerate() {
            genes.extend(std::iter::repeat_n(item as f64, count as usize));
        }
        genes
    }
}
