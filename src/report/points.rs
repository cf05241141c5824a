//! Writes the CSV files of `export --traces` and `export --curves`, with a row for each point of
//! each stored trial. A trace is a trial's cost after each improvement. A curve is any other named
//! series of values that a solver has reported.

use std::path::Path;

use crate::analysis::traced::Traced;
use crate::error::Result;
use crate::experiment::Series;
use crate::store::atomic::AtomicFile;
use crate::store::{Index, Record};
use crate::text::CsvLine;

/// Which points are exported.
#[derive(Clone, Copy, PartialEq)]
pub enum PointExport {
    Traces,
    /// Traces with the time of each point, which differs from run to run.
    TimedTraces,
    Curves,
}

impl PointExport {
    fn columns(self) -> &'static [&'static str] {
        match self {
            Self::Traces => &["trial", "evaluations", "cost"],
            Self::TimedTraces => &["trial", "evaluations", "cost", "seconds"],
            Self::Curves => &["trial", "curve", "axis", "x", "value"],
        }
    }

    /// Whether a file that begins with `start` is an earlier export.
    pub fn is_export(start: &str) -> bool {
        let header = start.lines().next().unwrap_or_default();
        [Self::Traces, Self::TimedTraces, Self::Curves]
            .iter()
            .any(|export| export.columns().join(",") == header)
    }

    /// Adds the rows of one trial to `rows`, and returns how many they are.
    fn rows(self, series: Series<'_>, record: &Record, rows: &mut Vec<u8>) -> usize {
        let trial_id = &series.id(record.repetition).bytes();
        let (mut line, mut count) = (CsvLine::default(), 0);
        let mut finish = |line: &mut CsvLine| {
            rows.extend(line.end().bytes());
            line.clear();
            count += 1;
        };
        if self == Self::Curves {
            for curve in &record.outcome.details.curves {
                for &(at, value) in &curve.points {
                    line.plain(trial_id).text(&curve.name).text(&curve.axis);
                    finish(line.compact(Some(at)).number(Some(value)));
                }
            }
            return count;
        }
        let trace = Traced::of(series, &record.outcome);
        for (point_index, cost) in trace.costs() {
            line.plain(trial_id).whole(trace.evaluations_at(point_index)).compact(Some(cost));
            if self == Self::TimedTraces {
                line.number(record.trace_seconds.get(point_index).copied());
            }
            finish(&mut line);
        }
        count
    }

    /// Passes the file's bytes to `put`, trial by trial in the order of trials.csv. Returns the
    /// number of rows.
    pub fn write(
        self,
        index: &Index<'_>,
        mut put: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<usize> {
        put(CsvLine::header(self.columns()).bytes())?;
        let (mut reader, mut rows, mut count) = (index.reader(), Vec::new(), 0);
        // The index has a slot for each planned trial, which is empty until that trial is stored. A
        // series is all trials of one solver configuration on one instance.
        for slot in 0..index.slots() {
            let Some(record) = reader.get(slot)? else { continue };
            rows.clear();
            count += self.rows(index.trial(slot).0, &record, &mut rows);
            put(&rows)?;
        }
        Ok(count)
    }

    pub fn write_file(self, index: &Index<'_>, path: &Path) -> Result<usize> {
        let mut file = AtomicFile::create(path)?;
        let count = self.write(index, |bytes| file.put(bytes))?;
        file.commit().map(|()| count)
    }
}
