//! Prefixes of presses that land on no step twice.

use crate::model::Branch;
use crate::problems::lizard::ring::{Ring, advance};

/// Looking ahead costs the square of the number of switches, so it stops at this many.
const LOOKAHEAD_SWITCHES: usize = 32;

pub struct Node {
    steps: u32,
    shifts: Vec<u32>,
    remaining: Vec<u32>,
    visited: Vec<bool>,
    presses: Vec<u32>,
    length: usize,
    position: u32,
    /// Under pruning: the step that only the last press may land on.
    last_step: Option<u32>,
    hopeless: bool,
}

impl Node {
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

    pub fn branches(&self, ranked: bool, out: &mut Vec<Branch>) {
        if self.hopeless {
            return;
        }
        let lookahead = self.shifts.len() <= LOOKAHEAD_SWITCHES;
        let final_press = self.presses.len() + 1 == self.length;
        let first = out.len();
        let mut stranded = None;
        for (choice, step) in self.exits(self.position) {
            if Some(step) == self.last_step && !final_press {
                continue;
            }
            if self.last_step.is_some() && lookahead && !self.has_other_entrance(step) {
                // Only this press can still reach the step; two such steps are one too many.
                if stranded.replace(step).is_some_and(|other| other != step) {
                    return out.truncate(first);
                }
            }
            let freedom = if ranked && lookahead { self.freedom(choice, step) } else { 0 };
            out.push(Branch { choice, freedom });
        }
        if let Some(step) = stranded {
            let lands = |branch: &Branch| self.landing(self.position, branch.choice) == step;
            let forced: Vec<Branch> = out.drain(first..).filter(lands).collect();
            out.extend(forced);
        }
    }

    #[inline]
    fn landing(&self, from: u32, switch: u32) -> u32 {
        advance(from, self.shifts[switch as usize], self.steps)
    }

    /// The switches that are left and lead from `from` to a dark step, with that step.
    #[inline]
    fn exits(&self, from: u32) -> impl Iterator<Item = (u32, u32)> {
        (0..self.shifts.len() as u32)
            .filter(|&switch| self.remaining[switch as usize] > 0)
            .map(move |switch| (switch, self.landing(from, switch)))
            .filter(|&(_, step)| !self.visited[step as usize])
    }

    /// The ways in which a later press could land on `step`.
    fn entrances(&self, step: u32) -> impl Iterator<Item = u32> {
        let live = self.shifts.iter().zip(&self.remaining).filter(|(_, uses)| **uses > 0);
        live.map(move |(&shift, _)| advance(step, self.steps - shift, self.steps))
            .filter(|&source| !self.visited[source as usize] && Some(source) != self.last_step)
    }

    fn has_other_entrance(&self, step: u32) -> bool {
        self.entrances(step).next().is_some()
    }

    /// After Warnsdorff: a step with few other ways in is urgent, and so is a switch with many
    /// uses left.
    fn freedom(&self, switch: u32, step: u32) -> u32 {
        let presses_left = (self.length - self.presses.len()) as u32;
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

    pub fn complete(&self) -> Vec<u32> {
        Ring::completed(&self.presses, &self.remaining)
    }
}
