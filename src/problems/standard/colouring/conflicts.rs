//! A colouring with incremental counts, for annealing and tabu search. It gives the change in cost
//! from recolouring one vertex in constant time. The cost is the number of *clashes*: edges whose
//! two ends have the same colour.

use super::super::sparse_set::SparseSet;
use super::Colouring;

pub struct Conflicts {
    /// The colour of each vertex.
    pub colours: Vec<u32>,
    pub cost: i64,
    /// The vertices that have the same colour as some neighbour.
    pub clashing: SparseSet,
    /// A row for each vertex, which counts its neighbours of each colour.
    counts: Vec<i32>,
    /// The length of a row of `counts`, which is the number of colours.
    colour_count: usize,
}

impl Conflicts {
    pub fn new(graph: &Colouring, colours: Vec<u32>) -> Self {
        let colour_count = graph.colour_count;
        let mut counts = vec![0; graph.vertices() * colour_count];
        let (mut clashing, mut ends) = (SparseSet::new(graph.vertices()), 0);
        for (vertex, row) in (0..).zip(counts.chunks_exact_mut(colour_count)) {
            graph
                .neighbours(vertex)
                .iter()
                .for_each(|&other| row[colours[other as usize] as usize] += 1);
            let clashes = row[colours[vertex as usize] as usize];
            ends += i64::from(clashes);
            if clashes > 0 {
                clashing.insert(vertex);
            }
        }
        // Each clash was counted at both of its ends.
        Self { colours, cost: ends / 2, clashing, counts, colour_count }
    }

    /// Returns how many neighbours of `vertex` have each colour.
    #[inline]
    pub fn neighbour_counts(&self, vertex: u32) -> &[i32] {
        &self.counts[vertex as usize * self.colour_count..][..self.colour_count]
    }

    /// Returns the change in cost if `vertex` were given `colour`.
    #[inline]
    pub fn delta(&self, vertex: u32, colour: u32) -> i64 {
        let neighbour_counts = self.neighbour_counts(vertex);
        (neighbour_counts[colour as usize]
            - neighbour_counts[self.colours[vertex as usize] as usize])
            .into()
    }

    /// Gives `vertex` the colour `new`, and updates the cost, the counts and the clashing vertices.
    #[inline]
    pub fn recolour(&mut self, graph: &Colouring, vertex: u32, new: u32) {
        let old = self.colours[vertex as usize];
        if old == new {
            return;
        }
        self.cost += self.delta(vertex, new);
        // The pair says whether the vertex clashes before and after the change.
        match [old, new].map(|colour| self.neighbour_counts(vertex)[colour as usize] > 0) {
            [true, false] => self.clashing.remove(vertex),
            [false, true] => self.clashing.insert(vertex),
            _ => {}
        }
        self.colours[vertex as usize] = new;
        for &other in graph.neighbours(vertex) {
            let row = &mut self.counts[other as usize * self.colour_count..][..self.colour_count];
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
