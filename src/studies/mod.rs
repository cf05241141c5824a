//! Studies of the analysis on simulated results. They are compiled only for the tests.
//!
//! [`calibration`] measures how often verdicts and intervals are wrong where the truth is known,
//! and prints the tables of docs/reference/calibration.md. [`properties`] tries rules that must
//! hold for any results on seeded random ones.

mod calibration;
mod properties;
