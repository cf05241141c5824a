//! The commands that work on a results directory.

use std::path::{Path, PathBuf};

use clap::Args;

use super::flags::positive;
use super::output::Tables;
use super::show::show;
use super::{Exit, interrupt_flag};
use crate::analysis::adaptive::Follower;
use crate::analysis::{Breadth, REVISION, analyse, gather, gather_with, metrics_of};
use crate::error::{Error, Result};
use crate::experiment::{Plan, Series, TrialId};
use crate::model::Params;
use crate::model::metric::Field;
use crate::registry::Registry;
use crate::report::ioh::{self, Exported};
use crate::report::{self, Author, Format, Table};
use crate::runner::verify;
use crate::store::{Columns, Index, Record, Store};
use crate::sweep::{publish, used_trials};
use crate::text::{plural, print, printable, say, warn};

#[derive(Args)]
pub struct Report {
    /// A results directory
    dir: PathBuf,
}

impl Report {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let (store, manifest, plan) = Store::edit(&self.dir, registry)?;
        let index = store.index(&plan)?;
        store.refuse_loss(&manifest, &index)?;
        index.warn_of_damage();
        show(&publish(&store, index, manifest)?, &self.dir).map(|_| Exit::Done)
    }
}

#[derive(Args)]
pub struct Verify {
    /// A results directory
    dir: PathBuf,
    /// Run only this many trials again; trials.csv is still checked in full
    #[arg(long, value_name = "N", value_parser = positive())]
    sample: Option<u32>,
    #[command(flatten)]
    commands: Commands,
}

/// A directory may be anybody's, so its commands run only by leave.
#[derive(Args)]
struct Commands {
    /// Run the experiment's commands too, if their programs and files have the stored digests
    #[arg(long)]
    run_commands: bool,
    /// Where those files are now [default: the folder that the experiment file was in]
    #[arg(long, value_name = "DIR", requires = "run_commands")]
    files: Option<PathBuf>,
}

impl Commands {
    /// Why the plan's commands may not run, if so.
    fn refusal(&self, plan: &Plan) -> Option<String> {
        match self.run_commands {
            true => plan.check_outside_files().err(),
            false => Some("commands run only with --run-commands".to_owned()),
        }
    }
}

impl Verify {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let store = Store::at(&self.dir);
        let (manifest, plan) = store.load_beside(self.commands.files.as_deref(), registry)?;
        if !manifest.reported {
            let dir = self.dir.display();
            return Err(Error::Input(format!(
                "the last run in {dir} did not finish writing; resume it, or run `trialgrid \
                 report` first"
            )));
        }
        let index = used_trials(&store, &manifest, &plan)?;
        if manifest.stored.is_some_and(|reported| reported < index.done() as u64) {
            return Err(Error::Input(format!(
                "{} has gained trials since its files were written; run `trialgrid report` first",
                self.dir.display()
            )));
        }
        index.warn_of_damage();
        let table_remark = verify::check_table(&index, &self.dir.join("trials.csv"))?;
        if !manifest.partial && index.missing() > 0 {
            let missing = plural(index.missing(), "trial");
            return Err(Error::Failed(format!(
                "the manifest says that all trials are done, but the store lacks {missing}"
            )));
        }
        let (author, breadth) = match manifest.analysis_revision {
            REVISION => (Author::ThisAnalysis, Breadth::Limited),
            _ => (Author::OtherAnalysis, Breadth::Unlimited),
        };
        let analysis = analyse(gather_with(breadth, &index, |_, _| Ok(()))?);
        let remarks = report::check(&analysis, &self.dir, author)?;
        let remarks: Vec<String> = table_remark.into_iter().chain(remarks).collect();
        for remark in &remarks {
            print(&printable(&format!("note: {remark}\n")))?;
        }
        let files = if remarks.is_empty() { "the CSV files" } else { "the rest of the CSV files" };
        let sample = self.sample.map(|sample| sample as usize);
        let refusal = self.commands.refusal(&plan);
        let eligible = |slot| refusal.is_none() || !index.trial(slot).0.solver.traits.external;
        let Some(checked) = verify::check_trials(&index, eligible, sample, &*interrupt_flag()?)?
        else {
            return Ok(Exit::Interrupted);
        };
        let skipped = (0..index.slots()).filter(|&slot| index.has(slot) && !eligible(slot)).count();
        if let Some(why) = refusal.as_ref().filter(|_| skipped > 0) {
            print(&printable(&format!("not verified: {} ({why})\n", plural(skipped, "trial"))))?;
            if self.commands.run_commands {
                return Ok(Exit::Failed);
            }
        }
        if checked == 0 {
            return print(&format!("{files} match the store, but no trial ran again\n"))
                .map(|()| Exit::Done);
        }
        let partial = if manifest.partial { "; the results are partial" } else { "" };
        print(&format!(
            "verified: {checked} of {} ran again with the same result, and {files} match \
             the store{partial}\n",
            plural(index.done(), "trial")
        ))?;
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub struct Replay {
    /// A results directory
    dir: PathBuf,
    /// An id from the `trial` column of trials.csv
    trial: String,
    #[command(flatten)]
    commands: Commands,
}

/// The stored trial with the id `text`.
pub fn find<'a>(index: &Index<'a>, text: &str, dir: &Path) -> Result<(Series<'a>, Record)> {
    let id = TrialId::parse(text);
    let slot = (0..index.slots()).find(|&slot| {
        let (series, repetition) = index.trial(slot);
        Some(series.id(repetition)) == id
    });
    let record = slot.map(|slot| index.reader().get(slot)).transpose()?.flatten();
    slot.map(|slot| index.trial(slot).0).zip(record).ok_or_else(|| {
        Error::Input(format!(
            "{} has no trial `{text}`; take an id from the first column of its trials.csv",
            dir.display()
        ))
    })
}

impl Replay {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let store = Store::at(&self.dir);
        let (_, plan) = store.load_beside(self.commands.files.as_deref(), registry)?;
        let index = store.index(&plan)?;
        let (series, stored) = find(&index, &self.trial, &self.dir)?;
        print(&details(series, &stored))?;
        if let Some(why) = self.commands.refusal(&plan).filter(|_| series.solver.traits.external) {
            warn(&format!("not verified: {why}"));
            return Ok(if self.commands.run_commands { Exit::Failed } else { Exit::Done });
        }
        let Some(fresh) = verify::rerun(series, &stored, &*interrupt_flag()?) else {
            return Ok(Exit::Interrupted);
        };
        match verify::difference(&Columns::of(&index), series, &stored, fresh) {
            Some(how) => Err(Error::Failed(format!("trial {} differs: {how}", self.trial))),
            None => {
                say("running it again gave the same result");
                Ok(Exit::Done)
            }
        }
    }
}

fn details(series: Series<'_>, record: &Record) -> String {
    let Record { repetition, outcome, .. } = record;
    let params = |params: &Params| {
        params.iter().map(|(key, value)| format!("{key} = {value}")).collect::<Vec<_>>().join(", ")
    };
    let mut facts = vec![
        ("problem", params(&series.problem.params)),
        ("solver", params(&series.solver.params)),
        ("seed", series.seed(*repetition).to_string()),
        ("status", outcome.status.name().to_owned()),
    ];
    facts.extend(outcome.evaluations.map(|count| ("evaluations", count.to_string())));
    let mut metrics = Vec::new();
    for metric in metrics_of(series.problem, outcome.extras.iter().map(|extra| &extra.0)) {
        let value = Field::of(&metric.name, &series.problem.metrics).read(outcome);
        metrics.extend((!value.is_nan()).then_some((metric.name, value)));
    }
    facts.extend(metrics.iter().map(|(name, value)| (name.as_str(), value.to_string())));
    facts.extend([("error", outcome.error.clone()), ("solution", outcome.solution.clone())]);
    let mut text = format!("trial {}\n", series.describe(*repetition));
    text.extend(
        facts
            .iter()
            .filter(|fact| !fact.1.is_empty())
            .map(|(name, fact)| format!("  {name:<15} {fact}\n")),
    );
    if !outcome.trace.is_empty() {
        let rows =
            outcome.trace.iter().map(|(at, cost)| vec![at.to_string(), cost.to_string()]).collect();
        text += &Table::new("trace".to_owned(), &[("evaluation", true), ("cost", true)], rows)
            .render(Format::Text);
    }
    printable(&text) + &series.instance.problem.draw_as_text(&outcome.solution).unwrap_or_default()
}

#[derive(Args)]
pub struct Export {
    /// A results directory
    dir: PathBuf,
    /// Write IOHprofiler files into this directory
    #[arg(long, value_name = "OUT", required_unless_present_any = ["markdown", "latex"])]
    ioh: Option<PathBuf>,
    #[command(flatten)]
    tables: Tables,
}

impl Export {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let store = Store::at(&self.dir);
        let (manifest, plan) = store.load(registry)?;
        self.tables.check(&plan.inputs.iter().map(|file| file.path.clone()).collect::<Vec<_>>())?;
        let mut index = store.index(&plan)?;
        store.refuse_loss(&manifest, &index)?;
        Follower::restrict(&mut index)?;
        if let Some(folder) = &self.ioh {
            let Exported { written, without_cost, uncounted } = ioh::export(&index, folder)?;
            say(&format!("wrote {} to {}", plural(written, "run"), folder.display()));
            if without_cost > 0 {
                warn(&format!(
                    "left out {} without a cost, which the format cannot hold",
                    plural(without_cost, "trial")
                ));
            }
            if uncounted > 0 {
                warn(&format!(
                    "{} reported no `evaluations`; each is taken to have spent its whole budget, \
                     or one evaluation if it has none",
                    plural(uncounted, "trial")
                ));
            }
        }
        if self.tables.wanted().next().is_some() {
            self.tables.write(&analyse(gather(&index, |_, _| Ok(()))?))?;
        }
        Ok(Exit::Done)
    }
}
