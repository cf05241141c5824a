//! Keeps a bounded part of a program's output, however much it prints, and splits the output into
//! lines. The supervisor (the helper process that runs the program) feeds it what arrives on the
//! pipes.

use std::time::Duration;

use super::channel::Channel;
use super::messages::SupervisorMessage;
use super::pipes::Stream;

/// How many bytes are kept from the end of a stream in which the answer is sought.
const KEPT_FOR_ANSWER: usize = 8 << 20;
/// How many are kept of any other stream, for the error of a trial that fails.
const KEPT_FOR_ERROR: usize = 4 << 10;
/// What a trial prints is passed on this often while it runs. A shorter trial passes on nothing.
const PASS_PERIOD: Duration = Duration::from_millis(400);
/// The most bytes that are passed on at a time. They must fit into a socket that has room, since
/// the supervisor must not wait for a thread that is suspended.
const MOST_PASSED: usize = if cfg!(target_os = "linux") { 32 << 10 } else { 2_000 };
/// A line that is longer than this many bytes is cut.
const LONGEST_LINE: usize = 256 << 20;

/// The output of one trial.
pub struct Output {
    pub stdout: Tail,
    pub stderr: Tail,
    /// The log interleaves both streams, and keeps their start and their end, each up to half of
    /// its limit.
    log_head: Vec<u8>,
    log_tail: Tail,
    /// What has not been passed on to the thread yet, and when in the trial that was last done.
    unpassed: Tail,
    passed_at: Duration,
}

impl Output {
    /// The answer is sought on standard output only.
    pub fn new(log_limit: usize) -> Self {
        Self::searched_on([true, false], log_limit)
    }

    /// `is_searched` says for standard output and for standard error whether the answer is sought
    /// there.
    pub fn searched_on(is_searched: [bool; 2], log_limit: usize) -> Self {
        let tail =
            |is_searched| Tail::new(if is_searched { KEPT_FOR_ANSWER } else { KEPT_FOR_ERROR });
        let [stdout, stderr] = is_searched.map(tail);
        Self {
            stdout,
            stderr,
            log_head: Vec::new(),
            log_tail: Tail::new(log_limit / 2),
            unpassed: Tail::new(MOST_PASSED.min(log_limit)),
            passed_at: Duration::ZERO,
        }
    }

    /// Sends the new lines to the thread, if that is due after the trial has run for `running`. The
    /// thread removes any secrets, and so gets only whole lines.
    pub fn pass_on(&mut self, running: Duration, channel: &mut Channel) {
        if running >= self.passed_at + PASS_PERIOD && channel.has_room() {
            self.passed_at = running;
            self.pass_whole_lines(channel);
        }
    }

    /// Sends the last lines of a trial that has ended, unless it was too short to be followed.
    pub fn pass_rest(&mut self, channel: &mut Channel) {
        if !self.passed_at.is_zero() && channel.has_room() {
            self.pass_whole_lines(channel);
        }
    }

    fn pass_whole_lines(&mut self, channel: &mut Channel) {
        let line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let (bytes, has_gap) = (self.unpassed.bytes(), self.unpassed.dropped() > 0);
        let Some(last) = bytes.iter().rposition(line_end) else { return };
        let start = bytes.iter().position(line_end).filter(|_| has_gap).unwrap_or(0);
        let gap: &[u8] = if has_gap { b"[lines left out]" } else { b"" };
        // If the thread is gone, the next wait finds that out.
        let _ = channel.send(&SupervisorMessage::Printed([gap, &bytes[start..=last]].concat()));
        let mut rest = Tail::new(self.unpassed.limit);
        rest.add(&bytes[last + 1..]);
        self.unpassed = rest;
    }

    pub fn add(&mut self, stream: Stream, bytes: &[u8]) {
        match stream {
            Stream::Output => self.stdout.add(bytes),
            Stream::Error => self.stderr.add(bytes),
        }
        self.unpassed.add(bytes);
        // The head has the same limit as the tail, and is filled first.
        let room = self.log_tail.limit - self.log_head.len();
        let (head, tail) = bytes.split_at(room.min(bytes.len()));
        self.log_head.extend(head);
        self.log_tail.add(tail);
    }

    /// Returns the log, with a note in place of any bytes that were left out.
    pub fn log(&self) -> Vec<u8> {
        let gap = match self.log_tail.dropped() {
            // No log is kept at all.
            _ if self.log_tail.limit == 0 => String::new(),
            0 => String::new(),
            bytes => format!("\n[{bytes} bytes left out; `log_limit` allows more]\n"),
        };
        [&self.log_head, gap.as_bytes(), self.log_tail.bytes()].concat()
    }
}

/// The last bytes of a stream.
pub struct Tail {
    bytes: Vec<u8>,
    /// How many bytes to keep. `bytes` grows to twice that before it is trimmed.
    limit: usize,
    /// How many bytes have been added in all.
    total_added: u64,
}

impl Tail {
    fn new(limit: usize) -> Self {
        Self { bytes: Vec::new(), limit, total_added: 0 }
    }

    fn add(&mut self, bytes: &[u8]) {
        self.total_added += bytes.len() as u64;
        self.bytes.extend(bytes);
        if self.bytes.len() > 2 * self.limit {
            self.bytes.drain(..self.bytes.len() - self.limit);
        }
    }

    fn bytes(&self) -> &[u8] {
        &self.bytes[self.bytes.len().saturating_sub(self.limit)..]
    }

    fn dropped(&self) -> u64 {
        self.total_added - self.bytes().len() as u64
    }

    /// Returns the kept bytes as text. If the start was dropped, the text begins with `…`, so that
    /// a partial first line cannot pass for an answer.
    pub fn text(&self) -> String {
        let mark = if self.dropped() > 0 { "…" } else { "" };
        format!("{mark}{}", String::from_utf8_lossy(self.bytes()))
    }
}

/// Cuts a stream into lines.
#[derive(Default)]
pub struct LineSplitter {
    unfinished: Vec<u8>,
}

impl LineSplitter {
    /// Calls `on_line` with each line that `bytes` complete, without its line end.
    pub fn add(&mut self, mut bytes: &[u8], mut on_line: impl FnMut(&[u8])) {
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            if self.unfinished.is_empty() {
                on_line(&bytes[..end]);
            } else {
                self.unfinished.extend(&bytes[..end]);
                on_line(&std::mem::take(&mut self.unfinished));
            }
            bytes = &bytes[end + 1..];
        }
        if self.unfinished.len() < LONGEST_LINE {
            self.unfinished.extend(bytes);
        }
    }

    /// Removes and returns what has arrived since the last line end.
    pub fn take_rest(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.unfinished)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_keeps_its_start_and_its_end() {
        let mut output = Output::new(8);
        output.add(Stream::Output, b"abcdef");
        assert_eq!(output.log(), b"abcdef");
        output.add(Stream::Error, b"ghijklmnopqrstuvwxyz");
        assert_eq!(output.log(), b"abcd\n[18 bytes left out; `log_limit` allows more]\nwxyz");
    }
}
