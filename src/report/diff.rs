//! Formats the result of `trialgrid diff`, which compares an old and a new version of some results,
//! as terminal text, as Markdown for a pull request, or as CSV.
//!
//! A `MetricChange` is the comparison of one cell (a solver with fixed parameters, on one problem)
//! on one metric. It is a regression if the new version is shown to be worse by more than the
//! margin that the user allows. Drift is the change in a machine's speed between two runs.

use super::findings::{claims_of_trials, risk};
use super::numbers::{Style, estimate, level, p_value, rounded};
use super::sources;
use super::table_layout::{ColumnPriority, ReportColumn, ReportTable, TableMarkup, markdown};
use super::terminal::bullets;
use crate::analysis::dataset::{MetricId, ProblemData};
use crate::analysis::diff::{
    DiffFinding, InventoryChange, InventoryChangeKind, Margin, MetricChange, VersionDiff,
};
use crate::analysis::{StatisticalTest, distinct};
use crate::import::ONLY_PROBLEM;
use crate::stats::{Estimate, Interval};
use crate::text::{CsvLine, grouped, listed, plural, printable, wrapped};

/// The start of the Markdown output. `cli::output` recognises an earlier output by it, and so knows
/// that the file may be replaced.
pub const MARKDOWN_OPENING: &str = "**trialgrid diff: ";
pub const CSV_HEADER: &str = "problem,solver,metric,finding,old,new,change,change_low,change_high,\
    relative,margin,p_adjusted,trials";
/// The most rows of a table, since a comment on a pull request is limited in length.
const MOST_ROWS: usize = 50;
/// The most test designs, such as pairing by seed, that the note on methods names.
const MOST_DESIGNS: usize = 3;
/// A longer list of names is cut short.
const MOST_NAMED: usize = 8;
const DRIFT_EXPLAINED: &str = "A machine's speed drifts between two runs, and the more so where \
    times scatter within a run. A steadier machine can show smaller changes. To allow for less \
    drift, give a smaller --margin.";

pub fn text(diff: &VersionDiff) -> String {
    let mut text = wrapped(&format!("{}.", capitalised(&conclusion(diff))), "") + "\n";
    text.extend(notes(diff).map(|note| wrapped(note, "") + "\n"));
    text += &sources::text(&diff.dataset.interpretations);
    text.extend(tables(diff).iter().map(|table| table.render(TableMarkup::Text) + "\n"));
    text += &bullets(remarks(diff));
    printable(&text)
}

pub fn as_markdown(diff: &VersionDiff) -> String {
    let mut text = format!("{MARKDOWN_OPENING}{}**\n\n", conclusion(diff));
    text.extend(notes(diff).map(|note| format!("> {}\n\n", markdown(note))));
    text.extend(
        tables(diff)
            .iter()
            .map(|table| table.render(TableMarkup::Markdown).trim_end().to_owned() + "\n\n"),
    );
    let how_read = diff.dataset.interpretations.iter().map(sources::sentence);
    text.extend(
        remarks(diff).into_iter().chain(how_read).map(|line| format!("- {}\n", markdown(&line))),
    );
    text
}

/// Every comparison as a row of CSV, with unrounded numbers.
pub fn as_csv(diff: &VersionDiff) -> Vec<u8> {
    let mut lines = CsvLine::header(CSV_HEADER.split(','));
    for change in &diff.changes {
        let (problem, contrast) = (&diff.dataset.problems[change.problem], &change.contrast);
        let finding = match change.finding {
            DiffFinding::Regression => "regression",
            DiffFinding::Worse => "worse",
            DiffFinding::Better => "better",
            DiffFinding::WithinDrift => "within drift",
            DiffFinding::Identical => "identical",
            DiffFinding::Undecided => "undecided",
            DiffFinding::TooFewTrials => "too few trials",
        };
        lines.text(&problem.label).text(&problem.cells[change.cell].label);
        lines.text(problem.metric_name(change.metric)).text(finding);
        let ([new, old], Estimate { value, interval }) = shown_values(change);
        // A margin that is given as a share becomes an amount of the old value.
        let margin = change.margin.map_or(0.0, |margin| margin.at(old));
        let p = if is_tested(change) { change.p_adjusted } else { f64::NAN };
        for number in [old, new, value, interval.low, interval.high, value / old.abs(), margin, p] {
            lines.number(Some(number).filter(|number| number.is_finite()));
        }
        lines.whole(Some(contrast.units as u64)).end();
    }
    lines.bytes().to_vec()
}

/// The new and the old value, and the change. They are medians if the change has them, else means.
fn shown_values(change: &MetricChange) -> ([f64; 2], Estimate) {
    match change.medians {
        Some([new, old]) => {
            ([new, old], Estimate { value: new - old, interval: Interval::UNKNOWN })
        }
        None => (change.contrast.means, change.contrast.difference),
    }
}

/// Whether the change has a p-value worth showing. Two known constants are compared without a test.
fn is_tested(change: &MetricChange) -> bool {
    change.finding != DiffFinding::TooFewTrials
        && change.contrast.test != StatisticalTest::Constants
}

/// The notes and warnings that arose while the two versions were read.
pub fn notes(diff: &VersionDiff) -> impl Iterator<Item = &String> {
    diff.dataset.notes.iter().chain(&diff.dataset.warnings)
}

/// A warning with advice, if some comparisons had too few trials to show any change.
pub fn lack_of_trials(diff: &VersionDiff) -> Option<String> {
    let count = diff.with(DiffFinding::TooFewTrials).count();
    let mut measures = diff.dataset.problems.iter().flat_map(|problem| &problem.measures);
    (count > 0).then(|| {
        let advice = match measures.any(|measure| measure.is_clocked) {
            true => "Give each benchmark more repetitions.".to_owned(),
            false => format!(
                "Paired by seed, that takes at least {} of each cell in each version, or \
                 --deterministic for a solver that is.",
                plural(diff.least_pairs(), "trial")
            ),
        };
        let comparisons = plural(count, "comparison");
        format!(
            "In {comparisons}, no change could be shown with so few trials, however large. {advice}"
        )
    })
}

fn capitalised(text: &str) -> String {
    text[..1].to_uppercase() + &text[1..]
}

/// Counts the findings, as in `1 regression in 4 comparisons (3 identical)`.
fn conclusion(diff: &VersionDiff) -> String {
    let count = |finding| diff.with(finding).count();
    let others = [
        (DiffFinding::Worse, "worse, but not shown beyond the margin"),
        (DiffFinding::Better, "better"),
        (DiffFinding::WithinDrift, "not shown beyond the drift of times"),
        (DiffFinding::TooFewTrials, "with too few trials"),
        (DiffFinding::Undecided, "not shown to differ"),
        (DiffFinding::Identical, "identical"),
    ];
    let others = others.into_iter().filter(|entry| count(entry.0) > 0);
    let others: Vec<String> = others
        .map(|(finding, words)| format!("{} {words}", grouped(count(finding) as u64)))
        .collect();
    let regressions = match count(DiffFinding::Regression) {
        0 => "no regression shown".to_owned(),
        count => plural(count, "regression"),
    };
    let rest = if others.is_empty() { String::new() } else { format!(" ({})", others.join("; ")) };
    format!("{regressions} in {}{rest}", plural(diff.changes.len(), "comparison"))
}

/// A table for each kind of finding that occurs, except for identical and undecided results.
fn tables(diff: &VersionDiff) -> Vec<ReportTable> {
    let sections = [
        (DiffFinding::Regression, "Regressions"),
        (DiffFinding::Worse, "Worse, but not shown beyond the margin"),
        (DiffFinding::Better, "Better"),
        (DiffFinding::WithinDrift, "Not shown beyond the drift of times"),
        (DiffFinding::TooFewTrials, "Too few trials to decide"),
    ];
    let table = |(finding, title): (DiffFinding, &str)| {
        let changes: Vec<&MetricChange> = diff.with(finding).collect();
        let columns = [
            ["problem", "solver", "metric"].map(ReportColumn::text).to_vec(),
            ["old", "new", "change"]
                .map(|header| ReportColumn::number(header).with(ColumnPriority::Answer))
                .to_vec(),
            vec![ReportColumn::annotation()],
            ["relative", "margin", "trials"].map(ReportColumn::number).to_vec(),
            vec![ReportColumn {
                short_header: Some("adj. p".into()),
                ..ReportColumn::number("adjusted p")
            }],
        ];
        let rows = changes.iter().take(MOST_ROWS).map(|change| row(diff, change)).collect();
        let footnote = match changes.len().saturating_sub(MOST_ROWS) {
            0 => String::new(),
            more => format!("There are {} more.", grouped(more as u64)),
        };
        let title = title.to_owned();
        let table = ReportTable {
            title,
            columns: columns.concat(),
            keys: 3,
            rows,
            footnote,
            ..ReportTable::default()
        };
        (!changes.is_empty()).then(|| table.without_empty_columns())
    };
    sections.into_iter().filter_map(table).collect()
}

fn row(diff: &VersionDiff, change: &MetricChange) -> Vec<String> {
    let (problem, contrast) = (&diff.dataset.problems[change.problem], &change.contrast);
    let (style, ([new, old], mut shown)) =
        (Style::of(problem, change.metric), shown_values(change));
    let signed = |text: String, number: f64| if number > 0.0 { format!("+{text}") } else { text };
    // If every pair of trials differs by the same amount, the interval's width is only rounding
    // error.
    if shown.interval.high - shown.interval.low < 1e-9 * shown.value.abs() {
        shown.interval = Interval::UNKNOWN;
    }
    let [difference, interval] = estimate(shown, style);
    let share = shown.value / old.abs();
    // Rates and gaps are percentages already, and get no relative change.
    let relative = (style == Style::Plain && share.is_finite())
        .then(|| signed(rounded(100.0 * share, 3) + "%", share));
    let margin = change.margin.map(|margin| match margin {
        Margin::Amount(amount) => style.show(amount),
        Margin::Share(share) => rounded(100.0 * share, 3).trim_end_matches(".0").to_owned() + "%",
    });
    vec![
        if problem.label == ONLY_PROBLEM { String::new() } else { problem.label.clone() },
        problem.cells[change.cell].label.clone(),
        format!(
            "{}{}{}",
            problem.metric_name(change.metric),
            if contrast.has_lost { "*" } else { "" },
            if is_split(change) { " (split)" } else { "" }
        ),
        style.show(old),
        style.show(new),
        signed(difference, shown.value),
        interval,
        relative.unwrap_or_default(),
        margin.unwrap_or_default(),
        grouped(contrast.units as u64),
        if is_tested(change) { p_value(change.p_adjusted) } else { String::new() },
    ]
}

/// Whether one version is usually better while the other is better on average.
fn is_split(change: &MetricChange) -> bool {
    change.contrast.is_split && change.finding != DiffFinding::TooFewTrials
}

/// Says what was added, removed or renamed, with a line for each kind of item.
pub fn inventory(diff: &VersionDiff) -> Vec<String> {
    diff.items.iter().map(|entry| inventory_line(entry, diff)).collect()
}

/// The bullet points below the tables.
fn remarks(diff: &VersionDiff) -> Vec<String> {
    let mut lines = inventory(diff);
    lines.extend(claims_of_trials(&Vec::from_iter(&diff.dataset.problems)));
    lines.extend(lack_of_trials(diff));
    lines.extend(diff.with(DiffFinding::WithinDrift).next().map(|_| DRIFT_EXPLAINED.to_owned()));
    let is_shown = |change: &&MetricChange| {
        !matches!(change.finding, DiffFinding::Identical | DiffFinding::Undecided)
    };
    let shown = || diff.changes.iter().filter(is_shown);
    let brackets =
        format!("Brackets are {} intervals of the change.", level(diff.dataset.settings.alpha));
    let has_interval = |change: &MetricChange| shown_values(change).1.interval.low.is_finite();
    let explanations = [
        shown().any(|change| change.medians.is_none()).then_some("Old and new are means."),
        shown().any(has_interval).then_some(brackets.as_str()),
        shown()
            .any(|change| change.medians.is_some())
            .then_some("For Go's benchmarks, old and new are medians, as in benchstat."),
        shown().any(|change| change.contrast.has_lost).then_some(
            "A star marks means that leave out trials without a value, which the test counts as \
             worst.",
        ),
        shown()
            .any(|change| change.metric == MetricId::Effort)
            .then_some("Evaluations count only as far as both versions searched."),
        shown()
            // Only evaluations and times are cut off at a cap, so this is a time.
            .any(|change| change.metric != MetricId::Effort && change.contrast.cap.is_some())
            .then_some("A time without success counts as twice the limit."),
        shown().any(is_split).then_some(
            "Split means that one version is usually better, and the other is better on average. \
             Either is a change for the worse.",
        ),
    ];
    let explanations: Vec<&str> = explanations.into_iter().flatten().collect();
    lines.extend((!explanations.is_empty()).then(|| explanations.join(" ")));
    lines.push(directions(diff));
    lines.extend(methods(diff));
    lines
}

/// Lists the `names`, or the first three and a count if they are many.
fn some_of(names: &[String]) -> String {
    match names.len() {
        ..=MOST_NAMED => listed(names, "and"),
        count => format!("{} and {} more", names[..3].join(", "), grouped(count as u64 - 3)),
    }
}

/// Describes one kind of change, as in `Added 2 solvers on lizard: a and b.`
fn inventory_line(
    InventoryChange { kind: novelty, noun, names, problems }: &InventoryChange,
    diff: &VersionDiff,
) -> String {
    let verb = match novelty {
        InventoryChangeKind::Added => "Added",
        InventoryChangeKind::Removed => "Removed",
        InventoryChangeKind::Renamed => "Renamed",
    };
    let is_everywhere = problems.is_empty() || problems.len() == diff.dataset.problems.len();
    let on_problems =
        if is_everywhere { String::new() } else { format!(" on {}", some_of(problems)) };
    format!("{verb} {}{on_problems}: {}.", plural(names.len(), noun), some_of(names))
}

/// Names the compared metrics, and says for each whether higher or lower is better.
fn directions(diff: &VersionDiff) -> String {
    let describe = |change: &MetricChange| {
        let problem: &ProblemData = &diff.dataset.problems[change.problem];
        let (name, direction) =
            (problem.metric_name(change.metric), problem.direction(change.metric));
        match problem.has_direction(change.metric) {
            true => format!("{name} ({} is better)", direction.name()),
            false => format!("{name} (no direction)"),
        }
    };
    format!("Compared: {}.", some_of(&distinct(diff.changes.iter().map(describe))))
}

/// Names the tests and their correction. Returns `None` if all results are identical.
fn methods(diff: &VersionDiff) -> Option<String> {
    let tested = || diff.changes.iter().filter(|change| change.finding != DiffFinding::Identical);
    let tests = distinct(tested().map(|change| change.contrast.test.name()));
    // `diff.family` is the number of comparisons that the correction allows for.
    let correction = (diff.family > 0).then(|| {
        format!(
            " Holm's correction for {} holds the chance of a false regression to {}. The findings \
             hold for the inputs that were run.",
            plural(diff.family, "comparison"),
            risk(diff.dataset.settings.alpha)
        )
    });
    tested().next().map(|_| {
        let designs = distinct(tested().map(|change| change.contrast.design.clone()));
        let designs = designs[..designs.len().min(MOST_DESIGNS)].join("; ");
        format!("Tests: {} ({designs}).{}", tests.join(", "), correction.unwrap_or_default())
    })
}
