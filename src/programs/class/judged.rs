//! Runs one trial of a *program*, a command or a Python function, on a Python class.
//!
//! The program runs as it does on a built-in problem. A worker of the class stands by meanwhile,
//! to read the program's solutions and to work out their costs. It is a new process for each trial,
//! so nothing that one trial leaves behind can change the score of another.

use std::sync::Mutex;

use serde::Deserialize;

use super::PythonProblem;
use super::session::{ClassFault, Served, SessionEnded};
use super::wire::ClassRequest;
use crate::locking::lock;
use crate::model::{
    Budget, FinishedTrial, Goal, Instance, Invalid, Outcome, Param, Params, Problem,
    ProblemForPrograms, Reply, Status, TrialAbort, TrialAssignment, Value, judge_by_solution,
};
use crate::programs::{ProblemAdapter, ProgramProblem, WorkerPool};

/// A Python class as programs see it. Their solutions stay texts, which only the class can read.
pub struct JudgedByClass {
    problem: PythonProblem,
    /// The solution that was read last, since a trial reads its answer several times.
    latest: Mutex<Option<ReadSolution>>,
}

#[derive(Clone)]
pub struct ReadSolution {
    text: String,
    cost: f64,
    /// The class is asked only about a solution that would be the best so far.
    is_refused: bool,
}

/// The class's answer to the request `read`.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reading {
    /// The cost as text, since JSON has no infinity, and whether the class refuses the solution.
    Cost(String, bool),
    /// Why it is no solution, worded to follow "its solution".
    Refusal(String),
}

type RunProgram<'r> =
    &'r dyn Fn(&dyn ProgramProblem, &mut WorkerPool) -> Result<FinishedTrial, TrialAbort>;

/// Calls `run_program` on a copy of `planned` that a worker serves, and has that score the answer.
pub fn run_judged(
    planned: &PythonProblem,
    assignment: &TrialAssignment<'_>,
    pool: &mut WorkerPool,
    run_program: RunProgram<'_>,
) -> Result<FinishedTrial, TrialAbort> {
    let judged = JudgedByClass::new(planned, assignment.goal);
    let settings = &planned.instance.class.settings;
    let limits = settings.limits(Budget::default());
    let served = judged.problem.serve(assignment, (limits, true), pool, |pool| {
        let mut finished = run_program(&ProblemAdapter(&judged), pool)?;
        // If the session has ended, its fault becomes the trial's below.
        let _ = judged.assess(&mut finished, assignment);
        Ok::<_, TrialAbort>(finished)
    });
    let Served { result, fault, .. } = served?;
    let mut finished = result.unwrap_or_else(|| Ok(Outcome::failed(String::new()).into()))?;
    if let Some(ClassFault::Failed(why)) = fault {
        fail(&mut finished, why);
    }
    settings.make_publishable(&mut finished.outcome);
    Ok(finished)
}

fn fail(finished: &mut FinishedTrial, why: String) {
    (finished.outcome, finished.trace_seconds) = (Outcome::failed(why), Vec::new());
}

fn remove_answer(finished: &mut FinishedTrial) {
    (finished.outcome.cost, finished.outcome.solution) = (None, String::new());
    (finished.outcome.trace, finished.trace_seconds) = (Vec::new(), Vec::new());
}

impl JudgedByClass {
    /// Makes the problem still without a worker, which is enough to check a program's arguments.
    pub fn new(planned: &PythonProblem, goal: Goal) -> Self {
        Self { problem: planned.for_trial(goal, Params::default()), latest: Mutex::default() }
    }

    /// Has the class check the trial's final answer, if there is one, and add its metrics.
    fn assess(
        &self,
        finished: &mut FinishedTrial,
        assignment: &TrialAssignment<'_>,
    ) -> Result<(), SessionEnded> {
        let Outcome { solution, cost, status, .. } = &finished.outcome;
        let Some(cost) = cost.filter(|_| !solution.is_empty()) else { return Ok(()) };
        let request = ClassRequest::new("assess_text").text(solution);
        let assessment = self.problem.assess(request, cost, assignment)?;
        match &assessment.refusal {
            // Such a solution is only the best attempt so far, and the program has not claimed
            // more.
            Some(_) if matches!(status, Status::Timeout | Status::Unsolvable) => {
                remove_answer(finished)
            }
            Some(why) => fail(finished, format!("its solution {why}")),
            None => assessment.add_to(finished).unwrap_or_else(|why| fail(finished, why)),
        }
        Ok(())
    }
}

impl Problem for JudgedByClass {
    const KIND: &'static str = PythonProblem::KIND;
    const ABOUT: &'static str = PythonProblem::ABOUT;

    type Solution = ReadSolution;
    type Cost = f64;

    fn params() -> Vec<Param> {
        PythonProblem::params()
    }

    /// Each trial makes one of these from a planned [`PythonProblem`], so it has none of its own.
    fn instances(_: &Params, _: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        Ok(Vec::new())
    }

    fn identity(&self) -> String {
        self.problem.identity()
    }

    fn cost(&self, solution: &ReadSolution) -> f64 {
        solution.cost
    }

    fn target(&self) -> Option<f64> {
        self.problem.target()
    }

    fn maximizes(&self) -> bool {
        self.problem.maximizes()
    }

    fn describe(&self, solution: &ReadSolution) -> String {
        solution.text.clone()
    }
}

impl ProblemForPrograms for JudgedByClass {
    fn placeholders(&self) -> Vec<(String, String)> {
        let instance = ("instance".to_owned(), self.problem.instance.for_programs.to_argument());
        let params =
            self.own_params().iter().map(|(name, value)| (name.clone(), value.to_argument()));
        [instance].into_iter().chain(params).collect()
    }

    fn as_json(&self) -> Option<serde_json::Value> {
        Some(self.problem.instance.for_programs.to_json())
    }

    fn own_params(&self) -> &[(String, Value)] {
        &self.problem.instance.class.params
    }

    fn read_solution(&self, text: &str) -> Result<ReadSolution, String> {
        let mut latest = lock(&self.latest);
        if let Some(known) = latest.as_ref().filter(|known| known.text == text) {
            return Ok(known.clone());
        } else if text.is_empty() {
            return Err("its solution is empty".into());
        }
        let answer = self.problem.try_call(ClassRequest::new("read").text(text));
        let reading =
            answer.ok().and_then(|answer| serde_json::from_slice(answer.lists().next()?).ok());
        let found = match reading {
            Some(Reading::Cost(cost, is_refused)) => cost.parse().ok().zip(Some(is_refused)),
            Some(Reading::Refusal(why)) => return Err(format!("its solution {why}")),
            None => None,
        };
        let (cost, is_refused) = found.ok_or("the problem's class has failed")?;
        Ok(latest.insert(ReadSolution { text: text.to_owned(), cost, is_refused }).clone())
    }

    fn allows(&self, solution: &ReadSolution) -> bool {
        !solution.is_refused
    }

    fn judge(&self, goal: Goal, reply: &mut Reply) -> Result<(), String> {
        judge_by_solution(self, goal, reply)
    }
}
