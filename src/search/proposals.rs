//! Proposes new candidates (configurations of a solver) for one round of the parameter search. A
//! small evolutionary search varies the leading candidates, and ranks the variants by their
//! *promise* according to a Gaussian process for each goal. Lower scores are better. No trial is
//! run here: only the models are evaluated.
//!
//! With one goal, the promise goes by the lower confidence bound (Srinivas, Krause, Kakade and
//! Seeger, 2010). With several, it is the expected gain in hypervolume.

use super::hypervolume::{UndominatedRegion, reference_beyond, undominated};
use super::model::{Belief, GaussianProcess};
use super::mutation::PointMutator;
use super::ranking::CandidateRanking;
use super::{CandidateSpace, SearchCandidate, SearchPoint};
use crate::rng::Rng;
use crate::sorting::StableSort;

/// The number of proposals in each generation of the evolutionary search.
const GENERATION_SIZE: usize = 24;
/// Each generation after the first is bred from this many of the best proposals so far.
const PARENTS: usize = 3;
/// With fewer generations, the proposals stay near the leaders where the model promises more far
/// from them, and a search of few trials ends measurably worse.
const GENERATIONS: usize = 16;
/// The first generation is bred from this many of the best candidates, the *leaders*, for each
/// goal. In a niche, its centre is the only leader.
const LEADERS: usize = 10;
/// The confidence bound lies this many standard deviations below the mean, on average. The number
/// is drawn anew for each round.
const EXPLORATION: f64 = 2.2;
/// The factor on that number where poor trials are pruned, which makes a bold guess cheap.
const EXPLORATION_WITH_PRUNING: f64 = 1.6;
/// With several goals, the models' deviations are multiplied by this, on average.
const EXPLORATION_OF_FRONT: f64 = 1.5;
/// With several goals, this share of the rounds follows one of them alone. The hypervolume gives no
/// credit for a candidate far beyond an end of the front.
const SINGLE_GOAL_SHARE: f64 = 0.3;
/// The models allow for at most this many of the newest candidates that are still running.
const MOST_EXPECTED: usize = 8;
/// The share of rounds that stay in a *niche*: the surroundings of a good candidate that is far
/// from the better niches, and may be near a better optimum.
const NICHE_SHARE: f64 = 0.2;
/// That share is lower while there are fewer candidates than this.
const CANDIDATES_FOR_NICHES: f64 = 60.0;
/// The most niches besides that of the best candidate.
const NICHES: usize = 3;
/// The radius of a niche, as [`GaussianProcess::distance`] measures it.
const NICHE_WIDTH: f64 = 0.5;

/// What the models expect, given the results so far and the candidates that are still running.
pub struct Outlook<'s> {
    /// The model of each goal. It takes each running candidate to end as predicted, and so has
    /// little uncertainty near it.
    models: Vec<GaussianProcess>,
    /// The leading candidates, the best first.
    leaders: Vec<&'s SearchPoint>,
    /// The estimated scores of the leaders and of the running candidates, on each goal.
    known: Vec<Vec<f64>>,
    /// The mean factor on the models' deviations.
    exploration: f64,
}

impl<'s> Outlook<'s> {
    /// `leaders` are indices into `candidates`. Returns `None` if there is no model or no leader
    /// yet.
    pub fn new(
        ranking: &CandidateRanking,
        leaders: &[usize],
        candidates: &'s [SearchCandidate],
        running: &[SearchCandidate],
    ) -> Option<Self> {
        let scores = |&leader: &usize| {
            ranking.modelled_goals().map(|(goal, _)| goal.bound(leader, 0.0)).collect()
        };
        let mut outlook = Self {
            models: ranking.modelled_goals().map(|(_, model)| model.clone()).collect(),
            leaders: leaders.iter().filter_map(|&index| candidates[index].point.as_ref()).collect(),
            known: leaders.iter().map(scores).collect(),
            exploration: match ranking.modelled_goals().count() {
                2.. => EXPLORATION_OF_FRONT,
                _ if ranking.curves.is_empty() => EXPLORATION,
                _ => EXPLORATION * EXPLORATION_WITH_PRUNING,
            },
        };
        if outlook.models.is_empty() || outlook.leaders.is_empty() {
            return None;
        }
        for point in running.iter().rev().take(MOST_EXPECTED).filter_map(|one| one.point.as_ref()) {
            let expect =
                |model: &mut GaussianProcess| model.expect(&point.features, ranking.noise());
            outlook.known.push(outlook.models.iter_mut().map(expect).collect());
        }
        Some(outlook)
    }

    /// Forgets all goals but one, and puts the leaders in the order of that.
    fn narrow_to(&mut self, goal: usize) {
        let model = self.models.swap_remove(goal);
        let score = |point: &SearchPoint| model.predict_mean(&point.features);
        let mut scored = Vec::from_iter(self.leaders.iter().map(|&point| (score(point), point)));
        scored.stable_sort_by(|a, b| a.0.total_cmp(&b.0));
        self.leaders = scored.into_iter().map(|(_, point)| point).collect();
        self.known.iter_mut().for_each(|scores| *scores = vec![scores[goal]]);
        (self.models, self.exploration) = (vec![model], EXPLORATION);
    }

    fn region(&self) -> UndominatedRegion {
        let front =
            Vec::from_iter(undominated(&self.known).iter().map(|&at| self.known[at].clone()));
        UndominatedRegion::new(&front, &reference_beyond(&front))
    }
}

struct Proposal {
    point: SearchPoint,
    /// The predicted score on each goal.
    beliefs: Vec<Belief>,
    promise: f64,
}

/// The proposals of one round that have not been taken yet.
pub struct Proposals<'s> {
    all: Vec<Proposal>,
    outlook: Outlook<'s>,
    /// The factor on the models' uncertainty in this round.
    exploration: f64,
}

fn promise(region: &UndominatedRegion, beliefs: &[Belief], exploration: f64) -> f64 {
    if let [only] = beliefs {
        return -only.bound(-exploration);
    }
    let widen = |belief: &Belief| Belief { deviation: exploration * belief.deviation, ..*belief };
    region.expected_gain(&Vec::from_iter(beliefs.iter().map(widen)))
}

impl<'s> Proposals<'s> {
    /// Runs the evolutionary search.
    pub fn new(mut outlook: Outlook<'s>, space: &mut impl CandidateSpace, rng: &mut Rng) -> Self {
        if outlook.models.len() > 1 && rng.unit() < SINGLE_GOAL_SHARE {
            outlook.narrow_to(rng.below(outlook.models.len()));
        }
        let (ranked, model) = (&outlook.leaders, &outlook.models[rng.below(outlook.models.len())]);
        let exploration = outlook.exploration * (0.2 + 1.6 * rng.unit());
        let niche_share = NICHE_SHARE * (ranked.len() as f64 / CANDIDATES_FOR_NICHES).min(1.0);
        let niche = (rng.unit() < niche_share).then(|| pick_niche(ranked, model, rng)).flatten();
        let leaders = if niche.is_some() { niche.as_slice() } else { ranked };
        let leaders = &leaders[..leaders.len().min(LEADERS * outlook.models.len())];
        let mutator = PointMutator { dimensions: space.dimensions().to_vec(), model };
        let (region, mut all): (_, Vec<Proposal>) = (outlook.region(), Vec::new());
        for _ in 0..GENERATIONS {
            let parent_count = all.len().min(PARENTS);
            for number in 0..GENERATION_SIZE {
                let leader = |rng: &mut Rng| leaders[rng.below(leaders.len())];
                // Outside a niche, every fourth proposal is a wide jump: to a random point while
                // there are no parents yet, and later along the line between two leaders.
                let coordinates = match parent_count {
                    0 if number % 4 == 0 && niche.is_none() => mutator.random_coordinates(rng),
                    0 => mutator.change(leader(rng), rng),
                    _ if number % 4 == 0 && niche.is_none() => {
                        let line = [leader(rng), leader(rng)];
                        mutator.shift(&all[rng.below(parent_count)].point, line, rng)
                    }
                    _ => mutator.change(&all[rng.below(parent_count)].point, rng),
                };
                let point = SearchPoint::of(&coordinates, space);
                if niche.is_none_or(|centre| are_near(centre, &point, model)) {
                    let predictions = outlook.models.iter().map(|one| one.predict(&point.features));
                    let beliefs: Vec<Belief> = predictions.collect();
                    all.push(Proposal {
                        promise: promise(&region, &beliefs, exploration),
                        beliefs,
                        point,
                    });
                }
            }
            all.stable_sort_by(|a, b| b.promise.total_cmp(&a.promise));
        }
        Self { all, outlook, exploration }
    }

    /// Removes and returns the proposal with the most promise. It also shrinks the
    /// uncertainty of the proposals nearby, since trying this one will tell something about them.
    pub fn take(&mut self) -> Option<SearchPoint> {
        let Self { all, outlook, exploration } = self;
        let best = (0..all.len()).min_by(|&a, &b| all[b].promise.total_cmp(&all[a].promise))?;
        let taken = all.remove(best);
        outlook.known.push(taken.beliefs.iter().map(|belief| belief.mean).collect());
        let region = outlook.region();
        for proposal in all {
            for (belief, model) in proposal.beliefs.iter_mut().zip(&outlook.models) {
                let distance = model.distance(&taken.point.features, &proposal.point.features);
                // This halves the deviation at a distance of 0, and fades quickly farther away.
                belief.deviation *= 1.0 - 0.5 / (1.0 + 100.0 * distance);
            }
            proposal.promise = promise(&region, &proposal.beliefs, *exploration);
        }
        Some(taken.point)
    }
}

fn are_near(first: &SearchPoint, second: &SearchPoint, model: &GaussianProcess) -> bool {
    model.distance(&first.features, &second.features) <= NICHE_WIDTH
}

/// Returns the centre of a random niche other than the best candidate's, if there is one.
fn pick_niche<'p>(
    ranked: &[&'p SearchPoint],
    model: &GaussianProcess,
    rng: &mut Rng,
) -> Option<&'p SearchPoint> {
    let mut centres: Vec<&SearchPoint> = Vec::new();
    for &point in ranked {
        if centres.len() <= NICHES && !centres.iter().any(|centre| are_near(centre, point, model)) {
            centres.push(point);
        }
    }
    (centres.len() > 1).then(|| centres[1 + rng.below(centres.len() - 1)])
}
