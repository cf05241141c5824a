//! One trial of a command.

use std::borrow::Cow;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use super::Command;
use super::line::Call;
use crate::model::{Assignment, Done, Exposed, Halt, Outcome, Reply, Status};
use crate::programs::conclusion::{
    self, Conclusion, OUT_OF_MEMORY, RESTARTS, best_so_far, with_output,
};
use crate::programs::folder::{Access, Folder};
use crate::programs::reply::{NumberLists, QuotedNumbers, Reading};
use crate::programs::supervisor::{Ending, Finished, Launch, Order, UNBUFFERED, Unfinished};
use crate::programs::worker::{Job, instance_for};
use crate::programs::{WorkerPool, facts_of, json_of};

const CHECKED: &str = "the plan has checked the command on every instance";

impl Command {
    fn launch(&self, words: &[String], dir: Option<String>) -> Launch {
        let own_folder = dir.filter(|_| self.runs_in_own_folder());
        Launch {
            program: self.tracked.files[0].path.clone().into(),
            arguments: words[1..]
                .iter()
                .map(|word| self.settings.secrets.reveal(word).into())
                .collect(),
            folder: own_folder.map_or_else(|| self.settings.working_directory(), Into::into),
            env: self.settings.env_over(&[UNBUFFERED]),
            is_python: false,
        }
    }

    pub(super) fn worker_job(
        &self,
        problem: &impl Exposed,
        assignment: &Assignment<'_>,
    ) -> Job<'_> {
        let words = self.words(problem, &Call::new(assignment, None)).expect(CHECKED);
        Job {
            launch: Cow::Owned(self.launch(&words, None)),
            name: format!("the worker `{}`", words.join(" ")).into(),
            settings: &self.settings,
            statuses: &self.reader.statuses,
            params: Cow::Owned(json_of(
                self.params.iter().chain(problem.own_params()).chain(&facts_of(problem)),
            )),
            instance: instance_for(problem, assignment, &self.settings),
            access: Access::Given,
        }
    }

    pub(super) fn run_once(
        &self,
        problem: &impl Exposed,
        assignment: &Assignment<'_>,
        pool: &mut WorkerPool,
    ) -> Result<Done, Halt> {
        let has_access = self.template.needs("dir") || self.runs_in_own_folder();
        let access = if has_access { Access::Given } else { Access::None };
        let folder = Folder::of(assignment, access, &self.settings);
        let words =
            self.words(problem, &Call::new(assignment, folder.given_path())).expect(CHECKED);
        let (launch, limits) =
            (self.launch(&words, folder.given_path()), self.settings.limits(assignment.budget));
        let order = Order::Run { launch, dialect: self.reader.dialect(), limits };
        let mut restarts = 0..RESTARTS;
        let mut finished = loop {
            folder.prepare()?;
            match pool.run_command(&order, assignment.control.interrupt) {
                Ok(own) if conclusion::is_in_doubt(&own, limits) && restarts.next().is_some() => {}
                Ok(finished) => break finished,
                Err(Unfinished::Interrupted) => return Err(Halt::Interrupted),
                Err(Unfinished::Unobservable(why)) => pool.stop_observing(why),
                Err(Unfinished::NotStarted(why) | Unfinished::Stalled(why)) => {
                    return Ok(
                        Outcome::failed(format!("cannot start `{}`: {why}", words[0])).into()
                    );
                }
            }
        };
        pool.observations.push(std::mem::take(&mut finished.observation));
        let reply = match self.reply(problem, assignment, &finished)? {
            Ok(reply) if reply.details.is_rejection => {
                let why = "it rejects this configuration, by a cost of Inf".to_owned();
                Err(Box::new(Outcome { details: reply.details, ..Outcome::failed(why) }))
            }
            other => other.map_err(|why| Box::new(self.failure(why, &finished))),
        };
        let conclusion =
            Conclusion { problem, assignment, settings: &self.settings, folder: &folder };
        conclusion.close(reply, finished)
    }

    /// The judged reply, or why the trial has failed.
    fn reply<P: Exposed>(
        &self,
        problem: &P,
        assignment: &Assignment<'_>,
        finished: &Finished,
    ) -> Result<Result<Reply, String>, Halt> {
        let given = |name: &str| match name {
            "instance" => {
                Some(instance_for(problem, assignment, &self.settings)?.as_str()?.to_owned())
            }
            _ => assignment.echo(name),
        };
        let number_lists = if P::CHECKS_SOLUTIONS { NumberLists::Words } else { NumberLists::Json };
        let reading = Reading {
            statuses: &self.reader.statuses,
            given: &given,
            number_lists,
            quoted_numbers: QuotedNumbers::Numbers,
        };
        let Finished { stdout, heard, .. } = finished;
        let status = match finished.ending {
            Ending::Exited(status) => status,
            Ending::OutOfTime => {
                return Ok(Ok(best_so_far(
                    problem,
                    assignment.goal,
                    self.reader.candidates(stdout, heard, reading),
                )));
            }
            _ => return Ok(Err(OUT_OF_MEMORY.to_owned())),
        };
        let exit_code = ExitStatus::from_raw(status).code();
        let Some(exit_code) = exit_code.filter(|&code| self.reader.expects(code)) else {
            return conclusion::crash(status, assignment.control.interrupt).map(Err);
        };
        Ok(self.reader.read(stdout, heard, exit_code, reading).and_then(|mut reply| {
            match reply.status {
                _ if reply.details.is_rejection => Ok(reply),
                Some(Status::Failed) => Err("it reports that it failed".to_owned()),
                _ => problem.judge(assignment.goal, &mut reply).map(|()| reply),
            }
        }))
    }

    fn failure(&self, mut why: String, finished: &Finished) -> Outcome {
        if let Some(script) = self.tracked.script_with_crlf() {
            why +=
                &format!(" ({script} has Windows line ends, which a shell misreads; use dos2unix)");
        }
        Outcome::failed(with_output(&why, finished))
    }
}
