//! Solvers that are other programs: commands, workers and Python functions.

mod command;
mod conclusion;
mod folder;
mod handout;
mod mentions;
mod python;
pub mod reply;
mod scratch;
mod settings;
mod supervisor;
mod tracked;
mod worker;
mod worker_pool;

pub use command::Command;
pub use conclusion::judge_again;
pub use python::Python;
pub use scratch::{Scratch, is_scratch};
pub use supervisor::{Observation, Seen};
pub use tracked::Tracked;
pub use worker_pool::{Lead, NextTrial, WorkerPool};

use self::settings::Settings;
use self::worker::Job;
use crate::error::Error;
use crate::model::{
    Assignment, Budget, Done, Exposed, Halt, InputFile, InstanceSource, Invalid, Locator, Param,
    Params, Traits, Value,
};

/// The names under which every program gets its trial. No parameter may have one of them.
const BUILT_IN: [&str; 4] = ["seed", "instance", "evaluations", "seconds"];

/// A kind of solver that runs outside trialgrid. A value of the type is one configuration.
pub trait Program: Sized + Send + Sync + 'static {
    /// The word after `kind =`.
    const KIND: &'static str;
    /// One line for `trialgrid list`.
    const ABOUT: &'static str;

    fn params() -> Vec<Param>;

    fn new(params: &Params, locator: &mut dyn Locator) -> Result<Self, Invalid>;

    /// Fits the other `params` of a cell to its having no value for the parameter `name`.
    fn leave_out(_params: &mut Params, _name: &str) {}

    fn traits<P: Exposed>(&self) -> Traits;

    fn tracked(&self) -> &Tracked;

    fn settings(&self) -> &Settings;

    /// The metrics that it can report; `None` if only running it can tell.
    fn further_metrics(&self) -> Option<Vec<String>>;

    /// What its trials depend on, beyond their instance, where a problem has these `params`.
    fn through(&self, params: &[(String, Value)], locator: &mut dyn Locator) -> Through;

    /// Refuses an instance that it cannot be called for, before anything runs.
    fn check(&self, problem: &impl Exposed, budget: Budget) -> Result<(), Invalid>;

    /// How it uses its worker for a trial; `None` if it has none.
    fn job(&self, problem: &impl Exposed, assignment: &Assignment<'_>) -> Option<Job<'_>>;

    fn run(
        &self,
        problem: &impl Exposed,
        assignment: &Assignment<'_>,
        pool: &mut WorkerPool,
    ) -> Result<Done, Halt>;
}

/// Runs one trial of `program`, which gets the instance as a file if the problem has a format.
pub fn run(
    program: &impl Program,
    problem: &impl Exposed,
    assignment: &Assignment<'_>,
    pool: &mut WorkerPool,
) -> Result<Done, Halt> {
    if let Some(why) = program.settings().secrets.lacking() {
        return Err(Error::Input(why).into());
    }
    let path = pool.handouts.path(problem, assignment.instance)?;
    let instance = InstanceSource { handed_out: path.as_deref(), ..assignment.instance };
    let mut done = program.run(problem, &Assignment { instance, ..*assignment }, pool)?;
    program.settings().make_publishable(&mut done.outcome);
    assignment.goal.mark(problem, &mut done.outcome);
    Ok(done)
}

/// What a problem's `params` add to the identity of a program's trials.
#[derive(Clone, Default)]
pub struct Through {
    /// The files that they name.
    pub files: Vec<std::sync::Arc<InputFile>>,
    /// How they are passed, where the instance's own identity does not settle that.
    pub passed_as: Option<String>,
}

fn facts_of(problem: &impl Exposed) -> Vec<(String, Value)> {
    problem.facts().into_iter().map(|(name, value)| (name.to_owned(), value.into())).collect()
}

/// Typed values as JSON. Of two with one name the first counts.
fn json_of<'a>(
    values: impl IntoIterator<Item = &'a (String, Value)>,
) -> serde_json::Map<String, serde_json::Value> {
    let mut map = serde_json::Map::new();
    for (name, value) in values {
        map.entry(name).or_insert_with(|| value.to_json());
    }
    map
}

fn reserved(key: &'static str, name: &str) -> Invalid {
    Invalid::new(key, format!("`{name}` in `params` is a name that trialgrid uses; rename it"))
}
