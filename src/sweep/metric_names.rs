//! Checks the metrics that an experiment file names against those that its commands report.
//!
//! What a command reports is often known only once it has run. So the check takes place as early as
//! it can: before the run, after the first repetition of every trial, and at the end. A misspelt
//! name is an error, but the trials stay stored, since no metric's name is part of their ids.

use std::collections::BTreeSet;

use super::publish::Published;
use crate::analysis::Analysis;
use crate::error::{Error, Result, suggest};
use crate::experiment::{MentionPurpose, MetricMention, NEEDS_OF_ANYTIME, Plan};
use crate::model::Meter;
use crate::model::metric::FROM_ANY_TRIAL;
use crate::runner::Controller;
use crate::store::Index;
use crate::text::warn;

/// The state of the check. The default has no names to check, and so never fails.
#[derive(Default)]
pub struct MetricNameCheck {
    file: String,
    /// The names in the experiment file that are not yet known to be metrics.
    unconfirmed: Vec<MetricMention>,
    /// The names that are known to be metrics.
    known: BTreeSet<String>,
    /// All names in the file. None of them is taken for a misspelling of another.
    named: BTreeSet<String>,
    stage: Stage,
}

/// How far the check during the run has come.
#[derive(Default, PartialEq)]
enum Stage {
    #[default]
    NotStarted,
    InFirstRound,
    Checked,
}

impl MetricNameCheck {
    /// Starts the check. It fails at once where every command's `patterns` or protocol say what the
    /// command can report.
    pub fn of(plan: &Plan) -> Result<Self> {
        let mut unconfirmed = plan.analysis.mentions.clone();
        unconfirmed.extend(plan.stop.as_ref().map(|stop| MetricMention {
            name: stop.metric.clone(),
            line: stop.line,
            purpose: MentionPurpose::Choose,
        }));
        let declared = plan.problems.iter().flat_map(|problem| problem.metrics.iter());
        if let Some(stop) = plan.stop.as_ref().filter(|stop| stop.metric == "failed") {
            let (file, line) = (&plan.source.name, stop.line);
            return Err(Error::Input(format!(
                "{file}, line {line}: [stop] cannot follow `failed`; name another metric"
            )));
        }
        let named = unconfirmed.iter().map(|mention| mention.name.clone()).collect();
        let mut names =
            Self { file: plan.source.name.clone(), unconfirmed, named, ..Self::default() };
        names.learn(FROM_ANY_TRIAL.map(str::to_owned));
        for problem in &plan.problems {
            let derived = plan.analysis.anytime.derived_metrics(problem);
            names.learn(derived.into_iter().map(str::to_owned));
        }
        names.learn(declared.map(|metric| metric.name.clone()));
        if !names.unconfirmed.is_empty() {
            let solvers = plan.problems.iter().flat_map(|problem| problem.solvers.iter());
            let reports: Option<Vec<_>> =
                solvers.map(|cell| cell.solver.further_metrics()).collect();
            if let Some(reports) = reports {
                names.learn(reports.into_iter().flatten());
                names.refuse_unconfirmed("no command reports", "")?;
            }
        }
        Ok(names)
    }

    fn learn(&mut self, names: impl IntoIterator<Item = String>) {
        self.known.extend(names);
        self.unconfirmed.retain(|mention| !self.known.contains(&mention.name));
    }

    /// Checks the names once each solver has run on each instance. A metric may come from only a
    /// few trials, so this stops the run only for a name that looks like a misspelling of a
    /// reported one. It does so only once: the same command, repeated, goes on to the end.
    fn check_first_round(&mut self, index: &Index<'_>) -> Result<()> {
        if self.unconfirmed.is_empty() || self.stage == Stage::Checked {
            return Ok(());
        }
        // Only the command that has run the first repetitions stops, so that repeating it gets
        // further.
        let began_here = self.stage == Stage::InFirstRound;
        if index.complete_rounds() == 0 {
            self.stage = Stage::InFirstRound;
            return Ok(());
        }
        self.stage = Stage::Checked;
        self.learn(index.extras.iter().cloned());
        let is_misspelt = |mention: &&MetricMention| {
            mention.purpose == MentionPurpose::Choose && self.meant(&mention.name).is_some()
        };
        if let Some(mention) = self.unconfirmed.iter().find(is_misspelt).filter(|_| began_here) {
            let go_on = "If only later trials report it, repeat the command.";
            return Err(self.error(mention, "no trial has reported", &format!("{KEPT} {go_on}")));
        }
        for MetricMention { name, line, .. } in &self.unconfirmed {
            warn(&format!("{}, line {line}: no trial has reported `{name}` so far", self.file));
        }
        Ok(())
    }

    /// Checks the names against `published` results, unless trials are missing or all have failed.
    pub fn check_results(&mut self, published: Published, plan: &Plan) -> Result<Published> {
        if published.missing == 0 && published.failed < published.stored {
            self.check_at_end(&published.reported)?;
            check_compared(plan, &published.analysis)?;
        }
        Ok(published)
    }

    /// Makes the last check, when all trials are done and have `reported` these further metrics.
    pub fn check_at_end(&mut self, reported: &BTreeSet<String>) -> Result<()> {
        for name in FROM_ANY_TRIAL.into_iter().filter(|&name| self.named.contains(name)) {
            if reported.contains(&format!("reported_{name}")) {
                warn(&format!(
                    "{}: `{name}` comes from a trial's status; the number that a command reports \
                     under that name is `reported_{name}`",
                    self.file
                ));
            }
        }
        self.learn(reported.iter().cloned());
        self.refuse_unconfirmed("no trial has reported", KEPT)
    }

    /// Fails on a name that is still unknown. If the file merely describes that metric, as by
    /// giving its direction, it may be meant for other commands, and gets only a warning.
    fn refuse_unconfirmed(&mut self, finding: &str, addition: &str) -> Result<()> {
        // A name that chooses what is compared must exist.
        let is_wrong = |mention: &&MetricMention| {
            mention.purpose == MentionPurpose::Choose || self.meant(&mention.name).is_some()
        };
        if let Some(mention) = self.unconfirmed.iter().find(is_wrong) {
            return Err(self.error(mention, finding, addition));
        }
        // `check_first_round` has warned of these names already, if it has run.
        for MetricMention { name, line, .. } in
            self.unconfirmed.drain(..).filter(|_| self.stage != Stage::Checked)
        {
            warn(&format!("{}, line {line}: {finding} `{name}`", self.file));
        }
        Ok(())
    }

    /// The known metric that `name` probably means: one that is spelt nearly alike, or one that a
    /// command reports as `name` and that is stored as `reported_NAME` to avoid a clash.
    fn meant(&self, name: &str) -> Option<&String> {
        // Short names are easily alike by chance, so they may differ less, and the shortest not at
        // all.
        let most_edits = if name.chars().count() < 8 { 1 } else { 2 };
        // Names such as `top1` and `top5` differ on purpose.
        let digits = |name: &str| name.replace(|c: char| !c.is_ascii_digit(), "");
        self.known.difference(&self.named).find(|known| {
            let distance = strsim::osa_distance(&name.to_lowercase(), &known.to_lowercase());
            let is_misspelt =
                name.len() > 3 && distance <= most_edits && digits(name) == digits(known);
            is_misspelt || known.strip_prefix("reported_") == Some(name)
        })
    }

    fn error(
        &self,
        MetricMention { name, line, .. }: &MetricMention,
        finding: &str,
        addition: &str,
    ) -> Error {
        let advice = match self.meant(name) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if Meter::of_score(name).is_some() => NEEDS_OF_ANYTIME.to_owned(),
            None => suggest(name, &self.known.iter().collect::<Vec<_>>()),
        };
        Error::Input(format!(
            "{}, line {line}: {finding} a metric `{name}`; {advice}{addition}",
            self.file
        ))
    }
}

impl Controller<'_> for MetricNameCheck {
    fn poll(&mut self, index: &mut Index<'_>) -> Result<Option<Vec<usize>>> {
        self.check_first_round(index).map(|()| None)
    }
}

const KEPT: &str = "\nThe trials are kept, and will be reused once the name is corrected.";

/// Refuses finished results in which no problem has a value of any metric that the file chose.
fn check_compared(plan: &Plan, analysis: &Analysis) -> Result<()> {
    let problems = &analysis.problems;
    let reported = problems.iter().flat_map(|problem| {
        problem.data.metrics(&[]).into_iter().map(|id| problem.data.metric_name(id))
    });
    let reported: BTreeSet<&str> = reported.collect();
    // Where nothing at all is reported, the trials have failed, which is said already.
    if reported.is_empty() || problems.iter().any(|problem| !problem.metrics.is_empty()) {
        return Ok(());
    }
    let key = if plan.stop.is_some() { "`metric` in [stop]" } else { "`metrics` in [analysis]" };
    Err(Error::Input(format!(
        "{}: no trial has a value of `{}`; set {key} to one of: {}{KEPT}",
        plan.source.name,
        analysis.settings.metrics.join("` or `"),
        Vec::from_iter(reported).join(", ")
    )))
}

/// The error of a stopping rule whose metric has no value in any trial.
pub fn no_value_to_stop_on(index: &Index<'_>) -> Error {
    let stop = index.plan.stop.as_ref().expect("only a plan with [stop] runs in rounds");
    let advice = match Vec::from_iter(&index.extras)[..] {
        [] => "set `metric` in [stop] to one that the trials have".to_owned(),
        ref reported => format!("set `metric` in [stop]; {}", suggest(&stop.metric, reported)),
    };
    Error::Input(format!(
        "{}, line {}: no trial has a value of `{}` to stop on; {advice}{KEPT}",
        index.plan.source.name, stop.line, stop.metric
    ))
}
