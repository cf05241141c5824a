//! The files that problems are made from, and charts of blackjack.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use super::bundle::Bundle;
use super::taken_by_any;
use crate::error::Result;
use crate::model::{BestKnown, Checkable, FileList, InputFile, Params, Problem, Value};
use crate::problems::blackjack::Blackjack;
use crate::problems::blackjack::chart::{self, ChartFile, HandKind};
use crate::problems::lizard::Ring;
use crate::problems::standard::{Colouring, Qap, Sat, Tsp};

/// One file, which each of the readers of TSPLIB, QAPLIB, CNF and graphs meets.
pub fn instance(input: &[u8]) -> Result<()> {
    let no_params = Params::default();
    let with_colours = Params::default().with("colours", 3);
    taken_by_any([
        read_and_write::<Tsp>(&no_params, input),
        read_and_write::<Qap>(&no_params, input),
        read_and_write::<Sat>(&no_params, input),
        read_and_write::<Colouring>(&with_colours, input),
    ])
}

/// What trialgrid writes for a program must be the instance that it has read.
fn read_and_write<P: Checkable>(params: &Params, bytes: &[u8]) -> Result<(), String> {
    let read = |bytes: &[u8]| {
        let list = FileList { patterns: String::new(), files: vec![in_memory(bytes)] };
        only_instance::<P>(&params.clone().with("files", Value::Files(Arc::new(list))))
    };
    let problem = read(bytes)?;
    let again = read(problem.to_file().as_bytes()).expect("what trialgrid writes can be read");
    assert_eq!(again.identity(), problem.identity());
    Ok(())
}

/// One table, which is read as rings and as best known values.
pub fn list(input: &[u8]) -> Result<()> {
    let naming_it = |key| Params::default().with(key, Value::File(in_memory(input)));
    let rings = Ring::instances(&naming_it("file"), 0).map(drop);
    let values = BestKnown::of(&naming_it(BestKnown::KEY)).map(drop);
    taken_by_any([rings, values].map(|outcome| outcome.map_err(|invalid| invalid.message)))
}

/// A bundle of the files of one chart, whose flags are its legend.
pub fn chart(input: &[u8]) -> Result<()> {
    static GAMES: LazyLock<[Blackjack; 3]> = LazyLock::new(|| {
        ["casino", "double-exposure", "open-hands"].map(|rules| {
            only_instance(&Params::default().with("rules", rules)).expect("it is a preset")
        })
    });
    let bundle = Bundle::parse(input)?;
    let legend = bundle.flags.join(" ");
    let parts = bundle.files.iter().zip(HandKind::ALL);
    let files: Vec<_> = parts
        .map(|(file, kind)| ChartFile { name: file.name, bytes: file.content, kind })
        .collect();
    chart::likely_rules(files[0].bytes);
    let read = |game| chart::read(game, &files, &legend).map(drop);
    taken_by_any(GAMES.iter().map(read))
}

pub(super) fn only_instance<P: Problem>(params: &Params) -> Result<P, String> {
    let mut instances = P::instances(params, 0).map_err(|invalid| invalid.message)?;
    Ok(instances.remove(0).into_problem())
}

fn in_memory(bytes: &[u8]) -> Arc<InputFile> {
    Arc::new(InputFile::new("input", PathBuf::new(), String::new(), Some(bytes.to_vec())))
}
