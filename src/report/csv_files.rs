//! The CSV files of an analysis.

use crate::analysis::{Analysis, Comparison, Estimate, Spread, Unit, group_by};
use crate::model::{Samples, Status};
use crate::text::CsvLine;

const SPREAD: [&str; 9] = ["", "_low", "_high", "_sd", "_min", "_q1", "_median", "_q3", "_max"];
const COUNTED: [Status; 4] =
    [Status::Exhausted, Status::Timeout, Status::Unsolvable, Status::Failed];

/// In the order of [`FILES`](super::FILES).
pub fn all(analysis: &Analysis) -> [CsvLine; 5] {
    [summary, comparisons, effects, ranks, rank_comparisons].map(|file| file(analysis))
}

fn header(names: &str) -> CsvLine {
    CsvLine::header(names.split(' '))
}

fn estimate(line: &mut CsvLine, estimate: Estimate) -> &mut CsvLine {
    line.number(Some(estimate.value))
        .number(Some(estimate.interval.low))
        .number(Some(estimate.interval.high))
}

fn spread(line: &mut CsvLine, spread: Option<&Spread>) {
    estimate(line, spread.map_or(Estimate::NONE, |spread| spread.mean))
        .number(spread.map(|s| s.deviation));
    for index in 0..5 {
        line.number(spread.map(|spread| spread.quantiles[index]));
    }
}

fn summary(analysis: &Analysis) -> CsvLine {
    let all_measures = analysis.problems.iter().flat_map(|problem| &problem.data.measures);
    let measures =
        group_by([("cost", ())].into_iter().chain(all_measures.map(|m| (m.name.as_str(), ()))));
    let fixed = "problem solver trials successes success_rate success_low success_high ert \
                 ert_low ert_high par10 exhausted timeouts unsolvable failed instances unit rank \
                 chosen_best";
    let metrics = ["evaluations"].into_iter().chain(measures.iter().map(|measure| measure.0));
    let spreads = metrics.flat_map(|metric| SPREAD.map(|suffix| format!("{metric}{suffix}")));
    let mut out = CsvLine::header(fixed.split(' ').map(str::to_owned).chain(spreads));
    for problem in &analysis.problems {
        let data = &problem.data;
        let mut places = vec![(0, false); data.cells.len()];
        problem.order.iter().zip(1..).for_each(|(&cell, rank)| places[cell].0 = rank);
        problem.leaders.iter().for_each(|&cell| places[cell].1 = !data.cells[cell].axes.is_empty());
        for ((cell, summary), (rank, chosen)) in
            data.cells.iter().zip(&problem.summaries).zip(places)
        {
            out.text(&data.label).text(&cell.label).whole(Some(cell.trials() as u64));
            out.whole(data.has_success.then(|| cell.count(Status::Solved)));
            estimate(estimate(&mut out, summary.success), summary.ert).number(Some(summary.par10));
            for status in COUNTED {
                out.whole(Some(cell.count(status)));
            }
            out.whole(Some(cell.by_instance().count() as u64)).text(match summary.unit {
                Unit::Trial => "trial",
                Unit::Instance => "instance",
                Unit::Block => data.samples.map_or("block", Samples::noun),
                Unit::Constant => "constant",
            });
            out.whole(Some(rank)).text(&chosen.to_string());
            spread(&mut out, Some(&summary.evaluations));
            for (name, _) in &measures {
                let own = data.measures.iter().position(|measure| measure.name == *name);
                spread(&mut out, own.map(|index| &summary.measures[index]));
            }
            out.end();
        }
    }
    out
}

fn comparisons(analysis: &Analysis) -> CsvLine {
    let mut out = header(
        "problem metric a b estimate low high test p p_adjusted verdict effect effect_low \
         effect_high effect_measure design note more_needed",
    );
    for problem in &analysis.problems {
        let data = &problem.data;
        for comparison in &problem.family.comparisons {
            let Comparison { metric, a, b, contrast, p_adjusted, verdict } = comparison;
            out.text(&data.label).text(data.metric_name(*metric));
            out.text(&data.cells[*a].label).text(&data.cells[*b].label);
            estimate(&mut out, contrast.difference).text(contrast.test);
            out.number(Some(contrast.p)).number(Some(*p_adjusted)).text(verdict.name());
            let (measure, effect) = contrast.effect.unwrap_or(("", Estimate::NONE));
            estimate(&mut out, effect)
                .text(measure)
                .text(&contrast.design)
                .text(&contrast.notes.join("; "))
                .whole(problem.more_needed(comparison, analysis.settings.alpha).map(|more| more.0))
                .end();
        }
    }
    out
}

fn effects(analysis: &Analysis) -> CsvLine {
    let mut out = header("problem solver parameter metric value cells mean variance_share");
    for problem in &analysis.problems {
        for effect in &problem.effects {
            for level in &effect.levels {
                out.text(&problem.data.label).text(&effect.solver).text(&effect.parameter);
                out.text(problem.data.metric_name(effect.metric)).text(&level.value);
                out.whole(Some(level.cells as u64))
                    .number(Some(level.mean))
                    .number(Some(effect.share))
                    .end();
            }
        }
    }
    out
}

fn ranks(analysis: &Analysis) -> CsvLine {
    let mut out = header(
        "metric solver mean_rank problems friedman_p friedman_p_adjusted critical_difference",
    );
    for ranking in &analysis.rankings {
        for (solver, rank) in &ranking.solvers {
            out.text(&ranking.metric)
                .text(solver)
                .number(Some(*rank))
                .whole(Some(ranking.problems as u64));
            out.number(Some(ranking.p)).number(Some(ranking.p_adjusted));
            out.number(Some(ranking.critical_difference)).end();
        }
    }
    out
}

fn rank_comparisons(analysis: &Analysis) -> CsvLine {
    let mut out = header("metric a b estimate test p p_adjusted verdict");
    for ranking in &analysis.rankings {
        for pair in &ranking.pairs {
            let (a, b) = (&ranking.solvers[pair.a], &ranking.solvers[pair.b]);
            out.text(&ranking.metric).text(&a.0).text(&b.0).number(Some(a.1 - b.1)).text("Nemenyi");
            out.number(Some(pair.p)).number(Some(pair.p_adjusted)).text(pair.verdict.name()).end();
        }
    }
    out
}
