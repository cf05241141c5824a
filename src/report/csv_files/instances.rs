//! Makes instances.csv and time_instances.csv, which have a row for each cell on each instance. A
//! cell is a solver with one value for each of its parameters, on one problem. A measure is a
//! number that trials report, such as the cost.

use super::summary::{measure_index, measure_names};
use super::{ResultKind, header};
use crate::analysis::Analysis;
use crate::analysis::dataset::MetricId;
use crate::analysis::instances::TrialStatistics;
use crate::model::Clock;
use crate::text::CsvLine;

/// Makes instances.csv. It has columns for the measures of all problems, which stay empty for a
/// problem that lacks the measure.
pub fn instances(analysis: &Analysis, _: ResultKind) -> CsvLine {
    let measures = measure_names(analysis);
    let fixed_columns =
        ["problem", "instance", "solver", "trials", "successes", "success", "evaluations"];
    let spread_columns =
        measures.iter().flat_map(|name| [format!("{name}_sd"), format!("{name}_best")]);
    let mean_columns = fixed_columns.into_iter().chain(measures.iter().copied()).map(str::to_owned);
    let mut out = CsvLine::header(mean_columns.chain(spread_columns));
    for data in analysis.problems.iter().map(|problem| &problem.data) {
        let measure_indices: Vec<_> =
            measures.iter().map(|name| measure_index(data, name)).collect();
        for cell in &data.cells {
            for (instance, trials) in cell.by_instance() {
                let statistics_of =
                    |metric| TrialStatistics::of(data, cell, metric, trials.clone());
                let successes = data.has_success.then(|| cell.successes(trials.clone()));
                out.text(&data.label).text(data.instance_name(instance)).text(&cell.label);
                out.whole(Some(trials.len() as u64)).whole(successes);
                out.number(successes.map(|count| count as f64 / trials.len() as f64));
                out.number(Some(statistics_of(MetricId::Spent).mean));
                let statistics: Vec<_> = measure_indices
                    .iter()
                    .map(|index| index.map(MetricId::Measure).map(statistics_of))
                    .collect();
                for statistics in &statistics {
                    out.number(statistics.map(|statistics| statistics.mean));
                }
                for statistics in &statistics {
                    out.number(statistics.map(|statistics| statistics.deviation))
                        .number(statistics.map(|statistics| statistics.best));
                }
                out.end();
            }
        }
    }
    out
}

/// Makes time_instances.csv, which has rows only for problems on which a time is a compared metric.
pub fn time_instances(analysis: &Analysis, _: ResultKind) -> CsvLine {
    let mut out = header(
        "problem instance solver metric trials solved mean mean_cpu_seconds mean_wall_seconds",
    );
    for problem in &analysis.problems {
        let data = &problem.data;
        for &metric in problem.metrics.iter().filter(|&&metric| data.is_timed(metric)) {
            for cell in &data.cells {
                for (instance, trials) in cell.by_instance() {
                    let solved = trials.clone().filter(|&trial| data.is_in_time(cell, trial));
                    out.text(&data.label).text(data.instance_name(instance)).text(&cell.label);
                    out.text(data.metric_name(metric)).whole(Some(trials.len() as u64));
                    out.whole(Some(solved.count() as u64));
                    out.number(Some(TrialStatistics::of(data, cell, metric, trials.clone()).mean));
                    for clock in Clock::ALL {
                        // An imported column of times is kept as CPU time but under its own title,
                        // and may be of either clock.
                        let is_known = data.clock_name(clock) == clock.name();
                        out.number(is_known.then(|| cell.times.mean(clock, trials.clone())));
                    }
                    out.end();
                }
            }
        }
    }
    out
}
