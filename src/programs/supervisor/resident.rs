//! The life of a worker's supervisor. The worker stays from trial to trial for as long as it behaves.
//!
//! A trial may ask for a process that has done no other. The Python worker then makes a new fork of
//! itself as it was after its imports. Any other worker is started again.

use std::io;
use std::time::{Duration, Instant};

use super::batch::Batch;
use super::channel::Channel;
use super::messages::{Launch, News, Order, Report, Request};
use super::worker::{Worker, start};

/// Follows orders until the channel closes.
pub fn serve(launch: &Launch, channel: &mut Channel) -> io::Result<()> {
    let mut idle: Option<Worker> = None;
    while let Ok(Order::Ask(requests)) = channel.receive() {
        let news =
            run(Batch::new(requests), launch, &mut idle, channel).unwrap_or_else(|news| news);
        channel.send(&news)?;
    }
    idle.into_iter().for_each(Worker::let_go);
    Ok(())
}

fn run(
    mut batch: Batch,
    launch: &Launch,
    idle: &mut Option<Worker>,
    channel: &mut Channel,
) -> Result<News, News> {
    while let Some(request) = batch.next_request() {
        let (mut worker, renewal) = prepare(idle.take(), launch, &request, channel)?;
        let mut finished = worker.ask(&request, &mut batch, channel)?;
        finished.observation.renewal = renewal;
        // The thread may want this trial again, before any other.
        let is_in_question = !worker.is_fit || !finished.suspended.is_zero();
        *idle = worker.is_fit.then_some(worker);
        batch.finished.push(finished);
        if is_in_question {
            break;
        }
    }
    Ok(News::Finished(Report::last(batch.finished)))
}

/// A worker that is ready for `request`, and how long that took if it needed a new process.
fn prepare(
    idle: Option<Worker>,
    launch: &Launch,
    request: &Request,
    channel: &mut Channel,
) -> Result<(Worker, Option<Duration>), News> {
    let was_running = idle.is_some();
    let started = match idle {
        Some(worker) if !request.is_isolated && !worker.has_strays() => return Ok((worker, None)),
        Some(mut worker) => {
            let started = Instant::now();
            if worker.can_fork && worker.renew(request.limits, channel)? {
                return Ok((worker, Some(started.elapsed())));
            }
            worker.let_go();
            started
        }
        None => Instant::now(),
    };
    let worker = start(launch, request.limits, channel)?;
    let renewal = (was_running || !worker.can_fork).then(|| started.elapsed());
    Ok((worker, renewal))
}
