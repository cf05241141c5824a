//! The search tree in which the backtracking solver colours a graph exactly. A node is a partial
//! colouring without clashes. By default the next vertex is chosen as in DSATUR (Brélaz, 1979): it
//! is the uncoloured ("open") vertex with the fewest colours still available.

use std::cmp::Reverse;

use super::Colouring;
use crate::{Branch, Kind, Param, Params, Tree};

/// The colour of an open vertex.
const UNSET: u32 = u32::MAX;
/// The number of vertices, those of highest degree, from which a clique is grown.
const CLIQUE_STARTS: usize = 50;

pub struct ColouringNode {
    colours: Vec<u32>,
    /// A row for each vertex, which counts its neighbours of each colour.
    counts: Vec<u32>,
    /// For each vertex, the number of different colours among its neighbours.
    saturation: Vec<u32>,
    /// For each vertex, the number of its neighbours that have no colour yet.
    open_neighbours: Vec<u32>,
    /// For each branch taken so far, the number of colours in use after it.
    colours_used: Vec<u32>,
    /// The vertices of a large clique. They are coloured first, as their colours must all differ.
    /// The list is empty without pruning, or with `branching = "first"`.
    clique: Vec<u32>,
    is_by_saturation: bool,
    /// Whether only one unused colour is tried, since the unused colours are interchangeable.
    breaks_symmetry: bool,
}

impl ColouringNode {
    fn next_vertex(&self) -> Option<u32> {
        if let Some(&vertex) = self.clique.get(self.colours_used.len()) {
            return Some(vertex);
        }
        let mut open = (0..self.colours.len()).filter(|&vertex| self.colours[vertex] == UNSET);
        // Among equally saturated vertices, the one with the most open neighbours comes first.
        let urgency =
            |&vertex: &usize| Reverse((self.saturation[vertex], self.open_neighbours[vertex]));
        let vertex = if self.is_by_saturation { open.min_by_key(urgency) } else { open.next() };
        vertex.map(|vertex| vertex as u32)
    }

    fn colours_in_use(&self) -> u32 {
        self.colours_used.last().copied().unwrap_or(0)
    }
}

impl Tree for Colouring {
    type Node = ColouringNode;

    fn tree_params() -> Vec<Param> {
        let help = "the next vertex: the one with the fewest colours left, or the first uncoloured";
        vec![
            Param::new("branching", Kind::Choice(&["saturation", "first"]), help)
                .default("saturation"),
            // `default_for` changes the default of one of the solver's parameters for this problem.
            Param::default_for("restart", 0),
        ]
    }

    fn root(&self, params: &Params, pruning: bool) -> ColouringNode {
        let is_by_saturation = params.text("branching") != Some("first");
        ColouringNode {
            colours: vec![UNSET; self.vertices()],
            counts: vec![0; self.vertices() * self.colour_count],
            saturation: vec![0; self.vertices()],
            open_neighbours: self.neighbours.iter().map(|list| list.len() as u32).collect(),
            colours_used: Vec::new(),
            clique: if is_by_saturation && pruning { self.large_clique() } else { Vec::new() },
            is_by_saturation,
            breaks_symmetry: pruning,
        }
    }

    /// Lists the colours that the next vertex can get, each as `vertex * colour_count + colour`. A
    /// branch's rank is its colour, so lower colours are preferred.
    fn branches(&self, node: &ColouringNode, _ranked: bool, out: &mut Vec<Branch>) {
        let Some(vertex) = node.next_vertex() else { return };
        let colour_count = self.colour_count as u32;
        let tried = if node.breaks_symmetry {
            colour_count.min(node.colours_in_use() + 1)
        } else {
            colour_count
        };
        let free =
            (0..tried).filter(|colour| node.counts[(vertex * colour_count + colour) as usize] == 0);
        out.extend(free.map(|colour| Branch::new(vertex * colour_count + colour, colour)));
    }

    fn descend(&self, node: &mut ColouringNode, choice: u32) {
        let (vertex, colour) =
            (choice / self.colour_count as u32, choice % self.colour_count as u32);
        node.colours[vertex as usize] = colour;
        node.colours_used.push(node.colours_in_use().max(colour + 1));
        for other in self.neighbours(vertex).iter().map(|&other| other as usize) {
            let count = &mut node.counts[other * self.colour_count + colour as usize];
            *count += 1;
            node.saturation[other] += u32::from(*count == 1);
            node.open_neighbours[other] -= 1;
        }
    }

    fn ascend(&self, node: &mut ColouringNode, choice: u32) {
        let (vertex, colour) =
            (choice / self.colour_count as u32, choice % self.colour_count as u32);
        node.colours[vertex as usize] = UNSET;
        node.colours_used.pop();
        for other in self.neighbours(vertex).iter().map(|&other| other as usize) {
            let count = &mut node.counts[other * self.colour_count + colour as usize];
            *count -= 1;
            node.saturation[other] -= u32::from(*count == 0);
            node.open_neighbours[other] += 1;
        }
    }

    fn is_solution(&self, node: &ColouringNode) -> bool {
        node.colours_used.len() == self.vertices()
    }

    /// Gives each open vertex in turn the colour that the fewest of its neighbours have.
    fn complete(&self, node: &ColouringNode) -> Vec<u32> {
        let mut colours = node.colours.clone();
        let mut counts = vec![0; self.colour_count];
        for vertex in (0..self.vertices()).filter(|&vertex| node.colours[vertex] == UNSET) {
            counts.fill(0);
            let others =
                self.neighbours(vertex as u32).iter().map(|&other| colours[other as usize]);
            others
                .filter(|&colour| colour != UNSET)
                .for_each(|colour| counts[colour as usize] += 1);
            colours[vertex] =
                (0..self.colour_count).min_by_key(|&colour| counts[colour]).unwrap_or(0) as u32;
        }
        colours
    }
}

impl Colouring {
    /// Grows several cliques greedily, by adding the vertex of highest degree, and returns the
    /// largest.
    fn large_clique(&self) -> Vec<u32> {
        let degree = |vertex: &u32| Reverse(self.neighbours(*vertex).len());
        let grow = |start: u32| {
            let (mut clique, mut common) = (vec![start], self.neighbours(start).to_vec());
            while let Some(next) = common.iter().copied().min_by_key(degree) {
                clique.push(next);
                // The lists of neighbours are sorted.
                common.retain(|vertex| self.neighbours(next).binary_search(vertex).is_ok());
            }
            clique
        };
        let mut starts: Vec<u32> = (0..self.vertices() as u32).collect();
        starts.sort_by_key(degree);
        starts.into_iter().take(CLIQUE_STARTS).map(grow).max_by_key(Vec::len).unwrap_or_default()
    }
}
