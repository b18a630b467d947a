//! Text files as one column of lines.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray};
use firesteel_functions::records::{Builder, ParseMode, Problem, RecordParser};
use firesteel_plan::sources::{DataFile, FileRelation, OptionValues, Options, Split, Statistics};
use firesteel_plan::{Batch, DataType, Field, Result, Settings, fail};

use super::input::{Framing, Records};
use crate::format::{Encoder, Format};
use crate::scan::Reader;

pub struct Text;

fn framing(options: &Options) -> Result<Framing> {
    Framing::new(options, if options.flag("wholeText", false)? { Records::WholeFile } else { Records::Lines })
}

fn check_one_column(fields: &[Field]) -> Result<()> {
    if let count @ 2.. = fields.len() {
        fail!(Analysis, "_LEGACY_ERROR_TEMP_1290", "Text files have one column, not {count}.");
    }
    Ok(())
}

impl Format for Text {
    fn name(&self) -> &'static str {
        "Text"
    }

    fn supports(&self, data_type: &DataType) -> bool {
        data_type.is_string()
    }

    fn infer(&self, _: &[Arc<DataFile>], _: &Options, _: &Settings) -> Result<Option<Vec<Field>>> {
        Ok(Some(vec![Field::new("value", DataType::STRING, true)]))
    }

    fn cut(&self, file: &DataFile, relation: &FileRelation) -> Result<Vec<Range<u64>>> {
        Ok(framing(&relation.options)?.cut(file, &relation.settings))
    }

    fn statistics(&self, relation: &FileRelation, splits: &[Split]) -> Result<Statistics> {
        super::estimate(&Framing::new(&relation.options, Records::Lines)?, splits)
    }

    fn reader(&self, relation: &Arc<FileRelation>, positions: &[usize], _: usize) -> Result<Box<dyn Reader>> {
        check_one_column(relation.data_fields())?;
        let row = DataType::structure(positions.iter().map(|at| relation.fields[*at].clone()));
        let framing = framing(&relation.options)?;
        Ok(super::record_reader(framing, ParseMode::FailFast, move |_| Ok(Box::new(Lines(Builder::new(&row))))))
    }

    fn encoder(&self, fields: &[Field], options: &Options, _: &Settings) -> Result<Encoder> {
        check_one_column(fields)?;
        let records = |batch: &Batch, separator: &str, out: &mut String| {
            out.extend(batch.columns[0].as_string_view().iter().flat_map(|line| [line.unwrap_or_default(), separator]));
            Ok(())
        };
        super::encoder("txt", options, None, Arc::new(records))
    }
}

struct Lines(Builder);

impl RecordParser for Lines {
    fn push(&mut self, line: &str) -> Result<Option<Problem>> {
        self.0.children().iter_mut().for_each(|column| column.push_text(line));
        self.0.close();
        Ok(None)
    }

    fn push_null(&mut self) {
        self.0.push_null();
    }

    fn finish(&mut self) -> ArrayRef {
        self.0.finish()
    }
}
