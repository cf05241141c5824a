//! A solver that is another program, started once for each trial.

mod keeper;
mod mentions;
mod pipes;
mod process;
mod reply;
mod template;
mod tracked;
mod tree;
mod trial;

use std::path::PathBuf;
use std::sync::Arc;

pub use keeper::dismiss as dismiss_keeper;
pub use process::Usage;
pub use trial::{judge_again, take_usage};

use self::reply::Reader;
use self::template::{Template, Values};
use self::tracked::Tracked;
use crate::model::{
    Budget, Exposed, Impact, InputFile, Invalid, Kind, Locator, Param, Params, Traits,
};

const BUILT_IN: [&str; 4] = ["seed", "instance", "evaluations", "seconds"];

pub struct Command {
    template: Template,
    params: Vec<(String, String)>,
    reader: Reader,
    memory: Option<u64>,
    deterministic: bool,
    folder: PathBuf,
    pub tracked: Tracked,
}

impl Command {
    pub const ABOUT: &str = "your own program, started once for each trial";

    pub fn params() -> Vec<Param> {
        let protocols = Kind::Choice(&["last-line", "irace"]);
        vec![
            Param::new("command", Kind::Text, "the program and its arguments, with {placeholders}")
                .impact(Impact::Unknown),
            Param::new("params", Kind::Table, "values for placeholders; arrays are axes"),
            Param::new("protocol", protocols, "how it is called and answers").default("last-line"),
            Param::new("patterns", Kind::Table, "regular expressions that find cost and so on"),
            // What counts is the files that it matches, and not how they are spelt.
            Param::new("files", Kind::Files, "further files whose change reruns the trials")
                .impact(Impact::Harmless),
            Param::new("ignore", Kind::Names, "files or patterns that it names but only writes")
                .impact(Impact::Harmless),
            Param::new("memory", Kind::Int(1, 1 << 40), "MiB that its processes may hold together")
                .impact(Impact::Unknown),
            Param::new("deterministic", Kind::Bool, "it gives one result on an instance")
                .default(false)
                .impact(Impact::Harmless),
        ]
    }

    pub fn new(params: &Params, locator: &mut dyn Locator) -> Result<Self, Invalid> {
        let refuse = |message| Invalid::new("command", message);
        let line = params
            .text("command")
            .ok_or_else(|| refuse("it has no command; add `command = \"...\"`".into()))?;
        let (template, own) = (Template::parse(line).map_err(refuse)?, params.table("params"));
        let irace = params.text("protocol") == Some("irace");
        for (name, _) in &own {
            if BUILT_IN.contains(&name.as_str())
                || Self::params().iter().any(|param| param.name == name)
            {
                return Err(refuse(format!(
                    "`{name}` in `params` is a name that trialgrid uses; rename it"
                )));
            } else if !irace && !template.uses(name) {
                return Err(refuse(format!(
                    "the command never uses `{name}`; add {{{name}}} to it"
                )));
            }
        }
        let compile = |(name, pattern): (String, String)| match regex::RegexBuilder::new(&pattern)
            .multi_line(true)
            .crlf(true)
            .build()
        {
            Ok(pattern) => Ok((name, pattern)),
            Err(error) => {
                let cause =
                    error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
                Err(Invalid::new(
                    "patterns",
                    format!("the pattern for `{name}` is invalid ({cause}); correct it"),
                ))
            }
        };
        let patterns =
            params.table("patterns").into_iter().map(compile).collect::<Result<Vec<_>, _>>()?;
        let reader = match (irace, patterns.is_empty()) {
            (true, true) => Reader::Irace,
            (false, true) => Reader::LastLine,
            (false, false) => Reader::Patterns(patterns),
            (true, false) => {
                return Err(Invalid::new(
                    "protocol",
                    "irace has its own output; remove `patterns`",
                ));
            }
        };
        let mut words = template.sketch(&own);
        if words[0].contains('\0') {
            return Err(refuse(
                "the program must not depend on the trial; name it outright".into(),
            ));
        }
        words.extend(own.iter().map(|param| param.1.clone()).filter(|_| irace));
        let tracked = Tracked::find(&words, params, locator).map_err(refuse)?;
        let memory = params.count("memory").map(|mib| mib << 20);
        let (deterministic, folder) = (params.flag("deterministic"), locator.folder().to_owned());
        Ok(Self { template, params: own, reader, memory, deterministic, folder, tracked })
    }

    /// The files that the command names only once a problem's `params` are filled in.
    pub fn files_through(&self, params: &Values, locator: &mut dyn Locator) -> Vec<Arc<InputFile>> {
        if !params.iter().any(|(name, _)| self.template.uses(name)) {
            return Vec::new();
        }
        self.tracked.further(&self.template.sketch(&[&self.params, params].concat()), locator)
    }

    pub fn traits(&self) -> Traits {
        Traits {
            deterministic: self.deterministic,
            counts: self.template.uses("evaluations"),
            takes_seed: self.template.uses("seed") || matches!(self.reader, Reader::Irace),
            external: true,
            ..Traits::default()
        }
    }

    pub fn further_metrics(&self) -> Option<Vec<String>> {
        self.reader.further_metrics()
    }

    pub fn words(
        &self,
        problem: &impl Exposed,
        seed: u64,
        budget: Budget,
    ) -> Result<Vec<String>, Invalid> {
        let limits = [
            ("evaluations", budget.evaluations.map(|n| n.to_string())),
            ("seconds", budget.seconds.map(|s| s.to_string())),
        ];
        let mut values = [self.params.clone(), problem.placeholders()].concat();
        values.push(("seed".into(), seed.to_string()));
        values
            .extend(limits.into_iter().filter_map(|(name, limit)| Some((name.to_owned(), limit?))));
        let mut words = self
            .template
            .fill(&values)
            .collect::<Result<Vec<_>, _>>()
            .map_err(|why| Invalid::new("command", why))?;
        if matches!(self.reader, Reader::Irace) {
            // Runners name their scratch files by these two numbers and the seed.
            let number = |text: String| (crc32fast::hash(text.as_bytes()) >> 1).to_string();
            let instance = values
                .iter()
                .find(|value| value.0 == "instance")
                .map_or("default", |value| &value.1);
            let configuration = number(format!("{words:?}{:?}", self.params));
            words.extend([
                configuration,
                number(problem.identity()),
                seed.to_string(),
                instance.to_owned(),
            ]);
            for (name, value) in self.params.iter().filter(|param| !self.template.uses(&param.0)) {
                let switch = if name.starts_with('-') { name.clone() } else { format!("--{name}") };
                words.extend(if name.ends_with('=') {
                    vec![switch + value]
                } else {
                    vec![switch, value.clone()]
                });
            }
        }
        Ok(words)
    }
}
