//! The flags with which the `blackjack` commands choose a strategy and its rules, and how they are
//! loaded.
//!
//! A strategy is a *table* with an action for each hand against what the dealer shows. It can be a
//! named one, be read from chart files, or be the solution of a stored trial.

use std::any::Any;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::cli::results::{BEST, find};
use crate::error::{Error, Result};
use crate::experiment::{self, ExperimentSource, Inputs, read_limited};
use crate::problems::blackjack::chart::{self, ChartFile, HandKind};
use crate::problems::blackjack::{Blackjack, DecisionTable};
use crate::registry::{Registry, SharedProblem};
use crate::store::Store;
use crate::text::{listed, say, warn};

const MOST_CHART_BYTES: u64 = 1 << 20;

#[derive(Args)]
pub struct StrategyFlags {
    /// A named strategy [default: optimal]
    #[arg(long, value_name = "NAME")]
    strategy: Option<String>,
    /// A chart; or its files of hard hands, soft hands and pairs
    #[arg(long, value_name = "FILE", num_args = 1..=3, conflicts_with = "strategy")]
    chart: Vec<PathBuf>,
    /// What the chart's non-standard letters mean, as in "B=Ds X=Rh"
    #[arg(long, requires = "chart")]
    legend: Option<String>,
    /// The table that a stored trial found, under its rules. TRIAL is an id or `best`, the default
    #[arg(long, num_args = 1..=2, value_names = ["DIR", "TRIAL"])]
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

/// A strategy's table, and the game in which it is played.
pub struct LoadedStrategy {
    problem: SharedProblem,
    pub table: DecisionTable,
    origin: TableOrigin,
}

/// Where a table comes from.
enum TableOrigin {
    Optimum,
    BasicStrategy,
    /// A description that can start a sentence, such as "The chart in a.csv".
    Other(String),
}

fn as_game(problem: &SharedProblem) -> Option<&Blackjack> {
    (&**problem as &dyn Any).downcast_ref()
}

impl LoadedStrategy {
    pub fn game(&self) -> &Blackjack {
        as_game(&self.problem).expect("that was checked on loading")
    }

    pub fn is_optimum(&self) -> bool {
        matches!(self.origin, TableOrigin::Optimum)
    }

    /// Says in a sentence or two which table this is, and for how many decks.
    pub fn description(&self) -> String {
        let shoe = self.game().shoe();
        match &self.origin {
            TableOrigin::Optimum if self.game().has_cut_card() => {
                format!("The optimum for {}, in a game with a cut card.", self.game().valued_shoe())
            }
            TableOrigin::Optimum => format!("The optimum for {shoe}."),
            TableOrigin::BasicStrategy if self.game().has_infinite_deck() => {
                format!("Basic strategy, which is the optimum for {shoe}.")
            }
            TableOrigin::BasicStrategy => format!(
                "Basic strategy, which is the optimum for an infinite deck, in a game with {shoe}."
            ),
            TableOrigin::Other(words) => format!("{words}, in a game with {shoe}."),
        }
    }
}

impl StrategyFlags {
    /// Loads the strategy and its game. `hands` is the number of hands on which the game will score
    /// a table, unless the game comes from a stored trial.
    pub fn load(self, hands: u64, registry: &Registry) -> Result<LoadedStrategy> {
        if let [dir, rest @ ..] = &self.from[..] {
            return stored(Path::new(dir), rest.first().map_or(BEST, String::as_str), registry);
        }
        let read = |path: &PathBuf| {
            read_limited(path, MOST_CHART_BYTES).map_err(|error| Error::reading(path, &error))
        };
        let contents = self.chart.iter().map(read).collect::<Result<Vec<_>>>()?;
        let likely_rules =
            contents.first().map_or("open-hands", |bytes| chart::likely_rules(bytes));
        if self.rules.is_none() {
            say(&format!("under the {likely_rules} rules; --rules names others"));
        }
        let rules = self.rules.as_deref().unwrap_or(likely_rules);
        let mut keys = vec![format!("rules={rules}"), format!("hands={hands}")];
        keys.extend(self.decks.iter().map(|decks| format!("decks={decks}")));
        keys.extend(self.set.iter().cloned());
        let problem = problem(&keys, registry)?;
        let game = as_game(&problem).ok_or_else(|| {
            Error::Input("this program has a `blackjack` of its own; use trialgrid".to_owned())
        })?;
        let (table, origin) =
            if contents.is_empty() { self.named(game)? } else { self.charted(game, &contents)? };
        Ok(LoadedStrategy { problem, table, origin })
    }

    /// Returns the table that `--strategy` names, or else the best one known.
    fn named(&self, game: &Blackjack) -> Result<(DecisionTable, TableOrigin)> {
        let Some(name) = self.strategy.as_deref() else {
            return Ok((game.best().clone(), TableOrigin::Optimum));
        };
        let origin = match name {
            "optimal" => TableOrigin::Optimum,
            "basic" => TableOrigin::BasicStrategy,
            _ => TableOrigin::Other(format!("The strategy {name}")),
        };
        Ok((game.named(name).map_err(Error::Input)?, origin))
    }

    /// Reads the table from the `contents` of the `--chart` files.
    fn charted(
        &self,
        game: &Blackjack,
        contents: &[Vec<u8>],
    ) -> Result<(DecisionTable, TableOrigin)> {
        let names: Vec<String> = self.chart.iter().map(|path| path.display().to_string()).collect();
        let mut files = Vec::new();
        for ((name, bytes), kind) in names.iter().zip(contents).zip(kinds(&self.chart)) {
            files.push(ChartFile { name, bytes, kind });
        }
        if files.len() > 1 {
            let part = |file: &ChartFile<'_>| format!("{} in {}", file.kind.name(), file.name);
            let parts: Vec<String> = files.iter().map(part).collect();
            say(&format!("a row that is only a number means {}", listed(&parts, "and")));
        }
        let legend = self.legend.as_deref().unwrap_or_default();
        let loaded = chart::read(game, &files, legend).map_err(Error::Input)?;
        loaded.notes.iter().for_each(|note| warn(note));
        Ok((loaded.table, TableOrigin::Other(format!("The chart in {}", listed(&names, "and")))))
    }
}

/// Decides which kind of hands each chart file holds. A file's name may say so. The other files get
/// the remaining kinds in the order hard, soft, pairs.
fn kinds(paths: &[PathBuf]) -> Vec<HandKind> {
    if paths.len() == 1 {
        return vec![HandKind::Hard];
    }
    let by_name = |path: &PathBuf| HandKind::mentioned_in(&path.file_name()?.to_string_lossy());
    let named: Vec<Option<HandKind>> = paths.iter().map(by_name).collect();
    let mut unnamed = HandKind::ALL.into_iter().filter(|&kind| !named.contains(&Some(kind)));
    named.iter().map(|kind| kind.or_else(|| unnamed.next()).unwrap_or(HandKind::Hard)).collect()
}

/// Loads the table that `trial` found, and its game, from the results directory `dir`.
fn stored(dir: &Path, trial: &str, registry: &Registry) -> Result<LoadedStrategy> {
    let refuse = |why: &str| Error::Input(format!("that trial {why}; name another"));
    let store = Store::at(dir);
    let (_, plan) = store.load(registry)?;
    let (series, record) = find(&store.index(&plan)?, trial, dir)?;
    let problem = series.instance.problem.clone();
    let game = as_game(&problem).ok_or_else(|| refuse("is not a blackjack trial"))?;
    let table = game.table(&record.outcome.solution).ok_or_else(|| refuse("found no table"))?;
    let (solver, id) = (&series.solver.label, series.id(record.repetition));
    Ok(LoadedStrategy {
        problem,
        table,
        origin: TableOrigin::Other(format!("The table of {solver} in trial {id}")),
    })
}

/// Makes the game from `KEY=VALUE` pairs. They are planned as a small experiment, so that they get
/// the same checks and error messages as an experiment file.
fn problem(keys: &[String], registry: &Registry) -> Result<SharedProblem> {
    // An experiment needs a solver. This one never runs.
    let mut text = "solver = { kind = 'strategy', strategy = 'always-stand' }\n".to_owned();
    text += "[problem]\nkind = 'blackjack'\n";
    for pair in keys {
        let Some((key, value)) = pair.split_once('=') else {
            return Err(Error::Input(format!("--set {pair}: write KEY=VALUE")));
        };
        if value.parse::<f64>().is_ok() || value.parse::<bool>().is_ok() {
            text += &format!("{key} = {value}\n");
        } else {
            text += &format!("{key} = {}\n", serde_json::Value::from(value));
        }
    }
    let source = ExperimentSource { name: "the rules".into(), text };
    let plan = experiment::plan(source, Inputs::relative_to(Path::new("")), registry)?;
    Ok(plan.problems[0].instances[0].problem.clone())
}
