//! A worker as its supervisor sees it: it is started, asked for trials, renewed and let go.

use std::collections::VecDeque;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use super::batch::Batch;
use super::census::Member;
use super::channel::Channel;
use super::messages::{
    Ending, Finished, Launch, Limits, News, Observation, Question, Request, Seen, Verdict,
};
use super::observer;
use super::output::{Lines, Output};
use super::pipes::{Input, Stream};
use super::process::{Dismissed, Feed, Process, check_dismissal};
use super::stall::{self, Stall, StallWatch};
use super::tree::Census;
use super::watch::Watch;
use crate::clock::BEAT;
use crate::programs::reply::{Heard, Said};
use crate::text::end_of;

/// Where trials have a limit on time, starting has this one, or theirs if that is longer.
const START_LIMIT: Duration = Duration::from_secs(300);
const START_WAIT: Duration = Duration::from_millis(1);
/// How long a worker may take to end once its input has closed.
const FAREWELL: Duration = Duration::from_secs(1);
/// In less time than this a trial can neither start a process nor fill much memory.
const QUICK: Duration = Duration::from_micros(200);
/// The line that asks the Python worker for a new fork, and the trial that the fork replies to.
const RENEW: &str = "renew";
const RENEWAL_LIMIT: Duration = Duration::from_secs(5);

static SUPERVISOR: LazyLock<u32> = LazyLock::new(std::process::id);

pub struct Worker {
    process: Process,
    lines: Lines,
    /// The processes that it had when it was ready.
    staff: Vec<i32>,
    latest_census: Census,
    /// The processor time of its tree when the last trial ended.
    cpu: Duration,
    was_used: bool,
    is_python: bool,
    /// It does its trials in a fork, which it can replace.
    pub can_fork: bool,
    /// What it has used as it started, until its first trial reports that.
    of_start: Option<Seen>,
    /// It can be trusted with another trial.
    pub is_fit: bool,
}

/// Waits until the worker reads its input. That shows when it takes a space, which JSON allows
/// before the first request, so the protocol needs no greeting.
pub fn start(launch: &Launch, limits: Limits, channel: &Channel) -> Result<Worker, News> {
    check_dismissal()?;
    let wall = limits.wall.or(limits.cpu).map(|own| own.max(START_LIMIT));
    let mut watch = Watch::start(Limits { wall, cpu: None, ..limits }, Duration::ZERO);
    let mut process =
        Process::start(launch, Feed::Lines).map_err(|why| News::NotStarted(why.to_string()))?;
    let mut output = Output::new(0);
    let mut take = |stream, bytes: &[u8]| output.add(stream, bytes);
    process.send(" ");
    while !process.pipes.input.as_ref().is_some_and(Input::is_all_read) {
        process.wait(Some(channel.descriptor()), START_WAIT, &mut take)?;
        watch.tick();
        let why = match process.ending(&mut watch) {
            None => continue,
            Some(_) if watch.is_out_of_time() => format!("it ran for {:.0?}", watch.running),
            Some(Ending::Exited(status)) => {
                format!("it ended with {}", ExitStatus::from_raw(status))
            }
            Some(_) => "it went over its memory limit".to_owned(),
        };
        process.end(&mut take);
        let printed = [output.stderr.text(), output.stdout.text()];
        let printed = printed.iter().find(|text| !text.trim().is_empty());
        let printed = printed.map_or("", |text| end_of(text, 4096));
        return Err(News::NotStarted(format!("{why} before it read a trial\n{printed}")));
    }
    process.take_waiting(&mut take);
    let census = process.tree.census();
    Ok(Worker {
        process,
        lines: Lines::default(),
        staff: census.members.iter().map(|member| member.pid).collect(),
        is_python: launch.is_python,
        can_fork: launch.is_python && census.members.len() > 1,
        of_start: Some(observer::take()),
        cpu: census.cpu,
        latest_census: census,
        was_used: false,
        is_fit: true,
    })
}

/// What a worker has printed in one trial.
struct Hearing<'a> {
    trial: &'a str,
    output: Output,
    heard: Heard,
    /// What the supervisor has yet to act on.
    said: VecDeque<Said>,
    /// How many reads it has taken.
    pieces: u64,
}

impl Hearing<'_> {
    fn take(&mut self, lines: &mut Lines, stream: Stream, bytes: &[u8], watch: &mut Watch) {
        self.pieces += 1;
        if stream == Stream::Error {
            return self.output.add(stream, bytes);
        }
        watch.tick();
        lines.add(bytes, |line| match self.heard.hear_worker(line, self.trial, watch.running) {
            Said::Text => [line, b"\n"].into_iter().for_each(|part| self.output.add(stream, part)),
            Said::Report => {}
            other => self.said.push_back(other),
        });
    }
}

impl Worker {
    pub fn ask(
        &mut self,
        Request { line, trial, limits, .. }: &Request,
        batch: &mut Batch,
        channel: &mut Channel,
    ) -> Result<Finished, News> {
        let (output, heard) = (Output::new(limits.log), Heard::default());
        let mut hearing = Hearing { trial, output, heard, said: VecDeque::new(), pieces: 0 };
        let mut watch = Watch::start(*limits, self.cpu);
        self.process.send(line);
        let mut ending = self.follow(&mut hearing, &mut watch, batch, channel)?;

        let Self { process, lines, .. } = self;
        // Whatever it wrote before a lone reply was seen along with that.
        let is_all_heard = hearing.pieces == 1 && hearing.heard.progress.is_empty();
        let mut take = |stream, bytes: &[u8]| hearing.take(lines, stream, bytes, &mut watch);
        match ending {
            Ending::Answered if is_all_heard => {}
            Ending::Answered => process.take_waiting(&mut take),
            _ => process.end(&mut take),
        }
        // One that exits right after its reply has still replied.
        let has_replied = hearing.said.iter().any(|said| matches!(said, Said::Reply));
        if matches!(ending, Ending::Exited(_)) && has_replied {
            ending = Ending::Answered;
        }
        check_dismissal()?;
        let ending = self.account(ending, &watch);
        let has_answered = matches!(ending, Ending::Answered);
        // What a trial leaves running would take its time from the next ones.
        let has_strays = has_answered && !self.can_fork && self.has_strays();
        let lives = self.process.tree.leader_status.is_none();
        self.is_fit = has_answered && lives && !has_strays && hearing.said.is_empty();
        let Hearing { output, heard, .. } = hearing;
        Ok(Finished {
            ending,
            heard,
            stdout: output.stdout.text(),
            stderr: output.stderr.text(),
            log: output.log(),
            usage: watch.usage(self.cpu),
            suspended: watch.suspended(),
            has_strays,
            observation: Observation {
                worker: Some(*SUPERVISOR),
                of_start: self.of_start.take(),
                of_trial: observer::take(),
                was_used: std::mem::replace(&mut self.was_used, true),
                renewal: None,
            },
        })
    }

    /// Has the Python worker replace its fork, and ends what that has left running. Returns whether
    /// this has worked.
    pub fn renew(&mut self, limits: Limits, channel: &mut Channel) -> Result<bool, News> {
        let members = self.latest_census.members.iter().map(|member| member.pid);
        let strays: Vec<i32> = members.filter(|pid| !self.staff.contains(pid)).collect();
        let limits = Limits { wall: Some(RENEWAL_LIMIT), cpu: None, ..limits };
        let (line, trial) = (format!("{RENEW}\n"), RENEW.to_owned());
        let request = Request { line, trial, limits, is_isolated: false };
        self.ask(&request, &mut Batch::new(Vec::new()), channel)?;
        self.process.tree.end_some(&strays);
        self.latest_census = self.process.tree.census();
        self.staff = self.latest_census.members.iter().map(|member| member.pid).collect();
        (self.cpu, self.was_used) = (self.latest_census.cpu, false);
        Ok(self.is_fit)
    }

    fn follow(
        &mut self,
        hearing: &mut Hearing<'_>,
        watch: &mut Watch,
        batch: &mut Batch,
        channel: &mut Channel,
    ) -> Result<Ending, News> {
        let Self { process, lines, is_python, .. } = self;
        let (mut is_first_wait, mut stall) = (true, StallWatch::default());
        loop {
            let patience = watch.patience();
            let mut take = |stream, bytes: &[u8]| hearing.take(lines, stream, bytes, watch);
            // A quick trial needs no other wait, and each further descriptor would slow it down.
            if std::mem::take(&mut is_first_wait) {
                process.pipes.pump([None, None], patience, &mut take);
            } else {
                process.wait(Some(channel.descriptor()), patience, &mut take)?;
            }
            while let Some(said) = hearing.said.pop_front() {
                match said {
                    Said::Evaluate(solution) => match consult(channel, solution, watch)? {
                        Verdict::WholeCost(cost) => process.send(&cost_line(cost.into())),
                        Verdict::RealCost(cost) => process.send(&cost_line(cost.into())),
                        Verdict::Answer(line) => process.send(&line),
                        Verdict::Fault(why) => return Ok(Ending::Fault(why)),
                    },
                    Said::Fault(why) => return Ok(Ending::Fault(why)),
                    _ => return Ok(Ending::Answered),
                }
            }
            watch.tick();
            if let Some(ending) = process.ending(watch) {
                return Ok(ending);
            }
            batch.break_off_if_slow(channel)?;
            // The Python worker always flushes.
            match (!*is_python)
                .then(|| stall.look(process, watch.running, hearing.pieces))
                .flatten()
            {
                Some(Stall::Certain) => return Err(News::Stalled(stall::UNFLUSHED.to_owned())),
                Some(Stall::Possible) => {
                    channel.send(&News::Warning(stall::IDLE.to_owned())).map_err(|_| Dismissed)?;
                }
                None => {}
            }
        }
    }

    /// Brings `cpu` up to date, and returns the trial's true ending.
    fn account(&mut self, ending: Ending, watch: &Watch) -> Ending {
        let tree = &mut self.process.tree;
        let is_quick = watch.running < QUICK && self.staff.len() <= 1 + usize::from(self.can_fork);
        if is_quick && tree.leader_status.is_none() {
            self.cpu = tree.cpu_after(&self.latest_census);
        } else {
            self.latest_census = tree.census();
            self.cpu = self.latest_census.cpu;
        }
        let members = &self.latest_census.members;
        let peak = || members.iter().filter(|_| !is_quick).map(Member::peak_memory).max();
        watch.settle(ending, self.cpu, || peak().unwrap_or(0))
    }

    pub fn has_strays(&self) -> bool {
        self.latest_census.members.iter().any(|own| own.lives && !self.staff.contains(&own.pid))
    }

    /// Closes its input, so that it can flush its files and end by itself.
    pub fn let_go(mut self) {
        self.process.pipes.input = None;
        let deadline = Instant::now() + FAREWELL;
        while self.process.tree.leader_status.is_none() && Instant::now() < deadline {
            if self.process.wait(None, BEAT, &mut |_, _| {}).is_err() {
                break;
            }
        }
    }
}

/// Only the thread has the problem. If it is suspended, the stopwatch leaves out the wait.
fn consult(channel: &mut Channel, solution: String, watch: &Watch) -> Result<Verdict, Dismissed> {
    let is_out_of_time = watch.is_out_of_time();
    let lease = if is_out_of_time { Duration::ZERO } else { watch.patience() };
    let question = Question { solution, asked_after: watch.running, is_out_of_time, lease };
    channel.send(&News::Question(question)).and_then(|()| channel.receive()).map_err(|_| Dismissed)
}

fn cost_line(cost: serde_json::Value) -> String {
    format!("{{\"cost\":{cost}}}\n")
}
