//! Generates random graphs for the colouring problem. In a `uniform` graph, each possible edge is
//! present with the probability `density`. A `planted` graph also hides a solution: its vertices
//! are split evenly into one class for each colour, and no edge lies inside a class.

use super::Colouring;
use crate::{Params, Rng, permutation};

/// The values of the parameter `generate`.
pub const NAMES: &[&str] = &["uniform", "planted"];
/// The most vertices in a generated graph or a binary file, both of which take time for every pair
/// of vertices.
pub const LARGEST: i64 = 20_000;

pub fn instance(
    params: &Params,
    vertices: usize,
    colours: usize,
    rng: &mut Rng,
) -> Result<Colouring, String> {
    let density = params.number("density").unwrap_or(0.0);
    let is_planted = params.text("generate") == Some("planted");
    // Dealing out the shuffled vertices in turn gives classes of nearly equal size.
    let ranks = permutation::random(vertices, rng);
    let class = |vertex: u32| ranks[vertex as usize] as usize % colours;
    let mut edges = Vec::new();
    for low in 0..vertices as u32 {
        for high in low + 1..vertices as u32 {
            if rng.unit() < density && !(is_planted && class(low) == class(high)) {
                edges.push([low, high]);
            }
        }
    }
    let mut graph = Colouring::new(vertices, &edges, colours)?;
    if is_planted {
        graph.is_known_solvable = true.into();
    }
    Ok(graph)
}
