//! Explains why a Slurm job has not started, from the reason that `squeue` gives.

/// Parts of the reasons that do not pass by themselves, each with its meaning and its remedy.
const LASTING: [(&str, &str); 8] = [
    (
        "PartitionTimeLimit",
        "its time limit is over the partition's; lower --time, or choose another --partition",
    ),
    ("MaxWallDuration", "its time limit is over that of your account or QOS; lower --time"),
    ("PartitionNodeLimit", "it asks for more nodes than the partition allows; ask for fewer"),
    (
        "PartitionConfig",
        "it asks for more time, memory or processors than the partition has; ask for less, or choose another --partition",
    ),
    ("BadConstraints", "no node meets its constraints; change them"),
    ("DependencyNeverSatisfied", "it depends on a job that has failed; remove that dependency"),
    ("PerJob", "it asks for more than your account or QOS allows one job; ask for less"),
    ("PerNode", "it asks for more than your account or QOS allows on one node; ask for less"),
];

/// Returns a message about a job that is pending for `reason`, unless that says nothing. `cancel`
/// is the command that stops the job.
pub fn explain(job: &str, reason: &str, cancel: &str) -> Option<String> {
    match LASTING.iter().find(|(part, _)| reason.contains(part)) {
        Some((_, meaning)) => Some(format!(
            "warning: Slurm job {job} cannot start as it is ({reason}): {meaning}. Stop it with \
             `{cancel}`, and submit again."
        )),
        // The second is the user's own throttle.
        None if ["", "None", "JobArrayTaskLimit"].contains(&reason) => None,
        None => Some(format!("Slurm job {job} is pending, for the reason {reason}")),
    }
}
