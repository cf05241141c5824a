//! A lizard puzzle of up to 64 steps with the start unlit, and plain backtracking on it.

#[derive(Clone, Debug)]
pub struct Ring {
    pub steps: u32,
    pub shifts: Vec<u32>,
    pub uses: Vec<u32>,
}

impl Ring {
    pub fn parse(steps: &str, left: &str, right: &str) -> Self {
        let mut ring = Self { steps: steps.parse().unwrap(), shifts: Vec::new(), uses: Vec::new() };
        for (side, clockwise) in [(left, false), (right, true)] {
            for (step, uses) in side.split(' ').filter_map(|word| word.split_once('x')) {
                let step: u32 = step.parse().unwrap();
                ring.shifts.push(if clockwise { ring.steps - step } else { step });
                ring.uses.push(uses.parse().unwrap());
            }
        }
        ring
    }

    pub fn presses(&self) -> Vec<u8> {
        (0..).zip(&self.uses).flat_map(|(switch, &uses)| vec![switch; uses as usize]).collect()
    }

    fn advance(&self, step: u32, switch: usize) -> u32 {
        let sum = step + self.shifts[switch];
        if sum >= self.steps { sum - self.steps } else { sum }
    }

    pub fn cost(&self, presses: &[u8]) -> u32 {
        let (mut step, mut visited) = (0, 0u64);
        for &switch in presses {
            step = self.advance(step, switch.into());
            visited |= 1 << step;
        }
        self.steps - visited.count_ones()
    }

    /// Counts the solutions of a ring with six switches.
    pub fn count(self) -> u64 {
        let (shifts, mut uses) = (self.shifts.try_into().unwrap(), self.uses.try_into().unwrap());
        count_from(self.steps, &shifts, &mut uses, 0, 0)
    }
}

fn count_from(steps: u32, shifts: &[u32; 6], uses: &mut [u32; 6], step: u32, visited: u64) -> u64 {
    if visited == u64::MAX >> (64 - steps) {
        return 1;
    }
    let mut solutions = 0;
    for switch in 0..6 {
        let sum = step + shifts[switch];
        let next = if sum >= steps { sum - steps } else { sum };
        if uses[switch] > 0 && visited >> next & 1 == 0 {
            uses[switch] -= 1;
            solutions += count_from(steps, shifts, uses, next, visited | 1 << next);
            uses[switch] += 1;
        }
    }
    solutions
}
