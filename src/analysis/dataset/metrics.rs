//! The metrics of one problem: which there are, what kind each is, and in what order they are
//! analysed. A *measure* is a metric that trials report as a number, unlike success or crashes.

use super::ProblemData;
use crate::experiment::AnalysisSettings;
use crate::model::Metric;
use crate::model::metric::{CompareBy, Direction, DirectionSource, MetricRole};
use crate::model::metric_name::{names_time, names_training};
use crate::sorting::StableSort;

/// One of a problem's metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MetricId {
    Success,
    /// Evaluations until success.
    Effort,
    /// Evaluations in all, where there is no success to wait for.
    Spent,
    /// Whether a trial crashed.
    Failed,
    /// The measure with this index in [`ProblemData::measures`].
    Measure(usize),
}

impl MetricId {
    /// Whether its values are 0 and 1.
    pub fn is_rate(self) -> bool {
        matches!(self, Self::Success | Self::Failed)
    }
}

impl ProblemData {
    pub fn metric_name(&self, metric: MetricId) -> &str {
        match metric {
            MetricId::Success => "success",
            MetricId::Effort | MetricId::Spent => "evaluations",
            MetricId::Failed => "failed",
            MetricId::Measure(index) => &self.measures[index].name,
        }
    }

    /// What tables and figures call the metric, the clock or the curve of this `name`.
    pub fn title_of<'a>(&'a self, name: &'a str) -> &'a str {
        self.titles.get(name).map_or(name, String::as_str)
    }

    pub fn metric_title(&self, metric: MetricId) -> &str {
        self.title_of(self.metric_name(metric))
    }

    pub fn measure(&self, metric: MetricId) -> Option<&Metric> {
        match metric {
            MetricId::Measure(index) => Some(&self.measures[index]),
            _ => None,
        }
    }

    /// Whether the values of `metric` differ from run to run, and so belong in the files of times.
    pub fn is_timed(&self, metric: MetricId) -> bool {
        self.measure(metric).is_some_and(Metric::is_timed)
    }

    /// Whether `metric` is a time that trialgrid or a benchmark tool measured, or is named like
    /// one.
    pub fn is_running_time(&self, metric: MetricId) -> bool {
        let is_time = |measure: &Metric| {
            measure.timing().is_some() || measure.is_clocked || names_time(&measure.name)
        };
        self.measure(metric).is_some_and(is_time)
    }

    /// Whether two cells whose trials were not interleaved must differ on `metric` by more than the
    /// drift of the machine's speed. That holds for times, unless the user sets a margin of zero.
    pub fn allows_for_drift(&self, metric: MetricId, settings: &AnalysisSettings) -> bool {
        self.is_running_time(metric) && settings.margin(self.metric_name(metric)) != Some(0.0)
    }

    /// Returns the share of a data set that each trial tests on, where trials are resamples such as
    /// folds, and else zero. It is zero for times and crashes too, which do not depend on the data
    /// that other trials test on.
    pub fn test_share(&self, metric: MetricId, settings: &AnalysisSettings) -> f64 {
        let is_of_data = metric != MetricId::Failed && !self.is_running_time(metric);
        settings.test_share.filter(|_| is_of_data).unwrap_or(0.0)
    }

    pub fn is_gap(&self, metric: MetricId) -> bool {
        self.measure(metric).is_some_and(Metric::is_gap)
    }

    /// Returns the metric that is the gap to the best known values, if there are any.
    pub fn gap_metric(&self) -> Option<MetricId> {
        self.measures.iter().position(Metric::is_gap).map(MetricId::Measure)
    }

    /// Returns the metric that gives the sampled `metric` exactly, if every trial with a value has
    /// it. An exact form has two metrics, a value and a loss, and the loss is preferred.
    pub fn exact_form(&self, metric: MetricId) -> Option<MetricId> {
        let MetricId::Measure(sampled) = metric else { return None };
        let form = self.measures[sampled].exact_form?;
        let complete = |name: &str| {
            let exact = self.measures.iter().position(|measure| measure.name == name)?;
            let mut pairs = self
                .cells
                .iter()
                .flat_map(|cell| cell.values[sampled].iter().zip(&cell.values[exact]));
            let is_complete = pairs.all(|(sampled, exact)| sampled.is_nan() || !exact.is_nan());
            is_complete.then_some(MetricId::Measure(exact))
        };
        let value = complete(form.value)?;
        Some(complete(form.loss).unwrap_or(value))
    }

    /// Whether `metric` is the exact form of a sampled one.
    pub fn is_exact_form(&self, metric: MetricId) -> bool {
        (0..self.measures.len())
            .any(|index| self.exact_form(MetricId::Measure(index)) == Some(metric))
    }

    pub fn direction(&self, metric: MetricId) -> Direction {
        match metric {
            MetricId::Success => Direction::Higher,
            MetricId::Effort | MetricId::Spent | MetricId::Failed => Direction::Lower,
            MetricId::Measure(index) => self.measures[index].direction,
        }
    }

    /// Whether it is known which values of `metric` are the better ones.
    pub fn has_direction(&self, metric: MetricId) -> bool {
        self.measure(metric).is_none_or(Metric::has_direction)
    }

    /// Whether the tests of `metric` compare means or ranks.
    pub fn method(&self, metric: MetricId) -> CompareBy {
        match metric {
            MetricId::Success | MetricId::Failed => CompareBy::Mean,
            MetricId::Effort | MetricId::Spent => CompareBy::Ranks,
            MetricId::Measure(index) => self.measures[index].compare_by,
        }
    }

    /// Whether some trial has a value of `metric`.
    pub fn has(&self, metric: MetricId) -> bool {
        let has_value = |column: &[f64]| column.iter().any(|value| !value.is_nan());
        let is_counted = || self.cells.iter().any(|cell| has_value(&cell.evaluations));
        match metric {
            MetricId::Success => self.has_success,
            MetricId::Effort => self.has_success && is_counted(),
            MetricId::Spent => !self.has_success && is_counted(),
            // If a file has a column called `failed`, that takes the place of the built-in metric.
            MetricId::Failed => self.measures.iter().all(|measure| measure.name != "failed"),
            MetricId::Measure(index) => {
                self.cells.iter().any(|cell| has_value(&cell.values[index]))
            }
        }
    }

    /// Lists every metric of which some trial has a value.
    pub fn all_metrics(&self) -> Vec<MetricId> {
        let general = [MetricId::Success, MetricId::Effort, MetricId::Spent, MetricId::Failed];
        let all = general.into_iter().chain((0..self.measures.len()).map(MetricId::Measure));
        all.filter(|&metric| self.has(metric)).collect()
    }

    /// Returns the metrics named in `chosen`, or the default ones if that is empty. The first is
    /// the primary metric.
    pub fn metrics(&self, chosen: &[String]) -> Vec<MetricId> {
        let mut metrics = self.all_metrics();
        if chosen.is_empty() {
            let role = |&metric: &MetricId| match metric {
                MetricId::Success | MetricId::Effort => MetricRole::Primary,
                MetricId::Spent | MetricId::Failed => MetricRole::Recorded,
                MetricId::Measure(index) => self.measures[index].role,
            };
            metrics.retain(|metric| role(metric) != MetricRole::Recorded);
            // The role sorts first, with primary before compared. Primary metrics keep their order.
            let precedence = |&metric: &MetricId| self.measure(metric).map_or(0, precedence);
            metrics.stable_sort_by_key(|metric| {
                (role(metric), (role(metric) == MetricRole::Compared).then(|| precedence(metric)))
            });
        } else {
            let position = |&metric: &MetricId| {
                chosen.iter().position(|name| name == self.metric_name(metric))
            };
            metrics.retain(|metric| position(metric).is_some());
            metrics.stable_sort_by_key(position);
        }
        metrics
    }
}

/// Orders the metrics that a program reports, where nothing declares their order. The lowest key
/// becomes the primary metric. One whose direction the user has declared comes first. Then a result
/// goes before a training score or that of one class, such as `0_recall`, that before a number of
/// unknown meaning, and that before a time.
pub fn precedence(metric: &Metric) -> u8 {
    let is_of_class = metric.name.starts_with(|first: char| first.is_ascii_digit());
    match metric.direction_source {
        DirectionSource::Declared | DirectionSource::Sole => 0,
        DirectionSource::Name if names_time(&metric.name) => 4,
        DirectionSource::Name if names_training(&metric.name) || is_of_class => 2,
        DirectionSource::Name => 1,
        DirectionSource::Unknown => 3,
    }
}
