//! Parses the `.info` files in which COCO and earlier IOHprofiler releases describe their runs,
//! into the same [`Description`] that the newer JSON files give.
//!
//! Each block has a heading of `key = value` pairs, a comment, and then the path of its trace file
//! with `instance:evaluations|value` for each run.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use super::description::{Algorithm, Description, Id, IohScenario, RunOutline};

pub fn is_info(text: &str) -> bool {
    text.lines().find(|line| !line.trim().is_empty()).is_some_and(is_heading)
}

fn is_heading(line: &str) -> bool {
    line.contains("funcId =") && line.contains("DIM =")
}

/// Returns a description for each block. An error message starts with the line number.
pub fn parse(text: &str) -> Result<Vec<Description>, String> {
    let mut descriptions = Vec::new();
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        let error = |what: &str| format!("line {number}: {what}; write the file again");
        if is_heading(line) {
            descriptions.push(heading(line).ok_or_else(|| error("it lacks funcId, DIM or algId"))?);
        } else if let Some(last) = descriptions.last_mut().filter(|_| !line.starts_with('%')) {
            // `heading` gives each description exactly one scenario, the runs in one dimension.
            let scenario = &mut last.scenarios[0];
            for item in line.split(',').map(str::trim).filter(|item| !item.is_empty()) {
                if scenario.path.is_empty() {
                    scenario.path = item.to_owned();
                } else {
                    scenario
                        .runs
                        .push(run(item).ok_or_else(|| error(&format!("`{item}` is no run")))?);
                }
            }
        }
    }
    Ok(descriptions)
}

fn heading(line: &str) -> Option<Description> {
    static PAIR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(\w+) *= *(?:'([^']*)'|"([^"]*)"|([^,]*))"#).expect("the pattern is valid")
    });
    let pairs = PAIR.captures_iter(line).map(|found| found.extract());
    let pairs: HashMap<&str, &str> = pairs.map(|(_, [key, value])| (key, value.trim())).collect();
    let text = |key: &str| pairs.get(key).map(|&value| value.to_owned());
    let scenario = IohScenario {
        dimension: pairs.get("DIM")?.parse().ok()?,
        path: String::new(),
        runs: Vec::new(),
    };
    Some(Description {
        // Files of COCO's first suite, BBOB, name no suite, but they have a `Precision`.
        suite: text("suite").or(text("Precision").map(|_| "bbob".to_owned())).unwrap_or_default(),
        function_id: Id(text("funcId")?),
        function_name: text("funcName").unwrap_or_default(),
        maximization: text("maximization").is_some_and(|flag| flag.starts_with(['T', 't'])),
        algorithm: Algorithm { name: text("algId")?, info: text("algInfo").unwrap_or_default() },
        scenarios: vec![scenario],
        ..Description::default()
    })
}

fn run(item: &str) -> Option<RunOutline> {
    let (instance, rest) = item.split_once(':')?;
    let evals = rest.split('|').next()?.parse().ok()?;
    Some(RunOutline { instance: Id(instance.to_owned()), evals, best: None })
}
