//! Locks a mutex even if a thread has panicked while holding it.
//!
//! A panic in a trial becomes a failed trial, and the run goes on, so it must not make the state
//! that trials share unusable.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
