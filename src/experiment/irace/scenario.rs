//! Reads the scenario file of the tuner irace, whose lines have the form `name = value`.
//!
//! The converter takes out each option that it can convert. Those that remain, and any other R
//! code, are noted as omissions for the user.

use std::collections::BTreeMap;
use std::path::Path;

use super::files::{IraceLine, Omissions, lines};
use super::tokens::RToken;
use crate::error::Result;

/// The options that have not been converted yet, by name.
pub struct IraceScenario(BTreeMap<String, ScenarioOption>);

pub struct ScenarioOption {
    pub value: String,
    pub line: IraceLine,
}

impl ScenarioOption {
    /// Parses the value as an amount. Zero gives `None`, because irace uses it for "not set".
    pub fn number(&self) -> Result<Option<f64>> {
        // R marks an integer with an `L`, as in `100L`.
        let number = self.value.trim_end_matches('L').parse::<f64>().ok();
        let number = number.filter(|number| number.is_finite() && *number >= 0.0);
        let number = number.ok_or_else(|| self.line.error("this is no amount; write a number"))?;
        Ok((number > 0.0).then_some(number))
    }

    pub fn is_on(&self) -> bool {
        !["0", "FALSE", "F"].contains(&self.value.as_str())
    }
}

impl IraceScenario {
    pub fn read(path: &Path, omissions: &mut Omissions) -> Result<Self> {
        let (mut options, mut code_starts, mut open_braces) = (BTreeMap::new(), Vec::new(), 0);
        for line in lines(path)? {
            match &line.tokens[..] {
                [RToken::Word(name), RToken::Symbol("=" | "<-"), value] if open_braces == 0 => {
                    let value = value.text().unwrap_or_default().trim_end_matches(';').to_owned();
                    if !["", "NA", "NULL"].contains(&value.as_str()) {
                        options.insert(name.clone(), ScenarioOption { value, line });
                    }
                }
                _ => {
                    let opened = open_braces + line.text.matches('{').count();
                    // A block in braces gets one note, for its first line.
                    code_starts
                        .extend((open_braces == 0 && line.text != "{").then(|| line.clone()));
                    open_braces = opened.saturating_sub(line.text.matches('}').count());
                }
            }
        }
        for line in code_starts {
            let start: String = line.text.chars().take(50).collect();
            omissions.add(&line, &format!("`{start}` is R code, which does not run"));
        }
        Ok(Self(options))
    }

    pub fn take(&mut self, name: &str) -> Option<ScenarioOption> {
        self.0.remove(name)
    }

    pub fn take_text(&mut self, name: &str) -> Option<String> {
        self.take(name).map(|option| option.value)
    }

    pub fn take_number(&mut self, name: &str) -> Result<Option<f64>> {
        self.take(name).map_or(Ok(None), |option| option.number())
    }

    /// Notes an omission, with the reason, for each option that was not taken.
    pub fn omit_the_rest(self, omissions: &mut Omissions) {
        for (name, ScenarioOption { line, .. }) in self.0 {
            let why = match name.as_str() {
                "parallel" => "all cores are used, unless --threads says otherwise",
                "mpi" | "batchmode" => "use `tune --slurm`",
                "targetEvaluator" => "the runner itself must print the cost",
                "targetCmdline" => "the runner gets irace's usual arguments",
                _ => "trialgrid has no such setting",
            };
            omissions.add(&line, &format!("`{name}` is left out: {why}"));
        }
    }
}
