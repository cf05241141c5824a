//! Phrases that several findings share.

use crate::analysis::dataset::Cell;
use crate::analysis::{Verdict, group_by};
use crate::text::{grouped, listed, plural};

/// A list of more names than this becomes a count.
pub const NAMES_LISTED: usize = 3;

/// Such as `better than b; it is not shown to differ from c`. `verdicts` are those of the subject
/// against each rival, and `name` words the rivals that share one.
pub fn clauses(
    verdicts: &[(Verdict, usize)],
    has_direction: bool,
    name: impl Fn(&[usize], Verdict) -> String,
) -> String {
    let (usually_ahead, usually_behind) = match has_direction {
        true => ("usually better than", "usually worse than"),
        false => ("usually lower than", "usually higher than"),
    };
    let phrases = [
        (Verdict::A, "better than"),
        (Verdict::B, "worse than"),
        (Verdict::Higher, "higher than"),
        (Verdict::Lower, "lower than"),
        (Verdict::SplitA, usually_ahead),
        (Verdict::SplitB, usually_behind),
        (Verdict::Equivalent, "equivalent to"),
        (Verdict::Undecided, "not shown to differ from"),
    ];
    let clause = |(wanted, phrase): (Verdict, &str)| {
        let rivals: Vec<usize> = verdicts.iter().filter(|v| v.0 == wanted).map(|v| v.1).collect();
        let but = if wanted.is_split() { ", but not on average" } else { "" };
        (!rivals.is_empty()).then(|| format!("{phrase} {}{but}", name(&rivals, wanted)))
    };
    phrases.into_iter().filter_map(clause).collect::<Vec<_>>().join("; it is ")
}

/// The same as a sentence, with a space before it.
pub fn standing(
    verdicts: &[(Verdict, usize)],
    has_direction: bool,
    name: impl Fn(&[usize], Verdict) -> String,
) -> String {
    match clauses(verdicts, has_direction, name) {
        clauses if clauses.is_empty() => clauses,
        clauses => format!(" It is {clauses}."),
    }
}

/// Says that each of `labels` beats the next, and the last the first.
pub fn circle(labels: &[&str]) -> String {
    format!(
        " The verdicts form a circle, so no order can follow them all: {} beats {}, which beats \
         {}.",
        labels[0],
        labels[1..].join(", which beats "),
        labels[0]
    )
}

/// The words for several of a kind. After a negation, "all" and "and" would leave open whether
/// each is meant.
struct Quantifiers {
    every: &'static str,
    all: &'static str,
    link: &'static str,
}

impl Quantifiers {
    fn for_verdict(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Undecided => Self { every: "any cell", all: "any", link: "or" },
            _ => Self { every: "every cell", all: "all", link: "and" },
        }
    }
}

pub fn list(names: &[&str], noun: &str) -> String {
    if names.len() <= NAMES_LISTED { listed(names, "and") } else { plural(names.len(), noun) }
}

/// `count` of a subject's `rivals`, by their `names` while those are few.
pub fn rivals(names: &[String], count: usize, rivals: usize, verdict: Verdict) -> String {
    let Quantifiers { all, link, .. } = Quantifiers::for_verdict(verdict);
    let rest = grouped(rivals as u64);
    if count == rivals && count > 2 {
        format!("{all} of the {rest} others")
    } else if names.len() <= NAMES_LISTED {
        listed(names, link)
    } else {
        format!("{} of the {rest} others", grouped(count as u64))
    }
}

/// Some of the cells other than `subject`. Whole solvers go by their names.
pub fn other_cells(cells: &[Cell], subject: usize, members: &[usize], verdict: Verdict) -> String {
    let every = Quantifiers::for_verdict(verdict).every;
    let mut names: Vec<String> = Vec::new();
    for (solver, own) in group_by(members.iter().map(|&cell| (&cells[cell].solver, &cells[cell]))) {
        if names.len() > NAMES_LISTED {
            break;
        }
        let whole = cells.iter().filter(|cell| cell.solver == *solver).count();
        if own.len() > 1 && own.len() == whole {
            names.push(format!("{every} of {solver}"));
        } else if own.len() > 1 && own.len() + 1 == whole && cells[subject].solver == *solver {
            names.push(format!("{} of {solver}", every.replace(' ', " other ")));
        } else {
            names.extend(own.iter().map(|cell| cell.name.to_string()));
        }
    }
    rivals(&names, members.len(), cells.len() - 1, verdict)
}
