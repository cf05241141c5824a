//! Finds the size of each instance, and the groups of problems that differ only in size.
//!
//! A size is stated by the problem itself or by a column of an imported file. Otherwise it is read
//! from a parameter such as `n=100` in the name of the instance or in the label of the problem.

use super::dataset::ProblemData;
use super::{ProblemAnalysis, distinct, group_by};
use crate::model::metric_name::words;

/// The names of parameters and columns that hold a size, in lower case and without separators.
pub const SIZE_NAMES: &str = "size problemsize instancesize n dim dimension dimensions nodes \
    vertices cities variables vars jobs items";

/// Splits a label such as `sort[n=100,order=random]` into its name and its parameters.
fn parts(label: &str) -> impl Iterator<Item = &str> {
    label.split(['[', ']', ',', '/']).map(str::trim).filter(|part| !part.is_empty())
}

/// The key and the value of a part such as `n=100` or `size=4kB`, if the value is a number.
fn numeric_parameter(part: &str) -> Option<(&str, f64)> {
    let (key, value) = part.split_once('=')?;
    let number = value.trim_end_matches(char::is_alphabetic);
    let factor = match value[number.len()..].trim_end_matches('B') {
        "" => 1.0,
        "k" | "K" => 1e3,
        "M" => 1e6,
        "G" => 1e9,
        "Ki" => f64::from(1 << 10),
        "Mi" => f64::from(1 << 20),
        "Gi" => f64::from(1 << 30),
        _ => return None,
    };
    Some((key, factor * number.parse::<f64>().ok()?))
}

/// The first part of `label` that states a size, with that size.
fn size_part(label: &str) -> Option<(&str, f64)> {
    parts(label).find_map(|part| {
        let (key, value) = numeric_parameter(part)?;
        let name = words(key.rsplit('.').next()?).concat();
        SIZE_NAMES.split(' ').any(|size_name| size_name == name).then_some((part, value))
    })
}

impl ProblemData {
    /// The size that all instances share, if they do.
    fn shared_size(&self) -> Option<f64> {
        self.size.or_else(|| Some(size_part(&self.label)?.1))
    }

    /// Returns the size of an instance, if it is known and positive.
    pub fn instance_size(&self, instance: u32) -> Option<f64> {
        let stated = self.known_instances.get(instance as usize).and_then(|known| known.size);
        let named = || Some(size_part(self.instance_name(instance))?.1);
        let size = stated.or_else(named).or_else(|| self.shared_size());
        size.filter(|size| size.is_finite() && *size > 0.0)
    }

    /// The label without the parameter that sets the size.
    fn label_without_size(&self) -> String {
        let has_the_size = |part: &&str| {
            numeric_parameter(part).is_some_and(|(_, value)| Some(value) == self.size)
        };
        let named = size_part(&self.label).map(|(part, _)| part);
        let unwanted = named.or_else(|| parts(&self.label).find(has_the_size));
        Vec::from_iter(parts(&self.label).filter(|&part| Some(part) != unwanted)).join(", ")
    }
}

/// Counts the different sizes among the instances of `problems`.
pub fn size_count(problems: &[&ProblemAnalysis]) -> usize {
    let sizes = problems.iter().flat_map(|problem| {
        let instances = 0..problem.data.known_instances.len().max(1) as u32;
        instances.filter_map(|instance| problem.data.instance_size(instance))
    });
    distinct(sizes.map(f64::to_bits)).len()
}

/// Groups the problems that differ in nothing but their size, each group under the label that they
/// share. Instances that also differ in another parameter are no sample of one growth.
pub fn size_families(problems: &[ProblemAnalysis]) -> Vec<(String, Vec<&ProblemAnalysis>)> {
    let sized = problems
        .iter()
        .filter(|problem| !problem.data.repeats && problem.data.shared_size().is_some());
    let mut families = group_by(sized.map(|problem| (problem.data.label_without_size(), problem)));
    families.retain(|(_, members)| size_count(members) > 1);
    families
}

#[cfg(test)]
mod tests {
    use super::size_part;

    #[test]
    fn a_label_states_a_size_by_the_name_of_a_parameter() {
        for (label, size) in [
            ("sort[order=random,params.n=100]", Some(100.0)),
            ("bbob[function=3,dimension=5]", Some(5.0)),
            ("size=4kB,align=0", Some(4_000.0)),
            ("copy/problemSize=2KiB", Some(2_048.0)),
            ("size=large", None),
            ("fit[batch_size=32]", None),
        ] {
            assert_eq!(size_part(label).map(|(_, size)| size), size, "{label}");
        }
    }
}
