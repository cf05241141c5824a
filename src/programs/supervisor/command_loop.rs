//! The main loop of a supervisor that runs commands, each of which is started for one trial.
//!
//! The supervisor is a helper process of one thread of trialgrid. For each task from that thread,
//! it starts the command, collects its output, enforces its limits, kills what is left of it, and
//! sends back a report.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use super::channel::Channel;
use super::limits::LimitMonitor;
use super::messages::{
    CommandTask, Finished, Launch, Limits, ProcessObservation, ProgramEnd, SupervisorMessage,
    SupervisorTask, TaskReport,
};
use super::observer;
use super::output::{LineSplitter, Output};
use super::pipes::Stream;
use super::process::{Process, StdinMode, check_not_aborted};
use crate::model::PeakMemory;
use crate::programs::reply::{CommandLines, LineFormat};

/// Runs the thread's tasks until the channel closes.
pub fn serve(channel: &mut Channel) -> io::Result<()> {
    while let SupervisorTask::RunCommand(task) = channel.receive()? {
        observer::reset();
        let message = match prepare_and_run(&task, channel) {
            Ok(mut finished) => {
                finished.observation.of_trial = observer::take();
                SupervisorMessage::Finished(TaskReport::last(vec![finished]))
            }
            Err(message) => message,
        };
        channel.send(&message)?;
    }
    Ok(())
}

/// Runs one trial. An error is the message to send to the thread instead of a report.
fn prepare_and_run(
    task: &CommandTask,
    channel: &mut Channel,
) -> Result<Finished, SupervisorMessage> {
    if let Some(preparation) = &task.preparation {
        let limits = Limits { memory: None, ..task.limits.without_time() };
        let (lines, output) =
            (CommandLines::new(&LineFormat::Ignored, None), Output::new(limits.log));
        let prepared = run(preparation, limits, lines, output, channel)?;
        if let ProgramEnd::Exited(status @ 1..) = prepared.ending {
            let why = format!("`prepare` ended with {}", ExitStatus::from_raw(status));
            return Ok(Finished { ending: ProgramEnd::Fault(why), ..prepared });
        }
    }
    let lines = CommandLines::new(&task.line_format, task.pruning.clone());
    let output = Output::searched_on(task.is_searched, task.limits.log);
    run(&task.launch, task.limits, lines, output, channel)
}

/// Runs one command to its end.
fn run(
    launch: &Launch,
    limits: Limits,
    mut lines: CommandLines<'_>,
    mut output: Output,
    channel: &mut Channel,
) -> Result<Finished, SupervisorMessage> {
    check_not_aborted()?;
    let mut monitor = LimitMonitor::start(limits, Duration::ZERO);
    let mut process = Process::start(launch, StdinMode::Null)
        .map_err(|error| SupervisorMessage::NotStarted(error.to_string()))?;
    let mut splitters: [LineSplitter; 2] = Default::default();
    let mut on_output = |stream: Stream, bytes: &[u8], monitor: &mut LimitMonitor| {
        let number = stream as usize;
        if lines.reads(number) {
            splitters[number].add(bytes, |line| lines.add(number, line, monitor.running));
            monitor.is_pruned = lines.is_pruned();
        }
    };
    let ending = loop {
        let timeout = monitor.time_to_next_check();
        process.wait(Some(channel.descriptor()), timeout, &mut |stream, bytes| {
            monitor.tick();
            output.add(stream, bytes);
            on_output(stream, bytes, &mut monitor);
        })?;
        monitor.tick();
        if let Some(ending) = process.ending(&mut monitor) {
            break ending;
        }
        output.pass_on(monitor.running, channel);
    };
    // A program that was killed may have been in the middle of a line. So the output is complete
    // only if the process that was started (the leader) exited by itself, and the time limit did
    // not cut off any other.
    let is_output_complete =
        process.tree.leader_status.is_some_and(|status| libc::WIFEXITED(status))
            && !(monitor.is_out_of_time() && process.tree.has_members);
    process.end(&mut |stream, bytes| {
        output.add(stream, bytes);
        on_output(stream, bytes, &mut monitor);
    });
    check_not_aborted()?;
    output.pass_rest(channel);
    let mut texts = [output.stdout.text(), output.stderr.text()];
    for (number, text) in texts.iter_mut().enumerate() {
        if is_output_complete {
            lines.add(number, &splitters[number].take_rest(), monitor.running);
        } else if monitor.is_out_of_time() {
            // A line that was cut short could pass for an answer, as `12` for `123`.
            text.truncate(text.rfind(['\n', '\r']).unwrap_or(0));
        }
    }
    let [stdout, stderr] = texts;
    let tree = &process.tree;
    let mut usage = monitor.usage(tree.cpu);
    // A sample may have missed the peak. It says more than the kernel's figure for the largest
    // process only where several processes together have held more.
    let peak = tree.peak_memory();
    usage.peak_memory = usage.peak_memory.into_iter().chain(peak).max_by_key(|peak| peak.bytes());
    Ok(Finished {
        ending: monitor.corrected_ending(ending, tree.cpu, || match peak {
            Some(PeakMemory::Measured(bytes)) => bytes,
            _ => 0,
        }),
        parsed: lines.finish(),
        stdout,
        stderr,
        log: output.log(),
        usage,
        suspended: monitor.suspended(),
        has_strays: false,
        observation: ProcessObservation::default(),
    })
}
