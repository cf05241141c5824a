//! The calibration study: simulated experiments with a known truth, put through `analyse`.
//!
//! Each family of designs is one file with one test, which counts with `shares` and prints a
//! `Table` of docs/calibration.md. tests/cli/calibration has the designs that go through the
//! program itself.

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

use self::study::{ALPHA, Share, Table, experiments, shares};
use crate::rng::Rng;
