//! The column titles that the import knows, such as `algorithm` for solvers or `fold` for
//! resamples.
//!
//! The words that suggest a role are kept together here, and those that name metrics are in
//! `model::metric_name`. A flag overrides any title, and the output says which role each column
//! got. Titles are compared by their [`stem`].

use crate::analysis::sizes::SIZE_NAMES;
pub use crate::model::metric_name::NameMeaning;
pub use crate::model::metric_name::{setting, words};

/// A list of title stems, separated by spaces, in the order of preference.
#[derive(Clone, Copy)]
pub struct TitleList(&'static str);

/// Titles of a column of solvers, even if its values are numbers.
pub const SOLVERS: TitleList = TitleList(
    "solver algorithm algo alg method classifier regressor framework optimizer optimiser learner \
     estimator planner command configuration config",
);
/// Titles that often mean a column of solvers, but may also name one solver or the instances.
pub const PERHAPS_SOLVERS: TitleList = TitleList(
    "model approach technique heuristic agent policy strategy system tool implementation impl \
     variant library engine program backend",
);
pub const PROBLEMS: TitleList = TitleList("problem");
pub const INSTANCES: TitleList = TitleList(
    "instance instances dataset datasets benchmark function task data file environment env game \
     graph map scenario workload testcase case formula func fid",
);
/// Titles of seeds. Trials with the same seed are paired across solvers.
pub const SEEDS: TitleList = TitleList("seed randomseed randomstate");
pub const FOLDS: TitleList = TitleList("fold folds cvfold resample resamples split");
/// Titles of columns that number the repetitions without pairing them.
pub const REPETITIONS: TitleList = TitleList(
    "repetition run runs rep reps replicate replication repeat execution attempt trial sample \
     iteration iter itr",
);
pub const ROW_NUMBERS: TitleList = TitleList("unnamed0 unnamed index id row no");
pub const STATUSES: TitleList = TitleList("status runstatus state outcome termination result");
pub const SUCCESSES: TitleList = TitleList("success solved succeeded");
/// Titles of a column that names the metric of each row's value.
pub const MEASURES: TitleList =
    TitleList("measure metric indicator qualityindicator variable quantity statistic criterion");
/// Titles of error messages.
pub const MESSAGES: TitleList = TitleList("error errormessage exception traceback info");
/// Titles of steps. Rows that differ in such a column are points of one run.
pub const STEPS: TitleList = TitleList("epoch step generation timestep globalstep iteration iter");
/// Titles of common parameters of solvers.
pub const PARAMETERS: TitleList = TitleList(
    "lr learningrate batchsize alpha beta gamma lambda temperature population popsize dropout \
     weightdecay version params parameters",
);
/// Titles that say where or when a trial ran. A scheduler spreads trials evenly over such values,
/// but they are not part of the experiment's design.
pub const CIRCUMSTANCES: TitleList =
    TitleList("host hostname node machine worker pid cpu core gpu device user date day");
/// Titles of the size of an instance.
pub const SIZES: TitleList = TitleList(SIZE_NAMES);
/// Titles of numbers that describe an instance.
pub const DESCRIPTORS: TitleList = TitleList(
    "size problemsize instancesize n dim dimension dimensions nodes vertices edges cities \
     variables vars clauses radius density jobs machines items threads classes features samples \
     budget timeout limit timelimit optimum bestknown bks train test length attributes \
     customers vehicles capacity params flops",
);
/// Names of rows or columns that a spreadsheet works out from the others.
pub const SUMMARIES: TitleList = TitleList(
    "total totals grandtotal sum mean average avg median overall std sd stddev stdev geomean rank \
     averagerank avgrank meanrank wins losses ties wtl vbs virtualbest improvement \
     difference diff speedup ratio",
);

impl TitleList {
    pub const fn new(titles: &'static str) -> Self {
        Self(titles)
    }

    /// Returns the position of `stem` in the list.
    pub fn place_of_stem(self, stem: &str) -> Option<usize> {
        // Most titles are in no list, and a search of the whole text says so quickest.
        self.0.contains(stem).then(|| self.0.split(' ').position(|listed| listed == stem))?
    }

    /// Whether the stem of `title` is in the list.
    pub fn include(self, title: &str) -> bool {
        self.lists(&stem(title))
    }

    fn lists(self, word: &str) -> bool {
        self.place_of_stem(word).is_some()
    }
}

/// Reduces a title to the form in which it is listed. `Algorithm`, `algorithm_name` and
/// `AlgorithmID` all give `algorithm`.
pub fn stem(title: &str) -> String {
    const ENDINGS: TitleList = TitleList("name names id number no num index idx label");
    let mut words = words(setting(title).unwrap_or(title));
    if words.len() > 1 {
        words.pop_if(|last| ENDINGS.lists(last));
    }
    let stem = words.concat();
    // In a title such as `ALGORITHMID`, the ending is not a word of its own.
    let cut = ["name", "id"].iter().find_map(|ending| stem.strip_suffix(ending));
    cut.filter(|rest| words.len() == 1 && rest.len() > 2).map_or(stem.clone(), str::to_owned)
}

/// Whether a column of this title could have a role in a table with a row for each trial.
pub fn is_known(title: &str) -> bool {
    let lists =
        [SOLVERS, PERHAPS_SOLVERS, PROBLEMS, INSTANCES, SEEDS, FOLDS, REPETITIONS, SUCCESSES];
    // A metric counts only as a single word, as a sentence above the table may mention one.
    let stem = stem(title);
    lists.iter().any(|list| list.lists(&stem))
        || words(title).len() == 1 && NameMeaning::of(title).is_some()
}

/// Splits the number off a title: `run3` gives `("run", 3)`, and `3` gives `("", 3)`.
pub fn numbered(title: &str) -> Option<(&str, u64)> {
    let title = title.strip_suffix(".0").unwrap_or(title);
    let stem = title.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((stem.trim_end_matches(['_', ' ', '-', '#', '.']), title[stem.len()..].parse().ok()?))
}

/// Whether a name ends in a file extension, as `a.cnf` does.
pub fn looks_like_file(title: &str) -> bool {
    title.rsplit_once('.').is_some_and(|(stem, ending)| {
        let is_word = ending.starts_with(|c: char| c.is_ascii_lowercase());
        !stem.is_empty() && is_word && (2..=4).contains(&ending.len())
    })
}
