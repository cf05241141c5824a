//! Ends a run whose command cannot work as it is written, and finds what to tell its user.
//!
//! An experiment file runs to its end whatever fails. A command line that was typed a moment ago is
//! more often wrong, and its trials may each take minutes.

use std::cell::Cell;
use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::programs::reply::MissingAnswer;
use crate::runner::Controller;
use crate::store::Index;

/// A command none of whose trials has a result, since it prints no answer that can be read.
pub struct WithoutAnswer {
    pub solver: String,
    pub output: MissingAnswer,
    /// Whether the command was given to `trialgrid sweep`, so that advice has to be in flags.
    pub is_of_line: bool,
}

impl WithoutAnswer {
    pub fn among(index: &Index<'_>) -> Option<Self> {
        let failed = Vec::from_iter((0..index.slots()).filter(|&slot| index.has_failed(slot)));
        let name = |slot: usize| &index.trial(slot).0.solver.name;
        let has_result = |&slot: &usize| index.has(slot) && !index.has_failed(slot);
        let slots = 0..if failed.is_empty() { 0 } else { index.slots() };
        let working: HashSet<&String> = slots.filter(has_result).map(name).collect();
        let mut reader = index.reader();
        failed.into_iter().filter(|&slot| !working.contains(name(slot))).find_map(|slot| {
            let output = MissingAnswer::of(&reader.get(slot).ok()??.outcome.error)?;
            Some(Self {
                solver: name(slot).clone(),
                output,
                is_of_line: index.plan.listing.is_of_line,
            })
        })
    }
}

/// Which failures end a run.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum FatalFailures {
    #[default]
    None,
    /// Those that come before any result, if every cell has failed, or two give no answer.
    First,
    All,
}

/// Adds the check of failures to another controller.
pub(super) struct FailureCheck<'c, C> {
    pub inner: &'c mut C,
    pub fatal: FatalFailures,
    /// It is set when the check ends the run.
    pub has_given_up: &'c Cell<bool>,
}

impl<'a, C: Controller<'a>> Controller<'a> for FailureCheck<'_, C> {
    fn poll(&mut self, index: &mut Index<'a>) -> Result<Option<Vec<usize>>> {
        let gives_up = match self.fatal {
            FatalFailures::None => false,
            FatalFailures::First => index.failed() == index.done() && cannot_work(index),
            FatalFailures::All => index.failed() > 0,
        };
        if gives_up {
            self.has_given_up.set(true);
            return Err(Error::Input("the command has failed".into()));
        }
        self.inner.poll(index)
    }
}

fn cannot_work(index: &Index<'_>) -> bool {
    let failed = (0..index.slots()).filter(|&slot| index.has_failed(slot));
    let cells: HashSet<u64> = failed.map(|slot| index.trial(slot).0.solver.key).collect();
    cells.len() >= index.plan.cell_count()
        || cells.len() >= 2 && WithoutAnswer::among(index).is_some()
}
