//! The parameters of a `lizard` problem in an experiment file, and the instances that they give.
//!
//! An instance is a *ring*: a circle of steps, with left and right switches that each move the
//! lizard a fixed distance and have a fixed number of uses. Rings come from exactly one of four
//! sources: the game's preset, switches written in the experiment, a CSV file, or a seeded
//! generator.

use super::generate::{Generator, RingFamily};
use super::ring::{MAX_STEPS, Ring};
use super::ring_file;
use crate::model::{Instance, Invalid, Kind, Param, Params};

/// The most steps that the rings of one generated problem may have together.
const MAX_GENERATED_STEPS: u64 = 20_000_000;

pub fn params() -> Vec<Param> {
    let generators = Kind::Choice(&["planted", "random"]);
    let families = Kind::Choice(&["wide", "short", "skewed"]);
    let family = "step sizes up to half the ring; up to 11; or up to 11 with uneven uses";
    vec![
        Param::new("ring", Kind::Int(2, MAX_STEPS as i64), "steps in the ring"),
        Param::new("left", Kind::Text, "left switches as step x uses, such as \"4x3 5x5\""),
        Param::new("right", Kind::Text, "right switches, in the same form"),
        Param::new("file", Kind::File, "a CSV of rings: name, ring, left, right, start_lit"),
        Param::new("generate", generators, "solvable by construction, or maybe unsolvable"),
        Param::new("preset", Kind::Choice(&["timelapse"]), "the game's puzzle")
            .default("timelapse")
            .without("ring")
            .without("file")
            .without("generate"),
        Param::new("start_lit", Kind::Bool, "the top step is lit at the start")
            .default(false)
            .without("preset"),
        Param::new("instances", Kind::Int(1, 1_000_000), "different rings to generate")
            .default(10)
            .when("generate", &[]),
        Param::new("family", families, family).default("wide").when("generate", &[]),
        Param::new("switches", Kind::Int(1, 32), "switches on each side")
            .default(3)
            .when("generate", &[]),
    ]
}

/// Makes the instances that `params` describe. Only a generator uses `seed`.
pub fn make(params: &Params, seed: u64) -> Result<Vec<Instance<Ring>>, Invalid> {
    // Fails if any of `keys` is set, because they contradict the chosen `source`.
    let refuse =
        |source: &str, keys: &[&'static str]| match keys.iter().find(|k| params.get(k).is_some()) {
            Some(key) => Err(Invalid::new(key, format!("`{key}` does not go with {source}"))),
            None => Ok(()),
        };
    let start_lit = params.flag("start_lit");
    if let Some(file) = params.file("file") {
        refuse("`file`; remove one of them", &["ring", "left", "right", "generate"])?;
        return ring_file::read(file, start_lit).map_err(|message| Invalid::new("file", message));
    }
    // The preset has its default only if none of `ring`, `file` and `generate` is set.
    if params.get("preset").is_some() {
        refuse("the preset; give `ring` for a puzzle of your own", &["left", "right"])?;
        return Ok(vec![Instance::new("timelapse", Ring::timelapse())]);
    }
    // So `ring` can be missing here only if `generate` is set.
    let steps = params
        .count("ring")
        .ok_or_else(|| Invalid::new("generate", "a generator needs a size; add `ring = 24`"))?;
    let Some(kind) = params.text("generate") else {
        let side = |key| params.text(key).unwrap_or("");
        let problem = Ring::parse(steps, side("left"), side("right"), start_lit)?;
        return Ok(vec![Instance::new(format!("ring-{steps}"), problem)]);
    };
    refuse("`generate`; remove one of them", &["left", "right"])?;
    let count = params.count("instances").unwrap_or(1);
    if count * steps > MAX_GENERATED_STEPS {
        let most = MAX_GENERATED_STEPS / steps;
        return Err(Invalid::new("instances", format!("at most {most} rings of this size fit")));
    }
    let generator = Generator {
        planted: kind == "planted",
        family: match params.text("family") {
            Some("short") => RingFamily::Short,
            Some("skewed") => RingFamily::Skewed,
            _ => RingFamily::Wide,
        },
        steps: steps as usize,
        switches: params.count("switches").unwrap_or(3) as usize,
        start_lit,
    };
    let rings = generator.rings(seed, count as usize)?;
    let name = |(index, problem)| Instance::new(format!("{kind}-{steps}-{index}"), problem);
    Ok((1..).zip(rings).map(name).collect())
}
