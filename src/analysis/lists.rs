//! Small helpers for lists, which the analysis shares with the importer and the report. Results
//! keep the order of first appearance, so that they never depend on the order of a hash map.

use std::collections::{HashMap, HashSet};

/// Groups `items` by key, in order of first appearance.
pub fn group_by<K: Clone + Eq + std::hash::Hash, T>(
    items: impl IntoIterator<Item = (K, T)>,
) -> Vec<(K, Vec<T>)> {
    let mut group_indices = HashMap::new();
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for (key, item) in items {
        let index = *group_indices.entry(key.clone()).or_insert(groups.len());
        if index == groups.len() {
            groups.push((key, Vec::new()));
        }
        groups[index].1.push(item);
    }
    groups
}

/// Returns each of `items` once, in order of first appearance.
pub fn distinct<K: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = K>) -> Vec<K> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}

/// Returns `values` without NaNs and infinities.
pub fn finite(values: &[f64]) -> Vec<f64> {
    values.iter().copied().filter(|value| value.is_finite()).collect()
}
