//! The hidden command `dask-worker`, which trialgrid's session on one of Dask's workers calls.

use std::path::PathBuf;

use clap::Subcommand;

use super::Exit;
use crate::error::{Error, Result};
use crate::registry::Registry;
use crate::runner::dask::worker::{self, WorkerShare};
use crate::text::print;

#[derive(Subcommand)]
pub enum DaskWorkerCommand {
    /// Print what tells this build from others
    Build,
    /// Unpack a part of the user's files, and check that its trials can run here
    Install { directory: PathBuf, part: PathBuf },
    /// Run the trials that arrive on the sockets
    Serve {
        directory: PathBuf,
        #[arg(long, required = true)]
        socket: Vec<i32>,
        #[arg(long)]
        first_slot: u32,
        #[arg(long)]
        gpus: usize,
        #[arg(long)]
        first_gpu: usize,
    },
}

impl DaskWorkerCommand {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        match self {
            Self::Build => {
                print(&worker::build().map_err(|error| Error::Failed(error.to_string()))?)?
            }
            Self::Install { directory, part } => worker::install(&directory, &part, registry)?,
            Self::Serve { directory, socket, first_slot, gpus, first_gpu } => {
                let share =
                    WorkerShare { sockets: socket, first_slot_number: first_slot, gpus, first_gpu };
                worker::serve(&directory, share, registry)?;
            }
        }
        Ok(Exit::Done)
    }
}
