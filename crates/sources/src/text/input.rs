//! Cutting text files into splits, and splits into records.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;

use firesteel_functions::records::csv::Tokenizer;
use firesteel_functions::records::line_separator;
use firesteel_plan::sources::{DataFile, Options, Split};
use firesteel_plan::{Result, Settings};
use memchr::{memchr2, memmem, memrchr2};

use super::charset::Charset;
use super::codec::Codec;
use crate::errors::{damaged, io_failure};
use crate::format::whole;
use crate::handle::Handle;

const SPLIT_BYTES: u64 = 8 << 20;
const BLOCK_BYTES: usize = 512 << 10;
const LONGEST_RECORD: usize = 1 << 30;

/// How a format's files are divided into records.
#[derive(Clone)]
pub struct Framing {
    pub charset: Charset,
    /// Without one, a line ends at LF, CRLF or CR.
    separator: Option<String>,
    pub records: Records,
}

#[derive(Clone)]
pub enum Records {
    Lines,
    /// Lines, except that a line end within quotes belongs to its value.
    QuotedLines(Box<Tokenizer>),
    WholeFile,
    /// The XML elements with this name.
    Elements(String),
}

impl Framing {
    pub fn new(options: &Options, records: Records) -> Result<Self> {
        Ok(Self { charset: Charset::chosen(options)?, separator: line_separator(options)?, records })
    }

    pub fn cut(&self, file: &DataFile, settings: &Settings) -> Vec<Range<u64>> {
        // A separator that can overlap itself cannot be found from the middle of a file.
        let can_overlap = |text: &[u8]| (1..text.len()).any(|length| text.ends_with(&text[..length]));
        let is_splittable = matches!(self.records, Records::Lines)
            && self.charset.is_bytewise()
            && Codec::of_file(&file.path) == Codec::None
            && !self.separator.as_ref().is_some_and(|text| can_overlap(text.as_bytes()));
        if !is_splittable && file.size > 0 {
            return whole(file);
        }
        let setting = settings.get("spark.sql.files.maxPartitionBytes").map(|bytes| bytes.trim_end_matches(['b', 'B']));
        let step = setting.and_then(|bytes| bytes.parse().ok()).unwrap_or(SPLIT_BYTES).clamp(1, SPLIT_BYTES);
        (0..file.size).step_by(step as usize).map(|start| start..file.size.min(start + step)).collect()
    }

    pub fn open(&self, Split { file, range }: &Split) -> Result<Input> {
        let mut framing = self.clone();
        let mut handle = Handle::open(file)?;
        let open = || -> io::Result<Box<dyn Read + Send>> {
            if *range != (0..file.size) {
                let (start, end) =
                    (self.line_start(&mut handle, range.start)?, self.line_start(&mut handle, range.end)?);
                handle.seek(SeekFrom::Start(start))?;
                return Ok(Box::new(handle.take(end.saturating_sub(start))));
            }
            let reader = Codec::of_file(&file.path).reader(handle)?;
            if self.charset.is_bytewise() {
                return Ok(reader);
            }
            let mut bytes = Vec::new();
            if reader.take(LONGEST_RECORD as u64).read_to_end(&mut bytes)? == LONGEST_RECORD {
                return Err(io::Error::other("A file in this encoding can have at most 1 GiB."));
            }
            framing.charset = Charset::Utf8;
            Ok(Box::new(Cursor::new(self.charset.decode(&bytes).into_owned())))
        };
        let reader = open().map_err(io_failure)?;
        Ok(Input { reader, framing, pending: Vec::new(), is_at_start: range.start == 0, is_done: false, lines: 0 })
    }

    /// Where the first line that starts at or after `offset` does, or the end of the file.
    fn line_start(&self, file: &mut Handle, offset: u64) -> io::Result<u64> {
        if offset == 0 {
            return Ok(0);
        }
        let separator = self.separator.as_ref().map(|text| self.charset.encode(text));
        let from = file
            .seek(SeekFrom::Start(offset.saturating_sub(separator.as_ref().map_or(1, |bytes| bytes.len() as u64))))?;
        let mut bytes = Vec::new();
        loop {
            let wanted = bytes.len().max(1024) as u64;
            let is_last = file.take(wanted).read_to_end(&mut bytes)? == 0 || bytes.len() > LONGEST_RECORD;
            match next_line(&bytes, separator.as_deref()) {
                (_, next) if next < bytes.len() || is_last => return Ok(from + next as u64),
                _ => {}
            }
        }
    }

    /// How many lines of the file come before the split.
    pub fn lines_before(&self, split: &Split) -> Result<u64> {
        if split.range.start == 0 {
            return Ok(0);
        }
        let mut input = self.open(&Split { file: split.file.clone(), range: 0..split.range.start })?;
        while input.read_block(|_, _| Ok(()))? {}
        Ok(input.lines)
    }
}

/// Where the first line of `bytes` ends, and where the next starts.
#[inline]
fn next_line(bytes: &[u8], separator: Option<&[u8]>) -> (usize, usize) {
    let found = match separator {
        Some(separator) => memmem::find(bytes, separator).map(|end| (end, end + separator.len())),
        None => memchr2(b'\n', b'\r', bytes).map(|end| (end, end + 1 + usize::from(bytes[end..].starts_with(b"\r\n")))),
    };
    found.unwrap_or((bytes.len(), bytes.len()))
}

/// The records of one split.
pub struct Input {
    reader: Box<dyn Read + Send>,
    framing: Framing,
    /// Bytes that have been read and are not yet part of a record.
    pending: Vec<u8>,
    is_at_start: bool,
    is_done: bool,
    /// The lines that have been passed.
    pub lines: u64,
}

impl Input {
    /// Visits the next few thousand records, each with the line of the split that it starts on. False at the end.
    pub fn read_block(&mut self, mut visit: impl FnMut(&str, u64) -> Result<()>) -> Result<bool> {
        if self.is_done {
            return Ok(false);
        }
        let complete = self.fill()?;
        let Framing { charset, separator, records } = &mut self.framing;
        let decoded = charset.decode(&self.pending[..complete]);
        let mut text = decoded.strip_prefix('\u{FEFF}').filter(|_| self.is_at_start).unwrap_or(&decoded);
        self.is_at_start &= complete == 0;
        let separator = separator.as_deref().map(str::as_bytes);
        while !text.is_empty() {
            let (end, next, lines) = match records {
                Records::Lines => {
                    let (end, next) = next_line(text.as_bytes(), separator);
                    (end, next, 1)
                }
                Records::Elements(tag) => {
                    let found = super::xml::next_element(text, tag);
                    let start = found.as_ref().map_or_else(|(resume, _)| *resume, |element| element.start);
                    self.lines += text[..start].matches('\n').count() as u64;
                    text = &text[start..];
                    let end = match found {
                        Ok(element) => element.len(),
                        Err((_, true)) if self.is_done => text.len(),
                        Err(_) => break,
                    };
                    (end, end, text[..end].matches('\n').count())
                }
                Records::WholeFile => (text.len(), text.len(), 1),
                Records::QuotedLines(tokenizer) => match tokenizer.record_length(text)? {
                    end if end == text.len() && !self.is_done => break,
                    end => (
                        end,
                        end + next_line(&text.as_bytes()[end..], separator).1,
                        1 + text[..end].matches('\n').count(),
                    ),
                },
            };
            visit(&text[..end], self.lines + 1)?;
            self.lines += lines as u64;
            text = &text[next..];
        }
        let unfinished = charset.encode(text).into_owned();
        self.pending.splice(..complete, unfinished);
        Ok(true)
    }

    /// Reads on, and returns how many of the pending bytes are whole lines.
    fn fill(&mut self) -> Result<usize> {
        if self.pending.len() > LONGEST_RECORD {
            return Err(damaged("A record is longer than 1 GiB. Is a quote left open?"));
        }
        // Doubling keeps the work on one very long record in proportion to its length.
        let wanted = self.pending.len().max(BLOCK_BYTES);
        self.pending.reserve(wanted);
        self.is_done =
            (&mut self.reader).take(wanted as u64).read_to_end(&mut self.pending).map_err(io_failure)? < wanted;
        let bytes = &self.pending[..];
        Ok(match (&self.framing.records, &self.framing.separator) {
            _ if self.is_done => bytes.len(),
            (Records::WholeFile, _) => 0,
            (Records::Elements(_), _) => memchr::memrchr(b'>', bytes).map_or(0, |at| at + 1),
            (_, Some(separator)) => {
                let separator = self.framing.charset.encode(separator);
                memmem::find_iter(bytes, &separator).last().map_or(0, |at| at + separator.len())
            }
            // A CR at the very end may be half of a CRLF.
            (_, None) => memrchr2(b'\n', b'\r', bytes.strip_suffix(b"\r").unwrap_or(bytes)).map_or(0, |at| at + 1),
        })
    }
}
