//! Reads the `[paper]` table of an experiment, and the flags that stand for its keys. They choose
//! the prefix of LaTeX labels, the names of metrics and the columns of tables, and change nothing
//! but the LaTeX that is written.
//!
//! The metrics of a command are known only once it has run. So each choice keeps the place where it
//! was made, for an error that may come when the files are written.

use toml::de::DeTable;

use super::cells::ProblemCell;
use super::source::{ExperimentSource, SourceSpan, TomlItem, elements};
use crate::error::{Result, suggest};
use crate::model::metric::FROM_ANY_TRIAL;
use crate::model::{Clock, Kind, Meter};

/// The name in a choice of columns that keeps the interval beside each chosen number.
pub const INTERVALS: &str = "intervals";
/// The table that also has a column for each metric.
const RANKING: &str = "ranking";
/// The kinds of table whose columns can be chosen, each with the names of those columns.
pub(super) const TABLES: [(&str, &str); 5] = [
    (RANKING, "trials intervals timeout pruned unsolvable failed time_per_trial verdict"),
    ("instances", "mean sd best gap solved time"),
    ("times", "trials solved par2 par10 unique memory unfinished mean median fastest slowest cpu"),
    ("targets", "ert intervals hits"),
    ("comparisons", "difference intervals relative effect probability test p verdict"),
];
const LONGEST_PREFIX: usize = 100;
const LONGEST_TITLE: usize = 80;

#[derive(Clone, Debug, Default)]
pub struct PaperSettings {
    /// What stands before the name of each float in its label. It may be empty.
    pub prefix: Option<String>,
    pub names: Vec<MetricTitle>,
    pub columns: Vec<ColumnChoice>,
}

/// What a paper calls a metric.
#[derive(Clone, Debug)]
pub struct MetricTitle {
    pub metric: String,
    pub title: String,
    /// The flag, or the file and the line, that gave the title.
    pub place: String,
}

/// The columns that one kind of table shows, in their order.
#[derive(Clone, Debug)]
pub struct ColumnChoice {
    pub table: &'static str,
    pub columns: Vec<String>,
    /// The flag, or the file and the line, that made the choice.
    pub place: String,
}

impl MetricTitle {
    /// An error says how to write the `title`.
    pub fn new(metric: &str, title: &str, place: String) -> Result<Self, String> {
        let is_too_long = title.chars().count() > LONGEST_TITLE;
        if title.trim().is_empty() || title.contains(char::is_control) || is_too_long {
            return Err(format!("write a name of 1 to {LONGEST_TITLE} characters, on one line"));
        }
        Ok(Self { metric: metric.to_owned(), title: title.trim().to_owned(), place })
    }
}

impl ColumnChoice {
    /// An error says what is wrong and how to fix it. A ranking may have a column of any name,
    /// until [`Self::check`] gets the metrics.
    pub fn new(table: &str, columns: Vec<String>, place: String) -> Result<Self, String> {
        let tables = TABLES.map(|(name, _)| name);
        let Some(&table) = tables.iter().find(|&&name| name == table) else {
            return Err(format!("no table is called `{table}`; {}", suggest(table, &tables)));
        };
        if columns.iter().all(|column| column == INTERVALS) {
            return Err(format!("no column is chosen for `{table}`; name at least one"));
        }
        let choice = Self { table, columns, place };
        if table != RANKING {
            choice.check(&[])?;
        }
        Ok(choice)
    }

    /// Fails if the table cannot have one of the columns, where the results have these `metrics`.
    pub fn check(&self, metrics: &[&str]) -> Result<(), String> {
        let of_table = TABLES.iter().filter(|(table, _)| *table == self.table);
        let fixed = of_table.flat_map(|(_, columns)| columns.split(' '));
        let metrics = metrics.iter().copied().filter(|_| self.table == RANKING);
        let mut valid: Vec<&str> = Vec::new();
        for name in metrics.chain(fixed) {
            valid.extend((!valid.contains(&name)).then_some(name));
        }
        match self.columns.iter().find(|column| !valid.contains(&column.as_str())) {
            Some(column) => Err(format!(
                "the table `{}` has no column `{column}`; {}",
                self.table,
                suggest(column, &valid)
            )),
            None => Ok(()),
        }
    }
}

impl PaperSettings {
    /// Returns `prefix` if any LaTeX document takes it in a label, and else says how to write it.
    pub fn valid_prefix(prefix: &str) -> Result<String, String> {
        let is_allowed = |character: char| character.is_ascii_alphanumeric() || character == '-';
        match prefix.chars().all(is_allowed) && prefix.len() <= LONGEST_PREFIX {
            true => Ok(prefix.to_owned()),
            false => {
                Err(format!("write at most {LONGEST_PREFIX} ASCII letters, digits and hyphens"))
            }
        }
    }

    /// Takes over the choices of `other`, in place of any that concern the same thing.
    pub fn override_with(&mut self, other: &Self) {
        self.prefix = other.prefix.clone().or(self.prefix.take());
        for name in &other.names {
            self.names.retain(|earlier| earlier.metric != name.metric);
            self.names.push(name.clone());
        }
        for choice in &other.columns {
            self.columns.retain(|earlier| earlier.table != choice.table);
            self.columns.push(choice.clone());
        }
    }

    /// `compared` are the metrics that `[analysis]` names.
    pub(super) fn parse(
        source: &ExperimentSource,
        table: &DeTable<'_>,
        problems: &[ProblemCell],
        compared: &[String],
    ) -> Result<Self> {
        source.check_keys(table, "in [paper]", &["prefix", "names", "columns"])?;
        let parser = PaperParser { source, metrics: planned_metrics(problems, compared) };
        let mut settings = Self::default();
        if let Some(item) = table.get("prefix") {
            let refuse = |advice: String| {
                source.error(&item.span(), "this prefix cannot be part of a LaTeX label", &advice)
            };
            let prefix = Self::valid_prefix(&parser.text("prefix", item)?);
            settings.prefix = Some(prefix.map_err(refuse)?);
        }
        if let Some(item) = table.get("names") {
            for (key, title) in source.table(item, "names = { cost = \"tour length\" }")? {
                settings.names.push(parser.title(key.get_ref(), &key.span(), title)?);
            }
        }
        if let Some(item) = table.get("columns") {
            for (key, list) in source.table(item, "columns.instances = [\"mean\", \"gap\"]")? {
                settings.columns.push(parser.choice(key.get_ref(), list)?);
            }
        }
        Ok(settings)
    }
}

/// All metrics that the trials can have, or `None` if a command or a function may report any.
fn planned_metrics<'a>(
    problems: &'a [ProblemCell],
    compared: &'a [String],
) -> Option<Vec<&'a str>> {
    let declared = problems.iter().flat_map(|problem| problem.metrics.iter());
    let mut names: Vec<&str> = declared.map(|metric| metric.name.as_str()).collect();
    names.extend(compared.iter().map(String::as_str));
    names.extend(FROM_ANY_TRIAL.into_iter().chain(Clock::ALL.map(Clock::name)));
    names.extend(Meter::ALL.map(Meter::score_name));
    names.sort_unstable();
    names.dedup();
    (!problems.iter().any(ProblemCell::has_commands)).then_some(names)
}

struct PaperParser<'a> {
    source: &'a ExperimentSource,
    /// The metrics, if they are known before any trial.
    metrics: Option<Vec<&'a str>>,
}

impl PaperParser<'_> {
    fn place(&self, span: &SourceSpan) -> String {
        format!("{}, line {}", self.source.name, self.source.line(span))
    }

    fn text(&self, key: &str, item: &TomlItem<'_>) -> Result<String> {
        let value = self.source.scalar(item)?;
        Ok(self.source.accept(key, &Kind::Text, &value, &item.span())?.to_string())
    }

    fn title(&self, metric: &str, span: &SourceSpan, item: &TomlItem<'_>) -> Result<MetricTitle> {
        if let Some(known) = self.metrics.as_ref().filter(|known| !known.contains(&metric)) {
            let title = format!("no problem here has the metric `{metric}`");
            return Err(self.source.error(span, &title, &suggest(metric, known)));
        }
        MetricTitle::new(metric, &self.text(metric, item)?, self.place(span)).map_err(|advice| {
            self.source.error(&item.span(), &format!("`{metric}` cannot have this name"), &advice)
        })
    }

    fn choice(&self, table: &str, list: &TomlItem<'_>) -> Result<ColumnChoice> {
        let refuse = |message: String| {
            let (title, advice) = message.split_once("; ").unwrap_or((&message, ""));
            self.source.error(&list.span(), title, advice)
        };
        let columns = elements(list).iter().map(|item| self.text(table, item));
        let choice =
            ColumnChoice::new(table, columns.collect::<Result<_>>()?, self.place(&list.span()))
                .map_err(refuse)?;
        self.metrics.iter().try_for_each(|metrics| choice.check(metrics)).map_err(refuse)?;
        Ok(choice)
    }
}
