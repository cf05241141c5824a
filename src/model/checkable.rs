//! Checks the answers of programs, that is, of commands and Python functions.
//!
//! [`Checkable`] is the public trait with which a problem reads a program's solution. Each such
//! problem gets the internal trait [`ProblemForPrograms`] here, whose `judge` works out the
//! solution's true cost and status. It fails the trial if the program claimed another cost, a
//! success that it has not reached, or that a solvable instance is unsolvable.

use super::metric::Direction;
use super::trial::agree;
use super::{Cost, Goal, Problem, ProblemForPrograms, Reply, Status, shown_cost};
use crate::sorting::StableSort;

/// What [`Registry::add_programs`](crate::Registry::add_programs) needs of a problem. A program
/// answers with a `solution`, of which trialgrid works out the cost.
pub trait Checkable: Problem {
    /// The file extension for the text of [`Checkable::to_file`]; `None` if the problem has no file
    /// format.
    const EXTENSION: Option<&'static str> = None;

    /// Writes the instance in the file format that is usual for this problem. A program gets this
    /// text if the original file is compressed or irregular, or if the instance is generated.
    fn to_file(&self) -> String {
        String::new()
    }

    /// Whether the instance's file departs from its format, so that programs might misread it.
    fn is_irregular(&self) -> bool {
        false
    }

    /// Reads what [`Problem::describe`] writes. An error says why `text` is no solution of this
    /// instance. It is shown after the words "its solution".
    fn parse_solution(&self, text: &str) -> Result<Self::Solution, String>;

    /// Whether a solution is known to exist, so that a claim of `unsolvable` is false. It may
    /// search for one briefly, but must always give the same answer.
    fn is_known_solvable(&self) -> bool {
        true
    }
}

/// Whether a `claimed` cost is better than a `checked` one by more than rounding. It serves to test
/// the costs in a program's progress reports against that of its checked answer.
pub fn is_better_beyond_rounding(direction: Direction, claimed: f64, checked: f64) -> bool {
    // Whole numbers have no rounding, however large they are.
    let are_whole = claimed.fract() == 0.0 && checked.fract() == 0.0;
    // Badness is the cost with the sign that makes lower better.
    direction.badness(claimed) < direction.badness(checked)
        && (are_whole || !agree(claimed, checked))
}

impl<P: Checkable> ProblemForPrograms for P {
    const FILE_EXTENSION: Option<&'static str> = P::EXTENSION;

    fn placeholders(&self) -> Vec<(String, String)> {
        self.facts().into_iter().map(|(name, value)| (name.into(), value.to_string())).collect()
    }

    fn as_json(&self) -> Option<serde_json::Value> {
        Some(self.facts().into_iter().collect())
    }

    fn file_text(&self) -> String {
        self.to_file()
    }

    fn needs_rewriting(&self) -> bool {
        self.is_irregular()
    }

    fn read_solution(&self, text: &str) -> Result<P::Solution, String> {
        self.parse_solution(text).map_err(|why| format!("its solution {why}"))
    }

    fn judge(&self, goal: Goal, reply: &mut Reply) -> Result<(), String> {
        if reply.status == Some(Status::Unsolvable) && self.is_known_solvable() {
            return Err("it calls a solvable instance unsolvable".into());
        }
        judge_by_solution(self, goal, reply)
    }
}

/// Sets the cost and the status of `reply` from its solution. An error says which of the program's
/// claims is false.
pub fn judge_by_solution(
    problem: &impl ProblemForPrograms,
    goal: Goal,
    reply: &mut Reply,
) -> Result<(), String> {
    let solution = problem.read_solution(&reply.solution);
    // An empty text usually means that no solution is given. But it can be a valid one, as for
    // a SAT formula without clauses, and counts as such if the program claims success.
    let is_solved_with_valid_text = reply.status == Some(Status::Solved) && solution.is_ok();
    if reply.solution.is_empty() && !is_solved_with_valid_text {
        return judge_without_solution(problem, goal, reply);
    }
    let solution = solution?;
    let cost = problem.cost(&solution);
    let shown = shown_cost(problem, cost);
    // This text is stored with a failed trial, so its form must stay as it was released.
    let true_cost = || cost.whole().map_or_else(|| format!("{shown:?}"), |whole| whole.to_string());
    let is_wrong_cost = |&claim: &f64| match cost.whole() {
        Some(_) => claim != shown,
        None => !agree(claim, shown),
    };
    if let Some(claim) = reply.cost.filter(is_wrong_cost) {
        return Err(format!("it claims a cost of {claim}, but its solution costs {}", true_cost()));
    }
    reply.status = Some(match reply.status {
        // `unsolvable` speaks of the problem's own target, whatever `goal` the experiment has
        // set. It may come with a best attempt that misses that target.
        Some(Status::Unsolvable) if Goal::ProblemTarget.is_reached(problem, cost) => {
            return Err("it calls the instance unsolvable, but gives a solution".into());
        }
        _ if goal.is_reached(problem, cost) => Status::Solved,
        Some(status @ (Status::Timeout | Status::Unsolvable)) => status,
        // Without a goal, `solved` is a claim of optimality, which nothing can check.
        _ if !goal.exists(problem) => Status::Finished,
        Some(Status::Solved) => {
            return Err(format!("it claims success, but its solution costs {}", true_cost()));
        }
        // The search has ended short of the goal.
        _ => Status::Exhausted,
    });
    (reply.cost, reply.solution) = (Some(shown), problem.describe(&solution));
    Ok(())
}

/// Judges a reply that has no solution. Its cost cannot be checked, so it is kept only as the text
/// `reported_cost`.
fn judge_without_solution(
    problem: &impl Problem,
    goal: Goal,
    reply: &mut Reply,
) -> Result<(), String> {
    match reply.status {
        Some(Status::Unsolvable | Status::Timeout) => {}
        // Only a search for a goal can end with nothing to show.
        Some(Status::Exhausted) if goal.exists(problem) => {}
        _ => return Err("it gives no `solution`, so its claim cannot be checked".into()),
    }
    let claim = reply.cost.take().map(|cost| ("reported_cost".to_owned(), cost.to_string()));
    reply.details.texts.extend(claim);
    // The texts must stay sorted by name.
    reply.details.texts.stable_sort();
    Ok(())
}
