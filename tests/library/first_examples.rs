//! The two examples of the first release, byte for byte, must still build. They are never edited.
#![expect(dead_code, reason = "nothing calls their `main`")]

#[path = "../fixtures/first-examples/evolution_strategy.rs"]
mod evolution_strategy;
#[path = "../fixtures/first-examples/queens.rs"]
mod queens;
