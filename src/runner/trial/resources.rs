//! Gives each trial the cores and the GPUs that its solver's `resources` ask for.
//!
//! A run has as many cores as threads. Its GPUs are those of CUDA_VISIBLE_DEVICES, or else all that
//! `nvidia-smi` lists. A *worker* (a user's program that stays alive) keeps its memory on a GPU
//! after a trial, so it has to end before any other program gets that GPU.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use super::devices::{Devices, TakenDevices};
use crate::error::Error;
use crate::experiment::{Plan, Series};
use crate::model::TrialAbort;
use crate::model::needs::{GPU_VARIABLE, OPENMP_THREADS, Resources, THREAD_COUNT_VARIABLES};
use crate::text::plural;

pub struct MachineResources {
    core_count: usize,
    cores: Devices,
    /// The names of the GPUs, and their use. They are looked up when a trial first needs one.
    gpus: OnceLock<(Vec<String>, Devices)>,
    /// Whether a thread may have to wait, and so may get other GPUs than for its last trial.
    is_contended: AtomicBool,
    /// Whether a trial runs even if the machine has too few GPUs, as when it is verified elsewhere.
    pub may_lack_gpus: AtomicBool,
}

/// The resources of one running trial. Dropping this frees them.
pub struct TakenResources<'a> {
    _cores: TakenDevices<'a>,
    gpus: Option<TakenDevices<'a>>,
    /// The variables that tell the trial's program what it has.
    pub variables: Vec<(String, Arc<str>)>,
}

impl TakenResources<'_> {
    pub fn has_gpus(&self) -> bool {
        self.gpus.is_some()
    }
}

/// The names by which CUDA knows the GPUs that this process may use.
pub fn visible_gpus() -> Vec<String> {
    let Some(listed) = std::env::var_os(GPU_VARIABLE) else {
        let output = Command::new("nvidia-smi").arg("-L").output().map(|output| output.stdout);
        let listing = String::from_utf8_lossy(&output.unwrap_or_default()).into_owned();
        let count = listing.lines().filter(|line| line.starts_with("GPU ")).count();
        return (0..count).map(|number| number.to_string()).collect();
    };
    // CUDA stops reading at an invalid entry, such as the `-1` that hides all GPUs.
    let is_valid = |name: &&str| {
        name.parse::<u32>().is_ok() || name.starts_with("GPU-") || name.starts_with("MIG-")
    };
    let listed = listed.to_string_lossy();
    listed.split(',').map(str::trim).take_while(is_valid).map(str::to_owned).collect()
}

impl MachineResources {
    /// `gpus` replaces the [`visible_gpus`], where other processes have some of those.
    pub fn new(cores: usize, gpus: Option<Vec<String>>) -> Self {
        Self {
            core_count: cores,
            cores: Devices::new(cores),
            gpus: gpus.map(with_devices).map_or_else(OnceLock::new, OnceLock::from),
            is_contended: AtomicBool::new(true),
            may_lack_gpus: AtomicBool::new(false),
        }
    }

    fn gpus(&self) -> &(Vec<String>, Devices) {
        self.gpus.get_or_init(|| with_devices(visible_gpus()))
    }

    /// A trial that asks for more cores than the run has gets all of them.
    fn cores_for(&self, resources: Resources) -> f64 {
        f64::from(resources.core_count()).min(self.core_count as f64)
    }

    fn gpus_for(&self, series: Series<'_>) -> Result<f64, Error> {
        let wanted = series.solver.needs.resources.gpu_count();
        let present = if wanted > 0.0 { self.gpus().0.len() } else { 0 };
        if wanted > present as f64 && !self.may_lack_gpus.load(Ordering::Relaxed) {
            return Err(too_few_gpus(series, present));
        }
        Ok(wanted.min(present as f64))
    }

    /// Returns how many threads the trials of `plan` can keep busy. From now on, only the threads
    /// with the first so many numbers may take resources.
    pub fn prepare_for(&self, plan: &Plan) -> usize {
        let room_for = |resources: Resources| {
            let by_cores = self.cores.room_for(self.cores_for(resources));
            let gpus = resources.gpus.filter(|&count| count > 0.0);
            gpus.map_or(by_cores, |count| self.gpus().1.room_for(count).clamp(1, by_cores))
        };
        let mut all = Vec::from_iter(plan.solvers().map(|solver| solver.needs.resources));
        all.dedup();
        self.is_contended.store(all.len() > 1, Ordering::Relaxed);
        all.into_iter().map(room_for).max().unwrap_or(self.core_count)
    }

    pub fn is_contended(&self) -> bool {
        self.is_contended.load(Ordering::Relaxed)
    }

    /// Waits until the resources for a trial of `series` are free, and takes them for `thread`.
    pub fn take(
        &self,
        series: Series<'_>,
        thread: u32,
        interrupt: &AtomicBool,
    ) -> Result<TakenResources<'_>, TrialAbort> {
        let (resources, thread) = (series.solver.needs.resources, thread as usize);
        let (mut gpus, mut gpu_names) = (None, Vec::new());
        let amount = self.gpus_for(series)?;
        if amount > 0.0 {
            let (names, devices) = self.gpus();
            let taken = devices.take(amount, thread, interrupt);
            let taken = gpus.insert(taken.ok_or(TrialAbort::Interrupted)?);
            gpu_names.extend(taken.numbers.iter().map(|&number| names[number].as_str()));
        }
        let cores = self.cores.take(self.cores_for(resources), thread, interrupt);
        let mut variables = thread_variables(series);
        variables.extend(resources.gpus.map(|_| (GPU_VARIABLE.into(), gpu_names.join(",").into())));
        Ok(TakenResources { _cores: cores.ok_or(TrialAbort::Interrupted)?, gpus, variables })
    }
}

fn with_devices(names: Vec<String>) -> (Vec<String>, Devices) {
    let devices = Devices::new(names.len());
    (names, devices)
}

/// The variables that give numerical libraries a thread for each core. What the experiment's `env`
/// sets is part of the trials' ids, and so stays.
fn thread_variables(series: Series<'_>) -> Vec<(String, Arc<str>)> {
    let is_set = |name: &str| {
        let key = format!("env.{name}");
        series.solver.params.get(&key).or(series.problem.params.get(&key)).is_some()
    };
    let cores = series.solver.needs.resources.cores.filter(|_| !is_set(OPENMP_THREADS));
    let Some(cores) = cores else { return Vec::new() };
    let names = THREAD_COUNT_VARIABLES.into_iter().filter(|name| !is_set(name));
    names.map(|name| (name.to_owned(), cores.to_string().into())).collect()
}

fn too_few_gpus(series: Series<'_>, found: usize) -> Error {
    let wanted = plural(series.solver.needs.resources.gpu_count().ceil() as u64, "GPU");
    let source = match std::env::var_os(GPU_VARIABLE) {
        Some(_) => GPU_VARIABLE,
        None => "`nvidia-smi -L`",
    };
    Error::Input(format!(
        "each trial of {} needs {wanted}, but {source} gives {found}; list the GPUs in \
         {GPU_VARIABLE}, or lower `resources.gpus`, which reruns nothing",
        series.solver.name
    ))
}
