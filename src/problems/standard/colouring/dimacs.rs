//! Reads graphs in the DIMACS text format (`.col`) and binary format (`.col.b`), and writes the
//! text format for external programs. A text file has the header `p edge VERTICES EDGES`, and then
//! a line `e VERTEX VERTEX` for each edge.

use super::super::scanner::{Scanner, shown};
use super::{Colouring, GraphEdge, MOST_VERTICES};
use crate::InstanceFile;

const MOST_EDGES: usize = 1_000_000_000;
const HEADER: &str = "`p edge VERTICES EDGES`";

/// A graph as its file lists it, before any checks of the whole.
struct DimacsGraph {
    vertices: usize,
    /// The number of edges according to the header.
    announced: usize,
    /// The edges in the file's order, with any duplicates and self-loops.
    edges: Vec<GraphEdge>,
}

/// Parses a file in either format into an instance with `colours` colours. Duplicate edges are
/// merged, and self-loops are dropped with a warning.
pub fn read(file: &InstanceFile<'_>, colours: usize) -> Result<Colouring, String> {
    let binary = split_binary(file.bytes());
    let DimacsGraph { vertices, announced, mut edges } = match binary {
        Some((content, length)) => read_binary(content, length)?,
        None => read_text(&file.text()?)?,
    };
    let listed = edges.len();
    edges.sort_unstable();
    edges.dedup();
    // A header may count the listed edges, the distinct edges, or each distinct edge twice.
    // A binary file cannot list an edge twice, but may have the header of a text file that did.
    let may_have_merged = binary.is_some() && announced > listed;
    if !may_have_merged && ![listed, edges.len(), 2 * edges.len()].contains(&announced) {
        return Err(format!(
            "its header announces {announced} edges, but it lists {listed}; correct the header, or \
             check that the file is whole"
        ));
    }
    let with_loops = edges.len();
    if let Some([vertex, _]) = edges.iter().find(|[a, b]| a == b) {
        file.warn(&format!(
            "has an edge from vertex {} to itself; such edges are left out",
            vertex + 1
        ));
        edges.retain(|[a, b]| a != b);
    }
    // External programs may not accept such a file as it is.
    let is_irregular = binary.is_some() || edges.len() < with_loops;
    Ok(Colouring { is_irregular, ..Colouring::new(vertices, &edges, colours)? })
}

/// Returns what follows the first line of a binary file, and the length of its text preamble, which
/// that line gives. Returns `None` for a text file.
fn split_binary(bytes: &[u8]) -> Option<(&[u8], usize)> {
    let end = bytes.iter().take(12).position(|&byte| byte == b'\n')?;
    let length = std::str::from_utf8(&bytes[..end]).ok()?.trim().parse().ok()?;
    let content = &bytes[end + 1..];
    matches!(content.get(..length)?, [b'c' | b'p', ..]).then_some((content, length))
}

fn read_binary(content: &[u8], length: usize) -> Result<DimacsGraph, String> {
    // Some writers count a zero byte after the text, which may be the first byte of the matrix.
    let text = content[..length].strip_suffix(&[0]).unwrap_or(&content[..length]);
    // The preamble starts on the second line, so the added line break keeps the line numbers of
    // errors right.
    let graph = read_text(&format!("\n{}", String::from_utf8_lossy(text)))?;
    let edges = read_bits(&content[length..], graph.vertices)
        .or_else(|_| read_bits(&content[text.len()..], graph.vertices))?;
    Ok(DimacsGraph { edges, ..graph })
}

/// Reads the edges from the lower triangle of the adjacency matrix. Each row starts at the highest
/// bit of a new byte.
fn read_bits(mut bits: &[u8], vertices: usize) -> Result<Vec<GraphEdge>, String> {
    // Row `row` includes the diagonal, so it has `row + 1` bits.
    let needed: usize = (0..vertices).map(|row| row / 8 + 1).sum();
    if bits.len() != needed {
        return Err(format!(
            "its binary part has {} bytes, but {vertices} vertices take {needed}; fetch the \
             file again",
            bits.len()
        ));
    } else if vertices > super::generate::LARGEST as usize {
        return Err(format!(
            "it has {vertices} vertices, and the limit of a binary file is {}; use a smaller one",
            super::generate::LARGEST
        ));
    }
    let mut edges = Vec::new();
    for high in 0..vertices {
        let (row, rest) = bits.split_at(high / 8 + 1);
        let adjacent = (0..=high).filter(|low| row[low / 8] & (0x80 >> (low % 8)) != 0);
        edges.extend(adjacent.map(|low| [low as u32, high as u32]));
        bits = rest;
    }
    Ok(edges)
}

fn read_text(text: &str) -> Result<DimacsGraph, String> {
    let mut scanner = Scanner::new(text);
    let mut graph: Option<DimacsGraph> = None;
    while let Some(line) = scanner.line() {
        let words: Vec<&str> = line.split_whitespace().take(5).collect();
        match (&words[..], &mut graph) {
            _ if line.starts_with('c') => {}
            (["p", "edge" | "edges" | "col", vertices, edges], None) => {
                graph = Some(DimacsGraph {
                    vertices: scanner.size(vertices, "vertices", 1, MOST_VERTICES)?,
                    announced: scanner.size(edges, "edges", 0, MOST_EDGES)?,
                    edges: Vec::new(),
                });
            }
            (["e", a, b], Some(graph)) => {
                let vertex = |word| scanner.whole(word, "a vertex", 1..=graph.vertices as i64);
                let (a, b) = (vertex(a)? as u32 - 1, vertex(b)? as u32 - 1);
                graph.edges.push([a.min(b), a.max(b)]);
            }
            (["e", _, _, _], Some(_)) => {
                return Err(
                    scanner.error("edge weights are not supported; remove the third number")
                );
            }
            (["n", ..], Some(_)) => {
                return Err(scanner.error("vertex weights are not supported; remove the `n` lines"));
            }
            (_, Some(_)) => {
                return Err(
                    scanner.error(format!("`{}` is no edge; write `e VERTEX VERTEX`", shown(line)))
                );
            }
            (_, None) => {
                return Err(
                    scanner.error(format!("`{}` is no header; write {HEADER}", shown(line)))
                );
            }
        }
    }
    graph.ok_or_else(|| format!("it has no header; add {HEADER}"))
}

pub fn write(graph: &Colouring) -> String {
    let header = format!("p edge {} {}\n", graph.vertices(), graph.edges().count());
    graph.edges().fold(header, |text, [a, b]| text + &format!("e {} {}\n", a + 1, b + 1))
}
