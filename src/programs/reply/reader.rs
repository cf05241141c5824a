//! Finds the answer in what a command has printed.

use regex::Regex;
use serde_json::Value;

use super::dimacs;
use super::fields::{ECHOES, Reading, STANDARD, metric_name};
use super::heard::{Dialect, Heard};
use super::irace::irace_reply;
use super::last_line::{last_line, read_line};
use crate::error::suggest;
use crate::model::{Invalid, Params, Reply, Status};

/// So many of a stopped program's last readable lines are tried as its answer.
const MOST_CANDIDATES: usize = 16;

type Fields = Vec<(String, Value)>;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    /// A number or a JSON object on the last line, unless there are patterns.
    LastLine,
    /// `cost [time]`, and nothing else.
    Irace,
    /// The first word of the last line, as the first release read an irace runner.
    FirstIrace,
    Dimacs,
}

pub struct Reader {
    format: Format,
    /// For each name, the first group of the pattern's last match counts.
    patterns: Vec<(String, Regex)>,
    pub statuses: Vec<(String, Status)>,
    exit_codes: Vec<(i32, Status)>,
}

/// Why output gives no reply.
pub enum Unread {
    /// It has no answer, which is no fault if the status is known in another way.
    Lacking(String),
    Wrong(String),
}

impl Reader {
    pub fn new(format: Format, params: &Params) -> Result<Self, Invalid> {
        let patterns: Vec<_> =
            params.table("patterns").into_iter().map(compile).collect::<Result<_, _>>()?;
        if matches!(format, Format::Irace | Format::FirstIrace) && !patterns.is_empty() {
            return Err(Invalid::new("protocol", "irace has its own output; remove `patterns`"));
        }
        let code = |(code, status): (String, Status)| match code.parse::<u8>() {
            Ok(code) => Ok((code.into(), status)),
            Err(_) => {
                let advice = "write exit = { 3 = \"unsolvable\" }, with codes from 0 to 255";
                Err(Invalid::new("exit", format!("`{code}` is no exit code; {advice}")))
            }
        };
        let exit_codes = statuses_under("exit", params)?.into_iter().map(code);
        let exit_codes = exit_codes.collect::<Result<_, _>>()?;
        Ok(Self { format, patterns, statuses: statuses_under("statuses", params)?, exit_codes })
    }

    pub fn dialect(&self) -> Dialect {
        if self.format == Format::Dimacs { Dialect::Dimacs } else { Dialect::JsonLines }
    }

    /// The names that its further metrics can have; `None` for any.
    pub fn further_metrics(&self) -> Option<Vec<String>> {
        let names = self.patterns.iter().map(|(name, _)| name.as_str());
        let further = names.filter(|name| !STANDARD.contains(name) && !ECHOES.contains(name));
        let is_open = self.format == Format::LastLine && self.patterns.is_empty();
        (!is_open).then(|| further.map(metric_name).collect())
    }

    /// Whether a program that ends with `code` has not crashed.
    pub fn expects(&self, code: i32) -> bool {
        code == 0
            || self.status_of_exit(code).is_some()
            || self.format == Format::Dimacs && dimacs::is_exit_code(code)
    }

    fn status_of_exit(&self, code: i32) -> Option<Status> {
        self.exit_codes.iter().find(|(own, _)| *own == code).map(|(_, status)| *status)
    }

    fn status_of_line(&self, line: &str) -> Option<Status> {
        self.statuses.iter().find(|(word, _)| word == line.trim()).map(|(_, status)| *status)
    }

    /// The reply of a program that has ended by itself, with an exit code that is expected.
    pub fn read(
        &self,
        output: &str,
        heard: &Heard,
        exit_code: i32,
        reading: Reading<'_>,
    ) -> Result<Reply, String> {
        let coded = self.status_of_exit(exit_code);
        let worded = match self.statuses.is_empty() {
            true => None,
            false => output.lines().rev().find_map(|line| self.status_of_line(line)),
        };
        let tells_enough = |status: Status| status != Status::Finished;
        let mut reply = match self.answer(output, heard, coded.map_or(exit_code, |_| 0), reading) {
            Ok(reply) => reply,
            Err(Unread::Lacking(_)) if coded.or(worded).is_some_and(tells_enough) => {
                Reply::default()
            }
            Err(Unread::Lacking(why) | Unread::Wrong(why)) => return Err(why),
        };
        reply.status = match (reply.status.or(worded), coded) {
            (Some(printed), Some(coded)) if printed != coded => {
                let (printed, coded) = (printed.name(), coded.name());
                return Err(format!("it says `{printed}`, but its exit code means `{coded}`"));
            }
            (printed, coded) => printed.or(coded),
        };
        Ok(reply)
    }

    fn answer(
        &self,
        output: &str,
        heard: &Heard,
        exit_code: i32,
        reading: Reading<'_>,
    ) -> Result<Reply, Unread> {
        let reply = match self.format {
            Format::Irace => return irace_reply(output),
            Format::FirstIrace => {
                let last = last_line(output, |_| true).ok_or_else(printed_nothing)?;
                read_line(last.split_whitespace().next().unwrap_or_default(), reading)?
            }
            Format::Dimacs => {
                let own = heard.dimacs.reply(exit_code, &self.statuses).map_err(Unread::Wrong)?;
                if own.status.is_none() {
                    return Err(Unread::Lacking("it printed no `s` line".into()));
                }
                return self.with_patterns(own, output, reading).map_err(Unread::Wrong);
            }
            Format::LastLine if self.patterns.is_empty() => {
                let last = last_line(output, |line| self.status_of_line(line).is_none());
                read_line(&last.ok_or_else(printed_nothing)?, reading)?
            }
            Format::LastLine => {
                let reply = reading.reply(self.matches(output)).map_err(Unread::Wrong)?;
                let is_excused = !self.statuses.is_empty() && reply.status.is_some();
                let wants_cost = self.patterns.iter().any(|(name, _)| name == "cost");
                if wants_cost && reply.cost.is_none() && !is_excused {
                    return Err(Unread::Lacking("the pattern for `cost` matches nothing".into()));
                }
                reply
            }
        };
        match reply.is_empty() {
            true => Err(Unread::Lacking("it reported no status, cost or metric".into())),
            false => Ok(reply),
        }
    }

    /// What may be the answer of a program that was stopped, the likeliest first.
    pub fn candidates(&self, output: &str, heard: &Heard, reading: Reading<'_>) -> Vec<Reply> {
        let lines = output.rsplit(['\n', '\r']).map(|line| console::strip_ansi_codes(line));
        match self.format {
            Format::Dimacs => {
                let own = heard.dimacs.reply_so_far();
                Vec::from_iter(own.and_then(|own| self.with_patterns(own, output, reading)))
            }
            Format::Irace => {
                let whole = irace_reply(output).ok();
                Vec::from_iter(
                    whole.or_else(|| lines.filter_map(|own| irace_reply(&own).ok()).next()),
                )
            }
            Format::LastLine if self.patterns.is_empty() => {
                let replies = lines.filter_map(|line| read_line(line.trim(), reading).ok());
                let (mut answers, mut other) = (Vec::new(), None);
                for reply in replies.filter(|reply| !reply.is_empty()) {
                    match reply.cost.is_some() || !reply.solution.is_empty() {
                        true => answers.push(reply),
                        false => other = other.or(Some(reply)),
                    }
                    if answers.len() == MOST_CANDIDATES {
                        break;
                    }
                }
                answers.into_iter().chain(other).collect()
            }
            Format::LastLine | Format::FirstIrace => {
                Vec::from_iter(self.answer(output, heard, 0, reading))
            }
        }
    }

    fn matches(&self, output: &str) -> Fields {
        let last_match = |(name, pattern): &(String, Regex)| {
            let found = pattern.captures_iter(output).last()?;
            Some((name.clone(), found.get(1).or(found.get(0))?.as_str().trim().into()))
        };
        self.patterns.iter().filter_map(last_match).collect()
    }

    /// Adds what the patterns find to the `own` values of a protocol.
    fn with_patterns(
        &self,
        own: Reply,
        output: &str,
        reading: Reading<'_>,
    ) -> Result<Reply, String> {
        let found = reading.reply(self.matches(output))?;
        let solution = if found.solution.is_empty() { own.solution } else { found.solution };
        let (status, cost) = (found.status.or(own.status), found.cost.or(own.cost));
        Ok(Reply { status, cost, solution, ..found })
    }
}

fn compile((name, pattern): (String, String)) -> Result<(String, Regex), Invalid> {
    match regex::RegexBuilder::new(&pattern).multi_line(true).crlf(true).build() {
        Ok(pattern) => Ok((name, pattern)),
        Err(error) => {
            let cause = error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
            let message = format!("the pattern for `{name}` is invalid ({cause}); correct it");
            Err(Invalid::new("patterns", message))
        }
    }
}

fn statuses_under(key: &'static str, params: &Params) -> Result<Vec<(String, Status)>, Invalid> {
    let entry = |(name, word): (String, String)| match Status::named(&word) {
        Some(status) => Ok((name, status)),
        None => {
            let advice = suggest(&word, &Status::ALL.map(Status::name));
            Err(Invalid::new(key, format!("`{word}` is no status; {advice}")))
        }
    };
    params.table(key).into_iter().map(entry).collect()
}

pub fn printed_nothing() -> Unread {
    Unread::Lacking("it printed nothing".into())
}
