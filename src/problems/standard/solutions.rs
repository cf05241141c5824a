//! Writes solutions as text for the result files, and parses the solutions that external programs
//! report. In text, numbers count from 1 and are separated by spaces. In memory they count from 0.
//!
//! An error message here lacks its subject ("has 3 twice"); the caller names the solution.

use std::fmt::{Display, Write};

use super::scanner::{shown, whole};

/// Joins `items` with spaces.
pub fn words<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut text = String::new();
    for item in items {
        write!(text, "{item} ").expect("a string takes any text");
    }
    text.pop();
    text
}

/// Writes numbers that count from 0 as text that counts from 1.
pub fn from_one(items: &[u32]) -> String {
    words(items.iter().map(|item| item + 1))
}

/// Parses exactly `length` numbers from 1 to `highest`, and subtracts 1 from each.
pub fn read_numbers(text: &str, length: usize, highest: usize) -> Result<Vec<u32>, String> {
    let read = |word: &str| match whole(word) {
        Some(number) if (1..=highest as i64).contains(&number) => Ok(number as u32 - 1),
        _ => Err(format!("has `{}`, but its numbers go from 1 to {highest}", shown(word))),
    };
    let numbers: Vec<u32> = text.split_whitespace().map(read).collect::<Result<_, _>>()?;
    if numbers.len() != length {
        return Err(format!("has a length of {}, and not {length}", numbers.len()));
    }
    Ok(numbers)
}

/// Parses a permutation of the numbers from 1 to `length`, and subtracts 1 from each.
pub fn read_permutation(text: &str, length: usize) -> Result<Vec<u32>, String> {
    let items = read_numbers(text, length, length)?;
    let mut is_seen = vec![false; length];
    match items.iter().find(|&&item| std::mem::replace(&mut is_seen[item as usize], true)) {
        Some(item) => Err(format!("has {} twice", item + 1)),
        None => Ok(items),
    }
}
