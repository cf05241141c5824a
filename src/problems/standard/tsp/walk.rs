//! The moves of annealing.

use super::Tsp;
use super::moves::{LONGEST_STRETCH, Move};
use super::nearest::MOST_NEIGHBOURS;
use super::tour::{Tour, Way, complete_greedily};
use crate::{Budget, Kind, Neighbours, Param, Params, Rng, permutation};

/// How often a move is drawn again because it would change nothing.
const DRAWS: usize = 8;

pub struct Walk {
    tour: Tour,
    only_two_opt: bool,
    /// `None` for all cities.
    neighbours: Option<usize>,
    temperature_unit: f64,
    proposed: Option<Move>,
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
            Param::default_for("temperature", 0.5),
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
        }
    }

    fn temperature_unit(&self, walk: &Walk) -> f64 {
        walk.temperature_unit
    }

    #[inline]
    fn propose(&self, walk: &mut Walk, rng: &mut Rng) -> i64 {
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
        let tour = &walk.tour;
        let partner = |city: u32, rng: &mut Rng| match walk.neighbours {
            Some(most) => {
                let nearest = self.nearest().to(city, most);
                // The lower of two draws favours the nearer cities.
                nearest[rng.below(nearest.len()).min(rng.below(nearest.len()))].city
            }
            None => ((city as usize + 1 + rng.below(self.cities - 1)) % self.cities) as u32,
        };
        let city = rng.below(self.cities) as u32;
        let pair = [city, partner(city, rng)];
        let ways = [Way::BOTH[rng.below(2)], Way::BOTH[rng.below(2)]];
        match rng.below(3) {
            _ if walk.only_two_opt => Move::two_opt(self, tour, pair, ways[0]),
            0 if !self.is_directed => Move::two_opt(self, tour, pair, ways[0]),
            1 if !self.is_directed => {
                Move::or_opt(self, tour, pair, 1 + rng.below(LONGEST_STRETCH), ways)
            }
            _ => {
                let third = partner(tour.beside(pair[1], Way::Backward), rng);
                Move::exchange(self, tour, [city, pair[1], third])
            }
        }
    }
}
