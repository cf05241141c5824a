//! Equal repetitions for a rank test of instances. The mean of many repetitions is distributed
//! differently from that of a few, and is likelier to include a crash, so ranks would tell two
//! equal solvers apart.

use std::collections::HashMap;

use crate::analysis::dataset::Cell;

/// The two cells with the same number of trials on each shared instance; `None` if they have.
/// A deterministic solver's one trial stands for any number.
pub fn balanced(a: &Cell, b: &Cell) -> Option<[Cell; 2]> {
    if a.instances == b.instances || a.is_fixed() || b.is_fixed() {
        return None;
    }
    let counts = |cell: &Cell| -> HashMap<u32, usize> {
        cell.by_instance().map(|(instance, trials)| (instance, trials.len())).collect()
    };
    let kept = |cell: &Cell, limits: HashMap<u32, usize>| -> Vec<usize> {
        let limit = |instance| limits.get(&instance).copied().unwrap_or(usize::MAX);
        cell.by_instance().flat_map(|(instance, trials)| trials.take(limit(instance))).collect()
    };
    let (first, second) = (kept(a, counts(b)), kept(b, counts(a)));
    let trimmed = first.len() < a.trials() || second.len() < b.trials();
    trimmed.then(|| [only(a, &first), only(b, &second)])
}

fn only(cell: &Cell, trials: &[usize]) -> Cell {
    fn pick<T: Copy>(column: &[T], trials: &[usize]) -> Vec<T> {
        trials.iter().map(|&trial| column[trial]).collect()
    }
    Cell {
        instances: pick(&cell.instances, trials),
        seeds: pick(&cell.seeds, trials),
        statuses: pick(&cell.statuses, trials),
        evaluations: pick(&cell.evaluations, trials),
        values: cell.values.iter().map(|column| pick(column, trials)).collect(),
        blocks: vec![Vec::new(); cell.blocks.len()],
        ..Cell::default()
    }
}
