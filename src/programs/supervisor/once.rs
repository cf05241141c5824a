//! The life of a supervisor of commands, each of which is started for one trial.

use std::io;
use std::time::Duration;

use super::channel::Channel;
use super::messages::{Finished, Launch, Limits, News, Observation, Order, Report};
use super::observer;
use super::output::{Lines, Output};
use super::pipes::Stream;
use super::process::{Dismissed, Feed, Process, check_dismissal};
use super::watch::Watch;
use crate::model::PeakMemory;
use crate::programs::reply::{Dialect, Heard};

/// Follows orders until the channel closes.
pub fn serve(channel: &mut Channel) -> io::Result<()> {
    while let Order::Run { launch, dialect, limits } = channel.receive()? {
        let news = run(&launch, dialect, limits, channel).unwrap_or_else(News::from);
        channel.send(&news)?;
    }
    Ok(())
}

fn run(
    launch: &Launch,
    dialect: Dialect,
    limits: Limits,
    channel: &Channel,
) -> Result<News, Dismissed> {
    check_dismissal()?;
    let mut watch = Watch::start(limits, Duration::ZERO);
    let mut process = match Process::start(launch, Feed::Nothing) {
        Ok(process) => process,
        Err(error) => return Ok(News::NotStarted(error.to_string())),
    };
    let (mut output, mut lines, mut heard) =
        (Output::new(limits.log), Lines::default(), Heard::default());
    let mut take = |stream, bytes: &[u8], watch: &Watch| {
        output.add(stream, bytes);
        if stream == Stream::Output {
            lines.add(bytes, |line| heard.hear(dialect, line, watch.running));
        }
    };
    let ending = loop {
        let patience = watch.patience();
        process.wait(Some(channel.descriptor()), patience, &mut |stream, bytes| {
            watch.tick();
            take(stream, bytes, &watch);
        })?;
        watch.tick();
        if let Some(ending) = process.ending(&mut watch) {
            break ending;
        }
    };
    // A program that was killed may have been in the middle of a line.
    let has_said_all = process.tree.leader_status.is_some_and(|status| libc::WIFEXITED(status))
        && !(watch.is_out_of_time() && process.tree.has_members);
    process.end(&mut |stream, bytes| take(stream, bytes, &watch));
    check_dismissal()?;
    let mut stdout = output.stdout.text();
    if has_said_all {
        heard.hear(dialect, &lines.take_rest(), watch.running);
    } else if watch.is_out_of_time() {
        stdout.truncate(stdout.rfind(['\n', '\r']).unwrap_or(0));
    }
    let tree = &process.tree;
    let mut usage = watch.usage(tree.cpu);
    usage.peak_memory = usage.peak_memory.max(tree.peak_memory());
    Ok(News::Finished(Report::last(vec![Finished {
        ending: watch.settle(ending, tree.cpu, || match tree.peak_memory() {
            Some(PeakMemory::Measured(bytes)) => bytes,
            _ => 0,
        }),
        heard,
        stdout,
        stderr: output.stderr.text(),
        log: output.log(),
        usage,
        suspended: watch.suspended(),
        has_strays: false,
        observation: Observation { of_trial: observer::take(), ..Observation::default() },
    }])))
}
