//! Makes the CSV files that hold the outcomes of statistical tests.
//!
//! `a` and `b` are the two sides of a comparison, and a difference is `a` minus `b`. Each function
//! makes both the file for times and that for all other metrics, as `result_kind` says.

use super::{ResultKind, estimate, header};
use crate::analysis::{Analysis, Comparison};
use crate::stats::Estimate;
use crate::text::CsvLine;

/// Makes comparisons.csv: a row for each tested pair of solver configurations, on each problem and
/// metric.
pub fn comparisons(analysis: &Analysis, result_kind: ResultKind) -> CsvLine {
    let mut out = header(
        "problem metric a b estimate low high test p p_adjusted verdict effect effect_low \
         effect_high effect_measure design note more_needed a_mean b_mean cap scale \
         relative relative_low relative_high probability_of_improvement \
         probability_of_improvement_low probability_of_improvement_high",
    );
    for problem in &analysis.problems {
        let data = &problem.data;
        let comparisons = problem.family.comparisons.iter();
        for comparison in comparisons.filter(|pair| result_kind.takes(data.is_timed(pair.metric))) {
            let Comparison { metric, a, b, contrast, p_adjusted, verdict, improvement } =
                comparison;
            out.text(&data.label).text(data.metric_name(*metric));
            out.text(&data.cells[*a].label).text(&data.cells[*b].label);
            estimate(&mut out, contrast.difference).text(contrast.test.name());
            out.number(Some(contrast.p)).number(Some(*p_adjusted)).text(verdict.name());
            let (effect_name, effect) = contrast.effect.unwrap_or(("", Estimate::NONE));
            estimate(&mut out, effect)
                .text(effect_name)
                .text(&contrast.design)
                .text(&contrast.notes.join("; "))
                .whole(
                    problem.more_needed(comparison, analysis.settings.alpha).map(|more| more.count),
                );
            out.number(Some(contrast.means[0]))
                .number(Some(contrast.means[1]))
                .compact(contrast.cap);
            estimate(out.text(contrast.scale.name()), contrast.relative);
            estimate(&mut out, *improvement).end();
        }
    }
    out
}

/// Makes ranks.csv: each solver's mean rank across the problems, or across the instances of a
/// single problem.
pub fn ranks(analysis: &Analysis, result_kind: ResultKind) -> CsvLine {
    let mut out = header(
        "metric solver mean_rank problems friedman_p friedman_p_adjusted critical_difference rank \
         missing friedman_statistic",
    );
    for ranking in analysis.rankings.iter().filter(|ranking| result_kind.takes(ranking.is_timed)) {
        for (rank, solver) in (1..).zip(&ranking.solvers) {
            out.text(&ranking.metric).text(&solver.label);
            out.number(Some(solver.mean_rank)).whole(Some(solver.problems as u64));
            out.number(Some(ranking.p)).number(Some(ranking.p_adjusted));
            out.number(Some(ranking.critical_difference)).whole(Some(rank));
            // `missing` may name only some of the problems on which the solver has no result.
            let unnamed = ranking.problems - solver.problems - solver.missing.len();
            let more = (unnamed > 0).then(|| format!("and {unnamed} more"));
            out.text(&solver.missing.iter().cloned().chain(more).collect::<Vec<_>>().join("; "));
            out.number(Some(ranking.statistic)).end();
        }
    }
    out
}

/// Makes rank_comparisons.csv: a row for each pair of solvers that was tested across problems.
pub fn rank_comparisons(analysis: &Analysis, result_kind: ResultKind) -> CsvLine {
    let mut out = header("metric a b estimate test p p_adjusted verdict problems wins losses");
    for ranking in analysis.rankings.iter().filter(|ranking| result_kind.takes(ranking.is_timed)) {
        // The pairs of a ranking over one problem's instances have that problem's verdicts, which
        // are in comparisons.csv.
        for pair in ranking.pairs.iter().filter(|_| !ranking.is_on_instances()) {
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
