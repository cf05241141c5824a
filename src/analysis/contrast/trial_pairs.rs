//! Pairs the trials of two cells within each instance that both have, so that the pairs can be the
//! units of a test about these very instances. Trials are paired by seed where possible, and
//! otherwise at random, but always in the same way. A *cell* is one configuration of a solver on
//! one problem.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::ops::Range;

use crate::analysis::dataset::{Cell, NO_SEED};
use crate::rng::{Rng, derive};

/// The ranges of the trials of two cells on one instance.
type Meeting = [Range<usize>; 2];

/// The paired trials of two cells.
pub struct TrialPairs {
    /// The indices of each pair's trials in the two cells, in the order of the instances.
    pub trials: Vec<[usize; 2]>,
    /// The number of instances that both cells have.
    pub instances: usize,
    /// Whether the cells share too few seeds, so that the pairs were drawn within each instance.
    pub are_drawn: bool,
}

impl TrialPairs {
    pub fn of(cells: [&Cell; 2]) -> Self {
        let meetings = meetings(cells);
        let possible: usize = meetings.iter().map(|[a, b]| a.len().min(b.len())).sum();
        let of_meeting =
            |meeting| without_seeds(cells, meeting).unwrap_or_else(|| by_seed(cells, meeting));
        let mut trials: Vec<[usize; 2]> = meetings.iter().flat_map(of_meeting).collect();
        // Pairing by seed must give at least half of the pairs that are possible.
        let are_drawn = 2 * trials.len() < possible;
        if are_drawn {
            trials = drawn(cells, &meetings);
        }
        Self { trials, instances: meetings.len(), are_drawn }
    }

    /// Copies the paired trials into two new cells, in which each trial's seed is the index of its
    /// pair.
    pub fn pooled(&self, cells: [&Cell; 2]) -> [Cell; 2] {
        [0, 1].map(|side| {
            let trials: Vec<usize> = self.trials.iter().map(|pair| pair[side]).collect();
            let mut cell = cells[side].only(&trials);
            (cell.budget, cell.instance_budgets) =
                (cells[side].budget, cells[side].instance_budgets.clone());
            *cell.seeds = (0..trials.len() as u32).collect();
            cell
        })
    }
}

/// Returns the pairs of trials that have the same instance and seed.
pub fn sharing_seeds(cells: [&Cell; 2]) -> Vec<[usize; 2]> {
    meetings(cells).iter().flat_map(|meeting| by_seed(cells, meeting)).collect()
}

fn meetings([a, b]: [&Cell; 2]) -> Vec<Meeting> {
    if !a.has_several_instances() && !b.has_several_instances() {
        return vec![[0..a.trials(), 0..b.trials()]];
    }
    let of_b: HashMap<u32, Range<usize>> = b.by_instance().collect();
    let meeting = |(instance, trials)| Some([trials, of_b.get(&instance)?.clone()]);
    a.by_instance().filter_map(meeting).collect()
}

/// Returns the pairs that need no seeds: of two single trials, or of a deterministic solver's
/// single trial with each trial of the other.
fn without_seeds([a, b]: [&Cell; 2], [of_a, of_b]: &Meeting) -> Option<Vec<[usize; 2]>> {
    if of_a.len() == 1 && (of_b.len() == 1 || a.deterministic) {
        Some(of_b.clone().map(|trial| [of_a.start, trial]).collect())
    } else if of_b.len() == 1 && b.deterministic {
        Some(of_a.clone().map(|trial| [trial, of_b.start]).collect())
    } else {
        None
    }
}

/// Pairs the trials on one instance by seed. A seed that a cell has twice there pairs nothing.
fn by_seed([a, b]: [&Cell; 2], [of_a, of_b]: &Meeting) -> Vec<[usize; 2]> {
    let with_unique_seeds = |cell: &Cell, trials: &Range<usize>| -> Vec<(u32, usize)> {
        let mut seeds: Vec<_> = trials.clone().map(|trial| (cell.seeds[trial], trial)).collect();
        seeds.sort_unstable();
        let lone =
            seeds.chunk_by(|x, y| x.0 == y.0).filter(|run| run.len() == 1 && run[0].0 != NO_SEED);
        lone.map(|run| run[0]).collect()
    };
    let partners = with_unique_seeds(b, of_b);
    let pair = |(seed, trial): (u32, usize)| {
        let position = partners.binary_search_by_key(&seed, |partner| partner.0).ok()?;
        Some([trial, partners[position].1])
    };
    let mut pairs: Vec<[usize; 2]> =
        with_unique_seeds(a, of_a).into_iter().filter_map(pair).collect();
    // Sorted by trial, so that the numbers of the seeds do not even change a rounding.
    pairs.sort_unstable();
    pairs
}

/// Pairs the trials at random. Cells with the very same results are paired result by result.
fn drawn([a, b]: [&Cell; 2], meetings: &[Meeting]) -> Vec<[usize; 2]> {
    let sorted = |meeting: &Meeting| [in_order(a, &meeting[0]), in_order(b, &meeting[1])];
    let sorted: Vec<[Vec<usize>; 2]> = meetings.iter().map(sorted).collect();
    let are_alike = sorted.iter().all(|[of_a, of_b]| {
        of_a.len() == of_b.len()
            && of_a.iter().zip(of_b).all(|(&x, &y)| order((a, x), (b, y)).is_eq())
    });
    let mut pairs = Vec::new();
    for [mut of_a, mut of_b] in sorted {
        if !are_alike {
            let seeds = [draw_seed((a, &of_a), (b, &of_b)), draw_seed((b, &of_b), (a, &of_a))];
            Rng::new(seeds[0]).shuffle(&mut of_a);
            // Equal seeds would shuffle both alike, and so pair the trials by their ranks.
            Rng::new(seeds[1] ^ u64::from(seeds[0] == seeds[1])).shuffle(&mut of_b);
        }
        pairs.extend(of_a.into_iter().zip(of_b).map(<[usize; 2]>::from));
    }
    pairs
}

/// Derives a seed for the shuffle from where some sorted trials lie among those of the other cell.
/// No name, no unit of measurement and no order of instances or solvers has a part in it.
fn draw_seed((cell, trials): (&Cell, &[usize]), (other, others): (&Cell, &[usize])) -> u64 {
    let position =
        |&trial: &usize| others.partition_point(|&x| order((other, x), (cell, trial)).is_lt());
    trials.iter().map(position).fold(0, |seed, position| derive(seed, position as u64))
}

/// Sorts `trials` by their results, so that the order of a file's rows decides nothing.
fn in_order(cell: &Cell, trials: &Range<usize>) -> Vec<usize> {
    let mut sorted = Vec::from_iter(trials.clone());
    sorted.sort_by(|&a, &b| order((cell, a), (cell, b)));
    sorted
}

/// Orders two trials, each given with its cell, by the bits of all their results.
fn order(a: (&Cell, usize), b: (&Cell, usize)) -> Ordering {
    fn results((cell, trial): (&Cell, usize)) -> impl Iterator<Item = u64> {
        let numbers = cell.values.iter().chain([&cell.evaluations]);
        numbers.map(move |column| column[trial].to_bits()).chain([cell.statuses[trial] as u64])
    }
    results(a).cmp(results(b))
}
