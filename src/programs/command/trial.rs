//! Runs one trial of a command: builds its command line, has the thread's supervisor (a helper
//! process that enforces the limits) run it, and reads the result from what it printed.
//!
//! For a command that is a worker, this file only builds the [`WorkerJob`] that `programs::worker`
//! runs.

use std::borrow::Cow;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use super::CommandSolver;
use super::line::TrialArguments;
use crate::model::{FinishedTrial, Outcome, Reply, Status, TrialAbort, TrialAssignment};
use crate::programs::finish::{
    self, OUT_OF_MEMORY, RESTARTS, TrialFinisher, best_so_far, pruned, with_output,
};
use crate::programs::folder::{Folder, FolderAccess};
use crate::programs::problem::ProgramProblem;
use crate::programs::reply::{CommandOutput, NumberLists, QuotedNumbers, ReplyContext};
use crate::programs::supervisor::{
    CommandTask, Finished, Launch, ProgramEnd, SupervisorTask, UNBUFFERED, Unfinished,
};
use crate::programs::worker::{WorkerJob, instance_for};
use crate::programs::{WorkerPool, facts_of, json_of};

const CHECKED: &str = "the plan has checked the command on every instance";

impl CommandSolver {
    /// Says how to start the filled-in `words`. `dir` is the trial's own folder, if it has one.
    fn launch(&self, words: &[String], dir: Option<String>) -> Launch {
        let trial_folder = dir.filter(|_| self.runs_in_trial_folder());
        Launch {
            // The first tracked file is the program, as it was found when the experiment was
            // planned.
            program: self.tracked.files[0].path.clone().into(),
            arguments: words[1..]
                .iter()
                .map(|word| self.settings.secrets.reveal(word).into())
                .collect(),
            folder: trial_folder.map_or_else(|| self.settings.working_directory(), Into::into),
            env: self.settings.env_over(&[UNBUFFERED]),
            is_function_worker: false,
            serves_class: false,
        }
    }

    pub(super) fn worker_job(
        &self,
        problem: &dyn ProgramProblem,
        assignment: &TrialAssignment<'_>,
    ) -> WorkerJob<'_> {
        let words = self.words(problem, &TrialArguments::new(assignment, None)).expect(CHECKED);
        WorkerJob {
            launch: Cow::Owned(self.launch(&words, None)),
            name: format!("the worker `{}`", words.join(" ")).into(),
            settings: &self.settings,
            statuses: &self.reader.statuses,
            params: Cow::Owned(json_of(
                self.params.iter().chain(problem.params()).chain(&facts_of(problem)),
            )),
            instance: instance_for(problem, assignment, &self.settings),
            access: FolderAccess::Given,
        }
    }

    /// Starts the command and waits for its end. The trial is repeated if the command cannot work
    /// while its file accesses are observed, or if it may have finished in time only because the
    /// job was suspended meanwhile.
    pub(super) fn run_once(
        &self,
        problem: &dyn ProgramProblem,
        assignment: &TrialAssignment<'_>,
        pool: &mut WorkerPool,
    ) -> Result<FinishedTrial, TrialAbort> {
        let access = if self.has_folder() { FolderAccess::Given } else { FolderAccess::None };
        let folder = Folder::of(assignment, access, &self.settings);
        let arguments = TrialArguments::new(assignment, folder.given_path());
        let words = self.words(problem, &arguments).expect(CHECKED);
        let preparing_words = self.preparing_words(problem, &arguments).expect(CHECKED);
        let launch = |words: &[String]| {
            pool.with_resources(Cow::Owned(self.launch(words, folder.given_path()))).into_owned()
        };
        let preparation = preparing_words
            .zip(self.preparation.as_ref())
            .map(|(words, step)| Launch { program: step.program.clone().into(), ..launch(&words) });
        let limits = self.settings.limits(assignment.budget);
        let task = SupervisorTask::RunCommand(Box::new(CommandTask {
            preparation,
            launch: launch(&words),
            line_format: self.reader.line_format(),
            is_searched: self.reader.searched_streams(),
            limits,
            pruning: assignment.pruning.cloned(),
        }));
        let is_cold = self.warmup > 0 && pool.warmed_up.insert(pool.next.series);
        let mut warmup_runs = 0..if is_cold { self.warmup } else { 0 };
        let mut restarts = 0..RESTARTS;
        // Where the trials of a revision are not observed, its first warm-up run shows whose code
        // they run.
        if is_cold && pool.next.ignores_all_files && self.tracked.revision.is_some() {
            folder.prepare()?;
            pool.next.ignores_all_files = false;
            let run = pool.run_command(&task, &|_| {}, assignment.control.interrupt);
            pool.next.ignores_all_files = true;
            if let Ok(run) = run {
                pool.warmup_accesses = run.observation.of_trial.accesses;
                warmup_runs.next();
            }
        }
        let mut finished = loop {
            folder.prepare()?;
            match pool.run_command(&task, &|lines| folder.show(lines), assignment.control.interrupt)
            {
                Ok(_) if warmup_runs.next().is_some() => {}
                Ok(run) if finish::is_in_doubt(&run, limits) && restarts.next().is_some() => {}
                Ok(finished) => break finished,
                Err(Unfinished::Interrupted) => return Err(TrialAbort::Interrupted),
                Err(Unfinished::Unobservable(why)) => pool.stop_observing(why),
                Err(Unfinished::NotStarted(why) | Unfinished::Hung(why)) => {
                    return Ok(
                        Outcome::failed(format!("cannot start `{}`: {why}", words[0])).into()
                    );
                }
            }
        };
        pool.observations.push(std::mem::take(&mut finished.observation));
        let reply = match self.reply(problem, assignment, &finished, &folder)? {
            Ok(reply) if reply.details.is_rejection => {
                let why = "it rejects this configuration, by a cost of Inf".to_owned();
                Err(Box::new(Outcome { details: reply.details, ..Outcome::failed(why) }))
            }
            other => other.map_err(|why| Box::new(self.failure(why, &finished))),
        };
        let finisher =
            TrialFinisher { problem, assignment, settings: &self.settings, folder: &folder };
        finisher.finish(reply, finished)
    }

    /// Returns the program's reply after the problem has checked it, or else why the trial failed.
    /// The outer error stops the whole run.
    fn reply(
        &self,
        problem: &dyn ProgramProblem,
        assignment: &TrialAssignment<'_>,
        finished: &Finished,
        folder: &Folder<'_>,
    ) -> Result<Result<Reply, String>, TrialAbort> {
        // This tells which reported values merely echo what the program was given.
        let given = |name: &str| match name {
            "instance" => {
                Some(instance_for(problem, assignment, &self.settings)?.as_str()?.to_owned())
            }
            _ => assignment.column_value(name),
        };
        let number_lists =
            if problem.checks_solutions() { NumberLists::Words } else { NumberLists::Json };
        let context = ReplyContext {
            statuses: &self.reader.statuses,
            given: &given,
            number_lists,
            quoted_numbers: QuotedNumbers::Numbers,
        };
        let Finished { stdout, stderr, parsed, .. } = finished;
        let folder = &folder.given_path().unwrap_or_default();
        let output = CommandOutput { stdout, stderr, parsed, folder };
        let status = match finished.ending {
            _ if parsed.progress.is_pruned() => return Ok(Ok(pruned(Reply::default()))),
            ProgramEnd::Exited(status) => status,
            ProgramEnd::OutOfTime => {
                return Ok(Ok(best_so_far(
                    problem,
                    assignment.goal,
                    self.reader.candidates(output, context),
                )));
            }
            ProgramEnd::Fault(ref why) => return Ok(Err(why.clone())),
            // Only `OutOfMemory` is left, since only a worker can have answered.
            _ => return Ok(Err(OUT_OF_MEMORY.to_owned())),
        };
        let exit_code = ExitStatus::from_raw(status).code();
        let Some(exit_code) = exit_code.filter(|&code| self.reader.expects(code, parsed)) else {
            return finish::crash(status, assignment.control.interrupt).map(Err);
        };
        Ok(self.reader.read(output, exit_code, context).and_then(|mut reply| {
            match reply.status {
                // An irace runner has rejected the configuration. `run_once` makes a failure of
                // that.
                _ if reply.details.is_rejection => Ok(reply),
                Some(Status::Pruned) => Ok(pruned(reply)),
                Some(Status::Failed) => Err("it reports that it failed".to_owned()),
                _ => problem.judge(assignment.goal, &mut reply).map(|()| reply),
            }
        }))
    }

    /// Returns the outcome of a failed trial, with the end of the program's output.
    fn failure(&self, mut why: String, finished: &Finished) -> Outcome {
        if let Some(script) = self.tracked.script_with_crlf() {
            why +=
                &format!(" ({script} has Windows line ends, which a shell misreads; use dos2unix)");
        }
        Outcome::failed(with_output(&why, finished))
    }
}
