//! Breaks text into lines that fit a width, for output on a terminal and for labels in plots.

use console::{Term, measure_text_width};

/// The greatest width of output on a terminal, in columns.
pub const TERMINAL_WIDTH: usize = 100;

/// A word that is too long for a line is broken after one of these, if it has any.
const JOINTS: [char; 6] = [',', '[', '_', '-', '/', '.'];

/// Returns the width of the lines on standard output: that of its terminal, if that is narrow.
pub fn output_width() -> usize {
    width_of(&Term::stdout())
}

pub(super) fn width_of(stream: &Term) -> usize {
    const NARROWEST: usize = 40;
    let columns = stream.size_checked().map(|(_, columns)| usize::from(columns));
    columns.map_or(TERMINAL_WIDTH, |columns| columns.clamp(NARROWEST, TERMINAL_WIDTH))
}

/// Breaks the lines of a message at spaces, and indents what is carried over. No word is broken and
/// an indented line stays whole, so that paths and commands can be copied.
pub(super) fn wrapped_message(message: &str, columns: usize) -> String {
    let wrap = |line: &str| {
        let (mut wrapped, mut width) = (String::new(), 0);
        for (number, word) in line.split(' ').enumerate() {
            let word_width = measure_text_width(word);
            if number > 0 && width + 1 + word_width > columns && !line.starts_with(' ') {
                wrapped += "\n  ";
                width = 2;
            } else if number > 0 {
                wrapped.push(' ');
                width += 1;
            }
            wrapped += word;
            width += word_width;
        }
        wrapped
    };
    Vec::from_iter(message.split('\n').map(wrap)).join("\n")
}

/// Wraps `text` to [`output_width`], and ends it with a line break. The first line starts with
/// `opening`, and the others with as many spaces.
pub fn wrapped(text: &str, opening: &str) -> String {
    let indent = " ".repeat(measure_text_width(opening));
    let mut wrapped = String::new();
    for (number, line) in
        lines_within(text, output_width().saturating_sub(indent.len())).iter().enumerate()
    {
        wrapped += &format!("{}{line}\n", if number == 0 { opening } else { &indent });
    }
    wrapped
}

/// Breaks `text` into lines that are at most `columns` wide. There is always at least one line.
pub fn lines_within(text: &str, columns: usize) -> Vec<&str> {
    break_lines(text, |line| measure_text_width(line) <= columns)
}

/// Breaks `text` into lines for which `fits` holds. A line has at least one character, even if that
/// does not fit.
pub fn break_lines(text: &str, fits: impl Fn(&str) -> bool) -> Vec<&str> {
    let mut lines = Vec::new();
    for paragraph in text.split('\n') {
        let mut rest = paragraph;
        loop {
            let (line, after) = rest.split_at(end_of_line(rest, &fits));
            lines.push(line.trim_end());
            rest = after.trim_start();
            if rest.is_empty() {
                break;
            }
        }
    }
    lines
}

/// Returns the byte at which the first line of `text` ends: at a space if possible, or else after
/// one of the [`JOINTS`], or else within a word.
fn end_of_line(text: &str, fits: impl Fn(&str) -> bool) -> usize {
    // No line is this long, and so a very long text is not measured again for each line.
    const MAX_BYTES: usize = 2_000;
    if text.len() <= MAX_BYTES && fits(text) {
        return text.len();
    }
    let ends = text.char_indices().map(|(start, c)| start + c.len_utf8());
    let ends: Vec<usize> = ends.take_while(|&end| end <= MAX_BYTES).collect();
    // This is the longest start of the text that fits, or else its first character.
    let Some(&longest) =
        ends.get(ends.partition_point(|&end| fits(&text[..end])).saturating_sub(1))
    else {
        return text.len();
    };
    let (line, rest) = text.split_at(longest);
    if rest.starts_with(' ') {
        return longest;
    }
    let after_word = line.rfind(' ').filter(|&space| !line[..space].trim().is_empty());
    // A word that no line could hold may as well begin on this one.
    let moves_whole = |&space: &usize| text[space + 1..].split(' ').next().is_some_and(&fits);
    // A joint in the first third would leave too short a line.
    let after_joint = line.rfind(JOINTS).map(|joint| joint + 1).filter(|&end| 3 * end > longest);
    after_word.filter(moves_whole).or(after_joint.max(after_word)).unwrap_or(longest)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn lines_end_at_spaces_and_long_words_at_their_joints() {
        assert_eq!(lines_within("one two three", 7), ["one two", "three"]);
        assert_eq!(lines_within("ga[size=10,rate=0.5]", 12), ["ga[size=10,", "rate=0.5]"]);
        assert_eq!(lines_within("日本語です", 4), ["日本", "語で", "す"]);
        assert_eq!(lines_within("", 4), [""]);
    }

    #[test]
    fn a_message_keeps_its_paths_and_its_indented_lines_whole() {
        let message = "see the file a/very/long/path.csv\n  run this --as it --is";
        let expected = "see the\n  file\n  a/very/long/path.csv\n  run this --as it --is";
        assert_eq!(wrapped_message(message, 10), expected);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn every_line_fits_and_only_spaces_are_lost(
            text in "[a-c,é語 ]{0,80}",
            columns in 2..20_usize,
        ) {
            let lines = lines_within(&text, columns);
            prop_assert!(lines.iter().all(|line| measure_text_width(line) <= columns));
            prop_assert_eq!(lines.concat().replace(' ', ""), text.replace(' ', ""));
        }
    }
}
