//! The moves of annealing ([`Neighbours`]) and of tabu search ([`Attributes`]) on a SAT formula. A
//! move flips one variable. By default both searches are *focused*: they take the variable from a
//! random unsatisfied clause, as in focused Metropolis search (Seitz, Alava and Orponen, 2005) and
//! in WalkSAT with a tabu list (McAllester, Selman and Kautz, 1997). A literal divided by 2 is its
//! variable.

use super::flips::Flips;
use super::{Literal, Sat};
use crate::{Attributes, Budget, Candidate, Candidates, Kind, Neighbours, Param, Params, Rng};

/// The state of one run of annealing or tabu search.
pub struct SatWalk {
    flips: Flips,
    is_focused: bool,
    /// The variable that annealing last proposed to flip.
    proposed: u32,
}

impl SatWalk {
    fn new(sat: &Sat, params: &Params, values: Vec<bool>) -> Self {
        let is_focused = params.text("moves") != Some("any");
        Self { flips: Flips::new(sat, values), is_focused, proposed: 0 }
    }

    /// Draws the unsatisfied clause from which the next variable is chosen. Returns `None` if any
    /// variable may be chosen: the search is not focused, no clause is unsatisfied, or the drawn
    /// clause is empty.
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
    type Walk = SatWalk;

    fn walk_params() -> Vec<Param> {
        vec![
            moves_param(),
            // `default_for` changes the default of one of the solver's parameters for this problem.
            Param::default_for("schedule", "constant").when("moves", &["focused"]),
            Param::default_for("cooling", 0.98),
        ]
    }

    fn walk(&self, params: &Params, _: Budget, rng: &mut Rng) -> SatWalk {
        SatWalk::new(self, params, self.random_values(rng))
    }

    /// Scales the temperature down as the mean width of a clause departs from 3. Wider clauses
    /// offer more flips that cost nothing, and so need a colder search.
    fn temperature_unit(&self, _: &SatWalk) -> f64 {
        let width = self.clauses.total() as f64 / self.clauses.count().max(1) as f64;
        1.0 / (1.0 + 0.25 * (width - 3.0).abs())
    }

    #[inline]
    fn propose(&self, walk: &mut SatWalk, rng: &mut Rng) -> i64 {
        walk.proposed = match walk.focus(self, rng) {
            Some(clause) => clause[rng.below(clause.len())] / 2,
            None => rng.below(self.variables) as u32,
        };
        walk.flips.deltas[walk.proposed as usize].into()
    }

    #[inline]
    fn settle(&self, walk: &mut SatWalk, accepted: bool) {
        if accepted {
            walk.flips.flip(self, walk.proposed);
        }
    }

    fn current(&self, walk: &SatWalk) -> Vec<bool> {
        walk.flips.values.clone()
    }
}

/// A move and a tabu attribute are both a variable: after a flip, flipping it back is forbidden.
impl Attributes for Sat {
    type Position = SatWalk;

    fn tabu_params() -> Vec<Param> {
        vec![moves_param()]
    }

    fn attribute_count(&self) -> usize {
        self.variables
    }

    fn random_solution(&self, rng: &mut Rng) -> Vec<bool> {
        self.random_values(rng)
    }

    fn position(&self, params: &Params, values: &Vec<bool>) -> SatWalk {
        SatWalk::new(self, params, values.clone())
    }

    fn solution_of(&self, walk: &SatWalk) -> Vec<bool> {
        walk.flips.values.clone()
    }

    fn cost_of(&self, walk: &SatWalk) -> i64 {
        walk.flips.cost()
    }

    #[inline]
    fn list_moves(&self, walk: &SatWalk, candidates: &mut Candidates<i64>, rng: &mut Rng) {
        let add = |choice: u32| {
            let delta = walk.flips.deltas[choice as usize].into();
            // `brings` has room for two attributes, so a move with one names it twice.
            candidates.add(Candidate { choice, delta, brings: [choice as usize; 2] });
        };
        match walk.focus(self, rng) {
            Some(clause) => clause.iter().map(|literal| literal / 2).for_each(add),
            None => (0..self.variables as u32).for_each(add),
        }
    }

    #[inline]
    fn make_move(&self, walk: &mut SatWalk, variable: u32) -> [usize; 2] {
        walk.flips.flip(self, variable);
        [variable as usize; 2]
    }

    /// Draws the number of iterations for which a flipped variable stays tabu, uniformly from 0 to
    /// twice a mean.
    #[inline]
    fn tenure(&self, walk: &SatWalk, rng: &mut Rng) -> f64 {
        // Without focus, the mean follows the rule of Mazure, Saïs and Grégoire (1997).
        let mean = if walk.is_focused { 5.0 } else { 2.8 + 0.019 * self.variables as f64 };
        mean * 2.0 * rng.unit()
    }
}
