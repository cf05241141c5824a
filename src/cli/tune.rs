//! `tune`.

use std::path::Path;
use std::sync::atomic::Ordering;

use clap::Args;

use super::cluster::SlurmFlags;
use super::removal::preview_fresh;
use super::run::{Again, Experiment};
use super::show::show_with;
use super::{Exit, interrupt_flag};
use crate::error::{Error, Result};
use crate::experiment::{Allowance, Draft, Method, Plan};
use crate::registry::Registry;
use crate::report::against_default;
use crate::runner::Crew;
use crate::sweep::Options;
use crate::sweep::tune::{self, Halving, Rivalry, Tuned};
use crate::text::shell_word;
use crate::text::{say, tell, warn};

#[derive(Args)]
#[command(after_help = "Examples:
  trialgrid tune space.toml --budget 2000
  trialgrid tune space.toml --budget 2h --slurm

The results directory is results/<file stem>-tuned unless --out names another.")]
pub struct Tune {
    #[command(flatten)]
    experiment: Experiment,
    #[command(flatten)]
    again: Again,
    /// Trials in all, the confirmation included, or a CPU time such as 90s, 10m or 2h
    /// [default: 1000; for halving, a tenth of the full grid]
    #[arg(long, value_name = "TRIALS|TIME")]
    budget: Option<Allowance>,
    /// Learn where to look, or race all cells [default: halving for a plain grid, if the budget
    /// has a trial for each cell]
    #[arg(long, value_parser = Method::NAMES.to_vec())]
    method: Option<String>,
    #[command(flatten, next_help_heading = "Clusters")]
    slurm: SlurmFlags,
}

impl Tune {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let mut folder = self.experiment.folder();
        if self.experiment.out.is_none() {
            folder.as_mut_os_string().push("-tuned");
        }
        let draft = self.experiment.draft(&folder)?;
        let outline = draft.outline(registry)?;
        let budget = self.budget.or(outline.tuning.budget);
        let method = self.method.as_deref().map(Method::named).or(outline.tuning.method);
        let trials = match (budget, method) {
            (Some(Allowance::CpuSeconds(_)), Some(Method::Halving)) => {
                let message = "halving needs a budget in trials; give one, or use --method model";
                return Err(Error::Input(message.into()));
            }
            (Some(Allowance::Trials(count)), _) => Some(count),
            _ => None,
        };
        let may_halve = outline.is_plain_grid && !matches!(budget, Some(Allowance::CpuSeconds(_)));
        if method.map_or(may_halve, |own| own == Method::Halving)
            && let Some(halving) = halving(&draft, trials, method, registry)?
        {
            return self.conduct(&halving.plan, &folder, registry, |options| {
                halving.tune(&folder, options)
            });
        }
        let root = draft.source.parse()?;
        let spaces = draft.spaces(&root, registry)?;
        let (plan, mut unused) = (spaces.plan.clone(), Some(spaces));
        self.conduct(&plan, &folder, registry, |options| {
            let spaces = unused.take().map_or_else(|| draft.spaces(&root, registry), Ok)?;
            tune::with_model(spaces, &folder, budget.unwrap_or(tune::USUAL_BUDGET), options)
        })
    }

    /// Does what comes before and after `tune`, whatever its method.
    fn conduct(
        &self,
        plan: &Plan,
        folder: &Path,
        registry: &Registry,
        mut tune: impl FnMut(Options<'_>) -> Result<Option<Tuned>>,
    ) -> Result<Exit> {
        plan.warnings.iter().for_each(|warning| warn(warning));
        self.experiment.refuse_replacing(plan, folder, &[tune::WINNERS])?;
        if self.again.dry_run {
            return preview_fresh(plan, &[folder.join(tune::RACE), folder.to_owned()]);
        }
        let (interrupt, crew) = (interrupt_flag()?, Crew::default());
        let cluster = self.slurm.on_top_of(&plan.slurm)?;
        let options = self.again.options(registry, &crew, &interrupt);
        let options = Options { cluster: cluster.as_ref(), ..options };
        let tuned = crate::sweep::until_settled(options, || tune(options))?;
        let Some(Tuned { published, rivalries }) =
            tuned.filter(|_| !interrupt.load(Ordering::Relaxed))
        else {
            tell("interrupted; the same command, without --fresh, goes on from here");
            return Ok(Exit::Interrupted);
        };
        let [winners, out] =
            [&folder.join(tune::WINNERS), folder].map(|path| path.display().to_string());
        say(&format!(
            "the winners are in {winners}; `trialgrid run {} --out {}` goes on with their confirmation",
            shell_word(&winners),
            shell_word(&out)
        ));
        let verdict = |Rivalry { winner, default }: &Rivalry| {
            against_default(&published.analysis, winner, default)
        };
        show_with(&published, &Vec::from_iter(rivalries.iter().filter_map(verdict)), folder)
    }
}

/// `None` where nobody has asked for halving, and it cannot do the job.
fn halving(
    draft: &Draft,
    trials: Option<usize>,
    asked: Option<Method>,
    registry: &Registry,
) -> Result<Option<Halving>> {
    let halving = Halving::new(draft.plan(registry)?, trials)?;
    Ok((asked.is_some() || halving.is_affordable()).then_some(halving))
}
