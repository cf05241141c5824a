//! Writes the sentences that describe a tuning: how each solver was searched and with what budget,
//! how the instances were split, and which parameters matter. A *candidate* is one configuration of
//! a solver.

use crate::store::{SearchGoal, SearchSummary, TuningStage, TuningSummary};
use crate::text::{grouped, listed, plural};

/// With more solvers than this, their searches are summed up together.
const MOST_DESCRIBED: usize = 8;
/// The most parameters that are named as important, and the least share that they have.
const MOST_NAMED: usize = 4;
const LEAST_SHARE: f64 = 0.05;

/// Describes the whole tuning, in words that suit a paper too.
pub fn description(tuning: &TuningSummary) -> String {
    let TuningSummary { method, budget, fresh, searches, .. } = tuning;
    let mut sentences = vec![format!(
        "The parameters were tuned by {method} on {}, with a budget of {budget} for the search and \
         the confirmation together.",
        plural(tuning.training_instances, "training instance")
    )];
    if searches.len() <= MOST_DESCRIBED {
        sentences.extend(searches.iter().map(of_search));
    } else {
        let trials: usize = searches.iter().map(|search| search.counts.trials).sum();
        let solvers = plural(searches.len(), "solver");
        sentences.push(format!("The searches of {solvers} took {}.", plural(trials, "trial")));
    }
    sentences.push(match tuning.stage {
        TuningStage::Search => format!(
            "The figures to quote are those of the confirmation, on {fresh}, which is in the \
             directory above this one."
        ),
        TuningStage::Confirmation => format!(
            "All other results are from the confirmation, on {fresh}, which had no part in the \
             choice."
        ),
    });
    sentences.join(" ")
}

fn of_search(search: &SearchSummary) -> String {
    let SearchSummary { solver, counts, .. } = search;
    let mut text = format!(
        "The search for {} of {solver} tried {} in {}",
        listed(&Vec::from_iter(search.goals.iter().map(|goal| &goal.aim)), "and"),
        plural(search.candidates, "candidate"),
        plural(counts.trials, "trial")
    );
    if let Some((curve, steps)) = &search.curve {
        let (steps, pruned) = (plural(*steps as u64, "step"), grouped(counts.pruned as u64));
        text += &format!(
            " and {steps}, with early stopping by the curve {curve}, which pruned {pruned} of them"
        );
    }
    text + "."
}

/// Names the parameters that matter most for each goal of `search`.
pub fn important_parameters(search: &SearchSummary) -> Vec<String> {
    let goals = search.goals.iter().filter(|goal| goal.importances.len() > 1);
    let sentence = |goal: &SearchGoal| {
        let large = goal.importances.iter().take(MOST_NAMED).filter(|one| one.1 >= LEAST_SHARE);
        let named =
            Vec::from_iter(large.map(|(name, share)| format!("{name} ({:.0}%)", 100.0 * share)));
        (!named.is_empty()).then(|| {
            format!(
                "By the search's model, {} depends most on {}. The percentages are of the model's \
                 variance, not of the metric's, and need not add up to 100.",
                goal.metric,
                listed(&named, "and")
            )
        })
    };
    goals.filter_map(sentence).collect()
}
