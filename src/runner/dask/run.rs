//! One call of the Dask back end: keeps the cluster supplied with tasks, and stores what comes
//! back.
//!
//! A trial that has not come back, or may not be stored, simply waits again. So a worker that dies,
//! lacks a file or differs from this machine costs only time.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::batches::WaitingTrials;
use super::bridge::{Cluster, Event, Order, SubmittedTask};
use super::connection::{Connection, PATIENCE};
use super::inputs::{InputCheck, Rejection};
use super::messages::{Reply, Request};
use super::reply::{CheckedReply, store_folders};
use crate::error::{Error, Result};
use crate::observed::CurrentInputs;
use crate::runner::backend::{Controller, Slots};
use crate::runner::progress::{Failure, Viewer};
use crate::runner::queue::QueuedTrial;
use crate::store::{Appender, Index, Record, RecordBatch, Store};
use crate::text::plural;

/// Each thread has a second task waiting. These further ones show an adaptive cluster that there is
/// work for more.
const SPARE_TASKS: usize = 8;
/// The run ends when one trial has been lost with its process this often.
const MOST_LOSSES: u32 = 3;

struct Task<'a> {
    trials: Vec<QueuedTrial<'a>>,
    /// How many parts of the shipment there were when it was submitted.
    parts: usize,
}

pub struct DaskRun<'r, 'a> {
    connection: &'r mut Connection,
    store: &'r Store,
    index: &'r mut Index<'a>,
    appender: Appender,
    controller: &'r mut dyn Controller<'a>,
    /// Whether the controller may still add trials.
    is_open: bool,
    places: CurrentInputs,
    /// The name under which the workers have the experiment.
    experiment: String,
    waiting: WaitingTrials<'a>,
    tasks: HashMap<u64, Task<'a>>,
    /// How often the trial in each slot was lost with its process.
    losses: HashMap<usize, u32>,
    /// About how many trials the run has in all.
    expected: u64,
}

impl<'r, 'a> DaskRun<'r, 'a> {
    /// The run starts with `slots`, and with those that its controller has `added`.
    pub fn new(
        connection: &'r mut Connection,
        store: &'r Store,
        index: &'r mut Index<'a>,
        (slots, added): (Slots<'_>, Option<Vec<usize>>),
        controller: &'r mut dyn Controller<'a>,
    ) -> Result<Self> {
        let more = added.as_ref().map(|_| controller.remaining());
        connection.progress.begin(index, slots, more, 1);
        let mut run = Self {
            experiment: connection.shipment.add_experiment(index.plan, index)?,
            connection,
            store,
            appender: index.appender()?,
            places: index.plan.current_inputs(),
            waiting: WaitingTrials::new(index, slots),
            index,
            controller,
            is_open: true,
            tasks: HashMap::new(),
            losses: HashMap::new(),
            expected: slots.count() as u64 + more.unwrap_or(0),
        };
        run.add(added).map(|()| run)
    }

    /// Returns how many trials it has stored.
    pub fn run(mut self, viewer: &dyn Viewer, interrupt: &AtomicBool) -> Result<u64> {
        let done_before = self.connection.progress.done();
        let ended = self.run_to_end(viewer, interrupt);
        if !self.tasks.is_empty() {
            self.connection.bridge.send(Order::CancelAll, &[]);
        }
        self.connection.progress.erase();
        self.appender.sync().and(ended).map(|()| self.connection.progress.done() - done_before)
    }

    fn run_to_end(&mut self, viewer: &dyn Viewer, interrupt: &AtomicBool) -> Result<()> {
        while self.waiting.count > 0 || !self.tasks.is_empty() {
            let is_interrupted = interrupt.load(Ordering::Relaxed);
            if !is_interrupted {
                self.submit()?;
            }
            // All that has come back is stored, whatever ends the run afterwards.
            let mut patience = PATIENCE;
            let mut handled = Ok(());
            while let Some((event, bytes)) = self.connection.bridge.receive(patience)? {
                handled = handled.and(self.handle(event, &bytes));
                patience = Duration::ZERO;
            }
            handled?;
            if is_interrupted {
                break;
            } else if self.connection.must_restart {
                return Err(Error::Failed(
                    "some stored trials must run again; repeat the command".into(),
                ));
            }
            self.appender.sync_if_due()?;
            let (store, index) = (self.store, &*self.index);
            self.connection
                .progress
                .draw_if_due(|count, size| viewer.view(store, index, count, &[], size));
            if self.is_open {
                let added = self.controller.poll(self.index)?;
                self.add(added)?;
            }
        }
        Ok(())
    }

    /// Takes up the slots that the controller has added. `None` means that it will add no more.
    fn add(&mut self, added: Option<Vec<usize>>) -> Result<()> {
        self.is_open = added.is_some();
        let Some(slots) = added else { return Ok(()) };
        self.waiting.add(slots.iter().map(|&slot| QueuedTrial::at(slot, self.index)));
        if let Some(plan) = self.controller.plan_with_new_inputs() {
            self.experiment = self.connection.shipment.add_experiment(&plan, self.index)?;
        }
        if self.controller.remaining() > 0 {
            self.connection.progress.expect(self.controller.remaining());
        }
        Ok(())
    }

    fn submit(&mut self) -> Result<()> {
        let connection = &mut *self.connection;
        let Cluster { threads, most_gpus, excluded } = connection.cluster;
        if threads == 0 && excluded > 0 {
            return Err(Error::Input(
                "none of Dask's workers can run these trials; correct them, and repeat the command"
                    .into(),
            ));
        } else if threads == 0 {
            connection
                .tell_once("waiting for Dask's workers, of which there is none yet".to_owned());
        }
        connection.shipment.send(&mut connection.bridge, &self.places.folder)?;
        let most_tasks =
            if self.index.plan.runs_one_at_a_time() { 1 } else { 2 * threads + SPARE_TASKS };
        let (mut tasks, mut requests) = (Vec::new(), Vec::new());
        while self.tasks.len() < most_tasks && self.waiting.count > 0 {
            let trials = self.waiting.next_batch(&self.connection.times, threads);
            let solver = trials[0].series.solver;
            let (gpus, cores) =
                (solver.needs.resources.gpu_count(), solver.needs.resources.core_count());
            if threads > 0 && gpus > most_gpus {
                self.connection.tell_once(format!(
                    "warning: {} waits for a worker with {}; start the workers that have some with \
                     `--resources GPU={}`",
                    solver.name,
                    plural(gpus.ceil() as u64, "GPU"),
                    gpus.ceil()
                ));
            }
            let request = self.request_for(&trials);
            self.connection.tasks_submitted += 1;
            let number = self.connection.tasks_submitted;
            tasks.push(SubmittedTask { number, gpus, cores, size: request.len() });
            requests.extend(request);
            self.tasks.insert(number, Task { trials, parts: self.connection.shipment.parts });
        }
        if !tasks.is_empty() {
            self.connection.bridge.send(Order::Submit { tasks: &tasks }, &requests);
        }
        Ok(())
    }

    fn request_for(&self, trials: &[QueuedTrial<'a>]) -> Vec<u8> {
        const PLAIN: &str = "it is plain data";
        let candidates = trials.iter().filter_map(|trial| trial.series.solver.candidate.as_deref());
        let candidates: HashSet<String> =
            candidates.map(|one| serde_json::to_string(one).expect(PLAIN)).collect();
        let request = Request {
            experiment: self.experiment.clone(),
            candidates: candidates.into_iter().collect(),
            trials: trials.iter().map(|trial| (trial.series.key(), trial.repetition)).collect(),
            keeping_state: self.index.input_sets.keeping_state.iter().copied().collect(),
            expected_per_thread: self.expected / self.connection.cluster.threads.max(1) as u64,
        };
        postcard::to_stdvec(&request).expect(PLAIN)
    }

    fn handle(&mut self, event: Event, bytes: &[u8]) -> Result<()> {
        let connection = &mut *self.connection;
        match event {
            Event::Cluster(cluster) => {
                connection.cluster = cluster;
                connection.most_threads = connection.most_threads.max(cluster.threads);
            }
            Event::Note { text } => connection.tell_once(text),
            Event::Excluded { worker, why } => {
                connection.tell_once(format!("warning: the worker {worker} gets no trials: {why}"))
            }
            Event::Failed { why } => return Err(Error::Failed(why)),
            // A task that this run does not know was cancelled by an earlier one.
            Event::Lost { task, why } => {
                return self.tasks.remove(&task).map_or(Ok(()), |task| self.note_loss(task, &why));
            }
            Event::Returned { task, worker } => {
                match (self.tasks.remove(&task), postcard::from_bytes(bytes)) {
                    (Some(task), Ok(reply)) => return self.take_reply(task, reply, &worker),
                    (task, _) => self.waiting.add(task.into_iter().flat_map(|task| task.trials)),
                }
            }
        }
        Ok(())
    }

    fn note_loss(&mut self, task: Task<'a>, why: &str) -> Result<()> {
        let first = task.trials[0];
        let losses = self.losses.entry(first.slot).or_default();
        *losses += 1;
        if *losses >= MOST_LOSSES {
            let trial = first.series.describe(first.repetition);
            return Err(Error::Failed(format!(
                "the task that begins with the trial {trial} was lost {losses} times, the last time as \
                 follows: {why}\nThe logs of the workers may say more. If they run out of memory or time, \
                 give them more, or set the solver's `memory`."
            )));
        }
        self.waiting.add(task.trials);
        Ok(())
    }

    /// Stores the trials of `reply` that pass the check of their inputs. The others wait again.
    fn take_reply(&mut self, task: Task<'a>, mut reply: Reply, worker: &str) -> Result<()> {
        let Connection { shipment, checked, .. } = &mut *self.connection;
        let sets = reply.input_sets.drain(..).map(|set| (set.id, set)).collect();
        let (plan, places, parts) = (self.index.plan, &self.places, task.parts);
        let check = InputCheck { plan, places, shipment, checked, parts, sets };
        let CheckedReply { passed, undone, batch, rejections } =
            CheckedReply::of(&mut reply, &task.trials, check);
        self.waiting.add(undone);
        store_folders(&self.index.folders, &passed, &reply.folders)?;
        self.store_trials(passed, batch, &reply)?;
        for rejection in rejections {
            match rejection {
                Rejection::Incomplete => {}
                Rejection::WorkerDiffers(why) => {
                    self.connection.bridge.send(Order::Exclude { worker, why: &why }, &[])
                }
                Rejection::Fatal(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// `batch` has the sets of inputs of the `trials`.
    fn store_trials(
        &mut self,
        trials: Vec<(QueuedTrial<'a>, Record)>,
        mut batch: RecordBatch,
        reply: &Reply,
    ) -> Result<()> {
        let connection = &mut *self.connection;
        let times = trials
            .iter()
            .map(|(trial, record)| (trial.series.solver, record.wall_nanos as f64 / 1e9));
        connection.times.learn(&Vec::from_iter(times), reply.seconds);
        reply
            .warnings
            .iter()
            .for_each(|warning| connection.tell_once(format!("warning: {warning}")));
        for (QueuedTrial { slot, series, repetition }, record) in trials {
            Failure::of(series, repetition, &record.outcome)
                .into_iter()
                .for_each(|failure| connection.progress.report(failure));
            if self.is_open {
                self.controller.receive(slot, record.clone());
            }
            batch.push(slot, record);
        }
        let keeping_state = self.index.input_sets.keeping_state.len();
        let count = self.index.append(&batch, &mut self.appender)?;
        connection.must_restart |= self.index.input_sets.keeping_state.len() > keeping_state;
        connection.progress.count(0, count as u64, false);
        Ok(())
    }
}
