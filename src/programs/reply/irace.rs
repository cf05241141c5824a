//! Parses the output of a command with `protocol = "irace"`: a target runner for the algorithm
//! configurator irace, which prints `cost [time]`.

use super::error::{ReplyError, printed_nothing};
use crate::model::{Reply, Status};

/// Returns the trial's result. As in irace, the whole output must be a cost and perhaps a time. The
/// time is not used. An infinite cost means that the runner rejects the configuration.
pub fn irace_reply(output: &str) -> Result<Reply, ReplyError> {
    // A third word is taken only to see that there are too many.
    let words: Vec<&str> = output.split_whitespace().take(3).collect();
    let number = |word: &str| word.parse::<f64>().ok().filter(|number| !number.is_nan());
    let is_time = |word: &str| number(word).is_some_and(|time| time.is_finite() && time >= 0.0);
    let cost = match words[..] {
        [] => return Err(printed_nothing()),
        [cost] => number(cost),
        [cost, time] if is_time(time) => number(cost),
        _ => None,
    };
    let mut reply = Reply::default();
    match cost {
        Some(cost) if cost.is_finite() => reply.cost = Some(cost),
        Some(_) => (reply.status, reply.details.is_rejection) = (Some(Status::Failed), true),
        None => {
            let why = "an irace runner must print a cost, perhaps a time, and nothing else";
            return Err(ReplyError::Missing(why.into()));
        }
    }
    Ok(reply)
}
