//! What a comparison of a with b concludes.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// a is the better.
    A,
    B,
    /// a is usually the better, but not on average.
    SplitA,
    SplitB,
    /// a has the higher values of a metric without a direction.
    Higher,
    Lower,
    Equivalent,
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

    /// What is left of it where lower values were only taken to be better for the sake of an order.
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
