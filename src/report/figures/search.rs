//! Makes the figures of a tuning's search, for each solver: the leaderboard of its *candidates*
//! (configurations), its progress, and the importance of its parameters.

use super::{FigureBuilder, ReportFigure, TitledChart};
use crate::report::plot::{
    COLOURS, LineChart, LineStyle, PlotAxis, PlotLine, PlotPoint, PlotRow, RowChart, RowMark,
};
use crate::report::result_tables;
use crate::stats::Estimate;
use crate::store::{CandidateMerit, SearchGoal, SearchSummary, TuningSummary};

/// The most solvers whose searches get figures, the most candidates in a leaderboard beyond the
/// winners, and the most parameters in a chart.
const MOST_SEARCHES: usize = 12;
const CANDIDATES_SHOWN: usize = 10;
const MOST_PARAMETERS: usize = 20;

impl FigureBuilder<'_> {
    /// There are none unless the results are those of a tuning.
    pub fn of_searches(&self) -> Vec<ReportFigure> {
        let Some(tuning) = &self.analysis.tuning else { return Vec::new() };
        let mut all = Vec::new();
        for search in tuning.searches.iter().take(MOST_SEARCHES) {
            let rows = CANDIDATES_SHOWN.max(search.winners);
            all.push(ReportFigure::Table(result_tables::leaderboard(tuning, search, rows)));
            for goal in &search.goals {
                let charts = [progress(tuning, search, goal), importance(search, goal)];
                all.extend(charts.into_iter().flatten().map(ReportFigure::Chart));
            }
        }
        all
    }
}

fn progress(
    tuning: &TuningSummary,
    search: &SearchSummary,
    goal: &SearchGoal,
) -> Option<TitledChart> {
    // Means over different instances cannot be compared.
    let is_by_share = tuning.training_instances > 1;
    let point = |&(trials, merit): &(usize, CandidateMerit)| {
        Some(PlotPoint::plain(trials as f64, if is_by_share { merit.beaten } else { merit.mean? }))
    };
    let points: Vec<PlotPoint> = goal.progress.iter().filter_map(point).collect();
    points.first()?;
    let (y, measure) = match is_by_share {
        true => (
            PlotAxis::share("trials beaten"),
            "the share of all trials on the same instance that it has beaten",
        ),
        false => (PlotAxis::log_if_wide(&goal.metric), "the mean of all its trials in the search"),
    };
    let line = PlotLine { label: "the leader".to_owned(), colour: COLOURS[0], points };
    let plot = LineChart {
        x: PlotAxis::linear("trials"),
        y,
        line_style: LineStyle::Step,
        lines: vec![line],
    };
    let caption = format!("The candidate that was in the lead after so many trials, by {measure}.");
    Some(TitledChart::new(
        format!("The search for {} of {}", goal.aim, search.solver),
        caption,
        plot,
    ))
}

fn importance(search: &SearchSummary, goal: &SearchGoal) -> Option<TitledChart> {
    let row = |(name, share): &(String, f64)| PlotRow {
        label: name.clone(),
        colour: COLOURS[0],
        mark: RowMark::Interval(Estimate { value: *share, ..Estimate::NONE }),
        note: format!("{:.0}%", 100.0 * share),
    };
    let rows: Vec<PlotRow> = goal.importances.iter().take(MOST_PARAMETERS).map(row).collect();
    let caption = "The share of the variance over the whole space that each parameter has a part \
        in, according to the search's model. What two do together counts for both. The model is \
        rough where the search has seldom looked, so these are no test.";
    let title = format!("{}: what matters for {} in the search", search.solver, goal.metric);
    let axis = PlotAxis::share("share of the variance");
    (rows.len() > 1).then(|| TitledChart::new(title, caption, RowChart { axis, rows }))
}
