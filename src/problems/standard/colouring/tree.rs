//! Exact colouring by DSATUR (Brélaz, 1979): next comes the vertex with the fewest colours left.

use std::cmp::Reverse;

use super::Colouring;
use crate::{Branch, Kind, Param, Params, Tree};

const UNSET: u32 = u32::MAX;
/// The vertices from which a clique is grown.
const CLIQUE_STARTS: usize = 50;

pub struct Node {
    colours: Vec<u32>,
    /// For each vertex: its neighbours of each colour, how many colours they have, and how many of
    /// them have none.
    counts: Vec<u32>,
    saturation: Vec<u32>,
    open_neighbours: Vec<u32>,
    /// For each step so far, the number of colours in use after it.
    steps: Vec<u32>,
    /// These come first, as their colours must all differ.
    clique: Vec<u32>,
    is_by_saturation: bool,
    /// Colours that no vertex has yet are alike, so only one of them is tried.
    breaks_symmetry: bool,
}

impl Node {
    fn next_vertex(&self) -> Option<u32> {
        if let Some(&vertex) = self.clique.get(self.steps.len()) {
            return Some(vertex);
        }
        let mut open = (0..self.colours.len()).filter(|&vertex| self.colours[vertex] == UNSET);
        let urgency = |&own: &usize| Reverse((self.saturation[own], self.open_neighbours[own]));
        let vertex = if self.is_by_saturation { open.min_by_key(urgency) } else { open.next() };
        vertex.map(|vertex| vertex as u32)
    }

    fn colours_in_use(&self) -> u32 {
        self.steps.last().copied().unwrap_or(0)
    }
}

impl Tree for Colouring {
    type Node = Node;

    fn tree_params() -> Vec<Param> {
        let help = "the next vertex: that with the fewest colours left, or the first one open";
        vec![
            Param::new("branching", Kind::Choice(&["saturation", "first"]), help)
                .default("saturation"),
            Param::default_for("restart", 0),
        ]
    }

    fn root(&self, params: &Params, pruning: bool) -> Node {
        let is_by_saturation = params.text("branching") != Some("first");
        Node {
            colours: vec![UNSET; self.vertices()],
            counts: vec![0; self.vertices() * self.colours],
            saturation: vec![0; self.vertices()],
            open_neighbours: self.neighbours.iter().map(|own| own.len() as u32).collect(),
            steps: Vec::new(),
            clique: if is_by_saturation && pruning { self.large_clique() } else { Vec::new() },
            is_by_saturation,
            breaks_symmetry: pruning,
        }
    }

    /// A choice is a vertex with a colour.
    fn branches(&self, node: &Node, _ranked: bool, out: &mut Vec<Branch>) {
        let Some(vertex) = node.next_vertex() else { return };
        let all = self.colours as u32;
        let tried = if node.breaks_symmetry { all.min(node.colours_in_use() + 1) } else { all };
        let free = (0..tried).filter(|colour| node.counts[(vertex * all + colour) as usize] == 0);
        out.extend(free.map(|colour| Branch::new(vertex * all + colour, colour)));
    }

    fn descend(&self, node: &mut Node, choice: u32) {
        let (vertex, colour) = (choice / self.colours as u32, choice % self.colours as u32);
        node.colours[vertex as usize] = colour;
        node.steps.push(node.colours_in_use().max(colour + 1));
        for other in self.neighbours(vertex).iter().map(|&own| own as usize) {
            let count = &mut node.counts[other * self.colours + colour as usize];
            *count += 1;
            node.saturation[other] += u32::from(*count == 1);
            node.open_neighbours[other] -= 1;
        }
    }

    fn ascend(&self, node: &mut Node, choice: u32) {
        let (vertex, colour) = (choice / self.colours as u32, choice % self.colours as u32);
        node.colours[vertex as usize] = UNSET;
        node.steps.pop();
        for other in self.neighbours(vertex).iter().map(|&own| own as usize) {
            let count = &mut node.counts[other * self.colours + colour as usize];
            *count -= 1;
            node.saturation[other] -= u32::from(*count == 0);
            node.open_neighbours[other] += 1;
        }
    }

    fn is_solution(&self, node: &Node) -> bool {
        node.steps.len() == self.vertices()
    }

    /// Each open vertex in turn gets the colour that the fewest of its neighbours have.
    fn complete(&self, node: &Node) -> Vec<u32> {
        let mut colours = node.colours.clone();
        let mut around = vec![0; self.colours];
        for vertex in (0..self.vertices()).filter(|&vertex| node.colours[vertex] == UNSET) {
            around.fill(0);
            let others = self.neighbours(vertex as u32).iter().map(|&own| colours[own as usize]);
            others.filter(|&own| own != UNSET).for_each(|own| around[own as usize] += 1);
            colours[vertex] = (0..self.colours).min_by_key(|&own| around[own]).unwrap_or(0) as u32;
        }
        colours
    }
}

impl Colouring {
    /// The largest of some cliques that are grown greedily, by degree.
    fn large_clique(&self) -> Vec<u32> {
        let degree = |vertex: &u32| Reverse(self.neighbours(*vertex).len());
        let grow = |start: u32| {
            let (mut clique, mut common) = (vec![start], self.neighbours(start).to_vec());
            while let Some(next) = common.iter().copied().min_by_key(degree) {
                clique.push(next);
                common.retain(|own| self.neighbours(next).binary_search(own).is_ok());
            }
            clique
        };
        let mut starts: Vec<u32> = (0..self.vertices() as u32).collect();
        starts.sort_by_key(degree);
        starts.into_iter().take(CLIQUE_STARTS).map(grow).max_by_key(Vec::len).unwrap_or_default()
    }
}
