//! Puts the size of a difference between two cells into words, as in `0.053 against 0.062, 14% less
//! [9%, 19%] than b`. The conclusion uses it for a winner's lead.
//!
//! A cell is a solver with one value for each of its parameters, on one problem. The *subject* is
//! the cell that the sentence is about, and the *rival* is the other one.

use crate::analysis::dataset::MetricId;
use crate::analysis::{Comparison, DifferenceScale, ProblemAnalysis};
use crate::math::{exp, ln};
use crate::report::numbers::{Style, estimate, rounded};
use crate::report::statistic::{StatisticKind, SummaryStatistic};
use crate::stats::rounding::tied;
use crate::stats::{Estimate, Interval};
use crate::text::plural;

/// How the subject differs from its rival, as parts of a sentence.
pub struct DifferenceText {
    /// The two values, such as `0.053 against 0.062`. It is empty if only the change means
    /// something.
    values_text: String,
    /// The change, such as `14% less [9%, 19%] than b`, if the values allow one to be given.
    change: Option<String>,
    /// Whether the interval of the change includes zero.
    pub is_uncertain: bool,
    /// The subject's value minus the rival's, as a share if differences count as shares, and
    /// otherwise as an amount.
    pub difference: f64,
}

impl DifferenceText {
    /// Describes `comparison` from the side of `subject`, which must be one of its two cells.
    pub fn of(
        problem: &ProblemAnalysis,
        comparison: &Comparison,
        subject: usize,
        rival_name: &str,
    ) -> Self {
        let Comparison { metric, contrast, .. } = comparison;
        let rival = comparison.rival_of(subject).expect("the subject is one of the two");
        let statistic = SummaryStatistic::new(problem, *metric);
        let (subject_is_a, cells) = (comparison.a == subject, [subject, rival]);
        let for_subject =
            |estimate: Estimate| if subject_is_a { estimate } else { estimate.negated() };
        if statistic.kind == StatisticKind::Ert {
            return Self::of_erts(statistic, cells, rival_name);
        } else if contrast.scale == DifferenceScale::Relative {
            // The shares are of the larger value of each instance, so the sentence names the side
            // that has less.
            let share = for_subject(contrast.relative);
            let change = match share.value <= 0.0 {
                true => format!("{} than {rival_name}", as_share(share)),
                false => format!("{rival_name} has {}", as_share(share.negated())),
            };
            let change = Some(format!("on an average instance {change}"));
            return Self::new(String::new(), change, share);
        }
        // The contrast is that of cell `a` against cell `b`. From here on, the subject comes first.
        let mut means = contrast.means;
        means.rotate_left(usize::from(!subject_is_a));
        let difference = for_subject(contrast.difference);
        let ratio = contrast.ratio(!subject_is_a);
        let has_interval = difference.interval.low < difference.interval.high;
        // A ratio is given only if its interval is known and not negative, or if the difference has
        // no interval either.
        let is_bounded = ratio.interval.low >= 0.0 || !has_interval;
        let change = match statistic.style() {
            _ if !difference.value.is_finite() || difference.value == 0.0 => None,
            Style::Rate | Style::Gap => Some(as_points(difference)),
            _ if means[0] > 0.0 && means[1] > 0.0 && is_bounded => Some(as_ratio(ratio)),
            _ => Some(as_amount(difference)),
        };
        let (mut values_text, matches_table) = values_text(statistic, cells, means);
        // PAR2 is the mean time, with twice the limit for a trial without success.
        if statistic.kind == StatisticKind::Par2 {
            values_text = format!("a PAR2 of {values_text}");
        }
        if !matches_table {
            // `has_lost` means that some trials have no value, and `monitor` that a stopping rule
            // ran.
            values_text += if contrast.has_lost {
                " where both have a result"
            } else if problem.data.monitor.is_some() {
                " when the rule decided"
            } else {
                " on what both have run"
            };
        }
        Self::new(
            values_text,
            change.map(|change| format!("{change} than {rival_name}")),
            difference,
        )
    }

    fn new(values_text: String, change: Option<String>, difference: Estimate) -> Self {
        let is_uncertain = difference.interval.low <= 0.0 && difference.interval.high >= 0.0;
        Self { values_text, change, is_uncertain, difference: difference.value }
    }

    /// Compares two expected running times (ERTs). The interval of their ratio is put together from
    /// the two ERTs' intervals, on a logarithmic scale (Zou and Donner, 2008). That treats the ERTs
    /// as independent, and so gains nothing from shared seeds.
    fn of_erts(statistic: SummaryStatistic<'_>, cells: [usize; 2], rival_name: &str) -> Self {
        let [subject, other] = cells.map(|cell| statistic.estimate(cell));
        let difference = Estimate { value: subject.value - other.value, ..Estimate::NONE };
        let [subject_text, other_text] = cells.map(|cell| statistic.texts(cell)[0].clone());
        if other.value.is_infinite() {
            let values_text =
                format!("an ERT of {subject_text}, while {rival_name} never succeeds");
            return Self::new(values_text, None, difference);
        }
        // Given one end of each ERT's interval, this is the factor from the ratio to one end of its
        // interval. The two distances on the logarithmic scale add as independent errors do.
        let factor_to_end =
            |a: f64, b: f64| exp(libm::hypot(ln(a / subject.value), ln(b / other.value)));
        let ratio = subject.value / other.value;
        let low = ratio / factor_to_end(subject.interval.low, other.interval.high);
        let high = ratio * factor_to_end(subject.interval.high, other.interval.low);
        let interval =
            if low >= 0.0 && high.is_finite() { Interval { low, high } } else { Interval::UNKNOWN };
        let change = (ratio.is_finite() && ratio != 1.0).then(|| {
            format!("{} than {rival_name}", as_ratio(Estimate { value: ratio, interval }))
        });
        Self {
            is_uncertain: interval.low <= 1.0 && interval.high >= 1.0,
            ..Self::new(
                format!("an ERT of {subject_text} against {other_text}"),
                change,
                difference,
            )
        }
    }

    /// The two values and the change.
    pub fn text(&self) -> String {
        let values_text = Some(&self.values_text).filter(|values_text| !values_text.is_empty());
        values_text.into_iter().chain(&self.change).cloned().collect::<Vec<_>>().join(", ")
    }

    /// The two values in brackets, after a space. It is empty if there are none.
    pub fn in_brackets(&self) -> String {
        if self.values_text.is_empty() { String::new() } else { format!(" ({})", self.values_text) }
    }
}

/// Writes the two compared `means` as `a against b`, and says whether they equal the values in the
/// problem's table. They can differ if the test used only some of the trials.
fn values_text(
    statistic: SummaryStatistic<'_>,
    cells: [usize; 2],
    means: [f64; 2],
) -> (String, bool) {
    let shown = cells.map(|cell| statistic.estimate(cell).value);
    let agree = |side: usize| (means[side] - shown[side]).abs() <= 1e-9 * shown[side].abs();
    // Where the test has no means, the table's values stand in.
    let matches_table = means[0].is_nan() || agree(0) && agree(1);
    let values = if matches_table { shown } else { means };
    let mut texts = match matches_table {
        true => cells.map(|cell| statistic.texts(cell)[0].clone()),
        false => means.map(|mean| statistic.style().show(mean)),
    };
    // Values that differ must not look the same.
    for digits in 4..=16 {
        if texts[0] != texts[1] || tied(values[0], values[1]) || statistic.style() != Style::Plain {
            break;
        }
        texts = values.map(|value| rounded(value, digits));
    }
    let [subject, other] =
        texts.map(|text| if text.is_empty() { "no value".to_owned() } else { text });
    (format!("{subject} against {other}"), matches_table)
}

/// The word for the sign of a change, and the change without that sign.
fn unsigned(change: Estimate) -> (&'static str, Estimate) {
    if change.value < 0.0 { ("less", change.negated()) } else { ("more", change) }
}

fn joined(value: &str, word: &str, interval: &str) -> String {
    format!("{value} {word} {interval}").trim_end().to_owned()
}

/// Writes a share and its interval in percent, each followed by `suffix`. It uses the fewest
/// decimals that keep the interval's ends apart, and round no number to 0 or 100.
fn in_percent(Estimate { value, interval }: Estimate, suffix: &str) -> [String; 2] {
    // If every pair of trials differs by the same amount, the interval's width is only rounding
    // error.
    let has_interval = interval.high - interval.low > 1e-6 * value.abs();
    let numbers = [value, interval.low, interval.high].map(|share| 100.0 * share);
    let is_legible = |&decimals: &usize| {
        let shown =
            numbers.map(|number| format!("{number:.decimals$}").parse().unwrap_or(f64::NAN));
        let is_faithful = |index: usize| {
            [0.0, 100.0].iter().all(|&round: &f64| shown[index] != round || numbers[index] == round)
        };
        (0..3).all(is_faithful) && (!has_interval || shown[1] != shown[2])
    };
    let decimals = (0..=4).find(is_legible);
    let [value, low, high] = numbers.map(|number| match decimals {
        Some(decimals) => format!("{number:.decimals$}{suffix}"),
        None if number.abs() > 99.0 => format!("{number:.4}{suffix}"),
        None => rounded(number, 2) + suffix,
    });
    [value, if has_interval && low != high { format!("[{low}, {high}]") } else { String::new() }]
}

/// Writes a relative change, as in `14% less [9%, 19%]`.
fn as_share(change: Estimate) -> String {
    let (word, change) = unsigned(change);
    let [value, interval] = in_percent(change, "%");
    joined(&value, word, &interval)
}

/// Writes a ratio as a relative change, so that 0.86 becomes `14% less`.
fn as_ratio(ratio: Estimate) -> String {
    let Estimate { value, interval: Interval { low, high } } = ratio;
    as_share(Estimate {
        value: value - 1.0,
        interval: Interval { low: low - 1.0, high: high - 1.0 },
    })
}

/// Writes a difference between two shares in percentage points.
fn as_points(difference: Estimate) -> String {
    let (word, change) = unsigned(difference);
    let [value, interval] = in_percent(change, "");
    joined(&value, &format!("{} {word}", if value == "1" { "point" } else { "points" }), &interval)
}

fn as_amount(difference: Estimate) -> String {
    let (word, change) = unsigned(difference);
    let [value, interval] = estimate(change, Style::Plain);
    joined(&value, word, &interval)
}

/// Such as `30 of its 40 trials`: those of `cell` that have no value of `metric`.
pub fn without_result(problem: &ProblemAnalysis, cell: usize, metric: MetricId) -> String {
    let trials = problem.data.cells[cell].trials();
    format!(
        "{} of its {}",
        trials - problem.summaries[cell].coverage(metric).trials,
        plural(trials, "trial")
    )
}
