//! Numbers the trials of an index. A trial's number is its *slot*.
//!
//! A *series* is one solver configuration on one instance, and a trial is one repetition of a
//! series. A plan has the same number of repetitions for every series, so its slots are worked out
//! and take no memory. A search has no plan of its trials, so it gives each a slot when the trial
//! is first met: in a journal, or as the search asks for it.

use std::collections::HashMap;
use std::sync::Arc;

use crate::experiment::{Plan, Series};

#[derive(Clone)]
pub enum SlotTable<'a> {
    /// The repetitions of the first series, then those of the second, and so on.
    Planned {
        series: Arc<[Series<'a>]>,
        /// The position in `series` of the series with each key.
        positions: HashMap<u64, u32>,
        repetitions: u32,
    },
    Growing {
        /// The slot of each series key and repetition.
        slots: HashMap<(u64, u32), usize>,
        /// The trial in each slot. A record holds only the key of its series, so this is `None`
        /// until the search asks for the trial.
        trials: Vec<Option<(Series<'a>, u32)>>,
    },
}

impl<'a> SlotTable<'a> {
    pub fn planned(plan: &'a Plan) -> Self {
        let (series, positions) = plan.distinct_series();
        Self::Planned { series: series.into(), positions, repetitions: plan.repetitions }
    }

    pub fn growing() -> Self {
        Self::Growing { slots: HashMap::new(), trials: Vec::new() }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Planned { series, repetitions, .. } => series.len() * *repetitions as usize,
            Self::Growing { trials, .. } => trials.len(),
        }
    }

    pub fn planned_series(&self) -> Arc<[Series<'a>]> {
        match self {
            Self::Planned { series, .. } => series.clone(),
            Self::Growing { .. } => Arc::default(),
        }
    }

    pub fn find(&self, series_key: u64, repetition: u32) -> Option<usize> {
        match self {
            Self::Planned { positions, repetitions, .. } => {
                let first = *positions.get(&series_key)? as usize * *repetitions as usize;
                (1..=*repetitions).contains(&repetition).then(|| first + repetition as usize - 1)
            }
            Self::Growing { slots, .. } => slots.get(&(series_key, repetition)).copied(),
        }
    }

    /// Like [`SlotTable::find`], but a growing table gives an unknown trial a new slot.
    pub fn find_or_add(&mut self, series_key: u64, repetition: u32) -> Option<usize> {
        let Self::Growing { slots, trials } = self else {
            return self.find(series_key, repetition);
        };
        Some(*slots.entry((series_key, repetition)).or_insert_with(|| {
            trials.push(None);
            trials.len() - 1
        }))
    }

    /// Gives a slot to a trial that a search asks for.
    pub fn request(&mut self, series: Series<'a>, repetition: u32) -> usize {
        let slot = self.find_or_add(series.key(), repetition).expect("a search's table grows");
        if let Self::Growing { trials, .. } = self {
            trials[slot] = Some((series, repetition));
        }
        slot
    }

    /// Whether [`SlotTable::trial`] knows the trial in `slot`.
    pub fn is_known(&self, slot: usize) -> bool {
        match self {
            Self::Planned { .. } => true,
            Self::Growing { trials, .. } => trials[slot].is_some(),
        }
    }

    /// The series and the repetition, from 1, of the trial in `slot`.
    pub fn trial(&self, slot: usize) -> (Series<'a>, u32) {
        match self {
            Self::Planned { series, repetitions, .. } => {
                let repetitions = *repetitions as usize;
                (series[slot / repetitions], (slot % repetitions) as u32 + 1)
            }
            Self::Growing { trials, .. } => trials[slot].expect("the search has asked for it"),
        }
    }
}
