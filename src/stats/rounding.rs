//! Treats numbers that differ only by floating-point rounding as equal, so that rankings and rank
//! tests see a tie. For example, the mean of 0.1 and 0.2 must not lose to 0.15.

/// The relative difference that still counts as rounding. It is about fifty rounding errors of an
/// `f64`.
const TOLERANCE: f64 = 1e-14;
/// Below this an `f64` holds every whole number exactly, so two different ones are never a tie.
const EXACT_WHOLE_NUMBERS: f64 = (1u64 << 53) as f64;

pub fn tied(a: f64, b: f64) -> bool {
    Rounded::of(a).ties(Rounded::of(b))
}

/// A computed number that knows how large its rounding error can be.
#[derive(Clone, Copy, Debug)]
pub struct Rounded {
    pub value: f64,
    /// The size of the numbers that the value was computed from. It exceeds the value if they
    /// cancel.
    pub magnitude: f64,
}

impl Rounded {
    pub fn of(value: f64) -> Self {
        Self { value, magnitude: value.abs() }
    }

    /// Returns the mean of `terms`, or NaN for none. The sum is compensated (Neumaier, 1974), so
    /// its error does not grow with the number of terms.
    pub fn mean(terms: impl Iterator<Item = Self> + Clone) -> Self {
        let count = terms.clone().count() as f64;
        let first = terms.clone().next().map_or(f64::NAN, |first| first.value);
        let (mut sum, mut lost, mut magnitude) = (0.0f64, 0.0, 0.0);
        for term in terms.clone() {
            let next = sum + term.value;
            let (large, small) =
                if sum.abs() >= term.value.abs() { (sum, term.value) } else { (term.value, sum) };
            lost += (large - next) + small;
            sum = next;
            magnitude += term.magnitude / count;
        }
        // Equal terms must give that very value.
        let value = if terms.clone().all(|term| term.value == first) {
            first
        } else if sum.is_finite() {
            (sum + lost) / count
        } else {
            // The sum may have overflowed where the mean does not.
            terms.map(|term| term.value / count).sum()
        };
        Self { value, magnitude }
    }

    /// Returns whether the two numbers are equal up to rounding.
    pub fn ties(self, other: Self) -> bool {
        let gap = (self.value - other.value).abs();
        let is_slight = gap.is_finite() && gap <= TOLERANCE * self.magnitude.max(other.magnitude);
        let is_exact =
            |number: Self| number.value.fract() == 0.0 && number.magnitude < EXACT_WHOLE_NUMBERS;
        self.value == other.value || is_slight && !(is_exact(self) && is_exact(other))
    }
}

/// Gives `differences` the same absolute value where they differ only by rounding, and keeps their
/// signs. `magnitude` is the size of the values that were subtracted.
pub fn merge_tied_magnitudes(differences: &mut [f64], magnitude: f64) {
    let mut order: Vec<usize> = (0..differences.len()).collect();
    order.sort_unstable_by(|&a, &b| differences[a].abs().total_cmp(&differences[b].abs()));
    let mut size = 0.0;
    for index in order {
        let difference = differences[index];
        // `size` is that of the current run of ties. A zero starts no run, so that a difference
        // that is not zero keeps its sign.
        if size == 0.0 || difference.abs() - size > TOLERANCE * magnitude {
            size = difference.abs();
        }
        differences[index] = size.copysign(difference);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mean(values: &[f64]) -> Rounded {
        Rounded::mean(values.iter().copied().map(Rounded::of))
    }

    #[test]
    fn only_rounding_makes_a_tie() {
        assert!(mean(&[0.1, 0.2]).ties(Rounded::of(0.15)));
        assert!(mean(&[100.1, -100.0]).ties(Rounded::of(0.05)));
        assert!(mean(&[0.1, 0.2].repeat(500_000)).ties(Rounded::of(0.15)));
        assert!(tied(0.1 + 0.2, 0.3) && tied(f64::INFINITY, f64::INFINITY));
        assert!(!tied(1e15, 1e15 + 1.0) && !tied(1e-300, 0.0) && !tied(f64::INFINITY, 1e308));
    }

    #[test]
    fn a_mean_of_huge_values_does_not_overflow() {
        assert_eq!(mean(&[1.5e308, 0.5e308, 1e308]).value, 1e308);
    }
}
