//! The built-in moves on the solutions of a Python class. Annealing and tabu search move by them,
//! and the genetic algorithm mutates by them.
//!
//! A move is drawn without looking at the solution. So the annealer can send many to the worker at
//! once, and `trialgrid_encodings.py` applies each to whatever solution is current by then.

use super::PythonProblem;
use super::encoding::Encoding;
use crate::math::{exp, ln};
use crate::model::{Invalid, Kind, Param, Params};
use crate::rng::Rng;

/// The values of the parameters `moves` and `mutation`.
const CHOICES: &[&str] =
    &["auto", "mixed", "swap", "insert", "reverse", "flip", "step", "reset", "own"];
/// The longest step of a real gene has this share of the gene's interval as its deviation.
const LONGEST_STEP: f64 = 0.5;

/// Declares the parameter `name`, which chooses among the moves.
pub fn param(name: &'static str) -> Param {
    let help = "how a solution is changed; \"own\" calls the class, and \"auto\" does so if it can";
    Param::new(name, Kind::Choice(CHOICES), help).default("auto")
}

/// The order is that of `MOVE_NAMES` in `trialgrid_class_search.py`.
#[derive(Clone, Copy, PartialEq)]
pub enum MoveKind {
    /// Exchanges the genes in two places.
    Swap,
    /// Takes a gene out, and puts it back so that it ends up in another place.
    Insert,
    /// Reverses the genes from one place to another, both included.
    Reverse,
    Flip,
    /// Adds a number to a gene, and keeps it within its interval.
    Step,
    /// Gives a gene a random value.
    Reset,
    /// Calls the class's `neighbour` or `mutate`.
    Own,
}

impl MoveKind {
    fn name(self) -> &'static str {
        CHOICES[2 + self as usize]
    }

    /// The built-in moves that stay within `encoding`.
    fn all_for(encoding: &Encoding) -> &'static [Self] {
        match encoding {
            Encoding::Permutation(_) => &[Self::Swap, Self::Insert, Self::Reverse],
            Encoding::Bits(_) => &[Self::Flip, Self::Swap],
            Encoding::Integers(_) | Encoding::Reals(_) => &[Self::Step, Self::Reset],
        }
    }
}

#[derive(Clone, Copy)]
pub struct Move {
    pub kind: MoveKind,
    pub place: usize,
    /// The second place, the length of the step or the new value, as `kind` needs.
    pub other: f64,
}

impl Move {
    /// Applies a built-in move, and returns whether it has changed anything.
    pub fn apply(self, encoding: &Encoding, genes: &mut [f64]) -> bool {
        let (place, [low, high]) = (self.place, encoding.interval(self.place));
        let value = match self.kind {
            MoveKind::Flip => 1.0 - genes[place],
            MoveKind::Step => (genes[place] + self.other).clamp(low, high),
            MoveKind::Reset => self.other,
            _ => return self.rearrange(genes),
        };
        std::mem::replace(&mut genes[place], value) != value
    }

    fn rearrange(self, genes: &mut [f64]) -> bool {
        let (from, to) = (self.place, self.other as usize);
        let stretch = &mut genes[from.min(to)..=from.max(to)];
        let before = stretch.to_vec();
        match self.kind {
            MoveKind::Swap => stretch.swap(0, before.len() - 1),
            MoveKind::Insert if from < to => stretch.rotate_left(1),
            MoveKind::Insert => stretch.rotate_right(1),
            _ => stretch.reverse(),
        }
        *stretch != before
    }
}

/// The moves that a solver has chosen, and how likely each is to be drawn.
pub struct MoveMixture {
    pub kinds: Vec<MoveKind>,
    /// The probability of each of `kinds`.
    pub shares: Vec<f64>,
    /// The shortest step of a real gene, as a share of the longest.
    pub finest_step: f64,
    length: usize,
}

impl MoveMixture {
    /// Reads the parameter `key`, which [`check_choice`] has accepted.
    pub fn new(problem: &PythonProblem, key: &str, params: &Params) -> Self {
        let built_in = MoveKind::all_for(problem.encoding()).iter().copied();
        let of_delta = &problem.instance.facts.moves_of_delta;
        // The genetic algorithm evaluates each child in full, so a delta is of no use to it.
        let prefers_delta = key == "moves" && !of_delta.is_empty() && !problem.has_method("repair");
        let kinds: Vec<MoveKind> = match params.text(key).unwrap_or("auto") {
            "own" | "auto" if has_own_move(problem) => vec![MoveKind::Own],
            "auto" if prefers_delta => {
                built_in.filter(|kind| of_delta.iter().any(|name| name == kind.name())).collect()
            }
            "auto" | "mixed" => built_in.collect(),
            name => built_in.filter(|kind| kind.name() == name).collect(),
        };
        let shares = vec![1.0 / kinds.len() as f64; kinds.len()];
        Self { kinds, shares, finest_step: 1e-6, length: problem.encoding().length() }
    }

    /// Draws a move, and also returns the index of its kind in `kinds`.
    pub fn draw(&self, encoding: &Encoding, rng: &mut Rng) -> (usize, Move) {
        let mut point = rng.unit();
        let is_reached = |share: &f64| {
            point -= share;
            point < 0.0
        };
        let index = self.shares.iter().position(is_reached).unwrap_or(0);
        let (kind, place) = (self.kinds[index], rng.below(self.length));
        let (place, other) = match kind {
            MoveKind::Flip | MoveKind::Own => (place, 0.0),
            MoveKind::Step => (place, self.draw_step(encoding, place, rng)),
            MoveKind::Reset => (place, encoding.random_value(place, rng)),
            _ => self.draw_pair(kind, place, rng),
        };
        (index, Move { kind, place, other })
    }

    /// Draws a second place. Except for an insertion, the lower of the two comes first.
    fn draw_pair(&self, kind: MoveKind, place: usize, rng: &mut Rng) -> (usize, f64) {
        // The offset is from 1 to `length - 1`, so the two places differ if they can.
        let other = (place + 1 + rng.below((self.length - 1).max(1))) % self.length;
        let (first, last) = (place.min(other), place.max(other));
        match kind {
            MoveKind::Insert => (place, other as f64),
            // Reversing a whole tour changes nothing, and the usual delta is wrong for that move.
            MoveKind::Reverse if self.length > 2 && last - first == self.length - 1 => {
                (first, (last - 1) as f64)
            }
            _ => (first, last as f64),
        }
    }

    /// Draws the length of a step. Each order of magnitude is equally likely, since nothing says
    /// which one suits the problem.
    fn draw_step(&self, encoding: &Encoding, place: usize, rng: &mut Rng) -> f64 {
        let [low, high] = encoding.interval(place);
        if encoding.is_real() {
            let share = LONGEST_STEP * exp(ln(self.finest_step) * rng.unit());
            return share * (high - low) * rng.normal();
        }
        let length = exp(ln(1.0 + (high - low) / 2.0) * rng.unit()).floor();
        if rng.below(2) == 0 { length } else { -length }
    }
}

fn has_own_move(problem: &PythonProblem) -> bool {
    problem.has_method("neighbour") || problem.has_method("mutate")
}

/// Refuses a value of the parameter `key` that does not suit the class.
pub fn check_choice(
    problem: &PythonProblem,
    key: &'static str,
    params: &Params,
) -> Result<(), Invalid> {
    let Some(choice) = params.get(key).map(ToString::to_string) else { return Ok(()) };
    let (class, encoding) = (&problem.instance.class.name, problem.encoding());
    let suitable = Vec::from_iter(MoveKind::all_for(encoding).iter().map(|kind| kind.name()));
    let message = match choice.as_str() {
        "own" if !has_own_move(problem) => {
            let method = if key == "moves" { "neighbour" } else { "mutate" };
            format!("`{class}` has no `{method}`; add `def {method}(self, solution, rng)`")
        }
        "auto" | "mixed" | "own" => return Ok(()),
        name if suitable.contains(&name) => return Ok(()),
        name => format!(
            "`{name}` does not suit {}; use one of: mixed, {}",
            encoding.name(),
            suitable.join(", ")
        ),
    };
    Err(Invalid::new(key, message))
}
