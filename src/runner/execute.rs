//! Runs one trial, and turns a panic into a failed one.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::experiment::Series;
use crate::model::{Assignment, Done, Halt, Outcome};
use crate::solvers::outside::Host;

thread_local! {
    static IN_TRIAL: Cell<bool> = const { Cell::new(false) };
    static PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

pub fn execute(
    series: Series<'_>,
    assignment: &Assignment<'_>,
    host: &mut Host,
) -> Result<Done, Halt> {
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
    IN_TRIAL.set(true);
    let run = || solver.solver.run(&*instance.problem, assignment, host);
    let result = panic::catch_unwind(AssertUnwindSafe(run));
    IN_TRIAL.set(false);
    let mut done = result.unwrap_or_else(|_| Ok(Outcome::failed(PANIC.take()).into()))?;
    // Only for a fixed solution does all uncertainty lie in the blocks.
    if !solver.traits.deterministic {
        done.outcome.blocks.clear();
    }
    Ok(done)
}
