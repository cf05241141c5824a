//! The command `pack`, which writes a study into one file.

use std::path::{Path, PathBuf};

use clap::Args;

use super::Exit;
use crate::error::{Error, Result};
use crate::registry::Registry;
use crate::text::{print, printable};

#[derive(Args)]
#[command(after_help = "Examples:
  trialgrid pack results/sweep study.zip
  trialgrid verify study.zip --run-commands

Secrets, .env files and the hidden files of the home directory are never packed.")]
pub struct PackArgs {
    /// A results directory
    dir: PathBuf,
    /// The archive to write
    #[arg(value_name = "FILE.zip")]
    archive: PathBuf,
    /// The most data, programs and files of trials to take, the smallest first
    #[arg(long, value_name = "SIZE", default_value = "100MB", value_parser = parse_size)]
    max_data: u64,
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    let text = text.to_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let base: f64 = if unit.contains('i') { 1024.0 } else { 1000.0 };
    let power =
        ["", "k", "m", "g"].iter().position(|prefix| unit.trim_end_matches(['i', 'b']) == *prefix);
    let number = number.trim().parse::<f64>().ok().filter(|&number| number >= 0.0);
    let bytes =
        number.zip(power).map(|(number, power)| (0..power).fold(number, |size, _| size * base));
    bytes.map(|bytes| bytes as u64).ok_or("write a size such as 500MB or 2GB")
}

impl PackArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let name = self.archive.display();
        if self.archive.extension().is_none_or(|ending| ending != "zip") {
            return Err(Error::Input(format!("{name} does not end in .zip; name the archive so")));
        } else if self.archive.exists() && !is_packed_study(&self.archive) {
            return Err(Error::Input(format!(
                "{name} exists and is no packed study; choose another name"
            )));
        }
        let contents = crate::pack::pack(&self.dir, &self.archive, self.max_data, registry)?;
        print(&printable(&contents.summary())).map(|()| Exit::Done)
    }
}

fn is_packed_study(path: &Path) -> bool {
    crate::archive::has_entry_ending_in(path, "results/store/experiment.toml")
}
