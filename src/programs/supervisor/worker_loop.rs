//! The main loop of a supervisor that runs a worker: a program that stays alive, and gets its
//! trials as JSON lines. The supervisor is a helper process of one thread of trialgrid, which sends
//! it batches of trials.
//!
//! The worker is reused from trial to trial for as long as it answers properly. A trial may ask for
//! a process that has run no other trial. The Python worker then makes a new fork of itself as it
//! was after its imports, and any other worker is restarted.

use std::io;
use std::time::{Duration, Instant};

use super::batch::WorkerBatch;
use super::channel::Channel;
use super::messages::{Launch, Request, SupervisorMessage, SupervisorTask, TaskReport};
use super::worker::{Worker, start};

/// Runs the thread's tasks until the channel closes.
pub fn serve(launch: &Launch, channel: &mut Channel) -> io::Result<()> {
    let mut idle: Option<Worker> = None;
    while let Ok(SupervisorTask::RunOnWorker(requests)) = channel.receive() {
        let message = run(WorkerBatch::new(requests), launch, &mut idle, channel)
            .unwrap_or_else(|message| message);
        channel.send(&message)?;
    }
    idle.into_iter().for_each(Worker::shut_down);
    Ok(())
}

/// Runs the trials of one batch. `idle` holds the worker between trials. Both `Ok` and `Err` are
/// the message for the thread.
fn run(
    mut batch: WorkerBatch,
    launch: &Launch,
    idle: &mut Option<Worker>,
    channel: &mut Channel,
) -> Result<SupervisorMessage, SupervisorMessage> {
    while let Some(request) = batch.next_request() {
        let (mut worker, renewal_time) = prepare(idle.take(), launch, &request, channel)?;
        let mut finished = worker.run_trial(&request, &mut batch, channel)?;
        finished.observation.renewal = renewal_time;
        // After a failure or a suspension, the thread may want to repeat this trial before any
        // other.
        let may_be_repeated = !worker.is_reusable || !finished.suspended.is_zero();
        *idle = worker.is_reusable.then_some(worker);
        batch.finished.push(finished);
        if may_be_repeated {
            break;
        }
    }
    Ok(SupervisorMessage::Finished(TaskReport::last(batch.finished)))
}

/// Returns a worker that is ready for `request`. If it needed a fresh process, also returns how
/// long that took, except for the first start of a worker that can fork, whose later processes are
/// much cheaper.
fn prepare(
    idle: Option<Worker>,
    launch: &Launch,
    request: &Request,
    channel: &mut Channel,
) -> Result<(Worker, Option<Duration>), SupervisorMessage> {
    let was_running = idle.is_some();
    let started = match idle {
        // Strays are processes that an earlier trial left running.
        Some(worker) if !request.is_isolated && !worker.has_strays() => return Ok((worker, None)),
        Some(mut worker) => {
            let started = Instant::now();
            if worker.can_fork && worker.renew(request.limits, channel)? {
                return Ok((worker, Some(started.elapsed())));
            }
            worker.shut_down();
            started
        }
        None => Instant::now(),
    };
    let worker = start(launch, request.limits, channel)?;
    let renewal_time = (was_running || !worker.can_fork).then(|| started.elapsed());
    Ok((worker, renewal_time))
}
