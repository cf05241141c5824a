//! Records the commit that the program is built from, for manifests.
//!
//! It runs again only when the sources change. A commit changes none of them, so it must not cost
//! a build; the program then still names the commit at which it was built.

use std::path::Path;
use std::process::Command;

const SOURCES: [&str; 2] = ["src", "Cargo.lock"];

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn commit() -> Option<String> {
    let status = [&["--no-optional-locks", "status", "--porcelain"], &SOURCES[..]].concat();
    let suffix = if git(&status)?.is_empty() { "" } else { "-modified" };
    Some(git(&["rev-parse", "HEAD"])? + suffix)
}

fn main() {
    for source in SOURCES.into_iter().filter(|source| Path::new(source).exists()) {
        println!("cargo::rerun-if-changed={source}");
    }
    // Outside its own repository, git would name the commit of whatever encloses the sources.
    let commit = Path::new(".git").exists().then(commit).flatten();
    println!("cargo::rustc-env=TRIALGRID_COMMIT={}", commit.as_deref().unwrap_or("unknown"));
}
