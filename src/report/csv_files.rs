//! The CSV files of an analysis.

use crate::analysis::{Analysis, Comparison, Estimate, Spread, Unit, group_by};
use crate::model::{Samples, Status};
use crate::text::CsvLine;

const SPREAD: [&str; 9] = ["", "_low", "_high", "_sd", "_min", "_q1", "_median", "_q3", "_max"];
const COVERAGE: [&str; 2] = ["_trials", "_instances"];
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
    // These come last, so that no column of the first release has moved.
    let coverages =
        measures.iter().flat_map(|(name, _)| COVERAGE.map(|suffix| format!("{name}{suffix}")));
    let mut out =
        CsvLine::header(fixed.split(' ').map(str::to_owned).chain(spreads).chain(coverages));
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
            let spreads = measures.iter().map(|(name, _)| {
                let own = data.measures.iter().position(|measure| measure.name == *name);
                own.map(|index| &summary.measures[index])
            });
            spreads.clone().for_each(|own| spread(&mut out, own));
            for coverage in spreads.map(|own| own.map(|own| own.coverage)) {
                out.whole(coverage.map(|own| own.trials as u64));
                out.whole(coverage.map(|own| own.instances as u64));
            }
            out.end();
        }
    }
    out
}

fn comparisons(analysis: &Analysis) -> CsvLine {
    let mut out = header(
        "problem metric a b estimate low high test p p_adjusted verdict effect effect_low \
         effect_high effect_measure design note more_needed a_mean b_mean cap scale \
         relative relative_low relative_high",
    );
    for problem in &analysis.problems {
        let data = &problem.data;
        for comparison in &problem.family.comparisons {
            let Comparison { metric, a, b, contrast, p_adjusted, verdict } = comparison;
            out.text(&data.label).text(data.metric_name(*metric));
            out.text(&data.cells[*a].label).text(&data.cells[*b].label);
            estimate(&mut out, contrast.difference).text(contrast.test.name());
            out.number(Some(contrast.p)).number(Some(*p_adjusted)).text(verdict.name());
            let (measure, effect) = contrast.effect.unwrap_or(("", Estimate::NONE));
            estimate(&mut out, effect)
                .text(measure)
                .text(&contrast.design)
                .text(&contrast.notes.join("; "))
                .whole(problem.more_needed(comparison, analysis.settings.alpha).map(|more| more.0));
            out.number(Some(contrast.means[0]))
                .number(Some(contrast.means[1]))
                .compact(contrast.cap);
            estimate(out.text(contrast.scale.name()), contrast.relative).end();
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
        "metric solver mean_rank problems friedman_p friedman_p_adjusted critical_difference rank \
         missing",
    );
    for ranking in &analysis.rankings {
        for (place, solver) in (1..).zip(&ranking.solvers) {
            out.text(&ranking.metric).text(&solver.label);
            out.number(Some(solver.mean_rank)).whole(Some(solver.problems as u64));
            out.number(Some(ranking.p)).number(Some(ranking.p_adjusted));
            out.number(Some(ranking.critical_difference)).whole(Some(place));
            let unnamed = ranking.problems - solver.problems - solver.missing.len();
            let more = (unnamed > 0).then(|| format!("and {unnamed} more"));
            out.text(&solver.missing.iter().cloned().chain(more).collect::<Vec<_>>().join("; "))
                .end();
        }
    }
    out
}

fn rank_comparisons(analysis: &Analysis) -> CsvLine {
    let mut out = header("metric a b estimate test p p_adjusted verdict problems wins losses");
    for ranking in &analysis.rankings {
        for pair in &ranking.pairs {
            let (a, b) = (&ranking.solvers[pair.a], &ranking.solvers[pair.b]);
            out.text(&ranking.metric).text(&a.label).text(&b.label);
            out.number(Some(pair.difference)).text(pair.test.name());
            out.number(Some(pair.p)).number(Some(pair.p_adjusted)).text(pair.verdict.name());
            for count in [pair.problems, pair.wins, pair.losses] {
                out.whole(Some(count as u64));
            }
            out.end();
        }
    }
    out
}
