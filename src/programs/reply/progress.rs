//! Collects the progress that a program reports while it runs.
//!
//! A report is a JSON object such as `{"evaluations": 100, "cost": 3.5}` or `{"epoch": 2, "loss":
//! 0.1}`. Costs go into the trace, which is the cost as a function of the evaluations spent. Other
//! values, and costs by epoch or step alone, go into named curves. Long traces and curves are
//! thinned. `live_output.rs` adds the reports, and `finish.rs` merges the result into the trial's
//! outcome.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::fields::{ECHOES, as_count, number_in};
use crate::model::{CurveLevels, LONGEST_EXACT_TRACE, PruningRule, RecordedCurve, TracePoint};

/// The keys that give a report's position. The first of them that a report has is the x axis of its
/// curves, and the others become curves like any other value.
pub const AXES: [&str; 4] = ["epoch", "step", GENERATION, "evaluations"];
const GENERATION: &str = "generation";
/// The remark for a mix of costs with and without counts of evaluations. A trace cannot have both,
/// and keeps those with counts.
const MIXED_COUNTS: &str = "reports a cost without `evaluations` among costs with them";
const MOST_CURVES: usize = 64;
/// Up to this many points are all kept. Later ones are merged when they are less than 0.1% apart,
/// except for a trace's new lowest or highest costs, which are spared up to [`LONGEST_EXACT_TRACE`]
/// points.
const UNTHINNED_LENGTH: usize = 10_000;
/// The most points in a curve. A curve whose positions go back and forth cannot be thinned, and is
/// cut off here.
const LONGEST_CURVE: usize = 100_000;

#[derive(Default, Serialize, Deserialize)]
pub struct ReportedProgress {
    pub trace: Vec<TracePoint>,
    /// The trace has real counts of evaluations. If false, the n-th report has the position n.
    pub is_counted: bool,
    /// The highest count of evaluations in any report.
    pub evaluations: Option<u64>,
    pub curves: Vec<RecordedCurve>,
    /// Warnings about what could not be kept. Each is a sentence without its subject, the program.
    pub remarks: BTreeSet<String>,
    /// Whether the reports are lines among a command's output. A cost by generation is then only a
    /// point of a curve. From a function or a worker, it is also the trial's best so far.
    #[serde(skip)]
    pub is_printed: bool,
    /// The number of reports so far.
    reports: u64,
    /// The lowest and the highest cost so far. Only the problem knows which is the best.
    extremes: Option<(f64, f64)>,
    /// The last point of the trace set a new lowest or highest cost, so thinning must spare it.
    ends_with_extreme: bool,
    /// The trial's rule of pruning, and the curve that it judges.
    #[serde(skip)]
    pruning: Option<(PruningRule, CurveLevels)>,
    /// Once the rule has found the trial hopeless: the number of reports that have come since. They
    /// are ignored, so that the result does not depend on how soon the program stops.
    pub reports_since_pruning: Option<u64>,
}

impl ReportedProgress {
    pub fn pruned_by(rule: Option<PruningRule>) -> Self {
        Self { pruning: rule.map(|rule| (rule, CurveLevels::default())), ..Self::default() }
    }

    pub fn is_pruned(&self) -> bool {
        self.reports_since_pruning.is_some()
    }

    /// Adds one report, which arrived `seconds` into the trial. If it has no key of [`AXES`], the
    /// n-th report has the position n. Returns a remark for each value that is not a number.
    pub fn add(&mut self, fields: &Map<String, Value>, seconds: f64) -> Vec<String> {
        if let Some(ignored) = &mut self.reports_since_pruning {
            *ignored += 1;
            return Vec::new();
        }
        self.reports += 1;
        let position_on = |axis: &'static str| Some((axis, fields.get(axis).and_then(number_in)?));
        let named_axis = AXES.into_iter().find_map(position_on);
        let (axis, position) = named_axis.unwrap_or((RecordedCurve::REPORTS, self.reports as f64));
        let evaluations = position_on("evaluations").map(|(_, count)| count);
        self.evaluations = self.evaluations.max(evaluations.and_then(as_count));
        let is_value = |name: &str| {
            name != axis && !ECHOES.contains(&name) && !["solution", "status"].contains(&name)
        };
        let mut remarks = Vec::new();
        for (name, value) in fields.iter().filter(|field| is_value(field.0) && !field.1.is_null()) {
            match (number_in(value), evaluations) {
                (None, _) => remarks.push(format!("reports a point of `{name}` that is no number")),
                (Some(number), _) if !number.is_finite() || !position.is_finite() => {
                    self.remark(format!("reports a point of `{name}` that is not finite"));
                }
                (Some(cost), Some(count)) if name == "cost" => {
                    self.add_counted_cost(count, cost, seconds);
                }
                (Some(cost), None) if name == "cost" && named_axis.is_none() => {
                    self.add_numbered_cost(cost, seconds);
                }
                (Some(cost), None) if name == "cost" && axis == GENERATION && !self.is_printed => {
                    self.add_numbered_cost(cost, seconds);
                    self.add_to_curve(name, axis, (position, cost));
                }
                (Some(number), _) => self.add_to_curve(name, axis, (position, number)),
            }
        }
        if let Some((rule, curve)) = self.pruning.as_mut().filter(|_| position.is_finite())
            && let Some(value) = fields.get(&rule.curve).and_then(number_in)
            && rule.prunes_at(curve, (position, value))
        {
            self.reports_since_pruning = Some(0);
        }
        remarks
    }

    pub fn is_empty(&self) -> bool {
        self.reports == 0
    }

    /// Adds a cost that has no count of evaluations.
    pub fn add_next_cost(&mut self, cost: f64, seconds: f64) {
        self.reports += 1;
        self.add_numbered_cost(cost, seconds);
    }

    fn add_numbered_cost(&mut self, cost: f64, seconds: f64) {
        match self.is_counted {
            true => self.remark(MIXED_COUNTS.to_owned()),
            false => self.add_cost(self.reports as f64, cost, seconds),
        }
    }

    fn add_counted_cost(&mut self, evaluations: f64, cost: f64, seconds: f64) {
        // The first cost with a count discards the costs that were only numbered.
        if !std::mem::replace(&mut self.is_counted, true) && !self.trace.is_empty() {
            self.remark(MIXED_COUNTS.to_owned());
            self.trace.clear();
            (self.extremes, self.ends_with_extreme) = (None, false);
        }
        self.add_cost(evaluations, cost, seconds);
    }

    fn add_cost(&mut self, evaluations: f64, cost: f64, seconds: f64) {
        let last = self.trace.last();
        if evaluations < last.map_or(0.0, |last| last.evaluations as f64)
            || evaluations.fract() != 0.0
        {
            return self.remark("reports `evaluations` that are not whole, or go back".into());
        }
        // A trace records only changes of the cost.
        if last.is_none_or(|last| last.cost != cost) {
            let point = TracePoint { evaluations: evaluations as u64, cost, seconds };
            // If two costs have the same count of evaluations, the later one counts.
            self.trace.pop_if(|last| last.evaluations == point.evaluations);
            if self.ends_with_extreme && self.trace.len() <= LONGEST_EXACT_TRACE {
                self.trace.push(point);
            } else {
                push_thinly(&mut self.trace, point, |point| point.evaluations as f64);
            }
            let (lowest, highest) = self.extremes.unwrap_or((f64::INFINITY, f64::NEG_INFINITY));
            self.ends_with_extreme = cost < lowest || cost > highest;
            self.extremes = Some((lowest.min(cost), highest.max(cost)));
        }
    }

    fn add_to_curve(&mut self, name: &str, axis: &str, point: (f64, f64)) {
        let has_room = self.curves.len() < MOST_CURVES;
        match self.curves.iter_mut().find(|curve| curve.name == name && curve.axis == axis) {
            Some(curve) if curve.points.len() == LONGEST_CURVE => {
                self.remark(format!("reports more of `{name}` than {LONGEST_CURVE} points"));
            }
            // A position may repeat, as for each fold or each batch of an epoch.
            Some(curve) => push_thinly(&mut curve.points, point, |point| point.0),
            None if has_room => {
                self.curves.push(RecordedCurve {
                    name: name.into(),
                    axis: axis.into(),
                    points: vec![point],
                });
            }
            None => self.remark(format!("reports over {MOST_CURVES} curves")),
        }
    }

    /// Keeps a warning for the user, up to a limit.
    pub fn remark(&mut self, remark: String) {
        // The limit on curves serves for remarks too.
        if self.remarks.len() < MOST_CURVES {
            self.remarks.insert(remark);
        }
    }
}

/// Appends `point`. In a long list it replaces the last point instead, if its position is
/// within 0.1% of the point before that.
fn push_thinly<T>(points: &mut Vec<T>, point: T, position_of: fn(&T) -> f64) {
    let is_crowded = match &points[..] {
        [.., before, _] if points.len() > UNTHINNED_LENGTH => {
            let distance = position_of(&point) - position_of(before);
            distance > 0.0 && distance < position_of(before).abs() / 1000.0
        }
        _ => false,
    };
    if is_crowded {
        points.pop();
    }
    points.push(point);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_trace_keeps_its_start_its_improvements_and_its_last_point() {
        let mut progress = ReportedProgress::default();
        // Every seventh report is an improvement, and the others are noise.
        let cost = |count: u32| {
            if count.is_multiple_of(7) { -f64::from(count) } else { f64::from(count % 2) }
        };
        (1..=1_000_000).for_each(|count| progress.add_next_cost(cost(count), 0.0));
        let counts: Vec<u64> = progress.trace.iter().map(|point| point.evaluations).collect();
        assert_eq!(counts[..UNTHINNED_LENGTH], Vec::from_iter(1..=UNTHINNED_LENGTH as u64));
        assert_eq!(counts.iter().filter(|&count| count % 7 == 0).count(), 1_000_000 / 7);
        assert!(counts.len() < 1_000_000 / 7 + 2 * UNTHINNED_LENGTH);
        assert_eq!(counts.last(), Some(&1_000_000));
    }
}
