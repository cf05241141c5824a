//! Recognises the blackjack trials that releases before 0.2.0 have stored for a finite shoe.
//!
//! Those releases had no exact values for a shoe with doubling, splitting, surrender or a cut card.
//! They left `regret` empty, and took the value with an infinite deck as a table's cost. The trace
//! of such a trial has those costs, and a search with `fitness = "exact"` was guided by them.

use super::Blackjack;
use crate::model::{Outcome, Problem, agree};

impl Blackjack {
    /// Returns whether any trial of this game can have the costs of an infinite deck.
    pub(crate) fn was_valued_as_infinite_deck(&self) -> bool {
        self.rules.decks > 0 && (self.has_cut_card() || !self.rules.is_hit_or_stand())
    }

    /// Returns the game as an earlier release had it, if `stored` is a trial of that release.
    pub(crate) fn as_when_stored(&self, stored: &Outcome) -> Option<Self> {
        let table = self.table(&stored.solution).filter(|_| self.was_valued_as_infinite_deck())?;
        let is_earlier = match self.has_cut_card() {
            true => !agree(stored.trace.last()?.1, self.cost(&table)),
            // `regret` is the last metric.
            false => stored.metrics.last()?.is_nan(),
        };
        is_earlier.then(|| Self {
            has_costs_of_infinite_deck: true,
            ..Self::new(self.rules.clone(), self.hands)
        })
    }
}
