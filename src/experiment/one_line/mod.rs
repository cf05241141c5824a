//! Writes the experiment file that a command line of `trialgrid sweep` or `trialgrid time` stands
//! for. From there on it is planned, run and stored like any other.
//!
//! `parameter` reads `NAME=A,B`, and `shell` deals with pipes and redirections.

mod parameter;
mod shell;

use std::path::Path;

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, Value, value};

use self::parameter::{Parameter, one_or_several};
use self::shell::{
    ending_well_on_broken_pipe, harmless_exit_codes, in_shell, needs_shell, with_whole_paths,
};
use crate::error::{Error, Result};
use crate::model::checkout::{BUILD, REVISION};
use crate::model::has_ending_of_code;
use crate::programs::placeholders_of;

/// The first look of `time` comes after this many turns. A clear difference takes nine.
const FIRST_TURNS: i64 = 10;
/// `time` gives up when each command has run for this many seconds.
const TIME_FOR_EACH: f64 = 2.5;

/// The comment that marks `ignore` in the experiment that `time` stores.
const UNWATCHED: &str = " # `time` reuses no trial.";

/// What both forms have.
pub struct OneLine {
    commands: Vec<String>,
    parameters: Vec<Parameter>,
    prepare: Option<String>,
    revisions: Vec<String>,
    build: Option<String>,
}

impl OneLine {
    /// Sorts `words` into commands and parameters. The first is a command in any case.
    pub fn parse(
        words: &[String],
        prepare: Option<String>,
        revisions: Vec<String>,
        build: Option<String>,
    ) -> Result<Self> {
        let mut line =
            Self { commands: Vec::new(), parameters: Vec::new(), prepare, revisions, build };
        let is_used = |name: &str| {
            let mut lines = words.iter().chain(&line.prepare);
            lines.any(|line| !placeholders_of(line, name).is_empty())
        };
        for word in words {
            match Parameter::split(word).filter(|_| !line.commands.is_empty()) {
                Some((name, _)) if line.parameters.iter().any(|other| other.name == name) => {
                    return Err(Error::Input(format!(
                        "`{name}` comes twice; write {name}=A,B once"
                    )));
                }
                Some((name, values)) if is_used(name) => {
                    line.parameters.push(Parameter::parse(name, values).map_err(Error::Input)?);
                }
                Some((REVISION, names)) => {
                    line.revisions.extend(names.split(',').map(str::to_owned))
                }
                Some((BUILD, command)) => line.build = Some(command.to_owned()),
                // With a space, it is a command that sets a variable first.
                Some((name, _)) if !word.contains(' ') => {
                    return Err(Error::Input(format!(
                        "no command uses `{name}`; put {{{name}}} where its value goes, or \
                         {{--{name}}} for a flag that is there or not"
                    )));
                }
                _ => line.commands.push(word.clone()),
            }
        }
        Ok(line)
    }

    /// Returns the stored experiment `text` as a file for `run`. That reuses trials, so it must
    /// notice edits even where `time` did not have to.
    pub fn as_file(text: &str) -> String {
        String::from_iter(
            text.split_inclusive('\n').filter(|line| !line.trim_end().ends_with(UNWATCHED)),
        )
    }

    /// The name of the script or the program that the first command runs, such as `train`.
    pub fn program_name(&self) -> String {
        let words = shlex::split(&self.commands[0]).unwrap_or_default();
        let words = Vec::from_iter(words.iter().filter(|word| !word.contains(['=', '{', ' '])));
        let script =
            words.iter().find(|word| has_ending_of_code(Path::new(word))).or(words.first());
        let module = words.windows(3).find(|words| words[0].contains("python") && words[1] == "-m");
        let module = module.and_then(|words| words[2].rsplit('.').next());
        let name = module.or_else(|| Path::new(script?).file_stem()?.to_str());
        let is_plain = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
        name.filter(is_plain).unwrap_or("command").to_owned()
    }

    /// Returns the experiment of `sweep`. `solver_keys` and `patterns` say how to read its answer.
    pub fn sweep(
        &self,
        solver_keys: Vec<(&str, Value)>,
        patterns: &[(String, String)],
    ) -> Result<DocumentMut> {
        let [command] = &self.commands[..] else {
            let advice = "put the whole command in quotes, and write parameters as NAME=A,B";
            return Err(Error::Input(format!("`{}` is no parameter; {advice}", self.commands[1])));
        };
        let parameters = Vec::from_iter(&self.parameters);
        // Without a shell, the solver itself finds the files among its words.
        let is_in_dir = solver_keys.iter().any(|(key, _)| *key == "in_dir");
        let command = &match is_in_dir && needs_shell(command) {
            true => with_whole_paths(command),
            false => command.clone(),
        };
        let mut solver =
            self.solver(&self.program_name(), command, needs_shell(command), &parameters, &[]);
        solver.extend(solver_keys);
        if !patterns.is_empty() {
            solver["patterns"] =
                dotted(patterns.iter().map(|(name, pattern)| (&**name, pattern.into())));
        }
        let mut file = DocumentMut::new();
        file["solver"] = ArrayOfTables::from_iter([solver]).into();
        Ok(file)
    }

    /// Returns the experiment of `time`. It has exactly `turns` if those are given.
    ///
    /// `time` reuses no trial, so it need not slow the commands by observing their inputs. A file
    /// for `run` must observe them, and `is_for_file` asks for that.
    pub fn time(
        &self,
        turns: Option<u32>,
        warmup: u32,
        exit_codes: &[u8],
        is_for_file: bool,
    ) -> DocumentMut {
        let mut file = DocumentMut::new();
        file["trials"] = value(turns.map_or(FIRST_TURNS, i64::from));
        let limit = turns
            .map_or(("seconds", TIME_FOR_EACH.into()), |turns| ("most", i64::from(turns).into()));
        file["stop"] = Table::from_iter([("when", Value::from("faster")), limit]).into();

        // Commands that all take a parameter are compared at each of its values.
        let uses = |command: &String, parameter: &Parameter| {
            let mut lines = self.prepare.iter().chain([command]);
            lines.any(|line| !placeholders_of(line, &parameter.name).is_empty())
        };
        let has_rivals = self.commands.len() > 1 || self.revisions.len() > 1;
        let (shared, separate): (Vec<&Parameter>, Vec<&Parameter>) =
            self.parameters.iter().partition(|parameter| {
                has_rivals && self.commands.iter().all(|command| uses(command, parameter))
            });
        let mut problem = Table::from_iter([("kind", "external"), ("name", "commands")]);
        set_params(&mut problem, &shared);
        file["problem"] = ArrayOfTables::from_iter([problem]).into();

        // If only some commands had a shell, its start would count against them.
        let has_shell = self.commands.iter().any(|command| needs_shell(command));
        let mut solvers = ArrayOfTables::new();
        for (position, command) in self.commands.iter().enumerate() {
            let copies = self.commands[..position].iter().filter(|other| *other == command).count();
            let mut name = Vec::from_iter(command.split_whitespace()).join(" ");
            name.extend((copies > 0).then(|| format!(" ({})", copies + 1)));
            let parameters = Vec::from_iter(
                separate.iter().copied().filter(|parameter| uses(command, parameter)),
            );
            // A space at its end makes a copy of a command another solver.
            let mut solver = self.solver(
                &name,
                &(command.clone() + &" ".repeat(copies)),
                has_shell,
                &parameters,
                exit_codes,
            );
            if !parameters.is_empty() {
                solver["display"] = value(name);
            }
            solver["protocol"] = value("none");
            if !is_for_file {
                solver["ignore"] = Item::Value(Value::from_iter(["*"]).decorated(" ", UNWATCHED));
            }
            solver["warmup"] = value(i64::from(warmup));
            solvers.push(solver);
        }
        file["solver"] = solvers.into();
        file
    }

    fn solver(
        &self,
        name: &str,
        command: &str,
        has_shell: bool,
        parameters: &[&Parameter],
        exit_codes: &[u8],
    ) -> Table {
        let names = self.parameters.iter().map(|parameter| parameter.name.as_str());
        let names = Vec::from_iter(names.chain(["dir", "folder", "instance"]));
        let as_run =
            if has_shell { in_shell(command, &names, exit_codes) } else { command.to_owned() };
        let mut solver =
            Table::from_iter([("name", name), ("kind", "command"), ("command", &as_run)]);
        set_params(&mut solver, parameters);
        allow_exit_codes(&mut solver, command, exit_codes);
        if let Some(line) = &self.prepare {
            solver["prepare"] = value(match needs_shell(line) {
                true => in_shell(&ending_well_on_broken_pipe(line), &names, &[]),
                false => line.clone(),
            });
        }
        solver.extend(self.build.iter().map(|build| (BUILD, build)));
        if !self.revisions.is_empty() {
            solver[REVISION] =
                value(one_or_several(self.revisions.iter().map(Value::from).collect()));
        }
        solver
    }
}

fn allow_exit_codes(solver: &mut Table, command: &str, given: &[u8]) {
    let codes = Vec::from_iter(harmless_exit_codes(command, given).map(|code| code.to_string()));
    if !codes.is_empty() {
        solver["exit"] = dotted(codes.iter().map(|code| (&**code, "finished".into())));
    }
}

fn set_params(table: &mut Table, parameters: &[&Parameter]) {
    if !parameters.is_empty() {
        table["params"] =
            dotted(parameters.iter().map(|parameter| (&*parameter.name, parameter.values.clone())));
    }
}

/// Makes a table that is written with a line for each entry, as in `params.lr = 0.1`.
fn dotted<'a>(entries: impl Iterator<Item = (&'a str, Value)>) -> Item {
    let mut table = Table::from_iter(entries);
    table.set_dotted(true);
    table.into()
}
