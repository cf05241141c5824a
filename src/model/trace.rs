//! Builds the *trace* of a running trial: the history of its answer's cost.
//!
//! `Trial` adds a point whenever the solver's answer changes. The analysis later reads from the
//! trace when each target was reached.

/// A trace keeps every change up to this many. Later changes are merged when their counts of
/// evaluations are less than 0.1% apart.
pub const LONGEST_EXACT_TRACE: usize = 1_000_000;

#[derive(Default)]
pub struct TraceBuilder {
    /// The number of evaluations and the cost at each change of the answer.
    pub points: Vec<(u64, f64)>,
    /// The time at which each of `points` was reached.
    pub seconds: Vec<f64>,
}

impl TraceBuilder {
    pub fn add(&mut self, evaluations: u64, cost: f64, seconds: f64) {
        let replaces_last = match self.points[..] {
            // Of two answers at the same count of evaluations, the later one is kept.
            [.., last] if last.0 == evaluations => true,
            // The distance is measured from the last point but one. The last keeps being replaced,
            // so from there it might never reach 0.1%.
            [.., before, _] if self.points.len() > LONGEST_EXACT_TRACE => {
                evaluations < before.0 + before.0 / 1000
            }
            _ => false,
        };
        if replaces_last {
            self.points.pop();
            self.seconds.pop();
        }
        self.points.push((evaluations, cost));
        self.seconds.push(seconds);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_change_is_kept_up_to_the_limit_and_few_beyond_it() {
        let mut trace = TraceBuilder::default();
        (1..=3_000_000u32).for_each(|count| trace.add(count.into(), -f64::from(count), 0.0));
        let counts = trace.points.iter().map(|point| point.0);
        assert!(counts.take(LONGEST_EXACT_TRACE).eq(1..=LONGEST_EXACT_TRACE as u64));
        assert!(trace.points.len() < LONGEST_EXACT_TRACE + 3_000);
        assert_eq!(trace.points.last(), Some(&(3_000_000, -3e6)));
    }
}
