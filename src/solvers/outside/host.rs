//! What one thread keeps from trial to trial: its keepers, and with them its workers.

use std::io;
use std::sync::atomic::AtomicBool;

use super::keeper::{Finished, Keeper, Launch, Order, Question, Unfinished, Verdict};

/// Each holds memory, so a thread has at most this many, for as many different programs.
const MOST_WORKERS: usize = 8;

#[derive(Default)]
pub struct Host {
    commands: Option<Keeper>,
    /// The one that was used last comes last.
    workers: Vec<(Launch, Keeper)>,
}

impl Host {
    pub(super) fn run_command(
        &mut self,
        order: &Order,
        interrupt: &AtomicBool,
    ) -> Result<Finished, Unfinished> {
        let mut keeper =
            self.commands.take().map_or_else(Keeper::of_commands, Ok).map_err(unborn)?;
        let finished =
            keeper.carry_out(order, &mut |_| unreachable!("a command asks nothing"), interrupt)?;
        self.commands = Some(keeper);
        Ok(finished)
    }

    pub(super) fn ask_worker(
        &mut self,
        launch: &Launch,
        order: &Order,
        judge: &mut dyn FnMut(Question) -> Verdict,
        interrupt: &AtomicBool,
    ) -> Result<Finished, Unfinished> {
        let (launch, mut keeper) = match self.workers.iter().rposition(|own| own.0 == *launch) {
            Some(place) => self.workers.remove(place),
            None => {
                // Solvers take turns, so the one that was used last is needed last.
                self.workers.truncate(MOST_WORKERS - 1);
                (launch.clone(), Keeper::of_worker(launch).map_err(unborn)?)
            }
        };
        let finished = keeper.carry_out(order, judge, interrupt)?;
        self.workers.push((launch, keeper));
        Ok(finished)
    }

    /// Tells all its processes to end, without waiting for them. They are waited for on `drop`.
    pub fn give_notice(&self) {
        let workers = self.workers.iter().map(|(_, keeper)| keeper);
        workers.chain(&self.commands).for_each(Keeper::give_notice);
    }

    /// Ends all its processes. Later trials start new ones.
    pub fn dismiss(&mut self) {
        self.give_notice();
        *self = Self::default();
    }
}

fn unborn(error: io::Error) -> Unfinished {
    Unfinished::NotStarted(error.to_string())
}
