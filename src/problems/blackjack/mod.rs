//! Blackjack under the open-hands rules: both dealer cards face up, hit or stand, ties lose, an
//! infinite deck. A solution is a table of decisions.

mod cards;
pub mod chart;
pub mod exact;
mod hand;
mod sampler;
mod search;
pub mod simulate;
mod table;
#[cfg(target_arch = "x86_64")]
mod vector;

use std::sync::atomic::AtomicBool;

pub use table::Table;

use crate::model::{Figure, Given, Instance, Invalid, Kind, Param, Params, Problem, Score};

pub const MAX_HANDS: i64 = 1_000_000_000_000;

/// A game of blackjack. A solution is a table of decisions.
pub struct Blackjack {
    /// The hands that score a trial's strategy.
    hands: u64,
}

/// Every hand wins or loses one unit.
pub fn ev(win_rate: f64) -> f64 {
    2.0 * win_rate - 1.0
}

impl Problem for Blackjack {
    const KIND: &'static str = "blackjack";
    const ABOUT: &'static str = "find the table of decisions that wins most";
    const METRICS: &'static [&'static str] =
        &["win_rate", "ev", "exact_win_rate", "exact_ev", "regret"];
    const SAMPLED_METRICS: usize = 2;

    type Solution = Table;
    type Cost = f64;

    fn params() -> Vec<Param> {
        let rules = "both dealer cards up, hit or stand, ties lose";
        vec![
            Param::new("rules", Kind::Choice(&["open-hands"]), rules).default("open-hands"),
            Param::new("decks", Kind::Choice(&["infinite"]), "the shoe").default("infinite"),
            Param::new("hands", Kind::Int(1, MAX_HANDS), "unseen hands that score a strategy")
                .default(1_000_000),
        ]
    }

    fn instances(params: &Params, _seed: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        let problem = Self { hands: params.count("hands").unwrap_or(1) };
        Ok(vec![Instance { name: "open-hands".into(), problem }])
    }

    fn identity(&self) -> String {
        format!("open-hands;infinite;{}", self.hands)
    }

    /// The cards do not depend on the rules or on the number of hands.
    fn seed_identity(&self) -> String {
        String::new()
    }

    fn cost(&self, table: &Table) -> f64 {
        -ev(exact::win_rate(table))
    }

    fn score(&self, table: &Table, seed: u64, stop: &AtomicBool) -> Option<Score> {
        let tally = simulate::play(table, seed, self.hands, simulate::Path::chosen(), stop)?;
        let (win_rate, exact_win_rate) = (tally.win_rate(), exact::win_rate(table));
        let rates = tally.block_rates();
        let evs = || rates.iter().copied().map(ev);
        Some(Score {
            cost: -ev(win_rate),
            metrics: vec![
                win_rate,
                ev(win_rate),
                exact_win_rate,
                ev(exact_win_rate),
                exact::regret(table),
            ],
            blocks: evs().map(|ev| -ev).chain(rates.iter().copied()).chain(evs()).collect(),
        })
    }

    fn describe(&self, table: &Table) -> String {
        table.to_string()
    }

    fn figure(&self, solution: &str) -> Option<Figure> {
        Some(chart::figure(&Table::parse(solution)?))
    }
}

impl Given for Blackjack {
    fn given_params() -> Vec<Param> {
        vec![
            Param::new("chart", Kind::File, "a CSV chart, as `blackjack chart --csv` writes"),
            Param::new("strategy", Kind::Choice(Table::NAMES), "a named strategy")
                .default("optimal")
                .without("chart"),
        ]
    }

    fn given(&self, params: &Params) -> Result<Table, Invalid> {
        match params.file("chart") {
            Some(file) => {
                chart::read(&file.name, &file.bytes).map_err(|e| Invalid::new("chart", e))
            }
            None => Table::named(params.text("strategy").unwrap_or_default())
                .ok_or_else(|| Invalid::new("strategy", "name a strategy or a chart")),
        }
    }
}

#[cfg(test)]
mod tests;
