//! The `[analysis]` table.

use toml::de::DeTable;

use super::plan::ProblemCell;
use super::source::{Source, elements};
use crate::error::{Result, suggest};
use crate::model::Kind;

#[derive(Clone, Debug, serde::Serialize)]
pub struct Settings {
    /// The chance of any false verdict on one problem.
    pub alpha: f64,
    /// The metrics to compare; empty for each problem's own choice.
    pub metrics: Vec<String>,
    /// The label of the solver that all others are compared with.
    pub baseline: Option<String>,
    /// Differences too small to matter, by metric.
    pub margins: Vec<(String, f64)>,
    /// The metrics of commands for which more is better.
    pub maximize: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            alpha: 0.05,
            metrics: Vec::new(),
            baseline: None,
            margins: Vec::new(),
            maximize: Vec::new(),
        }
    }
}

impl Settings {
    pub const ALPHA: Kind = Kind::Float(1e-9, 0.5);
    pub const MARGIN: Kind = Kind::Float(0.0, 1e18);

    pub(super) fn parse(
        source: &Source,
        table: &DeTable<'_>,
        problems: &[ProblemCell],
    ) -> Result<Self> {
        source.check_keys(
            table,
            "in [analysis]",
            &["alpha", "metrics", "baseline", "margin", "maximize"],
        )?;
        let mut settings = Self::default();
        if let Some(alpha) = source.setting(table, "alpha", &Self::ALPHA)?.and_then(|v| v.number())
        {
            settings.alpha = alpha;
        }
        let mut known = vec!["cost"];
        for problem in problems {
            let solvable = problem.instances.iter().any(|instance| instance.problem.has_target());
            known.extend(solvable.then_some(["success", "evaluations"]).into_iter().flatten());
            known.extend(problem.metrics);
        }
        // What a command will report is not known yet, so any name may be one of its metrics.
        let mut named = Vec::new();
        if problems
            .iter()
            .flat_map(|problem| problem.solvers.iter())
            .any(|solver| solver.traits.external)
        {
            let listed = ["metrics", "maximize"]
                .into_iter()
                .filter_map(|key| table.get(key))
                .flat_map(elements);
            named.extend(listed.filter_map(|item| item.get_ref().as_str()));
            let margins = table.get("margin").and_then(|item| item.get_ref().as_table());
            named.extend(
                margins.into_iter().flat_map(|margins| margins.keys()).map(|key| &**key.get_ref()),
            );
        }
        for item in table.get("maximize").map_or(&[][..], elements) {
            let name = source.scalar(item)?.to_string();
            if known.contains(&name.as_str()) || !named.contains(&name.as_str()) {
                let advice =
                    "name a further metric of a command; for cost, set `maximize` in the problem";
                return Err(source.error(
                    &item.span(),
                    &format!("`{name}` cannot be maximised here"),
                    advice,
                ));
            }
            settings.maximize.push(name);
        }
        known.extend(named);
        known.sort_unstable();
        known.dedup();
        for item in table.get("metrics").map_or(&[][..], elements) {
            let name = source.scalar(item)?.to_string();
            if !known.contains(&name.as_str()) {
                let title = format!("no problem here has the metric `{name}`");
                return Err(source.error(&item.span(), &title, &suggest(&name, &known)));
            }
            settings.metrics.push(name);
        }
        if let Some(item) = table.get("metrics").filter(|_| settings.metrics.is_empty()) {
            return Err(source.error(
                &item.span(),
                "`metrics` is empty",
                "name one, or remove the key",
            ));
        }
        if let Some(item) = table.get("margin") {
            let margins = source.table(item, "margin = { success = 0.05 }")?;
            source.check_keys(margins, "among the margins", &known)?;
            for metric in known {
                let margin =
                    source.setting(margins, metric, &Self::MARGIN)?.and_then(|v| v.number());
                settings.margins.extend(margin.map(|margin| (metric.to_owned(), margin)));
            }
        }
        if let Some(item) = table.get("baseline") {
            let label = source.scalar(item)?.to_string();
            let solvers = || problems.iter().flat_map(|problem| problem.solvers.iter());
            if !solvers().any(|solver| solver.label == label) {
                let labels: Vec<&str> = solvers().take(1000).map(|s| s.label.as_str()).collect();
                let title = format!("no solver has the label `{label}`");
                return Err(source.error(&item.span(), &title, &suggest(&label, &labels)));
            }
            settings.baseline = Some(label);
        }
        Ok(settings)
    }
}
