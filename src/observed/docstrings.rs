//! Finds the Python files that may use the docstrings of other files, as a prompt or as the
//! description of a tool.
//!
//! A Python file normally counts without its docstrings, so that editing one reruns nothing. If a
//! trial has such a file, `selection.rs` records the docstrings of all its modules as inputs.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::scan_cache::ScanCache;
use crate::model::FileStamp;
use crate::text::python_code;

/// Matches `f.__doc__` and the libraries that read docstrings. A bare `__doc__` is the file's own.
const USE: &str = r#"(?-u)[.'"]__doc__|\b(?:getdoc|dspy|langchain|langgraph|pydantic_ai|smolagents|fastmcp|crewai|llama_index)"#;

pub fn are_used_by(path: &Path, stamp: FileStamp) -> bool {
    static CACHE: ScanCache = ScanCache::new();
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(USE).expect("it is valid"));
    let search = || {
        let code = python_code(&std::fs::read(path).unwrap_or_default());
        let found = PATTERN.find(&code).map(|word| String::from_utf8_lossy(word.as_bytes()));
        found.into_iter().map(String::from).collect()
    };
    !CACHE.names_in(path, stamp, search).is_empty()
}
