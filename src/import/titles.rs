//! What the title of a column suggests. A flag overrides all of it, and the output says what was
//! taken from a title.

pub use crate::model::metric_name::Sense;
pub use crate::model::metric_name::{setting, words};

/// Each list is in the order of preference, with a space between its titles.
#[derive(Clone, Copy)]
pub struct TitleList(&'static str);

/// These name solvers even where the names are numbers.
pub const SOLVERS: TitleList = TitleList(
    "solver algorithm algo alg method classifier regressor framework optimizer optimiser learner \
     estimator planner command configuration config",
);
/// These may also be the name of one solver, or name instances.
pub const PERHAPS_SOLVERS: TitleList = TitleList(
    "model approach technique heuristic agent policy strategy system tool implementation impl \
     variant library engine program backend",
);
pub const PROBLEMS: TitleList = TitleList("problem");
pub const INSTANCES: TitleList = TitleList(
    "instance instances dataset datasets benchmark function task data file environment env game \
     graph map scenario workload testcase case formula func fid",
);
/// Trials with the same value have something in common, and are paired.
pub const SEEDS: TitleList = TitleList("seed randomseed randomstate");
pub const FOLDS: TitleList = TitleList("fold folds cvfold resample resamples split");
/// These only count.
pub const REPETITIONS: TitleList = TitleList(
    "repetition run runs rep reps replicate replication repeat execution attempt trial sample \
     iteration iter itr",
);
pub const ROW_NUMBERS: TitleList = TitleList("unnamed0 unnamed index id row no");
pub const STATUSES: TitleList = TitleList("status runstatus state outcome termination result");
pub const SUCCESSES: TitleList = TitleList("success solved succeeded");
/// Such a column names what the value of its row measures.
pub const MEASURES: TitleList =
    TitleList("measure metric indicator qualityindicator variable quantity statistic criterion");
pub const MESSAGES: TitleList = TitleList("error errormessage exception traceback info");
/// Rows that differ in these are points of one run.
pub const STEPS: TitleList = TitleList("epoch step generation timestep globalstep iteration iter");
pub const PARAMETERS: TitleList = TitleList(
    "lr learningrate batchsize alpha beta gamma lambda temperature population popsize dropout \
     weightdecay version params parameters",
);
/// Where or when a trial ran. A scheduler spreads trials evenly over these, but they are no design.
pub const CIRCUMSTANCES: TitleList =
    TitleList("host hostname node machine worker pid cpu core gpu device user date day");
/// Numbers that say what an instance is like.
pub const DESCRIPTORS: TitleList = TitleList(
    "size problemsize instancesize n dim dimension dimensions nodes vertices edges cities \
     variables vars clauses radius density jobs machines items threads classes features samples \
     budget timeout limit timelimit optimum bestknown bks train test length attributes \
     customers vehicles capacity params flops",
);
/// What a spreadsheet works out from its other rows or columns.
pub const SUMMARIES: TitleList = TitleList(
    "total totals grandtotal sum mean average avg median overall std sd stddev stdev geomean rank \
     averagerank avgrank meanrank wins losses ties wtl vbs virtualbest improvement \
     difference diff speedup ratio",
);

impl TitleList {
    pub const fn new(titles: &'static str) -> Self {
        Self(titles)
    }

    /// The place in the list of a title with this [`stem`].
    pub fn place_of_stem(self, stem: &str) -> Option<usize> {
        // Most titles are in no list, and a search of the whole text says so quickest.
        self.0.contains(stem).then(|| self.0.split(' ').position(|listed| listed == stem))?
    }

    pub fn include(self, title: &str) -> bool {
        self.lists(&stem(title))
    }

    fn lists(self, word: &str) -> bool {
        self.place_of_stem(word).is_some()
    }
}

/// What `Algorithm`, `algorithm_name` and `AlgorithmID` have in common.
pub fn stem(title: &str) -> String {
    const ENDINGS: TitleList = TitleList("name names id number no num index idx label");
    let mut words = words(setting(title).unwrap_or(title));
    if words.len() > 1 {
        words.pop_if(|last| ENDINGS.lists(last));
    }
    let stem = words.concat();
    // Without a change of case, nothing else shows where the ending begins.
    let cut = ["name", "id"].iter().find_map(|ending| stem.strip_suffix(ending));
    cut.filter(|rest| words.len() == 1 && rest.len() > 2).map_or(stem.clone(), str::to_owned)
}

/// Whether a column of this title could have a part in a file with a row for each trial.
pub fn is_known(title: &str) -> bool {
    let lists =
        [SOLVERS, PERHAPS_SOLVERS, PROBLEMS, INSTANCES, SEEDS, FOLDS, REPETITIONS, SUCCESSES];
    // A sentence above the table may well have a metric's name in it.
    let stem = stem(title);
    lists.iter().any(|list| list.lists(&stem))
        || words(title).len() == 1 && Sense::of(title).is_some()
}

/// `run3` as `run` and 3, and `3` as nothing and 3.
pub fn numbered(title: &str) -> Option<(&str, u64)> {
    let title = title.strip_suffix(".0").unwrap_or(title);
    let stem = title.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((stem.trim_end_matches(['_', ' ', '-', '#', '.']), title[stem.len()..].parse().ok()?))
}

pub fn looks_like_file(title: &str) -> bool {
    title.rsplit_once('.').is_some_and(|(stem, ending)| {
        let is_word = ending.starts_with(|c: char| c.is_ascii_lowercase());
        !stem.is_empty() && is_word && (2..=4).contains(&ending.len())
    })
}
