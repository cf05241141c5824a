//! `blackjack chart` and `evaluate`.

mod evaluation;
mod strategy;

use clap::Subcommand;

use self::strategy::Strategy;
use super::Exit;
use crate::error::Result;
use crate::problems::blackjack::chart::{self, Chart};
use crate::registry::Registry;
use crate::text::{print, printable, say, wrapped};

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
    /// Give a strategy's value and its costliest mistakes, or the value of each action for a hand
    Evaluate {
        #[command(flatten)]
        strategy: Strategy,
        /// Hands to play
        #[arg(long, default_value_t = 10_000_000, conflicts_with = "from")]
        hands: u64,
        /// The seed of the cards
        #[arg(long, default_value_t = 1)]
        seed: u64,
        /// Give the value of each action for this hand, such as "hard 16", A7 or 8,8
        #[arg(long, conflicts_with_all = ["hands", "seed"])]
        hand: Option<String>,
        /// What the dealer shows against that hand [default: everything]
        #[arg(long, value_name = "DEALER", requires = "hand")]
        against: Option<String>,
    },
}

impl Blackjack {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let text = match self {
            Self::Chart { strategy, csv } => {
                let played = strategy.load(1, registry)?;
                let (game, table) = (played.game(), &played.table);
                if csv {
                    say(&played.description());
                    chart::to_csv(game, table)
                } else {
                    let heading = wrapped(&printable(&played.description()), "");
                    format!("{heading}\n{}", Chart::of(game, table).sketch())
                }
            }
            Self::Evaluate { strategy, hands, seed, hand, against } => {
                let played = strategy.load(hands, registry)?;
                let body = match hand {
                    Some(hand) => evaluation::of_hand(&played, &hand, against.as_deref())?,
                    None => evaluation::of_table(&played, seed),
                };
                format!("{}\n{body}", wrapped(&printable(&played.description()), ""))
            }
        };
        print(&text).map(|()| Exit::Done)
    }
}
