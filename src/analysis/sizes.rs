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

/// The key and the value of a part such as `n=100`, if the value is a number.
fn numeric_parameter(part: &str) -> Option<(&str, f64)> {
    let (key, value) = part.split_once('=')?;
    Some((key, value.parse().ok()?))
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
