//! Blackjack. A solution is a table of decisions.

mod cards;
pub mod chart;
mod exact;
mod exposed;
mod hand;
mod open_hands;
mod path;
mod play;
mod rules;
mod sampler;
mod search;
mod table;
mod tally;
mod value;

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

pub use table::Table;

use self::chart::{Chart, ChartFile, HandKind, Loaded};
use self::exact::{Finite, Infinite};
use self::hand::Hand;
use self::open_hands::Hits;
use self::open_hands::simulate::chosen_path;
use self::rules::Rules;
use self::table::Action;
use crate::model::{
    Figure, Given, Instance, Invalid, Kind, Metric, Param, Params, Problem, Samples, Score,
};

const STRATEGIES: &[&str] = &["optimal", "basic", "mimic-dealer", "never-bust", "always-stand"];

/// A game of blackjack. A solution is a table of decisions.
pub struct Blackjack {
    rules: Rules,
    /// The hands that score a trial's strategy.
    hands: u64,
    /// The actions that a search may choose in each row.
    legal: Vec<Vec<Action>>,
    infinite: OnceLock<Infinite>,
    finite: OnceLock<Finite>,
    basic: OnceLock<Table>,
    optimum: OnceLock<Table>,
}

impl Problem for Blackjack {
    const KIND: &'static str = "blackjack";
    const ABOUT: &'static str = "find the table of decisions with the highest ev";
    const METRICS: &'static [&'static str] =
        &["win_rate", "ev", "push_rate", "loss_rate", "exact_win_rate", "exact_ev", "regret"];
    const SAMPLES: Option<Samples> =
        Some(Samples { budget_key: "budget.hands", help: "hands played in a search" });

    type Solution = Table;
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
            // It is only the negative of `ev`.
            Metric::lower("cost").by_mean().sampled().only_recorded(),
            Metric::higher("win_rate").by_mean().sampled(),
            Metric::higher("ev").by_mean().sampled().primary().known_exactly_as(Metric::EXACT_EV),
            Metric::lower("push_rate").by_mean().sampled().only_recorded(),
            Metric::lower("loss_rate").by_mean().sampled().only_recorded(),
            // The exact values only repeat `regret`.
            Metric::higher("exact_win_rate").by_mean().only_recorded(),
            Metric::higher("exact_ev").by_mean().only_recorded(),
            Metric::lower("regret"),
        ]
    }

    fn instances(params: &Params, _seed: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        let params = params.with_defaults(&Self::params());
        let rules = Rules::new(&params)?;
        let problem = Self {
            legal: (0..rules.rows()).map(|row| Action::legal(&rules, row)).collect(),
            rules,
            hands: params.count("hands").unwrap_or(1),
            infinite: OnceLock::new(),
            finite: OnceLock::new(),
            basic: OnceLock::new(),
            optimum: OnceLock::new(),
        };
        Ok(vec![Instance::new(params.text("rules").unwrap_or_default(), problem)])
    }

    fn identity(&self) -> String {
        format!("{};{}", self.rules, self.hands)
    }

    /// The cards do not depend on the rules or on the number of hands.
    fn seed_identity(&self) -> String {
        String::new()
    }

    fn cost(&self, table: &Table) -> f64 {
        -self.value(table)
    }

    fn score(&self, table: &Table, seed: u64, stop: &AtomicBool) -> Option<Score> {
        let tally = match self.rules.is_open_hands() {
            true => {
                open_hands::simulate::play(&Hits::of(table), seed, self.hands, chosen_path(), stop)
            }
            false => play::simulate(&self.rules, table, seed, self.hands, chosen_path(), stop),
        }?;
        let (rates, blocks) = (tally.rates(&self.rules), tally.rates_by_block(&self.rules));
        let exact = self.exact(table).map_or([f64::NAN; 3], |exact| {
            [exact.win_rate, exact.ev, exact.regret.unwrap_or(f64::NAN)]
        });
        let costs = blocks.iter().map(|block| -block.ev);
        let of_metric = |metric: usize| blocks.iter().map(move |block| block.as_metrics()[metric]);
        Some(Score {
            cost: -rates.ev,
            metrics: rates.as_metrics().into_iter().chain(exact).collect(),
            blocks: costs.chain((0..tally::Rates::COUNT).flat_map(of_metric)).collect(),
        })
    }

    fn describe(&self, table: &Table) -> String {
        table.to_string()
    }

    fn figure(&self, solution: &str) -> Option<Figure> {
        Some(Chart::of(self, &self.table(solution)?).figure())
    }

    fn sketch(&self, solution: &str) -> Option<String> {
        Some(Chart::of(self, &self.table(solution)?).sketch())
    }
}

impl Blackjack {
    /// The table of a `solution` column.
    pub(crate) fn table(&self, solution: &str) -> Option<Table> {
        Table::parse(&self.rules, solution)
    }

    fn charted(&self, params: &Params) -> Result<Loaded, Invalid> {
        let part = |(key, kind)| {
            params.file(key).map(|file| ChartFile {
                name: &file.name,
                bytes: file.text_bytes(),
                kind,
            })
        };
        let keys = ["chart", "soft_chart", "pair_chart"];
        let files: Vec<_> = keys.into_iter().zip(HandKind::ALL).filter_map(part).collect();
        let legend = params.text("legend").unwrap_or_default();
        chart::read(self, &files, legend).map_err(|why| Invalid::new("chart", why))
    }

    pub(crate) fn named(&self, name: &str) -> Result<Table, String> {
        let hits: fn(Hand) -> bool = match name {
            "optimal" if !self.is_exactly_known() => {
                return Err("the optimum is known only for an infinite deck, or for hitting and \
                            standing on a fresh shoe; use \"basic\""
                    .into());
            }
            "optimal" => return Ok(self.best().clone()),
            "basic" => return Ok(self.basic().clone()),
            "mimic-dealer" => |hand| hand.total() < 17,
            "never-bust" => |hand| hand.total() < if hand.is_soft() { 18 } else { 12 },
            "always-stand" => |_| false,
            _ => {
                return Err(format!(
                    "there is no strategy `{name}`; {}",
                    crate::error::suggest(name, STRATEGIES)
                ));
            }
        };
        Ok(Table::hitting(&self.rules, hits))
    }
}

impl Given for Blackjack {
    fn given_params() -> Vec<Param> {
        vec![
            Param::new("chart", Kind::File, "a CSV chart, as `blackjack chart --csv` writes"),
            Param::new(
                "soft_chart",
                Kind::File,
                "its soft hands, if they have a file of their own",
            )
            .when("chart", &[]),
            Param::new("pair_chart", Kind::File, "its pairs, if they have a file of their own")
                .when("chart", &[]),
            Param::new("legend", Kind::Text, "what its private letters mean, as in \"B=Ds X=Rh\"")
                .when("chart", &[]),
            Param::new("strategy", Kind::Choice(STRATEGIES), "a named strategy")
                .default("optimal")
                .without("chart"),
        ]
    }

    fn given(&self, params: &Params) -> Result<Table, Invalid> {
        match params.text("strategy") {
            Some(name) => self.named(name).map_err(|why| Invalid::new("strategy", why)),
            None => Ok(self.charted(params)?.table),
        }
    }

    fn assumptions(&self, params: &Params) -> Vec<String> {
        let loaded = params.file("chart").and_then(|_| self.charted(params).ok());
        loaded.map(|loaded| loaded.notes).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests;
