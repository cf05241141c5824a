//! The part of the calibration study that goes through the program itself: result files through
//! `compare`, and simulated solvers through `run`. docs/reference/calibration.md has the tables.

mod files;
mod runs;
#[path = "../../../src/studies/calibration/study.rs"]
mod study;

use std::collections::BTreeMap;

use trialgrid::Rng;

use self::study::EventRate;
use crate::support::Row;

/// Where each problem is one experiment: the share of them for whose rows something `holds`.
fn share_of_problems(rows: &[Row], holds: impl Fn(&[&Row]) -> bool) -> EventRate {
    let mut problems: BTreeMap<&str, Vec<&Row>> = BTreeMap::new();
    for row in rows {
        problems.entry(&row["problem"]).or_default().push(row);
    }
    let hits = problems.values().filter(|rows| holds(rows)).count();
    EventRate { hits, experiments: problems.len() }
}

fn has_verdict(comparisons: &[&Row]) -> bool {
    comparisons.iter().any(|row| row["verdict"] != "undecided")
}

fn has_difference(comparisons: &[&Row]) -> bool {
    comparisons.iter().any(|row| !["undecided", "equivalent"].contains(&row["verdict"].as_str()))
}
