//! The `plan` command, which shows what `run` would do with an experiment, and changes nothing.
//!
//! It prints a row for each cell (a solver with fixed parameters, on one problem), the files on
//! which the trials depend, and how many trials are done or still to run. A *series* is the
//! repetitions of one cell on one instance. A *slot* is a trial's position in the plan, by which
//! the index of the results directory tells whether that trial is stored.

use std::collections::{BTreeSet, HashSet};

use clap::Args;

use super::Exit;
use super::run::{ExperimentArgs, Purpose};
use crate::analysis::adaptive::Follower;
use crate::error::Result;
use crate::experiment::{ExperimentDraft, Plan, Series};
use crate::model::BestKnown;
use crate::observed::{InputKind, ObservedInput};
use crate::registry::Registry;
use crate::report::{ReportColumn, ReportTable, TableMarkup};
use crate::sorting::StableSort;
use crate::store::{Index, Manifest, Store};
use crate::sweep::{Edits, MetricNameCheck, reuse, upgrades};
use crate::text::{grouped, plural, print, printable, warn};

/// The most cells, and the most files in each list, that are printed without `--all`.
const CELLS_LISTED: usize = 2_000;
const FILES_LISTED: usize = 40;

#[derive(Args)]
pub struct PlanArgs {
    #[command(flatten)]
    experiment: ExperimentArgs,
    /// List every solver configuration and input file, however many there are
    #[arg(long)]
    all: bool,
    /// Count as done the trials from before an edit that `run --keep` would reuse
    #[arg(long)]
    keep: bool,
}

/// The trials of a series, and how many of them are done.
struct TrialCounts {
    trials: usize,
    done: usize,
}

impl PlanArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let (draft, folder) = self.experiment.open(Purpose::Sweep, registry)?;
        let plan = match draft.plan(registry) {
            Ok(plan) => plan,
            Err(error) => return self.show_search(&draft, registry).ok_or(error)?,
        };
        plan.warnings.iter().for_each(|warning| warn(warning));
        // This fails if the experiment names a metric that no trial can report.
        MetricNameCheck::of(&plan)?;
        let store = Store::at(&folder);
        let manifest = Manifest::read(&folder)?;
        let mut index = store.current_index(&plan)?;
        if let Some(manifest) = manifest {
            store.warn_of_loss(&manifest, &index);
            upgrades::warn_of_upgrade(&manifest, &index);
            reuse::warn_of_other_experiment(&store, &manifest, &index);
        }
        let edits = if self.keep { Edits::Keep } else { Edits::RunAgain };
        let reuse = reuse::preview(&store, &index, registry, edits)?;
        // Stored trials that a stopping rule does not use are not counted.
        Follower::restrict(&mut index)?;
        let uncorrected = upgrades::Uncorrected::among(&index);
        // A stored trial runs again if it lacks the curves that are now asked for, or exact values.
        let runs_again =
            |slot: &usize| index.lacks_curves(*slot) || uncorrected.to_redo.contains(slot);
        // Adopted trials are those from before an edit that `run` would take over.
        let is_done =
            |slot: &usize| (index.has(*slot) && !runs_again(slot)) || reuse.adopted.contains(slot);

        let table = self.cell_table(&plan, |series| {
            let slots = index.slots_of(series);
            TrialCounts { trials: slots.len(), done: slots.filter(is_done).count() }
        });
        let mut text = table.render(TableMarkup::Text) + &self.tracked_files(&plan);
        text += &self.observed_inputs(&index);
        text.extend(plan.secrets.notice().map(|notice| notice + "\n"));
        text.extend(reuse.explanations.iter().map(|explanation| format!("{explanation}\n")));
        text.extend(upgrades::note_on_unrecorded_inputs(&index).map(|note| note + "\n"));
        text.extend(uncorrected.note().map(|note| note + "\n"));
        text += &format!(
            "{}, {} trials: {} done in {}, {} to run\n",
            plural(plan.cell_count(), "cell"),
            index.slots(),
            (0..index.slots()).filter(is_done).count(),
            folder.display(),
            index.missing().saturating_sub(reuse.adopted.len())
                + (0..index.slots()).filter(runs_again).count()
        );
        print(&printable(&text)).map(|()| Exit::Done)
    }

    /// Describes an experiment that has `[tune]` and no list of cells, as its ranges are there to be
    /// searched. Returns `None` for any other.
    fn show_search(&self, draft: &ExperimentDraft, registry: &Registry) -> Option<Result<Exit>> {
        let root = draft.source.parse().ok().filter(|root| root.contains_key("tune"))?;
        let plan = draft.tuning_space(&root, registry).ok()?.plan;
        plan.warnings.iter().for_each(|warning| warn(warning));
        let verdict = "is valid for `trialgrid tune`, which chooses its trials as it goes";
        let text = format!("{}{} {verdict}\n", self.tracked_files(&plan), plan.source.name);
        Some(print(&printable(&text)).map(|()| Exit::Done))
    }

    /// Returns how many items of a list to print.
    fn limit(&self, default_limit: usize) -> usize {
        if self.all { usize::MAX } else { default_limit }
    }

    /// Makes a table with a row for each cell, which sums `count` over its series.
    fn cell_table(&self, plan: &Plan, count: impl Fn(Series<'_>) -> TrialCounts) -> ReportTable {
        let cells = plan
            .problems
            .iter()
            .flat_map(|problem| problem.solvers.iter().map(move |solver| (problem, solver)));
        let mut rows = Vec::new();
        for (problem, solver) in cells.take(self.limit(CELLS_LISTED)) {
            let (mut trials, mut done) = (0, 0);
            for counts in problem.series(solver).map(&count) {
                trials += counts.trials;
                done += counts.done;
            }
            let numbers = [problem.instances.len(), trials, done].map(|count| count.to_string());
            rows.push(
                [problem.label.clone(), solver.label.clone()].into_iter().chain(numbers).collect(),
            );
        }
        let columns = vec![
            ReportColumn::text("problem"),
            ReportColumn::text("solver"),
            ReportColumn::number("instances"),
            ReportColumn::number("trials"),
            ReportColumn::number("done"),
        ];
        let title = format!("{}, seed {}", plan.source.name, plan.seed);
        let mut table = ReportTable::new(title, columns, rows);
        if let more @ 1.. = plan.cell_count() - table.rows.len() {
            table.footnote = format!("and {} more cells; --all lists them", grouped(more as u64));
        }
        table
    }

    /// Lists the files that are known before any trial runs, and whose content is part of the
    /// trials' ids.
    fn tracked_files(&self, plan: &Plan) -> String {
        // Tables of best known values are left out, as a change to one alone makes no new trials.
        let tables = plan.problems.iter().filter_map(|problem| problem.params.file(BestKnown::KEY));
        let tables: HashSet<&String> = tables.map(|file| &file.name).collect();
        let mut files: Vec<_> =
            plan.inputs.iter().filter(|file| !tables.contains(&file.name)).collect();
        // A long list of instances must not crowd out the few files that a command names.
        let matched: HashSet<&String> = plan.listing.globs.values().flatten().collect();
        files.dedup_by(|a, b| a.name == b.name);
        files.stable_sort_by_key(|file| matched.contains(&file.name));
        let names = files.iter().map(|file| file.shown()).collect();
        self.list("tracked files, whose change makes new trials", names)
    }

    /// Lists the inputs that the stored trials were seen to read as they ran. The inputs in the
    /// user's project come first, and files that a trial looked for but did not find are left out.
    fn observed_inputs(&self, index: &Index<'_>) -> String {
        let is_shown = |input: &&ObservedInput| {
            input.digest.is_some()
                && !matches!(
                    input.kind,
                    InputKind::Program | InputKind::Interpreter | InputKind::InstanceName
                )
        };
        let inputs = index.observed_inputs().filter(is_shown);
        let names: BTreeSet<_> =
            inputs.map(|input| (!input.is_of_project(), input.shown())).collect();
        let heading =
            "further inputs of the stored trials, whose change reruns those that used them";
        self.list(heading, names.into_iter().map(|(_, name)| name).collect())
    }

    /// Formats `names` under a heading, or gives an empty text if there are none.
    fn list(&self, heading: &str, names: Vec<String>) -> String {
        if names.is_empty() {
            return String::new();
        }
        let shown = names.len().min(self.limit(FILES_LISTED));
        let mut text = format!("{heading}:\n");
        text.extend(names[..shown].iter().map(|name| format!("  {name}\n")));
        if let more @ 1.. = names.len() - shown {
            text += &format!("  and {} more; --all lists them\n", grouped(more as u64));
        }
        text
    }
}
