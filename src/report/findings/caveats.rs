//! Writes the caveats on one problem: what a reader must know before trusting its verdicts, such as
//! crashed trials or missing instances. Each function here returns nothing if its case does not
//! apply. The terminal and the HTML report list the caveats below the problem's table.
//!
//! A cell is a solver with one value for each of its parameters, on one problem. The primary metric
//! is the first, which orders the cells. A lost result is a trial that ended without a value.

use super::advice::advice;
use super::phrases::{NAMES_LISTED, list};
use crate::analysis::claims::unproved;
use crate::analysis::dataset::Cell;
use crate::analysis::{self, Comparison, PValueFloor, ProblemAnalysis, SharedNoise, Verdict};
use crate::experiment::AnalysisSettings;
use crate::model::metric::{Direction, DirectionSource};
use crate::model::{Meter, Status};
use crate::text::{grouped, listed, plural, shell_word};

pub fn caveats(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> Vec<String> {
    let mut lines = directions(problem);
    lines.extend(endings(problem, settings));
    lines.extend(uncounted_unsolvable(problem, settings));
    lines.extend(unmeasured(problem));
    lines.extend(numbered_reports(problem));
    lines.extend(lost_results(problem));
    lines.extend(held_back(problem));
    lines.extend(missing_instances(problem));
    lines.extend(shared_seeds(problem, settings));
    lines.extend(drift(problem, settings));
    lines.extend(equivalence(problem));
    lines.extend(advice(problem, settings));
    lines
}

/// Names the metrics for which higher is taken to be better although nobody declared that.
fn directions(problem: &ProblemAnalysis) -> Vec<String> {
    let higher_by = |source: DirectionSource| -> Vec<&str> {
        let measures = problem.metrics.iter().filter_map(|&metric| problem.data.measure(metric));
        let higher = measures.filter(|measure| {
            measure.direction_source == source && measure.direction == Direction::Higher
        });
        higher.map(|measure| measure.name.as_str()).collect()
    };
    let mut lines = Vec::new();
    let by_name = higher_by(DirectionSource::Name);
    if !by_name.is_empty() {
        lines.push(format!(
            "Higher is better for {} by the name alone; declaring a direction overrides that.",
            listed(&by_name, "and")
        ));
    }
    lines.extend(higher_by(DirectionSource::Sole).first().map(|sole| {
        format!(
            "Higher is better for {sole}, as the problem is maximised and nothing else is reported."
        )
    }));
    lines
}

/// Counts the trials that failed, timed out, were pruned or called their instance unsolvable.
fn endings(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> Vec<String> {
    let data = &problem.data;
    // Each vector here holds a count of trials for each cell.
    let counts_of = |status| Vec::from_iter(data.cells.iter().map(|cell| cell.count(status)));
    // Only a solver inside trialgrid can prove an instance unsolvable; an external program claims
    // it. A claim is confirmed if some cell has proved the same instance unsolvable.
    let proofs_and_claims = |cell: &Cell| match cell.claims.can_prove {
        true => (cell.count(Status::Unsolvable), 0),
        false => (0, cell.count(Status::Unsolvable)),
    };
    let (proofs, claims): (Vec<u64>, Vec<u64>) = data.cells.iter().map(proofs_and_claims).unzip();
    let unchecked = unproved(data);
    let confirmed = claims.iter().zip(&unchecked).map(|(all, unchecked)| all - unchecked).collect();
    let endings = [
        (Status::Failed, "failed", counts_of(Status::Failed)),
        (Status::Timeout, "ran out of time", counts_of(Status::Timeout)),
        (Status::Pruned, "ended by pruning", counts_of(Status::Pruned)),
        (Status::Unsolvable, "proved their instance unsolvable", proofs),
        (Status::Unsolvable, "claimed an instance unsolvable that is proved to be so", confirmed),
        (Status::Unsolvable, "claimed, unchecked, that their instance is unsolvable", unchecked),
    ];
    let line = |(status, phrase, counts): (Status, &str, Vec<u64>)| {
        let count: u64 = counts.iter().sum();
        let owners = data.cells.iter().zip(counts).filter(|owner| owner.1 > 0);
        let owners: Vec<&str> = owners.map(|owner| &*owner.0.name).collect();
        let phrase = if count == 1 { &phrase.replace("their", "its") } else { phrase };
        let counted = match status {
            _ if !data.has_success => "",
            _ if settings.success.include(status) => ", which counts as a success",
            _ => ", which counts as no success",
        };
        (count > 0).then(|| {
            format!("{} {phrase} (in {}){counted}.", plural(count, "trial"), list(&owners, "cell"))
        })
    };
    endings.into_iter().filter_map(line).collect()
}

/// Tells how to count `unsolvable` as a success. It does so only if times are compared, since the
/// aim is then mostly to decide an instance either way.
fn uncounted_unsolvable(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> Option<String> {
    let has_any = problem.data.cells.iter().any(|cell| cell.count(Status::Unsolvable) > 0);
    let is_timed = problem.times.iter().any(|time| time.metric.is_some());
    (has_any && is_timed && !settings.success.include(Status::Unsolvable)).then(|| {
        "To count such trials, set `success = [\"solved\", \"unsolvable\"]` in [analysis], or give \
         `compare` --successful solved,unsolvable."
            .to_owned()
    })
}

/// Names the cells that report costs without a count of evaluations, if the user or the problem has
/// chosen targets whose hitting times would need one.
fn unmeasured(problem: &ProblemAnalysis) -> Option<String> {
    let cells = problem.data.cells.iter().zip(&problem.anytime_by(Meter::Evaluations)?.cells);
    let names: Vec<&str> =
        cells.filter(|entry| !entry.1.is_measured).map(|entry| &*entry.0.name).collect();
    (!names.is_empty() && problem.data.targets.are_chosen).then(|| {
        format!(
            "Without a count of `evaluations`, there is no ERT, ECDF or anytime score by \
             evaluations for {}.",
            list(&names, "cell")
        )
    })
}

/// Warns of traces whose counts of evaluations may only be the serial numbers of the reports.
fn numbered_reports(problem: &ProblemAnalysis) -> Option<String> {
    problem.anytime_by(Meter::Evaluations)?;
    let cells = problem.data.cells.iter().filter(|cell| cell.claims.may_have_numbered_reports());
    let names: Vec<&str> = cells.map(|cell| &*cell.name).collect();
    (!names.is_empty()).then(|| {
        format!(
            "Every trace of {} counts 1, 2, 3 and so on, which is how earlier releases stored \
             reports without `evaluations`. If these are such reports, the figures by evaluations \
             are wrong until `run --fresh`. If the counts are true, give `evaluations` in the \
             answer too.",
            list(&names, "cell")
        )
    })
}

/// Says how the tests treat trials that ended early without a value.
fn lost_results(problem: &ProblemAnalysis) -> Option<String> {
    let ends_early = |status: &Status| !matches!(status, Status::Solved | Status::Finished);
    let some_end_early = problem.data.cells.iter().any(|cell| cell.statuses.iter().any(ends_early));
    if !(some_end_early && problem.family.comparisons.iter().any(|pair| pair.contrast.has_lost)) {
        return None;
    }
    // `monitor` is set if a stopping rule ran. Some rules count a lost result as the worst, as the
    // usual tests do.
    let text = if problem.data.monitor.as_ref().is_some_and(|rule| !rule.charges_losses()) {
        "The stopping rule leaves out trials without a value, and the cell with more of them \
         cannot win; a run without [stop] weighs them."
    } else {
        "A trial that ends without a value counts as worse than any that has one; the means leave \
         it out."
    };
    Some(text.to_owned())
}

/// Names a cell that would rank first but for lost results, which are too few to show it worse.
fn held_back(problem: &ProblemAnalysis) -> Option<String> {
    let (primary, first) = (*problem.metrics.first()?, problem.order[0]);
    let direction = problem.data.direction(primary);
    let held_back = problem.comparisons(primary).find_map(
        |Comparison { a, b, contrast, verdict, .. }| {
            // The difference is `a` minus `b`, and `badness` sets its sign so that lower is better.
            // It is then turned so that it is negative if the rival averages better than the first
            // cell.
            let gap = direction.badness(contrast.tested_difference().value);
            let (rival, gap) = if *a == first { (*b, -gap) } else { (*a, gap) };
            let is_open_against_first = *verdict == Verdict::Undecided && [*a, *b].contains(&first);
            let rival_has_lost = problem.summaries[rival].coverage(primary).trials
                < problem.data.cells[rival].trials();
            (is_open_against_first && contrast.has_lost && rival_has_lost && gap < 0.0)
                .then_some(rival)
        },
    )?;
    let [rival, first] = [held_back, first].map(|cell| &problem.data.cells[cell].name);
    Some(format!(
        "{rival} averages better than {first} where both have values, but stands below it for \
         its lost results."
    ))
}

/// Names the cells that have no value of the primary metric on some instances.
fn missing_instances(problem: &ProblemAnalysis) -> Option<String> {
    // A stopping rule ends its cells at different points on purpose.
    let primary = *problem.metrics.first().filter(|_| problem.data.monitor.is_none())?;
    let lacking =
        |cell: usize| problem.instances - problem.summaries[cell].coverage(primary).instances;
    let partial: Vec<usize> =
        (0..problem.data.cells.len()).filter(|&cell| lacking(cell) > 0).collect();
    let all = plural(problem.instances, "instance");
    let opening = match partial.len() {
        _ if problem.instances == 1 => return None,
        0 => return None,
        1..=NAMES_LISTED => {
            let lacks = |&cell: &usize| {
                format!(
                    "{} has no value on {}",
                    problem.data.cells[cell].name,
                    grouped(lacking(cell) as u64)
                )
            };
            format!(
                "Of the {all}, {}",
                listed(&partial.iter().map(lacks).collect::<Vec<_>>(), "and")
            )
        }
        count => format!("{} have no value on some of the {all}", plural(count, "cell")),
    };
    // A test of two separate groups is one whose least p-value depends on the groups' sizes.
    let is_unpaired = |pair: &Comparison| pair.contrast.test.floor() == PValueFloor::Groups;
    let warning = if problem.family.comparisons.iter().any(is_unpaired) {
        "A verdict on cells that share no instance holds only if their instances were drawn alike."
    } else {
        "Means over different instances cannot be held against each other."
    };
    Some(format!("{opening}. {warning}"))
}

/// The first comparison whose difference could be due to `noise` that affects many trials alike.
fn in_doubt(problem: &ProblemAnalysis, noise: SharedNoise, alpha: f64) -> Option<&Comparison> {
    problem.family.comparisons.iter().find(|pair| pair.contrast.shared_noise(alpha) == Some(noise))
}

/// Warns if a difference could come from using the same few seeds on all instances.
fn shared_seeds(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> Option<String> {
    let doubtful = in_doubt(problem, SharedNoise::Seeds, settings.alpha)?;
    let [a, b] = [doubtful.a, doubtful.b].map(|cell| &problem.data.cells[cell].name);
    Some(format!(
        "The same seeds serve on all instances, and the difference between {a} and {b} on {} could \
         be the luck of those seeds. More seeds can tell, and more instances cannot. If the trials \
         share nothing but the numbers of their seeds, leave that column out with --ignore.",
        problem.data.metric_name(doubtful.metric)
    ))
}

/// Warns if a difference in time could come from a change in the machine's speed between runs.
fn drift(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> Option<String> {
    let doubtful = in_doubt(problem, SharedNoise::Drift, settings.alpha)?;
    let [a, b] = [doubtful.a, doubtful.b].map(|cell| &problem.data.cells[cell].name);
    let (metric, cells) = (problem.data.metric_name(doubtful.metric), [doubtful.a, doubtful.b]);
    let cells = cells.map(|cell| &problem.data.cells[cell]);
    let drift_percent = 100.0 * analysis::drift(&problem.data, doubtful.metric, cells);
    let remedy = match problem.data.is_imported {
        true => format!("If they did, give --margin {}.", shell_word(&format!("{metric}=0"))),
        false => {
            format!("To time them in turns, have {metric} in `metrics`, and run with --fresh.")
        }
    };
    Some(format!(
        "{a} and {b} are not known to have taken turns, and their {metric} is not shown to differ \
         by more than the {drift_percent:.0}% by which times may drift between runs. {remedy}"
    ))
}

/// Says how many trials a verdict of equivalence needs, if an undecided comparison has too few.
fn equivalence(problem: &ProblemAnalysis) -> Option<String> {
    let open = problem.family.comparisons.iter().filter(|pair| pair.verdict == Verdict::Undecided);
    let needed = open.filter_map(|pair| pair.contrast.trials_for_equivalence).max()?;
    Some(format!(
        "Equivalence takes at least {} of each cell, as fewer may well lack a bad run that comes \
         once in twenty.",
        plural(needed, "trial")
    ))
}
