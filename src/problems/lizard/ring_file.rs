//! Reads instances of the lizard puzzle from the CSV file that a problem's `file` parameter names.
//!
//! Each row is one puzzle: `ring` is its number of steps, `left` and `right` list its switches as
//! in `4x3 5x5` (step size x uses), and the optional `start_lit` says whether step 0 starts lit.

use std::collections::HashMap;

use super::Ring;
use crate::model::{InputFile, Instance, Problem};
use crate::text::{Sheet, parse_bool};

/// Returns an instance for each row, and refuses repeated names and repeated puzzles. `start_lit`
/// is the default for rows that give none.
pub fn read(file: &InputFile, start_lit: bool) -> Result<Vec<Instance<Ring>>, String> {
    let is_header = |names: &[String]| {
        let has = |wanted: &str| names.iter().any(|name| name == wanted);
        has("ring") && (has("left") || has("right"))
    };
    let sheet = Sheet::open(&file.name, file.text_bytes(), "name,ring,left,right", is_header)?;
    let [name, ring, left, right, lit] =
        ["name", "ring", "left", "right", "start_lit"].map(|name| sheet.column(name));
    let (name, ring, left, right, lit) = (name?, ring?, left?, right?, lit?);
    let mut instances = Vec::new();
    let (mut lines_by_name, mut lines_by_puzzle) = (HashMap::new(), HashMap::new());
    sheet.for_each_row(|row| {
        let steps = row.number(ring)?.filter(|steps| steps.fract() == 0.0 && *steps >= 0.0);
        let steps = steps.ok_or_else(|| row.error(ring, "write the number of steps"))?;
        let start_lit = match row.value(lit) {
            Some(word) => parse_bool(word).ok_or_else(|| row.error(lit, "write true or false"))?,
            None => start_lit,
        };
        let side = |column| row.value(column).unwrap_or("");
        let problem =
            Ring::parse(steps as u64, side(left), side(right), start_lit).map_err(|e| {
                let column = [("left", left), ("right", right)].into_iter().find(|c| c.0 == e.key);
                row.error(column.map_or(ring, |column| column.1), &e.message)
            })?;
        let instance_name = match row.text(name) {
            "" => format!("ring-{}", instances.len() + 1),
            instance_name => instance_name.to_owned(),
        };
        if let Some(line) = lines_by_name.insert(instance_name.clone(), row.line()) {
            return Err(row.error(name, &format!("line {line} has this name too; rename one")));
        }
        if let Some(line) = lines_by_puzzle.insert(problem.identity(), row.line()) {
            return Err(row.error(ring, &format!("line {line} has the same puzzle; remove one")));
        }
        instances.push(Instance::new(instance_name, problem));
        Ok(())
    })?;
    if instances.is_empty() {
        return Err(format!("{} has no rings; add a row below its header", file.name));
    }
    Ok(instances)
}
