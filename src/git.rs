//! Asks git about the user's repository, and copies revisions out of it. Nothing here changes that
//! repository.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// With these variables set, as in a hook, git would work on another repository than it is in.
pub const REDIRECTING_VARIABLES: [&str; 4] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

/// With these settings, git runs no program that a folder from somebody else could name.
const SAFE_SETTINGS: [&str; 3] =
    ["core.hooksPath=/dev/null", "core.fsmonitor=false", "safe.bareRepository=explicit"];

/// Runs git in `folder`. Returns what it has printed, or else its complaint.
fn git(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let mut command = Command::new("git");
    command
        .arg("--no-optional-locks")
        .args(SAFE_SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    command.args(arguments);
    for name in REDIRECTING_VARIABLES {
        command.env_remove(name);
    }
    let output = command.current_dir(folder).stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("git cannot be started ({error})"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

/// Returns the first digits of a commit, by which people know it.
pub fn abbreviated(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}

/// What is checked out in a working tree.
pub struct Head {
    pub commit: String,
    /// Whether a file that git tracks has been changed since that commit.
    pub is_modified: bool,
}

impl Head {
    /// Returns `None` if `folder` is in no repository, or that has no commit.
    pub fn of(folder: &Path) -> Option<Self> {
        folder.ancestors().find(|folder| folder.join(".git").exists())?;
        let status = git(folder, &["status", "--porcelain=v2", "--branch", "-uno"]).ok()?;
        let commit = status.lines().find_map(|line| line.strip_prefix("# branch.oid "))?;
        let is_modified = status.lines().any(|line| !line.starts_with('#'));
        (commit != "(initial)").then(|| Self { commit: commit.to_owned(), is_modified })
    }
}

/// The repository that holds a folder.
pub struct Repository {
    folder: PathBuf,
    /// The path from the top of the working tree down to the folder.
    pub path_down: PathBuf,
}

impl Repository {
    pub fn around(folder: &Path) -> Result<Self, String> {
        let path_down = git(folder, &["rev-parse", "--show-prefix"])?.into();
        Ok(Self { folder: folder.to_owned(), path_down })
    }

    /// The path from the folder up to the top of the working tree.
    pub fn path_up(&self) -> PathBuf {
        self.path_down.iter().map(|_| "..").collect()
    }

    pub fn commit_of(&self, revision: &str) -> Option<String> {
        let name = format!("{revision}^{{commit}}");
        git(&self.folder, &["rev-parse", "--verify", "--end-of-options", &name]).ok()
    }

    /// The names of the branches and tags.
    pub fn names(&self) -> Vec<String> {
        let names = git(&self.folder, &["for-each-ref", "--format=%(refname:short)"]);
        names.unwrap_or_default().lines().map(str::to_owned).collect()
    }

    /// Whether `commit` has the file at `path`, which is relative to the folder.
    pub fn has(&self, commit: &str, path: &str) -> bool {
        git(&self.folder, &["cat-file", "-e", &format!("{commit}:./{path}")]).is_ok()
    }

    /// Whether any of the files at `paths` is neither tracked nor ignored.
    pub fn lacks_any(&self, paths: &[&str]) -> bool {
        let command = ["--literal-pathspecs", "ls-files", "--others", "--exclude-standard", "--"];
        git(&self.folder, &[&command, paths].concat()).is_ok_and(|found| !found.is_empty())
    }

    pub fn ignores(&self, path: &str) -> bool {
        git(&self.folder, &["check-ignore", "--quiet", "--", path]).is_ok()
    }

    /// Makes `target`, an empty folder, a checkout of `commit`. It is a repository of its own, so
    /// that a build can ask git for the version, and it borrows the history without copying it.
    pub fn check_out(&self, commit: &str, target: &Path) -> Result<(), String> {
        let format = git(&self.folder, &["rev-parse", "--show-object-format"])?;
        let source = self.folder.join(git(&self.folder, &["rev-parse", "--git-common-dir"])?);
        let source = source.to_string_lossy();
        git(target, &["init", "--quiet", &format!("--object-format={format}")])?;
        fs::write(target.join(".git/objects/info/alternates"), format!("{source}/objects\n"))
            .map_err(|error| error.to_string())?;
        git(target, &["fetch", "--quiet", "--tags", "--update-shallow", &source, commit])?;
        git(target, &["checkout", "--quiet", "--detach", commit])?;
        self.check_out_submodules(target)
    }

    /// Takes each submodule of the checkout `target` from its copy in the working tree, so that
    /// nothing is fetched over a network. One that the working tree lacks stays empty.
    fn check_out_submodules(&self, target: &Path) -> Result<(), String> {
        for entry in git(target, &["ls-files", "--stage", "-z"])?.split('\0') {
            let Some((commit, path)) =
                entry.strip_prefix("160000 ").and_then(|rest| rest.split_once(" 0\t"))
            else {
                continue;
            };
            let original = self.folder.join(self.path_up()).join(path);
            if original.join(".git").exists() {
                Self::around(&original)?.check_out(commit, &target.join(path))?;
            }
        }
        Ok(())
    }
}
