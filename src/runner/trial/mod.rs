//! Runs one trial on the current thread.
//!
//! A built-in solver's trial needs only `execute`. The other files make sure that the trial of a
//! user's program depends on nothing but its seed and its recorded inputs:
//!
//! - `attempts` waits for its `resources` (with `devices`) and its `rate`, and retries a failure.
//! - `program` runs one attempt, and repeats it if a file has changed under it.
//! - `inputs` turns the files that the program was seen to open into the record of its inputs.
//! - `shared_files` keeps trials apart that write and read the same file.
//! - `isolation` decides whether the trials of a worker (a program that stays alive) share a
//!   process, and `spot_checks` finds out whether that changes their results.
//! - `state` holds what these keep from trial to trial.

mod attempts;
mod devices;
mod execute;
mod inputs;
mod isolation;
mod program;
mod rate;
mod resources;
mod shared_files;
mod spot_checks;
mod state;

pub use attempts::{run_program, run_program_again};
pub use execute::{execute, show_only_the_first_panic};
pub use inputs::FirstVersions;
pub use program::{BatchStart, StartMode, stamps_before};
pub use resources::{MachineResources, visible_gpus};
pub use spot_checks::{RepeatableTrial, SpotChecks, USUAL_SHARE_OF_CHECKS};
pub use state::{MachineShare, SharedState, ThreadState};
