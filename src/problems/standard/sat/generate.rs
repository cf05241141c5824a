//! Generates random k-SAT formulas, whose clauses all have `width` literals. A `uniform` formula
//! takes every clause that is drawn. A `planted` one takes only the clauses that a hidden
//! assignment satisfies, so it always has a solution.

use super::{Literal, Sat, holds};
use crate::{Invalid, Kind, Param, Params, Rng};

/// The values of the parameter `generate`.
pub const NAMES: &[&str] = &["uniform", "planted"];

/// Declares the generator's parameters. With an empty list, `when` means that `generate` has any
/// value.
pub fn params() -> Vec<Param> {
    let ratio = "clauses for each variable; at width 3, about half can be satisfied at 4.26";
    vec![
        Param::new("width", Kind::Int(2, 16), "literals in a clause")
            .default(3)
            .when("generate", &[]),
        Param::new("ratio", Kind::Float(0.0, 1e5), ratio).default(4.26).when("generate", &[]),
    ]
}

pub fn instance(params: &Params, variables: usize, rng: &mut Rng) -> Result<Sat, Invalid> {
    let width = params.count("width").unwrap_or(3) as usize;
    if width > variables {
        let message = format!("a clause needs {width} different variables; raise `size`");
        return Err(Invalid::new("size", message));
    }
    let clauses = (params.number("ratio").unwrap_or(0.0) * variables as f64).round() as usize;
    let mut sat = Sat::new(variables);
    let hidden = (params.text("generate") == Some("planted")).then(|| sat.random_values(rng));
    let mut clause: Vec<Literal> = Vec::new();
    while sat.clauses.count() < clauses {
        clause.clear();
        while clause.len() < width {
            let literal = rng.below(2 * variables) as Literal;
            // Variable `v` has the literals `2 * v` and `2 * v + 1`, and may occur only once.
            if clause.iter().all(|other| other / 2 != literal / 2) {
                clause.push(literal);
            }
        }
        // A planted clause needs a true and a false literal. The complement of the hidden
        // assignment is then a solution too, so counting literals reveals neither (Achlioptas, Jia
        // and Moore, 2005).
        let true_ones =
            |values: &Vec<bool>| clause.iter().filter(|&&literal| holds(literal, values)).count();
        if hidden.as_ref().is_none_or(|values| (1..width).contains(&true_ones(values))) {
            sat.add_clause(&mut clause);
        }
    }
    if hidden.is_some() {
        sat.is_known_solvable = true.into();
    }
    Ok(sat)
}
