//! Guesses what a metric means from its name, such as that more `accuracy` is better.
//!
//! All subcommands use these rules and no others, so that a name means the same in a program's
//! reply and as the title of an imported column. A name is split into words, which are looked up in
//! the lists below.

use super::direction::Direction;

/// Words for metrics of which more is better.
const HIGHER: &str = "accuracy acc balacc auc auroc auprc f1 recall r2 mcc kappa iou miou dice \
     bleu rouge ndcg mrr psnr ssim hv hypervolume reward rew return quality profit throughput \
     speedup coverage";
/// Words for metrics of which less is better.
const LOWER: &str = "cost loss logloss error err rmse mse mae mape nll perplexity regret gap \
     makespan tardiness violations igd epsilon nhv spread";
/// Indicators for several objectives, of which less is better. As part of a longer name these
/// letters mean something else: `ep_len` is the length of an episode.
const SHORT_INDICATORS: &str = "gd ep sp";
/// Words for running times.
const TIMES: &str =
    "seconds secs time runtime cputime walltime duration elapsed latency par2 par10";
/// Words for a result that do not say which way is better.
const NEUTRAL: &str = "value result score objective obj fitness performance precision mean";
/// Words that may reverse the metric beside them, as in `time_saved`, so no direction is guessed.
const CHANGES: &str =
    "reduction saved saving savings improvement gain drop decrease increase delta diff change free";
/// Words for metrics that lie between 0 and 1, or between 0 and 100 as percentages.
const SHARES: &str = "accuracy acc balacc auc auroc auprc f1 recall precision iou miou dice \
    ndcg mrr ssim coverage rate";
/// Words that mark a column as something other than a result, as in `accuracy_std` or `time_limit`.
const NO_METRIC: &str =
    "std sd stddev stdev var ci rank limit budget start end stamp date id name message count rate";

/// Returns the name of a run's setting if `title` has a prefix that experiment trackers give to
/// settings: `seed` for `params.seed` or `config/seed`.
pub fn setting(title: &str) -> Option<&str> {
    const GROUPS: &str = "params param config cfg hparams args";
    let (group, name) = title.split_once(['.', '/'])?;
    is_listed(GROUPS, &group.to_lowercase()).then_some(name)
}

/// Splits `title` into words in lower case. A capital after a small letter starts a word too.
pub fn words(title: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for character in title.chars() {
        if character.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase());
        previous = character;
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_owned).collect()
}

/// The kind of metric that a name stands for, ordered from the most to the least informative.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameMeaning {
    HigherIsBetter,
    LowerIsBetter,
    /// A result whose name does not say which way is better.
    Neutral,
    Time,
}

impl NameMeaning {
    /// Classifies `title`. Returns `None` if it does not look like the name of a metric.
    pub fn of(title: &str) -> Option<Self> {
        let words = words(title);
        let has = |list: &str| words.iter().any(|word| is_listed(list, word));
        let joined = words.join(" ");
        let is_speed = joined.ends_with("per second") || joined.ends_with("per sec");
        let is_rate = words.last().is_some_and(|last| last == "rate");
        let is_success_rate = is_rate && (has("success solved succeeded win"));
        // `words` splits `mAP` into "m ap". The other two names are scikit-learn's.
        let is_score = ["m ap", "test score", "cv score"].contains(&joined.as_str());
        if setting(title).is_some() {
            return None;
        } else if is_speed || is_success_rate || is_score {
            return Some(Self::HigherIsBetter);
        } else if has(NO_METRIC) && !(is_rate && has(LOWER)) {
            // `learning_rate` is a setting and ends here, but `error_rate` is a metric.
            return None;
        }
        // `neg_log_loss` reverses a loss. A negative log likelihood is itself a loss, so a word
        // such as `loss` beside it keeps its direction.
        let is_negated = has("neg negative") && !has("likelihood");
        match (has(HIGHER), has(LOWER) || is_listed(SHORT_INDICATORS, &joined)) {
            (higher, lower) if has(CHANGES) && (higher || lower || has(TIMES)) => {
                Some(Self::Neutral)
            }
            _ if has(TIMES) => Some(Self::Time),
            (true, true) => Some(Self::Neutral),
            (true, false) if is_negated => Some(Self::LowerIsBetter),
            (false, true) if is_negated => Some(Self::HigherIsBetter),
            (true, false) => Some(Self::HigherIsBetter),
            (false, true) => Some(Self::LowerIsBetter),
            (false, false) => has(NEUTRAL).then_some(Self::Neutral),
        }
    }

    pub fn direction(self) -> Option<Direction> {
        match self {
            Self::HigherIsBetter => Some(Direction::Higher),
            Self::LowerIsBetter | Self::Time => Some(Direction::Lower),
            Self::Neutral => None,
        }
    }
}

/// Whether `word` is in `list`, whose words are separated by spaces.
fn is_listed(list: &str, word: &str) -> bool {
    // Most words are in no list, and a search of the whole text says so quickest.
    list.contains(word) && list.split(' ').any(|listed| listed == word)
}

/// Whether the name is that of a share, such as `accuracy` or `error_rate`.
pub fn names_share(name: &str) -> bool {
    words(name).iter().any(|word| is_listed(SHARES, word))
}

/// Whether the name is that of a running time, such as `cpu_seconds` or `latency`.
pub fn names_time(name: &str) -> bool {
    NameMeaning::of(name) == Some(NameMeaning::Time)
}

/// Whether the metric is measured on training data, such as `train_loss`.
pub fn names_training(name: &str) -> bool {
    !names_time(name) && words(name).iter().any(|word| is_listed("train training", word))
}

#[cfg(test)]
mod tests {
    use super::NameMeaning::{self, HigherIsBetter, LowerIsBetter, Neutral, Time};

    #[test]
    fn a_title_tells_its_kind_or_nothing() {
        let cases = [
            ("test_accuracy", Some(HigherIsBetter)),
            ("neg_log_loss", Some(HigherIsBetter)),
            ("Success rate", Some(HigherIsBetter)),
            ("error_rate", Some(LowerIsBetter)),
            ("IGD+", Some(LowerIsBetter)),
            ("EP", Some(LowerIsBetter)),
            ("ep_rew_mean", Some(HigherIsBetter)),
            ("IndicatorValue", Some(Neutral)),
            ("accuracy_loss", Some(Neutral)),
            ("Time (s)", Some(Time)),
            ("tokens_per_second", Some(HigherIsBetter)),
            ("time_saved", Some(Neutral)),
            ("params.loss", None),
            ("time_limit", None),
            ("accuracy_std", None),
            ("learning_rate", None),
        ];
        for (title, meaning) in cases {
            assert!(NameMeaning::of(title) == meaning, "{title}");
        }
    }
}
