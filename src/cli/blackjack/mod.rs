//! The commands `trialgrid blackjack chart` and `evaluate`, which print or score one blackjack
//! strategy without running an experiment.
//!
//! `strategy` turns the flags into a game and its table of decisions, and `evaluation` writes the
//! output of `evaluate`.

mod evaluation;
mod strategy;

use clap::Subcommand;

use self::strategy::StrategyFlags;
use super::Exit;
use crate::error::Result;
use crate::problems::blackjack::chart::{self, MarkedChart};
use crate::registry::Registry;
use crate::text::{print, printable, say, wrapped};

#[derive(Subcommand)]
pub enum BlackjackCommand {
    /// Print a strategy
    Chart {
        #[command(flatten)]
        strategy: StrategyFlags,
        /// Print CSV, which `chart = "file.csv"` reads back
        #[arg(long)]
        csv: bool,
    },
    /// Give a strategy's value and its costliest mistakes, or the value of each action for a hand
    Evaluate {
        #[command(flatten)]
        strategy: StrategyFlags,
        /// Hands to play
        #[arg(long, default_value_t = 10_000_000, conflicts_with = "from")]
        hands: u64,
        /// The seed of the cards
        #[arg(long, default_value_t = 1)]
        seed: u64,
        /// Give the value of each action for these cards, such as 10,6 or A,2,4, or for a total such as "hard 16"
        #[arg(long, conflicts_with_all = ["hands", "seed"])]
        hand: Option<String>,
        /// What the dealer shows against that hand [default: everything]
        #[arg(long, value_name = "DEALER", requires = "hand")]
        against: Option<String>,
    },
}

impl BlackjackCommand {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let text = match self {
            Self::Chart { strategy, csv } => {
                // A chart plays no hands, so their number does not matter.
                let loaded = strategy.load(1, registry)?;
                let (game, table) = (loaded.game(), &loaded.table);
                if csv {
                    say(&loaded.description());
                    chart::to_csv(game, table)
                } else {
                    let heading = wrapped(&printable(&loaded.description()), "");
                    format!("{heading}\n{}", MarkedChart::of(game, table).sketch())
                }
            }
            Self::Evaluate { strategy, hands, seed, hand, against } => {
                let loaded = strategy.load(hands, registry)?;
                let body = match hand {
                    Some(hand) => evaluation::of_hand(&loaded, &hand, against.as_deref())?,
                    None => evaluation::of_table(&loaded, seed),
                };
                format!("{}\n{body}", wrapped(&printable(&loaded.description()), ""))
            }
        };
        print(&text).map(|()| Exit::Done)
    }
}
