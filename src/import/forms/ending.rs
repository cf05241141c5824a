//! The columns that say how a trial ended, and after how long.

use super::columns::Columns;
use crate::import::options::Role;
use crate::import::status::{Dialect, Ending, ending_in_place_of_time, is_unfinished};
use crate::import::survey::Content;
use crate::import::timing::TimeColumns;
use crate::import::titles::{MESSAGES, STATUSES, SUCCESSES};
use crate::model::Clock;

/// Whether the cells of a column are mostly statuses.
pub fn has_statuses(columns: &Columns<'_>, column: usize) -> bool {
    let content = &columns.contents[column];
    let statuses = content.examples.iter().filter(|word| is_status(word)).count();
    content.is_words() && 2 * statuses > content.examples.len()
}

fn is_status(word: &str) -> bool {
    Dialect::Common.parse(word).is_some() || is_unfinished(word)
}

pub fn find_ending(columns: &mut Columns<'_>) -> Result<Ending, String> {
    let mut success = columns.of_role(Role::Success)?;
    let mut status = columns.of_role(Role::Status)?;
    if success.is_none() {
        success = columns.take(columns.find(SUCCESSES, Content::is_truths), Role::Success.name());
    }
    if status.is_none() {
        // Under any title, a column that tells of timeouts or crashes is not to be dropped.
        let tells_of_loss = |&column: &usize| {
            let mut words = columns.contents[column].examples.iter();
            has_statuses(columns, column)
                && words.any(|word| ending_in_place_of_time(word).is_some())
        };
        let titled = columns.find(STATUSES, Content::is_words);
        let has_status =
            |&column: &usize| columns.contents[column].examples.iter().any(|word| is_status(word));
        status = titled
            .filter(has_status)
            .or_else(|| columns.free(Content::is_words).into_iter().find(tells_of_loss));
        columns.take(status, Role::Status.name());
    }
    let message = columns.find(MESSAGES, |own| own.is_words() && own.has_gaps);
    let sign_of_crash =
        columns.take(message.filter(|_| success.or(status).is_none()), "crash message");
    Ok(Ending { success, status, dialect: Dialect::Common, sign_of_crash })
}

/// The column that `--seconds` names, or those of a timings.csv.
pub fn find_times(columns: &mut Columns<'_>) -> Result<TimeColumns, String> {
    let sheet = columns.sheet;
    let mut times = TimeColumns::with_limits(sheet)?;
    // In any other file, a column of such a name is a metric like all others.
    let is_timings =
        sheet.column("peak_memory_bytes")?.is_some() && sheet.column("trial")?.is_some();
    if let Some(title) = columns.options.flag(Role::Seconds) {
        let column = columns.of_role(Role::Seconds)?;
        column.into_iter().for_each(|own| times.adopt(own, title));
    } else if is_timings {
        let mut find =
            |clock: Clock| Ok::<_, String>(columns.take(sheet.column(clock.name())?, "seconds"));
        (times.cpu, times.wall) = (find(Clock::Cpu)?, find(Clock::Wall)?);
    }
    Ok(times)
}
