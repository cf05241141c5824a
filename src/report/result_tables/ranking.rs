//! Fills the two main tables of a problem: the ranking of its cells, and the list of its pairwise
//! comparisons. A cell is a solver with one value for each of its parameters, on one problem.

use std::collections::{HashMap, HashSet};

use super::CHOSEN;
use super::parameters::Parameters;
use crate::analysis::dataset::{Cell, MetricId};
use crate::analysis::{Comparison, ProblemAnalysis, Scheme, StatisticalTest, Verdict, distinct};
use crate::experiment::AnalysisSettings;
use crate::model::{Clock, Status};
use crate::report::findings::title;
use crate::report::numbers::{Style, duration, estimate, level, p_value, percent, rounded};
use crate::report::statistic::SummaryStatistic;
use crate::report::table_layout::{ColumnPriority, ReportColumn, ReportTable};
use crate::stats::rounding::tied;
use crate::text::{grouped, plural};

/// The statuses that get columns of counts, since the success rate does not tell them apart.
const SET_APART: [Status; 4] =
    [Status::Timeout, Status::Pruned, Status::Unsolvable, Status::Failed];

const SPLIT: &str = "Split means that one is usually better, but not on average.";
const VERDICT: &str = "The verdict names the better one.";
const PROBABILITY: &str = "P(a better) is the chance that a trial of a beats one of b.";

/// The first `limit` cells in order, each with its estimates and its verdicts against the first
/// cell or the baseline.
pub fn ranking(
    problem: &ProblemAnalysis,
    settings: &AnalysisSettings,
    limit: usize,
) -> ReportTable {
    let data = &problem.data;
    let (reference, against) = match problem.family.rivals.scheme {
        Scheme::Baseline(baseline) => (baseline, "against the baseline"),
        _ => (problem.order[0], "against the first"),
    };
    // For each cell, its verdicts against the reference, turned so that `A` means the cell is
    // better.
    let mut verdicts: HashMap<usize, Vec<(MetricId, Verdict)>> = HashMap::new();
    let tested = problem
        .family
        .comparisons
        .iter()
        .filter(|pair| pair.contrast.test != StatisticalTest::None);
    for Comparison { metric, a, b, verdict, .. } in tested {
        match (*a == reference, *b == reference) {
            (true, _) => verdicts.entry(*b).or_default().push((*metric, verdict.reversed())),
            (_, true) => verdicts.entry(*a).or_default().push((*metric, *verdict)),
            _ => {}
        }
    }
    let cells = &problem.order[..limit.min(problem.order.len())];
    let shown_cells = || cells.iter().map(|&cell| &data.cells[cell]);
    let parameters = Parameters::of(shown_cells(), None);
    let mut columns = vec![ReportColumn::number("#")];
    columns.extend(parameters.columns(&data.abbreviations));
    let are_equally_many = distinct(data.cells.iter().map(Cell::trials)).len() == 1;
    // A column's priority says how soon the terminal leaves it out for width: `Extra` first, then
    // `Detail`, then `Support`. `Usual` and `Answer` columns always stay.
    columns.push(ReportColumn::number("trials").with(if are_equally_many {
        ColumnPriority::Extra
    } else {
        ColumnPriority::Usual
    }));
    // Crashes have a column of counts anyway.
    let shown = problem.metrics.iter().filter(|&&metric| metric != MetricId::Failed);
    let statistics: Vec<SummaryStatistic<'_>> =
        shown.map(|&metric| SummaryStatistic::new(problem, metric)).collect();
    let mut bold = HashSet::new();
    for (position, statistic) in statistics.iter().enumerate() {
        let best = statistic.best_of(cells).into_iter();
        bold.extend(best.map(|row| (row, columns.len())));
        // The note that a value leaves out some results is in the interval's column, which must
        // then not be dropped for width.
        let is_marked = cells.iter().any(|&cell| statistic.partial(cell).is_some());
        let (value, interval) = match position {
            0 if is_marked => (ColumnPriority::Answer, ColumnPriority::Answer),
            0 => (ColumnPriority::Answer, ColumnPriority::Support),
            _ if is_marked => (ColumnPriority::Usual, ColumnPriority::Usual),
            _ => (ColumnPriority::Usual, ColumnPriority::Detail),
        };
        let column = ReportColumn::number(&statistic.name()).named(statistic.metric_name());
        columns.push(column.explained_by(statistic.explanation().unwrap_or_default()).with(value));
        columns.push(ReportColumn::annotation().with(interval));
    }
    columns.extend(SET_APART.map(|status| ReportColumn::number(status.name())));
    let time = if data.time_column.is_some() { "time/trial" } else { "CPU/trial" };
    columns.extend([
        ReportColumn::number(time).named("time_per_trial").with(ColumnPriority::Extra),
        ReportColumn::text(against)
            .named("verdict")
            .explained_by(SPLIT)
            .with(ColumnPriority::Answer),
    ]);
    let row = |(position, &index): (usize, &usize)| {
        let cell = &data.cells[index];
        let mut row = vec![(position + 1).to_string()];
        row.extend(parameters.texts(cell));
        row.push(grouped(cell.trials() as u64));
        for statistic in &statistics {
            let [value, interval] = statistic.texts(index);
            let mark = statistic.partial(index).filter(|_| !value.is_empty());
            row.extend([
                value,
                format!("{interval} {}", mark.unwrap_or_default()).trim().to_owned(),
            ]);
        }
        row.extend(SET_APART.map(|status| {
            Some(cell.count(status)).filter(|&n| n > 0).map(grouped).unwrap_or_default()
        }));
        let seconds =
            Some(cell.times.mean(Clock::Cpu, 0..cell.trials())).filter(|mean| mean.is_finite());
        row.push(seconds.map(duration).unwrap_or_default());
        row.push(
            verdicts
                .get(&index)
                .map(|verdicts| verdict_summary(problem, verdicts))
                .unwrap_or_default(),
        );
        row
    };
    // Commands that were timed in turns have intervals only for their ratios.
    let mut interval_note = match problem.is_timed_in_turns() {
        true => "The figures are means.".to_owned(),
        false => format!("Intervals are at {}.", level(settings.alpha)),
    };
    // `monitor` is set if a stopping rule ran, which has intervals of its own.
    if data.monitor.is_none() && data.cells.iter().any(Cell::has_several_instances) {
        interval_note += " They include the differences between the instances.";
    }
    // `chosen` lists the cells whose intervals were widened because they rank first.
    if problem.chosen.iter().any(|(_, cell)| cells.contains(cell)) {
        interval_note += &format!(" {CHOSEN}");
    }
    let explanations = distinct(statistics.iter().filter_map(|statistic| statistic.explanation()));
    let mut sentences: Vec<String> = explanations.into_iter().map(str::to_owned).collect();
    if verdicts.values().flatten().any(|(_, verdict)| verdict.is_split()) {
        sentences.push(SPLIT.to_owned());
    }
    if departs_from_estimates(problem, limit) {
        let reason = "The order is not that of these figures alone: it also goes by lost results, \
                      shared instances and the tests.";
        sentences.push(reason.to_owned());
    }
    if let Some(more @ 1..) = data.cells.len().checked_sub(limit) {
        sentences.push(format!("summary.csv has {}.", plural(more, "more cell")));
    }
    let footnote = sentences.join(" ");
    let rows = cells.iter().enumerate().map(row).collect();
    let table = ReportTable::new(title(problem), columns, rows);
    ReportTable { kind: "ranking", keys: 2, bold, interval_note, footnote, ..table }
        .without_empty_columns()
}

/// Whether, among the first `limit` cells, one shows a better estimate than the one above it.
fn departs_from_estimates(problem: &ProblemAnalysis, limit: usize) -> bool {
    let Some(&primary) = problem.metrics.first() else { return false };
    // A badness is the estimate with its sign set so that lower is better.
    let badness = |cell: usize| SummaryStatistic::new(problem, primary).badness(cell);
    let shown = &problem.order[..limit.min(problem.order.len())];
    shown.windows(2).any(|pair| {
        let (above, below) = (badness(pair[0]), badness(pair[1]));
        below < above && !tied(below, above)
    })
}

/// Sums up a cell's verdicts, as in `worse: success, cost`, or just `worse` if that holds for all.
fn verdict_summary(problem: &ProblemAnalysis, verdicts: &[(MetricId, Verdict)]) -> String {
    let part = |(word, wanted): (&str, Verdict)| {
        let metrics = verdicts.iter().filter(|entry| entry.1 == wanted);
        let names: Vec<&str> = metrics.map(|entry| problem.data.metric_title(entry.0)).collect();
        let all = names.len() == verdicts.len();
        (!names.is_empty())
            .then(|| if all { word.to_owned() } else { format!("{word}: {}", names.join(", ")) })
    };
    let kinds = [
        ("better", Verdict::A),
        ("worse", Verdict::B),
        ("higher", Verdict::Higher),
        ("lower", Verdict::Lower),
        ("split", Verdict::SplitA),
        ("split", Verdict::SplitB),
        ("equivalent", Verdict::Equivalent),
    ];
    let parts: Vec<String> = kinds.into_iter().filter_map(part).collect();
    if parts.is_empty() { Verdict::Undecided.name().to_owned() } else { parts.join("; ") }
}

/// The first `limit` comparisons, each with its difference, test and verdict.
pub fn comparisons(problem: &ProblemAnalysis, limit: usize) -> ReportTable {
    let (data, all) = (&problem.data, &problem.family.comparisons);
    let row = |comparison: &Comparison| {
        let Comparison { metric, a, b, contrast, p_adjusted, verdict, improvement } = comparison;
        let [difference, interval] = estimate(contrast.difference, Style::of(data, *metric));
        let effect = contrast.effect.filter(|effect| !effect.1.value.is_nan());
        vec![
            data.metric_title(*metric).to_owned(),
            data.cells[*a].name.to_string(),
            data.cells[*b].name.to_string(),
            difference,
            interval,
            percent(contrast.relative.value),
            effect
                .map(|(name, effect)| format!("{name} {}", rounded(effect.value, 2)))
                .unwrap_or_default(),
            percent(improvement.value),
            contrast.test.name().to_owned(),
            p_value(*p_adjusted),
            verdict.name().to_owned(),
        ]
    };
    let adjustment = format!(
        "p is adjusted {}; the intervals are not.",
        // A winner is corrected only for the number of winners that are sought, if that is less
        // than the number of comparisons.
        match problem.family.correction.winners < problem.family.correction.pairs {
            true => "by Holm's method, or for a winner by its having to beat all rivals".to_owned(),
            false => format!("by {}'s method", problem.correction()),
        }
    );
    let mut footnote = format!("{VERDICT} {adjustment} {PROBABILITY}");
    if problem.metrics.iter().any(|metric| metric.is_rate()) {
        footnote += " Differences of rates are percentage points.";
    }
    if problem.metrics.iter().any(|&metric| data.is_gap(metric)) {
        footnote += " Differences of gaps are percentage points.";
    }
    if all.iter().any(|pair| data.is_timed(pair.metric) && pair.contrast.cap.is_some()) {
        footnote += " Times count as PAR2, with the smaller limit of the two.";
    }
    if problem.metrics.contains(&MetricId::Effort) {
        footnote += " Evaluations count only as far as both cells searched.";
    }
    if all.len() > limit {
        footnote += &format!(" comparisons.csv has all {}.", grouped(all.len() as u64));
    }
    let columns = [
        ReportColumn::text("metric"),
        ReportColumn::text("a"),
        ReportColumn::text("b"),
        ReportColumn::number("a - b").named("difference").with(ColumnPriority::Answer),
        ReportColumn::annotation(),
        ReportColumn::number("relative"),
        ReportColumn::text("effect"),
        ReportColumn::number("P(a better)").named("probability").explained_by(PROBABILITY),
        ReportColumn::text("test"),
        ReportColumn::number("adjusted p")
            .named("p")
            .explained_by(&adjustment)
            .with(ColumnPriority::Answer),
        ReportColumn::text("verdict").explained_by(VERDICT).with(ColumnPriority::Answer),
    ];
    let rows = all.iter().take(limit).map(row).collect();
    ReportTable {
        kind: "comparisons",
        title: format!("Comparisons on {}", data.label),
        columns: columns.into(),
        rows,
        keys: 3,
        footnote,
        ..ReportTable::default()
    }
    .without_empty_columns()
}
