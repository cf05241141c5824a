//! The moves of annealing and of tabu search: one variable flips. Both are focused on a random
//! clause that is not satisfied, as in focused Metropolis search (Seitz, Alava and Orponen, 2005)
//! and in WalkSAT with a tabu list (McAllester, Selman and Kautz, 1997).

use super::flips::Flips;
use super::{Literal, Sat};
use crate::{Attributes, Budget, Candidate, Candidates, Kind, Neighbours, Param, Params, Rng};

pub struct Walk {
    flips: Flips,
    is_focused: bool,
    proposed: u32,
}

impl Walk {
    fn new(sat: &Sat, params: &Params, values: Vec<bool>) -> Self {
        let is_focused = params.text("moves") != Some("any");
        Self { flips: Flips::new(sat, values), is_focused, proposed: 0 }
    }

    /// The literals to choose from; `None` for all.
    #[inline]
    fn focus<'a>(&self, sat: &'a Sat, rng: &mut Rng) -> Option<&'a [Literal]> {
        let broken = self.is_focused.then(|| self.flips.broken.draw(rng))??;
        Some(sat.clauses.of(broken)).filter(|clause| !clause.is_empty())
    }
}

fn moves_param() -> Param {
    let help = "flip a variable of a random unsatisfied clause, or any variable";
    Param::new("moves", Kind::Choice(&["focused", "any"]), help).default("focused")
}

impl Neighbours for Sat {
    type Walk = Walk;

    fn walk_params() -> Vec<Param> {
        vec![
            moves_param(),
            Param::default_for("schedule", "constant").when("moves", &["focused"]),
            Param::default_for("cooling", 0.98),
        ]
    }

    fn walk(&self, params: &Params, _: Budget, rng: &mut Rng) -> Walk {
        Walk::new(self, params, self.random_values(rng))
    }

    /// Wider clauses offer more flips that cost nothing, and want a colder search.
    fn temperature_unit(&self, _: &Walk) -> f64 {
        let width = self.clauses.total() as f64 / self.clauses.count().max(1) as f64;
        1.0 / (1.0 + 0.25 * (width - 3.0).abs())
    }

    #[inline]
    fn propose(&self, walk: &mut Walk, rng: &mut Rng) -> i64 {
        walk.proposed = match walk.focus(self, rng) {
            Some(clause) => clause[rng.below(clause.len())] / 2,
            None => rng.below(self.variables) as u32,
        };
        walk.flips.deltas[walk.proposed as usize].into()
    }

    #[inline]
    fn settle(&self, walk: &mut Walk, accepted: bool) {
        if accepted {
            walk.flips.flip(self, walk.proposed);
        }
    }

    fn current(&self, walk: &Walk) -> Vec<bool> {
        walk.flips.values.clone()
    }
}

/// An attribute is the value that a variable has had, so one number for each variable will do.
impl Attributes for Sat {
    type Position = Walk;

    fn tabu_params() -> Vec<Param> {
        vec![moves_param()]
    }

    fn attribute_count(&self) -> usize {
        self.variables
    }

    fn random_solution(&self, rng: &mut Rng) -> Vec<bool> {
        self.random_values(rng)
    }

    fn position(&self, params: &Params, values: &Vec<bool>) -> Walk {
        Walk::new(self, params, values.clone())
    }

    fn solution_of(&self, walk: &Walk) -> Vec<bool> {
        walk.flips.values.clone()
    }

    fn cost_of(&self, walk: &Walk) -> i64 {
        walk.flips.cost()
    }

    #[inline]
    fn list_moves(&self, walk: &Walk, candidates: &mut Candidates<i64>, rng: &mut Rng) {
        let add = |choice: u32| {
            let delta = walk.flips.deltas[choice as usize].into();
            candidates.add(Candidate { choice, delta, brings: [choice as usize; 2] });
        };
        match walk.focus(self, rng) {
            Some(clause) => clause.iter().map(|literal| literal / 2).for_each(add),
            None => (0..self.variables as u32).for_each(add),
        }
    }

    #[inline]
    fn make_move(&self, walk: &mut Walk, variable: u32) -> [usize; 2] {
        walk.flips.flip(self, variable);
        [variable as usize; 2]
    }

    #[inline]
    fn tenure(&self, walk: &Walk, rng: &mut Rng) -> f64 {
        // The second is the rule of Mazure, Sais and Grégoire (1997).
        let mean = if walk.is_focused { 5.0 } else { 2.8 + 0.019 * self.variables as f64 };
        mean * 2.0 * rng.unit()
    }
}
