//! Runs trials, and stores each in the results directory as it ends.
//!
//! What comes in is the [`Index`](crate::store::Index) of a results directory, which gives each
//! planned trial a number (its *slot*), and the slots to run. What goes out is a record for each
//! trial, in the directory's journal and in the index.
//!
//! Read `backend.rs` first. It has the trait [`Backend`], through which `run`, `[stop]` and `tune`
//! all run their trials.
//!
//! - `threads` is the back end that runs trials on this machine.
//! - `slurm` is the back end that submits them as a job array. Each task of the array runs its
//!   share with the `threads` back end.
//! - `dask` is the back end that sends them to the workers of a Dask cluster.
//! - `queue` puts the trials of a run in order.
//! - `trial` runs one trial on the current thread. For a user's program, it also finds out which
//!   files the trial has read, and whether trials disturb each other.
//! - `progress` shows how far a run has come.
//! - `verify` and `verify_table` check stored results, by running trials again and by comparing
//!   trials.csv with the journal. `verify_inputs` says what differs from the first run, with the
//!   help of `packages`.

mod backend;
pub mod dask;
mod packages;
mod progress;
mod queue;
pub mod slurm;
mod threads;
mod trial;
pub mod verify;
pub mod verify_inputs;
pub mod verify_table;

pub use backend::{Backend, Controller, EarlierJob, NoControl, RunEnd, Slots};
pub use progress::{View, Viewer, count_in_words};
pub use threads::Threads;
pub use trial::show_only_the_first_panic;
