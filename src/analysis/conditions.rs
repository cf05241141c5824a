//! Warns where the times of the trials may not be comparable: they come from different processors,
//! there were more threads than cores, or the machine was busy. `gather` and the importer add these
//! warnings to the data set. A *cell* is one configuration of a solver on one problem.

pub use super::machines::Machines;

use super::dataset::{Cell, Dataset};
use crate::model::Status;

/// A wall time of more than this many times the CPU time shows that trials waited for a processor.
const BUSY: f64 = 1.25;
/// A program that computes for less than this share of its wall time waits by design, as `sleep` or
/// a client of a service does. A machine would need ten times the work that it has cores for.
const WAITS_BY_DESIGN: f64 = 0.1;
/// The seconds of waiting that are excused for each trial, for starting and ending its process.
const SLACK_PER_TRIAL: f64 = 0.003;
/// The seconds of waiting that are excused once for each solver, for any brief stall of the system.
const SLACK: f64 = 0.1;

/// Returns the warnings about times. There are none unless a time is compared or a trial timed out.
pub fn warnings(dataset: &Dataset) -> Vec<String> {
    let cells = || dataset.problems.iter().flat_map(|problem| &problem.cells);
    let measures = || dataset.problems.iter().flat_map(|problem| &problem.measures);
    let compares_times = measures().any(|measure| measure.is_timed());
    if !compares_times && !cells().any(|cell| cell.statuses.contains(&Status::Timeout)) {
        return Vec::new();
    }
    let waiting_warning = compares_times.then(|| waiting_warning(cells())).flatten();
    [dataset.machines.mixture(), dataset.machines.crowding(), waiting_warning]
        .into_iter()
        .flatten()
        .collect()
}

/// Returns a warning about the solver that spent the largest share of its wall time waiting, if any
/// solver waited too long.
fn waiting_warning<'a>(cells: impl Iterator<Item = &'a Cell>) -> Option<String> {
    let cpu_share_if_low = |(solver, cells): (&'a String, Vec<&Cell>)| {
        // The wall time that is not CPU time counts as waiting.
        let both = cells.iter().flat_map(|cell| cell.times.cpu.iter().zip(&cell.times.wall));
        let both = both.filter(|(cpu, wall)| cpu.is_finite() && wall.is_finite());
        let (mut all_cpu, mut all_wall, mut slack) = (0.0, 0.0, SLACK);
        for (cpu, wall) in both {
            (all_cpu, all_wall, slack) = (all_cpu + cpu, all_wall + wall, slack + SLACK_PER_TRIAL);
        }
        let share = all_cpu / all_wall;
        (all_wall > BUSY * all_cpu + slack && share >= WAITS_BY_DESIGN).then_some((solver, share))
    };
    let solvers = super::group_by(cells.map(|cell| (&cell.solver, cell)));
    let (solver, share) =
        solvers.into_iter().filter_map(cpu_share_if_low).min_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(format!(
        "{solver} had a processor for only {:.0}% of its wall time. Unless it waits by design, the \
         machine was busy, which inflates wall times and, less so, processor times.",
        100.0 * share
    ))
}
