//! Runs trials that are decided while others run, so that no thread waits for a round to end.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock};

use super::schedule::{Loan, Schedule, Wanted};
use super::work::Trials;
use super::{Crew, Ledger, Progress, Shift};
use crate::error::Result;
use crate::experiment::Series;
use crate::store::{Appender, Batch, Record};

/// A trial to run: its series and its repetition.
pub type Order<'a> = (Series<'a>, u32);

/// Decides trials from the results of earlier ones.
pub trait Feeder<'a> {
    /// The trials to start now, which may be none. `None` once all that it needs have finished.
    fn orders(&mut self) -> Result<Option<Vec<Order<'a>>>>;

    /// Orders are numbered from 0, as they were given.
    fn finished(&mut self, order: usize, record: Record);

    /// About how many trials it will still need.
    fn remaining(&self) -> u64;
}

/// Returns how many trials ran. `folders` is that of the trials' own folders.
pub fn run_fed<'a>(
    feeder: &mut dyn Feeder<'a>,
    appender: Appender,
    folders: &Path,
    crew: &Crew,
    interrupt: &AtomicBool,
) -> Result<u64> {
    let (orders, schedule) = (RwLock::default(), Schedule::new(Wanted::Listed(&[]), 1));
    let ledger = Feed { feeder, orders: &orders, supply: Some(schedule.lend()), crew, interrupt };
    let shift = Shift {
        trials: Trials::Ordered(&orders),
        schedule: &schedule,
        threads: crew.size(),
        expected: ledger.feeder.remaining(),
        folders,
        crew,
        interrupt,
    };
    shift.run(ledger, appender)
}

struct Feed<'f, 'a> {
    feeder: &'f mut dyn Feeder<'a>,
    orders: &'f RwLock<Vec<Order<'a>>>,
    /// While it lasts, threads without work wait for more.
    supply: Option<Loan<'f, 'f>>,
    crew: &'f Crew,
    interrupt: &'f AtomicBool,
}

impl Ledger for Feed<'_, '_> {
    fn store(&mut self, batch: &Batch, appender: &mut Appender) -> Result<usize> {
        appender.append(batch)
    }

    /// A program's trial is held back from the journal for a moment, which the feeder need not wait
    /// for: if the trial is then dropped, the run is ending anyway.
    fn note(&mut self, order: usize, record: Record) {
        self.feeder.finished(order, record);
    }

    fn look(&mut self, progress: &mut Progress) -> Result<()> {
        // Whatever goes wrong from here on, the threads must not wait for more.
        let is_ending =
            self.interrupt.load(Ordering::Relaxed) || self.crew.programs.must_start_again();
        let supply = self.supply.take().filter(|_| !is_ending);
        let Some(supply) = supply else { return Ok(()) };
        let Some(new) = self.feeder.orders()? else { return Ok(()) };
        let mut orders = self.orders.write().unwrap_or_else(PoisonError::into_inner);
        let first = orders.len();
        orders.extend(new);
        supply.add(first..orders.len());
        progress.expect(self.feeder.remaining());
        self.supply = Some(supply);
        Ok(())
    }
}
