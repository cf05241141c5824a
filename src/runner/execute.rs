//! Runs one trial, and turns a panic into a failed one.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::experiment::Series;
use crate::model::{Control, Outcome};

thread_local! {
    static IN_TRIAL: Cell<bool> = const { Cell::new(false) };
    static PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

/// `None` if the trial was interrupted.
pub fn execute(series: Series<'_>, repetition: u32, control: Control<'_>) -> Option<Outcome> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| match IN_TRIAL.get() {
            true => {
                PANIC.set(format!("panicked: {}", info.payload_as_str().unwrap_or("no message")))
            }
            false => usual(info),
        }));
    });
    let Series { solver, instance, .. } = series;
    let seed = series.seed(repetition).into();
    IN_TRIAL.set(true);
    let run = || solver.solver.run(&*instance.problem, seed, solver.budget, control);
    let result = panic::catch_unwind(AssertUnwindSafe(run));
    IN_TRIAL.set(false);
    let mut outcome = result.unwrap_or_else(|_| Some(Outcome::failed(PANIC.take())))?;
    // Only for a fixed solution does all uncertainty lie in the blocks.
    if !solver.traits.deterministic {
        outcome.blocks.clear();
    }
    Some(outcome)
}
