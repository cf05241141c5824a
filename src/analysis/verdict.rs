//! The outcome of comparing two solver configurations, `a` and `b`, on one metric. `correction`
//! derives it from the adjusted p-value, and the result files write it by [`Verdict::name`].

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// `a` is shown to be better.
    A,
    /// `b` is shown to be better.
    B,
    /// `a` is better in most trials, but not on average.
    SplitA,
    /// `b` is better in most trials, but not on average.
    SplitB,
    /// `a` has the higher values of a metric for which nothing says what is better.
    Higher,
    /// `a` has the lower values of such a metric.
    Lower,
    /// The difference is shown to lie within the margin that the user has set.
    Equivalent,
    /// The data show neither a difference nor equivalence.
    Undecided,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::A => "a",
            Self::B => "b",
            Self::SplitA | Self::SplitB => "split",
            Self::Higher => "higher",
            Self::Lower => "lower",
            Self::Equivalent => "equivalent",
            Self::Undecided => "undecided",
        }
    }

    /// Returns the verdict with `a` and `b` swapped.
    pub fn reversed(self) -> Self {
        match self {
            Self::A => Self::B,
            Self::B => Self::A,
            Self::SplitA => Self::SplitB,
            Self::SplitB => Self::SplitA,
            Self::Higher => Self::Lower,
            Self::Lower => Self::Higher,
            symmetric => symmetric,
        }
    }

    /// Turns "better" into "lower" or "higher", for a metric on which lower values were only taken
    /// to be better so that there is an order.
    pub fn without_direction(self) -> Self {
        match self {
            Self::A => Self::Lower,
            Self::B => Self::Higher,
            other => other,
        }
    }

    pub fn is_split(self) -> bool {
        matches!(self, Self::SplitA | Self::SplitB)
    }

    /// Whether the two are shown to differ.
    pub fn is_difference(self) -> bool {
        !matches!(self, Self::Equivalent | Self::Undecided)
    }
}
