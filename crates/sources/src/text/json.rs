//! JSON files: a record on each line, or one in the whole file.

use std::ops::Range;
use std::sync::Arc;

use firesteel_functions::records::json::{JsonInference, JsonOptions, JsonParser, JsonWriter};
use firesteel_plan::sources::{DataFile, FileRelation, OptionValues, Options, Split, Statistics};
use firesteel_plan::{Batch, DataType, Field, Result, Settings};

use super::charset::Charset;
use super::input::{Framing, Records};
use crate::format::{Encoder, Format};
use crate::scan::Reader;

pub struct Json;

fn framing(options: &Options) -> Result<Framing> {
    if !options.flag("multiLine", false)? {
        return Framing::new(options, Records::Lines);
    }
    let mut framing = Framing::new(options, Records::WholeFile)?;
    if framing.charset == Charset::Utf8 {
        framing.charset = Charset::Marked;
    }
    Ok(framing)
}

impl Format for Json {
    fn name(&self) -> &'static str {
        "JSON"
    }

    fn supports(&self, data_type: &DataType) -> bool {
        !data_type
            .any(&|part| matches!(part, DataType::CalendarInterval | DataType::Geometry(_) | DataType::Geography(_)))
    }

    fn infer(&self, files: &[Arc<DataFile>], options: &Options, settings: &Settings) -> Result<Option<Vec<Field>>> {
        let json = JsonOptions::new(options, settings)?;
        let start = |_: &Split| JsonInference::new(&json);
        let mut inference = JsonInference::new(&json);
        for part in super::survey(&framing(options)?, files, (options, settings), start, JsonInference::observe)? {
            inference.merge(part);
        }
        Ok((!files.is_empty()).then(|| inference.fields()))
    }

    fn cut(&self, file: &DataFile, relation: &FileRelation) -> Result<Vec<Range<u64>>> {
        Ok(framing(&relation.options)?.cut(file, &relation.settings))
    }

    fn statistics(&self, relation: &FileRelation, splits: &[Split]) -> Result<Statistics> {
        super::estimate(&Framing::new(&relation.options, Records::Lines)?, splits)
    }

    fn reader(&self, relation: &Arc<FileRelation>, positions: &[usize], _: usize) -> Result<Box<dyn Reader>> {
        let json = JsonOptions::new(&relation.options, &relation.settings)?;
        super::check_not_only_malformed(&json.malformed, relation, positions)?;
        let fields: Vec<_> = positions.iter().map(|at| relation.fields[*at].clone()).collect();
        let (framing, mode) = (framing(&relation.options)?, json.malformed.mode);
        Ok(super::record_reader(framing, mode, move |_| Ok(Box::new(JsonParser::for_rows(&json, &fields)?))))
    }

    fn encoder(&self, fields: &[Field], options: &Options, settings: &Settings) -> Result<Encoder> {
        let (writer, fields) = (JsonWriter::new(options, settings)?, fields.to_vec());
        let records = move |batch: &Batch, separator: &str, out: &mut String| {
            let write = writer.records(&batch.columns, &fields)?;
            for row in 0..batch.rows {
                write(out, row);
                out.push_str(separator);
            }
            Ok(())
        };
        super::encoder("json", options, None, Arc::new(records))
    }
}
