//! Helpers for unit tests.

use proptest::test_runner::{Config, RngSeed};

/// Property tests meet the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2011), failure_persistence: None, ..Config::default() }
}
