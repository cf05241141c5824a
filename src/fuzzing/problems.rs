//! The fuzz targets for the files that the built-in problems read: instances, tables of lizard
//! puzzles (rings) or of best known values, and blackjack strategy charts.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use super::accepted_by_any;
use super::bundle::Bundle;
use crate::error::Result;
use crate::model::{BestKnown, Checkable, FileList, InputFile, Params, Problem, Value};
use crate::problems::blackjack::Blackjack;
use crate::problems::blackjack::chart::{self, ChartFile, HandKind};
use crate::problems::lizard::Ring;
use crate::problems::standard::{Colouring, Qap, Sat, Tsp};

/// Reads the input as a TSPLIB file, a QAPLIB file, a CNF formula and a graph.
pub fn instance(input: &[u8]) -> Result<()> {
    let no_params = Params::default();
    let with_colours = Params::default().with("colours", 3);
    accepted_by_any([
        read_and_write::<Tsp>(&no_params, input),
        read_and_write::<Qap>(&no_params, input),
        read_and_write::<Sat>(&no_params, input),
        read_and_write::<Colouring>(&with_colours, input),
    ])
}

/// Reads an instance, writes it as trialgrid would for a user's program, and checks that reading
/// that copy gives the same instance.
fn read_and_write<P: Checkable>(params: &Params, bytes: &[u8]) -> Result<(), String> {
    let read = |bytes: &[u8]| {
        let list = FileList { patterns: String::new(), files: vec![in_memory(bytes)] };
        only_instance::<P>(&params.clone().with("files", Value::Files(Arc::new(list))))
    };
    let problem = read(bytes)?;
    let reread = read(problem.to_file().as_bytes()).expect("what trialgrid writes can be read");
    assert_eq!(reread.identity(), problem.identity());
    Ok(())
}

/// Reads the input as a table of lizard puzzles, and as a table of best known values.
pub fn list(input: &[u8]) -> Result<()> {
    let input_as = |key| Params::default().with(key, Value::File(in_memory(input)));
    let rings = Ring::instances(&input_as("file"), 0).map(drop);
    let values = BestKnown::of(&input_as(BestKnown::KEY)).map(drop);
    accepted_by_any([rings, values].map(|outcome| outcome.map_err(|invalid| invalid.message)))
}

/// Reads a strategy chart under three sets of rules. The input is a [`Bundle`] of the chart's
/// files, and its flags are the legend.
pub fn chart(input: &[u8]) -> Result<()> {
    static GAMES: LazyLock<[Blackjack; 3]> = LazyLock::new(|| {
        ["casino", "double-exposure", "open-hands"].map(|rules| {
            only_instance(&Params::default().with("rules", rules)).expect("it is a preset")
        })
    });
    let bundle = Bundle::parse(input)?;
    let legend = bundle.flags.join(" ");
    // Each file holds the part of the chart for one kind of hand, in the order of `HandKind::ALL`.
    let parts = bundle.files.iter().zip(HandKind::ALL);
    let files: Vec<_> = parts
        .map(|(file, kind)| ChartFile { name: file.name, bytes: file.content, kind })
        .collect();
    // The guess is not needed, and is made only to see that it does not panic. A bundle has at
    // least one file.
    chart::likely_rules(files[0].bytes);
    let read = |game| chart::read(game, &files, &legend).map(drop);
    accepted_by_any(GAMES.iter().map(read))
}

/// Makes the problem from `params`, which must describe a single instance.
pub(super) fn only_instance<P: Problem>(params: &Params) -> Result<P, String> {
    let mut instances = P::instances(params, 0).map_err(|invalid| invalid.message)?;
    Ok(instances.remove(0).into_problem())
}

fn in_memory(bytes: &[u8]) -> Arc<InputFile> {
    Arc::new(InputFile::new("input", PathBuf::new(), String::new(), Some(bytes.to_vec())))
}
