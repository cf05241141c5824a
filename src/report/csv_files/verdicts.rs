//! The files of comparisons and of ranks.

use super::{Part, estimate, header};
use crate::analysis::{Analysis, Comparison};
use crate::stats::Estimate;
use crate::text::CsvLine;

pub fn comparisons(analysis: &Analysis, part: Part) -> CsvLine {
    let mut out = header(
        "problem metric a b estimate low high test p p_adjusted verdict effect effect_low \
         effect_high effect_measure design note more_needed a_mean b_mean cap scale \
         relative relative_low relative_high probability_of_improvement \
         probability_of_improvement_low probability_of_improvement_high",
    );
    for problem in &analysis.problems {
        let data = &problem.data;
        let comparisons = problem.family.comparisons.iter();
        for comparison in comparisons.filter(|own| part.takes(data.is_timed(own.metric))) {
            let Comparison { metric, a, b, contrast, p_adjusted, verdict, improvement } =
                comparison;
            out.text(&data.label).text(data.metric_name(*metric));
            out.text(&data.cells[*a].label).text(&data.cells[*b].label);
            estimate(&mut out, contrast.difference).text(contrast.test.name());
            out.number(Some(contrast.p)).number(Some(*p_adjusted)).text(verdict.name());
            let (measure, effect) = contrast.effect.unwrap_or(("", Estimate::NONE));
            estimate(&mut out, effect)
                .text(measure)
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

pub fn ranks(analysis: &Analysis, part: Part) -> CsvLine {
    let mut out = header(
        "metric solver mean_rank problems friedman_p friedman_p_adjusted critical_difference rank \
         missing friedman_statistic",
    );
    for ranking in analysis.rankings.iter().filter(|own| part.takes(own.is_timed)) {
        for (place, solver) in (1..).zip(&ranking.solvers) {
            out.text(&ranking.metric).text(&solver.label);
            out.number(Some(solver.mean_rank)).whole(Some(solver.problems as u64));
            out.number(Some(ranking.p)).number(Some(ranking.p_adjusted));
            out.number(Some(ranking.critical_difference)).whole(Some(place));
            let unnamed = ranking.problems - solver.problems - solver.missing.len();
            let more = (unnamed > 0).then(|| format!("and {unnamed} more"));
            out.text(&solver.missing.iter().cloned().chain(more).collect::<Vec<_>>().join("; "));
            out.number(Some(ranking.statistic)).end();
        }
    }
    out
}

pub fn rank_comparisons(analysis: &Analysis, part: Part) -> CsvLine {
    let mut out = header("metric a b estimate test p p_adjusted verdict problems wins losses");
    for ranking in analysis.rankings.iter().filter(|own| part.takes(own.is_timed)) {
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
