//! The main loop of a supervisor that runs commands, each of which is started for one trial.
//!
//! The supervisor is a helper process of one thread of trialgrid. For each task from that thread,
//! it starts the command, collects its output, enforces its limits, kills what is left of it, and
//! sends back a report.

use std::io;
use std::time::Duration;

use super::channel::Channel;
use super::limits::LimitMonitor;
use super::messages::{
    Finished, Launch, Limits, ProcessObservation, SupervisorMessage, SupervisorTask, TaskReport,
};
use super::observer;
use super::output::{LineSplitter, Output};
use super::pipes::Stream;
use super::process::{Aborted, Process, StdinMode, check_not_aborted};
use crate::model::PeakMemory;
use crate::programs::reply::{LineFormat, LiveOutput};

/// Runs the thread's tasks until the channel closes.
pub fn serve(channel: &mut Channel) -> io::Result<()> {
    while let SupervisorTask::RunCommand { launch, line_format, limits, pruning } =
        channel.receive()?
    {
        let parsed = LiveOutput::pruned_by(pruning.map(|rule| *rule));
        let message = run(&launch, line_format, limits, parsed, channel)
            .unwrap_or_else(SupervisorMessage::from);
        channel.send(&message)?;
    }
    Ok(())
}

/// Runs one command to its end, and returns the message for the thread.
fn run(
    launch: &Launch,
    line_format: LineFormat,
    limits: Limits,
    mut parsed: LiveOutput,
    channel: &Channel,
) -> Result<SupervisorMessage, Aborted> {
    check_not_aborted()?;
    let mut monitor = LimitMonitor::start(limits, Duration::ZERO);
    let mut process = match Process::start(launch, StdinMode::Null) {
        Ok(process) => process,
        Err(error) => return Ok(SupervisorMessage::NotStarted(error.to_string())),
    };
    let (mut output, mut lines) = (Output::new(limits.log), LineSplitter::default());
    let mut on_output = |stream, bytes: &[u8], monitor: &mut LimitMonitor| {
        output.add(stream, bytes);
        if stream == Stream::Output {
            lines.add(bytes, |line| parsed.add_command_line(line_format, line, monitor.running));
            monitor.is_pruned = parsed.progress.is_pruned();
        }
    };
    let ending = loop {
        let timeout = monitor.time_to_next_check();
        process.wait(Some(channel.descriptor()), timeout, &mut |stream, bytes| {
            monitor.tick();
            on_output(stream, bytes, &mut monitor);
        })?;
        monitor.tick();
        if let Some(ending) = process.ending(&mut monitor) {
            break ending;
        }
    };
    // A program that was killed may have been in the middle of a line. So the output is complete
    // only if the process that was started (the leader) exited by itself, and the time limit did
    // not cut off any other.
    let is_output_complete =
        process.tree.leader_status.is_some_and(|status| libc::WIFEXITED(status))
            && !(monitor.is_out_of_time() && process.tree.has_members);
    process.end(&mut |stream, bytes| on_output(stream, bytes, &mut monitor));
    check_not_aborted()?;
    let mut stdout = output.stdout.text();
    if is_output_complete {
        parsed.add_command_line(line_format, &lines.take_rest(), monitor.running);
    } else if monitor.is_out_of_time() {
        // A line that was cut short could pass for an answer, as `12` for `123`.
        stdout.truncate(stdout.rfind(['\n', '\r']).unwrap_or(0));
    }
    let tree = &process.tree;
    let mut usage = monitor.usage(tree.cpu);
    usage.peak_memory = usage.peak_memory.max(tree.peak_memory());
    Ok(SupervisorMessage::Finished(TaskReport::last(vec![Finished {
        ending: monitor.corrected_ending(ending, tree.cpu, || match tree.peak_memory() {
            Some(PeakMemory::Measured(bytes)) => bytes,
            _ => 0,
        }),
        parsed,
        stdout,
        stderr: output.stderr.text(),
        log: output.log(),
        usage,
        suspended: monitor.suspended(),
        has_strays: false,
        observation: ProcessObservation {
            of_trial: observer::take(),
            ..ProcessObservation::default()
        },
    }])))
}
