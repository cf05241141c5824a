//! Provides the instances of the four discrete problems: TSP, QAP, SAT and colouring. An
//! experiment's `[problem]` table either names instance files (`files`) or a seeded generator
//! (`generate`). Each problem implements [`ReadOrGenerate`], and calls [`params`] and [`instances`]
//! from its implementation of `Problem`.

use std::collections::HashSet;

use crate::{Instance, InstanceFile, Invalid, Kind, Param, Params, Problem, Rng};

/// The most numbers that the generated instances of one problem may hold together, to bound memory.
const MOST_NUMBERS: f64 = 1e8;
/// The most attempts to generate an instance that differs from all earlier ones.
const REDRAWS: usize = 100;

/// Declares the parameters that all four problems have. `extensions` are those of the problem's
/// files, `generators` are the values of `generate`, and `size` declares the size of a generated
/// instance. With an empty list, `when` means that `generate` has any value.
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
pub trait ReadOrGenerate: Problem {
    /// Reads every file that the parameter `files` names.
    fn read_all(params: &Params) -> Result<Vec<Instance<Self>>, Invalid>;

    /// Estimates how many numbers a generated instance holds, so that a request for too much memory
    /// is refused.
    fn numbers(params: &Params, size: usize) -> f64;

    fn generate(params: &Params, size: usize, rng: &mut Rng) -> Result<Self, Invalid>;
}

/// Parses each file that the parameter `files` names with `read`.
pub fn from_files<P>(
    params: &Params,
    read: impl FnMut(&InstanceFile<'_>) -> Result<P, String>,
) -> Result<Vec<Instance<P>>, Invalid> {
    Instance::from_files(params, "files", read)
}

/// Generates distinct instances from `seed` if `generate` is set, and otherwise reads the files.
pub fn instances<P: ReadOrGenerate>(
    params: &Params,
    seed: u64,
) -> Result<Vec<Instance<P>>, Invalid> {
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
    // All instances come from one random stream, so raising `instances` keeps the first ones.
    let stream_hash = blake3::hash(format!("{} {generator} {size} {seed}", P::KIND).as_bytes());
    let start = stream_hash.as_bytes().first_chunk().expect("a digest has 32 bytes");
    let rng = &mut Rng::new(u64::from_le_bytes(*start));
    let mut identities = HashSet::new();
    let mut next = |number: u64| {
        for _ in 0..REDRAWS {
            let problem = P::generate(params, size as usize, rng)?;
            if identities.insert(problem.identity()) {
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

/// Hashes the numbers that define an instance. The hash identifies the instance's content, however
/// its file was laid out.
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
