//! Makes the summary.csv of a tuning's search, which is the leaderboard of each solver's
//! *candidates* (configurations), and the search's rows of importance.csv.

use crate::analysis::distinct;
use crate::store::SearchSummary;
use crate::text::CsvLine;

pub fn leaderboard(searches: &[SearchSummary]) -> CsvLine {
    let metrics =
        distinct(searches.iter().flat_map(|search| &search.goals).map(|goal| &goal.metric));
    let axes = searches.iter().flat_map(|search| &search.leaders).flat_map(|leader| &leader.axes);
    let keys = distinct(axes.map(|(key, _)| key));
    let fixed = "solver rank winner trials failed trials_pruned".split(' ').map(str::to_owned);
    let of_metrics = metrics.iter().flat_map(|name| [(*name).clone(), format!("{name}_beaten")]);
    let of_keys = keys.iter().map(|key| format!("solver.{key}"));
    let mut out = CsvLine::header(fixed.chain(of_metrics).chain(of_keys));
    for search in searches {
        for (rank, leader) in (1..).zip(&search.leaders) {
            out.text(&leader.label)
                .whole(Some(rank as u64))
                .text(&(rank <= search.winners).to_string());
            for count in [leader.counts.trials, leader.counts.failed, leader.counts.pruned] {
                out.whole(Some(count as u64));
            }
            for &metric in &metrics {
                let goal = search.goals.iter().position(|goal| goal.metric == *metric);
                let merit = goal.and_then(|goal| leader.merits.get(goal));
                out.number(merit.and_then(|merit| merit.mean)).number(merit.map(|one| one.beaten));
            }
            for &key in &keys {
                out.text(leader.axes.iter().find(|axis| axis.0 == *key).map_or("", |axis| &axis.1));
            }
            out.end();
        }
    }
    out
}

/// Appends a row for each parameter. The model of a search gives only its `total` share, and that
/// holds for all problems together.
pub fn add_importances(searches: &[SearchSummary], out: &mut CsvLine) {
    for search in searches {
        for goal in &search.goals {
            for (parameter, total) in &goal.importances {
                out.text("")
                    .text(&search.solver)
                    .text(&goal.metric)
                    .text(parameter)
                    .text("parameter");
                out.number(None).number(None).number(None).number(Some(*total)).end();
            }
        }
    }
}
