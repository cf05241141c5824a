//! Finds a trial's result in the output and the exit code of a command.
//!
//! A [`ReplyReader`] is built from the solver's keys `protocol`, `patterns`, `statuses` and `exit`.
//! `command/trial.rs` calls [`ReplyReader::read`] for a command that ended by itself, and
//! [`ReplyReader::candidates`] for one that was stopped at its time limit.

use super::command_lines::LineFormat;
use super::error::{ReplyError, printed_nothing, why_empty};
use super::fields::{ECHOES, ReplyContext, STANDARD, metric_name};
use super::irace::irace_reply;
use super::last_line::{last_line, read_line};
use super::live_output::LiveOutput;
use super::patterns::Patterns;
use super::result_file::{self, ResultFile};
use crate::error::suggest;
use crate::model::{Invalid, Params, Reply, Status};
use crate::sorting::StableSort;
use crate::text::end_of;

/// How many of a stopped program's last readable lines are tried as its answer.
const MOST_CANDIDATES: usize = 16;

/// What a command has left behind.
#[derive(Clone, Copy)]
pub struct CommandOutput<'a> {
    pub stdout: &'a str,
    pub stderr: &'a str,
    /// What was parsed from its lines while it ran.
    pub parsed: &'a LiveOutput,
    /// The path of its trial's folder, or empty if it has none.
    pub folder: &'a str,
}

/// The form in which a command prints its result.
#[derive(Clone, Copy, PartialEq)]
pub enum ReplyFormat {
    /// A number or a JSON object on the last line, unless there are patterns or a file with the
    /// result.
    LastLine,
    /// `cost [time]`, and nothing else.
    Irace,
    /// The first word of the last line, as the first release read an irace runner.
    FirstIrace,
    /// The `s`, `o` and `v` lines of SAT solvers.
    Dimacs,
    /// There is no answer, as for a command that is only timed.
    None,
}

pub struct ReplyReader {
    format: ReplyFormat,
    patterns: Patterns,
    result_file: Option<ResultFile>,
    /// The program's own words, and the status that each means.
    pub statuses: Vec<(String, Status)>,
    /// The exit codes that the user has given a status.
    exit_codes: Vec<(i32, Status)>,
}

impl ReplyReader {
    pub fn new(format: ReplyFormat, params: &Params) -> Result<Self, Invalid> {
        let patterns = Patterns::compile(params.table("patterns"))?;
        let result_file = params.text(result_file::KEY).map(ResultFile::new).transpose()?;
        if result_file.is_some() && format != ReplyFormat::LastLine {
            return Err(Invalid::new(
                "protocol",
                "`result` goes with no other protocol; remove one",
            ));
        } else if format == ReplyFormat::None && !patterns.is_empty() {
            return Err(Invalid::new(
                "protocol",
                "\"none\" reads no output; remove it, or `patterns`",
            ));
        }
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
        let statuses = statuses_under("statuses", params)?;
        Ok(Self { format, patterns, result_file, statuses, exit_codes })
    }

    /// Whether the answer is sought on standard output, and whether on standard error.
    pub fn searched_streams(&self) -> [bool; 2] {
        [self.line_format() != LineFormat::Ignored, !self.patterns.is_empty()]
    }

    pub fn reads_file(&self) -> bool {
        self.result_file.is_some()
    }

    fn reads_last_line(&self) -> bool {
        self.format == ReplyFormat::LastLine && self.patterns.is_empty() && !self.reads_file()
    }

    /// Returns the format in which the command's lines are parsed while it runs.
    pub fn line_format(&self) -> LineFormat {
        match self.format {
            ReplyFormat::Dimacs => LineFormat::Dimacs,
            ReplyFormat::None if self.statuses.is_empty() => LineFormat::Ignored,
            _ => LineFormat::JsonLines(self.patterns.sources_of_curves()),
        }
    }

    /// Returns the names that metrics beyond the standard ones can have, or `None` if any name is
    /// possible.
    pub fn further_metrics(&self) -> Option<Vec<String>> {
        let names = self.patterns.names();
        let further = names.filter(|name| !STANDARD.contains(name) && !ECHOES.contains(name));
        let allows_any_name = self.reads_last_line() || self.reads_file();
        (!allows_any_name).then(|| further.map(metric_name).collect())
    }

    /// Whether `code` is a normal exit code for this command, and not a crash.
    pub fn expects(&self, code: i32, parsed: &LiveOutput) -> bool {
        code == 0
            || self.status_of_exit(code).is_some()
            || self.format == ReplyFormat::Dimacs && parsed.dimacs.explains_exit(code)
    }

    fn status_of_exit(&self, code: i32) -> Option<Status> {
        self.exit_codes.iter().find(|(known, _)| *known == code).map(|(_, status)| *status)
    }

    fn status_of_line(&self, line: &str) -> Option<Status> {
        self.statuses.iter().find(|(word, _)| word == line.trim()).map(|(_, status)| *status)
    }

    /// Returns the reply of a program that ended by itself with an expected exit code, or why the
    /// trial has failed.
    pub fn read(
        &self,
        output: CommandOutput<'_>,
        exit_code: i32,
        context: ReplyContext<'_>,
    ) -> Result<Reply, String> {
        let by_exit_code = self.status_of_exit(exit_code);
        let by_status_line = match self.statuses.is_empty() {
            true => None,
            false => output.stdout.lines().rev().find_map(|line| self.status_of_line(line)),
        };
        // `Finished` says only that the program ended, so it still needs a cost or a metric.
        let needs_no_answer = |status: Status| status != Status::Finished;
        // A code from the user's `exit` table must not also be read as a SAT solver's code.
        let unmapped_code = by_exit_code.map_or(exit_code, |_| 0);
        let mut reply = match self.answer(output, unmapped_code, context) {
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
        output: CommandOutput<'_>,
        exit_code: i32,
        context: ReplyContext<'_>,
    ) -> Result<Reply, ReplyError> {
        let CommandOutput { stdout, parsed, .. } = output;
        let reply = match self.format {
            ReplyFormat::None => return Ok(Reply::default()),
            ReplyFormat::Irace => return irace_reply(stdout),
            ReplyFormat::FirstIrace => {
                let last = last_line(stdout, |_| true).ok_or_else(printed_nothing)?;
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
            ReplyFormat::LastLine if self.reads_last_line() => {
                let last = last_line(stdout, |line| self.status_of_line(line).is_none());
                read_line(&last.ok_or_else(printed_nothing)?, context)?
            }
            ReplyFormat::LastLine => {
                let in_file =
                    self.result_file.as_ref().map(|file| file.read(output.folder, context));
                let in_file = in_file.transpose()?.unwrap_or_default();
                let reply =
                    self.with_patterns(in_file, output, context).map_err(ReplyError::Invalid)?;
                // A program with its own words for statuses may print one, such as `INFEASIBLE`, in
                // place of a cost.
                let status_replaces_cost = !self.statuses.is_empty() && reply.status.is_some();
                let wants_cost = self.patterns.names().any(|name| name == "cost");
                if wants_cost && reply.cost.is_none() && !status_replaces_cost {
                    return Err(ReplyError::Missing(
                        "the pattern for `cost` matches nothing".into(),
                    ));
                }
                reply
            }
        };
        match reply.is_empty() {
            true if !self.patterns.is_empty() => {
                let found = reply.details.texts.first().map(|(name, text)| {
                    format!(": `{name}` has matched `{}`, which is no number", end_of(text, 80))
                });
                let found = found.unwrap_or_default();
                Err(ReplyError::Missing(format!("its patterns match no number or status{found}")))
            }
            true => Err(ReplyError::Missing(why_empty(&reply))),
            false => Ok(reply),
        }
    }

    /// Returns the possible answers of a program that was stopped, the likeliest first.
    pub fn candidates(&self, output: CommandOutput<'_>, context: ReplyContext<'_>) -> Vec<Reply> {
        let CommandOutput { stdout, parsed, .. } = output;
        let lines = stdout.rsplit(['\n', '\r']).map(|line| console::strip_ansi_codes(line));
        match self.format {
            ReplyFormat::Dimacs => {
                let so_far = parsed.dimacs.reply_so_far();
                Vec::from_iter(
                    so_far.and_then(|so_far| self.with_patterns(so_far, output, context)),
                )
            }
            ReplyFormat::Irace => {
                let whole = irace_reply(stdout).ok();
                Vec::from_iter(
                    whole.or_else(|| lines.filter_map(|line| irace_reply(&line).ok()).next()),
                )
            }
            ReplyFormat::LastLine if self.reads_last_line() => {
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
            ReplyFormat::LastLine | ReplyFormat::FirstIrace | ReplyFormat::None => {
                Vec::from_iter(self.answer(output, 0, context))
            }
        }
    }

    /// Adds what the patterns find to `base`, the reply that the format itself gave. The patterns
    /// take precedence.
    fn with_patterns(
        &self,
        base: Reply,
        output: CommandOutput<'_>,
        context: ReplyContext<'_>,
    ) -> Result<Reply, String> {
        let mut found = context.reply(self.patterns.last_values(output.stdout, output.stderr))?;
        let is_free =
            |name: &String| self.patterns.names().all(|taken| metric_name(taken) != *name);
        found.extras.extend(base.extras.into_iter().filter(|(name, _)| is_free(name)));
        found.extras.stable_sort_by(|a, b| a.0.cmp(&b.0));
        let mut details = base.details;
        details.texts.retain(|(name, _)| is_free(name));
        details.texts.extend(found.details.texts);
        details.texts.stable_sort();
        Ok(Reply {
            status: found.status.or(base.status),
            cost: found.cost.or(base.cost),
            evaluations: found.evaluations.or(base.evaluations),
            solution: if found.solution.is_empty() { base.solution } else { found.solution },
            extras: found.extras,
            trace: base.trace,
            details,
        })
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
