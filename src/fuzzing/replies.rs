//! The fuzz target for what users' solver programs print, and for the solutions in that output.
//!
//! A *command* is a program that is started for each trial. A *worker* stays alive, and exchanges
//! lines of JSON with trialgrid for one trial after another.

use std::sync::LazyLock;
use std::time::Duration;

use super::accepted_by_any;
use super::problems::only_instance;
use crate::error::Result;
use crate::model::{Params, ProblemForPrograms, Reply, Value};
use crate::problems::blackjack::Blackjack;
use crate::problems::lizard::Ring;
use crate::problems::standard::{Bbob, Colouring, Qap, Sat, Tsp};
use crate::programs::reply::{
    CommandLines, CommandOutput, LiveOutput, MissingAnswer, NumberLists, QuotedNumbers,
    ReplyContext, ReplyFormat, ReplyReader, WorkerLine,
};

/// The id of the trial that the worker is taken to be running.
const TRIAL: &str = "t1";
/// A normal exit, the "satisfiable" of SAT solvers, and a code that [`readers`] maps to a status.
const EXIT_CODES: [i32; 3] = [0, 10, 3];

/// Reads the input as a program's output in each protocol, and as a solution of each problem.
pub fn reply(input: &[u8]) -> Result<()> {
    static READERS: LazyLock<Vec<ReplyReader>> = LazyLock::new(readers);
    let mut outcomes: Vec<_> = READERS.iter().map(|reader| as_command(reader, input)).collect();
    outcomes.push(as_worker(input));
    outcomes.push(as_solution(&String::from_utf8_lossy(input)));
    accepted_by_any(outcomes)
}

/// Makes a reader for each output format of commands, some with patterns and custom statuses.
fn readers() -> Vec<ReplyReader> {
    let no_params = Params::default();
    let with_statuses = Params::default().with("statuses.OK", "solved").with("exit.3", "timeout");
    let with_patterns = with_statuses
        .clone()
        .with("patterns.cost", r"cost: (\S+)")
        .with("patterns.solution", r"tour: (.*)")
        .with("patterns.nodes", r"nodes: (\S+)")
        .with("patterns.loss", r"epoch (?<epoch>\S+) loss: (\S+)");
    let readers = [
        ReplyReader::new(ReplyFormat::LastLine, &with_statuses),
        ReplyReader::new(ReplyFormat::LastLine, &with_patterns),
        ReplyReader::new(ReplyFormat::Dimacs, &with_patterns),
        ReplyReader::new(ReplyFormat::Irace, &no_params),
        ReplyReader::new(ReplyFormat::FirstIrace, &no_params),
    ];
    readers.into_iter().map(|reader| reader.expect("its keys are valid")).collect()
}

/// Reads a command's output with each of the exit codes, and returns the outcome for code 0.
fn as_command(reader: &ReplyReader, output: &[u8]) -> Result<(), String> {
    let format = reader.line_format();
    let mut lines = CommandLines::new(&format, None);
    // Both streams get the same lines.
    for line in output.split(|&byte| byte == b'\n') {
        (0..2).for_each(|stream| lines.add(stream, line, Duration::ZERO));
    }
    let (parsed, text) = (&lines.finish(), &*String::from_utf8_lossy(output));
    let output = CommandOutput { stdout: text, stderr: text, parsed, folder: "" };
    let context = ReplyContext {
        statuses: &reader.statuses,
        given: &|_| None,
        number_lists: NumberLists::Json,
        quoted_numbers: QuotedNumbers::Numbers,
    };
    // This is how the output of a command that was stopped at its time limit is read. It only has
    // to return without a panic.
    reader.candidates(output, context);
    let replies = EXIT_CODES.map(|code| reader.read(output, code, context));
    let [after_normal_exit, ..] = replies;
    after_normal_exit.map(drop).inspect_err(|why| {
        let missing = MissingAnswer::of(&format!("{why}\nstandard output: {text}"));
        for (name, pattern) in missing.into_iter().flat_map(|missing| missing.patterns) {
            assert!(regex::Regex::new(&pattern).is_ok(), "the proposal for {name} is invalid");
        }
    })
}

/// Reads a worker's lines up to its reply, and any solution that it sends.
fn as_worker(output: &[u8]) -> Result<(), String> {
    let mut parsed = LiveOutput::default();
    for line in output.split(|&byte| byte == b'\n') {
        match parsed.add_worker_line(line, TRIAL, Duration::ZERO) {
            WorkerLine::Text | WorkerLine::AsksIfPruned | WorkerLine::Report => {}
            WorkerLine::Evaluate(solution) => drop(as_solution(&solution)),
            WorkerLine::Reply => break,
            WorkerLine::Fault(why) => return Err(why),
        }
    }
    let fields: serde_json::Map<String, serde_json::Value> =
        serde_json::from_str(&parsed.reply).map_err(|error| error.to_string())?;
    let context = ReplyContext {
        statuses: &[],
        given: &|_| Some(TRIAL.to_owned()),
        number_lists: NumberLists::Words,
        quoted_numbers: QuotedNumbers::Text,
    };
    let Reply { solution, .. } = context.reply(fields)?;
    if solution.is_empty() { Ok(()) } else { as_solution(&solution) }
}

type SolutionReader = Box<dyn Fn(&str) -> Result<(), String> + Send + Sync>;

/// Parses `text` as a solution of a small instance of each built-in problem.
fn as_solution(text: &str) -> Result<(), String> {
    static READERS: LazyLock<[SolutionReader; 7]> = LazyLock::new(|| {
        let small = |generator: &str| {
            let params = Params::default().with("generate", generator).with("instances", 1);
            params.with("size", Value::Int(5))
        };
        [
            solution_reader::<Tsp>(small("uniform")),
            solution_reader::<Qap>(small("uniform")),
            solution_reader::<Sat>(small("random")),
            solution_reader::<Colouring>(small("random").with("colours", 3)),
            solution_reader::<Bbob>(Params::default().with("function", 1).with("dimension", 2)),
            solution_reader::<Ring>(Params::default().with("ring", 4).with("left", "1x2 2x2")),
            solution_reader::<Blackjack>(Params::default().with("rules", "casino")),
        ]
    });
    accepted_by_any(READERS.iter().map(|read| read(text))).map_err(|error| error.to_string())
}

/// Makes a parser of solutions, which also checks that a solution can be written and read again.
fn solution_reader<P: ProblemForPrograms>(params: Params) -> SolutionReader {
    let problem: P = only_instance(&params.with_defaults(&P::params())).expect("it is valid");
    Box::new(move |text| {
        let solution = problem.read_solution(text)?;
        let described = problem.describe(&solution);
        problem.read_solution(&described).expect("what trialgrid writes can be read");
        Ok(())
    })
}
