//! Estimates by which cells can be put in order, also where they ran on different instances.

use crate::analysis::values::{Digest, Entry, LOST, Values, entries, instances};
use crate::sorting::StableSort;
use crate::stats::rounding::{Rounded, tied};

/// What a cell's estimate is.
#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    /// Its share of lost results, and then the mean of the others.
    Means,
    /// The same for times. Under a limit that is PAR2, and without one the share that is solved.
    Times,
    /// Its mean rank among the cells on each instance, where instances differ in scale.
    Ranks,
}

/// For each cell, how many better estimates there are. `None` for a cell without values.
pub fn grades(cells: &[Values], basis: Basis) -> Vec<Option<usize>> {
    let keys = match basis {
        Basis::Means | Basis::Times => mean_keys(cells),
        // A sum of many shares is less precise than a compensated one.
        Basis::Ranks => {
            let rounded = |value: f64| Rounded { value, magnitude: 100.0 * value };
            vec![mean_ranks(cells).into_iter().map(rounded).collect()]
        }
    };
    let mut grades: Vec<Option<usize>> =
        cells.iter().map(|own| (!own.is_empty()).then_some(0)).collect();
    let mut order: Vec<usize> = (0..cells.len()).filter(|&cell| grades[cell].is_some()).collect();
    // Each key parts the cells that those before it have left equal.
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

/// One cell's figures on each instance.
#[derive(Clone, Default)]
struct Figures {
    lost_shares: Vec<Rounded>,
    /// The same on the instances that another cell has too.
    contested_lost_shares: Vec<Rounded>,
    means: Vec<Rounded>,
    /// The typical value of each instance in `means`.
    typical: Vec<Rounded>,
}

/// The keys of an order by means, the first deciding. An instance on which a cell has no value
/// counts as a typical one, so that lacking the hard ones earns nothing.
fn mean_keys(cells: &[Values]) -> Vec<Vec<Rounded>> {
    let mut figures = vec![Figures::default(); cells.len()];
    let mut all_typical = Vec::new();
    for instance in instances(&entries(cells)) {
        let digests: Vec<Digest> = instance.iter().map(|entry| Digest::of(entry.values)).collect();
        let typical =
            median(digests.iter().map(|own| own.mean).filter(|mean| mean.value.is_finite()));
        all_typical.extend(typical);
        for (entry, digest) in instance.iter().zip(digests) {
            let (own, lost_share) = (&mut figures[entry.cell], Rounded::of(digest.lost_share()));
            own.lost_shares.push(lost_share);
            own.contested_lost_shares.extend((instance.len() > 1).then_some(lost_share));
            if digest.mean.value < LOST {
                own.means.push(digest.mean);
                own.typical.extend(typical);
            }
        }
    }
    let mean = |terms: &[Rounded], of_none: f64| match terms {
        [] => Rounded::of(of_none),
        _ => Rounded::mean(terms.iter().copied()),
    };
    let everywhere = mean(&all_typical, 0.0);
    let adjusted = |own: &Figures| {
        let plain = mean(&own.means, LOST);
        if own.means.len() >= all_typical.len() || !plain.value.is_finite() {
            return plain;
        }
        let share = own.means.len() as f64 / all_typical.len() as f64;
        let advantage = plain.value - mean(&own.typical, 0.0).value;
        let magnitude = everywhere.magnitude + share * plain.magnitude;
        Rounded { value: everywhere.value + share * advantage, magnitude }
    };
    let key = |of: &dyn Fn(&Figures) -> Rounded| figures.iter().map(of).collect();
    let lost_on_common_ground = key(&|own| mean(&own.contested_lost_shares, 0.0));
    let mean_on_common_ground = key(&adjusted);
    // Cells that share no instance are still equal after those two.
    let plain_lost = key(&|own| mean(&own.lost_shares, 0.0));
    let plain_mean = key(&|own| mean(&own.means, LOST));
    vec![lost_on_common_ground, mean_on_common_ground, plain_lost, plain_mean]
}

fn median(values: impl Iterator<Item = Rounded>) -> Option<Rounded> {
    let mut sorted: Vec<Rounded> = values.collect();
    sorted.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));
    let last = sorted.len().checked_sub(1)?;
    Some(Rounded::mean([sorted[last / 2], sorted[last.div_ceil(2)]].into_iter()))
}

/// Each cell's rank on an instance, averaged over the instances. With repetitions it is the
/// expected rank of one trial among one trial of each other cell. Where one of two cells lacks an
/// instance, they tie on it.
pub fn mean_ranks(cells: &[Values]) -> Vec<f64> {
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
fn add_ranks(instance: &[Entry<'_>], surpluses: &mut [f64]) {
    struct Share {
        badness: f64,
        cell: usize,
        /// Of the cell's trials on this instance.
        weight: f64,
    }
    let mut shares = Vec::new();
    for entry in instance {
        shares.extend(entry.values.chunk_by(|a, b| a == b).map(|equal| Share {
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
            surpluses[share.cell] += share.weight * (below + weight / 2.0 - middle);
        }
        below += weight;
    }
}
