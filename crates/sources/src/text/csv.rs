//! CSV files.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;
use firesteel_functions::records::csv::{CsvInference, CsvOptions, CsvParser, CsvWriter, Tokenizer, column_names};
use firesteel_functions::records::{Problem, RecordParser};
use firesteel_plan::sources::{DataFile, FileRelation, OptionValues, Options, Split, Statistics, invalid_option};
use firesteel_plan::{Batch, DataType, Field, Result, Settings, fail};
use itertools::Itertools;

use super::input::{Framing, Records};
use crate::errors::Tolerance;
use crate::format::{Encoder, Format};
use crate::scan::Reader;

pub struct Csv;

fn prepare(options: &Options, settings: &Settings) -> Result<(CsvOptions, Framing)> {
    let csv = CsvOptions::new(options, settings)?;
    let records = if csv.is_multi_line { Records::QuotedLines(Tokenizer::new(&csv).into()) } else { Records::Lines };
    Ok((csv, Framing::new(options, records)?))
}

fn first_record(file: &Arc<DataFile>, csv: &CsvOptions, framing: &Framing) -> Result<Option<String>> {
    let (mut input, mut first) = (framing.open(&Split { file: file.clone(), range: 0..file.size })?, None);
    while first.is_none() {
        let has_more = input.read_block(|record, _| {
            first = first.take().or_else(|| (!csv.skips(record)).then(|| record.to_owned()));
            Ok(())
        })?;
        if !has_more {
            break;
        }
    }
    Ok(first)
}

impl Format for Csv {
    fn name(&self) -> &'static str {
        "CSV"
    }

    fn supports(&self, data_type: &DataType) -> bool {
        data_type.child_types().is_empty() && !matches!(data_type, DataType::Null | DataType::CalendarInterval)
    }

    fn infer(&self, files: &[Arc<DataFile>], options: &Options, settings: &Settings) -> Result<Option<Vec<Field>>> {
        let ((csv, framing), tolerance) = (prepare(options, settings)?, Tolerance::new(options, settings)?);
        let firsts = files
            .iter()
            .map(|file| tolerance.apply(&file.path, first_record(file, &csv, &framing)).map(Option::flatten));
        let Some(first) = firsts.filter_map(Result::transpose).next().transpose()? else {
            return Ok((!files.is_empty()).then(Vec::new));
        };
        let names = column_names(&first, &csv, settings)?;
        let mut inference = CsvInference::new(&csv, names.len());
        if csv.infers_types {
            let start =
                |split: &Split| (CsvInference::new(&csv, names.len()), csv.has_header && split.range.start == 0);
            let observe = |(inference, expects_header): &mut (CsvInference, bool), record: &str| {
                let is_data =
                    !(csv.skips(record) || std::mem::take(expects_header) || (csv.has_header && record == first));
                if is_data { inference.observe(record) } else { Ok(()) }
            };
            super::survey(&framing, files, (options, settings), start, observe)?
                .iter()
                .for_each(|(part, _)| inference.merge(part));
        }
        Ok(Some(inference.fields(&names)))
    }

    fn cut(&self, file: &DataFile, relation: &FileRelation) -> Result<Vec<Range<u64>>> {
        Ok(prepare(&relation.options, &relation.settings)?.1.cut(file, &relation.settings))
    }

    fn statistics(&self, relation: &FileRelation, splits: &[Split]) -> Result<Statistics> {
        super::estimate(&Framing::new(&relation.options, Records::Lines)?, splits)
    }

    fn reader(&self, relation: &Arc<FileRelation>, positions: &[usize], _: usize) -> Result<Box<dyn Reader>> {
        let (csv, framing) = prepare(&relation.options, &relation.settings)?;
        super::check_not_only_malformed(&csv.malformed, relation, positions)?;
        let checks_header = !relation.options.flag("enforceSchema", true)?;
        let (relation, positions) = (relation.clone(), positions.to_vec());
        Ok(super::record_reader(framing, csv.malformed.mode, move |split| {
            Ok(Box::new(FileParser {
                parser: CsvParser::new(&csv, relation.data_fields(), &positions)?,
                options: csv.clone(),
                expects_header: csv.has_header && split.range.start == 0,
                header_schema: checks_header.then(|| relation.clone()),
            }))
        }))
    }

    fn encoder(&self, fields: &[Field], options: &Options, settings: &Settings) -> Result<Encoder> {
        let extension = options.text("extension").unwrap_or("csv");
        if extension.len() != 3 || !extension.bytes().all(|byte| byte.is_ascii_alphabetic()) {
            return Err(invalid_option("extension", extension, "three letters"));
        }
        let (writer, fields) = (CsvWriter::new(options, settings)?, fields.to_vec());
        let mut header = options.flag("header", false)?.then(String::new);
        header.iter_mut().for_each(|header| writer.header(header, &fields));
        let records = move |batch: &Batch, separator: &str, out: &mut String| {
            let mut write = writer.records(&batch.columns, &fields);
            for row in 0..batch.rows {
                let start = out.len();
                write(out, row);
                out.push_str(if out.len() > start { separator } else { "" });
            }
            Ok(())
        };
        super::encoder(extension, options, header, Arc::new(records))
    }
}

/// Leaves out the header, comments and blank lines.
struct FileParser {
    parser: CsvParser,
    options: CsvOptions,
    expects_header: bool,
    /// The relation whose names the header must have, if that is checked.
    header_schema: Option<Arc<FileRelation>>,
}

impl FileParser {
    fn check_header(&self, header: &str, relation: &FileRelation) -> Result<()> {
        let found = column_names(header, &self.options, &relation.settings)?;
        let expected = relation.data_fields().iter().map(|field| &*field.name);
        let expected = expected.filter(|name| *name != self.options.malformed.column).collect_vec();
        if found.len() != expected.len() || found.iter().zip(&expected).any(|(a, b)| !relation.settings.same_name(a, b))
        {
            let (found, expected) = (found.join(", "), expected.join(", "));
            fail!(
                IllegalArgument,
                "",
                "The header has {found}, but the schema has {expected}, and enforceSchema is off."
            );
        }
        Ok(())
    }
}

impl RecordParser for FileParser {
    fn push(&mut self, record: &str) -> Result<Option<Problem>> {
        if self.options.skips(record) {
            return Ok(None);
        }
        if !std::mem::take(&mut self.expects_header) {
            return self.parser.push(record);
        }
        self.header_schema.iter().try_for_each(|relation| self.check_header(record, relation)).map(|()| None)
    }

    fn push_null(&mut self) {
        self.parser.push_null();
    }

    fn finish(&mut self) -> ArrayRef {
        self.parser.finish()
    }
}
