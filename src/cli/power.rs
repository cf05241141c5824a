//! The `power` command, which estimates the sample size needed to detect a difference.
//!
//! It works either from two success rates, or from the results directory of a pilot (a small first
//! run). For a pilot it prints a row for each pair of solvers and each metric that are compared.

use std::path::{Path, PathBuf};

use clap::Args;

use super::Exit;
use super::flags::{number, positive};
use crate::analysis::{analyse, gather};
use crate::error::{Error, Result};
use crate::experiment::AnalysisSettings;
use crate::model::Kind;
use crate::registry::Registry;
use crate::report::{ReportColumn, ReportTable, TableMarkup, rounded};
use crate::stats::power::trials_for_rates;
use crate::store::Store;
use crate::sweep::used_trials;
use crate::text::{print, printable};

#[derive(Args)]
#[command(after_help = "Examples:
  trialgrid power --rates 0.5 0.6
  trialgrid power results/pilot --metric success --difference 0.05")]
pub struct PowerArgs {
    /// The results directory of a pilot run, from which the variance is estimated
    #[arg(required_unless_present = "rates", conflicts_with = "rates")]
    dir: Option<PathBuf>,
    /// The two success rates to tell apart
    #[arg(long, num_args = 2, value_names = ["A", "B"])]
    #[arg(value_parser = number(Kind::Float(0.0, 1.0)))]
    rates: Vec<f64>,
    /// The chance of finding the difference
    #[arg(long, default_value_t = 0.8, value_parser = number(Kind::Float(0.5, 0.9999)))]
    power: f64,
    /// The significance level, for --rates; with a pilot run, its experiment's alpha is used
    #[arg(long, default_value_t = AnalysisSettings::default().alpha, conflicts_with = "dir")]
    #[arg(value_parser = number(AnalysisSettings::ALPHA))]
    alpha: f64,
    /// The number of comparisons to correct for, with --rates: pairs of solvers times metrics
    #[arg(long, default_value_t = 1, conflicts_with = "dir", value_parser = positive())]
    comparisons: u32,
    /// Only this metric of the pilot
    #[arg(long, requires = "dir")]
    metric: Option<String>,
    /// The difference to find [default: the one that the pilot saw]
    #[arg(long, requires = "metric", value_parser = number(Kind::Float(1e-18, 1e18)))]
    difference: Option<f64>,
}

impl PowerArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        match &self.dir {
            Some(dir) => self.estimate_from_pilot(dir, registry),
            None => self.estimate_from_rates(),
        }
    }

    fn estimate_from_rates(&self) -> Result<Exit> {
        // Dividing the level by the number of comparisons is Bonferroni's correction.
        let trials = trials_for_rates(
            [self.rates[0], self.rates[1]],
            self.alpha / f64::from(self.comparisons),
            self.power,
        );
        if !trials.is_finite() {
            return Err(Error::Input(
                "equal rates cannot be told apart; give two different ones".into(),
            ));
        }
        print(&format!("{trials} trials for each solver\n")).map(|()| Exit::Done)
    }

    fn estimate_from_pilot(&self, dir: &Path, registry: &Registry) -> Result<Exit> {
        let store = Store::at(dir);
        let (manifest, plan) = store.load(registry)?;
        let index = used_trials(&store, &manifest, &plan)?;
        let mut rows = Vec::new();
        for problem in analyse(gather(&index, &manifest)?).problems {
            for comparison in &problem.family.comparisons {
                let metric = problem.data.metric_name(comparison.metric);
                if self.metric.as_ref().is_some_and(|wanted| wanted != metric) {
                    continue;
                }
                let needed = problem.sample_size(
                    comparison,
                    self.difference,
                    plan.analysis.alpha,
                    self.power,
                );
                let [a, b] =
                    [comparison.a, comparison.b].map(|cell| problem.data.cells[cell].label.clone());
                let difference = self.difference.unwrap_or(comparison.contrast.difference.value);
                let needed = needed
                    .map_or("no spread or difference to go by".to_owned(), |needed| {
                        format!("{} {}s", needed.total.max(2.0), needed.noun)
                    });
                rows.push(vec![
                    problem.data.label.clone(),
                    metric.to_owned(),
                    a,
                    b,
                    rounded(difference, 3),
                    needed,
                ]);
            }
        }
        if rows.is_empty() {
            return Err(Error::Input(format!(
                "{} has no such comparisons; check --metric, and that two solvers have finished",
                dir.display()
            )));
        }
        let columns = vec![
            ReportColumn::text("problem"),
            ReportColumn::text("metric"),
            ReportColumn::text("a"),
            ReportColumn::text("b"),
            ReportColumn::number("difference"),
            ReportColumn::number("needed for each"),
        ];
        let mut table = ReportTable::new(
            format!("For a power of {}, after the correction", self.power),
            columns,
            rows,
        );
        table.footnote =
            "These are rough, and a pilot's own differences tend to be too large.".to_owned();
        print(&printable(&table.render(TableMarkup::Text))).map(|()| Exit::Done)
    }
}
