//! Keeps track of the role that each column of an imported table has been given so far.
//!
//! The code that recognises a table's shape searches [`TableColumns`] for *free* columns, those
//! without a role, and assigns roles one by one. A role is recorded as the word that the output
//! shows, such as "solver" or "not used". Columns are given by their indices.

use std::collections::HashMap;

use super::metric_titles;
use crate::analysis::dataset::SourceRole;
use crate::analysis::group_by;
use crate::error::suggest;
use crate::import::layout::{NameColumns, TitledColumn};
use crate::import::options::{ColumnRole, ImportOptions, ImportPurpose};
use crate::import::sources::FileNameParts;
use crate::import::survey::{ColumnProfile, TableSurvey};
use crate::import::titles::{self, NameMeaning, ROW_NUMBERS, TitleList};
use crate::sorting::StableSort;
use crate::text::{OptionalColumn, Sheet, grouped, in_seconds, is_number};

/// A longer list of titles is cut short.
const MAX_TITLES_NAMED: usize = 24;
const NOT_USED: &str = "not used";
/// The roles that the output lists first, in this order. The others follow in the table's order.
const FIRST_ROLES: [&str; 6] =
    ["solver", "parameters", "problem", "instance", "seed", "repetition"];

pub struct TableColumns<'a> {
    pub sheet: &'a Sheet<'a>,
    pub options: &'a ImportOptions,
    pub survey: &'a TableSurvey,
    /// What kind of values each column holds.
    pub profiles: &'a [ColumnProfile],
    /// The table's results will be compared with those of other files.
    pub has_other_files: bool,
    /// For each column, the kind of metric that its title names, if any.
    pub title_meanings: Vec<Option<NameMeaning>>,
    /// Each title in the form in which known titles are listed.
    stems: Vec<String>,
    /// The role of each column, or `None` while it is free.
    roles: Vec<Option<&'static str>>,
    /// Warnings about readings that the user may not expect, each to follow the file's name.
    pub remarks: Vec<String>,
}

impl<'a> TableColumns<'a> {
    /// Starts with the roles that flags give, so that no guess can take those columns.
    pub fn new(
        sheet: &'a Sheet<'a>,
        survey: &'a TableSurvey,
        options: &'a ImportOptions,
        file: &FileNameParts,
    ) -> Result<Self, String> {
        let meaning =
            |(title, profile): (&String, &ColumnProfile)| match metric_titles::meaning(title) {
                // A column such as `time` may say when a trial ran, and not how long it took.
                Some(NameMeaning::Time) if profile.is_time_stamps() => None,
                meaning => meaning,
            };
        let mut columns = Self {
            sheet,
            options,
            survey,
            profiles: &survey.profiles,
            has_other_files: file.is_one_of_several || options.purpose == ImportPurpose::Diff,
            title_meanings: sheet.titles.iter().zip(&survey.profiles).map(meaning).collect(),
            stems: sheet.titles.iter().map(|title| titles::stem(title)).collect(),
            roles: vec![None; sheet.titles.len()],
            remarks: Vec::new(),
        };
        for (role, _) in &options.columns {
            columns
                .flagged(*role)?
                .into_iter()
                .for_each(|column| columns.assign(column, role.name()));
        }
        for title in &options.solvers {
            columns.assign(columns.required(title, "solvers")?, "solvers");
        }
        for title in &options.ignored {
            columns.assign(columns.required(title, "ignore")?, NOT_USED);
        }
        Ok(columns)
    }

    pub fn title(&self, column: usize) -> &'a str {
        &self.sheet.titles[column]
    }

    pub fn titled(&self, column: usize) -> TitledColumn {
        TitledColumn { title: self.title(column).to_owned(), column }
    }

    pub fn assign(&mut self, column: usize, role: &'static str) {
        self.roles[column] = Some(role);
    }

    /// Assigns `role` to `column` if the table has that column, and returns the column.
    pub fn take(&mut self, column: OptionalColumn, role: &'static str) -> OptionalColumn {
        column.inspect(|&column| self.assign(column, role))
    }

    pub fn ignore(&mut self, column: usize) {
        self.assign(column, NOT_USED);
    }

    /// Makes a column free again.
    pub fn release(&mut self, column: usize) {
        self.roles[column] = None;
    }

    pub fn has_role(&self, role: ColumnRole) -> bool {
        self.roles.contains(&Some(role.name()))
    }

    /// Returns the free columns, including those that have a title and nothing below it.
    pub fn unused(&self) -> Vec<usize> {
        let is_blank = |&column: &usize| {
            self.is_free(column)
                && self.profiles[column].is_empty()
                && !self.title(column).is_empty()
        };
        [self.free(|_| true), (0..self.roles.len()).filter(is_blank).collect()].concat()
    }

    pub fn is_free(&self, column: usize) -> bool {
        self.roles[column].is_none()
    }

    /// Returns the free columns whose values `accepts` approves. It leaves out empty columns and
    /// those that only number the rows.
    pub fn free(&self, accepts: impl Fn(&ColumnProfile) -> bool) -> Vec<usize> {
        // A column numbers the rows if it has no real title, or one such as `#` or `index`.
        let numbers_rows = |column: usize| {
            (self.stems[column].is_empty() && self.title(column).len() < 2
                || self.has_title_in(column, ROW_NUMBERS))
                && self.profiles[column].is_numbers()
        };
        let is_wanted = |&column: &usize| {
            let profile = &self.profiles[column];
            // A metric that is NaN throughout counts as empty, but shows that its trials crashed.
            let is_metric_or_all_nan =
                self.title_meanings[column].is_some() && profile.is_results();
            let has_content = !profile.is_empty() || is_metric_or_all_nan;
            self.is_free(column) && has_content && accepts(profile) && !numbers_rows(column)
        };
        (0..self.roles.len()).filter(is_wanted).collect()
    }

    /// Whether the title of `column` is among `titles`.
    pub fn has_title_in(&self, column: usize, titles: TitleList) -> bool {
        titles.place_of_stem(&self.stems[column]).is_some()
    }

    /// Returns the free column whose title comes first in `titles`, among those that `accepts`
    /// approves. A column whose values vary is preferred to a constant one.
    pub fn find(
        &self,
        titles: TitleList,
        accepts: impl Fn(&ColumnProfile) -> bool,
    ) -> OptionalColumn {
        let preference = |column: usize| {
            Some((
                !self.profiles[column].varies(),
                titles.place_of_stem(&self.stems[column])?,
                column,
            ))
        };
        self.free(accepts).into_iter().filter_map(preference).min().map(|(.., column)| column)
    }

    /// Returns the column of this title, if it is free.
    pub fn free_titled(&self, title: &str) -> Result<OptionalColumn, String> {
        Ok(self.sheet.column(title)?.filter(|&column| self.is_free(column)))
    }

    /// Returns the column of this title, or an error that blames the `flag` which named it.
    pub fn required(&self, title: &str, flag: &str) -> Result<usize, String> {
        self.sheet.column(title)?.ok_or_else(|| {
            let advice = suggest(title, &self.sheet.titles);
            format!("{} has no column `{title}` for --{flag}; {advice}", self.sheet.name())
        })
    }

    /// Returns the columns that the flag of `role` names.
    fn flagged(&self, role: ColumnRole) -> Result<Vec<usize>, String> {
        let Some(titles) = self.options.flag(role) else { return Ok(Vec::new()) };
        let takes_several =
            [ColumnRole::Solver, ColumnRole::Problem, ColumnRole::Instance, ColumnRole::Seed]
                .contains(&role);
        // A title that itself has commas is preferred to a list of titles.
        if takes_several && self.sheet.column(titles)?.is_none() {
            return titles.split(',').map(|title| self.required(title, role.name())).collect();
        }
        Ok(vec![self.required(titles, role.name())?])
    }

    /// Assigns `role` to the column that its flag names, or else to the one with the role's name as
    /// its title. Returns that column.
    pub fn of_role(&mut self, role: ColumnRole) -> Result<OptionalColumn, String> {
        let column = match self.flagged(role)?.first() {
            Some(&column) => Some(column),
            None => self.free_titled(role.name())?,
        };
        Ok(self.take(column, role.name()))
    }

    /// Like [`Self::of_role`], for a role whose flag may name several columns. Together they give
    /// names such as `ga[population=50]`.
    pub fn naming(&mut self, role: ColumnRole) -> Result<NameColumns, String> {
        let (mut naming, flagged) = (NameColumns::default(), self.flagged(role)?);
        match flagged[..] {
            [] | [_] => naming.column = self.of_role(role)?,
            // A first column of words gives the part before the brackets. Otherwise all columns go
            // into the brackets, and only a solver gets a fixed word before them.
            [first, ..] if self.profiles[first].is_words() => {
                naming.column = Some(first);
                naming.axes.extend(flagged[1..].iter().map(|&column| self.titled(column)));
            }
            _ => {
                naming.fixed = if role == ColumnRole::Solver { role.name() } else { "" }.to_owned();
                naming.axes.extend(flagged.iter().map(|&column| self.titled(column)));
            }
        }
        Ok(naming)
    }

    /// Assigns `role` to `column`, and adds the column to those from which `naming` builds names.
    pub fn join(&mut self, naming: &mut NameColumns, column: usize, role: ColumnRole) {
        self.assign(column, role.name());
        let stands_alone = !naming.has_columns() && naming.fixed.is_empty();
        match stands_alone && self.profiles[column].is_words() && !self.profiles[column].has_gaps {
            true => naming.column = Some(column),
            false => naming.axes.push(self.titled(column)),
        }
    }

    /// Returns the unit of a column: seconds if its cells have units, or else a unit of time or
    /// memory that ends its title.
    pub fn unit(&self, column: usize) -> Option<String> {
        let is_unit =
            |word: &String| in_seconds(word).is_some() || TitleList::new("kb mb gb").include(word);
        let mut words = titles::words(self.title(column));
        let of_title = words.pop().filter(|last| !words.is_empty() && is_unit(last));
        self.profiles[column].is_durations().then(|| "s".to_owned()).or(of_title)
    }

    pub fn share_unit(&self, columns: &[usize]) -> bool {
        columns.windows(2).all(|pair| self.unit(pair[0]) == self.unit(pair[1]))
    }

    /// Splits `columns` into sets that are alike in unit and magnitude, and so could be solvers.
    pub fn rivals(&self, columns: &[usize]) -> Vec<Vec<usize>> {
        let by_unit = group_by(columns.iter().map(|&column| (self.unit(column), column)));
        let mut sets: Vec<Vec<usize>> =
            by_unit.into_iter().flat_map(|(_, set)| self.survey.by_magnitude(set)).collect();
        sets.stable_sort();
        sets
    }

    /// Returns the common stem of titles that count up, such as `run` for `run1` and `run2`. Titles
    /// such as `0`, `1` and `2` have an empty stem.
    pub fn counting_stem(&self, among: &[usize]) -> Option<&'a str> {
        let numbered = |column: usize| titles::numbered(self.title(column));
        let (stem, first) = numbered(*among.first()?).filter(|(_, first)| *first <= 1)?;
        let counts = (first..).zip(among).all(|(n, &column)| numbered(column) == Some((stem, n)));
        (counts && among.len() > 1).then_some(stem)
    }

    /// Lists the titles of `columns` for the output, and shortens a long list.
    pub fn list(&self, columns: &[usize]) -> String {
        let name = |&column: &usize| match self.title(column) {
            "" => format!("column {}", column + 1),
            title => title.to_owned(),
        };
        let width: usize = columns.iter().map(|&column| self.title(column).len()).sum();
        match columns {
            [first, second, .., last] if columns.len() > MAX_TITLES_NAMED || width > 600 => {
                let count = grouped(columns.len() as u64);
                format!("{count} columns: {}, {}, ..., {}", name(first), name(second), name(last))
            }
            _ => columns.iter().map(name).collect::<Vec<_>>().join(", "),
        }
    }

    /// Fails if the first line seems to hold results and not titles. Whole numbers above fractions
    /// pass, since solvers may be called 1, 5 and 10.
    pub fn check_header(&self) -> Result<(), String> {
        let mut numbers = self.free(ColumnProfile::is_numbers);
        let is_like_cells = |&column: &usize| {
            let is_whole = self.title(column).bytes().all(|byte| byte.is_ascii_digit());
            is_number(self.title(column)) && !(is_whole && self.profiles[column].has_fractions())
        };
        let has_title =
            self.sheet.titles.iter().any(|title| title.is_empty() || titles::is_known(title));
        let is_header = has_title
            || self.roles.iter().any(Option::is_some)
            || numbers.is_empty()
            || !numbers.iter().all(|&column| is_number(self.title(column)))
            || !numbers.iter().any(is_like_cells)
            || self.counting_stem(&numbers).is_some();
        numbers.truncate(MAX_TITLES_NAMED);
        is_header.then_some(()).ok_or_else(|| {
            format!(
                "{} seems to have no header, as its first line holds numbers ({}); add one, or \
                 name the solvers with --solvers if those are their names",
                self.sheet.name(),
                self.list(&numbers)
            )
        })
    }

    /// Fails if a column that is used shares its title with another, or has units on only some
    /// times.
    pub fn check_used(&self) -> Result<(), String> {
        let is_used = |column: usize| self.roles[column].is_some_and(|role| role != NOT_USED);
        let is_mixed =
            |&column: &usize| is_used(column) && self.profiles[column].lacks_some_units();
        if let Some(column) = (0..self.roles.len()).find(is_mixed) {
            return Err(format!(
                "{}: only some times in column {} have a unit; give each of them one",
                self.sheet.name(),
                self.sheet.quoted(column)
            ));
        }
        let mut seen = HashMap::new();
        for column in (0..self.roles.len()).filter(|&column| !self.title(column).is_empty()) {
            if let Some(twin) = seen.insert(Sheet::key(self.title(column)), column)
                && (is_used(twin) || is_used(column))
            {
                // Looking up a title that two columns share fails with the right message.
                return self.sheet.column(self.title(twin)).map(drop);
            }
        }
        Ok(())
    }

    /// Returns the lines of the output that say which columns have which role. They include the
    /// `further` lines, and end with the columns that are not used.
    pub fn role_lines(&self, further: Vec<SourceRole>) -> Vec<SourceRole> {
        let is_there =
            |&column: &usize| !self.title(column).is_empty() || !self.profiles[column].is_empty();
        let columns = (0..self.roles.len()).filter(is_there);
        let groups =
            group_by(columns.map(|column| (self.roles[column].unwrap_or(NOT_USED), column)));
        let line =
            |(role, columns): (_, Vec<usize>)| SourceRole { role, text: self.list(&columns) };
        let mut lines: Vec<SourceRole> = groups.into_iter().map(line).chain(further).collect();
        // A further line may have the same role as some columns, so such lines are joined.
        let texts = group_by(lines.into_iter().map(|line| (line.role, line.text)));
        lines = texts
            .into_iter()
            .map(|(role, texts)| SourceRole { role, text: texts.join(", ") })
            .collect();
        let rank =
            |line: &SourceRole| FIRST_ROLES.iter().position(|first| line.role.starts_with(first));
        lines.stable_sort_by_key(|line| {
            (line.role == NOT_USED, rank(line).unwrap_or(FIRST_ROLES.len()))
        });
        lines
    }
}
