//! Reads the `[analysis]` table of an experiment, which says how solvers are compared.
//!
//! None of its keys changes what a trial does. Names of metrics and solvers are checked against the
//! planned problems where possible. The metrics of a command are known only once it has run, so
//! each name is also kept with its line, as a [`MetricMention`], to be checked then.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use toml::de::DeTable;

use super::anytime_settings::{AnytimeSettings, NEEDS_OF_ANYTIME};
use super::cells::ProblemCell;
use super::paper_settings::PaperSettings;
use super::source::{ExperimentSource, SourceSpan, TomlItem, elements};
use crate::error::{Result, suggest};
use crate::model::metric::{Direction, FROM_ANY_TRIAL};
use crate::model::{Kind, Meter, Successes};

/// The contents of `[analysis]`.
#[derive(Clone, Debug, Serialize)]
pub struct AnalysisSettings {
    /// The chance of a false verdict on one problem.
    pub alpha: f64,
    /// The metrics to compare, the primary one first; empty for each problem's own choice.
    pub metrics: Vec<String>,
    /// The two or three metrics whose trade-off is analysed, or none. They are among `metrics`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub front: Vec<String>,
    /// The label of the solver configuration, such as `ga[population=50]`, that all others are
    /// compared with.
    pub baseline: Option<String>,
    /// Differences too small to matter, by metric.
    pub margins: Vec<(String, f64)>,
    /// The metrics of which more is better.
    pub maximize: Vec<String>,
    /// The metrics of which less is better.
    pub minimize: Vec<String>,
    /// The metrics whose means are compared, and not their ranks.
    pub by_mean: Vec<String>,
    pub scale: ScaleSetting,
    /// The statuses that count as a success.
    pub success: Successes,
    /// If trials are resamples of one data set, the share of that set on which each trial tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test_share: Option<f64>,
    /// The targets and budgets at which a trial's progress is read.
    #[serde(flatten)]
    pub anytime: AnytimeSettings,
    /// Each place where the table names a metric.
    #[serde(skip)]
    pub mentions: Vec<MetricMention>,
    /// The contents of `[paper]`, which says how LaTeX presents the analysis.
    #[serde(skip)]
    pub paper: PaperSettings,
}

/// How the differences on several instances are combined.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScaleSetting {
    Auto,
    Absolute,
    Relative,
}

/// Whether the solvers' configurations are known when the table is read.
#[derive(Clone, Copy, PartialEq)]
pub enum CellOrigin {
    /// The experiment file lists them.
    Planned,
    /// A tuning makes them later, so no label is known yet and `baseline` is ignored.
    Searched,
}

/// A metric's name in an experiment file.
#[derive(Clone, Debug)]
pub struct MetricMention {
    pub name: String,
    pub line: usize,
    pub purpose: MentionPurpose,
}

/// Why a file names a metric.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MentionPurpose {
    /// To have it compared, or to stop on it.
    Choose,
    /// To set its direction, margin or test, in case it is reported.
    Describe,
}

impl Default for AnalysisSettings {
    fn default() -> Self {
        Self {
            alpha: 0.05,
            metrics: Vec::new(),
            front: Vec::new(),
            baseline: None,
            margins: Vec::new(),
            maximize: Vec::new(),
            minimize: Vec::new(),
            by_mean: Vec::new(),
            scale: ScaleSetting::Auto,
            success: Successes::default(),
            test_share: None,
            anytime: AnytimeSettings::default(),
            mentions: Vec::new(),
            paper: PaperSettings::default(),
        }
    }
}

impl ScaleSetting {
    pub const NAMES: &[&str] = &["auto", "absolute", "relative"];

    pub fn named(name: &str) -> Self {
        match name {
            "absolute" => Self::Absolute,
            "relative" => Self::Relative,
            _ => Self::Auto,
        }
    }
}

impl AnalysisSettings {
    /// The valid values of `alpha`. The next two constants are those of `test_share` and of a
    /// margin.
    pub const ALPHA: Kind = Kind::Float(1e-9, 0.5);
    pub const TEST_SHARE: Kind = Kind::Float(0.0, 0.99);
    pub const MARGIN: Kind = Kind::Float(0.0, 1e18);

    /// The direction that the user has given a metric.
    pub fn direction(&self, metric: &str) -> Option<Direction> {
        let lists = [(&self.maximize, Direction::Higher), (&self.minimize, Direction::Lower)];
        let containing =
            lists.into_iter().find(|(names, _)| names.iter().any(|name| name == metric));
        containing.map(|(_, direction)| direction)
    }

    /// Sets `front`, and has its metrics compared. An error says what is wrong with the `names`.
    pub fn set_front(&mut self, names: Vec<String>) -> Result<(), &'static str> {
        let different = BTreeSet::from_iter(&names).len();
        if different < names.len() || !(2..=3).contains(&different) {
            return Err("a front has two or three different metrics");
        }
        let further =
            Vec::from_iter(names.iter().filter(|name| !self.metrics.contains(name)).cloned());
        self.metrics.extend(further);
        self.front = names;
        Ok(())
    }

    pub fn margin(&self, metric: &str) -> Option<f64> {
        self.margins.iter().find(|(name, _)| name == metric).map(|&(_, margin)| margin)
    }

    pub(super) fn parse(
        source: &ExperimentSource,
        table: &DeTable<'_>,
        problems: &[ProblemCell],
        origin: CellOrigin,
    ) -> Result<Self> {
        let keys = [
            "alpha",
            "metrics",
            "front",
            "baseline",
            "margin",
            "maximize",
            "minimize",
            "by_mean",
            "scale",
            "success",
            "test_share",
        ];
        source.check_keys(table, "in [analysis]", &[&keys[..], &AnytimeSettings::KEYS].concat())?;
        let anytime = AnytimeSettings::parse(source, table, problems)?;
        let mut parser = AnalysisParser::new(source, table, problems, anytime);
        if let Some(alpha) = source.setting(table, "alpha", &Self::ALPHA)?.and_then(|v| v.number())
        {
            parser.settings.alpha = alpha;
        }
        if let Some(scale) = source.setting(table, "scale", &Kind::Choice(ScaleSetting::NAMES))? {
            parser.settings.scale = ScaleSetting::named(&scale.to_string());
        }
        let test_share = source.setting(table, "test_share", &Self::TEST_SHARE)?;
        parser.settings.test_share = test_share.and_then(|share| share.number());
        parser.read_success()?;
        parser.read_directions()?;
        parser.read_metrics()?;
        parser.read_front()?;
        parser.read_by_mean()?;
        parser.read_margins()?;
        if origin == CellOrigin::Planned {
            parser.read_baseline(problems)?;
        }
        Ok(parser.settings)
    }
}

/// Reads the keys that name metrics or solvers.
struct AnalysisParser<'a> {
    source: &'a ExperimentSource,
    table: &'a DeTable<'a>,
    /// The metrics whose direction the problems decide.
    fixed_directions: BTreeSet<&'a str>,
    /// All metrics that are known before any trial: the problems', and those that every solver has.
    known: Vec<&'a str>,
    /// Whether any solver is a command or a Python function. What those will report is not known
    /// yet, so any name may be one of their metrics.
    has_commands: bool,
    settings: AnalysisSettings,
}

impl<'a> AnalysisParser<'a> {
    fn new(
        source: &'a ExperimentSource,
        table: &'a DeTable<'a>,
        problems: &'a [ProblemCell],
        anytime: AnytimeSettings,
    ) -> Self {
        let (mut fixed_directions, mut other_metrics) =
            (BTreeSet::new(), BTreeSet::from(["evaluations", "failed"]));
        for problem in problems {
            other_metrics.extend(anytime.derived_metrics(problem));
            fixed_directions.extend(problem.metrics.iter().map(|metric| metric.name.as_str()));
            if problem.has_target() {
                fixed_directions.extend(["success", "evaluations"]);
            }
        }
        let known = fixed_directions.union(&other_metrics).copied().collect();
        let has_commands = problems.iter().any(ProblemCell::has_commands);
        let settings = AnalysisSettings { anytime, ..AnalysisSettings::default() };
        Self { source, table, fixed_directions, known, has_commands, settings }
    }

    fn items(&self, key: &str) -> &'a [TomlItem<'a>] {
        self.table.get(key).map_or(&[], elements)
    }

    /// Notes that the table names the metric `name`, and refuses a name that no trial can have.
    fn mention(&mut self, name: &str, span: &SourceSpan, purpose: MentionPurpose) -> Result<()> {
        if !self.has_commands && !self.known.contains(&name) {
            let title = format!("no problem here has the metric `{name}`");
            let advice = match Meter::of_score(name) {
                Some(_) => NEEDS_OF_ANYTIME.to_owned(),
                None => suggest(name, &self.known),
            };
            return Err(self.source.error(span, &title, &advice));
        }
        let line = self.source.line(span);
        self.settings.mentions.push(MetricMention { name: name.to_owned(), line, purpose });
        Ok(())
    }

    fn read_success(&mut self) -> Result<()> {
        let mut names = Vec::new();
        for item in self.items("success") {
            let (kind, value) = (Kind::Choice(Successes::NAMES), self.source.scalar(item)?);
            names.push(self.source.accept("success", &kind, &value, &item.span())?.to_string());
        }
        if let Some(item) = self.table.get("success").filter(|_| names.is_empty()) {
            let advice = "name a status, or remove the key";
            return Err(self.source.error(&item.span(), "`success` is empty", advice));
        }
        self.settings.success = Successes::named(&names);
        Ok(())
    }

    fn read_directions(&mut self) -> Result<()> {
        for (key, direction) in [("maximize", Direction::Higher), ("minimize", Direction::Lower)] {
            for item in self.items(key) {
                let name = self.source.scalar(item)?.to_string();
                let refuse =
                    |title: String, advice| self.source.error(&item.span(), &title, advice);
                // Without commands, every metric is declared, and has its direction from there.
                if self.fixed_directions.contains(name.as_str()) || !self.has_commands {
                    return Err(refuse(
                        format!("the direction of `{name}` cannot be set here"),
                        "name a further metric of a command; for cost, set `maximize` in the \
                         problem",
                    ));
                } else if self.settings.direction(&name).is_some_and(|other| other != direction) {
                    return Err(refuse(
                        format!("`{name}` is under both `maximize` and `minimize`"),
                        "remove one",
                    ));
                }
                self.mention(&name, &item.span(), MentionPurpose::Describe)?;
                match direction {
                    Direction::Higher => self.settings.maximize.push(name),
                    Direction::Lower => self.settings.minimize.push(name),
                }
            }
        }
        Ok(())
    }

    fn read_metrics(&mut self) -> Result<()> {
        for item in self.items("metrics") {
            let name = self.source.scalar(item)?.to_string();
            self.mention(&name, &item.span(), MentionPurpose::Choose)?;
            self.settings.metrics.push(name);
        }
        match self.table.get("metrics") {
            Some(item) if self.settings.metrics.is_empty() => Err(self.source.error(
                &item.span(),
                "`metrics` is empty",
                "name one, or remove the key",
            )),
            _ => Ok(()),
        }
    }

    fn read_front(&mut self) -> Result<()> {
        let Some(list) = self.table.get("front") else { return Ok(()) };
        let mut names = Vec::new();
        for item in elements(list) {
            names.push(self.source.scalar(item)?.to_string());
            self.mention(&names[names.len() - 1], &item.span(), MentionPurpose::Choose)?;
        }
        let refuse =
            |why| self.source.error(&list.span(), why, "write `front = [\"loss\", \"latency\"]`");
        self.settings.set_front(names).map_err(refuse)
    }

    fn read_by_mean(&mut self) -> Result<()> {
        for item in self.items("by_mean") {
            let name = self.source.scalar(item)?.to_string();
            if FROM_ANY_TRIAL.contains(&name.as_str()) {
                let title = format!("`{name}` has tests of its own");
                return Err(self.source.error(&item.span(), &title, "remove it from `by_mean`"));
            }
            self.mention(&name, &item.span(), MentionPurpose::Describe)?;
            self.settings.by_mean.push(name);
        }
        Ok(())
    }

    fn read_margins(&mut self) -> Result<()> {
        let Some(item) = self.table.get("margin") else { return Ok(()) };
        let margins = self.source.table(item, "margin = { success = 0.05 }")?;
        for key in margins.keys() {
            let name: &str = key.get_ref();
            self.mention(name, &key.span(), MentionPurpose::Describe)?;
            let margin = self.source.setting(margins, name, &AnalysisSettings::MARGIN)?;
            let margin = margin.and_then(|margin| margin.number());
            self.settings.margins.extend(margin.map(|margin| (name.to_owned(), margin)));
        }
        Ok(())
    }

    fn read_baseline(&mut self, problems: &[ProblemCell]) -> Result<()> {
        let Some(item) = self.table.get("baseline") else { return Ok(()) };
        let label = self.source.scalar(item)?.to_string();
        let solvers = || problems.iter().flat_map(|problem| problem.solvers.iter());
        if !solvers().any(|solver| solver.label == label) {
            // A grid may be huge, so only its first labels are searched for a suggestion.
            let labels: Vec<&str> = solvers().take(1000).map(|s| s.label.as_str()).collect();
            let title = format!("no solver has the label `{label}`");
            return Err(self.source.error(&item.span(), &title, &suggest(&label, &labels)));
        }
        self.settings.baseline = Some(label);
        Ok(())
    }
}
