//! The facts about a configured solver that the planner and the runner need: whether it is
//! deterministic, which limits of a budget apply to it, and in which process it runs.

/// The properties of one solver configuration. (These are not traits in Rust's sense.)
#[derive(Clone, Copy, Debug, Default)]
pub struct SolverTraits {
    /// Whether the solution is the same for every seed.
    pub deterministic: bool,
    pub budget_use: BudgetUse,
    pub execution_mode: ExecutionMode,
    /// Whether it is a built-in solver that records curves about its search.
    pub records: bool,
}

/// What a solver spends, and so which keys of a budget apply to it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum BudgetUse {
    /// The solver does not search, so no limit applies.
    None,
    /// The solver spends only time, as far as trialgrid can tell.
    Time,
    /// The solver spends time and evaluations, but ends even without a limit on them.
    OptionalEvaluations,
    /// The solver spends time and evaluations. It gets a default budget if it has no limit at all.
    #[default]
    Evaluations,
    /// Like `Evaluations`, and the solver also draws samples of a noisy problem.
    Samples,
}

/// Where a solver's trials run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ExecutionMode {
    /// In trialgrid's process, as Rust code.
    #[default]
    BuiltIn,
    /// In trialgrid's process, while a worker runs the methods of the problem's Python class.
    BuiltInWithClass,
    /// In a new process for each trial, whose command line has no seed.
    UnseededCommand,
    /// In a new process for each trial, which is given the seed.
    SeededCommand,
    /// In a worker: one process that runs many trials, so that one may leave state for the next.
    Worker,
    /// In a worker that forks for each trial.
    IsolatingWorker,
}

impl SolverTraits {
    pub fn counts_evaluations(self) -> bool {
        !matches!(self.budget_use, BudgetUse::None | BudgetUse::Time)
    }

    /// Whether the solver might never end without some limit.
    pub fn needs_limit(self) -> bool {
        matches!(self.budget_use, BudgetUse::Evaluations | BudgetUse::Samples)
    }

    /// Whether the limits on time apply.
    pub fn is_timed(self) -> bool {
        self.budget_use != BudgetUse::None
    }

    /// Whether a trial runs the user's code in another process: a command, a Python function, or
    /// the problem's Python class.
    pub fn is_external(self) -> bool {
        self.execution_mode != ExecutionMode::BuiltIn
    }

    /// Whether the solver itself is a command or a Python function, so that its counts and its
    /// trace are only claims.
    pub fn is_program(self) -> bool {
        !matches!(self.execution_mode, ExecutionMode::BuiltIn | ExecutionMode::BuiltInWithClass)
    }

    /// Whether a trial runs the user's code, and that may depend on the seed.
    pub fn takes_seed(self) -> bool {
        !matches!(self.execution_mode, ExecutionMode::BuiltIn | ExecutionMode::UnseededCommand)
    }

    /// Whether its trials run on a worker, which gets the solver's `params` with their types and
    /// not as text.
    pub fn has_worker(self) -> bool {
        self.keeps_state() || self.execution_mode == ExecutionMode::IsolatingWorker
    }

    /// Whether one trial can leave state behind that affects the next.
    pub fn keeps_state(self) -> bool {
        matches!(self.execution_mode, ExecutionMode::Worker | ExecutionMode::BuiltInWithClass)
    }
}
