//! Writes the paragraph of a paper that states the experimental set-up and the statistical tests.
//! It is plain text, which the parent module escapes for LaTeX. Most functions here write one
//! sentence or a few, or return `None` if there is nothing to say. A cell is a solver with one
//! value for each of its parameters, on one problem.
//!
//! A cell's label is the same on all problems, so the distinct labels are the solver
//! configurations. The *unit* of a test is what it counts as one observation.

use crate::analysis::across::PairTest;
use crate::analysis::dataset::Cell;
use crate::analysis::{
    Analysis, DifferenceScale, ProblemAnalysis, Scheme, Scope, StatisticalTest, distinct, group_by,
};
use crate::model::{Status, Successes};
use crate::report::findings::{claims, of_tuning, risk};
use crate::report::numbers::level;
use crate::report::statistic::SummaryStatistic;
use crate::report::{Provenance, RunEnvironment};
use crate::text::{grouped, listed, plural, plural_range};

/// A longer list is only counted.
const MOST_NAMED: usize = 8;

pub fn paragraph(analysis: &Analysis, provenance: &Provenance) -> String {
    let sentences = [
        analysis.tuning.as_ref().map(of_tuning),
        Some(extent(analysis)),
        budgets(analysis),
        provenance.setting.as_ref().map(|setting| running(setting, &analysis.machines)),
        success(analysis),
        Some(metrics(analysis)),
        targets(analysis),
        tests(analysis),
        front(analysis),
        across(analysis),
        crashes(analysis),
    ];
    // A paper must include the warnings that the report shows at its top.
    let all = sentences
        .into_iter()
        .flatten()
        .chain(claims(analysis))
        .chain(analysis.contradictions.iter().chain(&analysis.notes).cloned());
    all.collect::<Vec<_>>().join(" ")
}

fn cells(analysis: &Analysis) -> impl Iterator<Item = &Cell> {
    analysis.problems.iter().flat_map(|problem| &problem.data.cells)
}

/// Lists the `names` if they are few, and otherwise counts them.
fn named(names: &[&str], noun: &str) -> String {
    if names.len() <= MOST_NAMED { listed(names, "and") } else { plural(names.len(), noun) }
}

/// Says which solvers ran on which problems, and how often.
fn extent(analysis: &Analysis) -> String {
    let solvers = distinct(cells(analysis).map(|cell| cell.label.as_str()));
    // Problems share a name if they differ only on their axes, the keys with several values.
    let families =
        group_by(analysis.problems.iter().map(|problem| (problem.data.name.as_str(), problem)));
    let family = |(name, problems): &(&str, Vec<&ProblemAnalysis>)| {
        let instances =
            plural_range(problems.iter().map(|problem| problem.instances as u64), "instance");
        let axes = problems
            .iter()
            .flat_map(|problem| &problem.data.axes)
            .map(|(key, value)| (key, value.as_str()));
        let axes: Vec<String> = group_by(axes)
            .into_iter()
            .map(|(key, values)| match distinct(values) {
                values if values.len() <= MOST_NAMED => format!("{key} {}", listed(&values, "and")),
                values => format!("{} of {key}", plural(values.len(), "value")),
            })
            .collect();
        match problems.len() {
            1 => format!("{instances} of {}", problems[0].data.label),
            count => format!(
                "{} of {name} ({}) with {instances} each",
                plural(count, "problem"),
                axes.join("; ")
            ),
        }
    };
    let problems = match families.len() <= MOST_NAMED {
        true => listed(&families.iter().map(family).collect::<Vec<_>>(), "and"),
        false => plural(analysis.problems.len(), "problem"),
    };
    let repetitions: Vec<u64> =
        cells(analysis).flat_map(Cell::by_instance).map(|group| group.1.len() as u64).collect();
    format!(
        "We ran {} on {problems}, with {} of each solver on each instance ({} in all).",
        named(&solvers, "solver configuration"),
        plural_range(repetitions.iter().copied(), "trial"),
        grouped(repetitions.iter().sum())
    )
}

/// States the limits of a trial, for each group of solvers that share them.
fn budgets(analysis: &Analysis) -> Option<String> {
    let limits = |cells: Vec<&Cell>| {
        let counts =
            cells.iter().flat_map(|cell| cell.instance_budgets.values().chain(&cell.budget));
        let counts: Vec<u64> = counts.map(|&count| count as u64).collect();
        let by_size =
            if distinct(&counts).len() > 1 { ", by the size of the instance" } else { "" };
        let times = cells[0].times.limits;
        let parts = [
            times.cpu_seconds.map(|limit| format!("{limit} s of CPU time")),
            times.seconds.map(|limit| format!("{limit} s of wall time")),
            (!counts.is_empty())
                .then(|| plural_range(counts.iter().copied(), "evaluation") + by_size),
        ];
        listed(&parts.into_iter().flatten().collect::<Vec<_>>(), "and")
    };
    let solvers = group_by(cells(analysis).map(|cell| (cell.label.as_str(), cell)));
    let alike = group_by(solvers.into_iter().map(|(label, cells)| (limits(cells), label)));
    let of_some = |(limits, labels): &(String, Vec<&str>)| {
        (!limits.is_empty()).then(|| format!("{limits} for {}", named(labels, "configuration")))
    };
    match &alike[..] {
        [(limits, _)] if limits.is_empty() => None,
        [(limits, _)] => Some(format!("A trial was limited to {limits}.")),
        _ if alike.len() > MOST_NAMED => {
            Some("The limits of a trial differed by configuration.".to_owned())
        }
        _ => Some(format!(
            "A trial was limited to {}.",
            alike.iter().filter_map(of_some).collect::<Vec<_>>().join("; to ")
        )),
    }
}

/// States the software, the hardware and the seed.
fn running(RunEnvironment { seed, packages }: &RunEnvironment, machines: &str) -> String {
    let packages = match packages.is_empty() {
        true => String::new(),
        false => format!(", with {}", listed(packages, "and")),
    };
    format!(
        "The trials ran under trialgrid {} on {machines}{packages}. All solvers got the same \
         seeds, derived from the master seed {seed}.",
        env!("CARGO_PKG_VERSION"),
    )
}

/// Defines a success, unless it simply means solving the instance.
fn success(analysis: &Analysis) -> Option<String> {
    // Only a solver inside trialgrid can prove an instance unsolvable; an external program claims
    // it.
    let provers = cells(analysis).filter(|cell| cell.claims.can_prove).count();
    let verb = match provers {
        0 => "claims",
        _ if provers == cells(analysis).count() => "proves",
        _ => "proves or claims",
    };
    let condition = match analysis.settings.success {
        Successes::Solved => return None,
        Successes::Unsolvable => format!("{verb} that its instance is unsolvable"),
        Successes::SolvedOrUnsolvable => {
            format!("solves its instance, or {verb} that it is unsolvable")
        }
    };
    Some(format!("A trial is a success if it {condition}."))
}

fn metrics(analysis: &Analysis) -> String {
    let metrics = || {
        analysis
            .problems
            .iter()
            .flat_map(|problem| problem.metrics.iter().map(move |&metric| (problem, metric)))
    };
    let names = distinct(metrics().map(|(problem, metric)| problem.data.metric_title(metric)));
    let explanations = distinct(
        metrics()
            .filter_map(|(problem, metric)| SummaryStatistic::new(problem, metric).explanation()),
    );
    let opening = format!(
        "We compare on {}, and give {} confidence intervals.",
        named(&names, "metric"),
        level(analysis.settings.alpha)
    );
    [opening.as_str()].into_iter().chain(explanations).collect::<Vec<_>>().join(" ")
}

fn targets(analysis: &Analysis) -> Option<String> {
    let all = analysis
        .problems
        .iter()
        .map(|problem| &problem.data.targets)
        .filter(|targets| !targets.is_empty());
    let counts = all.map(|targets| targets.len() as u64);
    counts.clone().next()?;
    Some(format!(
        "The hitting times of {} come from the traces of the same trials.",
        plural_range(counts, "target")
    ))
}

/// Names the tests within a problem, their units and their correction.
fn tests(analysis: &Analysis) -> Option<String> {
    let (problems, first_problem) = (&analysis.problems, analysis.problems.first()?);
    let mut used = Vec::new();
    for problem in problems {
        let tested = problem
            .family
            .comparisons
            .iter()
            .filter(|pair| pair.contrast.test != StatisticalTest::None);
        used.extend(
            tested.map(|pair| (pair.contrast.test.name(), problem.data.metric_title(pair.metric))),
        );
    }
    let uses: Vec<String> = group_by(used)
        .into_iter()
        .map(|(test, metrics)| format!("{test} for {}", named(&distinct(metrics), "metric")))
        .collect();
    uses.first()?;
    let rivals = match &analysis.settings.baseline {
        Some(baseline) if matches!(first_problem.family.rivals.scheme, Scheme::Baseline(_)) => {
            format!("Each solver is tested against {baseline}")
        }
        _ => "The solvers are tested in pairs".to_owned(),
    };
    // A verdict is about such instances in general, or only about these very instances.
    let problems_with_scope = |scope: Scope| {
        let several = problems.iter().filter(|one| one.data.has_several_instances());
        several.filter(|problem| problem.family.scope == scope).count()
    };
    let mut unit = match problems_with_scope(Scope::SuchInstances) {
        0 => "",
        count if count == problems.len() => {
            " The unit of a test is the instance, with the mean of its trials."
        }
        _ => " Where a problem has enough instances, they are the units of a test.",
    }
    .to_owned();
    if problems_with_scope(Scope::TheseInstances) > 0 {
        unit += " Where it has too few, the tests count single trials, and a verdict holds on these \
            instances only.";
    }
    // A winner need only be corrected for the number of winners that are sought (one for each
    // metric and budget). That is worth a sentence where it is less than the number of comparisons.
    let verifies_winners = |problem: &ProblemAnalysis| {
        problem.family.correction.winners < problem.family.correction.pairs
    };
    let (winners, which) = match problems.iter().any(verifies_winners) {
        true => (
            format!(
                " A winner must beat each rival in such a test (rank verification), which holds \
                 the chance of a false winner on a problem to {}.",
                risk(analysis.settings.alpha)
            ),
            "any other",
        ),
        false => (String::new(), "any"),
    };
    let mut relative = Vec::new();
    for problem in problems {
        let results = problem
            .family
            .results
            .iter()
            .filter(|result| result.scale.scale == DifferenceScale::Relative);
        relative.extend(results.map(|result| problem.data.metric_title(result.metric)));
    }
    let scale = match distinct(relative) {
        names if names.is_empty() => String::new(),
        names => format!(
            " Where instances differ in scale, differences of {} count as shares.",
            named(&names, "metric")
        ),
    };
    Some(format!(
        "{rivals}, two-sided: {}.{unit}{scale}{winners} {}'s correction for {} holds the chance of \
         {which} false verdict on a problem to {}; a difference that is not shown is no evidence \
         of equality.",
        uses.join("; "),
        first_problem.correction(),
        plural_range(
            problems.iter().map(|problem| problem.family.correction.pairs as u64),
            "comparison"
        ),
        risk(analysis.settings.alpha)
    ))
}

/// Defines the front, if there is one.
fn front(analysis: &Analysis) -> Option<String> {
    analysis.problems.iter().find(|problem| problem.front.is_some())?;
    Some(format!(
        "A solver is on the front of {} unless another is shown to dominate it, by such a test on \
         each metric in which they differ, with Holm's correction for all pairs.",
        listed(
            &Vec::from_iter(analysis.settings.front.iter().map(|name| analysis.title_of(name))),
            "and"
        )
    ))
}

/// Names the tests across problems.
fn across(analysis: &Analysis) -> Option<String> {
    analysis.rankings.first().filter(|ranking| !ranking.is_on_instances())?;
    let tests = distinct(
        analysis.rankings.iter().flat_map(|ranking| &ranking.pairs).map(|pair| pair.test.name()),
    );
    // An omnibus test asks whether any solvers differ. It precedes every test of pairs except the
    // signed-rank test.
    let has_omnibus = analysis.rankings.iter().any(|ranking| ranking.test != PairTest::SignedRank);
    let omnibus = if has_omnibus { "Friedman's test and then " } else { "" };
    tests.first()?;
    Some(format!("Across problems we compare mean ranks, with {omnibus}{}.", listed(&tests, "and")))
}

fn crashes(analysis: &Analysis) -> Option<String> {
    let count: u64 = cells(analysis).map(|cell| cell.count(Status::Failed)).sum();
    (count > 0).then(|| {
        format!(
            "{} crashed, which the tests count as worse than any result.",
            plural(count, "trial")
        )
    })
}
