//! Records the commit that the program is built from, for manifests.

use std::path::Path;
use std::process::Command;

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn main() {
    println!("cargo::rerun-if-changed=src");
    // Outside its own repository, git would name the commit of whatever encloses the sources.
    let commit = Path::new(".git").exists().then(|| {
        let log =
            git(&["rev-parse", "--git-path", "logs/HEAD"]).filter(|log| Path::new(log).exists());
        log.inspect(|log| println!("cargo::rerun-if-changed={log}"));
        let changes = git(&["--no-optional-locks", "status", "--porcelain", "src", "Cargo.lock"])?;
        Some(git(&["rev-parse", "HEAD"])? + if changes.is_empty() { "" } else { "-modified" })
    });
    println!(
        "cargo::rustc-env=TRIALGRID_COMMIT={}",
        commit.flatten().as_deref().unwrap_or("unknown")
    );
}
