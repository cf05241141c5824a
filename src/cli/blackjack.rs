//! `blackjack chart` and `evaluate`.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use clap::{Args, Subcommand};

use super::Exit;
use crate::error::{Error, Result};
use crate::experiment::read_limited;
use crate::problems::blackjack::{Table, chart, ev, exact, simulate};
use crate::registry::Registry;
use crate::report::drawing;
use crate::store::Store;
use crate::text::print;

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
    /// Give a strategy's value
    Evaluate {
        #[command(flatten)]
        strategy: Strategy,
        /// Hands to simulate
        #[arg(long, default_value_t = 10_000_000, value_parser = clap::value_parser!(u64).range(1..=1_000_000_000_000))]
        hands: u64,
        #[arg(long, default_value_t = 1)]
        seed: u64,
    },
}

#[derive(Args)]
pub struct Strategy {
    /// A named strategy
    #[arg(long, default_value = "optimal", value_parser = Table::NAMES.to_vec())]
    strategy: String,
    /// A CSV chart
    #[arg(long, value_name = "FILE", conflicts_with_all = ["strategy", "from"])]
    chart: Option<PathBuf>,
    /// The table that a stored trial found
    #[arg(long, num_args = 2, value_names = ["DIR", "TRIAL"], conflicts_with = "strategy")]
    from: Vec<String>,
}

impl Strategy {
    fn table(self, registry: &Registry) -> Result<Table> {
        if let Some(path) = self.chart {
            let bytes = read_limited(&path, 1 << 20).map_err(|e| Error::reading(&path, &e))?;
            return chart::read(&path.display().to_string(), &bytes).map_err(Error::Input);
        }
        let table = match &self.from[..] {
            [dir, trial] => {
                let store = Store::at(dir.as_ref());
                let (_, plan) = store.load(registry)?;
                let (_, record) = super::results::find(&store.index(&plan)?, trial, dir.as_ref())?;
                Table::parse(&record.outcome.solution)
            }
            _ => Table::named(&self.strategy),
        };
        table.ok_or_else(|| Error::Input("that trial has no blackjack table; name another".into()))
    }
}

impl Blackjack {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let text = match self {
            Self::Chart { strategy, csv: true } => chart::to_csv(&strategy.table(registry)?),
            Self::Chart { strategy, .. } => {
                drawing::figure(&chart::figure(&strategy.table(registry)?))
            }
            Self::Evaluate { strategy, hands, seed } => {
                let table = strategy.table(registry)?;
                let tally = simulate::play(
                    &table,
                    seed,
                    hands,
                    simulate::Path::chosen(),
                    &AtomicBool::new(false),
                );
                let (played, exact) =
                    (tally.map_or(f64::NAN, |tally| tally.win_rate()), exact::win_rate(&table));
                format!(
                    "win_rate {played}\nev {}\nexact_win_rate {exact}\nexact_ev {}\nregret {}\n",
                    ev(played),
                    ev(exact),
                    exact::regret(&table)
                )
            }
        };
        print(&text).map(|()| Exit::Done)
    }
}
