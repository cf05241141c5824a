//! Decides which programs on a Dask worker may be another build than the client's.
//!
//! A solver must be the very same file. But no two Linux distributions have the same `sh` or `awk`,
//! and those give the same results anywhere. Python is judged by its version and its packages.

use std::path::Path;

use crate::experiment::Plan;
use crate::model::is_python_interpreter;
use crate::text::{FIRST_LINE_BYTES, read_start};

const STANDARD_TOOLS: &str = "awk basename bash bc cat chmod cmp cp cut dash date dd diff dirname echo env \
    expr false find gawk git grep gunzip gzip head hostname ln ls mawk mkdir mktemp mv nice nproc \
    nvidia-smi paste perl printf readlink realpath rm rmdir sed seq sh sleep sort stat stdbuf tail tar \
    taskset tee test time timeout touch tr true uname uniq wc which xargs xz xzcat zcat zsh";

pub fn may_differ(program: &Path, plan: &Plan) -> bool {
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    // pip writes the path of its interpreter into the scripts that it installs.
    let is_script_of_package = || {
        let start = read_start(program, FIRST_LINE_BYTES).unwrap_or_default();
        let interpreter =
            start.strip_prefix("#!").and_then(|rest| rest.lines().next()).map(Path::new);
        interpreter.is_some_and(|python| {
            is_python_interpreter(python) && python.parent() == program.parent()
        })
    };
    STANDARD_TOOLS.split(' ').any(|tool| tool == name)
        || is_python_interpreter(program)
        || plan.solvers().any(|solver| solver.solver.ignores(&name))
        || is_script_of_package()
}
