//! Works out the options of `sbatch` for one job, from the user's and from what its trials need.

use crate::model::needs::Resources;

const ARRAY: &str = "--array";
/// The variable that `sbatch` takes for `--array`.
pub const ARRAY_VARIABLE: &str = "SBATCH_ARRAY_INX";

/// Returns the value of the last of `options` that has one of these `names`.
pub fn value_of<'a>(options: &'a [String], names: &[&str]) -> Option<&'a str> {
    options.iter().rev().find_map(|option| {
        let (name, value) = option.split_once(['=', ' '])?;
        names.contains(&name).then(|| value.trim())
    })
}

/// What a user's own `--array=1-50%5` asks for. The tasks always get the numbers from 1.
pub struct ArrayWish {
    pub tasks: Option<u32>,
    /// The most tasks that may run at once.
    throttle: Option<String>,
}

impl ArrayWish {
    pub fn among(options: &[String]) -> Self {
        let of_environment = std::env::var(ARRAY_VARIABLE).unwrap_or_default();
        let in_options = value_of(options, &[ARRAY]);
        let count = |range: &str| {
            let (first, last) = range.split_once('-')?;
            last.parse::<u32>().ok()?.checked_sub(first.parse().ok()?)?.checked_add(1)
        };
        let throttle_of = |array: &str| Some(array.split_once('%')?.1.to_owned());
        Self {
            tasks: in_options.and_then(|array| count(array.split('%').next()?)),
            throttle: in_options.and_then(throttle_of).or_else(|| throttle_of(&of_environment)),
        }
    }
}

/// Returns the options of a job with this many `tasks`, whose trials have these `resources`. Each
/// task gets room for any one of the trials, unless the `user_options` say what it gets.
pub fn for_job(
    user_options: &[String],
    tasks: u32,
    resources: impl Iterator<Item = Resources>,
) -> Vec<String> {
    let (mut gpus, mut cores) = (0, 1);
    for trial in resources {
        // The trials that share a GPU need cores for all of them.
        let sharing =
            trial.gpus.filter(|&share| share > 0.0).map_or(1, |share| (1.0 / share) as u32);
        gpus = gpus.max(trial.gpu_count().ceil() as u32);
        cores = cores.max(trial.core_count() * sharing.max(1));
    }
    let has = |start: &str| user_options.iter().any(|option| option.starts_with(start));
    let is_set = |name: &str| std::env::var_os(name).is_some();
    let names_gpus = has("--gres=")
        || has("--gres ")
        || has("--gpus")
        || ["SBATCH_GRES", "SBATCH_GPUS", "SBATCH_GPUS_PER_NODE"].into_iter().any(is_set);
    let names_cores = has("--cpus-per") || has("--exclusive");
    let throttle = ArrayWish::among(user_options).throttle.map(|most| format!("%{most}"));

    let mut options = Vec::new();
    options.extend((gpus > 0 && !names_gpus).then(|| format!("--gres=gpu:{gpus}")));
    options.extend((cores > 1 && !names_cores).then(|| format!("--cpus-per-task={cores}")));
    options.extend(user_options.iter().filter(|option| !option.starts_with(ARRAY)).cloned());
    options.push(format!("{ARRAY}=1-{tasks}{}", throttle.unwrap_or_default()));
    options
}
