//! What problems and solvers agree on: the traits, parameters, and the account of a trial.

mod assignment;
mod best_known;
mod capabilities;
mod checkable;
mod declared;
pub mod figure;
mod goal;
mod input_file;
mod instance_file;
mod meter;
pub mod metric;
pub mod metric_name;
mod outcome;
mod param;
mod param_key;
mod params;
mod problem;
mod program;
mod recorder;
mod solver;
mod trace;
mod traits;
mod trial;
mod value;

pub use assignment::{
    Assignment, Done, Halt, InstanceSource, LOG_FILE, PeakMemory, Spent, TrialId, Usage,
    remove_folder,
};
pub use best_known::BestKnown;
pub use capabilities::{
    Attributes, Branch, Breeding, Candidate, Candidates, Choice, Continuous, Energy, Given,
    Membership, Neighbours, Prospect, Sampler, Tree,
};
pub use checkable::{Checkable, is_beyond};
pub use declared::{Declared, KnownKeys, Misreading};
pub use figure::Figure;
pub use goal::Goal;
pub use input_file::{
    InputFile, Stamp, code_of, find_on_path, has_ending_of_code, is_executable, is_python,
};
pub use instance_file::InstanceFile;
pub use meter::{Clock, Meter};
pub use metric::Metric;
pub use outcome::{Curve, Details, OVER_BUDGET, Outcome, Status, Successes};
pub(crate) use param::Impact;
pub use param::{Kind, Param};
pub use param_key::ParamKey;
pub use params::{Invalid, Params};
pub use problem::{Cost, Instance, Problem, Samples, Score, SuiteEntry};
pub use program::{Exposed, Function, Locator, Reply, TracePoint};
pub use recorder::Recorder;
pub use solver::Solver;
pub use trace::LONGEST_EXACT_TRACE;
pub use traits::{Traits, Venue, Work};
pub use trial::{Alarm, Budget, Control, Replay, Trial};
pub use value::{FileList, Point, Value};
