//! The machine on which trials run, as far as it bears on their times.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

/// The description of a machine in manifest.json.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Hardware {
    pub processor: String,
    pub cores: usize,
    pub architecture: String,
    pub system: String,
}

static HERE: LazyLock<Hardware> = LazyLock::new(|| {
    let cpuinfo = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = cpuinfo.lines().find(|line| line.starts_with("model name"));
    let processor = model.and_then(|line| line.split_once(':')).map_or("unknown", |l| l.1.trim());
    Hardware {
        processor: processor.to_owned(),
        cores: std::thread::available_parallelism().map_or(1, usize::from),
        architecture: std::env::consts::ARCH.to_owned(),
        system: std::env::consts::OS.to_owned(),
    }
});

impl Hardware {
    pub fn here() -> Self {
        HERE.clone()
    }
}

/// The short description that each trial's record has. The manifest's would not do, since the
/// tasks of a cluster run on other machines than the one that writes the manifest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Machine {
    /// The CRC-32 of the processor's name.
    pub processor: u32,
    pub cores: u32,
    /// How many trials ran at once.
    pub threads: u32,
}

impl Machine {
    pub fn here(threads: usize) -> Self {
        let processor = crc32fast::hash(HERE.processor.as_bytes());
        Self { processor, cores: HERE.cores as u32, threads: threads as u32 }
    }

    pub fn has_processor(&self, name: &str) -> bool {
        self.processor == crc32fast::hash(name.as_bytes())
    }
}
