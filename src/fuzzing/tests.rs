//! Checks that the fuzz targets still work. Above all, each must accept its seed inputs in
//! `fuzz/seeds`, or else fuzzing would exercise nothing but an early error.

use std::fs;
use std::path::{Path, PathBuf};

use super::*;

type Target = fn(&[u8]) -> Result<(), Error>;

const TARGETS: [(&str, Target); 11] = [
    ("chart", chart),
    ("experiment", experiment),
    ("folder", folder),
    ("instance", instance),
    ("irace", irace),
    ("list", list),
    ("reply", reply),
    ("report", report),
    ("store", store),
    ("table", table),
    ("workbook", workbook),
];

fn files_in(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn each_target_takes_its_seeds() {
    let mut refusals = Vec::new();
    for (name, target) in TARGETS {
        let seeds = files_in(&format!("fuzz/seeds/{name}"));
        assert!(!seeds.is_empty(), "{name} has no seeds");
        for seed in seeds {
            if let Err(error) = target(&fs::read(&seed).unwrap()) {
                refusals.push(format!("{}: {error}", seed.display()));
            }
        }
    }
    assert!(refusals.is_empty(), "{}", refusals.join("\n"));
}

#[test]
fn each_program_in_fuzz_calls_the_function_of_its_name() {
    let programs = files_in("fuzz/fuzz_targets");
    assert_eq!(programs.len(), TARGETS.len());
    for (name, _) in TARGETS {
        let program = programs.iter().find(|path| path.ends_with(format!("{name}.rs"))).unwrap();
        let call = format!("trialgrid::fuzzing::{name}(input)");
        assert!(fs::read_to_string(program).unwrap().contains(&call), "{name}");
    }
}

#[test]
fn no_input_leads_out_of_its_folder() {
    for name in ["/a", "../a", "a/../../b"] {
        let refusal = folder(format!("\n==> {name}\n").as_bytes()).unwrap_err();
        assert!(refusal.to_string().contains("not a bundle"), "{name}");
    }
    for path in ["/a", "'/a'", "../a", ".//a"] {
        let refusal = irace(format!("\n==> s\nparameterFile = {path}").as_bytes()).unwrap_err();
        assert!(refusal.to_string().contains("elsewhere"), "{path}");
    }
}
