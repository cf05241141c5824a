//! The search tree of backtracking on the order encoding of the lizard puzzle.
//!
//! In the lizard puzzle, a lizard moves around a ring of steps. Each press of a switch moves it a
//! fixed distance, each switch has a fixed number of uses, and a solution lands on every step
//! exactly once. A node of the tree is a prefix of presses that lands on no step twice, and a
//! branch is the switch to press next.

use crate::model::Branch;
use crate::problems::lizard::ring::{Ring, advance};

/// Looking ahead takes time quadratic in the number of switches, so it is only done up to this
/// many.
const LOOKAHEAD_SWITCHES: usize = 32;

/// A prefix of presses, which is changed in place.
pub struct PrefixNode {
    steps: u32,
    /// The counter-clockwise distance of each switch.
    shifts: Vec<u32>,
    /// The uses that each switch has left.
    remaining: Vec<u32>,
    visited: Vec<bool>,
    presses: Vec<u32>,
    /// The number of presses in a full solution.
    length: usize,
    /// The step on which the lizard stands.
    position: u32,
    /// The step on which every full order ends, so that only the last press may land on it. `None`
    /// without pruning.
    last_step: Option<u32>,
    /// Whether pruning has shown at the root that there is no solution.
    hopeless: bool,
}

impl PrefixNode {
    pub fn root(ring: &Ring, pruning: bool) -> Self {
        let mut visited = vec![false; ring.steps];
        visited[0] = ring.start_lit;
        Self {
            steps: ring.steps as u32,
            shifts: ring.shifts(),
            remaining: ring.uses(),
            visited,
            presses: Vec::new(),
            length: ring.presses(),
            position: 0,
            last_step: pruning.then(|| ring.last_step()),
            hopeless: pruning && ring.obstruction().is_some(),
        }
    }

    /// Appends the switches that may be pressed next. With pruning, if the next press is the last
    /// chance to reach some step, only presses that land there are kept. If `ranked`, each branch
    /// gets a `freedom` to be sorted by.
    pub fn branches(&self, ranked: bool, out: &mut Vec<Branch>) {
        if self.hopeless {
            return;
        }
        let lookahead = self.shifts.len() <= LOOKAHEAD_SWITCHES;
        let final_press = self.presses.len() + 1 == self.length;
        let first_branch = out.len();
        let mut stranded = None;
        for (choice, step) in self.exits(self.position) {
            if Some(step) == self.last_step && !final_press {
                continue;
            }
            if self.last_step.is_some() && lookahead && !self.has_other_entrance(step) {
                // Only the next press can still reach this step. With two such steps, one of them
                // must be missed, so there are no branches.
                if stranded.replace(step).is_some_and(|other| other != step) {
                    return out.truncate(first_branch);
                }
            }
            let freedom = if ranked && lookahead { self.freedom(choice, step) } else { 0 };
            out.push(Branch { choice, freedom });
        }
        if let Some(step) = stranded {
            let lands = |branch: &Branch| self.landing(self.position, branch.choice) == step;
            let forced: Vec<Branch> = out.drain(first_branch..).filter(lands).collect();
            out.extend(forced);
        }
    }

    #[inline]
    fn landing(&self, from: u32, switch: u32) -> u32 {
        advance(from, self.shifts[switch as usize], self.steps)
    }

    /// Yields each switch that has uses left and leads from `from` to an unvisited step, together
    /// with that step.
    #[inline]
    fn exits(&self, from: u32) -> impl Iterator<Item = (u32, u32)> {
        (0..self.shifts.len() as u32)
            .filter(|&switch| self.remaining[switch as usize] > 0)
            .map(move |switch| (switch, self.landing(from, switch)))
            .filter(|&(_, step)| !self.visited[step as usize])
    }

    /// Yields the unvisited steps from which a later press could land on `step`, once for each
    /// switch.
    fn entrances(&self, step: u32) -> impl Iterator<Item = u32> {
        let live = self.shifts.iter().zip(&self.remaining).filter(|(_, uses)| **uses > 0);
        live.map(move |(&shift, _)| advance(step, self.steps - shift, self.steps))
            .filter(|&source| !self.visited[source as usize] && Some(source) != self.last_step)
    }

    fn has_other_entrance(&self, step: u32) -> bool {
        self.entrances(step).next().is_some()
    }

    /// Ranks a branch, with lower values to be tried first. As in Warnsdorff's rule, a step with
    /// few other entrances comes early. So does a switch with many uses left.
    fn freedom(&self, switch: u32, step: u32) -> u32 {
        let presses_left = (self.length - self.presses.len()) as u32;
        // This is the switch's share of the presses that are left, in eighths.
        let share = 8 * self.remaining[switch as usize] / presses_left;
        self.entrances(step).count() as u32 + 8 - share
    }

    #[inline]
    pub fn descend(&mut self, switch: u32) {
        self.position = self.landing(self.position, switch);
        self.visited[self.position as usize] = true;
        self.remaining[switch as usize] -= 1;
        self.presses.push(switch);
    }

    #[inline]
    pub fn ascend(&mut self, switch: u32) {
        self.presses.pop();
        self.remaining[switch as usize] += 1;
        self.visited[self.position as usize] = false;
        self.position =
            advance(self.position, self.steps - self.shifts[switch as usize], self.steps);
    }

    pub fn is_solution(&self) -> bool {
        self.presses.len() == self.length
    }

    /// Returns the prefix followed by all unused presses.
    pub fn complete(&self) -> Vec<u32> {
        Ring::completed(&self.presses, &self.remaining)
    }
}
