//! Converts a scenario of the tuner irace, with the files that it names, into the text of an
//! experiment file. `trialgrid init --irace` calls [`convert`].
//!
//! irace's *target runner*, the user's script, becomes a command with `protocol = "irace"`.
//! Whatever has no counterpart is noted as an *omission*.
//!
//! - `scenario`, `parameters`, `instances`: read the three kinds of file.
//! - `condition`: converts conditions. Forbidden configurations stay expressions.
//! - `paths`: translates the paths.
//! - `files`, `tokens`: split a file into lines and tokens.

mod condition;
mod files;
mod instances;
mod parameters;
mod paths;
mod scenario;
mod tokens;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use toml_edit::{Array, DocumentMut, Item, Table, Value, value};

use self::condition::{IraceCondition, one_or_many};
use self::files::{IraceLine, Omissions, lines};
use self::instances::IraceInstances;
use self::parameters::{Domain, IraceParameter, ParameterFile, number};
use self::paths::ScenarioPaths;
use self::scenario::IraceScenario;
use super::expression::Expression;
use crate::error::Result;
use crate::text::shell_word;

/// The value of the solver's `samples`, the number of configurations to draw at random. With it,
/// `plan` and `run` accept the file too, and not only `tune`.
const SAMPLES: i64 = 64;

pub struct Converted {
    /// The experiment, as TOML.
    pub text: String,
    /// Notes on what the experiment does not carry over. `text` begins with them too, as comments.
    pub omissions: Vec<String>,
    /// The folder in which the runner starts. It may not exist yet.
    pub exec_dir: PathBuf,
}

/// Converts the scenario file at `path`. `folder` leads from the new experiment file to the
/// scenario's folder, if they differ.
pub fn convert(path: &Path, folder: Option<&Path>) -> Result<Converted> {
    let mut omissions = Omissions::default();
    let mut scenario = IraceScenario::read(path, &mut omissions)?;
    let scenario_folder = path.parent().unwrap_or(Path::new(""));
    let paths = ScenarioPaths::new(scenario_folder, scenario.take_text("execDir").as_deref());
    let exec_dir = scenario_folder.join(&paths.exec_dir);
    let folder: PathBuf =
        folder.unwrap_or(Path::new("")).join(&paths.exec_dir).components().collect();
    let mut converter = Converter { scenario, paths, omissions, file: DocumentMut::new() };
    if folder != Path::new("") {
        converter.file["folder"] = value(folder.to_string_lossy().as_ref());
    }
    converter.budgets()?;
    converter.problem()?;
    converter.solver()?;
    let Converter { scenario, mut omissions, file, .. } = converter;
    scenario.omit_the_rest(&mut omissions);
    let comment = |note: &String| format!("# Note: {}\n", note.replace(char::is_control, " "));
    let comments: String = omissions.0.iter().map(comment).collect();
    let text =
        format!("# From a scenario of irace. Run it with `trialgrid tune`.\n{comments}\n{file}");
    Ok(Converted { text, omissions: omissions.0, exec_dir })
}

struct Converter {
    scenario: IraceScenario,
    paths: ScenarioPaths,
    omissions: Omissions,
    /// The experiment that is being written.
    file: DocumentMut,
}

/// The table `name` in `parent`, which is made if it is missing.
fn table<'t>(parent: &'t mut Table, name: &str) -> &'t mut Table {
    let item = parent.entry(name).or_insert(Item::Table(Table::new()));
    item.as_table_mut().expect("only tables have this name")
}

/// Makes a TOML array. A long one gets a line for each value.
fn array<V: Into<Value>>(values: impl IntoIterator<Item = V>) -> Item {
    let mut array = Array::from_iter(values);
    if array.to_string().len() > 80 {
        array.iter_mut().for_each(|element| element.decor_mut().set_prefix("\n    "));
        array.set_trailing(",\n");
    }
    value(array)
}

impl Converter {
    /// Converts the seed, the budget of the whole tuning, and the time limits of one run.
    fn budgets(&mut self) -> Result<()> {
        let Self { scenario, file, omissions, .. } = self;
        if let Some(seed) = scenario.take_number("seed")? {
            file["seed"] = value(number(seed));
        }
        let trials = scenario.take_number("maxExperiments")?.map(number);
        let time = scenario.take_number("maxTime")?.map(|seconds| format!("{seconds}s").into());
        let has_time = time.is_some();
        if let Some(budget) = trials.or(time) {
            table(file, "tune")["budget"] = value(budget);
        }
        if let Some(seconds) = scenario.take_number("targetRunnerTimeout")? {
            table(file, "budget")["seconds"] = value(number(seconds));
        }
        // In irace, capping cuts hopeless runs short. Unless the scenario says, it counts as on
        // when the budget is a time. With or without it, irace leaves it to the runner to keep
        // to its bound.
        let irace_caps = scenario.take("capping").map_or(has_time, |option| option.is_on());
        if let Some(bound) = scenario.take("boundMax")
            && let Some(seconds) = bound.number()?
        {
            table(file, "solver")["bound"] = value(number(seconds));
            if irace_caps {
                let how = "the runner always gets this bound; to have hopeless runs cut short, set \
                           `analysis.metrics = [\"cpu_seconds\"]`";
                omissions.add(&bound.line, how);
            }
        }
        Ok(())
    }

    /// Writes `[problem]` with all instances, and names the test instances in `[tune]`.
    fn problem(&mut self) -> Result<()> {
        let Self { scenario, paths, omissions, file } = self;
        let train = IraceInstances::of("train", scenario, paths, omissions)?;
        let default_folder =
            paths.on_disk("Instances").is_dir().then(|| IraceInstances::Folder("Instances".into()));
        let (train, test) =
            (train.or(default_folder), IraceInstances::of("test", scenario, paths, omissions)?);
        let all = || train.iter().chain(&test);
        let mut seen = HashSet::new();
        let patterns = all()
            .flat_map(|set| set.patterns(paths))
            .filter(|pattern| seen.insert(pattern.clone()));
        let patterns: Vec<String> = patterns.collect();
        let problem = table(file, "problem");
        problem["kind"] = value("external");
        if !patterns.is_empty() {
            let key =
                if all().all(|instances| instances.are_names(paths)) { "names" } else { "files" };
            problem[key] = array(&patterns);
        }
        let train = train.map(|set| HashSet::<String>::from_iter(set.patterns(paths)));
        match (train, test.map(|set| set.patterns(paths))) {
            (Some(train), Some(test)) if test.iter().all(|pattern| !train.contains(pattern)) => {
                table(file, "tune")["test"] = array(test);
            }
            // There may be several instances, which `tune` will then split.
            (Some(_), _) if patterns.len() > 1 || patterns[0].contains('*') => {
                let how = "no separate test instances are named, so `tune` holds out half of all";
                omissions.0.push(how.to_owned());
            }
            _ => {}
        }
        Ok(())
    }

    /// Writes `[solver]`, from the target runner and the parameter file.
    fn solver(&mut self) -> Result<()> {
        let name = self.scenario.take_text("parameterFile").unwrap_or("parameters.txt".into());
        let ParameterFile { parameters, mut forbidden } =
            ParameterFile::read(&self.paths.on_disk(&name), &mut self.omissions)?;
        if let Some(name) = self.scenario.take_text("forbiddenFile") {
            forbidden.extend(lines(&self.paths.on_disk(&name))?);
        }
        let runner = self.scenario.take_text("targetRunner").unwrap_or("target-runner".into());
        let runner = self.paths.in_experiment(&runner);
        let runner = if runner.contains('/') { runner } else { format!("./{runner}") };
        // A launcher without a folder, such as `python3`, is looked up on PATH.
        let launcher = self
            .scenario
            .take_text("targetRunnerLauncher")
            .map(|name| if name.contains('/') { self.paths.in_experiment(&name) } else { name });
        let words: Vec<String> =
            launcher.iter().chain([&runner]).map(|word| shell_word(word)).collect();

        let solver = table(&mut self.file, "solver");
        solver["kind"] = value("command");
        solver["command"] = value(words.join(" "));
        solver["protocol"] = value("irace");
        if self.scenario.take("deterministic").is_some_and(|option| option.is_on()) {
            solver["deterministic"] = value(true);
        }
        solver["samples"] = value(SAMPLES);
        solver["argument_order"] = array(parameters.iter().map(IraceParameter::key));
        for parameter in &parameters {
            table(solver, "params")[&parameter.key()] = value(parameter.axis());
            table(solver, "switches")[&parameter.key()] = value(&parameter.switch);
        }
        self.conditions(&parameters, &forbidden);
        self.default(&parameters)?;
        // The tables that were begun early go where a reader expects them.
        let order = ["folder", "seed", "tune", "budget", "problem", "solver"];
        let rank = |key: &str| order.iter().position(|name| *name == key);
        self.file.sort_values_by(|a, _, b, _| rank(a).cmp(&rank(b)));
        Ok(())
    }

    /// Converts the parameters' conditions to `only`, and the `forbidden` lines and the ends of
    /// ranges that depend on other parameters to `exclude`.
    fn conditions(&mut self, parameters: &[IraceParameter], forbidden: &[IraceLine]) {
        let solver = table(&mut self.file, "solver");
        for parameter in parameters.iter().filter(|parameter| !parameter.condition.is_empty()) {
            // `only` cannot say that a parameter never has a value, so such a condition is reported
            // like one that cannot be converted.
            match IraceCondition::parse(&parameter.condition, parameters)
                .filter(|parsed| !parsed.never_holds())
            {
                Some(condition) => {
                    table(solver, "only")[&parameter.key()] =
                        value(one_or_many(condition.tables(parameters)));
                }
                None => {
                    let what = format!(
                        "the condition is left out, so `{}` always has a value",
                        parameter.name
                    );
                    self.omissions.add(&parameter.line, &what);
                }
            }
        }
        let index_of = |name: &str| parameters.iter().position(|parameter| parameter.name == name);
        let with_keys = |text: &str| {
            Expression::with_names(text, |name| index_of(name).map(|at| parameters[at].key()))
        };
        let limits = parameters.iter().flat_map(|parameter| &parameter.beyond_ends);
        let mut excluded: Vec<String> = limits.map(|text| with_keys(text)).collect();
        for line in forbidden {
            let mut lookup = |name: &str| index_of(name).ok_or(format!("`{name}` is no parameter"));
            match Expression::parse(&line.text, &mut lookup) {
                Ok(_) => excluded.push(with_keys(&line.text)),
                Err(why) => {
                    let text = &line.text;
                    let what =
                        format!("`{text}` is not forbidden: {why}; have the runner print Inf");
                    self.omissions.add(line, &what);
                }
            }
        }
        if !excluded.is_empty() {
            solver["exclude"] = array(excluded);
        }
    }

    /// Writes the solver's `default`, from the first of irace's initial configurations.
    fn default(&mut self, parameters: &[IraceParameter]) -> Result<()> {
        let Some(name) = self.scenario.take_text("configurationsFile") else { return Ok(()) };
        let [header, first, others @ ..] = &lines(&self.paths.on_disk(&name))?[..] else {
            return Ok(());
        };
        let words = |line: &IraceLine| shlex::split(&line.text).unwrap_or_default();
        let (names, values) = (words(header), words(first));
        // R may have written a row's number before its values.
        let Some(values) = values
            .len()
            .checked_sub(names.len())
            .filter(|&extra| extra < 2)
            .map(|extra| &values[extra..])
        else {
            return Err(
                first.error("this line does not fit the header; give a value for each name")
            );
        };
        let default = table(table(&mut self.file, "solver"), "default");
        for parameter in parameters {
            let given = names.iter().position(|name| *name == parameter.name).map(|at| &values[at]);
            let Some(text) = given.filter(|text| !["NA", "<NA>"].contains(&text.as_str())) else {
                continue;
            };
            default[&parameter.key()] = match (&parameter.domain, text.parse::<f64>()) {
                (Domain::Choices(_), _) => value(text.trim()),
                (_, Ok(parsed)) if parsed.is_finite() => value(number(parsed)),
                _ => return Err(first.error(&format!("`{text}` is no number; correct it"))),
            };
        }
        if let Some(second) = others.first() {
            self.omissions.add(second, "only the first configuration takes part, as the default");
        }
        Ok(())
    }
}
