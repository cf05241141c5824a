//! A problem that commands and Python functions can work on, and whose answers are checked.

use super::metric::Direction;
use super::trial::agree;
use super::{Cost, Exposed, Goal, Problem, Reply, Status};
use crate::sorting::StableSort;

/// What [`Registry::add_programs`](crate::Registry::add_programs) needs of a problem. A program
/// answers with a `solution`, of which trialgrid works out the cost.
pub trait Checkable: Problem {
    /// The extension of [`Checkable::to_file`]. `None` if an instance is no file.
    const EXTENSION: Option<&'static str> = None;

    /// The instance in its field's format, for a program that cannot be given the original: that
    /// is compressed or irregular, or the instance is generated.
    fn to_file(&self) -> String {
        String::new()
    }

    /// Whether programs would stumble over the file that it was read from.
    fn is_irregular(&self) -> bool {
        false
    }

    /// Reads what [`Problem::describe`] writes. An error says why `text` is no solution of this
    /// instance, and follows "its solution".
    fn parse_solution(&self, text: &str) -> Result<Self::Solution, String>;

    /// Whether a solution is known to exist, so that a claim of `unsolvable` is false. It may
    /// search for one briefly, but must always give the same answer.
    fn is_known_solvable(&self) -> bool {
        true
    }
}

/// Whether a `claimed` cost is better than a `checked` one by more than rounding.
pub fn is_beyond(direction: Direction, claimed: f64, checked: f64) -> bool {
    // Whole numbers have no rounding, however large they are.
    let are_whole = claimed.fract() == 0.0 && checked.fract() == 0.0;
    direction.badness(claimed) < direction.badness(checked)
        && (are_whole || !agree(claimed, checked))
}

impl<P: Checkable> Exposed for P {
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
        let solution = self.read_solution(&reply.solution);
        // A formula without clauses has an empty model.
        let is_empty_answer = reply.status == Some(Status::Solved) && solution.is_ok();
        if reply.solution.is_empty() && !is_empty_answer {
            return judge_without_solution(self, goal, reply);
        }
        let solution = solution?;
        let cost = self.cost(&solution);
        let is_false = |&claim: &f64| match cost.whole() {
            Some(_) => claim != cost.to_f64(),
            None => !agree(claim, cost.to_f64()),
        };
        if let Some(claim) = reply.cost.filter(is_false) {
            return Err(format!("it claims a cost of {claim}, but its solution costs {cost:?}"));
        }
        reply.status = Some(match reply.status {
            Some(Status::Unsolvable) if Goal::Own.is_reached(self, cost) => {
                return Err("it calls the instance unsolvable, but gives a solution".into());
            }
            _ if goal.is_reached(self, cost) => Status::Solved,
            Some(own @ (Status::Timeout | Status::Unsolvable)) => own,
            // Without a goal, `solved` is a claim of optimality, which nothing can check.
            _ if !goal.exists(self) => Status::Finished,
            Some(Status::Solved) => {
                return Err(format!("it claims success, but its solution costs {cost:?}"));
            }
            _ => Status::Exhausted,
        });
        (reply.cost, reply.solution) = (Some(cost.to_f64()), self.describe(&solution));
        Ok(())
    }
}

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
    reply.details.texts.stable_sort();
    Ok(())
}
