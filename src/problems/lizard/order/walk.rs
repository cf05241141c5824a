//! The annealer's state and moves for the order encoding of the lizard puzzle.
//!
//! In the lizard puzzle, a lizard moves around a ring of steps. Each press of a switch moves it a
//! fixed distance, each switch has a fixed number of uses, and a solution lands on every step
//! exactly once. The state is an order of the presses, and its cost is the number of steps never
//! landed on. A move rearranges a *stretch* of consecutive presses. The stretch still covers the
//! same distance, so only the landings inside it change.
//!
//! `propose` draws a move and returns its change in cost, and `settle` then keeps or discards it.

use std::ops::Range;

use super::random_order;
use crate::math::count_ones;
use crate::operators::sequence::{MoveShape, Moves};
use crate::problems::lizard::ring::{Ring, advance};
use crate::rng::{Rng, scale};

/// The state for a ring of any size. It counts the landings on each step.
pub struct OrderWalk {
    steps: u32,
    /// The counter-clockwise distance of each switch.
    shifts: Vec<u32>,
    moves: Moves,
    /// The switch of each press.
    pub presses: Vec<u32>,
    /// The step on which the lizard stands before each press, and at the end.
    positions: Vec<u32>,
    /// How often the lizard lands on each step. A start that is already lit counts as a landing.
    landings: Vec<u32>,
    /// The presses that the proposed move rearranges.
    stretch: Range<usize>,
    /// How the proposed move rearranges them.
    shape: MoveShape,
    /// The landings inside the stretch after the proposed move.
    proposed: Vec<u32>,
}

impl OrderWalk {
    pub fn new(ring: &Ring, moves: Moves, rng: &mut Rng) -> Self {
        let presses = random_order(ring, rng);
        let positions: Vec<u32> =
            [0].into_iter().chain(ring.landings(&presses).map(|step| step as u32)).collect();
        let mut landings = vec![0; ring.steps];
        for &step in &positions[usize::from(!ring.start_lit)..] {
            landings[step as usize] += 1;
        }
        Self {
            steps: ring.steps as u32,
            shifts: ring.shifts(),
            moves,
            presses,
            positions,
            landings,
            stretch: 0..0,
            shape: MoveShape::Swap,
            proposed: Vec::new(),
        }
    }

    #[inline]
    pub fn propose(&mut self, rng: &mut Rng) -> i64 {
        (self.shape, self.stretch) = self.moves.draw(rng);
        let Range { start, end } = self.stretch;
        self.shape.apply(&mut self.presses[start..end]);
        self.proposed.clear();
        let mut delta = 0;
        let mut step = self.positions[start];
        // The last landing of the stretch does not move, so the zip leaves it out.
        for (&switch, &old) in self.presses[start..].iter().zip(&self.positions[start + 1..end]) {
            step = advance(step, self.shifts[switch as usize], self.steps);
            self.landings[old as usize] -= 1;
            delta += i64::from(self.landings[old as usize] == 0);
            delta -= i64::from(self.landings[step as usize] == 0);
            self.landings[step as usize] += 1;
            self.proposed.push(step);
        }
        delta
    }

    #[inline]
    pub fn settle(&mut self, accepted: bool) {
        let inside = &mut self.positions[self.stretch.start + 1..self.stretch.end];
        if accepted {
            return inside.copy_from_slice(&self.proposed);
        }
        for (&old, &new) in inside.iter().zip(&self.proposed) {
            self.landings[old as usize] += 1;
            self.landings[new as usize] -= 1;
        }
        self.shape.inverse().apply(&mut self.presses[self.stretch.clone()]);
    }
}

/// The longest stretch that [`SmallOrderWalk`] can rearrange.
const WINDOW: usize = 8;
/// The array length: room for 64 presses and a window that runs past their end. It is a power of
/// two, so that a mask replaces the bounds check.
const SLOTS: usize = 128;

/// A faster [`OrderWalk`] for a ring of up to 64 steps and stretches of up to 8 presses. It makes
/// the same random draws and gives the same results. Sets of steps are bit sets in one word, and
/// `propose` has no branch.
pub struct SmallOrderWalk {
    steps: u32,
    /// The number of presses.
    length: usize,
    /// For each kind of move: the length of its stretch, and for each place of a window the place
    /// from which it takes its press.
    patterns: Vec<(usize, [u8; WINDOW])>,
    /// Each press as its switch times 256 plus its distance. Entries past the end are zero, and so
    /// do not move the lizard.
    presses: [u32; SLOTS],
    /// The step on which the lizard stands before each press, and at the end.
    positions: [u32; SLOTS],
    /// The set of steps visited before each press.
    before: [u64; SLOTS],
    /// The set of steps on which each press and all later ones land.
    after: [u64; SLOTS],
    /// The bit of the step that each distance from step 0 leads to. A position plus the distances
    /// of one window stays below 1024.
    bits: [u64; 1024],
    /// The number of steps visited.
    visited: u32,
    /// The proposed move: its first press, its pattern, and the number of steps visited after it.
    proposal: (usize, [u8; WINDOW], u32),
}

impl SmallOrderWalk {
    pub fn suits(ring: &Ring, window: usize) -> bool {
        ring.steps <= 64 && window <= WINDOW
    }

    pub fn new(ring: &Ring, moves: &Moves, rng: &mut Rng) -> Self {
        let identity = std::array::from_fn(|place| place as u8);
        let pattern = |index| {
            let (shape, length) = moves.pattern(index);
            let mut sources: [u8; WINDOW] = identity;
            shape.apply(&mut sources[..length]);
            (length, sources)
        };
        let mut walk = Self {
            steps: ring.steps as u32,
            length: ring.presses(),
            patterns: (0..moves.patterns()).map(pattern).collect(),
            presses: [0; SLOTS],
            positions: [0; SLOTS],
            before: [ring.start_lit.into(); SLOTS],
            after: [0; SLOTS],
            bits: [0; 1024],
            visited: 0,
            proposal: (0, identity, 0),
        };
        for (bit, step) in walk.bits.iter_mut().zip((0..ring.steps).cycle()) {
            *bit = 1 << step;
        }
        for (slot, switch) in walk.presses.iter_mut().zip(random_order(ring, rng)) {
            *slot = switch << 8 | ring.switches[switch as usize].shift;
        }
        walk.refresh(0..walk.length);
        walk.visited = walk.before[walk.length].count_ones();
        walk
    }

    pub fn presses(&self) -> Vec<u32> {
        self.presses[..self.length].iter().map(|press| press >> 8).collect()
    }

    #[inline]
    pub fn propose(&mut self, rng: &mut Rng) -> i64 {
        let word = rng.word();
        let (length, sources) = self.patterns[scale(word as u32, self.patterns.len())];
        // The word is used as in `Moves::draw`. The remainders here and below change nothing, but
        // let the compiler drop the bounds checks.
        let start = scale((word >> 32) as u32, self.length - length + 1) % 64;
        // A whole window is replayed, however short the stretch. Its last landing does not move,
        // and so is taken from `after`.
        let mut visited = self.before[start] | self.after[start + WINDOW - 1];
        let mut distance = self.positions[start];
        for &source in &sources[..WINDOW - 1] {
            distance += self.presses[start + usize::from(source) % WINDOW] & 0xff;
            visited |= self.bits[distance as usize % 1024];
        }
        self.proposal = (start, sources, count_ones(visited));
        i64::from(self.visited) - i64::from(self.proposal.2)
    }

    #[inline]
    pub fn settle(&mut self, accepted: bool) {
        if accepted {
            let (start, sources, visited) = self.proposal;
            let start = start % 64;
            // `map` is not always inlined here, which costs a twentieth of the annealer's speed.
            let mut window = [0; WINDOW];
            for (press, source) in window.iter_mut().zip(sources) {
                *press = self.presses[start + usize::from(source) % WINDOW];
            }
            if window != self.presses[start..start + WINDOW] {
                self.presses[start..start + WINDOW].copy_from_slice(&window);
                self.visited = visited;
                self.refresh(start..start + WINDOW);
            }
        }
    }

    /// Updates `positions`, `before` and `after` when the presses in `changed` have moved.
    fn refresh(&mut self, changed: Range<usize>) {
        let mut step = self.positions[changed.start];
        for press in changed.clone() {
            step = advance(step, self.presses[press % SLOTS] & 0xff, self.steps);
            self.positions[(press + 1) % SLOTS] = step;
        }
        let mut visited = self.before[changed.start];
        for press in changed.start + 1..=self.length {
            visited |= 1 << (self.positions[press % SLOTS] % 64);
            self.before[press % SLOTS] = visited;
        }
        let end = changed.end.min(self.length);
        let mut visited = self.after[end];
        for press in (0..end).rev() {
            visited |= 1 << (self.positions[(press + 1) % SLOTS] % 64);
            self.after[press % SLOTS] = visited;
        }
    }
}
