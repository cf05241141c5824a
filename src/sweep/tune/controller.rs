//! Connects one search to the back end that runs trials.
//!
//! The back end polls this controller for trials. The controller asks the search for the trials
//! that can start, answers it at once with those that are stored already, and hands the others to
//! the back end. So a search that is resumed simply runs again, and finds its earlier trials
//! stored.
//!
//! A trial has a *number* in the search, and a *slot* in the index of the results directory.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::candidates::CandidateCells;
use super::search_run::SearchRun;
use crate::error::Result;
use crate::experiment::{Plan, Series};
use crate::runner::{Controller, Slots};
use crate::store::{Index, Record, Store};
use crate::sweep::{Redo, RunOptions};

/// The manifest learns of new candidates before they run, but no more often than this.
const MANIFEST_PERIOD: Duration = Duration::from_secs(1);

/// Runs `search` until it is over or interrupted. Returns how many trials were not stored yet.
pub fn run<'a>(
    search: &mut SearchRun<'a>,
    cells: &mut CandidateCells<'a, '_>,
    store: &Store,
    options: &RunOptions<'_>,
) -> Result<u64> {
    let mut index = store.growing_index(cells.plan)?;
    let mut controller = SearchController {
        search,
        cells,
        store,
        redo: options.redo,
        trials_at_once: options.backend.capacity().trials_at_once(),
        running: HashMap::new(),
        last_saved: Instant::now(),
        known_inputs: 0,
    };
    Ok(options.backend.run(store, &mut index, Slots::Round(&[]), &mut controller)?.trials())
}

struct SearchController<'c, 'a, 's> {
    search: &'c mut SearchRun<'a>,
    cells: &'c mut CandidateCells<'a, 's>,
    store: &'c Store,
    redo: Redo,
    trials_at_once: usize,
    /// For each slot that is running, the search's number of the trial and its series. There are
    /// several if problems share an instance.
    running: HashMap<usize, Vec<(usize, Series<'a>)>>,
    last_saved: Instant,
    /// The number of the experiment's inputs when the back end last asked.
    known_inputs: usize,
}

impl<'a> Controller<'a> for SearchController<'_, 'a, '_> {
    fn poll(&mut self, index: &mut Index<'a>) -> Result<Option<Vec<usize>>> {
        let mut to_run = Vec::new();
        while let Some((number, (series, repetition))) =
            self.search.next_trial(self.cells, self.trials_at_once)?
        {
            let slot = index.request(series, repetition);
            if index.has(slot) && !self.redo.retries(index, slot) {
                self.search.finish(number, index.reader().get(slot)?.expect("it is stored"));
            } else {
                let waiting = self.running.entry(slot).or_default();
                // A slot that is running already is not started a second time.
                to_run.extend(waiting.is_empty().then_some(slot));
                waiting.push((number, series));
            }
        }
        if self.search.is_over() {
            return Ok(None);
        }
        if !to_run.is_empty() && self.last_saved.elapsed() >= MANIFEST_PERIOD {
            self.save_experiment()?;
        }
        Ok(Some(to_run))
    }

    fn receive(&mut self, slot: usize, mut record: Record) {
        for (number, series) in self.running.remove(&slot).unwrap_or_default() {
            record.fill_in_gap(series);
            self.search.finish(number, record.clone());
        }
    }

    fn remaining(&self) -> u64 {
        self.search.remaining()
    }

    fn save_experiment(&mut self) -> Result<()> {
        self.store.amend(&self.store.index(&self.cells.race_plan())?)?;
        self.last_saved = Instant::now();
        Ok(())
    }

    fn plan_with_new_inputs(&mut self) -> Option<Plan> {
        let count = self.cells.spaces.input_count();
        (std::mem::replace(&mut self.known_inputs, count) != count).then(|| self.cells.race_plan())
    }
}
