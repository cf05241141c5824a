//! The moves of annealing for the TSP. Each proposal picks a random city and a partner, usually one
//! of its nearest cities, and evaluates a move that makes the two adjacent. The kinds of move take
//! turns. On an asymmetric instance, `moves = "mixed"` only exchanges segments, which reverses
//! nothing. `moves = "chained"` is in `chain`.

use super::Tsp;
use super::chain::Chain;
use super::moves::{LONGEST_SEGMENT, TourMove};
use super::nearest::MOST_NEIGHBOURS;
use super::tour::{Tour, Way, complete_greedily};
use crate::{Budget, Kind, Neighbours, Param, Params, Rng, permutation};

/// The most attempts to draw a move that is possible and changes the tour.
const DRAWS: usize = 8;

#[derive(Clone, Copy)]
enum TspMoveKind {
    TwoOpt,
    /// Relocates a segment of this many cities.
    OrOpt(usize),
    Exchange,
}

/// The kinds of move in the order in which they repeat. The processor can predict a fixed order,
/// which makes it faster than a random choice.
const TURNS: [TspMoveKind; 8] = {
    use TspMoveKind::{Exchange, OrOpt, TwoOpt};
    [TwoOpt, OrOpt(1), Exchange, TwoOpt, OrOpt(2), Exchange, TwoOpt, OrOpt(LONGEST_SEGMENT)]
};

/// The state of one annealing run.
pub struct TspWalk {
    tour: Tour,
    /// This takes the place of single moves if `moves` is `chained`.
    chain: Option<Chain>,
    only_two_opt: bool,
    /// The number of nearest cities from which a partner is drawn, or `None` for all cities.
    neighbours: Option<usize>,
    temperature_unit: f64,
    proposed: Option<TourMove>,
    /// The current index in `TURNS`.
    turn: usize,
}

impl Neighbours for Tsp {
    type Walk = TspWalk;

    fn walk_params() -> Vec<Param> {
        let moves = "2-opt, Or-opt and the exchange of two segments; 2-opt alone; or a random \
                     exchange followed by a local search";
        let neighbours = Kind::IntOr(1, MOST_NEIGHBOURS as i64, "all");
        vec![
            Param::new("moves", Kind::Choice(&["mixed", "2-opt", "chained"]), moves)
                .default("mixed"),
            Param::new(
                "neighbours",
                neighbours,
                "the nearest cities that a move may join a city to",
            )
            .default(8)
            .unless("moves", &["chained"]),
            Param::new("start", Kind::Choice(&["greedy", "random"]), "the first tour")
                .default("greedy"),
            // `default_for` changes the default of one of the solver's parameters for this problem.
            Param::default_for("temperature", 0.75),
            Param::default_for("cooling", 0.975),
        ]
    }

    fn walk(&self, params: &Params, _: Budget, rng: &mut Rng) -> TspWalk {
        let order = match params.text("start") {
            Some("random") => permutation::random(self.cities, rng),
            _ => complete_greedily(self, vec![rng.below(self.cities) as u32]),
        };
        let mut tour = Tour::new(order);
        TspWalk {
            chain: (params.text("moves") == Some("chained")).then(|| Chain::new(&mut tour)),
            tour,
            only_two_opt: params.text("moves") == Some("2-opt"),
            neighbours: params.count("neighbours").map(|count| count as usize),
            temperature_unit: self.neighbour_spread(),
            proposed: None,
            turn: 0,
        }
    }

    fn temperature_unit(&self, walk: &TspWalk) -> f64 {
        walk.temperature_unit
    }

    #[inline]
    fn propose(&self, walk: &mut TspWalk, rng: &mut Rng) -> i64 {
        if let Some(chain) = &mut walk.chain {
            return chain.step(self, &mut walk.tour, rng);
        }
        walk.turn = (walk.turn + 1) % TURNS.len();
        walk.proposed = (0..DRAWS).find_map(|_| self.draw_move(walk, rng));
        // If no attempt gives a move, the proposal changes nothing.
        walk.proposed.map_or(0, |proposed| proposed.delta)
    }

    /// A step in the middle of a chain does not count as an accepted move.
    #[inline]
    fn was_accepted(&self, walk: &TspWalk) -> Option<bool> {
        walk.chain.as_ref().filter(|chain| !chain.awaits_decision()).map(|_| false)
    }

    #[inline]
    fn settle(&self, walk: &mut TspWalk, accepted: bool) {
        if let Some(chain) = &mut walk.chain {
            chain.settle(&mut walk.tour, accepted);
        } else if let Some(proposed) = walk.proposed.filter(|_| accepted) {
            proposed.make(&mut walk.tour);
        }
    }

    fn current(&self, walk: &TspWalk) -> Vec<u32> {
        walk.tour.kept_order()
    }
}

impl Tsp {
    /// Returns how much farther a city's fifth nearest neighbour is than its nearest, on average.
    /// This is the unit of temperature, so it is raised to 1 if it is lower. Adding a constant to
    /// all distances changes neither this value nor the ranking of the tours, whereas it would
    /// change a mean distance.
    fn neighbour_spread(&self) -> f64 {
        let of_city = |city| {
            let nearest = self.nearest().to(city, 5);
            nearest[nearest.len() - 1].distance - nearest[0].distance
        };
        ((0..self.cities as u32).map(of_city).sum::<i64>() as f64 / self.cities as f64).max(1.0)
    }

    #[inline]
    fn draw_move(&self, walk: &TspWalk, rng: &mut Rng) -> Option<TourMove> {
        let (tour, nearest) = (&walk.tour, self.nearest());
        let city = rng.below(self.cities) as u32;
        let mut dice = Dice(rng.word());
        let mut partner = |city: u32, dice: &mut Dice| match walk.neighbours {
            Some(most) => {
                let nearest = nearest.to(city, most);
                // The lower of two throws favours the nearer cities.
                nearest[dice.throw(nearest.len()).min(dice.throw(nearest.len()))].city
            }
            // This draws any city but `city` itself.
            None => ((city as usize + 1 + rng.below(self.cities - 1)) % self.cities) as u32,
        };
        let other = partner(city, &mut dice);
        let ways = [Way::BOTH[dice.throw(2)], Way::BOTH[dice.throw(2)]];
        match TURNS[walk.turn] {
            _ if walk.only_two_opt => TourMove::two_opt(self, tour, [city, other], ways[0]),
            TspMoveKind::TwoOpt if !self.is_directed => {
                TourMove::two_opt(self, tour, [city, other], ways[0])
            }
            TspMoveKind::OrOpt(length) if !self.is_directed => {
                TourMove::or_opt(self, tour, [city, other], length, ways)
            }
            _ => {
                // The exchange also takes the turns of the other moves on an asymmetric instance.
                // `other` loses its predecessor, which then needs a new successor.
                let third = partner(tour.beside(other, Way::Backward), &mut dice);
                TourMove::exchange(self, tour, [city, other, third])
            }
        }
    }
}

/// One random 64-bit word, from which several small random choices are taken.
struct Dice(u64);

impl Dice {
    /// Returns a number below `sides`, and keeps the rest of the randomness for later throws.
    #[inline]
    fn throw(&mut self, sides: usize) -> usize {
        let product = u128::from(self.0) * sides as u128;
        self.0 = product as u64;
        (product >> 64) as usize
    }
}
