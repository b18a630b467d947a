//! From paths and options to a relation, its splits and its statistics.

use std::sync::Arc;

use firesteel_plan::sources::{ColumnStatistics, DataFile, FileRelation, OptionValues, ReadRequest, Split, Statistics};
use firesteel_plan::{DataType, Field, Result, Settings, Value, error, fail};
use itertools::Itertools;
use rayon::prelude::*;

use crate::errors::Tolerance;
use crate::format::{self, total_bytes};
use crate::listing::{Listing, absolute};
use crate::schema::{check_distinct_names, position_of};

pub fn resolve(request: ReadRequest, settings: &Settings) -> Result<FileRelation> {
    let ReadRequest { format, paths, options, schema, table } = request;
    let format = format::find(&format)?;
    let is_table = table.is_some();
    let paths = paths.iter().map(|path| absolute(path)).collect::<Result<Vec<_>>>()?;
    let declared = schema.as_deref().unwrap_or_default();
    let has_length = |part: &DataType| matches!(part, DataType::Char(..) | DataType::Varchar(..));
    let allows_length = ["spark.sql.legacy.charVarcharAsString", "spark.sql.preserveCharVarcharTypeInfo"];
    if !is_table
        && declared.iter().any(|field| field.data_type.any(&has_length))
        && !allows_length.iter().any(|key| settings.flag(key, false))
    {
        fail!(
            Analysis,
            "UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING",
            "A reader's schema cannot have CHAR or VARCHAR. Use STRING."
        );
    }
    let (mut data, partitions) = match (&schema, &table) {
        (Some(schema), Some((_, names))) => {
            if !names.is_empty() && options.flag("recursiveFileLookup", false)? {
                let condition = "RECURSIVE_FILE_LOOKUP_NOT_SUPPORTED_FOR_PARTITIONED_DATA_SOURCE";
                fail!(Analysis, condition, "A partitioned table cannot be read with recursiveFileLookup.");
            }
            let positions = names.iter().filter_map(|name| position_of(schema, name, settings));
            (schema.clone(), positions.map(|at| schema[at].clone()).collect())
        }
        _ => {
            let listing = Listing::new(&paths, &options, settings, is_table)?;
            let partitions = listing.partition_fields(declared, settings)?;
            let data = match &schema {
                Some(schema) => Some(schema.clone()),
                None => format.infer(&listing.files(&partitions, &options, settings)?, &options, settings)?,
            };
            let data = data.ok_or_else(|| {
                error!(
                    Analysis,
                    "UNABLE_TO_INFER_SCHEMA",
                    "There are no {format} files to take a schema from. Give one with .schema(...).",
                    format = format.name()
                )
            })?;
            (data, partitions)
        }
    };
    check_distinct_names(&data, settings)?;
    data.retain(|field| position_of(&partitions, &field.name, settings).is_none());
    format.check_types(&data)?;
    let nullable = |field: &Field| Field { data_type: field.data_type.as_nullable(), nullable: true, ..field.clone() };
    Ok(FileRelation {
        format: format.name().to_lowercase(),
        paths,
        options,
        fields: data.iter().chain(&partitions).map(nullable).collect(),
        partition_columns: partitions.len(),
        table: table.map(|(name, _)| name),
        settings: settings.clone(),
    })
}

pub fn splits(relation: &FileRelation, settings: &Settings) -> Result<Vec<Split>> {
    let format = format::find(&relation.format)?;
    let tolerance = Tolerance::new(&relation.options, settings)?;
    let partitions = &relation.fields[relation.fields.len() - relation.partition_columns..];
    let listing = Listing::new(&relation.paths, &relation.options, settings, relation.table.is_some())?;
    let files = listing.files(partitions, &relation.options, settings)?;
    let cut = |file: &Arc<DataFile>| -> Result<Vec<Split>> {
        let ranges = tolerance.apply(&file.path, format.cut(file, relation))?.unwrap_or_default();
        Ok(ranges.into_iter().map(|range| Split { file: file.clone(), range }).collect())
    };
    let splits: Result<Vec<_>> = files.par_iter().with_min_len(8).map(cut).collect();
    Ok(splits?.into_iter().flatten().collect())
}

pub fn statistics(relation: &FileRelation, splits: &[Split]) -> Result<Statistics> {
    // A damaged file is for the scan to report, or to skip.
    let mut statistics = format::find(&relation.format)?.statistics(relation, splits).unwrap_or_default();
    statistics.bytes = total_bytes(splits);
    statistics.columns.resize(relation.fields.len() - relation.partition_columns, ColumnStatistics::default());
    statistics.columns.extend((0..relation.partition_columns).map(|at| {
        let values = splits.iter().map(|split| &split.file.partition_values[at]).unique().collect_vec();
        let integers = values.iter().copied().filter(|value| value.as_i128().is_some());
        let bounds = integers.minmax_by_key(|value| value.as_i128()).into_option();
        let (min, max) = bounds.map(|(min, max)| (min.clone(), max.clone())).unzip();
        let nulls = (!values.contains(&&Value::Null)).then_some(0.0);
        ColumnStatistics { min, max, nulls, distinct: Some(values.len() as f64) }
    }));
    Ok(statistics)
}
