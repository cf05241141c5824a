//! The unit of analysis: what a test or an interval takes to be one independent observation. With
//! several instances it is usually the instance, so that repetitions cannot inflate significance.
//! `sample` makes the values of the units, and the report names them in its sentences.

/// What counts as one independent observation in a test or an interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SamplingUnit {
    Trial,
    Instance,
    /// A block of the random samples that scored a fixed strategy, which is a given solution.
    Block,
    /// The one value of a deterministic solver on one instance.
    Constant,
}

impl SamplingUnit {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Trial => "trial",
            Self::Instance => "instance",
            Self::Block => "block",
            Self::Constant => "constant",
        }
    }
}
