//! The back end that runs trials on the workers of a Dask cluster, which need not share a disk.
//!
//! Dask decides where work runs, and runs it again if a worker dies. The work is a series of
//! *tasks*, each a batch of trials that takes up to two seconds, or one longer trial. Four
//! processes take part:
//!
//! 1. This process, the *client*, forms the batches, and checks and stores what comes back.
//! 2. The *bridge*, `trialgrid_bridge.py`, submits the tasks and sends each worker the files.
//! 3. On each of Dask's workers, `trialgrid_session.py` keeps the files and passes each task on.
//! 4. trialgrid on that worker, in `worker/`, runs the trials as the threads of a local run do.
//!
//! Read `run.rs` first.
//!
//! - `bridge` talks to the bridge, and `messages` has what goes to the workers and comes back.
//! - `connection` is what lasts through all rounds, and `batches` decides how many trials a task
//!   gets.
//! - `reply` sorts what has come back.
//! - `shipment` packs the user's files, and `environment` the variables that their code reads.
//! - `inputs` makes sure that a trial has read what it would have read here, and `errors` that it
//!   has not failed for lack of something. `local_python` says what a worker must have installed.

mod batches;
mod bridge;
mod connection;
mod environment;
mod errors;
mod inputs;
mod local_python;
mod messages;
mod reply;
mod run;
mod shipment;
pub mod worker;

use std::cell::RefCell;
use std::sync::atomic::AtomicBool;

use self::connection::Connection;
use self::run::DaskRun;
use super::backend::{Backend, Capacity, Controller, EarlierJob, RunEnd, Slots};
use super::progress::Viewer;
use super::slurm::refuse_running_job;
use crate::error::{Error, Result};
use crate::store::{Index, Store};

pub struct DaskBackend<'a> {
    address: String,
    interrupt: &'a AtomicBool,
    viewer: Box<dyn Viewer>,
    /// It is made when it is first needed, so that a finished sweep needs no cluster.
    connection: RefCell<Option<Result<Connection>>>,
}

impl<'a> DaskBackend<'a> {
    /// `address` is the scheduler's, or the path of a scheduler file.
    pub fn new(address: String, interrupt: &'a AtomicBool, viewer: impl Viewer + 'static) -> Self {
        Self { address, interrupt, viewer: Box::new(viewer), connection: RefCell::default() }
    }

    fn with_connection<T>(&self, work: impl FnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let mut connection = self.connection.borrow_mut();
        match connection.get_or_insert_with(|| Connection::open(&self.address, self.interrupt)) {
            Ok(connection) => work(connection),
            Err(error) => Err(Error::Input(error.to_string())),
        }
    }
}

impl Backend for DaskBackend<'_> {
    fn capacity(&self) -> Capacity {
        let threads = self.with_connection(|connection| Ok(connection.most_threads));
        Capacity::DaskThreads(threads.unwrap_or(0).max(1))
    }

    fn wait_for_earlier_job(&self, store: &Store) -> Result<EarlierJob> {
        refuse_running_job(store).map(|()| EarlierJob::Absent)
    }

    fn run<'a>(
        &self,
        store: &Store,
        index: &mut Index<'a>,
        slots: Slots<'_>,
        controller: &mut dyn Controller<'a>,
    ) -> Result<RunEnd> {
        let added = controller.poll(index)?;
        if added.is_none() && slots.count() == 0 {
            return Ok(RunEnd::Ran(0));
        }
        self.with_connection(|connection| {
            let run = DaskRun::new(connection, store, index, (slots, added), controller)?;
            run.run(&*self.viewer, self.interrupt).map(RunEnd::Ran)
        })
    }

    fn take_restart_request(&self) -> bool {
        let mut connection = self.connection.borrow_mut();
        let connection = connection.as_mut().and_then(|opened| opened.as_mut().ok());
        connection.is_some_and(|connection| std::mem::take(&mut connection.must_restart))
    }
}
