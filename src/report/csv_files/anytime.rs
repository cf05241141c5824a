//! targets.csv, ecdf.csv and budgets.csv, and their twins in seconds.

use super::{Part, estimate, header};
use crate::analysis::Analysis;
use crate::analysis::anytime::{AnytimeAnalysis, Progress};
use crate::analysis::dataset::{Cell, ProblemData};
use crate::model::Meter;
use crate::stats::Estimate;
use crate::text::CsvLine;

impl Part {
    fn meter(self) -> Meter {
        match self {
            Self::Untimed => Meter::Evaluations,
            Self::Timed => Meter::Seconds,
        }
    }
}

/// One cell by one meter.
struct Subject<'a> {
    problem: &'a ProblemData,
    cell: &'a Cell,
    all: &'a AnytimeAnalysis,
    own: &'a Progress,
}

impl Subject<'_> {
    fn begin<'l>(&self, line: &'l mut CsvLine) -> &'l mut CsvLine {
        line.text(&self.problem.label).text(&self.cell.label)
    }
}

fn subjects(analysis: &Analysis, part: Part) -> impl Iterator<Item = Subject<'_>> {
    analysis.problems.iter().flat_map(move |problem| {
        let (all, problem) = (problem.anytime_by(part.meter()), &problem.data);
        all.into_iter().flat_map(move |all| {
            let cells = problem.cells.iter().zip(&all.cells);
            cells.map(move |(cell, own)| Subject { problem, cell, all, own })
        })
    })
}

pub fn targets(analysis: &Analysis, part: Part) -> CsvLine {
    let mut out = header(
        "problem solver target trials successes ert ert_low ert_high success_rate success_low \
         success_high metric",
    );
    for subject in subjects(analysis, part) {
        for ((metric, target), own) in subject.problem.targets.named().zip(&subject.own.targets) {
            subject.begin(&mut out).compact(Some(target));
            out.whole(Some(own.trials)).whole(Some(own.successes));
            estimate(estimate(&mut out, own.ert), own.rate).text(metric).end();
        }
    }
    out
}

pub fn ecdf(analysis: &Analysis, part: Part) -> CsvLine {
    let mut out = CsvLine::header(["problem", "solver", part.meter().name(), "share"]);
    for subject in subjects(analysis, part) {
        for (&budget, &share) in subject.all.ecdf_budgets.iter().zip(&subject.own.ecdf) {
            subject.begin(&mut out).compact(Some(budget)).number(Some(share)).end();
        }
    }
    out
}

pub fn budgets(analysis: &Analysis, part: Part) -> CsvLine {
    let mut out = header(&format!(
        "problem solver {} trials cost cost_low cost_high cost_q1 cost_median cost_q3 gap gap_low \
         gap_high cost_ratio cost_ratio_low cost_ratio_high",
        part.meter().name()
    ));
    for subject in subjects(analysis, part) {
        for (&budget, own) in subject.all.fixed_budgets.iter().zip(&subject.own.at_budgets) {
            subject
                .begin(&mut out)
                .compact(Some(budget))
                .whole(Some(own.cost.coverage.trials as u64));
            estimate(&mut out, own.cost.mean);
            for &quartile in &own.cost.quantiles[1..4] {
                out.number(Some(quartile));
            }
            let ratio = own.ratio.map_or(Estimate::NONE, |ratio| ratio.mean);
            estimate(estimate(&mut out, own.gap), ratio).end();
        }
    }
    out
}
