//! Checking and merging the schemas of files.

use std::sync::Arc;

use firesteel_plan::sources::{DataFile, MISSING_VALUE, Options};
use firesteel_plan::{DataType, Field, Result, Settings, Vector, deep, error, fail, text};
use itertools::Itertools;
use rayon::prelude::*;

use crate::errors::Tolerance;
use crate::listing::parse_value;

pub fn position_of(fields: &[Field], name: &str, settings: &Settings) -> Option<usize> {
    fields.iter().position(|field| settings.same_name(&field.name, name))
}

pub fn check_distinct_names(fields: &[Field], settings: &Settings) -> Result<()> {
    let key =
        |field: &Field| if settings.case_sensitive() { field.name.to_string() } else { field.name.to_lowercase() };
    if let Some(name) = fields.iter().map(key).duplicates().next() {
        let name = text::quote(&name);
        fail!(Analysis, "COLUMN_ALREADY_EXISTS", "Two columns are named {columnName}.", columnName = name);
    }
    Ok(())
}

/// What a column holds in a file that was written before the column was added.
pub fn missing_value(field: &Field, settings: &Settings) -> Result<Vector> {
    let value = parse_value(field.metadata_text(MISSING_VALUE), field, settings)?;
    Ok(Vector::scalar(value.to_array(&field.data_type)))
}

/// For formats whose files carry a schema: that of the first file by path, or with `merge` the union of all.
pub fn stored_schema(
    files: &[Arc<DataFile>],
    merge: bool,
    (options, settings): (&Options, &Settings),
    read: impl Fn(&DataFile) -> Result<Vec<Field>> + Sync,
) -> Result<Option<Vec<Field>>> {
    let tolerance = Tolerance::new(options, settings)?;
    let read = |file: &&Arc<DataFile>| tolerance.apply(&file.path, read(file)).transpose();
    let files = files.iter().sorted_by_key(|file| &file.path).collect_vec();
    if !merge {
        return files.iter().find_map(read).transpose();
    }
    let mut schemas = files.par_iter().filter_map(read).collect::<Result<Vec<_>>>()?.into_iter();
    let Some(first) = schemas.next() else { return Ok(None) };
    let merged = schemas.try_fold(first, |left, right| {
        merge_fields(&left, &right, settings).ok_or_else(|| {
            let (left, right) = (DataType::structure(left), DataType::structure(right));
            error!(
                Spark,
                "CANNOT_MERGE_SCHEMAS",
                "The files' schemas {left} and {right} clash.",
                left = left,
                right = right
            )
        })
    });
    merged.map(Some)
}

fn merge_fields(left: &[Field], right: &[Field], settings: &Settings) -> Option<Vec<Field>> {
    let mut merged = left.to_vec();
    for field in right {
        match position_of(left, &field.name, settings) {
            Some(at) => merged[at].data_type = merge_types(&left[at].data_type, &field.data_type, settings)?,
            None => merged.push(field.clone()),
        }
    }
    Some(merged)
}

fn merge_types(left: &DataType, right: &DataType, settings: &Settings) -> Option<DataType> {
    let merge = |left, right| deep(|| merge_types(left, right, settings));
    Some(match (left, right) {
        (DataType::Struct(a), DataType::Struct(b)) => DataType::structure(deep(|| merge_fields(a, b, settings))?),
        (DataType::Array(a, _), DataType::Array(b, _)) => DataType::array(merge(a, b)?, true),
        (DataType::Map(a, x, _), DataType::Map(b, y, _)) => DataType::map(merge(a, b)?, merge(x, y)?, true),
        (DataType::Decimal(a, scale), DataType::Decimal(b, other)) if scale == other => {
            DataType::Decimal(*a.max(b), *scale)
        }
        (DataType::Null, other) | (other, DataType::Null) => other.clone(),
        _ => return (left == right).then(|| left.clone()),
    })
}
