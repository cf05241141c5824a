//! Helpers that the unit tests of all modules share.

use proptest::test_runner::{Config, RngSeed};

/// Configures a property test with `cases` cases and a fixed seed, so that every run tries the same
/// ones.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(2011), failure_persistence: None, ..Config::default() }
}
