//! A worker as its supervisor sees it. A worker is a program that stays alive and answers one JSON
//! line for each trial, and the supervisor is the helper process between it and a thread of
//! trialgrid.
//!
//! `worker_loop.rs` calls [`start`], then [`Worker::run_trial`] for each trial, [`Worker::renew`]
//! when a trial needs a fresh process, and finally [`Worker::shut_down`]. A "stray" is a process
//! that a trial started and left running.

use std::collections::VecDeque;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use super::batch::WorkerBatch;
use super::channel::Channel;
use super::hang::{self, Hang, HangDetector};
use super::limits::LimitMonitor;
use super::messages::{
    EvaluationAnswer, EvaluationRequest, Finished, IS_PRUNED, Launch, Limits, ProcessObservation,
    ProgramEnd, Request, SEARCH_ENDS, SEARCH_STARTS, SeenPaths, SupervisorMessage,
};
use super::observer;
use super::output::{LineSplitter, Output};
use super::pipes::{StdinPipe, Stream};
use super::process::{Aborted, Process, StdinMode, check_not_aborted};
use super::process_list::peak_memory_of;
use super::tree::TreeSnapshot;
use crate::clock::BEAT;
use crate::programs::reply::{LiveOutput, WorkerLine};
use crate::text::end_of;

/// The time limit for starting a worker, or the trials' own limit if that is longer. It applies
/// only if the trials have a time limit.
const START_LIMIT: Duration = Duration::from_secs(300);
/// How often to check whether a starting worker has begun to read.
const START_WAIT: Duration = Duration::from_millis(1);
/// How long a worker may take to end once its input has closed.
const EXIT_LIMIT: Duration = Duration::from_secs(1);
/// In less time than this a trial can neither start a process nor fill much memory.
const QUICK: Duration = Duration::from_micros(200);
/// The line that asks the Python worker for a new fork. It is also the trial id in that fork's
/// reply.
const RENEW: &str = "renew";
const RENEWAL_LIMIT: Duration = Duration::from_secs(5);

/// The process id of this supervisor.
static SUPERVISOR: LazyLock<u32> = LazyLock::new(std::process::id);

pub struct Worker {
    process: Process,
    lines: LineSplitter,
    /// The ids of the processes that the worker had when it became ready. Any other is a stray.
    initial_pids: Vec<i32>,
    latest_snapshot: TreeSnapshot,
    /// The CPU time of all its processes when the last trial ended.
    cpu: Duration,
    /// Its current process has run a trial.
    was_used: bool,
    is_function_worker: bool,
    serves_class: bool,
    /// It runs its trials in a fork, which it can replace.
    pub can_fork: bool,
    /// The paths that it used as it started, until its first trial reports them.
    of_start: Option<SeenPaths>,
    /// Its last trial ended cleanly, so it can be given another.
    pub is_reusable: bool,
}

/// Starts a worker, and waits until it reads its input. To detect that, a space is sent, which JSON
/// allows before the first request. So the protocol needs no greeting.
pub fn start(
    launch: &Launch,
    limits: Limits,
    channel: &Channel,
) -> Result<Worker, SupervisorMessage> {
    check_not_aborted()?;
    let wall = limits.wall.or(limits.cpu).map(|limit| limit.max(START_LIMIT));
    let mut monitor = LimitMonitor::start(Limits { wall, cpu: None, ..limits }, Duration::ZERO);
    observer::reset();
    let mut process = Process::start(launch, StdinMode::Pipe)
        .map_err(|why| SupervisorMessage::NotStarted(why.to_string()))?;
    let mut output = Output::new(0);
    let mut on_output = |stream, bytes: &[u8]| output.add(stream, bytes);
    process.send(" ");
    while !process.pipes.input.as_ref().is_some_and(StdinPipe::is_all_read) {
        process.wait(Some(channel.descriptor()), START_WAIT, &mut on_output)?;
        monitor.tick();
        let why = match process.ending(&mut monitor) {
            None => continue,
            Some(_) if monitor.is_out_of_time() => format!("it ran for {:.0?}", monitor.running),
            Some(ProgramEnd::Exited(status)) => {
                format!("it ended with {}", ExitStatus::from_raw(status))
            }
            Some(_) => "it went over its memory limit".to_owned(),
        };
        process.end(&mut on_output);
        let printed = [output.stderr.text(), output.stdout.text()];
        let printed = printed.iter().find(|text| !text.trim().is_empty());
        let printed = printed.map_or("", |text| end_of(text, 4096));
        return Err(SupervisorMessage::NotStarted(format!(
            "{why} before it read a trial\n{printed}"
        )));
    }
    process.take_waiting(&mut on_output);
    let snapshot = process.tree.snapshot();
    Ok(Worker {
        process,
        lines: LineSplitter::default(),
        initial_pids: snapshot.members.iter().map(|member| member.pid).collect(),
        is_function_worker: launch.is_function_worker,
        serves_class: launch.serves_class,
        // A Python worker with more than one process has started the fork that runs its trials.
        can_fork: launch.is_function_worker && snapshot.members.len() > 1,
        of_start: Some(observer::take()),
        cpu: snapshot.cpu,
        latest_snapshot: snapshot,
        was_used: false,
        is_reusable: true,
    })
}

/// What a worker has printed in one trial.
struct TrialOutput<'a> {
    /// The trial's id.
    trial: &'a str,
    /// The trial's limits, if its time is limited only during a search.
    limits_of_search: Option<Limits>,
    /// The limits from now on, if a search has just started or ended.
    new_limits: Option<Limits>,
    output: Output,
    parsed: LiveOutput,
    /// The lines that the supervisor has yet to act on.
    pending: VecDeque<WorkerLine>,
    /// The number of reads of the worker's output.
    output_reads: u64,
}

impl TrialOutput<'_> {
    fn add(
        &mut self,
        lines: &mut LineSplitter,
        stream: Stream,
        bytes: &[u8],
        monitor: &mut LimitMonitor,
    ) {
        self.output_reads += 1;
        if stream == Stream::Error {
            return self.output.add(stream, bytes);
        }
        monitor.tick();
        lines.add(bytes, |line| {
            if let Some(limits) = self.limits_of_search {
                if line == SEARCH_STARTS.as_bytes() {
                    self.new_limits = Some(limits);
                    return;
                } else if line == SEARCH_ENDS.as_bytes() {
                    self.new_limits = Some(limits.without_time());
                    return;
                }
            }
            if line == IS_PRUNED.as_bytes() {
                return self.pending.push_back(WorkerLine::AsksIfPruned);
            }
            match self.parsed.add_worker_line(line, self.trial, monitor.running) {
                WorkerLine::Text => {
                    [line, b"\n"].into_iter().for_each(|part| self.output.add(stream, part))
                }
                WorkerLine::Report => {}
                other => self.pending.push_back(other),
            }
        });
    }
}

impl Worker {
    /// Sends one trial to the worker, and waits until the trial has ended. An error is the message
    /// to send to the thread instead of a report.
    pub fn run_trial(
        &mut self,
        Request { line, trial, limits, pruning, .. }: &Request,
        batch: &mut WorkerBatch,
        channel: &mut Channel,
    ) -> Result<Finished, SupervisorMessage> {
        let (output, parsed) = (Output::new(limits.log), LiveOutput::pruned_by(pruning.clone()));
        let limits_of_search = (self.serves_class && trial != RENEW).then_some(*limits);
        let mut received = TrialOutput {
            trial,
            limits_of_search,
            new_limits: None,
            output,
            parsed,
            pending: VecDeque::new(),
            output_reads: 0,
        };
        let mut monitor =
            LimitMonitor::start(limits_of_search.map_or(*limits, Limits::without_time), self.cpu);
        self.process.send(line);
        let mut ending = self.await_end(&mut received, &mut monitor, batch, channel)?;

        let Self { process, lines, .. } = self;
        // If a lone reply came in one read, all that the worker wrote before it has been read too.
        let is_all_read = received.output_reads == 1 && received.parsed.progress.is_empty();
        let mut on_output = |stream, bytes: &[u8]| received.add(lines, stream, bytes, &mut monitor);
        match ending {
            ProgramEnd::Answered if is_all_read => {}
            ProgramEnd::Answered => process.take_waiting(&mut on_output),
            _ => process.end(&mut on_output),
        }
        // A worker that exits right after its reply has still replied.
        let has_replied = received.pending.iter().any(|line| matches!(line, WorkerLine::Reply));
        if matches!(ending, ProgramEnd::Exited(_)) && has_replied {
            ending = ProgramEnd::Answered;
        }
        check_not_aborted()?;
        let ending = self.update_cpu_and_correct(ending, &monitor);
        let has_answered = matches!(ending, ProgramEnd::Answered);
        // Processes that a trial leaves running would take CPU time from the next trials. A worker
        // that can fork gets rid of them in `renew`, and any other has to be restarted.
        let has_strays = has_answered && !self.can_fork && self.has_strays();
        let is_alive = self.process.tree.leader_status.is_none();
        self.is_reusable = has_answered && is_alive && !has_strays && received.pending.is_empty();
        let TrialOutput { mut output, parsed, .. } = received;
        output.pass_rest(channel);
        Ok(Finished {
            ending,
            parsed,
            stdout: output.stdout.text(),
            stderr: output.stderr.text(),
            log: output.log(),
            usage: monitor.usage(self.cpu),
            suspended: monitor.suspended(),
            has_strays,
            observation: ProcessObservation {
                worker: Some(*SUPERVISOR),
                of_start: self.of_start.take(),
                of_trial: observer::take(),
                was_used: std::mem::replace(&mut self.was_used, true),
                renewal: None,
                is_of_class: self.serves_class,
            },
        })
    }

    /// Has the Python worker replace its fork, and ends the strays of the old one. Returns whether
    /// the worker can be used.
    pub fn renew(
        &mut self,
        limits: Limits,
        channel: &mut Channel,
    ) -> Result<bool, SupervisorMessage> {
        let members = self.latest_snapshot.members.iter().map(|member| member.pid);
        let strays: Vec<i32> = members.filter(|pid| !self.initial_pids.contains(pid)).collect();
        let limits = Limits { wall: Some(RENEWAL_LIMIT), cpu: None, ..limits };
        let (line, trial) = (format!("{RENEW}\n"), RENEW.to_owned());
        let request = Request { line, trial, limits, pruning: None, is_isolated: false };
        self.run_trial(&request, &mut WorkerBatch::new(Vec::new()), channel)?;
        self.process.tree.end_some(&strays);
        self.latest_snapshot = self.process.tree.snapshot();
        self.initial_pids = self.latest_snapshot.members.iter().map(|member| member.pid).collect();
        (self.cpu, self.was_used) = (self.latest_snapshot.cpu, false);
        Ok(self.is_reusable)
    }

    /// Reads the worker's output, passes on its requests to evaluate, and enforces the limits,
    /// until the trial ends.
    fn await_end(
        &mut self,
        received: &mut TrialOutput<'_>,
        monitor: &mut LimitMonitor,
        batch: &mut WorkerBatch,
        channel: &mut Channel,
    ) -> Result<ProgramEnd, SupervisorMessage> {
        let Self { process, lines, is_function_worker, .. } = self;
        let (mut is_first_wait, mut detector) = (true, HangDetector::default());
        loop {
            let timeout = monitor.time_to_next_check();
            let mut on_output = |stream, bytes: &[u8]| received.add(lines, stream, bytes, monitor);
            // A quick trial needs no other wait, and each further descriptor would slow it down.
            if std::mem::take(&mut is_first_wait) {
                process.pipes.pump([None, None], timeout, &mut on_output);
            } else {
                process.wait(Some(channel.descriptor()), timeout, &mut on_output)?;
            }
            if let Some(limits) = received.new_limits.take() {
                monitor.restart(limits, process.tree.snapshot().cpu);
            }
            while let Some(line) = received.pending.pop_front() {
                match line {
                    WorkerLine::Evaluate(solution) => match ask_thread(channel, solution, monitor)?
                    {
                        EvaluationAnswer::WholeCost(cost) => process.send(&cost_line(cost.into())),
                        EvaluationAnswer::RealCost(cost) => process.send(&cost_line(cost.into())),
                        EvaluationAnswer::Line(line) => process.send(&line),
                        EvaluationAnswer::Fault(why) => return Ok(ProgramEnd::Fault(why)),
                    },
                    WorkerLine::AsksIfPruned => {
                        process.send(&format!("{}\n", received.parsed.progress.is_pruned()));
                    }
                    WorkerLine::Fault(why) => return Ok(ProgramEnd::Fault(why)),
                    // This is the reply, since text and progress reports are never pending.
                    _ => return Ok(ProgramEnd::Answered),
                }
            }
            // The Python worker stops by itself, unless the report came from another process.
            let ignored = received.parsed.progress.reports_since_pruning;
            monitor.is_pruned = ignored.is_some_and(|count| count > 0 || !*is_function_worker);
            monitor.tick();
            if let Some(ending) = process.ending(monitor) {
                return Ok(ending);
            }
            batch.break_off_if_slow(channel)?;
            // The thread does not listen here while it talks to a problem's class.
            if received.limits_of_search.is_none() {
                received.output.pass_on(monitor.running, channel);
            }
            // The Python worker always flushes.
            match (!*is_function_worker)
                .then(|| detector.check(process, monitor.running, received.output_reads))
                .flatten()
            {
                Some(Hang::Deadlocked) => {
                    return Err(SupervisorMessage::Hung(hang::UNFLUSHED.to_owned()));
                }
                Some(Hang::Suspected) => {
                    channel
                        .send(&SupervisorMessage::Warning(hang::IDLE.to_owned()))
                        .map_err(|_| Aborted)?;
                }
                None => {}
            }
        }
    }

    /// Updates `cpu`, and returns `ending`, corrected if the trial passed a limit between two
    /// checks.
    fn update_cpu_and_correct(&mut self, ending: ProgramEnd, monitor: &LimitMonitor) -> ProgramEnd {
        let tree = &mut self.process.tree;
        // A snapshot of all processes is slow beside a quick trial. It can be skipped if only one
        // process runs trials: the worker itself, or its fork.
        let has_no_helpers = self.initial_pids.len() <= 1 + usize::from(self.can_fork);
        // On a busy machine, a quick trial may also have waited for a processor.
        let has_only_waited = || {
            self.latest_snapshot.is_complete()
                && tree.cpu_after(&self.latest_snapshot).saturating_sub(self.cpu) < QUICK
        };
        let is_quick = has_no_helpers && (monitor.running < QUICK || has_only_waited());
        if is_quick && tree.leader_status.is_none() {
            self.cpu = tree.cpu_after(&self.latest_snapshot);
        } else {
            self.latest_snapshot = tree.snapshot();
            self.cpu = self.latest_snapshot.cpu;
        }
        let members = &self.latest_snapshot.members;
        let peak =
            || members.iter().filter(|_| !is_quick).map(|member| peak_memory_of(member.pid)).max();
        monitor.corrected_ending(ending, self.cpu, || peak().unwrap_or(0))
    }

    pub fn has_strays(&self) -> bool {
        self.latest_snapshot
            .members
            .iter()
            .any(|process| process.is_alive && !self.initial_pids.contains(&process.pid))
    }

    /// Closes the worker's input, so that it can flush its files and exit. It is killed if it takes
    /// too long.
    pub fn shut_down(mut self) {
        self.process.pipes.input = None;
        let deadline = Instant::now() + EXIT_LIMIT;
        while self.process.tree.leader_status.is_none() && Instant::now() < deadline {
            if self.process.wait(None, BEAT, &mut |_, _| {}).is_err() {
                break;
            }
        }
    }
}

/// Has the thread evaluate `solution`, since only the thread has the problem. If the thread is
/// suspended, the stopwatch leaves out the wait.
fn ask_thread(
    channel: &mut Channel,
    solution: String,
    monitor: &mut LimitMonitor,
) -> Result<EvaluationAnswer, Aborted> {
    let is_out_of_time = monitor.is_out_of_time();
    // Until the next check of the limits, a Python worker may send its requests straight to the
    // thread.
    let lease = if is_out_of_time { Duration::ZERO } else { monitor.time_to_next_check() };
    let request =
        EvaluationRequest { solution, asked_after: monitor.running, is_out_of_time, lease };
    channel.send(&SupervisorMessage::Evaluate(request)).map_err(|_| Aborted)?;
    let answer;
    (answer, monitor.cpu_of_class) = channel.receive().map_err(|_| Aborted)?;
    Ok(answer)
}

fn cost_line(cost: serde_json::Value) -> String {
    format!("{{\"cost\":{cost}}}\n")
}
