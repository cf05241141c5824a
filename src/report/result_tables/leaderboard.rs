//! Makes the leaderboard of a tuning's search: the best *candidates* (configurations) of one
//! solver.

use crate::analysis::distinct;
use crate::report::numbers::{percent, rounded};
use crate::report::table_layout::{ColumnPriority, ReportColumn, ReportTable};
use crate::store::{Leader, SearchSummary, TuningSummary};
use crate::text::grouped;

/// Lists the first `limit` candidates of `search`.
pub fn leaderboard(tuning: &TuningSummary, search: &SearchSummary, limit: usize) -> ReportTable {
    let leaders = &search.leaders[..search.leaders.len().min(limit)];
    let keys = distinct(leaders.iter().flat_map(|leader| &leader.axes).map(|(key, _)| key));
    let has_several_instances = tuning.training_instances > 1;
    let mut columns = vec![ReportColumn::number("#")];
    columns.extend(keys.iter().map(|key| ReportColumn::text(key).with(ColumnPriority::Parameter)));
    columns.extend(
        ["trials", "failed", "pruned"]
            .map(|name| ReportColumn::number(name).with(ColumnPriority::Detail)),
    );
    for goal in &search.goals {
        let share =
            if search.goals.len() > 1 { &format!("beats on {}", goal.metric) } else { "beats" };
        let headers = [goal.metric.as_str(), share];
        columns.extend(headers.map(|name| ReportColumn::number(name).with(ColumnPriority::Answer)));
    }
    let row = |(rank, leader): (usize, &Leader)| {
        let value = |key: &&String| leader.axes.iter().find(|axis| axis.0 == **key);
        let mut row = vec![rank.to_string()];
        row.extend(
            keys.iter().map(|key| value(key).map(|axis| axis.1.clone()).unwrap_or_default()),
        );
        // Only the default has no tuned values.
        if let Some(first_value) = row.get_mut(1).filter(|_| leader.axes.is_empty()) {
            "default".clone_into(first_value);
        }
        for count in [leader.counts.trials, leader.counts.failed, leader.counts.pruned] {
            row.push(if count > 0 { grouped(count as u64) } else { String::new() });
        }
        for merit in (0..search.goals.len()).map(|goal| leader.merits.get(goal)) {
            let beaten = merit.filter(|_| has_several_instances).map(|merit| merit.beaten);
            row.push(rounded(merit.and_then(|merit| merit.mean).unwrap_or(f64::NAN), 4));
            row.push(percent(beaten.unwrap_or(f64::NAN)));
        }
        row
    };
    let title = format!("The best candidates of {} in the search", search.solver);
    let mut table = ReportTable::new(title, columns, (1..).zip(leaders).map(row).collect());
    "These figures helped to choose the candidates, and so flatter them."
        .clone_into(&mut table.footnote);
    let beaten = |leader: &Leader| leader.merits.first().map(|merit| -merit.beaten);
    if search.goals.len() > 1 {
        table.footnote += &format!(" The first {} went on to the confirmation.", search.winners);
    } else if !leaders.is_sorted_by_key(beaten) {
        table.footnote += " The order is the search's own, which allows for luck.";
    }
    if has_several_instances {
        table.footnote += " Candidates may have had different instances; “beats” is the share of \
            all trials on the same instance that did worse.";
    }
    table.without_empty_columns()
}
