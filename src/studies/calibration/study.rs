//! Counts events in repeated simulated experiments, checks the rates against their bounds, and
//! prints them as the tables of docs/reference/calibration.md. tests/cli/calibration includes this
//! file too, which is why it takes `Rng` from its parent module.

use std::fmt;

use rayon::prelude::*;

use super::Rng;

pub const ALPHA: f64 = 0.05;

/// Whether `CALIBRATION=full` asks for the whole study, and not for its quick form.
pub fn is_full() -> bool {
    std::env::var("CALIBRATION").is_ok_and(|size| size == "full")
}

/// Returns the number of experiments behind a rate of false verdicts, or behind a coverage.
pub fn experiments() -> usize {
    if is_full() { 2_000 } else { 200 }
}

/// How often something happened in repeated experiments.
#[derive(Clone, Copy)]
pub struct EventRate {
    pub hits: usize,
    pub experiments: usize,
}

impl EventRate {
    pub fn rate(self) -> f64 {
        self.hits as f64 / self.experiments as f64
    }

    /// Whether the rate is at most `ALPHA`, allowing 2.5 standard errors of the simulation.
    pub fn within_alpha(self) -> bool {
        self.is_at_most(ALPHA)
    }

    pub fn is_at_most(self, bound: f64) -> bool {
        self.rate() <= bound + self.simulation_tolerance(bound)
    }

    pub fn is_at_least(self, bound: f64) -> bool {
        self.rate() >= bound - self.simulation_tolerance(bound)
    }

    /// Whether a 95% interval holds the true value often enough. The bound is set so that, with the
    /// tolerance for the error of the simulation, the full study needs 93%.
    pub fn covers_enough(self) -> bool {
        self.is_at_least(0.943)
    }

    /// Returns 2.5 standard errors of a measured rate whose true value is `bound`.
    fn simulation_tolerance(self, bound: f64) -> f64 {
        2.5 * (bound * (1.0 - bound) / self.experiments as f64).sqrt()
    }
}

impl fmt::Display for EventRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1}%", 100.0 * self.rate())
    }
}

/// Counts each of the events that `experiment` reports. Every experiment has its own stream of
/// random numbers, seeded from `name`, so neither the threads nor the other designs change a
/// figure.
pub fn shares<const N: usize>(
    name: &str,
    experiments: usize,
    experiment: impl Fn(&mut Rng) -> [bool; N] + Sync,
) -> [EventRate; N] {
    let base = u64::from(crc32fast::hash(name.as_bytes())) << 32;
    let run = |index: usize| experiment(&mut Rng::new(base | index as u64));
    let events: Vec<[bool; N]> = (0..experiments).into_par_iter().map(run).collect();
    std::array::from_fn(|event| EventRate {
        hits: events.iter().filter(|events| events[event]).count(),
        experiments,
    })
}

/// A Markdown table. It is printed whole before a row that breaks its bound fails the test.
pub struct StudyTable {
    lines: Vec<String>,
    broken: Vec<String>,
}

impl StudyTable {
    pub fn new(header: &[&str]) -> Self {
        let rule = format!("|---|{}", "--:|".repeat(header.len() - 1));
        Self { lines: vec![format!("| {} |", header.join(" | ")), rule], broken: Vec::new() }
    }

    /// Adds a row. `holds` says whether its rates are within their bounds.
    pub fn row(&mut self, name: &str, shares: &[EventRate], holds: bool) {
        let cells: Vec<String> = shares.iter().map(EventRate::to_string).collect();
        self.lines.push(format!("| {name} | {} |", cells.join(" | ")));
        if !holds {
            self.broken.push(name.to_owned());
        }
    }

    pub fn finish(self) {
        println!("\n{}\n", self.lines.join("\n"));
        assert!(self.broken.is_empty(), "out of bounds: {:#?}", self.broken);
    }
}
