//! Parses the output of SAT, MaxSAT and pseudo-Boolean solvers, as their competitions define it:
//! `s` lines have the status, `o` lines a cost, and `v` lines the model, which is the assignment of
//! the variables.
//!
//! The supervisor (the helper process that runs the solver) feeds each line to [`Dimacs::add_line`]
//! as it arrives. When the solver has ended, `reader.rs` asks for the [`Reply`].

use serde::{Deserialize, Serialize};

use super::progress::ReportedProgress;
use crate::model::{Reply, Status};

/// What a solver says about its instance, in an `s` line or by its exit code.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Claim {
    Satisfiable,
    Unsatisfiable,
    Optimum,
    Unknown,
}

impl Claim {
    /// Parses the text of an `s` line. MiniSat prints it without the `s`, and has its own word,
    /// `INDETERMINATE`.
    fn of_words(words: &str) -> Option<Self> {
        match words {
            "SATISFIABLE" => Some(Self::Satisfiable),
            "UNSATISFIABLE" => Some(Self::Unsatisfiable),
            "OPTIMUM FOUND" => Some(Self::Optimum),
            "UNKNOWN" | "INDETERMINATE" => Some(Self::Unknown),
            _ => None,
        }
    }

    fn of_exit_code(code: i32) -> Option<Self> {
        match code {
            10 => Some(Self::Satisfiable),
            20 => Some(Self::Unsatisfiable),
            30 => Some(Self::Optimum),
            _ => None,
        }
    }
}

/// What a solver has printed so far.
#[derive(Default, Serialize, Deserialize)]
pub struct Dimacs {
    /// The text of the last `s` line.
    status: Option<String>,
    /// The text of the last `o` line.
    cost: Option<String>,
    /// The literals of the last model.
    model: String,
    /// A further `v` line continues that model.
    is_model_open: bool,
    /// The last line was MiniSat's `SAT`, which it follows with a model in its result file.
    expects_bare_model: bool,
}

impl Dimacs {
    /// Whether `code` is one by which solvers state their result. CryptoMiniSat gives up with 15,
    /// and clasp with 1, or with 11 if it has a model by then. Programs also crash with those, so
    /// they count only after the `s` line that goes with them.
    pub fn explains_exit(&self, code: i32) -> bool {
        match (code, self.status.as_deref().and_then(Claim::of_words)) {
            (1 | 15, Some(Claim::Unknown)) | (11, Some(Claim::Satisfiable)) => true,
            _ => Claim::of_exit_code(code).is_some(),
        }
    }

    /// Parses a line that arrived `seconds` into the trial. A cost is also added to `progress`.
    pub fn add_line(&mut self, line: &[u8], progress: &mut ReportedProgress, seconds: f64) {
        let line = String::from_utf8_lossy(line);
        let (letter, rest) = line.split_once([' ', '\t']).unwrap_or((&line, ""));
        let follows_sat = std::mem::replace(&mut self.expects_bare_model, line == "SAT");
        match (letter, rest.trim()) {
            _ if follows_sat && letter.parse::<i64>().is_ok() => self.add_literals(&line),
            ("v", literals) => self.add_literals(literals),
            ("o", cost) => {
                (self.cost, self.is_model_open) = (Some(cost.to_owned()), false);
                // The stored model belongs to an earlier cost.
                self.model.clear();
                if let Some(cost) = cost.parse().ok().filter(|cost: &f64| cost.is_finite()) {
                    progress.add_next_cost(cost, seconds);
                }
            }
            // CaDiCaL prints only this when it reaches one of its own limits.
            ("c", "UNKNOWN") if self.status.is_none() => self.status = Some("UNKNOWN".to_owned()),
            ("s", words) => self.status = Some(words.to_owned()),
            _ if Claim::of_words(&line).is_some() => self.status = Some(line.into_owned()),
            _ => {}
        }
    }

    /// Appends to the open model, or starts a new one. A `0` closes the model.
    fn add_literals(&mut self, literals: &str) {
        if !std::mem::replace(&mut self.is_model_open, true) {
            self.model.clear();
        }
        for literal in literals.split_whitespace() {
            if literal == "0" {
                self.is_model_open = false;
                continue;
            } else if !self.model.is_empty() {
                self.model.push(' ');
            }
            self.model.push_str(literal);
        }
    }

    /// Returns the last cost and model of a solver that was stopped. The model is left out if the
    /// kill may have cut it short.
    pub fn reply_so_far(&self) -> Result<Reply, String> {
        let cost = self.cost.as_ref().map(|text| {
            let cost = text.parse().ok().filter(|cost: &f64| cost.is_finite());
            cost.ok_or_else(|| format!("its `o` line has `{text}`, which is no finite number"))
        });
        // Only a SAT solver's model must end with a zero. A solver that prints costs need not close
        // its model.
        let is_whole = !self.is_model_open || self.cost.is_some();
        let solution = if is_whole { self.model.clone() } else { String::new() };
        Ok(Reply { cost: cost.transpose()?, solution, ..Reply::default() })
    }

    /// Returns the reply of a solver that ended with `exit_code`. The reply has no status if
    /// neither the output nor the code gives one. `user_words` is the solver's `statuses` table,
    /// for other words that may follow an `s`.
    pub fn reply(&self, exit_code: i32, user_words: &[(String, Status)]) -> Result<Reply, String> {
        let reply = Reply { solution: self.model.clone(), ..self.reply_so_far()? };
        let words = self.status.as_deref();
        if let Some((_, status)) = user_words.iter().find(|(word, _)| Some(word.as_str()) == words)
        {
            return Ok(Reply { status: Some(*status), ..reply });
        }
        let printed = words.map(|words| {
            Claim::of_words(words).ok_or_else(|| {
                format!("it printed `s {words}`, which is no status; add it to `statuses`")
            })
        });
        let claim = match (printed.transpose()?, Claim::of_exit_code(exit_code)) {
            // An optimum is satisfiable too, so these two do not contradict each other.
            (Some(Claim::Optimum), Some(Claim::Satisfiable)) => Some(Claim::Optimum),
            // clasp exits with 30 if it has a model and nothing is left to search.
            (Some(Claim::Satisfiable), Some(Claim::Optimum)) if reply.cost.is_none() => {
                Some(Claim::Satisfiable)
            }
            (Some(printed), Some(by_exit_code)) if printed != by_exit_code => {
                let words = words.unwrap_or_default();
                return Err(format!("it printed `{words}`, but its exit code {exit_code} differs"));
            }
            (printed, by_exit_code) => printed.or(by_exit_code),
        };
        let status = match claim {
            Some(Claim::Unsatisfiable) => Some(Status::Unsolvable),
            Some(Claim::Optimum) => Some(Status::Solved),
            Some(Claim::Unknown) => Some(Status::Exhausted),
            // In an optimisation problem, only a proved optimum is a success.
            _ if reply.cost.is_some() => Some(Status::Exhausted),
            Some(Claim::Satisfiable) => Some(Status::Solved),
            None => None,
        };
        Ok(Reply { status, ..reply })
    }
}
