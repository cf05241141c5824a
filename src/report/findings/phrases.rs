//! Phrases that several findings share, mostly for saying how one solver or cell (the *subject*)
//! compares with its rivals. A cell is a solver with one value for each of its parameters, on one
//! problem.

use crate::analysis::dataset::Cell;
use crate::analysis::{Verdict, group_by};
use crate::text::{grouped, listed, plural};

/// A list of more names than this becomes a count.
pub const NAMES_LISTED: usize = 3;

/// Words the subject's verdicts, as in `better than b; it is not shown to differ from c`.
/// `verdicts` has the verdict against each rival with that rival's index, and `name` lists the
/// rivals that share a verdict. In each verdict the subject is side `A`. `has_direction` says
/// whether it is known which values are better.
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

/// The result of [`clauses`] as a sentence, after a space. It is empty if there are no verdicts.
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

/// Lists the `names` if they are few, and otherwise counts them, as in `5 cells`.
pub fn list(names: &[&str], noun: &str) -> String {
    if names.len() <= NAMES_LISTED { listed(names, "and") } else { plural(names.len(), noun) }
}

/// Refers to `count` of the subject's rivals, which number `total`: by their `names` if they are
/// few, and otherwise as in `5 of the 9 others` or `all of the 9 others`. One name may stand for
/// several rivals, and `names` may be cut off once it has more than `NAMES_LISTED`.
pub fn rivals(names: &[String], count: usize, total: usize, verdict: Verdict) -> String {
    let Quantifiers { all, link, .. } = Quantifiers::for_verdict(verdict);
    let rest = grouped(total as u64);
    if count == total && count > 2 {
        format!("{all} of the {rest} others")
    } else if names.len() <= NAMES_LISTED {
        listed(names, link)
    } else {
        format!("{} of the {rest} others", grouped(count as u64))
    }
}

/// Refers to `members`, which are rivals of `subject`. If they include all cells of a solver, it
/// says `every cell of` that solver, or `every other cell of` it if that is the subject's own.
pub fn other_cells(cells: &[Cell], subject: usize, members: &[usize], verdict: Verdict) -> String {
    let every = Quantifiers::for_verdict(verdict).every;
    let mut names: Vec<String> = Vec::new();
    for (solver, group) in group_by(members.iter().map(|&cell| (&cells[cell].solver, &cells[cell])))
    {
        if names.len() > NAMES_LISTED {
            break;
        }
        let cells_of_solver = cells.iter().filter(|cell| cell.solver == *solver).count();
        if group.len() > 1 && group.len() == cells_of_solver {
            names.push(format!("{every} of {solver}"));
        } else if group.len() > 1
            && group.len() + 1 == cells_of_solver
            && cells[subject].solver == *solver
        {
            names.push(format!("{} of {solver}", every.replace(' ', " other ")));
        } else {
            names.extend(group.iter().map(|cell| cell.name.to_string()));
        }
    }
    rivals(&names, members.len(), cells.len() - 1, verdict)
}
