//! The journal's entries that format 3 adds: a set of observed inputs, and a trial that refers to
//! one. Like those of the earlier formats, these types are frozen.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::observed::{Digest, Input, InputSet, Kind};

/// It stands before the first trial or set of a journal that refers to it.
#[derive(Serialize, Deserialize)]
pub struct StoredSet {
    pub id: u64,
    pub parent: Option<u64>,
    /// The kind, the name, the digest and the stamp of each.
    inputs: Vec<(Kind, Vec<u8>, Option<Digest>, u64)>,
}

impl StoredSet {
    pub fn of(set: &InputSet) -> Self {
        let fields =
            |input: &Input| (input.kind, input.name.clone().into_vec(), input.digest, input.stamp);
        let parent = set.parent.as_ref().map(|parent| parent.id);
        Self { id: set.id, parent, inputs: set.inputs.iter().map(fields).collect() }
    }

    pub fn into_set(self, parent: Option<Arc<InputSet>>) -> Arc<InputSet> {
        let input = |(kind, name, digest, stamp)| Input {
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
    /// The id of its set.
    pub inputs: u64,
    pub trial: T,
}
