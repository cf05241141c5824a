//! [`Ring`], one instance of the lizard puzzle: how it is parsed, and where presses lead.
//!
//! In the lizard puzzle, a lizard moves around a ring of steps. Each press of a switch moves it a
//! fixed distance, each switch has a fixed number of uses, and a solution lands on every step
//! exactly once. The steps are numbered counter-clockwise from step 0 at the top, where the lizard
//! starts. Left switches move it counter-clockwise and right ones clockwise. A step is *lit* once
//! the lizard has landed on it.

use std::collections::HashMap;

use crate::model::Invalid;

pub const MAX_STEPS: usize = 1_000_000;

#[derive(Clone, Debug)]
pub struct Switch {
    /// The side and the number on that side, as in `l1` or `r3`.
    pub name: String,
    /// How many steps one press moves the lizard, in the switch's direction.
    pub step_size: u32,
    /// How often a solution presses the switch.
    pub uses: u32,
    /// The same move as a counter-clockwise distance, modulo the size of the ring.
    pub shift: u32,
}

/// An instance of the lizard puzzle. A solution lists the index of the switch for each press. The
/// switches are numbered from 0, the left ones first.
#[derive(Clone, Debug)]
pub struct Ring {
    /// The number of steps.
    pub(crate) steps: usize,
    /// The left switches, then the right ones.
    pub(crate) switches: Vec<Switch>,
    /// Whether step 0 is lit from the start, so that a solution must not land on it.
    pub(crate) start_lit: bool,
    /// The number of left switches.
    lefts: usize,
}

impl Ring {
    /// Returns the puzzle as it is in the game Timelapse.
    pub(crate) fn timelapse() -> Self {
        Self::new(22, &[(4, 3), (5, 5), (8, 4)], &[(5, 4), (6, 3), (8, 3)], false)
    }

    /// Makes a ring from each switch's step size and uses. The caller ensures that the uses add up
    /// to [`Ring::presses`]. `lit` says whether step 0 starts lit.
    pub(super) fn new(steps: usize, left: &[(u32, u32)], right: &[(u32, u32)], lit: bool) -> Self {
        let size = steps as u32;
        let side = |letter: char, pairs: &[(u32, u32)]| -> Vec<Switch> {
            let switch = |(index, &(step_size, uses)): (usize, &(u32, u32))| Switch {
                name: format!("{letter}{}", index + 1),
                step_size,
                uses,
                shift: if letter == 'l' {
                    step_size % size
                } else {
                    (size - step_size % size) % size
                },
            };
            pairs.iter().enumerate().map(switch).collect()
        };
        let switches = [side('l', left), side('r', right)].concat();
        Self { steps, switches, start_lit: lit, lefts: left.len() }
    }

    /// Parses and checks a ring whose switches are written as `4x3 5x5`: step size, `x`, uses.
    pub(crate) fn parse(
        steps: u64,
        left: &str,
        right: &str,
        start_lit: bool,
    ) -> Result<Self, Invalid> {
        if !(2..=MAX_STEPS as u64).contains(&steps) {
            let message = format!("a ring has 2 to {MAX_STEPS} steps, not {steps}");
            return Err(Invalid::new("ring", message));
        }
        let (left, right) = (parse_side("left", left)?, parse_side("right", right)?);
        let uses: u64 = left.iter().chain(&right).map(|&(_, uses)| u64::from(uses)).sum();
        let needed = steps - u64::from(start_lit);
        if uses != needed {
            let start = if start_lit { "lit" } else { "unlit" };
            let message = format!(
                "the uses add up to {uses}, but a ring of {steps} with the start {start} needs \
                 {needed}; change the uses or the ring"
            );
            return Err(Invalid::new(if left.is_empty() { "right" } else { "left" }, message));
        }
        Ok(Self::new(steps as usize, &left, &right, start_lit))
    }

    /// Writes the left and the right switches in the form that [`Ring::parse`] reads.
    pub(crate) fn sides(&self) -> [String; 2] {
        let (left, right) = self.switches.split_at(self.lefts);
        [left, right].map(|side| {
            let words: Vec<_> =
                side.iter().map(|s| format!("{}x{}", s.step_size, s.uses)).collect();
            words.join(" ")
        })
    }

    /// Parses switch names such as `l1 r3` into indices. It does not check the number of uses.
    pub(crate) fn parse_presses(&self, text: &str) -> Result<Vec<u32>, String> {
        let names: Vec<&str> = self.switches.iter().map(|switch| switch.name.as_str()).collect();
        let numbers: HashMap<&str, u32> = names.iter().copied().zip(0..).collect();
        let words = text.split([' ', ',', '\t', '\n']).filter(|word| !word.is_empty());
        let press = |(index, word): (usize, &str)| {
            numbers.get(word.to_lowercase().as_str()).copied().ok_or_else(|| {
                let names = names[..names.len().min(30)].join(", ");
                format!("press {} is `{word}`, which is not a switch; use {names}", index + 1)
            })
        };
        words.enumerate().map(press).collect()
    }

    /// Returns the number of presses in a solution.
    pub(crate) fn presses(&self) -> usize {
        self.steps - usize::from(self.start_lit)
    }

    pub(super) fn uses(&self) -> Vec<u32> {
        self.switches.iter().map(|switch| switch.uses).collect()
    }

    pub(super) fn shifts(&self) -> Vec<u32> {
        self.switches.iter().map(|switch| switch.shift).collect()
    }

    /// Returns `prefix` followed by each switch, in order, as often as `remaining` says.
    pub(super) fn completed(prefix: &[u32], remaining: &[u32]) -> Vec<u32> {
        let rest = (0..).zip(remaining).flat_map(|(s, &n)| std::iter::repeat_n(s, n as usize));
        prefix.iter().copied().chain(rest).collect()
    }

    /// Yields the step on which each press lands.
    pub(crate) fn landings(&self, presses: &[u32]) -> impl Iterator<Item = usize> {
        presses.iter().scan(0, |step, &switch| {
            *step = advance(*step, self.switches[switch as usize].shift, self.steps as u32);
            Some(*step as usize)
        })
    }

    /// Returns the step on which the last press lands, which is the same for every order.
    pub(super) fn last_step(&self) -> u32 {
        let distance = |switch: &Switch| u64::from(switch.shift) * u64::from(switch.uses);
        (self.switches.iter().map(distance).sum::<u64>() % self.steps as u64) as u32
    }

    /// Returns a reason why there is no solution, if simple arithmetic shows one.
    pub(super) fn obstruction(&self) -> Option<String> {
        if self.start_lit && self.last_step() == 0 {
            return Some("every order ends on the top step, which is lit from the start".into());
        }
        // For any divisor of the ring's size, the steps fall into that many residue classes. Only a
        // shift that is not a multiple of the divisor changes the class, and visiting all classes
        // takes `divisor - 1` changes.
        let steps = self.steps as u32;
        let small_divisors = (1..=steps.isqrt()).filter(|divisor| steps.is_multiple_of(*divisor));
        small_divisors.flat_map(|divisor| [divisor, steps / divisor]).find_map(|divisor| {
            let class_changing = self.switches.iter().filter(|s| !s.shift.is_multiple_of(divisor));
            let changes: u32 = class_changing.map(|switch| switch.uses).sum();
            (changes + 1 < divisor).then(|| {
                format!(
                    "only {changes} presses move by something other than a multiple of {divisor}, \
                     and reaching every step takes {}",
                    divisor - 1
                )
            })
        })
    }
}

/// Returns `(step + shift) % steps` without a division. The sum must be below `2 * steps`.
#[inline]
pub(super) fn advance(step: u32, shift: u32, steps: u32) -> u32 {
    let sum = step + shift;
    // If the sum is below `steps`, the subtraction wraps to a huge number and loses.
    sum.min(sum.wrapping_sub(steps))
}

/// Parses `4x3 5x5` into pairs of step size and uses. Errors name the parameter `key`.
fn parse_side(key: &'static str, text: &str) -> Result<Vec<(u32, u32)>, Invalid> {
    let pair = |word: &str| {
        let (step, uses) = word.split_once(['x', 'X', '×', '*'])?;
        Some((step.parse().ok().filter(|&step| step > 0)?, uses.parse().ok()?))
    };
    let words = text.split(|c: char| c.is_whitespace() || c == ',').filter(|w| !w.is_empty());
    let explain = |word| {
        let form = "write a step size above 0, `x` and the uses, as in \"4x3 5x5\"";
        Invalid::new(key, format!("`{word}` is not a switch; {form}"))
    };
    words.map(|word| pair(word).ok_or_else(|| explain(word))).collect()
}
