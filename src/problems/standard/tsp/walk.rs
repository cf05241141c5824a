//! The moves of annealing.

use super::Tsp;
use super::moves::{LONGEST_STRETCH, Move};
use super::nearest::MOST_NEIGHBOURS;
use super::tour::{Tour, Way, complete_greedily};
use crate::{Budget, Kind, Neighbours, Param, Params, Rng, permutation};

/// How often a move is drawn again because it would change nothing.
const DRAWS: usize = 8;

#[derive(Clone, Copy)]
enum Turn {
    TwoOpt,
    /// Of so many cities.
    OrOpt(usize),
    Exchange,
}

/// The kinds of move take turns, which a processor foresees as it could not a random choice.
const TURNS: [Turn; 8] = {
    use Turn::{Exchange, OrOpt, TwoOpt};
    [TwoOpt, OrOpt(1), Exchange, TwoOpt, OrOpt(2), Exchange, TwoOpt, OrOpt(LONGEST_STRETCH)]
};

pub struct Walk {
    tour: Tour,
    only_two_opt: bool,
    /// `None` for all cities.
    neighbours: Option<usize>,
    temperature_unit: f64,
    proposed: Option<Move>,
    turn: usize,
}

impl Neighbours for Tsp {
    type Walk = Walk;

    fn walk_params() -> Vec<Param> {
        let moves = "2-opt, Or-opt and the exchange of two stretches, or 2-opt alone";
        let neighbours = Kind::IntOr(1, MOST_NEIGHBOURS as i64, "all");
        vec![
            Param::new("moves", Kind::Choice(&["mixed", "2-opt"]), moves).default("mixed"),
            Param::new("neighbours", neighbours, "a move joins a city to one of so many near ones")
                .default(8),
            Param::new("start", Kind::Choice(&["greedy", "random"]), "the first tour")
                .default("greedy"),
            Param::default_for("temperature", 0.75),
            Param::default_for("cooling", 0.975),
        ]
    }

    fn walk(&self, params: &Params, _: Budget, rng: &mut Rng) -> Walk {
        let order = match params.text("start") {
            Some("random") => permutation::random(self.cities, rng),
            _ => complete_greedily(self, vec![rng.below(self.cities) as u32]),
        };
        Walk {
            tour: Tour::new(order),
            only_two_opt: params.text("moves") == Some("2-opt"),
            neighbours: params.count("neighbours").map(|count| count as usize),
            temperature_unit: self.spread(),
            proposed: None,
            turn: 0,
        }
    }

    fn temperature_unit(&self, walk: &Walk) -> f64 {
        walk.temperature_unit
    }

    #[inline]
    fn propose(&self, walk: &mut Walk, rng: &mut Rng) -> i64 {
        walk.turn = (walk.turn + 1) % TURNS.len();
        walk.proposed = (0..DRAWS).find_map(|_| self.draw_move(walk, rng));
        walk.proposed.map_or(0, |own| own.delta)
    }

    #[inline]
    fn settle(&self, walk: &mut Walk, accepted: bool) {
        if let Some(proposed) = walk.proposed.filter(|_| accepted) {
            proposed.make(&mut walk.tour);
        }
    }

    fn current(&self, walk: &Walk) -> Vec<u32> {
        walk.tour.order.clone()
    }
}

impl Tsp {
    /// How much further a city's fifth nearest is than its nearest, on average. Unlike a distance,
    /// it stays the same if all grow by one amount, as the ranking of the tours does.
    fn spread(&self) -> f64 {
        let of_city = |city| {
            let nearest = self.nearest().to(city, 5);
            nearest[nearest.len() - 1].distance - nearest[0].distance
        };
        ((0..self.cities as u32).map(of_city).sum::<i64>() as f64 / self.cities as f64).max(1.0)
    }

    #[inline]
    fn draw_move(&self, walk: &Walk, rng: &mut Rng) -> Option<Move> {
        let (tour, nearest) = (&walk.tour, self.nearest());
        let city = rng.below(self.cities) as u32;
        let mut dice = Dice(rng.word());
        let mut partner = |city: u32, dice: &mut Dice| match walk.neighbours {
            Some(most) => {
                let nearest = nearest.to(city, most);
                // The lower of two throws favours the nearer cities.
                nearest[dice.throw(nearest.len()).min(dice.throw(nearest.len()))].city
            }
            None => ((city as usize + 1 + rng.below(self.cities - 1)) % self.cities) as u32,
        };
        let other = partner(city, &mut dice);
        let ways = [Way::BOTH[dice.throw(2)], Way::BOTH[dice.throw(2)]];
        match TURNS[walk.turn] {
            _ if walk.only_two_opt => Move::two_opt(self, tour, [city, other], ways[0]),
            Turn::TwoOpt if !self.is_directed => Move::two_opt(self, tour, [city, other], ways[0]),
            Turn::OrOpt(length) if !self.is_directed => {
                Move::or_opt(self, tour, [city, other], length, ways)
            }
            _ => {
                let third = partner(tour.beside(other, Way::Backward), &mut dice);
                Move::exchange(self, tour, [city, other, third])
            }
        }
    }
}

/// One random word, spent on several small choices.
struct Dice(u64);

impl Dice {
    #[inline]
    fn throw(&mut self, sides: usize) -> usize {
        let product = u128::from(self.0) * sides as u128;
        self.0 = product as u64;
        (product >> 64) as usize
    }
}
