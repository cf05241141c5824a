//! Numbers that differ only by rounding are equal: the mean of 0.1 and 0.2 does not lose to 0.15.

/// Some fifty roundings of a float.
const TOLERANCE: f64 = 1e-14;
/// Below this a float holds every whole number, so two of them differ in earnest.
const EXACT_WHOLE_NUMBERS: f64 = (1u64 << 53) as f64;

pub fn tied(a: f64, b: f64) -> bool {
    Rounded::of(a).ties(Rounded::of(b))
}

/// A computed number that knows how large its rounding error can be.
#[derive(Clone, Copy, Debug)]
pub struct Rounded {
    pub value: f64,
    /// Of the numbers that it was computed from. Where they cancel, it exceeds the value.
    pub magnitude: f64,
}

impl Rounded {
    pub fn of(value: f64) -> Self {
        Self { value, magnitude: value.abs() }
    }

    /// The error of the sum is compensated (Neumaier, 1974), so it does not grow with the count.
    /// NaN for no terms.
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

    pub fn ties(self, other: Self) -> bool {
        let gap = (self.value - other.value).abs();
        let is_slight = gap.is_finite() && gap <= TOLERANCE * self.magnitude.max(other.magnitude);
        let is_exact = |own: Self| own.value.fract() == 0.0 && own.magnitude < EXACT_WHOLE_NUMBERS;
        self.value == other.value || is_slight && !(is_exact(self) && is_exact(other))
    }
}

/// Makes the sizes of `differences` equal where only rounding parts them. `magnitude` is that of
/// the values whose differences they are.
pub fn merge_tied_magnitudes(differences: &mut [f64], magnitude: f64) {
    let mut order: Vec<usize> = (0..differences.len()).collect();
    order.sort_unstable_by(|&a, &b| differences[a].abs().total_cmp(&differences[b].abs()));
    let mut size = 0.0;
    for index in order {
        let difference = differences[index];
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
