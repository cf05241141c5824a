//! Starts the *bridge*, the Python code that talks to Dask, and exchanges messages with it.
//!
//! For the command line the bridge is a process of its own. The Python package runs it in a thread,
//! so that it can use the user's `Client`, and passes `fd:N` as the address. Either way it gets its
//! source through the socket, and so always fits this program.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::environment::SentVariable;
use super::messages::{build, read_message, write_message};
use crate::error::{Error, Result};
use crate::programs::default_interpreter;

/// The code for `python -c`. It takes the working directory off `sys.path`, as a user's file there
/// might hide one of Dask's modules. python/trialgrid/_dask.py does the rest likewise.
const BOOTSTRAP: &str = "import sys
sys.path[:] = filter(None, sys.path)
import json, socket
connection = socket.socket(fileno=0)
messages = connection.makefile('rb')
bridge = {'__name__': 'trialgrid_bridge'}
exec(json.loads(messages.readline()), bridge)
bridge['serve'](connection, messages, None)";
/// The bridge gets this long to cancel its tasks and to clear the workers.
const CLOSING_TIME: Duration = Duration::from_secs(5);

#[derive(Serialize)]
#[serde(tag = "order", rename_all = "snake_case")]
pub enum Order<'a> {
    Connect {
        address: &'a str,
        session_source: &'a str,
        program: &'a Path,
        build: &'a str,
    },
    /// Every worker is to get this archive, and to run its trials with these variables.
    Ship {
        path: &'a Path,
        variables: &'a BTreeMap<String, SentVariable>,
    },
    /// The message's bytes are the requests of the tasks, one after another.
    Submit {
        tasks: &'a [SubmittedTask],
    },
    /// The worker is to get no further trials.
    Exclude {
        worker: &'a str,
        why: &'a str,
    },
    CancelAll,
}

#[derive(Serialize)]
pub struct SubmittedTask {
    pub number: u64,
    pub gpus: f64,
    pub cores: u32,
    /// The length of its request.
    pub size: usize,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// The cluster has changed.
    Cluster(Cluster),
    /// The message's bytes are the task's reply. There are none if it has not run.
    Returned {
        task: u64,
        worker: String,
    },
    /// The task has ended the process that ran it.
    Lost {
        task: u64,
        why: String,
    },
    Excluded {
        worker: String,
        why: String,
    },
    Note {
        text: String,
    },
    /// The bridge cannot go on.
    Failed {
        why: String,
    },
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
pub struct Cluster {
    /// The threads of the workers that may get trials.
    pub threads: usize,
    /// The most GPUs that one of those declares.
    pub most_gpus: f64,
    /// How many workers may get none.
    pub excluded: usize,
}

pub struct Bridge {
    socket: UnixStream,
    events: Receiver<(Event, Vec<u8>)>,
    process: Option<Child>,
}

impl Bridge {
    pub fn start(address: &str) -> Result<Self> {
        let python = python_with_dask();
        let start = || -> io::Result<Self> {
            let (mut socket, process) = match address
                .strip_prefix("fd:")
                .and_then(|number| number.parse().ok())
            {
                Some(number) => (inherited_socket(number)?, None),
                None => start_process(&python).map(|(socket, process)| (socket, Some(process)))?,
            };
            writeln!(socket, "{}", serde_json::Value::from(include_str!("trialgrid_bridge.py")))?;
            let (session_source, program) =
                (include_str!("trialgrid_session.py"), &std::env::current_exe()?);
            write_message(
                &mut socket,
                Order::Connect { address, session_source, program, build: &build()? },
                &[],
            )?;
            let ((sender, events), mut input) =
                (mpsc::channel(), BufReader::new(socket.try_clone()?));
            std::thread::spawn(move || {
                while read_message(&mut input).is_ok_and(|event| sender.send(event).is_ok()) {}
            });
            Ok(Self { socket, events, process })
        };
        start().map_err(|error| {
            Error::Input(format!(
                "--dask needs Python, and {} cannot be started ({error}); install trialgrid with \
                 `pip install 'trialgrid[dask]'`",
                python.display()
            ))
        })
    }

    /// A bridge that is gone shows in [`Bridge::receive`], with the reason that it has given.
    pub fn send(&mut self, order: Order<'_>, bytes: &[u8]) {
        let _ = write_message(&mut self.socket, order, bytes);
    }

    /// Returns the next event with its bytes, or `None` if there is none within `patience`.
    pub fn receive(&self, patience: Duration) -> Result<Option<(Event, Vec<u8>)>> {
        match self.events.recv_timeout(patience) {
            Ok((Event::Failed { why }, _)) => Err(Error::Failed(why)),
            Ok(event) => Ok(Some(event)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(Error::Failed(
                "the Python process that talks to Dask has ended; the same command goes on from here".into(),
            )),
        }
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Write);
        let deadline = Instant::now() + CLOSING_TIME;
        while self.events.recv_timeout(deadline.saturating_duration_since(Instant::now())).is_ok() {
        }
        if let Some(process) = &mut self.process {
            let _ = process.kill().and_then(|()| process.wait());
        }
    }
}

/// The interpreter of the environment into which pip has installed this program, or else the usual
/// one.
fn python_with_dask() -> PathBuf {
    let beside = std::env::current_exe().ok().map(|program| program.with_file_name("python3"));
    let is_chosen = std::env::var_os("TRIALGRID_PYTHON").is_some();
    beside.filter(|python| !is_chosen && python.is_file()).unwrap_or_else(default_interpreter)
}

fn start_process(python: &Path) -> io::Result<(UnixStream, Child)> {
    let (socket, other_end) = UnixStream::pair()?;
    let mut command = Command::new(python);
    // Ctrl-C must not end it before it has cancelled its tasks.
    command.args(["-c", BOOTSTRAP]).process_group(0);
    Ok((socket, command.stdin(OwnedFd::from(other_end)).stdout(io::stderr()).spawn()?))
}

fn inherited_socket(number: RawFd) -> io::Result<UnixStream> {
    // SAFETY: the call takes no pointer, and fails for a number that is no open file.
    let copy = unsafe { libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 0) };
    if copy < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: nothing else owns the new descriptor.
    Ok(unsafe { UnixStream::from_raw_fd(copy) })
}
