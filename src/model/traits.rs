//! What the harness needs to know about a configured solver.

#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// The solution does not depend on the seed.
    pub deterministic: bool,
    pub work: Work,
    pub venue: Venue,
    /// It is built in, and records curves.
    pub records: bool,
}

/// What a solver spends, and so which keys of a budget apply to it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Work {
    /// Nothing: it does not search.
    None,
    /// Time alone, as far as trialgrid can tell.
    Time,
    /// Evaluations too, but it comes to an end without a limit on them.
    OptionalEvaluations,
    /// Evaluations, of which it gets a default budget if it has no limit at all.
    #[default]
    Evaluations,
    /// The same, and samples of a noisy problem.
    Samples,
}

/// Where a solver's trials run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Venue {
    #[default]
    BuiltIn,
    /// A process for each trial, whose command line has no seed.
    UnseededCommand,
    SeededCommand,
    /// One process does many trials, so that one may leave something for the next.
    Worker,
    /// A worker that forks for each trial.
    IsolatingWorker,
}

impl Traits {
    pub fn counts_evaluations(self) -> bool {
        !matches!(self.work, Work::None | Work::Time)
    }

    pub fn needs_limit(self) -> bool {
        matches!(self.work, Work::Evaluations | Work::Samples)
    }

    /// Whether the limits on time apply.
    pub fn is_timed(self) -> bool {
        self.work != Work::None
    }

    /// Whether it is another program.
    pub fn is_external(self) -> bool {
        self.venue != Venue::BuiltIn
    }

    /// Whether it is another program, and is given the seed.
    pub fn takes_seed(self) -> bool {
        !matches!(self.venue, Venue::BuiltIn | Venue::UnseededCommand)
    }

    /// A worker gets its `params` with their types, and not as text.
    pub fn has_worker(self) -> bool {
        matches!(self.venue, Venue::Worker | Venue::IsolatingWorker)
    }

    pub fn keeps_state(self) -> bool {
        self.venue == Venue::Worker
    }
}
