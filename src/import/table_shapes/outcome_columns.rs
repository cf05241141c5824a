//! Finds the columns that say how a trial ended and how long it took, in an imported table with a
//! row for each trial. Each column that is found gets its role in `columns`.

use super::columns::TableColumns;
use crate::import::options::ColumnRole;
use crate::import::status::{
    OutcomeColumns, StatusDialect, ending_in_place_of_time, is_unfinished,
};
use crate::import::survey::ColumnProfile;
use crate::import::timing::TimeColumns;
use crate::import::titles::{MESSAGES, STATUSES, SUCCESSES};
use crate::model::Clock;

/// Whether the cells of a column are mostly statuses.
pub fn has_statuses(columns: &TableColumns<'_>, column: usize) -> bool {
    let profile = &columns.profiles[column];
    let statuses = profile.examples.iter().filter(|word| is_status(word)).count();
    profile.is_words() && 2 * statuses > profile.examples.len()
}

fn is_status(word: &str) -> bool {
    StatusDialect::Common.parse(word).is_some() || is_unfinished(word)
}

/// Finds the columns of successes, statuses and crash messages, by flags, titles or values.
pub fn find_outcome_columns(columns: &mut TableColumns<'_>) -> Result<OutcomeColumns, String> {
    let mut success = columns.of_role(ColumnRole::Success)?;
    let mut status = columns.of_role(ColumnRole::Status)?;
    if success.is_none() {
        success = columns
            .take(columns.find(SUCCESSES, ColumnProfile::is_truths), ColumnRole::Success.name());
    }
    if status.is_none() {
        // A column that mentions timeouts or crashes holds statuses, whatever its title.
        let mentions_timeout_or_crash = |&column: &usize| {
            let mut words = columns.profiles[column].examples.iter();
            has_statuses(columns, column)
                && words.any(|word| ending_in_place_of_time(word).is_some())
        };
        let titled = columns.find(STATUSES, ColumnProfile::is_words);
        let has_status =
            |&column: &usize| columns.profiles[column].examples.iter().any(|word| is_status(word));
        status = titled.filter(has_status).or_else(|| {
            columns.free(ColumnProfile::is_words).into_iter().find(mentions_timeout_or_crash)
        });
        columns.take(status, ColumnRole::Status.name());
    }
    // Error messages show crashes only where no column gives the outcome.
    let message = columns.find(MESSAGES, |profile| profile.is_words() && profile.has_gaps);
    let sign_of_crash =
        columns.take(message.filter(|_| success.or(status).is_none()), "crash message");
    Ok(OutcomeColumns { success, status, dialect: StatusDialect::Common, sign_of_crash })
}

/// Finds the column that `--seconds` names, or else both clocks of a timings.csv that trialgrid
/// wrote.
pub fn find_times(columns: &mut TableColumns<'_>) -> Result<TimeColumns, String> {
    let sheet = columns.sheet;
    let mut times = TimeColumns::with_limits(sheet)?;
    // These two columns mark a timings.csv. In other files, a column such as `cpu_seconds` is an
    // ordinary metric.
    let is_timings =
        sheet.column("peak_memory_bytes")?.is_some() && sheet.column("trial")?.is_some();
    if let Some(title) = columns.options.flag(ColumnRole::Seconds) {
        let column = columns.of_role(ColumnRole::Seconds)?;
        column.into_iter().for_each(|column| times.use_column(column, title));
    } else if is_timings {
        let mut find =
            |clock: Clock| Ok::<_, String>(columns.take(sheet.column(clock.name())?, "seconds"));
        (times.cpu, times.wall) = (find(Clock::Cpu)?, find(Clock::Wall)?);
    }
    Ok(times)
}
