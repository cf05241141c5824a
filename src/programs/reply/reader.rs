//! Finds a trial's result in the output and the exit code of a command.
//!
//! A [`ReplyReader`] is built from the solver's keys `protocol`, `patterns`, `statuses` and `exit`.
//! `command/trial.rs` calls [`ReplyReader::read`] for a command that ended by itself, and
//! [`ReplyReader::candidates`] for one that was stopped at its time limit.

use regex::Regex;
use serde_json::Value;

use super::dimacs;
use super::error::{ReplyError, printed_nothing};
use super::fields::{ECHOES, ReplyContext, STANDARD, metric_name};
use super::irace::irace_reply;
use super::last_line::{last_line, read_line};
use super::live_output::{LineFormat, LiveOutput};
use crate::error::suggest;
use crate::model::{Invalid, Params, Reply, Status};

/// How many of a stopped program's last readable lines are tried as its answer.
const MOST_CANDIDATES: usize = 16;

type Fields = Vec<(String, Value)>;

/// The form in which a command prints its result.
#[derive(Clone, Copy, PartialEq)]
pub enum ReplyFormat {
    /// A number or a JSON object on the last line, unless there are patterns.
    LastLine,
    /// `cost [time]`, and nothing else.
    Irace,
    /// The first word of the last line, as the first release read an irace runner.
    FirstIrace,
    /// The `s`, `o` and `v` lines of SAT solvers.
    Dimacs,
}

pub struct ReplyReader {
    format: ReplyFormat,
    /// A regular expression for each named value. The value is the first group of its last match,
    /// or the whole match if there is no group.
    patterns: Vec<(String, Regex)>,
    /// The program's own words, and the status that each means.
    pub statuses: Vec<(String, Status)>,
    /// The exit codes that the user has given a status.
    exit_codes: Vec<(i32, Status)>,
}

impl ReplyReader {
    pub fn new(format: ReplyFormat, params: &Params) -> Result<Self, Invalid> {
        let patterns: Vec<_> =
            params.table("patterns").into_iter().map(compile).collect::<Result<_, _>>()?;
        if matches!(format, ReplyFormat::Irace | ReplyFormat::FirstIrace) && !patterns.is_empty() {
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

    /// Returns the format in which the command's lines are parsed while it runs.
    pub fn line_format(&self) -> LineFormat {
        if self.format == ReplyFormat::Dimacs { LineFormat::Dimacs } else { LineFormat::JsonLines }
    }

    /// Returns the names that metrics beyond the standard ones can have, or `None` if any name is
    /// possible.
    pub fn further_metrics(&self) -> Option<Vec<String>> {
        let names = self.patterns.iter().map(|(name, _)| name.as_str());
        let further = names.filter(|name| !STANDARD.contains(name) && !ECHOES.contains(name));
        let allows_any_name = self.format == ReplyFormat::LastLine && self.patterns.is_empty();
        (!allows_any_name).then(|| further.map(metric_name).collect())
    }

    /// Whether `code` is a normal exit code for this command, and not a crash.
    pub fn expects(&self, code: i32) -> bool {
        code == 0
            || self.status_of_exit(code).is_some()
            || self.format == ReplyFormat::Dimacs && dimacs::is_exit_code(code)
    }

    fn status_of_exit(&self, code: i32) -> Option<Status> {
        self.exit_codes.iter().find(|(known, _)| *known == code).map(|(_, status)| *status)
    }

    fn status_of_line(&self, line: &str) -> Option<Status> {
        self.statuses.iter().find(|(word, _)| word == line.trim()).map(|(_, status)| *status)
    }

    /// Returns the reply of a program that ended by itself with an expected exit code, or why the
    /// trial has failed. `parsed` is what was parsed from `output` while the program ran.
    pub fn read(
        &self,
        output: &str,
        parsed: &LiveOutput,
        exit_code: i32,
        context: ReplyContext<'_>,
    ) -> Result<Reply, String> {
        let by_exit_code = self.status_of_exit(exit_code);
        let by_status_line = match self.statuses.is_empty() {
            true => None,
            false => output.lines().rev().find_map(|line| self.status_of_line(line)),
        };
        // `Finished` says only that the program ended, so it still needs a cost or a metric.
        let needs_no_answer = |status: Status| status != Status::Finished;
        // A code from the user's `exit` table must not also be read as a SAT solver's code.
        let unmapped_code = by_exit_code.map_or(exit_code, |_| 0);
        let mut reply = match self.answer(output, parsed, unmapped_code, context) {
            Ok(reply) => reply,
            Err(ReplyError::Missing(_))
                if by_exit_code.or(by_status_line).is_some_and(needs_no_answer) =>
            {
                Reply::default()
            }
            Err(ReplyError::Missing(why) | ReplyError::Invalid(why)) => return Err(why),
        };
        reply.status = match (reply.status.or(by_status_line), by_exit_code) {
            (Some(printed), Some(coded)) if printed != coded => {
                let (printed, coded) = (printed.name(), coded.name());
                return Err(format!("it says `{printed}`, but its exit code means `{coded}`"));
            }
            (printed, coded) => printed.or(coded),
        };
        Ok(reply)
    }

    /// Reads the result from the output, before the user's `exit` table and status lines are
    /// applied.
    fn answer(
        &self,
        output: &str,
        parsed: &LiveOutput,
        exit_code: i32,
        context: ReplyContext<'_>,
    ) -> Result<Reply, ReplyError> {
        let reply = match self.format {
            ReplyFormat::Irace => return irace_reply(output),
            ReplyFormat::FirstIrace => {
                let last = last_line(output, |_| true).ok_or_else(printed_nothing)?;
                read_line(last.split_whitespace().next().unwrap_or_default(), context)?
            }
            ReplyFormat::Dimacs => {
                let reply =
                    parsed.dimacs.reply(exit_code, &self.statuses).map_err(ReplyError::Invalid)?;
                if reply.status.is_none() {
                    return Err(ReplyError::Missing("it printed no `s` line".into()));
                }
                return self.with_patterns(reply, output, context).map_err(ReplyError::Invalid);
            }
            ReplyFormat::LastLine if self.patterns.is_empty() => {
                let last = last_line(output, |line| self.status_of_line(line).is_none());
                read_line(&last.ok_or_else(printed_nothing)?, context)?
            }
            ReplyFormat::LastLine => {
                let reply = context.reply(self.matches(output)).map_err(ReplyError::Invalid)?;
                // A program with its own words for statuses may print one, such as `INFEASIBLE`, in
                // place of a cost.
                let status_replaces_cost = !self.statuses.is_empty() && reply.status.is_some();
                let wants_cost = self.patterns.iter().any(|(name, _)| name == "cost");
                if wants_cost && reply.cost.is_none() && !status_replaces_cost {
                    return Err(ReplyError::Missing(
                        "the pattern for `cost` matches nothing".into(),
                    ));
                }
                reply
            }
        };
        match reply.is_empty() {
            true => Err(ReplyError::Missing("it reported no status, cost or metric".into())),
            false => Ok(reply),
        }
    }

    /// Returns the possible answers of a program that was stopped, the likeliest first.
    pub fn candidates(
        &self,
        output: &str,
        parsed: &LiveOutput,
        context: ReplyContext<'_>,
    ) -> Vec<Reply> {
        let lines = output.rsplit(['\n', '\r']).map(|line| console::strip_ansi_codes(line));
        match self.format {
            ReplyFormat::Dimacs => {
                let so_far = parsed.dimacs.reply_so_far();
                Vec::from_iter(
                    so_far.and_then(|so_far| self.with_patterns(so_far, output, context)),
                )
            }
            ReplyFormat::Irace => {
                let whole = irace_reply(output).ok();
                Vec::from_iter(
                    whole.or_else(|| lines.filter_map(|line| irace_reply(&line).ok()).next()),
                )
            }
            ReplyFormat::LastLine if self.patterns.is_empty() => {
                let replies = lines.filter_map(|line| read_line(line.trim(), context).ok());
                // The lines come from the last to the first. Of those with neither a cost nor a
                // solution, only the latest is kept, as a last resort.
                let (mut answers, mut without_cost_or_solution) = (Vec::new(), None);
                for reply in replies.filter(|reply| !reply.is_empty()) {
                    match reply.cost.is_some() || !reply.solution.is_empty() {
                        true => answers.push(reply),
                        false => {
                            without_cost_or_solution = without_cost_or_solution.or(Some(reply))
                        }
                    }
                    if answers.len() == MOST_CANDIDATES {
                        break;
                    }
                }
                answers.into_iter().chain(without_cost_or_solution).collect()
            }
            ReplyFormat::LastLine | ReplyFormat::FirstIrace => {
                Vec::from_iter(self.answer(output, parsed, 0, context))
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

    /// Adds what the patterns find to `base`, the reply that the format itself gave. The patterns
    /// take precedence.
    fn with_patterns(
        &self,
        base: Reply,
        output: &str,
        context: ReplyContext<'_>,
    ) -> Result<Reply, String> {
        let found = context.reply(self.matches(output))?;
        let solution = if found.solution.is_empty() { base.solution } else { found.solution };
        let (status, cost) = (found.status.or(base.status), found.cost.or(base.cost));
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

/// Reads the table `key`, whose values are the names of statuses.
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
