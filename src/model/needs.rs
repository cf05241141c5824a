//! What a solver's trials need in order to run: cores and GPUs, further attempts, and a limit on
//! how often they start. None of it is part of a trial's id. `experiment::needs` reads these keys,
//! and `runner::trial` carries them out.

use std::time::Duration;

/// The variable that says which GPUs a program may use.
pub const GPU_VARIABLE: &str = "CUDA_VISIBLE_DEVICES";
/// The variable that says how many threads OpenMP uses. The other libraries follow its value.
pub const OPENMP_THREADS: &str = "OMP_NUM_THREADS";
/// The variables that tell numerical libraries how many threads to use.
pub const THREAD_COUNT_VARIABLES: [&str; 10] = [
    OPENMP_THREADS,
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "RAYON_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
];

#[derive(Clone, Copy, Default, PartialEq)]
pub struct TrialNeeds {
    pub resources: Resources,
    /// How often a failed trial is tried again.
    pub retries: u32,
    pub rate: Option<Rate>,
}

impl TrialNeeds {
    /// Whether the trials seem to call a service, which may charge for each call.
    pub fn calls_service(&self) -> bool {
        self.retries > 0 || self.rate.is_some()
    }
}

/// What one trial has to itself while it runs. `None` means that the experiment does not say.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Resources {
    /// A whole number of GPUs, or a share of one.
    pub gpus: Option<f64>,
    pub cores: Option<u32>,
}

impl Resources {
    pub fn gpu_count(self) -> f64 {
        self.gpus.unwrap_or(0.0)
    }

    pub fn core_count(self) -> u32 {
        self.cores.unwrap_or(1)
    }
}

/// At most `starts` attempts may begin in any `period`.
#[derive(Clone, Copy, PartialEq)]
pub struct Rate {
    pub starts: f64,
    pub period: Duration,
}

impl Rate {
    /// The time between two starts.
    pub fn interval(self) -> Duration {
        self.period.div_f64(self.starts)
    }
}
