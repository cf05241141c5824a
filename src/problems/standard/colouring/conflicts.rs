//! A colouring together with what each change of one vertex would do.

use super::super::pool::Pool;
use super::Colouring;

pub struct Conflicts {
    pub colours: Vec<u32>,
    pub cost: i64,
    /// The vertices with a neighbour of their own colour.
    pub clashing: Pool,
    /// For each vertex, its neighbours of each colour.
    counts: Vec<i32>,
    width: usize,
}

impl Conflicts {
    pub fn new(graph: &Colouring, colours: Vec<u32>) -> Self {
        let width = graph.colours;
        let mut counts = vec![0; graph.vertices() * width];
        let (mut clashing, mut ends) = (Pool::new(graph.vertices()), 0);
        for (vertex, row) in (0..).zip(counts.chunks_exact_mut(width)) {
            graph
                .neighbours(vertex)
                .iter()
                .for_each(|&own| row[colours[own as usize] as usize] += 1);
            let clashes = row[colours[vertex as usize] as usize];
            ends += i64::from(clashes);
            if clashes > 0 {
                clashing.insert(vertex);
            }
        }
        Self { colours, cost: ends / 2, clashing, counts, width }
    }

    /// The neighbours of each colour that a vertex has.
    #[inline]
    pub fn around(&self, vertex: u32) -> &[i32] {
        &self.counts[vertex as usize * self.width..][..self.width]
    }

    #[inline]
    pub fn delta(&self, vertex: u32, colour: u32) -> i64 {
        let around = self.around(vertex);
        (around[colour as usize] - around[self.colours[vertex as usize] as usize]).into()
    }

    #[inline]
    pub fn recolour(&mut self, graph: &Colouring, vertex: u32, new: u32) {
        let old = self.colours[vertex as usize];
        if old == new {
            return;
        }
        self.cost += self.delta(vertex, new);
        match [old, new].map(|colour| self.around(vertex)[colour as usize] > 0) {
            [true, false] => self.clashing.remove(vertex),
            [false, true] => self.clashing.insert(vertex),
            _ => {}
        }
        self.colours[vertex as usize] = new;
        for &other in graph.neighbours(vertex) {
            let row = &mut self.counts[other as usize * self.width..][..self.width];
            row[old as usize] -= 1;
            row[new as usize] += 1;
            let colour = self.colours[other as usize];
            if colour == old && row[old as usize] == 0 {
                self.clashing.remove(other);
            } else if colour == new && row[new as usize] == 1 {
                self.clashing.insert(other);
            }
        }
    }
}
