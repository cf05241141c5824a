//! Hands out the cores or the GPUs of a machine to the threads that run trials.
//!
//! A thread asks for some whole devices or for a share of one, and waits until they are free.
//! Threads are served in the order of asking, so a large request is not passed over for ever.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::locking::lock;

/// A whole device, in the unit in which shares are counted.
const WHOLE: u32 = 1_000_000;
/// A waiting thread checks the interrupt flag this often.
const INTERRUPT_PERIOD: Duration = Duration::from_millis(50);

pub struct Devices {
    count: usize,
    usage: Mutex<Usage>,
    has_changed: Condvar,
}

struct Usage {
    /// How much of each device is taken.
    taken: Vec<u32>,
    /// The numbers of the threads that wait, in order.
    waiting: VecDeque<usize>,
}

/// Devices that a thread has taken. Dropping this frees them.
pub struct TakenDevices<'a> {
    owner: &'a Devices,
    pub numbers: Vec<usize>,
    share: u32,
}

/// Splits `amount` into a number of devices and the share of each.
fn split(amount: f64) -> (usize, u32) {
    (amount.ceil() as usize, (amount.min(1.0) * f64::from(WHOLE)) as u32)
}

impl Devices {
    pub fn new(count: usize) -> Self {
        let usage = Mutex::new(Usage { taken: vec![0; count], waiting: VecDeque::new() });
        Self { count, usage, has_changed: Condvar::new() }
    }

    /// How many threads can have `amount`, which is more than zero, at once.
    pub fn room_for(&self, amount: f64) -> usize {
        let (devices, share) = split(amount);
        self.count / devices * (WHOLE / share) as usize
    }

    /// Waits until `amount` is free, and takes it. There must be room for it. Returns `None` on an
    /// interrupt.
    ///
    /// Each `thread` prefers other devices. So as long as there is room for all threads, each gets
    /// the same devices every time.
    pub fn take(
        &self,
        amount: f64,
        thread: usize,
        interrupt: &AtomicBool,
    ) -> Option<TakenDevices<'_>> {
        let (wanted, share) = split(amount);
        let mut usage = lock(&self.usage);
        usage.waiting.push_back(thread);
        let numbers = loop {
            let by_preference = (0..self.count).map(|step| (thread * wanted + step) % self.count);
            let free = by_preference.filter(|&number| usage.taken[number] + share <= WHOLE);
            let numbers = Vec::from_iter(free.take(wanted));
            if numbers.len() == wanted && usage.waiting.front() == Some(&thread) {
                break Some(numbers);
            } else if interrupt.load(Ordering::Relaxed) {
                break None;
            }
            let woken = self.has_changed.wait_timeout(usage, INTERRUPT_PERIOD);
            usage = woken.unwrap_or_else(PoisonError::into_inner).0;
        };
        usage.waiting.retain(|&other| other != thread);
        numbers.iter().flatten().for_each(|&number| usage.taken[number] += share);
        self.wake_others(&usage);
        numbers.map(|numbers| TakenDevices { owner: self, numbers, share })
    }

    fn wake_others(&self, usage: &Usage) {
        if !usage.waiting.is_empty() {
            self.has_changed.notify_all();
        }
    }
}

impl Drop for TakenDevices<'_> {
    fn drop(&mut self) {
        let mut usage = lock(&self.owner.usage);
        self.numbers.iter().for_each(|&number| usage.taken[number] -= self.share);
        self.owner.wake_others(&usage);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_device_is_overbooked_and_every_thread_is_served() {
        let (devices, load) = (Devices::new(3), Mutex::new([0.0; 3]));
        let interrupt = AtomicBool::new(false);
        std::thread::scope(|scope| {
            for (thread, amount) in [0.25, 0.5, 0.5, 1.0, 2.0, 3.0].into_iter().enumerate() {
                let (devices, load, interrupt) = (&devices, &load, &interrupt);
                scope.spawn(move || {
                    for _ in 0..200 {
                        let taken = devices.take(amount, thread, interrupt).unwrap();
                        assert_eq!(taken.numbers.len() as f64, f64::ceil(amount));
                        for change in [amount.min(1.0), -amount.min(1.0)] {
                            taken.numbers.iter().for_each(|&number| lock(load)[number] += change);
                            std::thread::yield_now();
                            assert!(lock(load).iter().all(|&sum| sum <= 1.0));
                        }
                    }
                });
            }
        });
        assert_eq!(
            [1.0 / 3.0, 0.4, 1.0, 2.0, 4.0].map(|amount| devices.room_for(amount)),
            [9, 6, 3, 1, 0]
        );
    }
}
