//! The back end that runs trials on the threads of this machine.
//!
//! Each thread takes trials from a shared queue, runs them (`trial_loop`), and puts the records
//! into its `outbox`. Meanwhile the calling thread is the `writer`: it moves those records to the
//! journal, shows the progress, and polls the controller.

mod outbox;
mod trial_loop;
mod writer;

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};

pub(super) use self::outbox::Outbox;
pub(super) use self::trial_loop::{ThreadEvent, TrialLoop};
use self::writer::{JournalWriter, ThreadActivity};
use super::backend::{Backend, Capacity, Controller, EarlierJob, RunEnd, Slots};
use super::progress::{Progress, Viewer};
use super::queue::TrialQueue;
use super::slurm::refuse_running_job;
use super::trial::{MachineShare, SharedState, USUAL_SHARE_OF_CHECKS};
use crate::error::{Error, Result};
use crate::store::{Index, Machine, Shard, Store};

/// It has as many threads as the current rayon pool. Users' worker processes stay alive from one
/// call of [`Backend::run`] to the next, and end when this is dropped.
pub struct Threads<'a> {
    shared: SharedState,
    /// How many threads the `resources` of the last plan leave room for.
    usable_threads: Cell<usize>,
    interrupt: &'a AtomicBool,
    /// It is kept from one call to the next, so that short rounds are shown too.
    progress: RefCell<Option<Progress>>,
    viewer: Option<Box<dyn Viewer>>,
}

impl<'a> Threads<'a> {
    /// Setting `interrupt` stops a run. The back end sets it too, to stop its threads on an error.
    pub fn new(interrupt: &'a AtomicBool) -> Self {
        Self::on(MachineShare::default(), interrupt)
    }

    /// Makes the back end of one `task` of a cluster job. Several tasks may share a machine.
    pub fn of_task(task: Shard, interrupt: &'a AtomicBool) -> Self {
        let whole = MachineShare::default();
        let first_slot_number = (task.number - 1) * whole.threads as u32;
        let backend = Self::on(MachineShare { first_slot_number, ..whole }, interrupt);
        backend.shared.rates.set_turn(task);
        backend
    }

    fn on(share: MachineShare, interrupt: &'a AtomicBool) -> Self {
        Self {
            usable_threads: Cell::new(share.threads),
            shared: SharedState::new(share),
            interrupt,
            progress: RefCell::default(),
            viewer: None,
        }
    }

    pub fn viewed_by(self, viewer: impl Viewer + 'static) -> Self {
        Self { viewer: Some(Box::new(viewer)), ..self }
    }
}

impl Backend for Threads<'_> {
    fn capacity(&self) -> Capacity {
        Capacity::Threads(self.usable_threads.get())
    }

    fn wait_for_earlier_job(&self, store: &Store) -> Result<EarlierJob> {
        refuse_running_job(store).map(|()| EarlierJob::Absent)
    }

    fn continue_from(&self, stored: &Index<'_>) {
        self.shared.continue_from(stored);
    }

    fn run<'a>(
        &self,
        store: &Store,
        index: &mut Index<'a>,
        slots: Slots<'_>,
        controller: &mut dyn Controller<'a>,
    ) -> Result<RunEnd> {
        let (shared, interrupt) = (&self.shared, self.interrupt);
        let (count, added) = (slots.count(), controller.poll(index)?);
        self.usable_threads.set(shared.resources.prepare_for(index.plan));
        // A controller that may add trials later needs all threads, however few trials there are
        // now.
        let threads = match added {
            None if count == 0 => return Ok(RunEnd::Ran(0)),
            _ if index.plan.runs_one_at_a_time() => 1,
            Some(_) => self.usable_threads.get(),
            None => self.usable_threads.get().min(count),
        };
        let queue = TrialQueue::new(index, slots);
        let producer = added.map(|added| queue.producer(index, &added));
        let expected = count as u64 + controller.remaining();
        let trial_loop = TrialLoop {
            queue: &queue,
            expected_per_thread: expected / threads as u64,
            sends_results: producer.is_some(),
            share_of_checks: USUAL_SHARE_OF_CHECKS,
            shared,
            folders: &index.folders.resolved(),
            machine: Machine::here(threads),
            interrupt,
        };
        let outboxes: Vec<_> = (0..threads).map(|_| Mutex::new(Outbox::new(slots))).collect();
        let mut progress = self.progress.borrow_mut();
        let progress = progress.get_or_insert_with(|| Progress::new(0));
        progress.begin(index, slots, producer.as_ref().map(|_| controller.remaining()), threads);
        let writer = JournalWriter {
            activities: outboxes.iter().map(|_| ThreadActivity::default()).collect(),
            viewer: self.viewer.as_deref().map(|viewer| (viewer, store)),
            appender: index.appender()?,
            index,
            controller,
            producer,
            outboxes: &outboxes,
            progress,
            shared,
            interrupt,
        };

        // The threads get a new pool, since this thread waits and may belong to the caller's pool.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|error| Error::Failed(format!("cannot start threads: {error}")))?;
        let (sender, events) = mpsc::channel();
        let ran = pool.in_place_scope(|scope| {
            for (number, outbox) in outboxes.iter().enumerate() {
                let (trial_loop, sender) = (&trial_loop, sender.clone());
                scope.spawn(move |_| trial_loop.run(number, outbox, &sender));
            }
            drop(sender);
            // Trials that cannot be stored would be lost, so the threads stop.
            writer.run(&events).inspect_err(|_| interrupt.store(true, Ordering::Relaxed))
        });
        progress.erase();
        let ran = ran?;
        if shared.programs.must_restart() {
            let message = "some stored trials must run again; repeat the command";
            return Err(Error::Failed(message.into()));
        }
        Ok(RunEnd::Ran(ran))
    }

    fn take_restart_request(&self) -> bool {
        self.shared.programs.take_restart_request()
    }
}
