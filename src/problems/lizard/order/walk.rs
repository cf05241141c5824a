//! Local moves on an order. Rearranging a stretch moves only the landings inside it, because the
//! stretch still covers the same distance.

use std::ops::Range;

use super::random_order;
use crate::math::count_ones;
use crate::operators::sequence::{Moves, Shape};
use crate::problems::lizard::ring::{Ring, advance};
use crate::rng::{Rng, scale};

/// A walk on any ring: it counts the landings on each step.
pub struct Walk {
    steps: u32,
    shifts: Vec<u32>,
    moves: Moves,
    pub presses: Vec<u32>,
    /// Where the lizard stands before each press, and at the end.
    positions: Vec<u32>,
    landings: Vec<u32>,
    stretch: Range<usize>,
    shape: Shape,
    /// The landings inside the stretch, as proposed.
    proposed: Vec<u32>,
}

impl Walk {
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
            shape: Shape::Swap,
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

const WINDOW: usize = 8;
/// Room for 64 presses and a window that overhangs them; a power of two, so that a mask stands
/// in for the bounds check.
const SLOTS: usize = 128;

/// The same walk, draw for draw, for a ring of up to 64 steps and a window of up to 8. Sets of
/// steps are words, and a proposal has no branch.
pub struct SmallWalk {
    steps: u32,
    length: usize,
    /// For each pattern: the length of its stretch, and where each place of a window comes from.
    patterns: Vec<(usize, [u8; WINDOW])>,
    /// Each press as its switch times 256 plus its shift. Those past the end do not move.
    presses: [u32; SLOTS],
    positions: [u32; SLOTS],
    /// The steps visited before, and from, each press.
    before: [u64; SLOTS],
    after: [u64; SLOTS],
    /// The bit of the step that a distance leads to.
    bits: [u64; 1024],
    visited: u32,
    proposal: (usize, [u8; WINDOW], u32),
}

impl SmallWalk {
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
        let start = scale((word >> 32) as u32, self.length - length + 1) % 64;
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

    /// Brings positions and sets up to date after the presses in `changed` moved.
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
