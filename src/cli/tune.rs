//! The command `tune`: chooses the method, runs the tuning, and prints the confirmation's findings.
//!
//! A *plain grid* has only lists of values, and few enough *cells* (combinations of them) to plan
//! them all. Unless the user names a method, it is tuned by successive halving if that can do what
//! the experiment asks, and the budget has a trial for each cell. Any other space is searched with
//! a statistical model. `sweep::tune` has both methods.

use std::path::Path;

use clap::Args;

use super::cluster::BackendFlags;
use super::paper::PaperFlag;
use super::removal::preview_fresh;
use super::run::{ExperimentArgs, Purpose, RerunFlags, interrupted};
use super::show::show_with;
use super::{Exit, interrupt_flag};
use crate::error::{Error, Result};
use crate::experiment::{ExperimentDraft, Plan, TuningBudget, TuningFlags, TuningMethod};
use crate::registry::Registry;
use crate::report::{self, against_default};
use crate::runner::slurm::SubmitMode;
use crate::sweep::tune::{self, Halving, Tuned, WinnerAndDefault};
use crate::sweep::{RACE, RunOptions};
use crate::text::shell_word;
use crate::text::{say, warn};

#[derive(Args)]
#[command(after_help = "Examples:
  trialgrid tune space.toml --budget 2000
  trialgrid tune space.toml --budget 2h --slurm")]
pub struct TuneArgs {
    #[command(flatten)]
    experiment: ExperimentArgs,
    #[command(flatten)]
    rerun: RerunFlags,
    /// The total number of trials, with those that confirm the winners, or a CPU time such as 90s,
    /// 10m or 2h [default: 1000; for halving, a tenth of the full grid]
    #[arg(long, value_name = "TRIALS|TIME")]
    budget: Option<TuningBudget>,
    /// `model` learns where to look, and `halving` races all cells of a grid [default: halving for
    /// a plain grid, if the budget has a trial for each cell]
    #[arg(long, value_parser = TuningMethod::NAMES.to_vec())]
    method: Option<String>,
    #[command(flatten)]
    paper: PaperFlag,
    #[command(flatten, next_help_heading = "Clusters")]
    backend: BackendFlags,
}

impl TuneArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        self.paper.check()?;
        let flags = TuningFlags {
            budget: self.budget.map(|budget| budget.to_string()),
            method: self.method.clone(),
        };
        let (draft, folder) = self.experiment.open(Purpose::Tuning, registry)?;
        let draft = draft.tuned_with(flags);
        let outline = draft.outline(registry)?;
        let budget = self.budget.or(outline.tuning.budget);
        let method = self.method.as_deref().map(TuningMethod::named).or(outline.tuning.method);
        if method.map_or(outline.is_plain_grid, |asked| asked == TuningMethod::Halving)
            && let Some(halving) = halving(&draft, budget, method, registry)?
        {
            return self.run_method(&halving.plan, &folder, registry, |options| {
                halving.tune(&folder, options)
            });
        }
        let budget = budget.or(outline.tuning.steps.is_none().then_some(tune::DEFAULT_BUDGET));
        let root = draft.source.parse()?;
        let spaces = draft.tuning_space(&root, registry)?;
        // A tuning uses up its spaces, so one that has to start again makes them anew.
        let (plan, mut first_spaces) = (spaces.plan.clone(), Some(spaces));
        self.run_method(&plan, &folder, registry, |options| {
            let spaces =
                first_spaces.take().map_or_else(|| draft.tuning_space(&root, registry), Ok)?;
            tune::with_model(spaces, &folder, budget, options)
        })
    }

    /// Does what comes before and after `tune`, whatever its method.
    fn run_method(
        &self,
        plan: &Plan,
        folder: &Path,
        registry: &Registry,
        mut tune: impl FnMut(&RunOptions<'_>) -> Result<Option<Tuned>>,
    ) -> Result<Exit> {
        plan.warnings.iter().for_each(|warning| warn(warning));
        self.experiment.origin().refuse_replacing(plan, folder, &[tune::WINNERS_FILE])?;
        if self.rerun.dry_run {
            return preview_fresh(plan, &[folder.join(RACE), folder.to_owned()]);
        }
        let (interrupt, mode) = (interrupt_flag()?, SubmitMode::Wait);
        let mut options = self.rerun.options(plan, &self.backend, mode, registry, &interrupt)?;
        options.has_rounds = true;
        let tuned = options.with_restarts(|| tune(&options))?.filter(|_| !options.is_interrupted());
        let Some(Tuned { published, against_defaults }) = tuned else { return Ok(interrupted()) };
        // These figures flatter the winners, so they stay apart from the findings.
        say(&format!("\n{}", report::searches(&published.analysis)));
        let [winners, out] =
            [&folder.join(tune::WINNERS_FILE), folder].map(|path| path.display().to_string());
        say(&format!(
            "the winners are in {winners}; `trialgrid run {} --out {}` goes on with their \
             confirmation",
            shell_word(&winners),
            shell_word(&out)
        ));
        if folder.join("trials").is_dir() {
            let out = shell_word(&out);
            say(&format!("`trialgrid replay {out} best` shows where the best trial's files are"));
        }
        let verdict = |WinnerAndDefault { winner, default }: &WinnerAndDefault| {
            against_default(&published.analysis, winner, default)
        };
        let verdicts = Vec::from_iter(against_defaults.iter().filter_map(verdict));
        let exit = show_with(&published, &verdicts, folder)?;
        if published.missing > 0 {
            return Ok(Exit::Failed);
        }
        self.paper.write(published.analysis, &published.provenance)?;
        Ok(exit)
    }
}

/// Prepares successive halving. Returns `None` if only the model can do this tuning, unless the
/// user has `asked` for halving.
fn halving(
    draft: &ExperimentDraft,
    budget: Option<TuningBudget>,
    asked: Option<TuningMethod>,
    registry: &Registry,
) -> Result<Option<Halving>> {
    let plan = draft.plan(registry)?;
    let trials = if let Some(TuningBudget::Trials(count)) = budget { Some(count) } else { None };
    let unsupported = [
        (budget.is_some() && trials.is_none(), "needs a budget in trials; give one"),
        (plan.tuning.curve.is_some(), "prunes no trial by its `curve`; remove that key"),
        (plan.tuning.keep_folders.is_some(), "does not apply `keep_folders`; remove that key"),
        (!plan.analysis.front.is_empty(), "cannot search for a `front`; remove that key"),
    ];
    match unsupported.into_iter().find(|(applies, _)| *applies) {
        Some(_) if asked.is_none() => Ok(None),
        Some((_, why)) => Err(Error::Input(format!("halving {why}, or use --method model"))),
        None => {
            let halving = Halving::new(plan, trials)?;
            Ok((asked.is_some() || halving.is_affordable()).then_some(halving))
        }
    }
}
