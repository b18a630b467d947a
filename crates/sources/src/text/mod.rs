//! The formats whose files are text: what they share, from bytes to records and back.

mod charset;
mod codec;
mod csv;
mod input;
mod json;
mod plain;
mod xml;

use std::io::Write;
use std::sync::Arc;

use arrow::array::{Array, AsArray};
use firesteel_functions::records::{Malformed, ParseMode, Problem, RecordParser, line_separator};
use firesteel_plan::sources::{DataFile, FileRelation, Options, Split, Statistics};
use firesteel_plan::{Batch, Error, Result, Settings, fail};
use parking_lot::Mutex;
use rayon::prelude::*;

use crate::errors::{Tolerance, damaged, warn};
use crate::format::{Encoder, FileWriter, total_bytes};
use crate::scan::{BatchReader, Batches, Reader};
use charset::Charset;
use codec::{Codec, Sink};
pub use csv::Csv;
use input::Framing;
pub use json::Json;
pub use plain::Text;
pub use xml::Xml;

/// How much smaller compressed text is taken to be.
const USUAL_COMPRESSION: f64 = 4.0;

/// Estimates the rows from the length of those at the start.
fn estimate(framing: &Framing, splits: &[Split]) -> Result<Statistics> {
    const PROBE_BYTES: u64 = 64 << 10;
    let Some(Split { file, .. }) = splits.first() else { return Ok(Statistics::default()) };
    let is_compressed = Codec::of_file(&file.path) != Codec::None;
    let probe =
        Split { file: file.clone(), range: 0..if is_compressed { file.size } else { file.size.min(PROBE_BYTES) } };
    let (mut records, mut bytes) = (0.0, 1.0);
    framing.open(&probe)?.read_block(|record, _| {
        (records, bytes) = (records + 1.0, bytes + record.len() as f64 + 1.0);
        Ok(())
    })?;
    let total = total_bytes(splits) as f64 * if is_compressed { USUAL_COMPRESSION } else { 1.0 };
    Ok(Statistics { rows: (total * records / bytes).max(records), ..Statistics::default() })
}

fn at_line(mut error: Error, framing: &Framing, split: &Split, line: u64) -> Error {
    error.message = format!("Line {}: {}", framing.lines_before(split).unwrap_or(0) + line, error.message);
    error
}

/// Shows every record to a state of its split, in parallel, and returns the states in order.
fn survey<T: Send>(
    framing: &Framing,
    files: &[Arc<DataFile>],
    (options, settings): (&Options, &Settings),
    start: impl Fn(&Split) -> T + Sync,
    observe: impl Fn(&mut T, &str) -> Result<()> + Sync,
) -> Result<Vec<T>> {
    let tolerance = Tolerance::new(options, settings)?;
    let splits = files
        .iter()
        .flat_map(|file| framing.cut(file, settings).into_iter().map(|range| Split { file: file.clone(), range }));
    let read = |split: &Split| {
        let (mut state, mut refusal) = (start(split), None);
        let mut visit = |record: &str, line| {
            observe(&mut state, record).map_err(|error| refusal.insert(at_line(error, framing, split, line)).clone())
        };
        let outcome = framing.open(split).and_then(|mut input| {
            while input.read_block(&mut visit)? {}
            Ok(())
        });
        // A record that the format refuses keeps its own condition.
        if let Some(mut error) = refusal {
            error.message = format!("Could not infer a schema from {}. {}", split.file.path, error.message);
            return Err(error);
        }
        tolerance.apply(&split.file.path, outcome).map(|_| state)
    };
    splits.collect::<Vec<_>>().par_iter().map(read).collect()
}

/// A reader that gives each split's records to a parser of its own.
fn record_reader(
    framing: Framing,
    mode: ParseMode,
    parser: impl Fn(&Split) -> Result<Box<dyn RecordParser>> + Send + 'static,
) -> Box<dyn Reader> {
    let tally = Arc::new(Mutex::new(Tally { framing: framing.clone(), mode, count: 0, first: None }));
    BatchReader::boxed(move |split: &Split| {
        let (mut input, mut parser) = (framing.open(split)?, parser(split)?);
        let (framing, split, tally) = (framing.clone(), split.clone(), tally.clone());
        let mut next = move || {
            let has_more = input.read_block(|record, line| {
                if let Some(problem) = parser.push(record).map_err(|error| at_line(error, &framing, &split, line))? {
                    tally.lock().add(&split, line, problem);
                }
                Ok(())
            })?;
            let rows = parser.finish();
            Ok(has_more.then(|| Batch::new(rows.as_struct().columns().to_vec(), rows.len())))
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())) as Batches)
    })
}

/// The records that a lenient mode has let pass. They are reported when the task ends.
struct Tally {
    framing: Framing,
    mode: ParseMode,
    count: u64,
    first: Option<(Split, u64, Problem)>,
}

impl Tally {
    fn add(&mut self, split: &Split, line: u64, problem: Problem) {
        self.count += 1;
        self.first.get_or_insert_with(|| (split.clone(), line, problem));
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        let Some((split, line, problem)) = &self.first else { return };
        warn(format_args!(
            "{} malformed record(s) were {}. The first is on line {} of {}: {problem}.",
            self.count,
            if self.mode == ParseMode::DropMalformed { "dropped" } else { "read with NULLs" },
            self.framing.lines_before(split).unwrap_or(0) + line,
            split.file.path
        ));
    }
}

/// Which records are malformed depends on the columns that are parsed, so asking for nothing else would find none.
fn check_not_only_malformed(malformed: &Malformed, relation: &FileRelation, positions: &[usize]) -> Result<()> {
    if matches!(positions, [only] if *relation.fields[*only].name == malformed.column) {
        fail!(
            Analysis,
            "UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN",
            "A query on files cannot read only the column of malformed records. Read other columns too, or cache the \
             DataFrame first. If a JSON value spans several lines, set the option multiLine."
        );
    }
    Ok(())
}

/// Appends a batch's records, each followed by the line separator that it is given.
type WriteRecords = dyn Fn(&Batch, &str, &mut String) -> Result<()> + Send + Sync;

fn encoder(extension: &str, options: &Options, header: Option<String>, records: Arc<WriteRecords>) -> Result<Encoder> {
    enclosing_encoder(extension, options, header, String::new(), records)
}

fn enclosing_encoder(
    extension: &str,
    options: &Options,
    header: Option<String>,
    footer: String,
    records: Arc<WriteRecords>,
) -> Result<Encoder> {
    let ((codec, suffix), charset) = (Codec::chosen(options)?, Charset::chosen(options)?);
    let separator = line_separator(options)?.unwrap_or_else(|| "\n".to_owned());
    let opening =
        [charset.mark(), &charset.encode(&header.map(|header| header + &separator).unwrap_or_default())].concat();
    let start = move |file| {
        let mut sink = codec.writer(file).map_err(damaged)?;
        sink.write_all(&opening).map_err(damaged)?;
        let (separator, footer, records) = (separator.clone(), footer.clone(), records.clone());
        Ok(Box::new(TextWriter { sink, charset, separator, footer, records, text: String::new() })
            as Box<dyn FileWriter>)
    };
    Ok(Encoder { extension: format!(".{extension}{suffix}"), start: Box::new(start) })
}

struct TextWriter {
    sink: Box<dyn Sink>,
    charset: Charset,
    separator: String,
    footer: String,
    records: Arc<WriteRecords>,
    text: String,
}

impl FileWriter for TextWriter {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.text.clear();
        (self.records)(batch, &self.separator, &mut self.text)?;
        self.sink.write_all(&self.charset.encode(&self.text)).map_err(damaged)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.sink.write_all(&self.charset.encode(&self.footer)).map_err(damaged)?;
        self.sink.close().map_err(damaged)
    }
}
