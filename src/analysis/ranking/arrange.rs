//! Puts cells in an order that respects all leads, and otherwise follows their estimates. This is a
//! topological sort that can break cycles.
//!
//! A *cell* is one configuration of a solver on one problem, and is given by its index in the
//! problem. A cell *leads* another if there is clear evidence that it is better. A *grade* is the
//! position of an estimate among the distinct ones, so equal estimates share a grade.

use std::collections::{BinaryHeap, HashMap, HashSet};

use super::leads::ClearLead;

/// The order of a problem's cells on one metric.
pub struct CellRanking {
    /// The cells from best to worst.
    pub order: Vec<usize>,
    /// For each cell, how many steps it is below the first. Cells that tie share a step, and a cell
    /// without values has `None`.
    pub steps: Vec<Option<usize>>,
    /// The cycles of cells in which each leads the next, and the last leads the first. The order
    /// goes against the weakest lead of each cycle.
    pub cycles: Vec<Vec<usize>>,
}

/// The leads that still constrain the order. Here a cell goes by its position among the estimates,
/// the best first, and not by its index in the problem.
struct LeadGraph<'a> {
    /// For each cell, the cells that it leads, each with the lead.
    led_cells: Vec<Vec<(usize, &'a ClearLead)>>,
    /// For each cell, how many of the cells that it leads are not placed yet.
    open_counts: Vec<usize>,
    /// For each cell, the cells that lead it.
    leaders_of: Vec<Vec<usize>>,
    is_placed: Vec<bool>,
    /// The cells that lead nobody who is left, the worst estimate on top.
    free: BinaryHeap<usize>,
}

/// Ranks the cells, which `by_estimates` lists with the best estimate first. It fills the order
/// from the bottom, always with the worst estimate that leads nobody who is left. A cell thus rises
/// just above the best one that it leads.
pub fn arrange(
    by_estimates: &[usize],
    grades: &[Option<usize>],
    leads: &[ClearLead],
) -> CellRanking {
    let mut graph = LeadGraph::new(by_estimates, leads);
    let (mut order, mut cycles) = (Vec::new(), Vec::new());
    while order.len() < by_estimates.len() {
        match graph.free.pop() {
            Some(position) => {
                graph.mark_placed(position);
                order.push(by_estimates[position]);
            }
            None => {
                let cycle = graph.break_cycle();
                cycles.push(cycle.into_iter().map(|position| by_estimates[position]).collect());
            }
        }
    }
    order.reverse();
    CellRanking { steps: steps(&order, grades, leads), order, cycles }
}

impl<'a> LeadGraph<'a> {
    fn new(by_estimates: &[usize], leads: &'a [ClearLead]) -> Self {
        let count = by_estimates.len();
        let mut positions = vec![0; count];
        by_estimates.iter().enumerate().for_each(|(position, &cell)| positions[cell] = position);
        let (mut led_cells, mut leaders_of) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for lead in leads {
            led_cells[positions[lead.ahead]].push((positions[lead.behind], lead));
            leaders_of[positions[lead.behind]].push(positions[lead.ahead]);
        }
        let open_counts: Vec<usize> = led_cells.iter().map(Vec::len).collect();
        let free = (0..count).filter(|&position| open_counts[position] == 0).collect();
        Self { led_cells, open_counts, leaders_of, is_placed: vec![false; count], free }
    }

    fn mark_placed(&mut self, cell: usize) {
        self.is_placed[cell] = true;
        for ahead in std::mem::take(&mut self.leaders_of[cell]) {
            self.release(ahead);
        }
    }

    /// Notes that one lead of `ahead` no longer constrains the order.
    fn release(&mut self, ahead: usize) {
        self.open_counts[ahead] -= 1;
        if self.open_counts[ahead] == 0 {
            self.free.push(ahead);
        }
    }

    /// Finds a cycle, drops its weakest lead, and returns its cells. Every cell that is left leads
    /// another, so following the strongest leads must come back to a cell on the way.
    fn break_cycle(&mut self) -> Vec<usize> {
        const LEADS_ANOTHER: &str = "a cell that is neither placed nor free leads one that is left";
        let mut cell = self.is_placed.iter().rposition(|&placed| !placed).expect("a cell is left");
        // Each cell on the way, and which of its leads was followed.
        let (mut path, mut visited): (Vec<(usize, usize)>, _) = (Vec::new(), HashMap::new());
        while !visited.contains_key(&cell) {
            visited.insert(cell, path.len());
            let open =
                self.led_cells[cell].iter().enumerate().filter(|edge| !self.is_placed[edge.1.0]);
            let strongest = open
                .min_by(|(_, a), (_, b)| a.1.evidence.stronger(b.1.evidence).then(a.0.cmp(&b.0)));
            let (followed, &(behind, _)) = strongest.expect(LEADS_ANOTHER);
            path.push((cell, followed));
            cell = behind;
        }
        let cycle = &path[visited[&cell]..];
        let evidence =
            |&(cell, followed): &(usize, usize)| self.led_cells[cell][followed].1.evidence;
        // `stronger` orders the stronger evidence first, so the maximum is the weakest.
        let weakest =
            cycle.iter().max_by(|a, b| evidence(a).stronger(evidence(b)).then(a.0.cmp(&b.0)));
        let &(ahead, followed) = weakest.expect("a circle has a lead");
        let (behind, _) = self.led_cells[ahead].remove(followed);
        let entry = self.leaders_of[behind].iter().position(|&cell| cell == ahead);
        self.leaders_of[behind].remove(entry.expect("each lead is listed at both ends"));
        self.release(ahead);
        cycle.iter().map(|step| step.0).collect()
    }
}

/// Returns the step of each cell. Neighbours tie if their estimates do and neither leads the other.
fn steps(order: &[usize], grades: &[Option<usize>], leads: &[ClearLead]) -> Vec<Option<usize>> {
    let mut leaders_among_equals: HashMap<usize, Vec<usize>> = HashMap::new();
    for lead in leads.iter().filter(|lead| grades[lead.ahead] == grades[lead.behind]) {
        leaders_among_equals.entry(lead.behind).or_default().push(lead.ahead);
    }
    let mut steps = vec![None; order.len()];
    let (mut step, mut grade, mut on_step) = (0, grades[order[0]], HashSet::new());
    for &cell in order {
        let mut leaders = leaders_among_equals.get(&cell).into_iter().flatten();
        if grades[cell] != grade || leaders.any(|leader| on_step.contains(leader)) {
            (step, grade, on_step) = (step + 1, grades[cell], HashSet::new());
        }
        on_step.insert(cell);
        steps[cell] = grade.map(|_| step);
    }
    steps
}
