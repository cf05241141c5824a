//! Makes the leaderboard of a tuning's search: the best *candidates* (configurations) of one solver.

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
        for count in [leader.counts.trials, leader.counts.failed, leader.counts.pruned] {
            row.push(if count > 0 { grouped(count as u64) } else { String::new() });
        }
        for merit in &leader.merits {
            row.push(merit.mean.map(|mean| rounded(mean, 4)).unwrap_or_default());
            row.push(if has_several_instances { percent(merit.beaten) } else { String::new() });
        }
        row
    };
    let title = format!("The best candidates of {} in the search", search.solver);
    let mut table = ReportTable::new(title, columns, (1..).zip(leaders).map(row).collect());
    "These figures helped to choose the candidates, and so flatter them."
        .clone_into(&mut table.footnote);
    if leaders.iter().any(|leader| leader.counts.trials != leaders[0].counts.trials) {
        table.footnote += " The order allows for how many trials each has had.";
    }
    if has_several_instances {
        table.footnote += " Candidates may have had different instances; “beats” is the share of all \
            trials on the same instance that did worse.";
    }
    table.without_empty_columns()
}
