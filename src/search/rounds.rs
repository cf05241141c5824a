//! Plans the rounds of the parameter search. The caller asks [`ParameterSearch::next_round`] for
//! trials, reports each result to `observe`, and finally asks for the `standing`.
//!
//! A *candidate* is one configuration of a solver, a *unit* is one seed on one instance, and a
//! trial runs one candidate on one unit. A round adds new candidates, which come from a model of
//! the results or from a space-filling sequence. If results are noisy, it also *races* the leading
//! candidates, which means that it gives them more units. The units are numbered, and the *pool* is
//! the first few of them, on which the trials run.

use super::importance::importances;
use super::proposals::{Outlook, Proposals};
use super::ranking::CandidateRanking;
use super::{
    CandidateSpace, ComparisonBasis, Dimension, Halton, SearchCandidate, SearchPoint, SearchResult,
    SearchSetup, SearchTask, SpacePosition,
};
use crate::model::CurveLevels;
use crate::rng::{Rng, derive};

/// A round's size is the number of earlier trials divided by this, or the minimum size if that is
/// larger. So the model is fitted ever more rarely.
const ROUND_DIVISOR: usize = 20;
/// The first round has this many candidates.
const FIRST_ROUND: usize = 4;
/// The first estimates of the noise rest on a repetition or two. So what is spent because of noise
/// grows gradually, and is full after this many trials.
const TRIALS_TO_TRUST_NOISE: f64 = 60.0;
/// The race gets the same share of a round as noise has of the variance among the leaders, but at
/// most this.
const MOST_RACED_SHARE: f64 = 0.25;
/// Noise can mislead the model, so some new candidates fill the space evenly. Their share is
/// `FILLING_FOR_NOISE` times that of the noise at first, and half of that after
/// `TRIALS_OF_FILLING` trials for each dimension.
const FILLING_FOR_NOISE: f64 = 1.5;
const TRIALS_OF_FILLING: f64 = 15.0;
/// The number of leaders that are raced.
const RACED: usize = 8;
/// The default configuration gets more units until it has this many, or the whole pool, however bad
/// its first results are. It gets one for each `TRIALS_FOR_UNIT_OF_DEFAULT` trials of the search.
const UNITS_OF_DEFAULT: usize = 8;
const TRIALS_FOR_UNIT_OF_DEFAULT: usize = 16;
/// While seeds seem to have no effect, that is checked again whenever the number of trials has
/// grown by this factor. While too few repeats have agreed, it is checked after each
/// `SEED_CHECK_INTERVAL` trials.
const SEED_CHECK_FACTOR: usize = 4;
const SEED_CHECK_INTERVAL: usize = 8;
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
    /// The number of candidates that have results. The later ones are still running.
    observed: usize,
    /// How many trials the race is owed. Fractions add up over small rounds.
    owed_to_race: f64,
    /// The number of trials before seeds were last checked.
    last_seed_check: usize,
    /// The first unit that the next round's new candidates get. It cycles through the pool.
    next_unit: usize,
}

/// The candidates that can win, the best first.
pub struct SearchStanding {
    pub order: Vec<usize>,
    /// How many of them win: one, or with several goals those on the front.
    pub winners: usize,
}

/// A round that is being planned.
struct Round {
    tasks: Vec<SearchTask>,
    /// The number of trials that the round should have.
    size: usize,
    /// The units that each new candidate gets.
    newcomer_units: Vec<usize>,
    /// The candidates that can win, by their mean scores, the best first.
    leaders: Vec<usize>,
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
            observed: 0,
            owed_to_race: 0.0,
            last_seed_check: 0,
            next_unit: 0,
        }
    }

    /// Makes the default configuration candidate 0. The space must have admitted it, before the
    /// first round. `position` is `None` if the default lies outside the space.
    pub fn start_from(&mut self, position: Option<SpacePosition>, dimensions: &[Dimension]) {
        let point = position.map(|position| SearchPoint::at(position, dimensions));
        self.candidates.push(SearchCandidate::new(point, &[]));
        self.has_default = true;
    }

    /// Takes the result of a trial. `bases` says for each goal how its results are compared.
    pub fn observe(&mut self, task: SearchTask, result: SearchResult, bases: &[ComparisonBasis]) {
        self.observed = self.observed.max(task.candidate + 1);
        self.ranking.add(task, result, bases);
    }

    /// Ranks the candidates. None can win if all trials have crashed or been pruned.
    pub fn standing(&mut self) -> SearchStanding {
        self.ranking.update(&self.candidates, self.most_units());
        let mut order = self.ranking.contenders();
        let winners = self.ranking.sort(&mut order, WINNER_DEVIATIONS);
        self.ranking.put_tested_first(&mut order, RACED);
        SearchStanding { order, winners }
    }

    /// Returns the share of a goal's variance over the space that each dimension has a part in, as
    /// of the last standing. Returns `None` if the results tell nothing about it.
    pub fn importances(&self, goal: usize, space: &mut impl CandidateSpace) -> Option<Vec<f64>> {
        importances(self.ranking.goals[goal].model.as_ref()?, space)
    }

    /// Returns the curve against which a new trial on `unit` may be pruned.
    pub fn rival(&self, unit: usize) -> Option<&CurveLevels> {
        self.ranking.curves.rival(unit % self.setup.instances)
    }

    /// Whether further seeds would tell nothing, as far as the results so far show.
    pub fn needs_no_repetitions(&self) -> bool {
        self.most_units() == self.setup.instances
    }

    /// Returns the most units that a candidate should get: one for each instance if seeds have no
    /// effect.
    fn most_units(&self) -> usize {
        if self.ranking.seeds.seems_absent() { self.setup.instances } else { self.setup.units }
    }

    /// Returns the factor, from 0 to 1, on what is spent because of noise.
    fn trust_in_noise(&self) -> f64 {
        (self.planned as f64 / TRIALS_TO_TRUST_NOISE).min(1.0)
    }

    /// Plans the next round from the results observed so far. It is empty if they leave nothing to
    /// try.
    pub fn next_round<S: CandidateSpace>(
        &mut self,
        space: &mut S,
    ) -> Result<Vec<SearchTask>, S::Error> {
        self.ranking.update(&self.candidates, self.most_units());
        let (planned, most_units) = (self.planned as f64, self.most_units());
        // The pool grows only with the square root of the number of trials, so that each unit has
        // many results to rank. Its second unit comes after 40 trials.
        let pool = ((0.8 * planned.sqrt() - 3.0) as usize).clamp(1, most_units);
        // The noisier the results, the more trials a new candidate needs to add anything.
        let noise = self.ranking.noise();
        let units_per_newcomer = pool.min(1 + (planned * noise.min(1.0 / 3.0) / 50.0) as usize);
        let usual_size = if self.planned == 0 { FIRST_ROUND } else { self.planned / ROUND_DIVISOR };
        let mut leaders = self.ranking.contenders();
        self.ranking.sort(&mut leaders, 0.0);
        let mut round = Round {
            tasks: Vec::new(),
            size: usual_size.max(self.setup.least_round_size),
            newcomer_units: (0..units_per_newcomer)
                .map(|offset| (self.next_unit + offset) % pool)
                .collect(),
            leaders,
        };
        self.next_unit = (self.next_unit + units_per_newcomer) % pool;

        if self.has_default {
            let units = UNITS_OF_DEFAULT.min(1 + self.planned / TRIALS_FOR_UNIT_OF_DEFAULT);
            self.give_units(0, 0..pool.min(units), 1, &mut round);
        }
        self.check_seeds(&mut round);
        if !round.leaders.is_empty() {
            let noise = self.ranking.noise_among(&round.leaders[..round.leaders.len().min(RACED)]);
            let share = (self.trust_in_noise() * noise).min(MOST_RACED_SHARE);
            self.owed_to_race += round.size as f64 * share;
            self.race(pool, (self.owed_to_race as usize).min(round.room()), &mut round);
            self.owed_to_race = self.owed_to_race.fract();
        }
        self.add_candidates(round.room().div_ceil(units_per_newcomer), space, &mut round)?;
        // If the space is exhausted, the race goes on with a larger pool.
        for wider_pool in pool..=most_units {
            if round.room() == 0 || self.candidates.is_empty() {
                break;
            }
            self.race(wider_pool, round.room(), &mut round);
        }
        if self.planned == 0 {
            self.check_seeds(&mut round);
        }
        self.planned += round.tasks.len();
        Ok(round.tasks)
    }

    /// Repeats a trial with another seed if that is due, to learn whether seeds matter. It takes
    /// the leader, or before any result the newest candidate: a default often has no randomness
    /// where other configurations have.
    fn check_seeds(&mut self, round: &mut Round) {
        let SearchSetup { instances, units, .. } = self.setup;
        let is_open = units > instances && !self.ranking.seeds.is_shown();
        let newest = (self.candidates.len() > usize::from(self.has_default))
            .then(|| self.candidates.len() - 1);
        let Some(candidate) = round.leaders.first().copied().or(newest) else { return };
        let seeds = &self.ranking.seeds;
        let due_at = match seeds.is_unseen() && !seeds.seems_absent() {
            true => self.last_seed_check + SEED_CHECK_INTERVAL,
            false => self.last_seed_check * SEED_CHECK_FACTOR,
        };
        if is_open && self.planned >= due_at {
            self.last_seed_check = self.planned + round.tasks.len();
            let first = *self.candidates[candidate].units.first().expect("it has had a trial");
            self.give_units(candidate, (first..).step_by(instances), 1, round);
        }
    }

    /// Gives `candidate` the first `count` of `units` that it has not had.
    fn give_units(
        &mut self,
        candidate: usize,
        units: impl Iterator<Item = usize>,
        count: usize,
        round: &mut Round,
    ) {
        let SearchCandidate { units: given, first_gap, .. } = &mut self.candidates[candidate];
        let new = units.filter(|&unit| given.insert(unit)).take(count);
        round.tasks.extend(new.map(|unit| SearchTask { candidate, unit }));
        while given.contains(first_gap) {
            *first_gap += 1;
        }
    }

    /// Gives the leaders up to `trials` more of the first `pool` units. A leader gets half as many
    /// as it has, or as many as a new candidate if that is more.
    fn race(&mut self, pool: usize, trials: usize, round: &mut Round) {
        let end = round.tasks.len() + trials;
        // While no candidate has a usable result, the oldest ones stand in.
        let oldest = (0..self.candidates.len()).filter(|_| round.leaders.is_empty());
        let raced: Vec<usize> = round.leaders.iter().copied().chain(oldest).take(RACED).collect();
        for candidate in raced {
            let count = round.newcomer_units.len().max(self.candidates[candidate].units.len() / 2);
            let units = self.candidates[candidate].first_gap..pool;
            self.give_units(candidate, units, count.min(end - round.tasks.len()), round);
        }
    }

    /// Adds `count` new candidates and their trials to `round`, or fewer if the space is exhausted.
    fn add_candidates<S: CandidateSpace>(
        &mut self,
        count: usize,
        space: &mut S,
        round: &mut Round,
    ) -> Result<(), S::Error> {
        for point in self.new_points(count, &round.leaders, space)? {
            let candidate = self.candidates.len();
            self.candidates.push(SearchCandidate::new(Some(point), &round.newcomer_units));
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
        leaders: &[usize],
        space: &mut S,
    ) -> Result<Vec<SearchPoint>, S::Error> {
        let maturity = self.planned as f64 / (TRIALS_OF_FILLING * space.dimensions().len() as f64);
        let noise = self.ranking.noise() * self.trust_in_noise();
        let filling_share = FILLING_FOR_NOISE * noise / (1.0 + maturity * maturity);
        let running = &self.candidates[self.observed..];
        let (mut proposals, mut points, mut refused) = (None, Vec::new(), 0);
        while points.len() < count && refused < MOST_REFUSALS {
            // The Halton sequence also serves without a model, or when its proposals have run out.
            let fills_space = self.rng.unit() < filling_share;
            let mut propose = || {
                let new = || {
                    let outlook = Outlook::new(&self.ranking, leaders, &self.candidates, running)?;
                    Some(Proposals::new(outlook, space, &mut self.rng))
                };
                proposals.get_or_insert_with(new).as_mut()?.take()
            };
            let point = (!fills_space).then(&mut propose).flatten().unwrap_or_else(|| {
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
