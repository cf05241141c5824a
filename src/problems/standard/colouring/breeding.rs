//! The operators of the genetic algorithm for graph colouring. A genome lists the colour of each
//! vertex. With the default parameters, the algorithm is HEAD (Moalic and Gondran, 2018): two
//! parents, greedy partition crossover, and tabu search on each child.

use std::cmp::Reverse;

use super::super::lists::Lists;
use super::super::searches::improve_by_tabu;
use super::Colouring;
use crate::{Breeding, Kind, Param, Params, Rng, Trial};

/// Marks a vertex of the child that has no colour yet.
const UNSET: u32 = u32::MAX;

impl Breeding for Colouring {
    type Gene = u32;
    /// The operators need no state but the solver's parameters.
    type Breeder = Params;

    fn breeding_params() -> Vec<Param> {
        let crossovers = Kind::Choice(&["greedy-partition", "uniform"]);
        vec![
            Param::new(
                "crossover",
                crossovers,
                "whole colour classes, or a parent for each vertex",
            )
            .default("greedy-partition"),
            Param::new("local_search", Kind::Choice(&["tabu", "none"]), "what improves each child")
                .default("tabu"),
            Param::new(
                "depth",
                Kind::Float(0.0, 1e6),
                "tabu iterations in a child, for each vertex",
            )
            .default(16.0)
            .when("local_search", &["tabu"]),
            // `default_for` changes the default of one of the solver's parameters for this problem.
            Param::default_for("replacement", "duet").when("local_search", &["tabu"]),
        ]
    }

    fn genome_length(&self) -> usize {
        self.vertices()
    }

    fn breeder(&self, params: &Params) -> Params {
        params.clone()
    }

    fn genome(&self, _: &mut Params, rng: &mut Rng) -> Vec<u32> {
        self.random_colours(rng)
    }

    fn cross(&self, params: &mut Params, parents: [&[u32]; 2], child: &mut [u32], rng: &mut Rng) {
        if params.text("crossover") == Some("uniform") {
            (0..).zip(child).for_each(|(vertex, colour)| *colour = parents[rng.below(2)][vertex]);
        } else {
            self.partition_greedily(parents, child, rng);
        }
    }

    fn mutate(&self, _: &mut Params, genome: &mut [u32], rng: &mut Rng) {
        let vertex = rng.below(genome.len());
        genome[vertex] = self.another_colour(genome[vertex], rng);
    }

    fn decode(&self, _: &mut Params, genome: &[u32]) -> Vec<u32> {
        genome.to_vec()
    }

    fn fitness(&self, _: &mut Params, genome: &[u32]) -> i64 {
        self.clashes(genome)
    }

    fn improve(
        &self,
        params: &mut Params,
        genome: &mut [u32],
        trial: &mut Trial<'_, Self>,
    ) -> Option<i64> {
        improve_by_tabu(self, params, genome, trial)
    }

    /// Returns the share of vertices on which two colourings agree, up to a renaming of the
    /// colours. The colour classes of the two are matched greedily, the largest overlap first.
    fn likeness(&self, [first, second]: [&[u32]; 2]) -> f64 {
        let mut pairs: Vec<(&u32, &u32)> = first.iter().zip(second).collect();
        pairs.sort_unstable();
        // After sorting, each run of equal pairs is the overlap of one class of each colouring.
        let mut overlaps: Vec<_> = pairs.chunk_by(|a, b| a == b).collect();
        overlaps.sort_by_key(|overlap| Reverse(overlap.len()));
        let mut is_matched = [vec![false; self.colour_count], vec![false; self.colour_count]];
        let mut shared = 0;
        for overlap in overlaps {
            let (in_first, in_second) = (*overlap[0].0 as usize, *overlap[0].1 as usize);
            if !is_matched[0][in_first] && !is_matched[1][in_second] {
                (is_matched[0][in_first], is_matched[1][in_second]) = (true, true);
                shared += overlap.len();
            }
        }
        shared as f64 / first.len() as f64
    }
}

impl Colouring {
    /// Fills `child` by greedy partition crossover (Galinier and Hao, 1999). The parents take turns
    /// to pass on the colour class with the most vertices that the child has not coloured yet. The
    /// vertices that remain get random colours.
    fn partition_greedily(&self, parents: [&[u32]; 2], child: &mut [u32], rng: &mut Rng) {
        let classes = parents
            .map(|parent| Lists::group(self.colour_count, parent.iter().copied().zip(0u32..)));
        // For each parent and class, the number of its vertices that the child has not coloured.
        let mut sizes =
            classes.each_ref().map(|lists| lists.iter().map(<[_]>::len).collect::<Vec<_>>());
        child.fill(UNSET);
        for colour in 0..self.colour_count {
            let side = colour % 2;
            // A random starting point breaks ties between classes of equal size.
            let start = rng.below(self.colour_count);
            let rotated_classes = (start..self.colour_count).chain(0..start);
            let largest = rotated_classes.max_by_key(|&class| sizes[side][class]).unwrap_or(0);
            for vertex in classes[side].of(largest as u32).iter().map(|&vertex| vertex as usize) {
                if child[vertex] == UNSET {
                    child[vertex] = colour as u32;
                    sizes[0][parents[0][vertex] as usize] -= 1;
                    sizes[1][parents[1][vertex] as usize] -= 1;
                }
            }
        }
        for colour in child.iter_mut().filter(|colour| **colour == UNSET) {
            *colour = rng.below(self.colour_count) as u32;
        }
    }
}
