//! The puzzle as other programs meet it. Their answers are checked, not believed.

use std::time::{Duration, Instant};

use super::{Answer, Ring, solve};
use crate::model::{Exposed, Problem, Reply, Status};

/// How long the built-in solver may try to refute a claim of "unsolvable".
const REFUTATION_TIME: Duration = Duration::from_secs(2);

impl Exposed for Ring {
    fn placeholders(&self) -> Vec<(String, String)> {
        self.features()
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value.to_string()))
            .collect()
    }

    fn judge(&self, reply: &mut Reply) -> Result<(), String> {
        if reply.solution.is_empty() {
            let refuted = || {
                matches!(solve(self, 0, Some(Instant::now() + REFUTATION_TIME)), Answer::Solved(_))
            };
            reply.cost = None;
            return match reply.status {
                Some(Status::Unsolvable) if refuted() => {
                    Err("it calls a solvable ring unsolvable".into())
                }
                Some(Status::Unsolvable | Status::Timeout | Status::Exhausted) => Ok(()),
                _ => Err("it gives no `solution`; print JSON such as {\"solution\": \"l1 r2 \
                          ...\"}"
                    .into()),
            };
        }
        let presses = self.parse_presses(&reply.solution)?;
        let mut sorted = presses.clone();
        sorted.sort_unstable();
        if sorted != Self::completed(&[], &self.uses()) {
            return Err("its solution does not press each switch as often as it has uses".into());
        }
        let cost = self.cost(&presses) as f64;
        if reply.cost.is_some_and(|claimed| claimed != cost)
            || reply.status == Some(Status::Solved) && cost > 0.0
        {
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
