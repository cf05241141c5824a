//! Finds names that are probably one name typed in two ways, such as `tabu` and `TABU`. The import
//! warns about such solvers, problems, instances and metrics.

use std::collections::HashMap;

/// The letters from `à` to `ÿ` without their accents.
const UNACCENTED: &[u8; 32] = b"aaaaaaaceeeeiiiidnooooo/ouuuuyty";

/// Returns a name without its case, accents, spaces, full-width forms and final period.
fn simplified(name: &str) -> String {
    let plain = |c: char| match c {
        'à'..='ÿ' => Some(char::from(UNACCENTED[c as usize - 'à' as usize])),
        // Full-width forms lie at a fixed distance from their ASCII characters.
        'ａ'..='ｚ' | '！'..='＠' => char::from_u32(c as u32 - 0xfee0),
        // These are the combining accents and the zero-width space.
        '\u{300}'..='\u{36f}' | '\u{200b}' => None,
        _ => Some(c).filter(|c| !c.is_whitespace()),
    };
    name.trim_end_matches('.').chars().flat_map(char::to_lowercase).filter_map(plain).collect()
}

/// Returns a warning about the first two `names` that look alike. `noun` says what they name. They
/// are not merged, since `A` and `a` may really differ.
pub fn note<'a>(names: impl Iterator<Item = &'a String>, noun: &str) -> Option<String> {
    let mut names: Vec<&String> = names.collect();
    names.sort_unstable();
    names.dedup();
    let mut seen = HashMap::new();
    names.into_iter().find_map(|name| {
        let other = seen.insert(simplified(name), name)?;
        Some(format!(
            "`{other}` and `{name}` count as two {noun}s; if they are one, spell them alike."
        ))
    })
}
