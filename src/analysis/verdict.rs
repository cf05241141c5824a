//! What a comparison of a with b concludes.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    A,
    B,
    Equivalent,
    Undecided,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::A => "a",
            Self::B => "b",
            Self::Equivalent => "equivalent",
            Self::Undecided => "undecided",
        }
    }

    pub fn reversed(self) -> Self {
        match self {
            Self::A => Self::B,
            Self::B => Self::A,
            symmetric => symmetric,
        }
    }
}
