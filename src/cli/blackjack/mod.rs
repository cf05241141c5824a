//! `blackjack chart` and `evaluate`.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use clap::{Args, Subcommand};

use super::Exit;
use crate::error::{Error, Result};
use crate::experiment::{self, Inputs, Source, read_limited};
use crate::model::Problem;
use crate::problems::blackjack::{self, Table, chart};
use crate::registry::{Registry, SharedProblem};
use crate::stats::mean::Mean;
use crate::store::Store;
use crate::text::{print, say};

const MISTAKES_SHOWN: usize = 10;

#[derive(Subcommand)]
pub enum Blackjack {
    /// Print a strategy
    Chart {
        #[command(flatten)]
        strategy: Strategy,
        /// Print CSV, which `chart = "file.csv"` reads back
        #[arg(long)]
        csv: bool,
    },
    /// Give a strategy's value and its costliest mistakes
    Evaluate {
        #[command(flatten)]
        strategy: Strategy,
        /// Hands to play
        #[arg(long, default_value_t = 10_000_000, conflicts_with = "from")]
        hands: u64,
        /// The seed of the cards
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
}

#[derive(Args)]
pub struct Strategy {
    /// A named strategy [default: optimal, or basic where that is not known]
    #[arg(long, value_name = "NAME")]
    strategy: Option<String>,
    /// A CSV chart
    #[arg(long, value_name = "FILE", conflicts_with = "strategy")]
    chart: Option<PathBuf>,
    /// What the chart's private letters mean, as in "B=Ds X=Rh"
    #[arg(long, requires = "chart")]
    legend: Option<String>,
    /// The table that a stored trial found, under its rules
    #[arg(long, num_args = 2, value_names = ["DIR", "TRIAL"])]
    #[arg(conflicts_with_all = ["strategy", "chart", "rules", "decks", "set"])]
    from: Vec<String>,
    /// The preset [default: open-hands, or the preset that a chart's form suggests]
    #[arg(long, value_name = "PRESET")]
    rules: Option<String>,
    /// A number of decks, or infinite
    #[arg(long)]
    decks: Option<String>,
    /// Any other rule, as in surrender=late; `trialgrid list blackjack` has them
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

fn game(problem: &SharedProblem) -> Result<&blackjack::Blackjack> {
    (&**problem as &dyn Any)
        .downcast_ref()
        .ok_or_else(|| Error::Input("that trial is not of blackjack; name another".into()))
}

impl Strategy {
    fn load(self, hands: u64, registry: &Registry) -> Result<(SharedProblem, Table)> {
        if let [dir, trial] = &self.from[..] {
            let store = Store::at(dir.as_ref());
            let (_, plan) = store.load(registry)?;
            let (series, record) = super::results::find(&store.index(&plan)?, trial, dir.as_ref())?;
            let table = game(&series.instance.problem)?.table(&record.outcome.solution);
            let table = table
                .ok_or_else(|| Error::Input("that trial found no table; name another".into()))?;
            return Ok((series.instance.problem.clone(), table));
        }
        let read = |path: &PathBuf| {
            read_limited(path, 1 << 20).map_err(|error| Error::reading(path, &error))
        };
        let bytes = self.chart.as_ref().map(read).transpose()?;
        let usual = bytes.as_deref().map_or("open-hands", chart::likely_rules);
        if self.rules.is_none() {
            say(&format!("under the {usual} rules; --rules names others"));
        }
        let mut keys = vec![
            format!("rules={}", self.rules.as_deref().unwrap_or(usual)),
            format!("hands={hands}"),
        ];
        keys.extend(self.decks.map(|decks| format!("decks={decks}")).into_iter().chain(self.set));
        let problem = problem(&keys, registry)?;
        let game = game(&problem)?;
        let table = match (self.chart.zip(bytes), self.strategy) {
            (Some((path, bytes)), _) => chart::read(
                game,
                &path.display().to_string(),
                &bytes,
                &self.legend.unwrap_or_default(),
            ),
            (_, Some(name)) => game.named(&name),
            _ => game.named("optimal").or_else(|_| game.named("basic")),
        };
        Ok((problem.clone(), table.map_err(Error::Input)?))
    }
}

/// The flags become an experiment, and so get its checks and its messages.
fn problem(keys: &[String], registry: &Registry) -> Result<SharedProblem> {
    let mut text = "solver = { kind = 'strategy', strategy = 'always-stand' }\n[problem]\nkind = \
                    'blackjack'\n"
        .to_owned();
    for pair in keys {
        let (key, value) = pair
            .split_once('=')
            .ok_or_else(|| Error::Input(format!("--set {pair}: write KEY=VALUE")))?;
        let plain = value.parse::<f64>().is_ok() || value.parse::<bool>().is_ok();
        text += &format!(
            "{key} = {}\n",
            if plain { value.to_owned() } else { serde_json::Value::from(value).to_string() }
        );
    }
    let plan = experiment::plan(
        Source { name: "the rules".into(), text },
        Inputs::relative_to(Path::new("")),
        registry,
    )?;
    Ok(plan.problems[0].instances[0].problem.clone())
}

impl Blackjack {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let text = match self {
            Self::Chart { strategy, csv } => {
                let (problem, table) = strategy.load(1, registry)?;
                let game = game(&problem)?;
                if csv {
                    chart::to_csv(game, &table)
                } else {
                    chart::Chart::of(game, &table).sketch()
                }
            }
            Self::Evaluate { strategy, hands, seed } => {
                let (problem, table) = strategy.load(hands, registry)?;
                evaluation(game(&problem)?, &table, seed)
            }
        };
        print(&text).map(|()| Exit::Done)
    }
}

fn evaluation(game: &blackjack::Blackjack, table: &Table, seed: u64) -> String {
    let score = game.score(table, seed, &AtomicBool::new(false)).unwrap_or_default();
    let sampled = blackjack::Blackjack::declared_metrics().iter().filter(|m| m.is_sampled).count();
    // The first blocks are those of the cost.
    let mut blocks = score.blocks.chunks((score.blocks.len() / sampled).max(1)).skip(1);
    let mut text = String::new();
    for (name, value) in
        blackjack::Blackjack::METRICS.iter().zip(score.metrics).filter(|metric| !metric.1.is_nan())
    {
        text += &match blocks.next().filter(|blocks| blocks.len() > 1) {
            Some(blocks) => {
                format!("{name:<15} {value:>9.6}  (standard error {:.6})\n", Mean::of(blocks).error)
            }
            None => format!("{name:<15} {value:>15.12}\n"),
        };
    }
    let mistakes = game.mistakes(table);
    let against = if game.is_exactly_known() {
        "the optimum"
    } else {
        "basic strategy, valued with an infinite deck"
    };
    text += &format!("\nMistakes against {against}: {}\n", mistakes.len());
    for mistake in mistakes.iter().take(MISTAKES_SHOWN) {
        let (cell, played, best) = (
            chart::cell_name(game, mistake.column, mistake.row),
            mistake.played.name(),
            mistake.best.name(),
        );
        text += &format!("  {cell}: {played} for {best} costs {:.2e}\n", mistake.cost);
    }
    text
}
