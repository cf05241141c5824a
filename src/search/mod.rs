//! Searches a parameter space for the configuration that does best under noise.
//!
//! A *candidate* is one configuration, and a *unit* is one seed on one instance. The search goes in
//! rounds. Each tries new candidates where a model of all results so far finds them promising, and
//! gives the leaders more of the common units, so that luck cannot keep one in the lead. What it does
//! next depends on its seed and on the results, and never on the budget.

mod halton;
mod matrix;
mod model;
mod proposals;
mod ranking;
mod rounds;
mod scores;

use std::collections::BTreeSet;

pub use halton::Halton;
pub use rounds::Search;

#[derive(Clone, Copy)]
pub enum Dimension {
    /// With about this many values.
    Ordered(f64),
    /// With this many values, none of which is nearer to another.
    Choice(u64),
}

impl Dimension {
    /// What the model sees of a coordinate.
    fn feature(self, coordinate: Option<f64>) -> f64 {
        match (self, coordinate) {
            (Self::Ordered(_), _) => coordinate.unwrap_or(0.5),
            (Self::Choice(count), Some(coordinate)) => (coordinate * count as f64).floor(),
            (Self::Choice(_), None) => -1.0,
        }
    }
}

/// A coordinate from 0 to 1 for each dimension, but for those that have no value there.
pub type Position = Vec<Option<f64>>;

pub trait Space {
    type Error;

    fn dimensions(&self) -> &[Dimension];

    /// The configuration that is nearest to `coordinates`.
    fn snap(&mut self, coordinates: &[f64]) -> Position;

    /// Makes `position` the next candidate. False if it is one already, or is not allowed.
    fn admit(&mut self, position: &Position) -> Result<bool, Self::Error>;
}

struct Place {
    position: Position,
    features: Vec<f64>,
}

impl Place {
    fn of(coordinates: &[f64], space: &mut impl Space) -> Self {
        Self::at(space.snap(coordinates), space.dimensions())
    }

    fn at(position: Position, dimensions: &[Dimension]) -> Self {
        let features = dimensions.iter().zip(&position).map(|(own, &at)| own.feature(at)).collect();
        Self { position, features }
    }
}

struct Candidate {
    /// `None` for a default that lies outside the space.
    place: Option<Place>,
    /// Those that it has been given, finished or not.
    units: BTreeSet<usize>,
}

/// One trial to run. Candidates are numbered in the order in which they were admitted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Task {
    pub candidate: usize,
    pub unit: usize,
}

/// The result of a trial. Lower is better, and a trial without a result is infinitely bad.
/// Results are ordered by these fields, in turn.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Observation {
    pub badness: f64,
    pub has_crashed: bool,
    pub tie_break: f64,
}

/// What makes one candidate better than another on an instance.
#[derive(Clone, Copy, PartialEq)]
pub enum Outlook {
    Ranks,
    /// Each instance is put on the same scale.
    Means,
    /// An instance with larger differences counts more.
    AbsoluteMeans,
}

/// What the candidates run on. Unit `u` is on instance `u % instances`.
#[derive(Clone, Copy)]
pub struct Course {
    pub instances: usize,
    /// The most units that are worth running.
    pub units: usize,
    /// The fewest trials in a round.
    pub round: usize,
}

#[cfg(test)]
mod tests;
