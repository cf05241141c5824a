//! The entries that format 3 adds to a journal: a set of inputs, a trial that refers to one, and a
//! trial that was retried.
//!
//! The inputs are the files, programs and variables that a user's program was seen to read. A set
//! may extend a parent set, so that what many trials share is stored once. These types are frozen:
//! postcard stores no names, so the order of their fields must never change.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::observed::{InputDigest, InputKind, InputSet, ObservedInput};

/// A set of inputs. In a journal, it stands before the first trial or set that refers to it.
#[derive(Serialize, Deserialize)]
pub struct StoredSet {
    pub id: u64,
    pub parent: Option<u64>,
    /// The kind, the name, the digest and the stamp of each input.
    inputs: Vec<(InputKind, Vec<u8>, Option<InputDigest>, u64)>,
}

impl StoredSet {
    pub fn of(set: &InputSet) -> Self {
        let fields = |input: &ObservedInput| {
            (input.kind, input.name.clone().into_vec(), input.digest, input.stamp)
        };
        let parent = set.parent.as_ref().map(|parent| parent.id);
        Self { id: set.id, parent, inputs: set.inputs.iter().map(fields).collect() }
    }

    pub fn into_set(self, parent: Option<Arc<InputSet>>) -> Arc<InputSet> {
        let input = |(kind, name, digest, stamp)| ObservedInput {
            kind,
            name: OsString::from_vec(name),
            digest,
            stamp,
        };
        Arc::new(InputSet {
            id: self.id,
            parent,
            inputs: self.inputs.into_iter().map(input).collect(),
        })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Observed<T> {
    /// The id of the trial's set of inputs.
    pub inputs: u64,
    pub trial: T,
}

/// A trial that has had several attempts.
#[derive(Serialize, Deserialize)]
pub struct Retried<T> {
    pub attempts: u32,
    /// The id of its set of inputs, unless its program could not be started.
    pub inputs: Option<u64>,
    pub trial: T,
}
