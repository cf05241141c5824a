//! Makes summary.csv and time_summary.csv, which have one row for each cell with its counts,
//! estimates and rank. A cell is a solver with one value for each of its parameters, on one
//! problem. A measure is a number that trials report, such as the cost.
//!
//! `ert` is the expected running time: all evaluations spent, divided by the successes. `par2` and
//! `par10` are means in which a trial without success counts as 2 or 10 times the limit. The
//! virtual best is an imagined solver that takes the best cell's result on each instance.

use super::{ResultKind, estimate, header, search};
use crate::analysis::dataset::{Cell, MetricId, ProblemData};
use crate::analysis::{Analysis, CellProspect, ProblemAnalysis, SamplingUnit, Spread, distinct};
use crate::model::{Clock, PeakMemory, Samples, Status};
use crate::stats::Estimate;
use crate::text::CsvLine;

/// The columns with which summary.csv begins.
const FIXED: &str = "problem solver trials successes success_rate success_low success_high ert \
    ert_low ert_high par10 exhausted timeouts unsolvable failed instances unit rank chosen_best";
/// The suffixes of the columns that describe the distribution of one measure.
const SPREAD: [&str; 9] = ["", "_low", "_high", "_sd", "_min", "_q1", "_median", "_q3", "_max"];
/// The suffixes of the columns that count the trials and instances that have a value.
const COVERAGE: [&str; 2] = ["_trials", "_instances"];
/// The suffixes of the columns that give the mean ratio to the best cell.
const RATIO: [&str; 3] = ["_ratio", "_ratio_low", "_ratio_high"];
/// The columns that say whether a cell beats every rival, and whether no rival beats it.
const PROSPECT: [&str; 2] = ["winner", "could_be_best"];
/// The statuses that have a column of counts, in the order of `FIXED`.
const COUNTED: [Status; 4] =
    [Status::Exhausted, Status::Timeout, Status::Unsolvable, Status::Failed];

/// Appends the `SPREAD` columns, which stay empty for `None`.
fn spread(line: &mut CsvLine, spread: Option<&Spread>) {
    estimate(line, spread.map_or(Estimate::NONE, |spread| spread.mean))
        .number(spread.map(|s| s.deviation));
    // These are the minimum, the three quartiles and the maximum.
    for index in 0..5 {
        line.number(spread.map(|spread| spread.quantiles[index]));
    }
}

/// Appends the `winner` and `could_be_best` columns, which stay empty for `None`.
fn prospect(line: &mut CsvLine, prospect: Option<CellProspect>) -> &mut CsvLine {
    let text = |truth: Option<bool>| truth.map(|truth| truth.to_string()).unwrap_or_default();
    line.text(&text(prospect.map(|one| one.wins)))
        .text(&text(prospect.map(|one| one.could_be_best)))
}

/// The names of all measures that do not depend on a clock, with the cost first.
pub fn measure_names(analysis: &Analysis) -> Vec<&str> {
    let measures = analysis.problems.iter().flat_map(|problem| &problem.data.measures);
    let names = measures.filter(|measure| !measure.is_timed()).map(|measure| measure.name.as_str());
    distinct(["cost"].into_iter().chain(names))
}

/// The index of the untimed measure called `name` among the measures of `problem`.
pub fn measure_index(problem: &ProblemData, name: &str) -> Option<usize> {
    problem.measures.iter().position(|measure| measure.name == name && !measure.is_timed())
}

/// The untimed metrics of `problem` for which ratios to the best cell exist, with their names.
fn with_ratios(problem: &ProblemAnalysis) -> impl Iterator<Item = (&str, MetricId)> {
    let results = problem.family.results.iter().filter(|result| result.ratios.is_some());
    let metrics =
        results.map(|result| result.metric).filter(|&metric| !problem.data.is_timed(metric));
    metrics.map(|metric| (problem.data.metric_name(metric), metric))
}

pub fn summary(analysis: &Analysis, _: ResultKind) -> CsvLine {
    if let Some(searches) = analysis.searches() {
        return search::leaderboard(searches);
    }
    let measures = measure_names(analysis);
    let ratio_metrics =
        distinct(analysis.problems.iter().flat_map(with_ratios).map(|named| named.0));
    let columns = |names: &[&str], suffixes: &[&str]| -> Vec<String> {
        names
            .iter()
            .flat_map(|name| suffixes.iter().map(move |end| format!("{name}{end}")))
            .collect()
    };
    // New columns come last, so that no column of the first release has moved.
    let names = [
        FIXED.split(' ').map(str::to_owned).collect(),
        columns(&["evaluations"], &SPREAD),
        columns(&measures, &SPREAD),
        columns(&measures, &COVERAGE),
        columns(&ratio_metrics, &RATIO),
        analysis.parameters.clone(),
        PROSPECT.map(str::to_owned).into(),
        columns(&["evaluations"], &["_iqm"]),
        columns(&measures, &["_iqm"]),
        // A program may report a metric called `pruned`.
        vec!["trials_pruned".to_owned()],
    ];
    let mut out = CsvLine::header(names.concat());
    for problem in &analysis.problems {
        let data = &problem.data;
        let mut ranks = vec![0; data.cells.len()];
        for (&cell, rank) in problem.order_without_times().iter().zip(1..) {
            ranks[cell] = rank;
        }
        // `chosen_best` marks the best cell of each solver that has varying parameters (`axes`).
        let mut is_chosen = vec![false; data.cells.len()];
        for cell in problem.leaders_without_times() {
            is_chosen[cell] = !data.cells[cell].axes.is_empty();
        }
        // The same seed must give this file again, so it names no winner on a time that we
        // measured. Imported times are read from a file, and so do repeat.
        let is_repeatable = |&&metric: &&MetricId| data.is_imported || !data.is_timed(metric);
        let prospects = problem
            .metrics
            .first()
            .filter(is_repeatable)
            .map(|&primary| problem.prospects(primary));
        let measure_indices: Vec<_> =
            measures.iter().map(|name| measure_index(data, name)).collect();
        for (index, rank) in ranks.into_iter().enumerate() {
            let (cell, summary) = (&data.cells[index], &problem.summaries[index]);
            counts(&mut out, problem, index);
            out.whole(Some(rank)).text(&is_chosen[index].to_string());
            spread(&mut out, Some(&summary.evaluations));
            let spreads =
                measure_indices.iter().map(|index| index.map(|index| &summary.measures[index]));
            spreads.clone().for_each(|measure| spread(&mut out, measure));
            for coverage in spreads.clone().map(|measure| measure.map(|measure| measure.coverage)) {
                out.whole(coverage.map(|coverage| coverage.trials as u64));
                out.whole(coverage.map(|coverage| coverage.instances as u64));
            }
            for name in &ratio_metrics {
                let metric = with_ratios(problem).find(|named| named.0 == *name);
                let ratio = metric.and_then(|(_, metric)| problem.ratio(index, metric));
                estimate(&mut out, ratio.map_or(Estimate::NONE, |ratio| ratio.mean));
            }
            for parameter_index in 0..analysis.parameters.len() {
                out.text(cell.parameters.get(parameter_index).map_or("", AsRef::as_ref));
            }
            prospect(&mut out, prospects.as_ref().map(|all| all[index]));
            for spread in [Some(&summary.evaluations)].into_iter().chain(spreads) {
                out.number(spread.map(|spread| spread.interquartile_mean));
            }
            out.whole(Some(cell.count(Status::Pruned))).end();
        }
    }
    out
}

/// Appends the columns from `problem` to `unit`.
fn counts(out: &mut CsvLine, problem: &ProblemAnalysis, cell: usize) {
    let (data, summary) = (&problem.data, &problem.summaries[cell]);
    let cell: &Cell = &data.cells[cell];
    out.text(&data.label).text(&cell.label).whole(Some(cell.trials() as u64));
    out.whole(data.has_success.then(|| cell.successes(0..cell.trials())));
    estimate(estimate(out, summary.success), summary.ert).number(Some(summary.par10));
    for status in COUNTED {
        out.whole(Some(cell.count(status)));
    }
    out.whole(Some(cell.by_instance().count() as u64)).text(match summary.unit {
        SamplingUnit::Trial => "trial",
        SamplingUnit::Instance => "instance",
        SamplingUnit::Block => data.samples.map_or("block", Samples::noun),
        SamplingUnit::Constant => "constant",
    });
}

pub fn time_summary(analysis: &Analysis, _: ResultKind) -> CsvLine {
    let mut out = header(
        "problem solver metric trials solved par2 par2_low par2_high par10 limit instances_solved \
         unique rank mean_cpu_seconds mean_wall_seconds peak_memory_bytes virtual_best_solved \
         virtual_best_par2 virtual_best_par10 winner could_be_best",
    );
    let finite = |number: f64| number.is_finite().then_some(number);
    for problem in &analysis.problems {
        // `problem.times` has an entry for each clock, and the rows are about the first.
        let (data, Some(time)) = (&problem.data, problem.times.first()) else { continue };
        let mut ranks = vec![None; data.cells.len()];
        let order = time
            .metric
            .and_then(|metric| problem.result(metric))
            .map(|result| &result.ranking.order);
        order.into_iter().flatten().zip(1..).for_each(|(&cell, rank)| ranks[cell] = Some(rank));
        let prospects = time.metric.map(|metric| problem.prospects(metric));
        for (index, ((cell, summary), rank)) in
            data.cells.iter().zip(&time.cells).zip(ranks).enumerate()
        {
            out.text(&data.label).text(&cell.label).text(data.clock_name(time.clock));
            out.whole(Some(summary.trials as u64)).whole(Some(summary.solved as u64));
            estimate(&mut out, finite(summary.par2.value).map_or(Estimate::NONE, |_| summary.par2));
            out.number(finite(summary.par10)).compact(finite(cell.times.limit(time.clock)));
            out.whole(Some(summary.instances_solved as u64))
                .whole(Some(summary.unique as u64))
                .whole(rank);
            for clock in Clock::ALL {
                // An imported column of times is kept as CPU time but under its own title, and may
                // be of either clock.
                let is_known = data.clock_name(clock) == clock.name();
                out.number(is_known.then(|| cell.times.mean(clock, 0..cell.trials())));
            }
            let virtual_best = &time.virtual_best;
            out.whole(cell.times.peak_memory.map(PeakMemory::bytes))
                .whole(Some(virtual_best.solved as u64));
            out.number(finite(virtual_best.par2.value)).number(finite(virtual_best.par10));
            prospect(&mut out, prospects.as_ref().map(|all| all[index])).end();
        }
    }
    out
}
