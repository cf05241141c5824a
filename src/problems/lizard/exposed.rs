//! Lets external programs solve the lizard puzzle: describes a ring to them, and checks their
//! replies.
//!
//! In the lizard puzzle, a lizard moves around a ring of steps. Each press of a switch moves it a
//! fixed distance, each switch has a fixed number of uses, and a solution lands on every step
//! exactly once. A program replies with the names of the switches in the order of the presses. Its
//! cost, the number of steps never landed on, is computed again here.

use std::time::{Duration, Instant};

use serde_json::Map;

use super::{Answer, Ring, solve};
use crate::model::{Goal, Problem, ProblemForPrograms, Reply, Status};

/// How long the built-in solver may look for a solution when a program claims that there is none.
const REFUTATION_TIME: Duration = Duration::from_secs(2);

impl ProblemForPrograms for Ring {
    fn placeholders(&self) -> Vec<(String, String)> {
        self.features()
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value.to_string()))
            .collect()
    }

    /// Describes the ring by its features, with each switch's counter-clockwise distance under
    /// `moves` and the list of presses to be ordered under `presses`.
    fn as_json(&self) -> Option<serde_json::Value> {
        let features = self.features().into_iter();
        let mut all: Map<_, _> =
            features.map(|(key, value)| (key.into(), value.to_json())).collect();
        let moves = self.switches.iter().map(|switch| (switch.name.clone(), switch.shift.into()));
        all.insert("moves".into(), Map::from_iter(moves).into());
        // Completing an empty order lists each switch as often as it has uses, in ascending order.
        let presses = Self::completed(&[], &self.uses()).into_iter();
        let names = presses.map(|switch| self.switches[switch as usize].name.as_str());
        all.insert("presses".into(), names.collect());
        Some(all.into())
    }

    fn read_solution(&self, text: &str) -> Result<Vec<u32>, String> {
        let presses = self.parse_presses(text)?;
        let mut sorted = presses.clone();
        sorted.sort_unstable();
        if sorted != Self::completed(&[], &self.uses()) {
            return Err("its solution does not press each switch as often as it has uses".into());
        }
        Ok(presses)
    }

    /// Checks a reply, and sets its cost and status. An error says what the program did wrong.
    fn judge(&self, goal: Goal, reply: &mut Reply) -> Result<(), String> {
        if reply.solution.is_empty() {
            let finds_a_solution = || {
                matches!(solve(self, 0, Some(Instant::now() + REFUTATION_TIME)), Answer::Solved(_))
            };
            // Without a solution, a claimed cost cannot be checked.
            reply.cost = None;
            return match reply.status {
                Some(Status::Unsolvable) if finds_a_solution() => {
                    Err("it calls a solvable ring unsolvable".into())
                }
                Some(Status::Unsolvable | Status::Timeout | Status::Exhausted) => Ok(()),
                _ => Err("it gives no `solution`, as in {\"solution\": \"l1 r2 ...\"}".into()),
            };
        }
        let presses = self.read_solution(&reply.solution)?;
        let cost = self.cost(&presses) as f64;
        let claims_wrong_cost = reply.cost.is_some_and(|claimed| claimed != cost);
        let claims_false_success =
            reply.status == Some(Status::Solved) && !goal.is_reached(self, cost as i64);
        if claims_wrong_cost || claims_false_success {
            return Err(format!(
                "its solution leaves {cost} steps dark, which is not what it claims"
            ));
        }
        reply.status = Some(match reply.status {
            _ if cost == 0.0 => Status::Solved,
            Some(Status::Timeout) => Status::Timeout,
            _ => Status::Exhausted,
        });
        (reply.cost, reply.solution) = (Some(cost), self.describe(&presses));
        Ok(())
    }
}
