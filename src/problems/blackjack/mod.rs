//! Blackjack as a [`Problem`]: find the strategy with the highest expected gain for a unit staked,
//! which is called the *ev*. See docs/blackjack.md.
//!
//! A *table* is a strategy: it has a row for each hand of the player, a column for each card or
//! hand that the dealer can show, and an action in each cell. A trial's table is scored on
//! simulated hands that its search never saw, and also exactly where that is possible. Its *regret*
//! is the ev that it loses against the optimum.
//!
//! - `rules`, `hand` and `table` define the game and a strategy. Read them first.
//! - `cards` deals seeded cards, `play` simulates a table on them, and `tally` counts the payoffs.
//!   `instruction_set` names the processor features that a simulator may use.
//! - `exact` computes exact values, and `value` derives the optimum and the regret from them.
//! - `open_hands` has faster code for the default rules, under which both dealer cards are up.
//! - `search` has the moves of annealing and the genetic algorithm, and `sampler` their fitness.
//! - `chart` reads and draws tables, and `exposed` takes them from other programs.
//! - `earlier_releases` recognises trials from before finite shoes had exact values.

mod cards;
pub mod chart;
mod earlier_releases;
mod exact;
mod exposed;
mod hand;
mod instruction_set;
mod open_hands;
mod play;
mod rules;
mod sampler;
mod search;
mod table;
mod tally;
mod value;

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

pub use exact::GivenHand;
pub use table::DecisionTable;

use self::chart::{ChartFile, HandKind, Loaded, MarkedChart};
use self::exact::{Finite, Infinite};
use self::hand::Hand;
use self::open_hands::Hits;
use self::open_hands::simulate::chosen_instruction_set;
use self::rules::Rules;
use self::table::TableAction;
use crate::model::{
    Figure, Given, Instance, Invalid, Kind, Metric, Param, Params, Problem, Samples, Score,
};

/// The strategies that can be asked for by name.
const STRATEGIES: &[&str] = &["optimal", "basic", "mimic-dealer", "never-bust", "always-stand"];

/// A game of blackjack. A solution is a table of decisions.
pub struct Blackjack {
    rules: Rules,
    /// The number of simulated hands that score a trial's strategy.
    hands: u64,
    /// The actions that a search may choose in each row.
    legal: Vec<Vec<TableAction>>,
    /// Whether a table costs what it loses with an infinite deck, whatever the shoe. This is only
    /// for running the trials of earlier releases again.
    has_costs_of_infinite_deck: bool,
    /// The exact evaluator for an infinite deck. It and the fields below are computed on first use.
    infinite: OnceLock<Infinite>,
    /// The exact evaluator for a finite shoe.
    finite: OnceLock<Finite>,
    /// Basic strategy, which is the optimum for an infinite deck.
    basic: OnceLock<DecisionTable>,
    /// The optimum for the finite shoe.
    optimum: OnceLock<DecisionTable>,
}

impl Problem for Blackjack {
    const KIND: &'static str = "blackjack";
    const ABOUT: &'static str = "find the table of decisions with the highest ev";
    const METRICS: &'static [&'static str] =
        &["win_rate", "ev", "push_rate", "loss_rate", "exact_win_rate", "exact_ev", "regret"];
    const SAMPLES: Option<Samples> =
        Some(Samples { budget_key: "budget.hands", help: "hands played in a search" });

    type Solution = DecisionTable;
    type Cost = f64;

    fn params() -> Vec<Param> {
        let hands = Param::new(
            "hands",
            Kind::Int(1, 1_000_000_000_000),
            "unseen hands that score a strategy",
        );
        Rules::params().into_iter().chain([hands.default(1_000_000)]).collect()
    }

    fn declared_metrics() -> Vec<Metric> {
        vec![
            // The cost is just the negative of `ev`, so it is recorded but not compared.
            Metric::lower("cost").by_mean().sampled().only_recorded(),
            Metric::higher("win_rate").by_mean().sampled(),
            Metric::higher("ev").by_mean().sampled().primary().known_exactly_as(Metric::EXACT_EV),
            Metric::lower("push_rate").by_mean().sampled().only_recorded(),
            Metric::lower("loss_rate").by_mean().sampled().only_recorded(),
            // Comparing the exact values would only repeat the comparison of `regret`.
            Metric::higher("exact_win_rate").by_mean().only_recorded(),
            Metric::higher("exact_ev").by_mean().only_recorded(),
            Metric::lower("regret"),
        ]
    }

    fn instances(params: &Params, _seed: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        let params = params.with_defaults(&Self::params());
        let problem = Self::new(Rules::new(&params)?, params.count("hands").unwrap_or(1));
        Ok(vec![Instance::new(params.text("rules").unwrap_or_default(), problem)])
    }

    fn identity(&self) -> String {
        format!("{};{}", self.rules, self.hands)
    }

    /// Is empty, so that trials get the same cards whatever the rules and the number of hands.
    fn seed_identity(&self) -> String {
        String::new()
    }

    fn cost(&self, table: &DecisionTable) -> f64 {
        -self.value(table)
    }

    /// Simulates the table on the cards of `seed`. The score also has the means of each block of
    /// hands, from which the analysis gets standard errors: first for the cost, then for each
    /// simulated metric.
    fn score(&self, table: &DecisionTable, seed: u64, stop: &AtomicBool) -> Option<Score> {
        let tally = match self.rules.is_open_hands() {
            true => open_hands::simulate::play(
                &Hits::of(table),
                seed,
                self.hands,
                chosen_instruction_set(),
                stop,
            ),
            false => {
                play::simulate(&self.rules, table, seed, self.hands, chosen_instruction_set(), stop)
            }
        }?;
        let (rates, blocks) = (tally.rates(&self.rules), tally.rates_by_block(&self.rules));
        // Processors differ in the sign of a NaN that they compute, and results must not.
        let plain = |value: f64| if value.is_nan() { f64::NAN } else { value };
        let exact = (self.exact(table))
            .map_or([f64::NAN; 3], |exact| [plain(exact.win_rate), exact.ev, exact.regret]);
        let costs = blocks.iter().map(|block| -block.ev);
        let of_metric = |metric: usize| blocks.iter().map(move |block| block.as_metrics()[metric]);
        Some(Score {
            cost: -rates.ev,
            metrics: rates.as_metrics().into_iter().chain(exact).collect(),
            blocks: costs.chain((0..tally::PayoffRates::COUNT).flat_map(of_metric)).collect(),
        })
    }

    fn describe(&self, table: &DecisionTable) -> String {
        table.to_string()
    }

    fn figure(&self, solution: &str) -> Option<Figure> {
        Some(MarkedChart::of(self, &self.table(solution)?).figure())
    }

    fn sketch(&self, solution: &str) -> Option<String> {
        Some(MarkedChart::of(self, &self.table(solution)?).sketch())
    }
}

impl Blackjack {
    fn new(rules: Rules, hands: u64) -> Self {
        Self {
            legal: (0..rules.rows()).map(|row| TableAction::legal(&rules, row)).collect(),
            rules,
            hands,
            has_costs_of_infinite_deck: false,
            infinite: OnceLock::new(),
            finite: OnceLock::new(),
            basic: OnceLock::new(),
            optimum: OnceLock::new(),
        }
    }

    /// Parses a table in the form that the `solution` column of the results has.
    pub(crate) fn table(&self, solution: &str) -> Option<DecisionTable> {
        DecisionTable::parse(&self.rules, solution)
    }

    /// Reads the table from the chart files that a solver's `params` name.
    fn read_chart(&self, params: &Params) -> Result<Loaded, Invalid> {
        let part = |(key, kind)| {
            params.file(key).map(|file| ChartFile {
                name: &file.name,
                bytes: file.text_bytes(),
                kind,
            })
        };
        // In this order the keys match hard, soft and pair, which is what a label that is only a
        // number means in each file.
        let keys = ["chart", "soft_chart", "pair_chart"];
        let files: Vec<_> = keys.into_iter().zip(HandKind::ALL).filter_map(part).collect();
        let legend = params.text("legend").unwrap_or_default();
        chart::read(self, &files, legend).map_err(|why| Invalid::new("chart", why))
    }

    /// Returns the table of one of the [`STRATEGIES`].
    pub(crate) fn named(&self, name: &str) -> Result<DecisionTable, String> {
        let hits: fn(Hand) -> bool = match name {
            "optimal" if self.has_cut_card() => {
                return Err("the optimum is not known with a cut card. Use \"basic\", or play as \
                            a `chart` the optimum without one, which `trialgrid blackjack chart \
                            --csv` prints"
                    .into());
            }
            "optimal" => return Ok(self.best().clone()),
            "basic" => return Ok(self.basic().clone()),
            "mimic-dealer" => |hand| hand.total() < 17,
            // One card cannot bust a soft hand or a hard one below 12. Soft hands stand from 18.
            "never-bust" => |hand| hand.total() < if hand.is_soft() { 18 } else { 12 },
            "always-stand" => |_| false,
            _ => {
                return Err(format!(
                    "there is no strategy `{name}`; {}",
                    crate::error::suggest(name, STRATEGIES)
                ));
            }
        };
        Ok(DecisionTable::hitting(&self.rules, hits))
    }
}

/// Lets the `strategy` solver play a fixed table: a named one, or one from chart files.
impl Given for Blackjack {
    fn given_params() -> Vec<Param> {
        vec![
            Param::new("chart", Kind::File, "a CSV chart, as `blackjack chart --csv` writes"),
            Param::new(
                "soft_chart",
                Kind::File,
                "the chart's soft hands, if they are in a separate file",
            )
            .when("chart", &[]),
            Param::new(
                "pair_chart",
                Kind::File,
                "the chart's pairs, if they are in a separate file",
            )
            .when("chart", &[]),
            Param::new(
                "legend",
                Kind::Text,
                "what the chart's other letters mean, as in \"B=Ds X=Rh\"",
            )
            .when("chart", &[]),
            Param::new("strategy", Kind::Choice(STRATEGIES), "a named strategy")
                .default("optimal")
                .without("chart"),
        ]
    }

    fn given(&self, params: &Params) -> Result<DecisionTable, Invalid> {
        match params.text("strategy") {
            Some(name) => self.named(name).map_err(|why| Invalid::new("strategy", why)),
            None => Ok(self.read_chart(params)?.table),
        }
    }

    fn assumptions(&self, params: &Params) -> Vec<String> {
        let loaded = params.file("chart").and_then(|_| self.read_chart(params).ok());
        loaded.map(|loaded| loaded.notes).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests;
