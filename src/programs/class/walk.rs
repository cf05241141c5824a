//! What simulated annealing needs of a Python class ([`Neighbours`]).
//!
//! A request to the class takes about as long as a typical evaluation, so the moves are made ahead.
//! This file draws a batch of them, each with the largest rise in cost that the Metropolis rule
//! will accept for it. The worker holds the current solution, makes the moves and returns their
//! costs. The annealer then gets those one by one.
//!
//! A run is divided into *periods*. After each, the walk adjusts what is set to "auto": the
//! temperature, the shares of the kinds of move, and the steps of real genes.

use std::collections::VecDeque;

use super::PythonProblem;
use super::encoding::Genes;
use super::moves::{self, Move, MoveMixture};
use super::temperature::Rises;
use super::wire::ClassRequest;
use crate::math::{exp, ln};
use crate::model::{Budget, Kind, Neighbours, Param, Params, Stage};
use crate::rng::Rng;

/// A run has this many periods, unless they would be shorter than `SHORTEST_PERIOD` moves.
const PERIODS: u64 = 100;
const SHORTEST_PERIOD: u64 = 20;
/// The most moves that are drawn at once.
const LARGEST_BATCH: u64 = 512;
/// This share of the moves is spread evenly over the kinds, so that none is given up for good.
const EVEN_SHARE: f64 = 0.09;
/// The weight that the counts of each kind's moves keep from one period to the next.
const MEMORY: f64 = 0.9;
/// The shortest step of a real gene, as a share of the longest, at a run's start and at its end.
const FIRST_FINEST_STEP: f64 = 0.1;
const LAST_FINEST_STEP: f64 = 1e-9;

/// How the annealer's temperature is turned into the one that applies.
#[derive(Clone, Copy, PartialEq)]
enum TemperatureUnit {
    /// The experiment gives the temperature in units of cost.
    Given,
    /// The unit is measured once, on the first rises of the run.
    MeasuredAtStart,
    /// The whole schedule is measured, in each period anew.
    MeasuredThroughout,
}

/// A move that the worker has made, and that the annealer has yet to get.
#[derive(Clone, Copy, Default)]
struct MadeMove {
    change: f64,
    is_accepted: bool,
    /// The cost of the current solution after it.
    cost: f64,
}

/// How often a kind of move was tried lately, and how often it was accepted and changed the cost.
#[derive(Clone, Copy)]
struct MoveCounts {
    tried: f64,
    effective: f64,
}

pub struct ClassWalk {
    /// The worker's current cost, which is ahead of the annealer's by the moves in `made`.
    cost_ahead: f64,
    made: VecDeque<MadeMove>,
    latest: MadeMove,
    /// For each move that the worker has and has not made: the index of its kind in `mixture`, and
    /// the largest rise at which it is accepted.
    waiting: VecDeque<(usize, f64)>,
    mixture: MoveMixture,
    counts: Vec<MoveCounts>,
    rises: Rises,
    unit_source: TemperatureUnit,
    /// It is `None` until it has been measured, and no uphill move is accepted until then.
    unit: Option<f64>,
    /// The annealer's stage. Its `moves` are those that the worker has yet to make.
    stage: Stage,
    moves_made: u64,
    moves_left_in_period: u64,
}

impl Neighbours for PythonProblem {
    type Walk = ClassWalk;

    /// A cost in Python is slow, so a limit on time may allow only a few thousand evaluations.
    const FIRST_OPEN_LENGTH: u64 = 1_000;

    fn walk_params() -> Vec<Param> {
        let temperature = "the first temperature, in units of cost; \"auto\" measures it";
        let cooling = "the factor from one stage to the next; \"auto\" measures each temperature";
        let cooling = Param::new("cooling", Kind::FloatOr(0.0, 1.0, "auto"), cooling)
            .when("schedule", &["geometric"])
            .in_place_of_general();
        vec![
            moves::param("moves"),
            Param::new("temperature", Kind::FloatOr(0.0, 1e300, "auto"), temperature)
                .default("auto")
                .in_place_of_general(),
            cooling.clone().default(0.95).unless("temperature", &["auto"]),
            cooling.default("auto"),
        ]
    }

    fn walk(&self, params: &Params, budget: Budget, rng: &mut Rng) -> ClassWalk {
        // With only a limit on time, each run is twice as long as the last. Going on from the best
        // solution so far keeps the earlier runs from being wasted.
        let goes_on = budget.evaluations.is_none() && params.count("restart") == Some(0);
        let best = goes_on.then(|| self.call(ClassRequest::new("answer_genes")).floats());
        let start = match best {
            Some([genes]) if !genes.is_empty() => genes,
            _ => self.repaired(self.start(rng)),
        };
        let [costs] = self.call(self.with_genes(ClassRequest::new("begin_run"), &start)).floats();
        let unit_source = match (params.number("temperature"), params.text("cooling")) {
            (Some(_), _) => TemperatureUnit::Given,
            (None, Some(_)) => TemperatureUnit::MeasuredThroughout,
            (None, None) => TemperatureUnit::MeasuredAtStart,
        };
        let mixture = MoveMixture::new(self, "moves", params);
        ClassWalk {
            cost_ahead: costs[0],
            made: VecDeque::new(),
            latest: MadeMove { cost: costs[0], ..MadeMove::default() },
            waiting: VecDeque::new(),
            counts: vec![MoveCounts { tried: 1.0, effective: 1.0 }; mixture.kinds.len()],
            mixture,
            rises: Rises::default(),
            unit_source,
            unit: (unit_source == TemperatureUnit::Given).then_some(1.0),
            stage: Stage { temperature: 0.0, moves: 0, moves_in_run: 0 },
            moves_made: 0,
            moves_left_in_period: 0,
        }
    }

    fn energy(&self, walk: &ClassWalk) -> f64 {
        walk.latest.cost
    }

    fn known_energy(&self, walk: &ClassWalk) -> Option<f64> {
        Some(walk.latest.cost)
    }

    fn begin_stage(&self, walk: &mut ClassWalk, stage: Stage) {
        walk.stage = stage;
        // The waiting moves were drawn for another temperature.
        walk.waiting.clear();
    }

    fn was_accepted(&self, walk: &ClassWalk) -> Option<bool> {
        Some(walk.latest.is_accepted)
    }

    fn actual_temperature(&self, walk: &ClassWalk) -> Option<f64> {
        Some(walk.temperature())
    }

    fn propose(&self, walk: &mut ClassWalk, rng: &mut Rng) -> f64 {
        loop {
            match walk.made.pop_front() {
                Some(made) => {
                    walk.latest = made;
                    self.set_ahead_of_solver(!walk.made.is_empty());
                    return made.change;
                }
                None => self.make_moves(walk, rng),
            }
        }
    }

    /// The worker has already applied the move or discarded it.
    fn settle(&self, _: &mut ClassWalk, _: bool) {}

    /// Returns the worker's current solution, which is the annealer's at the end of each batch.
    fn current(&self, _: &ClassWalk) -> Genes {
        let [genes] = self.call(ClassRequest::new("current_genes")).floats();
        genes
    }
}

impl PythonProblem {
    /// Has the worker make some moves. It stops after one that gives a new answer.
    fn make_moves(&self, walk: &mut ClassWalk, rng: &mut Rng) {
        if walk.moves_left_in_period == 0 {
            walk.begin_period();
        }
        let most = walk.moves_left_in_period.min(walk.stage.moves);
        let mut request = ClassRequest::new("anneal").wholes([most as i64]);
        if walk.waiting.is_empty() {
            // The worker skips a move that changes nothing, so a few more are drawn.
            let count = (most + most / 4).min(LARGEST_BATCH);
            let moves = walk.draw_moves(self, count, rng);
            let largest_rises = walk.waiting.iter().map(|&(_, largest_rise)| largest_rise);
            request = self.with_moves(request, &moves).floats(largest_rises);
        }
        let [costs] = self.call(request).floats();
        costs.into_iter().for_each(|cost| walk.note_move(cost));
    }
}

impl ClassWalk {
    fn temperature(&self) -> f64 {
        self.stage.temperature * self.unit.unwrap_or(0.0)
    }

    fn draw_moves(&mut self, problem: &PythonProblem, count: u64, rng: &mut Rng) -> Vec<Move> {
        let temperature = self.temperature();
        let draw = |_| {
            let (kind, drawn) = self.mixture.draw(problem.encoding(), rng);
            // A rise d is below this with the probability exp(-d / temperature).
            self.waiting.push_back((kind, -temperature * ln(1.0 - rng.unit())));
            drawn
        };
        (0..count).map(draw).collect()
    }

    /// Takes in the `cost` of the next waiting move, which is NaN if the worker has skipped it.
    fn note_move(&mut self, cost: f64) {
        let (kind, largest_rise) = self.waiting.pop_front().expect("the worker was sent it");
        if cost.is_nan() {
            return;
        }
        // The worker has made this very comparison.
        let (before, is_accepted) = (self.cost_ahead, cost <= self.cost_ahead + largest_rise);
        if is_accepted {
            self.cost_ahead = cost;
        }
        self.made.push_back(MadeMove { change: cost - before, is_accepted, cost: self.cost_ahead });
        self.rises.add(before, cost);
        self.counts[kind].tried += 1.0;
        self.counts[kind].effective +=
            f64::from(is_accepted && (cost - before).abs() > 1e-12 * cost.abs());
        self.moves_made += 1;
        self.moves_left_in_period -= 1;
        self.stage.moves -= 1;
    }

    fn begin_period(&mut self) {
        let length = self.stage.moves_in_run.div_ceil(PERIODS).max(SHORTEST_PERIOD);
        let progress = self.moves_made as f64 / self.stage.moves_in_run as f64;
        self.moves_left_in_period = length;
        self.waiting.clear();
        let measure = |progress| self.rises.temperature_at(progress, length as usize);
        self.unit = match self.unit_source {
            TemperatureUnit::MeasuredThroughout => measure(progress),
            _ => self.unit.or_else(|| measure(0.0)),
        };
        self.mixture.finest_step =
            FIRST_FINEST_STEP * exp(progress * ln(LAST_FINEST_STEP / FIRST_FINEST_STEP));

        // A kind's weight is the fourth power of the share of its moves that have had an effect.
        let weight = |counts: &MoveCounts| {
            let share = counts.effective / counts.tried;
            (share * share) * (share * share)
        };
        let (total, kinds): (f64, _) =
            (self.counts.iter().map(weight).sum(), self.counts.len() as f64);
        for (share, counts) in self.mixture.shares.iter_mut().zip(&mut self.counts) {
            *share = (1.0 - EVEN_SHARE) * weight(counts) / total + EVEN_SHARE / kinds;
            // The small additions keep every weight above 0.
            counts.tried = MEMORY * counts.tried + 0.1;
            counts.effective = MEMORY * counts.effective + 0.01;
        }
    }
}
