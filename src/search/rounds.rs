//! Plans the rounds of the parameter search. The caller asks [`ParameterSearch::next_round`] for
//! trials, reports each result to `observe`, and finally asks for the `winner`.
//!
//! A *candidate* is one configuration of a solver, a *unit* is one seed on one instance, and a
//! trial runs one candidate on one unit. A round adds new candidates, which come from a model of
//! the results or from a space-filling sequence. It also *races* the leading candidates, which
//! means that it gives them more units. The units are numbered, and the *pool* is the first few of
//! them, on which the trials run.

use std::collections::BTreeSet;

use super::proposals::Proposals;
use super::ranking::CandidateRanking;
use super::{
    CandidateSpace, ComparisonBasis, Dimension, Halton, SearchCandidate, SearchPoint, SearchSetup,
    SearchTask, SpacePosition, TrialObservation,
};
use crate::rng::{Rng, derive};

/// A round's size is the number of earlier trials divided by this, or the minimum size if that is
/// larger. So the model is fitted ever more rarely.
const ROUND_DIVISOR: usize = 20;
/// The share of a round that goes to new candidates. The leaders get the rest.
const NEWCOMER_SHARE: f64 = 0.75;
/// The number of leaders that are raced.
const RACED: usize = 8;
/// The default configuration gets one more unit in each round until it has this many, or the whole
/// pool, however bad its first results are.
const UNITS_OF_DEFAULT: usize = 8;
/// After this many trials for each dimension, the model chooses half of the new candidates. The
/// others fill the space evenly, and their share keeps falling.
const TRIALS_OF_FILLING: f64 = 15.0;
/// The winner has the lowest bound at this many standard deviations above its mean score, so a
/// candidate with few trials is unlikely to win.
const WINNER_DEVIATIONS: f64 = 1.5;
/// The space counts as exhausted after this many draws in a row that give no new candidate.
const MOST_REFUSALS: usize = 400;

/// The state of one search of a parameter space.
pub struct ParameterSearch {
    setup: SearchSetup,
    candidates: Vec<SearchCandidate>,
    /// Whether candidate 0 is the solver's default configuration.
    has_default: bool,
    ranking: CandidateRanking,
    rng: Rng,
    halton: Halton,
    /// The number of points taken from `halton`.
    drawn: u64,
    /// The number of trials in all rounds so far.
    planned: usize,
    /// The first unit that the next round's new candidates get. It cycles through the pool.
    next_unit: usize,
}

/// A round that is being planned.
struct Round {
    tasks: Vec<SearchTask>,
    /// The number of trials that the round should have.
    size: usize,
    /// The units that each new candidate gets.
    newcomer_units: Vec<usize>,
}

impl Round {
    fn room(&self) -> usize {
        self.size.saturating_sub(self.tasks.len())
    }
}

impl ParameterSearch {
    pub fn new(dimensions: &[Dimension], setup: SearchSetup, seed: u64) -> Self {
        Self {
            setup,
            candidates: Vec::new(),
            has_default: false,
            ranking: CandidateRanking::new(dimensions, setup.instances),
            rng: Rng::new(derive(seed, 0)),
            halton: Halton::new(dimensions.len(), derive(seed, 1)),
            drawn: 0,
            planned: 0,
            next_unit: 0,
        }
    }

    /// Makes the default configuration candidate 0. The space must have admitted it, before the
    /// first round. `position` is `None` if the default lies outside the space.
    pub fn start_from(&mut self, position: Option<SpacePosition>, dimensions: &[Dimension]) {
        let point = position.map(|position| SearchPoint::at(position, dimensions));
        self.candidates.push(SearchCandidate { point, units: BTreeSet::new() });
        self.has_default = true;
    }

    pub fn observe(
        &mut self,
        task: SearchTask,
        observation: TrialObservation,
        basis: ComparisonBasis,
    ) {
        self.ranking.add(task, observation, basis);
    }

    /// Returns the number of the best candidate, or `None` if all candidates have only crashed.
    pub fn winner(&mut self) -> Option<usize> {
        self.ranking.update(&self.candidates, self.most_units());
        self.ranking.contenders(WINNER_DEVIATIONS).first().copied()
    }

    /// Returns the most units that a candidate should get: one for each instance if seeds have no
    /// effect.
    fn most_units(&self) -> usize {
        if self.ranking.seeds_have_no_effect() { self.setup.instances } else { self.setup.units }
    }

    /// Plans the next round from the results observed so far. It is empty once nothing is left to
    /// try.
    pub fn next_round<S: CandidateSpace>(
        &mut self,
        space: &mut S,
    ) -> Result<Vec<SearchTask>, S::Error> {
        self.ranking.update(&self.candidates, self.most_units());
        let (planned, most_units) = (self.planned as f64, self.most_units());
        // The pool grows only with the square root of the number of trials, so that each unit has
        // many results to rank.
        let pool = ((0.8 * planned.sqrt()) as usize).max(2).min(most_units);
        // The noisier the results, the more trials a new candidate needs to add anything.
        let units_per_newcomer =
            pool.min(1 + (planned * self.ranking.noise().min(1.0 / 3.0) / 50.0) as usize);
        let mut round = Round {
            tasks: Vec::new(),
            size: self.setup.least_round_size.max(self.planned / ROUND_DIVISOR),
            newcomer_units: (0..units_per_newcomer)
                .map(|offset| (self.next_unit + offset) % pool)
                .collect(),
        };
        self.next_unit = (self.next_unit + units_per_newcomer) % pool;

        if self.has_default {
            self.give_units(0, 0..pool.min(UNITS_OF_DEFAULT), 1, &mut round);
        }
        let newcomers = (NEWCOMER_SHARE * round.size as f64) as usize / units_per_newcomer;
        self.add_candidates(newcomers.max(1), space, &mut round)?;
        self.race(pool, &mut round);
        // Any room that the race has left goes to more new candidates. If the space is exhausted,
        // the race goes on with a larger pool.
        self.add_candidates(round.room() / units_per_newcomer, space, &mut round)?;
        let mut wider_pool = pool;
        while round.room() >= units_per_newcomer
            && wider_pool < most_units
            && !self.candidates.is_empty()
        {
            wider_pool += 1;
            self.race(wider_pool, &mut round);
        }
        self.planned += round.tasks.len();
        Ok(round.tasks)
    }

    /// Gives `candidate` the first `count` of `units` that it has not had.
    fn give_units(
        &mut self,
        candidate: usize,
        units: impl Iterator<Item = usize>,
        count: usize,
        round: &mut Round,
    ) {
        let given = &mut self.candidates[candidate].units;
        let new = units.filter(|&unit| given.insert(unit)).take(count);
        round.tasks.extend(new.map(|unit| SearchTask { candidate, unit }));
    }

    /// Gives each leader more of the first `pool` units, while the round has room. A leader gets
    /// half as many as it has, or as many as a new candidate if that is more.
    fn race(&mut self, pool: usize, round: &mut Round) {
        // The leaders are ranked by their mean scores. While no candidate has a usable result, the
        // oldest ones stand in.
        let mut leaders = self.ranking.contenders(0.0);
        if leaders.is_empty() {
            leaders = (0..self.candidates.len()).collect();
        }
        for candidate in leaders.into_iter().take(RACED) {
            let count = round.newcomer_units.len().max(self.candidates[candidate].units.len() / 2);
            self.give_units(candidate, 0..pool, count.min(round.room()), round);
        }
    }

    /// Adds `count` new candidates and their trials to `round`, or fewer if the space is exhausted.
    fn add_candidates<S: CandidateSpace>(
        &mut self,
        count: usize,
        space: &mut S,
        round: &mut Round,
    ) -> Result<(), S::Error> {
        for point in self.new_points(count, space)? {
            let candidate = self.candidates.len();
            let units = round.newcomer_units.iter().copied().collect();
            self.candidates.push(SearchCandidate { point: Some(point), units });
            round
                .tasks
                .extend(round.newcomer_units.iter().map(|&unit| SearchTask { candidate, unit }));
        }
        Ok(())
    }

    /// Finds up to `count` new configurations, and has `space` admit them. Each comes at random
    /// from the model or from the Halton sequence, which is used less as the search goes on.
    fn new_points<S: CandidateSpace>(
        &mut self,
        count: usize,
        space: &mut S,
    ) -> Result<Vec<SearchPoint>, S::Error> {
        let maturity = self.planned as f64 / (TRIALS_OF_FILLING * space.dimensions().len() as f64);
        let ranked = self.ranking.contenders(0.0);
        let ranked =
            ranked.iter().filter_map(|&candidate| self.candidates[candidate].point.as_ref());
        let ranked: Vec<&SearchPoint> = ranked.collect();
        let model = self.ranking.model().filter(|_| !ranked.is_empty());
        let (mut proposals, mut points, mut refused) = (None, Vec::new(), 0);
        while points.len() < count && refused < MOST_REFUSALS {
            // The chance is `1 / (1 + maturity^2)`. The Halton sequence also serves if there is no
            // model yet, or its proposals have run out.
            let fills_space = self.rng.unit() * (1.0 + maturity * maturity) < 1.0;
            let proposed = model.filter(|_| !fills_space).and_then(|model| {
                let new = || Proposals::new(&ranked, model, space, &mut self.rng);
                proposals.get_or_insert_with(new).take()
            });
            let point = proposed.unwrap_or_else(|| {
                self.drawn += 1;
                SearchPoint::of(&self.halton.point(self.drawn - 1), space)
            });
            if space.admit(&point.position)? {
                points.push(point);
                refused = 0;
            } else {
                refused += 1;
            }
        }
        Ok(points)
    }
}
