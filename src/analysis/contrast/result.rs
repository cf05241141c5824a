//! The result of testing two cells on one metric, and the list of all tests. A [`Contrast`] holds
//! the estimated difference and the p-value before the correction for multiple comparisons.
//!
//! A *cell* is one configuration of a solver on one problem. A *unit* is one independent
//! observation: as a rule a trial, or an instance if there are several. A result is *lost* if its
//! trial crashed or gave up without a value. A *margin* is the difference within which the user
//! calls two cells equivalent.

use super::seed_test::SeedTest;
use crate::analysis::scale::DifferenceScale;
use crate::analysis::unit::SamplingUnit;
use crate::stats::mean::ratio_interval;
use crate::stats::{Estimate, Interval};

/// The significance levels of a contrast.
#[derive(Clone, Copy)]
pub struct Levels {
    /// The level of the intervals that are shown.
    pub alpha: f64,
    /// The level of each of the two one-sided tests of equivalence, if there is a margin.
    pub equivalence_alpha: Option<f64>,
}

/// The test that gave a contrast its p-value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StatisticalTest {
    /// No test was possible.
    None,
    /// Both results are known exactly, so any difference is real.
    Constants,
    McNemar,
    Fisher,
    Binomial,
    PairedRates,
    WelchRates,
    SignedRank,
    BrunnerMunzel,
    PairedBrunnerMunzel,
    Sign,
    Dominance,
    PairedT,
    WelchT,
    OneSampleT,
    ResampledT,
    LogRank,
    RestrictedMeans,
    BettingSequence,
    TSequence,
    SignSequence,
}

/// What bounds a test's p-value from below, however large the difference.
#[derive(Clone, Copy, PartialEq)]
pub enum PValueFloor {
    None,
    /// The number of pairs that do not tie.
    Pairs,
    /// The sizes of the two groups.
    Groups,
}

impl StatisticalTest {
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Constants => "known constants",
            Self::McNemar => "McNemar exact",
            Self::Fisher => "Fisher exact",
            Self::Binomial => "one-sample exact binomial",
            Self::PairedRates => "paired t on rates",
            Self::WelchRates => "Welch t on rates",
            Self::SignedRank => "Wilcoxon signed-rank",
            Self::BrunnerMunzel => "Brunner-Munzel",
            Self::PairedBrunnerMunzel => "paired Brunner-Munzel",
            Self::Sign => "one-sample sign",
            Self::Dominance => "paired t on dominance",
            Self::PairedT => "paired t",
            Self::WelchT => "Welch t",
            Self::OneSampleT => "one-sample t",
            Self::ResampledT => "corrected resampled t",
            Self::LogRank => "log-rank",
            Self::RestrictedMeans => "paired t on restricted means",
            Self::BettingSequence => "betting confidence sequence",
            Self::TSequence => "t confidence sequence",
            Self::SignSequence => "sign confidence sequence",
        }
    }

    /// Whether the test goes by ranks, so that the means say little about its power.
    pub fn is_by_ranks(self) -> bool {
        matches!(
            self,
            Self::SignedRank
                | Self::BrunnerMunzel
                | Self::PairedBrunnerMunzel
                | Self::Sign
                | Self::Dominance
                | Self::LogRank
        )
    }

    /// Whether the test weighs the size of the difference where every trial falls to the same side.
    pub fn weighs_gaps(self) -> bool {
        matches!(self, Self::BrunnerMunzel | Self::PairedBrunnerMunzel | Self::RestrictedMeans)
    }

    pub fn floor(self) -> PValueFloor {
        match self {
            Self::McNemar
            | Self::PairedRates
            | Self::SignedRank
            | Self::Sign
            | Self::Dominance
            | Self::PairedBrunnerMunzel
            | Self::RestrictedMeans => PValueFloor::Pairs,
            Self::Fisher | Self::WelchRates | Self::BrunnerMunzel | Self::LogRank => {
                PValueFloor::Groups
            }
            _ => PValueFloor::None,
        }
    }
}

/// A source of noise that can make all units of a comparison favour the same cell by chance.
#[derive(Clone, Copy, PartialEq)]
pub enum SharedNoise {
    /// The same seeds serve on all instances.
    Seeds,
    /// The times come from different runs, between which the machine's speed may have changed.
    Drift,
}

/// The estimated difference of two cells on one metric, with its test.
pub struct Contrast {
    /// The first cell minus the second, over the units in which both have values.
    pub difference: Estimate,
    /// The two means of which that is the difference.
    pub means: [f64; 2],
    /// The plain standard errors of those two means, and of their difference.
    pub errors: [f64; 3],
    /// The evaluations or seconds at which both cells' values were cut off, if they were.
    pub cap: Option<f64>,
    pub scale: DifferenceScale,
    /// On the relative scale: the mean of the differences as shares.
    pub relative: Estimate,
    /// The interval of the difference at the level of the test of equivalence.
    pub bounds: Interval,
    pub test: StatisticalTest,
    pub p: f64,
    /// The least p-value that the test could give on data of this size and with these ties.
    pub least_p: f64,
    /// Positive if the test finds the first cell's values larger.
    pub lean: f64,
    /// Whether the cell that the test favours lacks the better average.
    pub is_split: bool,
    /// Whether the test would have found the difference, but for the drift of times between runs.
    pub is_within_drift: bool,
    /// The test against the effect of the seeds, where the same ones serve on all instances.
    pub seed_test: Option<SeedTest>,
    /// With a margin: the trials that each cell needs for equivalence, if one has fewer.
    pub trials_for_equivalence: Option<usize>,
    /// The name and the estimate of the effect size, such as Cohen's d.
    pub effect: Option<(&'static str, Estimate)>,
    /// What the test counts as one observation.
    pub unit: SamplingUnit,
    /// The number of units on the smaller side.
    pub units: usize,
    /// Whether some results are lost or infinite, so that the difference is only that of the
    /// others.
    pub has_lost: bool,
    /// The design in words, which is the reason for the choice of the test.
    pub design: String,
    pub notes: Vec<String>,
}

impl Contrast {
    /// Makes the contrast of a difference `value`. `interval` gives its interval at any level.
    pub fn new(
        test: StatisticalTest,
        p: f64,
        value: f64,
        interval: impl Fn(f64) -> Interval,
        levels: Levels,
    ) -> Self {
        Self {
            difference: Estimate { value, interval: interval(levels.alpha) },
            means: [f64::NAN; 2],
            errors: [f64::NAN; 3],
            cap: None,
            scale: DifferenceScale::Absolute,
            relative: Estimate::NONE,
            // Each end of a two-sided interval at twice `alpha` is a one-sided bound at `alpha`.
            bounds: levels
                .equivalence_alpha
                .map_or(Interval::UNKNOWN, |alpha| interval(2.0 * alpha)),
            test,
            p,
            least_p: 0.0,
            lean: value,
            is_split: false,
            is_within_drift: false,
            seed_test: None,
            trials_for_equivalence: None,
            effect: None,
            unit: SamplingUnit::Trial,
            units: 0,
            has_lost: false,
            design: String::new(),
            notes: Vec::new(),
        }
    }

    pub fn untested(why: &str) -> Self {
        let none = Levels { alpha: 0.0, equivalence_alpha: None };
        Self {
            design: why.to_owned(),
            least_p: 1.0,
            ..Self::new(StatisticalTest::None, 1.0, f64::NAN, |_| Interval::UNKNOWN, none)
        }
    }

    pub fn of_constants(a: f64, b: f64, levels: Levels) -> Self {
        let difference = DifferenceScale::Absolute.difference(a, b);
        let interval = |_| Interval::around(difference, 0.0);
        // The p-value is 1 if the constants are equal, and else 0.
        Self::new(StatisticalTest::Constants, f64::from(a == b), difference, interval, levels)
    }

    /// Turns the contrast into one of means that are known exactly, so that any difference is real.
    pub fn into_exact(self, levels: Levels) -> Self {
        let lean = self.tested_difference().value;
        let known = Self::of_constants(lean, 0.0, levels);
        Self {
            difference: Estimate::exact(self.difference.value),
            relative: Estimate::exact(self.relative.value),
            bounds: known.bounds,
            test: known.test,
            p: known.p,
            least_p: 0.0,
            lean,
            effect: None,
            ..self
        }
    }

    /// The difference on the scale on which it was tested.
    pub fn tested_difference(&self) -> Estimate {
        match self.scale {
            DifferenceScale::Absolute => self.difference,
            DifferenceScale::Relative => self.relative,
        }
    }

    /// Whether a test of ranks points the other way than the difference of the means.
    pub fn ranks_disagree(&self) -> bool {
        self.test.is_by_ranks() && self.lean * self.tested_difference().value < 0.0
    }

    /// Returns the first mean over the second, or the inverse. The ratio's interval is as much
    /// wider than that of independent units as the interval of the difference is.
    pub fn ratio(&self, is_inverted: bool) -> Estimate {
        // This is the half-width of the difference's interval, in plain standard errors.
        let critical = self.difference.interval.half_width() / self.errors[2];
        let (mut means, mut half_widths) = (self.means, self.errors.map(|error| critical * error));
        if is_inverted {
            means.swap(0, 1);
            half_widths.swap(0, 1);
        }
        Estimate { value: means[0] / means[1], interval: ratio_interval(means, half_widths) }
    }

    /// Returns the shared noise that could explain the difference, if the units alone would have
    /// shown it at `alpha`.
    pub fn shared_noise(&self, alpha: f64) -> Option<SharedNoise> {
        let is_by_seeds = self.seed_test.is_some_and(|test| test.p <= alpha && self.p > alpha);
        self.is_within_drift
            .then_some(SharedNoise::Drift)
            .or(is_by_seeds.then_some(SharedNoise::Seeds))
    }

    /// Raises the p-value to that of another test, or to 1 if that test points the other way.
    pub fn confirm_by(&mut self, lean: f64, p: f64) {
        self.p = if lean * self.lean > 0.0 { self.p.max(p) } else { 1.0 };
    }

    /// Whether the difference is shown to lie within the `margin`.
    pub fn is_inside(&self, margin: Option<f64>) -> bool {
        margin.is_some_and(|margin| -margin < self.bounds.low && self.bounds.high < margin)
    }
}
