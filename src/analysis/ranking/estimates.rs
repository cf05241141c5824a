//! Works out the estimates by which cells are ranked, also where they ran on different instances. A
//! *cell* is one configuration of a solver on one problem.
//!
//! The input is badnesses: values that are negated where higher is better. A result is *lost* if
//! its trial crashed or gave up without a value, and its badness `LOST` is infinite. A `Rounded` is
//! a number that knows the magnitude of its terms, so that differences from rounding alone count as
//! ties.

use crate::analysis::values::{
    CellValues, InstanceValues, LOST, RepetitionSummary, entries, instances,
};
use crate::sorting::StableSort;
use crate::stats::rounding::{Rounded, tied};

/// The statistic by which cells are ranked.
#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    /// The share of lost results, and then the mean of the others.
    Means,
    /// Like `Means`, for times. The values already count an unsolved trial as twice the time limit
    /// (PAR2), or as lost if there is no limit. This file treats both variants alike.
    Times,
    /// The mean rank among the cells on each instance. It serves where instances differ in scale.
    Ranks,
}

/// Returns each cell's grade: the number of distinct better estimates, or `None` if it has no
/// values.
pub fn grades(cells: &[CellValues], basis: Basis) -> Vec<Option<usize>> {
    let keys = match basis {
        Basis::Means | Basis::Times => mean_keys(cells),
        // Mean ranks are plain sums of many fractions, with more rounding than the means have. A
        // hundredfold magnitude widens what counts as a tie.
        Basis::Ranks => {
            let rounded = |value: f64| Rounded { value, magnitude: 100.0 * value };
            vec![mean_ranks(cells).into_iter().map(rounded).collect()]
        }
    };
    let mut grades: Vec<Option<usize>> =
        cells.iter().map(|values| (!values.is_empty()).then_some(0)).collect();
    let mut order: Vec<usize> = (0..cells.len()).filter(|&cell| grades[cell].is_some()).collect();
    // Each key separates the cells that the keys before it have left equal.
    for key in keys {
        order.stable_sort_by(|&a, &b| {
            grades[a].cmp(&grades[b]).then(key[a].value.total_cmp(&key[b].value))
        });
        let earlier = grades.clone();
        let equal = order.chunk_by(|&a, &b| earlier[a] == earlier[b] && key[a].ties(key[b]));
        for (grade, group) in equal.enumerate() {
            group.iter().for_each(|&cell| grades[cell] = Some(grade));
        }
    }
    grades
}

/// One cell's lost shares and means, instance by instance.
#[derive(Clone, Default)]
struct InstanceMeans {
    lost_shares: Vec<Rounded>,
    /// The lost shares on the instances that another cell has too.
    shared_lost_shares: Vec<Rounded>,
    means: Vec<Rounded>,
    /// The median over all cells of each instance in `means`.
    typical: Vec<Rounded>,
}

/// Returns the sort keys of an order by means, as `keys[key][cell]`, the most important first. An
/// instance on which a cell has no value counts as a typical one, so that lacking the hard ones
/// earns nothing.
fn mean_keys(cells: &[CellValues]) -> Vec<Vec<Rounded>> {
    let mut by_cell = vec![InstanceMeans::default(); cells.len()];
    let mut all_typical = Vec::new();
    for instance in instances(&entries(cells)) {
        let summaries: Vec<RepetitionSummary> =
            instance.iter().map(|entry| RepetitionSummary::of(entry.values)).collect();
        let typical = median(
            summaries.iter().map(|summary| summary.mean).filter(|mean| mean.value.is_finite()),
        );
        all_typical.extend(typical);
        for (entry, summary) in instance.iter().zip(summaries) {
            let (cell, lost_share) = (&mut by_cell[entry.cell], Rounded::of(summary.lost_share()));
            cell.lost_shares.push(lost_share);
            cell.shared_lost_shares.extend((instance.len() > 1).then_some(lost_share));
            if summary.mean.value < LOST {
                cell.means.push(summary.mean);
                cell.typical.extend(typical);
            }
        }
    }
    let mean = |terms: &[Rounded], of_none: f64| match terms {
        [] => Rounded::of(of_none),
        _ => Rounded::mean(terms.iter().copied()),
    };
    let typical_mean = mean(&all_typical, 0.0);
    let adjusted = |cell: &InstanceMeans| {
        let plain = mean(&cell.means, LOST);
        if cell.means.len() >= all_typical.len() || !plain.value.is_finite() {
            return plain;
        }
        // The cell's advantage over the typical cell counts on the instances that it has, and is
        // zero on the others.
        let share = cell.means.len() as f64 / all_typical.len() as f64;
        let advantage = plain.value - mean(&cell.typical, 0.0).value;
        let magnitude = typical_mean.magnitude + share * plain.magnitude;
        Rounded { value: typical_mean.value + share * advantage, magnitude }
    };
    let key = |of: &dyn Fn(&InstanceMeans) -> Rounded| by_cell.iter().map(of).collect();
    let lost_on_shared_instances = key(&|cell| mean(&cell.shared_lost_shares, 0.0));
    let adjusted_mean = key(&adjusted);
    // Cells that share no instance are still equal after those two.
    let plain_lost = key(&|cell| mean(&cell.lost_shares, 0.0));
    let plain_mean = key(&|cell| mean(&cell.means, LOST));
    vec![lost_on_shared_instances, adjusted_mean, plain_lost, plain_mean]
}

fn median(values: impl Iterator<Item = Rounded>) -> Option<Rounded> {
    let mut sorted: Vec<Rounded> = values.collect();
    sorted.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));
    let last = sorted.len().checked_sub(1)?;
    Some(Rounded::mean([sorted[last / 2], sorted[last.div_ceil(2)]].into_iter()))
}

/// Returns each cell's rank on an instance, averaged over the instances. With repetitions it is the
/// expected rank of one trial among one trial of each other cell. Where one of two cells lacks an
/// instance, they tie on it.
pub fn mean_ranks(cells: &[CellValues]) -> Vec<f64> {
    let count = cells.len() as f64;
    let (mut surpluses, mut instance_count) = (vec![0.0; cells.len()], 0.0);
    for instance in instances(&entries(cells)) {
        instance_count += 1.0;
        add_ranks(instance, &mut surpluses);
    }
    let middle = (count + 1.0) / 2.0;
    let mean = |surplus: f64| (middle * instance_count + surplus) / instance_count.max(1.0);
    surpluses.into_iter().map(mean).collect()
}

/// Adds how far each cell's rank on one instance lies above the middle rank there.
fn add_ranks(instance: &[InstanceValues<'_>], surpluses: &mut [f64]) {
    struct WeightedBadness {
        badness: f64,
        cell: usize,
        /// The share of the cell's trials on this instance that have this badness.
        weight: f64,
    }
    let mut shares = Vec::new();
    for entry in instance {
        // A cell's values on an instance are sorted, so equal ones stand together.
        shares.extend(entry.values.chunk_by(|a, b| a == b).map(|equal| WeightedBadness {
            badness: equal[0],
            cell: entry.cell,
            weight: equal.len() as f64 / entry.values.len() as f64,
        }));
    }
    shares.stable_sort_by(|a, b| a.badness.total_cmp(&b.badness));
    let (mut below, middle) = (0.0, instance.len() as f64 / 2.0);
    for equal in shares.chunk_by(|a, b| tied(a.badness, b.badness)) {
        let weight: f64 = equal.iter().map(|share| share.weight).sum();
        for share in equal {
            // Each cell's trials weigh 1 together. The weight of all better trials and half that of
            // the tied ones is the midrank less a half, as `middle` is the middle rank less a half.
            surpluses[share.cell] += share.weight * (below + weight / 2.0 - middle);
        }
        below += weight;
    }
}
