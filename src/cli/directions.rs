//! The flags `--higher` and `--lower` of `compare` and `diff`, which name the columns to compare
//! and say whether more or less is better.
//!
//! Their order on the command line matters, as the first metric named ranks the solvers. clap's
//! derived parser loses the order between two flags, so its traits are implemented by hand.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

use crate::model::metric::Direction;
use crate::sorting::StableSort;

/// Each metric with its direction, in the order of the command line.
pub struct Directions(pub Vec<(String, Direction)>);

impl Args for Directions {
    fn augment_args(command: Command) -> Command {
        let flag = |direction: Direction, help| {
            Arg::new(direction.name())
                .long(direction.name())
                .value_name("COLUMNS")
                .value_delimiter(',')
                .action(ArgAction::Append)
                .help(help)
        };
        command
            .arg(flag(Direction::Higher, "Compare these columns, in which higher is better"))
            .arg(flag(Direction::Lower, "Compare these columns, in which lower is better"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Directions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut named = Vec::new();
        for direction in [Direction::Higher, Direction::Lower] {
            let places = matches.indices_of(direction.name()).into_iter().flatten();
            let names = matches.get_many::<String>(direction.name()).into_iter().flatten();
            named.extend(places.zip(names).map(|(place, name)| (place, name.clone(), direction)));
        }
        named.stable_sort_by_key(|&(place, ..)| place);
        Ok(Self(named.into_iter().map(|(_, name, direction)| (name, direction)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
