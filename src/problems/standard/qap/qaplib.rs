//! Reads and writes instances of the quadratic assignment problem as QAPLIB files. A file has the
//! size, then the flow matrix, then the distance matrix, with line breaks anywhere. Some
//! copies have the best known cost beside the size, with or without a lower bound before it.

use super::super::scanner::{Scanner, shown};
use super::super::solutions::words;
use super::{LARGEST, Qap};

const LARGEST_ENTRY: i64 = 1_000_000_000_000;
/// Below this cost, every sum in the change in cost from a swap is a whole number that an `f64`
/// holds exactly.
const HIGHEST_COST: f64 = (1u64 << 49) as f64;

pub fn read(text: &str) -> Result<Qap, String> {
    let mut scanner = Scanner::new(text);
    let first = scanner.word().ok_or("it is empty; give the size and then two matrices")?;
    let size = scanner.size(first, "facilities", 2, LARGEST)?;
    let mut stated_cost = None;
    for _ in 0..costs_beside_size(text, size) {
        let word = scanner.word().unwrap_or_default();
        stated_cost = Some(scanner.whole(word, "the best known cost", i64::MIN..=i64::MAX)?);
    }
    let mut matrix = |name: &str| {
        let mut entry = |index: usize| {
            let Some(word) = scanner.word() else {
                return Err(scanner.error(format!(
                    "it ends in row {} of the {name} matrix; check the size {size}, and that the \
                     file is whole",
                    index / size + 1
                )));
            };
            scanner.whole(word, "an entry", -LARGEST_ENTRY..=LARGEST_ENTRY)
        };
        (0..size * size).map(&mut entry).collect::<Result<Vec<_>, _>>()
    };
    let (flows, distances) = (matrix("first")?, matrix("second")?);
    if let Some(word) = scanner.word() {
        return Err(scanner.error(format!(
            "`{}` follows two matrices of size {size}; remove any further number, as a matrix of linear costs is not supported",
            shown(word)
        )));
    }
    if highest_cost(&flows, &distances) > HIGHEST_COST {
        return Err(
            "its costs may pass the limit of 2^49; divide a matrix by a common factor".into()
        );
    }
    Ok(Qap { stated_cost, ..Qap::new(size, flows, distances) })
}

/// Returns how many costs follow the size on the first line. Numbers there may also be the start of
/// the first matrix, in a file whose lines are all alike.
fn costs_beside_size(text: &str, size: usize) -> usize {
    let lengths = text.lines().map(|line| line.split_whitespace().count());
    let mut lengths = lengths.filter(|&length| length > 0);
    let (first, second) = (lengths.next().unwrap_or(1), lengths.next().unwrap_or(0));
    let has_only_matrices = first + second + lengths.sum::<usize>() == 1 + 2 * size * size;
    let starts_matrix = has_only_matrices && (first == second || first == 1 + size);
    if first > 3 || starts_matrix { 0 } else { first - 1 }
}

/// Returns an upper bound on the magnitude of any assignment's cost, by pairing the entries of the
/// two matrices in order of magnitude.
fn highest_cost(flows: &[i64], distances: &[i64]) -> f64 {
    let [flows, distances] = [flows, distances].map(|matrix| {
        let mut sizes: Vec<u64> = matrix.iter().map(|entry| entry.unsigned_abs()).collect();
        sizes.sort_unstable();
        sizes
    });
    flows.iter().zip(distances).map(|(&flow, distance)| flow as f64 * distance as f64).sum()
}

pub fn write(qap: &Qap) -> String {
    let rows = |matrix: &[i64]| -> String {
        matrix.chunks_exact(qap.size).map(|row| words(row) + "\n").collect()
    };
    format!("{}\n\n{}\n{}", qap.size, rows(&qap.flows), rows(&qap.distances))
}
