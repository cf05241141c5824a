//! Gives solvers and metrics the names that they have in a paper. A cell is a solver with one value
//! for each of its parameters, on one problem. A metric's *title* is what a paper calls it.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use crate::analysis::names::assign;
use crate::analysis::{Analysis, ProblemAnalysis, distinct};
use crate::error::{Error, Result, suggest};
use crate::import::{ONLY_PROBLEM, split_label};
use crate::model::Clock;
use crate::model::metric::FROM_ANY_TRIAL;
use crate::report::table_layout::latex;

/// The titles of trialgrid's own metrics. Any other metric has its name with spaces for
/// underscores, unless the user gives it a title.
const OWN_TITLES: [(&str, &str); 6] = [
    ("cpu_seconds", "CPU time (s)"),
    ("wall_seconds", "wall time (s)"),
    ("anytime", "anytime score"),
    ("anytime_by_time", "anytime score by time"),
    ("ev", "expected value"),
    ("exact_ev", "exact expected value"),
];
/// Imported results without problems get one with the label "all", and "on all" would make no sense
/// in a caption.
pub const ONLY_PROBLEM_TITLE: &str = "the benchmark";
/// What a paper calls the limit `cpu_seconds`, where an experiment varies it.
const CPU_LIMIT: &str = "CPU seconds";

/// Replaces the characters of `name` that pdflatex cannot print, and adds them to `unprintable`.
fn make_printable(name: &mut String, unprintable: &mut BTreeSet<char>) {
    let printable = name.chars().map(|character| match latex::is_printable(character) {
        true => character.to_string(),
        false => {
            unprintable.insert(character);
            latex::code_point(character)
        }
    });
    *name = printable.collect();
}

/// Gives the cells the names that the experiment file has for display, and replaces unprintable
/// characters in all names.
pub fn rename_cells(analysis: &mut Analysis, unprintable: &mut BTreeSet<char>) {
    let mut make_printable = |name: &mut String| make_printable(name, unprintable);
    let mut new_labels = HashMap::new();
    for data in analysis.problems.iter_mut().map(|problem| &mut problem.data) {
        for cell in &mut data.cells {
            let mut name = cell.display.take().unwrap_or_else(|| cell.label.clone());
            if name != cell.label {
                (cell.solver, cell.axes) = split_label(&name);
            }
            let values = cell.axes.iter_mut().flat_map(|(key, value)| [key, value]);
            values.chain([&mut cell.solver, &mut name]).for_each(&mut make_printable);
            new_labels.insert(std::mem::replace(&mut cell.label, name.clone()), name);
        }
        if data.label == ONLY_PROBLEM {
            data.label = ONLY_PROBLEM_TITLE.to_owned();
        }
        let instances = data.known_instances.iter_mut().map(|instance| &mut instance.name);
        instances.chain([&mut data.label, &mut data.name]).for_each(&mut make_printable);
    }
    // These refer to cells by their labels, which have just changed.
    let ranked = analysis
        .rankings
        .iter_mut()
        .flat_map(|ranking| &mut ranking.solvers)
        .map(|solver| &mut solver.label);
    let affected = analysis.axis_effects.iter_mut().map(|axis| &mut axis.effect.solver);
    for label in ranked.chain(affected).chain(&mut analysis.settings.baseline) {
        *label = new_labels.get(label).unwrap_or(label).clone();
    }
    // The short names are derived from the labels, and so must be made again.
    let problems = analysis.problems.iter_mut().map(|problem| &mut problem.data);
    assign(&mut Vec::from_iter(problems));
    analysis.problems.iter_mut().for_each(rename_cpu_limit);
}

/// Spells out the parameter `cpu_seconds`, whose key is also the name of a metric.
fn rename_cpu_limit(problem: &mut ProblemAnalysis) {
    let (key, data) = (Clock::Cpu.name(), &mut problem.data);
    data.cells.iter_mut().for_each(|cell| cell.name.rename_key(key, CPU_LIMIT));
    let axes = data.cells.iter_mut().flat_map(|cell| &mut cell.axes).map(|axis| &mut axis.0);
    let swept = problem.importances.iter_mut().flat_map(|importance| &mut importance.parameters);
    for name in axes.chain(swept.map(|parameter| &mut parameter.name)) {
        if name == key {
            CPU_LIMIT.clone_into(name);
        }
    }
    if let Some(by_budget) = problem.by_budget.as_mut().filter(|grid| grid.axis.key == key) {
        by_budget.axis.key = CPU_LIMIT;
    }
}

/// The title of each metric, clock and curve, by its name.
pub struct MetricTitles(Arc<HashMap<String, String>>);

impl MetricTitles {
    /// Fails if the user's choices name a metric that the results cannot have.
    pub fn of(analysis: &Analysis, unprintable: &mut BTreeSet<char>) -> Result<Self> {
        let (choices, known) = (&analysis.settings.paper, known_names(analysis));
        let mut titles: HashMap<String, String> =
            known.iter().map(|&name| (name.to_owned(), name.replace('_', " "))).collect();
        titles.extend(OWN_TITLES.map(|(name, title)| (name.to_owned(), title.to_owned())));
        for chosen in &choices.names {
            if !titles.contains_key(&chosen.metric) {
                return Err(Error::Input(format!(
                    "{}: the results have no metric `{}`; {}",
                    chosen.place,
                    chosen.metric,
                    suggest(&chosen.metric, &known)
                )));
            }
            let mut title = chosen.title.clone();
            make_printable(&mut title, unprintable);
            titles.insert(chosen.metric.clone(), title);
        }
        let compared = analysis.problems.iter().flat_map(|problem| {
            problem.metrics.iter().map(|&metric| problem.data.metric_name(metric))
        });
        let compared = distinct(compared);
        for choice in &choices.columns {
            let refuse = |why| Error::Input(format!("{}: {why}", choice.place));
            choice.check(&compared).map_err(refuse)?;
        }
        Ok(Self(Arc::new(titles)))
    }

    /// Calls `build` while the tables and figures of `analysis` show these titles.
    pub fn shown_in<T>(&self, analysis: &mut Analysis, build: impl FnOnce(&Analysis) -> T) -> T {
        let set = |analysis: &mut Analysis, titles: &Arc<HashMap<String, String>>| {
            analysis.problems.iter_mut().for_each(|problem| problem.data.titles = titles.clone());
        };
        set(analysis, &self.0);
        let built = build(analysis);
        set(analysis, &Arc::default());
        built
    }

    /// Puts the titles into the summary of a tuning's searches, which has its metrics as text.
    pub fn rename_goals(&self, analysis: &mut Analysis) {
        let searches = analysis.tuning.iter_mut().flat_map(|tuning| &mut tuning.searches);
        for goal in searches.flat_map(|search| &mut search.goals) {
            let Some(title) = self.0.get(&goal.metric) else { continue };
            if let Some(opening) = goal.aim.strip_suffix(&goal.metric) {
                goal.aim = format!("{opening}{title}");
            }
            goal.metric.clone_from(title);
        }
    }

    /// Whether `caption` begins with the title of a metric, as "cost on each problem" does.
    pub fn begins(&self, caption: &str) -> bool {
        let is_before_each = |rest: &str| rest.contains(" on each ") || rest.contains(" at each ");
        self.0
            .values()
            .any(|title| caption.strip_prefix(title.as_str()).is_some_and(is_before_each))
    }

    /// Puts the titles into sentences that the analysis has written, such as its warnings. Only
    /// names with an underscore are replaced, since any other may be an ordinary word there.
    pub fn in_sentences(&self, text: &str) -> String {
        let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
        let replace = |piece: &str| {
            let word = piece.trim_end_matches(is_separator);
            let title = self.0.get(word).filter(|_| word.contains('_'));
            title.map_or(word, String::as_str).to_owned() + &piece[word.len()..]
        };
        text.split_inclusive(is_separator).map(replace).collect()
    }
}

/// The names of all metrics, clocks and curves that the results have.
fn known_names(analysis: &Analysis) -> Vec<&str> {
    let mut names: Vec<&str> = analysis.settings.metrics.iter().map(String::as_str).collect();
    for data in analysis.problems.iter().map(|problem| &problem.data) {
        names.extend(data.measures.iter().map(|measure| measure.name.as_str()));
        names.extend(Clock::ALL.map(|clock| data.clock_name(clock)));
        let curves = data.cells.iter().flat_map(|cell| &cell.curves);
        names.extend(distinct(curves.map(|curve| curve.name.as_str())));
    }
    distinct(names.into_iter().chain(FROM_ANY_TRIAL))
}
