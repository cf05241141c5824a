//! Runs one peer on its share of the benchmark, and prints the work done and the seconds taken.

mod annealing;
mod blackjack;
mod genetic;
mod ring;

use std::time::Instant;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let words: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let started = Instant::now();
    let work = match words[..] {
        ["backtracking", steps, left, right] => ring::Ring::parse(steps, left, right).count(),
        ["argmin", steps, left, right] => annealing::moves(ring::Ring::parse(steps, left, right)),
        ["genetic", steps, left, right] => {
            genetic::evaluations(ring::Ring::parse(steps, left, right))
        }
        ["blackjack", table] => blackjack::hands(table),
        _ => panic!("usage: peers backtracking|argmin|genetic RING LEFT RIGHT, or blackjack TABLE"),
    };
    println!("{work} {}", started.elapsed().as_secs_f64());
}
