//! The operators of the genetic algorithm. A genome is a solution, and by default the GA is HEAD
//! (Moalic and Gondran, 2018).

use std::cmp::Reverse;

use super::super::lists::Lists;
use super::super::searches::improve_by_tabu;
use super::Colouring;
use crate::{Breeding, Kind, Param, Params, Rng, Trial};

const UNSET: u32 = u32::MAX;

impl Breeding for Colouring {
    type Gene = u32;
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

    /// The names of the colours mean nothing, so the classes that overlap most are matched first.
    fn likeness(&self, [first, second]: [&[u32]; 2]) -> f64 {
        let mut pairs: Vec<(&u32, &u32)> = first.iter().zip(second).collect();
        pairs.sort_unstable();
        let mut overlaps: Vec<_> = pairs.chunk_by(|a, b| a == b).collect();
        overlaps.sort_by_key(|overlap| Reverse(overlap.len()));
        let mut is_matched = [vec![false; self.colours], vec![false; self.colours]];
        let mut shared = 0;
        for overlap in overlaps {
            let (own, other) = (*overlap[0].0 as usize, *overlap[0].1 as usize);
            if !is_matched[0][own] && !is_matched[1][other] {
                (is_matched[0][own], is_matched[1][other]) = (true, true);
                shared += overlap.len();
            }
        }
        shared as f64 / first.len() as f64
    }
}

impl Colouring {
    /// Greedy partition crossover (Galinier and Hao, 1999): the parents take turns to give their
    /// largest class of vertices that the child lacks. What is left gets random colours.
    fn partition_greedily(&self, parents: [&[u32]; 2], child: &mut [u32], rng: &mut Rng) {
        let classes =
            parents.map(|own| Lists::group(self.colours, own.iter().copied().zip(0u32..)));
        let mut sizes =
            classes.each_ref().map(|own| own.iter().map(<[_]>::len).collect::<Vec<_>>());
        child.fill(UNSET);
        for colour in 0..self.colours {
            let side = colour % 2;
            // Where the search starts decides between classes of one size.
            let start = rng.below(self.colours);
            let turn = (start..self.colours).chain(0..start);
            let largest = turn.max_by_key(|&class| sizes[side][class]).unwrap_or(0);
            for vertex in classes[side].of(largest as u32).iter().map(|&own| own as usize) {
                if child[vertex] == UNSET {
                    child[vertex] = colour as u32;
                    sizes[0][parents[0][vertex] as usize] -= 1;
                    sizes[1][parents[1][vertex] as usize] -= 1;
                }
            }
        }
        for colour in child.iter_mut().filter(|colour| **colour == UNSET) {
            *colour = rng.below(self.colours) as u32;
        }
    }
}
