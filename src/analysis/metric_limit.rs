//! Limits how many *extras* are analysed. These are the metrics that users' programs report beyond
//! those that the problem declares. `gather` asks for their names before it reads the trials. A
//! *cell* is one configuration of a solver on one problem.

use std::collections::{BTreeSet, HashMap};

use crate::error::Result;
use crate::sorting::StableSort;
use crate::store::Index;
use crate::text::grouped;

/// The most extras that are analysed. Every metric is summarised and compared for every cell, so
/// names that differ from cell to cell would cost the square of their number, and more.
const MOST_METRICS: usize = 256;

/// Whether the limit on the number of extras applies.
#[derive(Clone, Copy, PartialEq)]
pub enum MetricLimit {
    Limited,
    /// All extras are analysed. This serves to verify files that were written without a limit.
    Unlimited,
}

pub struct AnalysedExtras {
    pub names: BTreeSet<String>,
    /// A note for the report, if some extras were left out.
    pub note: Option<String>,
}

/// Chooses the extras to analyse. If there are too many, it takes those that the experiment file
/// names, and then those that several cells report, the most widely reported first.
pub fn analysed_extras(index: &Index<'_>, limit: MetricLimit) -> Result<AnalysedExtras> {
    if index.extras.len() <= MOST_METRICS || limit == MetricLimit::Unlimited {
        return Ok(AnalysedExtras { names: index.extras.clone(), note: None });
    }
    let mut reporting_solvers: HashMap<String, BTreeSet<u64>> = HashMap::new();
    let mut reader = index.reader();
    for slot in 0..index.slots() {
        for (name, _) in reader.get(slot)?.into_iter().flat_map(|record| record.outcome.extras) {
            reporting_solvers.entry(name).or_default().insert(index.trial(slot).0.solver.key);
        }
    }
    let reporters = |name: &String| reporting_solvers.get(name).map_or(0, BTreeSet::len);
    let plan = index.plan;
    let is_named = |name: &String| {
        plan.analysis.mentions.iter().any(|mention| mention.name == *name)
            || plan.stop.as_ref().is_some_and(|stop| stop.metric == *name)
    };
    let mut names: Vec<&String> =
        index.extras.iter().filter(|name| is_named(name) || reporters(name) > 1).collect();
    names.stable_sort_by_key(|name| (!is_named(name), std::cmp::Reverse(reporters(name))));
    names.truncate(MOST_METRICS);
    let note = format!(
        "The commands report {} different metrics, and the limit of the analysis is \
         {MOST_METRICS}. It takes {}: those that the file names, then those that several cells \
         share. trials.csv has all. Report one quantity under one name in every cell.",
        grouped(index.extras.len() as u64),
        names.len()
    );
    Ok(AnalysedExtras { names: names.into_iter().cloned().collect(), note: Some(note) })
}
