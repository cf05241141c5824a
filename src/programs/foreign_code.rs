//! Notices when a trial of one git revision has run the code of another. The revisions would then
//! seem not to differ.
//!
//! A script can reach such code in many ways, as through PATH, PYTHONPATH or a whole path. So this
//! looks at the files that the trial was seen to use, and not at its command.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use crate::model::checkout::{BUILD_TIMES, BuildTime, CHECKOUTS, PYTHON_HOOK};
use crate::model::{Checkout, has_ending_of_code, has_ending_of_product, is_executable, is_python};
use crate::observed::Found;

/// What is wrong with a file that the builds of several revisions write, and what to do about it.
const OF_OTHER_BUILD: (&str, &str) = (
    "which the build of another revision has written",
    "Have `build` write only into its checkout, and use relative paths to what it makes",
);

/// Where the code of one revision lies, and that of the others. All paths are whole and resolved.
pub struct RevisionCode {
    top: PathBuf,
    working_tree: PathBuf,
    checkouts: PathBuf,
    /// The top as [`BuildTime`] names it.
    name: PathBuf,
    /// The builds of all revisions, in order. They are read on first use, when planning has built
    /// them all.
    builds: OnceLock<Vec<BuildTime>>,
}

impl RevisionCode {
    /// `home` is the experiment's folder.
    pub fn new(checkout: &Checkout, home: &Path) -> Self {
        let whole = |path: &Path| home.join(path).canonicalize().unwrap_or(home.join(path));
        Self {
            top: whole(&checkout.top),
            working_tree: whole(&checkout.working_tree),
            checkouts: whole(Path::new(CHECKOUTS)),
            name: checkout.top.clone(),
            builds: OnceLock::new(),
        }
    }

    /// If the file at `path`, which a trial reads or `runs`, is code of another revision, says
    /// which file and what to do about it.
    pub fn foreign_use(&self, path: &Path, found: Found, runs: bool) -> Option<String> {
        let Found::File(stamp) = found else { return None };
        let is_code = runs || has_ending_of_code(path) || has_ending_of_product(path);
        // For the revision `.` the top is the working tree, in which the other checkouts lie.
        let is_own = path.starts_with(&self.top)
            && (self.top.starts_with(&self.checkouts) || !path.starts_with(&self.checkouts));
        let is_of_trialgrid = path.starts_with(self.checkouts.join(PYTHON_HOOK));
        if !is_code || is_own || is_of_trialgrid {
            return None;
        }
        let differs = |own: &PathBuf| {
            fs::read(own).is_ok_and(|own| fs::read(path).is_ok_and(|used| used != own))
        };
        let (what, advice) = match self.counterpart(path).filter(differs) {
            Some(_) if is_python(path) => (
                "and not its own version of that file",
                "Name scripts by relative paths, start Python without -E, -I and -S, and only add \
                 to PYTHONPATH, as in PYTHONPATH=lib:$PYTHONPATH",
            ),
            Some(_) => ("and not its own version of that file", "Name it by a relative path"),
            None if self.is_in_later_build(stamp.touched) => OF_OTHER_BUILD,
            None => return None,
        };
        Some(format!("{}, {what}.\n{advice}", path.display()))
    }

    /// Returns where this revision has its version of a file that lies in another checkout, in the
    /// working tree, or in an installed copy of one of its Python packages.
    fn counterpart(&self, path: &Path) -> Option<PathBuf> {
        if let Some(packages) = path.ancestors().find(|folder| folder.ends_with("site-packages")) {
            let inner = path.strip_prefix(packages).ok()?;
            let package = Path::new(inner.iter().next()?);
            let roots = [self.top.join("src"), self.top.clone()];
            let root = roots.iter().find(|root| root.join(package).join("__init__.py").exists());
            return root.map(|root| root.join(inner));
        }
        let inner = match path.strip_prefix(&self.checkouts) {
            Ok(in_checkouts) => in_checkouts.iter().skip(1).collect(),
            Err(_) => path.strip_prefix(&self.working_tree).ok()?.to_owned(),
        };
        Some(self.top.join(inner))
    }

    /// Like [`Self::foreign_use`], for a file that has changed since the experiment was planned. If
    /// any build has changed it, even this revision's own, an earlier build had written it too.
    pub fn foreign_change(&self, path: &Path) -> Option<String> {
        let found @ Found::File(stamp) = Found::at(path) else { return None };
        let is_built = self.builds().iter().any(|build| build.period.contains(&stamp.touched));
        let (what, advice) = OF_OTHER_BUILD;
        self.foreign_use(path, found, is_executable(path))
            .or_else(|| is_built.then(|| format!("{}, {what}.\n{advice}", path.display())))
    }

    fn builds(&self) -> &[BuildTime] {
        self.builds.get_or_init(|| {
            let lines = fs::read_to_string(self.checkouts.join(BUILD_TIMES)).unwrap_or_default();
            lines.lines().flat_map(serde_json::from_str).collect()
        })
    }

    /// Whether a build was running at `time` that came after this revision's own, and so may have
    /// overwritten its work.
    fn is_in_later_build(&self, time: Duration) -> bool {
        let own = self.builds().iter().rposition(|build| build.top == self.name);
        own.is_some_and(|own| {
            self.builds()[own + 1..].iter().any(|build| build.period.contains(&time))
        })
    }
}
