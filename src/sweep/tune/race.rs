//! Runs the rounds of one solver's race, for successive halving.
//!
//! A *unit* is one instance with one seed. In each round, all surviving *cells* (configurations)
//! run the same next units. They are then ranked on all their units so far, and the worse half
//! drops out.

use std::collections::HashSet;

use super::history::{NotedTrial, SearchHistory};
use crate::analysis::adaptive::{Objective, Race, RaceResults, RaceScope};
use crate::analysis::refuse_to_choose;
use crate::error::{Error, Result};
use crate::experiment::{InstanceCell, Plan, ProblemCell, Series};
use crate::runner::Slots;
use crate::sorting::StableSort;
use crate::store::{Index, Record, SearchSummary, Store};
use crate::sweep::{MetricNameCheck, RunOptions};

pub struct RaceWinner {
    /// Its position among the cells of a problem, which are the same for all problems.
    pub cell: usize,
    /// The trials that the race used.
    pub spent: usize,
    /// It is `None` for a solver with one cell, which has nothing to race.
    pub summary: Option<SearchSummary>,
}

/// Races `cells` with a `budget` of trials. Returns `None` if the race was interrupted.
pub fn run(
    store: &Store,
    index: &mut Index<'_>,
    cells: &[usize],
    budget: usize,
    name_check: &mut MetricNameCheck,
    options: &RunOptions<'_>,
) -> Result<Option<RaceWinner>> {
    let plan = index.plan;
    let instances = instances_in_turn(plan);
    let scope =
        if instances.len() > 1 { RaceScope::SeveralInstances } else { RaceScope::OneInstance };
    let mut race = Race::new(cells, budget, instances.len() * plan.repetitions as usize);
    let (mut spent, mut history, mut goals) = (0, SearchHistory::default(), Vec::new());
    // The cells that have dropped out, the last to do so first.
    let mut dropped: Vec<usize> = Vec::new();
    // The cell, the instance and the slot of each trial that the history lacks.
    let mut unnoted: Vec<(usize, usize, usize)> = Vec::new();
    while let Some(round) = race.next_round() {
        let slot = |cell: usize, unit: usize| {
            let (problem, instance) = instances[unit % instances.len()];
            let series = Series { problem, solver: &problem.solvers[cell], instance };
            index.slots_of(series).start + unit / instances.len()
        };
        let slots_so_far = |&cell: &usize| (0..round.end).map(|unit| slot(cell, unit)).collect();
        // `round` is a range of units. `slots[survivor][unit]` is the number of that trial in the
        // index.
        let slots: Vec<Vec<usize>> = race.survivors().iter().map(slots_so_far).collect();
        let by_unit = round.clone().flat_map(|unit| slots.iter().map(move |units| units[unit]));
        // Problems may share instances, and so slots.
        let mut seen = HashSet::new();
        let wanted: Vec<usize> =
            by_unit.filter(|&slot| options.redo.wants(index, slot) && seen.insert(slot)).collect();
        spent += slots.len() * round.len();
        options.backend.run(store, index, Slots::Round(&wanted), name_check)?;
        if options.is_interrupted() {
            return Ok(None);
        }
        let results = RaceResults::gather(index, &slots, scope)?;
        if let Some(metric) = results.primary_without_direction(&plan.analysis) {
            return Err(refuse_to_choose(plan, metric));
        }
        let mut order: Vec<usize> = match results.order(&plan.analysis) {
            Some(order) => order,
            // The next seeds may fare better than these, which all crashed or ran out of time.
            None if !results.has_answers() && slots.len() > 2 => (0..slots.len()).collect(),
            None if !results.has_answers() => return Err(no_results(plan, cells)),
            // The trials have answers, but no value of the metric. Its name may be misspelt.
            None => {
                name_check.check_at_end(&index.extras)?;
                return Err(no_values(plan, cells));
            }
        };
        // The runner of an irace scenario can reject a configuration, which then must not win.
        order.retain(|&survivor| !results.is_rejected(survivor));
        if order.is_empty() {
            return Err(all_rejected(plan, cells));
        }
        for (&cell, slots) in race.survivors().iter().zip(&slots) {
            unnoted.extend(round.clone().map(|unit| (cell, unit % instances.len(), slots[unit])));
        }
        note(&mut unnoted, index, &mut goals, &mut history)?;
        let ranked = Vec::from_iter(order.iter().map(|&survivor| race.survivors()[survivor]));
        race.halve(round, &order);
        history.end_round(&ranked[..1]);
        dropped.splice(0..0, ranked[race.survivors().len()..].iter().copied());
    }
    let (order, cells) = ([race.survivors(), &dropped].concat(), &plan.problems[0].solvers);
    let summary =
        (!goals.is_empty()).then(|| history.summary(&goals, (&order, 1), |at| &cells[at]));
    Ok(Some(RaceWinner { cell: order[0], spent, summary }))
}

/// Moves the `trials` into `history`, once they have shown what the `goals` are.
fn note<'a>(
    trials: &mut Vec<(usize, usize, usize)>,
    index: &Index<'a>,
    goals: &mut Vec<Objective<'a>>,
    history: &mut SearchHistory,
) -> Result<()> {
    let (plan, mut reader) = (index.plan, index.reader());
    let mut records: Vec<Record> = Vec::new();
    for &(_, _, slot) in trials.iter() {
        records.push(reader.get(slot)?.expect("its round has run"));
    }
    if goals.is_empty() {
        goals.extend(Objective::of(plan, &Vec::from_iter(&records)));
    }
    let Some(goal) = goals.first_mut() else { return Ok(()) };
    for ((candidate, instance, slot), record) in trials.drain(..).zip(records) {
        let series = index.trial(slot).0;
        let is_its_problem = |problem: &ProblemCell| problem.label == series.problem.label;
        let problem = plan.problems.iter().position(is_its_problem).unwrap_or(0);
        let badnesses = vec![goal.observe(problem, series, &record).badness];
        history.trials.push(NotedTrial {
            candidate,
            instance,
            status: record.outcome.status,
            badnesses,
        });
    }
    Ok(())
}

/// All instances, in the order in which the units use them: the first of each problem, then the
/// second of each, and so on. After the last, the units start over with new seeds.
fn instances_in_turn(plan: &Plan) -> Vec<(&ProblemCell, &InstanceCell)> {
    let mut turns = Vec::new();
    for problem in &plan.problems {
        turns.extend(problem.instances.iter().map(|instance| (problem, instance)).enumerate());
    }
    turns.stable_sort_by_key(|(turn, _)| *turn);
    turns.into_iter().map(|(_, instance)| instance).collect()
}

fn no_results(plan: &Plan, cells: &[usize]) -> Error {
    Error::Failed(format!(
        "the last cells of {} in the race have only crashed or run out of time, so none wins; \
         fix the command or raise its limit, and use --retry-failed",
        plan.problems[0].solvers[cells[0]].name
    ))
}

fn all_rejected(plan: &Plan, cells: &[usize]) -> Error {
    Error::Failed(format!(
        "the runner of {} has rejected every cell that was left in the race, so none wins; exclude \
         the cells that it rejects",
        plan.problems[0].solvers[cells[0]].name
    ))
}

fn no_values(plan: &Plan, cells: &[usize]) -> Error {
    let wanted =
        plan.analysis.metrics.first().map_or("any metric".to_owned(), |m| format!("`{m}`"));
    Error::Input(format!(
        "{}: no trial of {} has a value of {wanted}, so none wins; put a metric that it reports \
         first in `metrics` of [analysis]. The trials are kept.",
        plan.source.name, plan.problems[0].solvers[cells[0]].name
    ))
}
