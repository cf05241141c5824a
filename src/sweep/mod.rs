//! The main job from end to end: plan, store, runner, analysis, report.

mod publish;

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

pub use publish::{Published, publish};

use crate::error::Result;
use crate::experiment::Plan;
use crate::runner;
use crate::store::Store;
use crate::text::{plural, say};

/// Which stored trials run again.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Redo {
    #[default]
    Nothing,
    Failed,
    Everything,
}

/// Runs what `folder` lacks of `plan`, and writes its results.
pub fn run(plan: &Plan, folder: &Path, redo: Redo, interrupt: &AtomicBool) -> Result<Published> {
    let store = Store::create(folder)?;
    let mut index = store.index(plan)?;
    if redo == Redo::Everything {
        store.discard_trials()?;
        index = store.index(plan)?;
    }
    index.warn_of_damage();
    let lacks = |slot| !index.has(slot) || redo == Redo::Failed && index.has_failed(slot);
    let wanted: Vec<bool> = (0..index.slots()).map(lacks).collect();
    let count = wanted.iter().filter(|&&wanted| wanted).count();
    let manifest =
        store.begin(plan, count < index.slots() || index.spare_records > 0, count > 0)?;
    let threads = plural(rayon::current_num_threads(), "thread");
    let (reused, planned) = (index.slots() - count, plural(index.slots(), "trial"));
    say(&format!("{planned}: {reused} reused, {count} to run on {threads}"));
    if count > 0 {
        let started = Instant::now();
        let ran = runner::run(&mut index, &wanted, interrupt)?;
        say(&format!("ran {} in {:.1} s", plural(ran, "trial"), started.elapsed().as_secs_f64()));
    }
    drop(wanted);
    publish(&store, index, manifest)
}
