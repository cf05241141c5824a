//! What the manifest records of each run that has added trials: when it began, how it was called,
//! and the state of the user's git repository.

use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::experiment::Plan;
use crate::git::{Head, Repository};
use crate::model::{InputFile, has_ending_of_code};
use crate::text::universal_time;

/// Git is asked about at most this many of the experiment's files.
const MOST_FILES_CHECKED: usize = 200;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RunNote {
    /// The time in the form of RFC 3339.
    pub started: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The commit of the repository that holds the experiment's folder, if there is one.
    pub commit: Option<String>,
    /// Whether a tracked file differed from that commit, or a script of the experiment was not
    /// tracked at all.
    pub modified: bool,
}

impl RunNote {
    /// Describes a run of `plan` that begins now.
    pub fn of(plan: &Plan) -> Self {
        let head = Head::of(&plan.listing.folder);
        Self {
            started: universal_time(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()),
            command: plan.listing.invocation.line.clone(),
            modified: head
                .as_ref()
                .is_some_and(|head| head.is_modified || has_untracked_code(plan)),
            commit: head.map(|head| head.commit),
        }
    }
}

fn has_untracked_code(plan: &Plan) -> bool {
    let names = plan.inputs.iter().map(|file| file.name.trim_start_matches(InputFile::PROGRAM));
    // Git refuses a path outside the repository, and `.trialgrid` holds what is generated.
    let is_script = |name: &&str| {
        let path = Path::new(name);
        has_ending_of_code(path)
            && !["/", "..", ".trialgrid"].iter().any(|start| path.starts_with(start))
    };
    let scripts = Vec::from_iter(names.filter(is_script).take(MOST_FILES_CHECKED));
    !scripts.is_empty()
        && Repository::around(&plan.listing.folder)
            .is_ok_and(|repository| repository.lacks_any(&scripts))
}
