//! Where the instances of the four discrete problems come from: files, or a seeded generator.

use std::collections::HashSet;

use crate::{Instance, InstanceFile, Invalid, Kind, Param, Params, Problem, Rng};

/// The most numbers that the generated instances of one problem may hold together.
const MOST_NUMBERS: f64 = 1e8;
/// How often an instance is drawn again because it equals an earlier one.
const REDRAWS: usize = 100;

/// The keys that all four have. `size` declares the size of a generated instance.
pub fn params(
    extensions: &'static [&'static str],
    generators: &'static [&'static str],
    size: Param,
) -> Vec<Param> {
    let files = "the instances, one a file, which may be compressed with gzip or xz";
    vec![
        Param::new("files", Kind::Instances(extensions), files),
        Param::new("generate", Kind::Choice(generators), "draw instances from the seed instead")
            .without("files"),
        Param::new("instances", Kind::Int(1, 1_000_000), "different instances to generate")
            .default(10)
            .when("generate", &[]),
        size.when("generate", &[]),
    ]
}

/// A problem with a file format and a generator.
pub trait Source: Problem {
    fn read_all(params: &Params) -> Result<Vec<Instance<Self>>, Invalid>;

    /// About how many numbers a generated instance holds.
    fn numbers(params: &Params, size: usize) -> f64;

    fn generate(params: &Params, size: usize, rng: &mut Rng) -> Result<Self, Invalid>;
}

pub fn from_files<P>(
    params: &Params,
    read: impl FnMut(&InstanceFile<'_>) -> Result<P, String>,
) -> Result<Vec<Instance<P>>, Invalid> {
    Instance::from_files(params, "files", read)
}

pub fn instances<P: Source>(params: &Params, seed: u64) -> Result<Vec<Instance<P>>, Invalid> {
    let (Some(generator), Some(size)) = (params.text("generate"), params.count("size")) else {
        let instances = P::read_all(params)?;
        if instances.is_empty() {
            return Err(Invalid::new("kind", "it has no instances; add `files` or `generate`"));
        }
        return Ok(instances);
    };
    let count = params.count("instances").unwrap_or(1);
    if P::numbers(params, size as usize) * count as f64 > MOST_NUMBERS {
        let message = "these instances hold more than the limit of 100 million numbers; \
                       generate fewer or smaller ones";
        return Err(Invalid::new("size", message));
    }
    // One stream serves all, so that more instances leave the first ones as they are.
    let stream = blake3::hash(format!("{} {generator} {size} {seed}", P::KIND).as_bytes());
    let start = stream.as_bytes().first_chunk().expect("a digest has 32 bytes");
    let rng = &mut Rng::new(u64::from_le_bytes(*start));
    let mut seen = HashSet::new();
    let mut next = |number: u64| {
        for _ in 0..REDRAWS {
            let problem = P::generate(params, size as usize, rng)?;
            if seen.insert(problem.identity()) {
                return Ok(Instance::new(format!("{generator}-{size}-{number}"), problem));
            }
        }
        let message = format!(
            "only {} different ones were found; raise `size`, or generate fewer",
            number - 1
        );
        Err(Invalid::new("instances", message))
    };
    (1..=count).map(&mut next).collect()
}

/// Stands for the content of an instance, however its file was laid out.
pub fn digest(numbers: impl IntoIterator<Item = u64>) -> String {
    let mut hasher = blake3::Hasher::new();
    let mut buffer = Vec::new();
    for number in numbers {
        buffer.extend(number.to_le_bytes());
        if buffer.len() >= 1 << 16 {
            hasher.update(&buffer);
            buffer.clear();
        }
    }
    hasher.update(&buffer).finalize().to_hex().to_string()
}
