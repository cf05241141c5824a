//! The commands `trialgrid lizard solve`, `count` and `play`, which work on one puzzle without
//! running an experiment.
//!
//! In the lizard puzzle, a lizard moves around a ring of steps. Each press of a switch moves it a
//! fixed distance, each switch has a fixed number of uses, and a solution lands on every step
//! exactly once. Without `--ring`, the commands use the puzzle from the game Timelapse.

use std::time::{Duration, Instant};

use clap::{Args, Subcommand};

use super::Exit;
use super::flags::{number, positive};
use crate::error::{Error, Result};
use crate::model::{Kind, Problem};
use crate::problems::lizard::{self, Answer, Ring};
use crate::text::{plural, print, say};

#[derive(Subcommand)]
pub enum LizardCommand {
    /// Find an order of presses, or prove that there is none
    Solve {
        #[command(flatten)]
        puzzle: Puzzle,
        /// Another seed finds another solution
        #[arg(long, default_value_t = 0)]
        seed: u64,
        /// Give up after about this long
        #[arg(long, value_parser = number(Kind::Float(0.0, 1e9)))]
        seconds: Option<f64>,
    },
    /// Count the solutions
    Count {
        #[command(flatten)]
        puzzle: Puzzle,
        /// The most memory for its tables; less takes longer
        #[arg(long, value_name = "MIB", default_value_t = 1024, value_parser = positive())]
        memory: u32,
    },
    /// Show what a sequence of presses does
    Play {
        #[command(flatten)]
        puzzle: Puzzle,
        /// The switches to press, in order, such as: r3 l1 l2 r1
        #[arg(required = true)]
        presses: Vec<String>,
    },
}

// The flags that describe a puzzle, which all three commands share.
#[derive(Args)]
pub struct Puzzle {
    /// The number of steps [default: the game's puzzle]
    #[arg(long, value_name = "N")]
    ring: Option<u64>,
    /// The left switches as step x uses, such as "4x3 5x5 8x4"
    #[arg(long, value_name = "SWITCHES", requires = "ring")]
    left: Option<String>,
    /// The right switches, in the same form
    #[arg(long, value_name = "SWITCHES", requires = "ring")]
    right: Option<String>,
    /// The top step is lit at the start
    #[arg(long, requires = "ring")]
    start_lit: bool,
}

impl Puzzle {
    fn ring(self) -> Result<Ring> {
        let Some(steps) = self.ring else { return Ok(Ring::timelapse()) };
        let (left, right) = (self.left.unwrap_or_default(), self.right.unwrap_or_default());
        Ring::parse(steps, &left, &right, self.start_lit)
            .map_err(|invalid| Error::Input(format!("--{}: {}", invalid.key, invalid.message)))
    }
}

impl LizardCommand {
    pub(super) fn run(self) -> Result<Exit> {
        match self {
            Self::Solve { puzzle, seed, seconds } => solve(&puzzle.ring()?, seed, seconds),
            Self::Count { puzzle, memory } => {
                // By default glibc holds on to the freed tables of earlier passes, which would
                // exceed --memory. With a fixed threshold they are mapped and unmapped instead.
                #[cfg(all(target_os = "linux", target_env = "gnu"))]
                // SAFETY: the call takes no pointer.
                unsafe {
                    libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10)
                };
                let count =
                    lizard::count(&puzzle.ring()?, (memory as usize).saturating_mul(1 << 20));
                print(&format!("{count}\n")).map(|()| Exit::Done)
            }
            Self::Play { puzzle, presses } => {
                let ring = puzzle.ring()?;
                let presses = ring.parse_presses(&presses.join(" ")).map_err(Error::Input)?;
                print(&play(&ring, &presses)).map(|()| Exit::Done)
            }
        }
    }
}

/// Prints a solution or the reason why there is none. The last line is the presses, or
/// `unsolvable`.
fn solve(ring: &Ring, seed: u64, seconds: Option<f64>) -> Result<Exit> {
    let started = Instant::now();
    let answer = lizard::solve(
        ring,
        seed,
        seconds.map(|seconds| started + Duration::from_secs_f64(seconds)),
    );
    say(&format!("took {:.6} s", started.elapsed().as_secs_f64()));
    match answer {
        Answer::Solved(presses) if ring.cost(&presses) == 0 => {
            let presses = ring.describe(&presses);
            let pyramid = ring.sketch(&presses);
            print(&format!("{}{presses}\n", pyramid.unwrap_or_default()))?;
        }
        Answer::Solved(_) => {
            return Err(Error::Failed(
                "the answer fails its check; please report this ring".into(),
            ));
        }
        Answer::Unsolvable(reason) => {
            print(&format!("There is no solution: {reason}.\nunsolvable\n"))?
        }
        Answer::Unknown => {
            return Err(Error::Failed(
                "no solution and no proof in that time; raise --seconds".into(),
            ));
        }
    }
    Ok(Exit::Done)
}

/// Describes each press and the final state of the ring. By the game's rule, a landing lights a
/// dark step and puts out a lit one.
fn play(ring: &Ring, presses: &[u32]) -> String {
    let mut lit = vec![false; ring.steps];
    lit[0] = ring.start_lit;
    let mut pressed = vec![0; ring.switches.len()];
    let (mut text, mut overused) = (String::new(), false);
    for ((number, &press), step) in (1..).zip(presses).zip(ring.landings(presses)) {
        let switch = &ring.switches[press as usize];
        lit[step] ^= true;
        pressed[press as usize] += 1;
        let has_no_uses_left = pressed[press as usize] > switch.uses;
        overused |= has_no_uses_left;
        let effect = if lit[step] { "lights it" } else { "puts it out" };
        let remark = if has_no_uses_left { " (this switch has no uses left)" } else { "" };
        text += &format!("{number:>4}. {} lands on {step} and {effect}{remark}\n", switch.name);
    }
    let marks: Vec<String> =
        lit.iter().map(|&lit| if lit { "##" } else { "" }.to_owned()).collect();
    text += &lizard::pyramid(&marks).unwrap_or_default();
    let steps: Vec<String> =
        (0..ring.steps).filter(|&step| lit[step]).map(|step| step.to_string()).collect();
    text + &match ring.steps - steps.len() {
        0 if overused => "every step is lit, but a switch was pressed too often\n".to_owned(),
        0 => "solved: every step is lit\n".to_owned(),
        dark => format!(
            "lit: {}; {} dark\n",
            if steps.is_empty() { "none".to_owned() } else { steps.join(" ") },
            plural(dark, "step")
        ),
    }
}
