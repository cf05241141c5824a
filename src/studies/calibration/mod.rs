//! The calibration study: simulated experiments with a known truth, put through `analyse`.
//!
//! `world` simulates the trials, and `study` counts events in repeated experiments. Each other file
//! tests one kind of design, and all but `scenarios` print tables of docs/reference/calibration.md.
//! tests/cli/calibration has the designs that go through the program itself.

mod across;
mod adaptive;
mod anytime;
mod coverage;
mod diff;
mod scenarios;
mod study;
mod times;
mod verdicts;
mod world;

use self::study::{ALPHA, EventRate, StudyTable, experiments, shares};
use crate::rng::Rng;
