//! The moves of annealing ([`Neighbours`]) and of tabu search ([`Attributes`]) on a colouring. A
//! move gives one vertex another colour. A vertex *clashes* if a neighbour has the same colour. The
//! tabu search is TabuCol (Hertz and de Werra, 1987), with the tenure of Galinier and Hao (1999).

use super::Colouring;
use super::conflicts::Conflicts;
use crate::{Attributes, Budget, Candidate, Candidates, Kind, Neighbours, Param, Params, Rng};

/// The state of one annealing run.
pub struct ColouringWalk {
    conflicts: Conflicts,
    /// Whether only clashing vertices are recoloured, as long as there are any.
    is_focused: bool,
    /// The vertex of the move that was proposed last.
    vertex: u32,
    /// The colour that this move gives it.
    colour: u32,
}

impl Neighbours for Colouring {
    type Walk = ColouringWalk;

    fn walk_params() -> Vec<Param> {
        let help = "recolour a vertex that clashes with a neighbour, or any vertex";
        vec![
            Param::new("moves", Kind::Choice(&["focused", "any"]), help).default("focused"),
            // `default_for` changes the default of one of the solver's parameters for this problem.
            Param::default_for("temperature", 1.1),
            Param::default_for("cooling", 0.99),
        ]
    }

    fn walk(&self, params: &Params, _: Budget, rng: &mut Rng) -> ColouringWalk {
        let conflicts = Conflicts::new(self, self.random_colours(rng));
        ColouringWalk {
            conflicts,
            is_focused: params.text("moves") != Some("any"),
            vertex: 0,
            colour: 0,
        }
    }

    /// Scales the temperature down as the number of colours grows. With more colours there are more
    /// uphill moves, so each must be less likely.
    fn temperature_unit(&self, _: &ColouringWalk) -> f64 {
        2.0 / (1.0 + libm::log(self.colour_count as f64))
    }

    #[inline]
    fn propose(&self, walk: &mut ColouringWalk, rng: &mut Rng) -> i64 {
        let clashing = walk.is_focused.then(|| walk.conflicts.clashing.draw(rng)).flatten();
        walk.vertex = clashing.unwrap_or_else(|| rng.below(self.vertices()) as u32);
        let old = walk.conflicts.colours[walk.vertex as usize];
        walk.colour = self.another_colour(old, rng);
        walk.conflicts.delta(walk.vertex, walk.colour)
    }

    #[inline]
    fn settle(&self, walk: &mut ColouringWalk, accepted: bool) {
        if accepted {
            walk.conflicts.recolour(self, walk.vertex, walk.colour);
        }
    }

    fn current(&self, walk: &ColouringWalk) -> Vec<u32> {
        walk.conflicts.colours.clone()
    }
}

/// A move and a tabu attribute are both a pair of a vertex and a colour, numbered `vertex * colours
/// + colour`.
impl Attributes for Colouring {
    type Position = Conflicts;

    fn attribute_count(&self) -> usize {
        self.vertices() * self.colour_count
    }

    fn random_solution(&self, rng: &mut Rng) -> Vec<u32> {
        self.random_colours(rng)
    }

    fn position(&self, _: &Params, colours: &Vec<u32>) -> Conflicts {
        Conflicts::new(self, colours.clone())
    }

    fn solution_of(&self, conflicts: &Conflicts) -> Vec<u32> {
        conflicts.colours.clone()
    }

    fn cost_of(&self, conflicts: &Conflicts) -> i64 {
        conflicts.cost
    }

    #[inline]
    fn list_moves(&self, conflicts: &Conflicts, candidates: &mut Candidates<i64>, _: &mut Rng) {
        // Only clashing vertices are recoloured. A move whose change in cost exceeds `threshold`,
        // that of the best allowed move so far, is skipped.
        let mut threshold = i32::MAX;
        for &vertex in conflicts.clashing.members() {
            let (counts, old) =
                (conflicts.neighbour_counts(vertex), conflicts.colours[vertex as usize] as usize);
            let clashes = counts[old];
            for (colour, &count) in counts.iter().enumerate() {
                if count - clashes <= threshold && colour != old {
                    let pair = vertex as usize * self.colour_count + colour;
                    let delta = (count - clashes).into();
                    // `brings` has room for two attributes, so a move with one names it twice.
                    candidates.add(Candidate { choice: pair as u32, delta, brings: [pair; 2] });
                    threshold = candidates.threshold().map_or(i32::MAX, |lowest| lowest as i32);
                }
            }
        }
    }

    /// Makes the move, and returns the vertex with its old colour, which becomes tabu.
    #[inline]
    fn make_move(&self, conflicts: &mut Conflicts, choice: u32) -> [usize; 2] {
        let (vertex, colour) =
            (choice / self.colour_count as u32, choice % self.colour_count as u32);
        let given_up =
            vertex as usize * self.colour_count + conflicts.colours[vertex as usize] as usize;
        conflicts.recolour(self, vertex, colour);
        [given_up; 2]
    }

    /// Draws the number of iterations for which an attribute stays tabu.
    #[inline]
    fn tenure(&self, conflicts: &Conflicts, rng: &mut Rng) -> f64 {
        0.6 * conflicts.clashing.members().len() as f64 + 10.0 * rng.unit()
    }
}

impl Colouring {
    /// Draws a colour other than `old`. Returns `old` if the instance has only one colour.
    #[inline]
    pub(super) fn another_colour(&self, old: u32, rng: &mut Rng) -> u32 {
        if self.colour_count == 1 {
            return old;
        }
        let drawn = rng.below(self.colour_count - 1) as u32;
        // The numbers from `old` on move up by one, which skips `old`.
        drawn + u32::from(drawn >= old)
    }
}
