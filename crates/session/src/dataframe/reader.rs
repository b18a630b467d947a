//! DataFrames over files, and over a column of text in a file format.

use std::io::Write;
use std::sync::Arc;

use arrow::array::AsArray;
use firesteel_plan::sources::{Options, ReadRequest};
use firesteel_plan::{DataType, Error, Result, error, fail};
use firesteel_syntax::tree::Star;
use firesteel_syntax::{Kind, Query, Step, Term, parse_schema};
use itertools::Itertools;

use crate::{DataFrame, SparkSession};

/// Gathers the options of a read.
pub struct Reader<'a> {
    session: &'a SparkSession,
    options: Options,
    schema: Option<String>,
}

impl SparkSession {
    pub fn read(&self) -> Reader<'_> {
        Reader { session: self, options: Options::new(), schema: None }
    }
}

impl Reader<'_> {
    pub fn option(mut self, key: &str, value: impl ToString) -> Self {
        self.options.insert(key.to_lowercase(), value.to_string());
        self
    }

    /// Columns in DDL, such as `id INT, name STRING`. Without it the schema is inferred.
    pub fn schema(self, ddl: &str) -> Self {
        Self { schema: Some(ddl.to_owned()), ..self }
    }

    pub fn load(self, format: &str, paths: &[&str]) -> Result<DataFrame> {
        let schema = self.schema.map(|ddl| parse_schema(&ddl, &self.session.settings())).transpose()?;
        let (format, paths) = (format.to_owned(), paths.iter().map(|path| (*path).to_owned()).collect());
        let request = ReadRequest { format, paths, options: self.options, schema, ..Default::default() };
        self.session.frame(Query::leaf(Step::Read(Arc::new(request)))).checked()
    }

    pub fn csv(self, path: &str) -> Result<DataFrame> {
        self.load("csv", &[path])
    }

    pub fn json(self, path: &str) -> Result<DataFrame> {
        self.load("json", &[path])
    }

    pub fn parquet(self, path: &str) -> Result<DataFrame> {
        self.load("parquet", &[path])
    }
}

impl DataFrame {
    /// Parses its one column, each value of which is a record of `csv`, `json` or `xml`.
    pub fn parse(&self, format: &str, schema: Option<DataType>, options: &Options) -> Result<Self> {
        if !matches!(self.schema()?, [only] if only.data_type.is_string()) {
            fail!(
                Analysis,
                "DATAFRAME_INPUT_NOT_SINGLE_COLUMN",
                "Only a DataFrame of one STRING column can be parsed."
            );
        }
        let options: Options = options.iter().map(|(key, value)| (key.to_lowercase(), value.clone())).collect();
        match schema {
            Some(schema) if format == "xml" || !options.keys().any(|key| key == "header" || key == "mode") => {
                Ok(self.parse_each(format, &schema, &options))
            }
            None if format == "xml" => {
                let options = options.into_iter().chain([("rowtag".to_owned(), self.common_root_element()?)]).collect();
                self.parse_as_file(format, None, options)
            }
            schema => self.parse_as_file(format, schema, options),
        }
    }

    fn common_root_element(&self) -> Result<String> {
        let args = vec![Term::leaf(Kind::Position(0)), Term::literal(r"<([^?!\s/>]+)")];
        let roots = self.select([Term::call("regexp_extract", args)]).distinct().take(3)?;
        let roots = roots.rows().filter_map(|row| row[0].as_str().map(str::to_owned));
        roots.exactly_one().map_err(|_| Error::not_built("inferring a schema from XML with several root elements"))
    }

    /// Inference, headers and dropped records need all the rows at once, as the readers of files have them.
    fn parse_as_file(&self, format: &str, schema: Option<DataType>, options: Options) -> Result<Self> {
        let cannot_spill = |cause| error!(Spark, "", "The records cannot be written to a temporary file: {cause}.");
        let mut file = tempfile::NamedTempFile::with_prefix("records").map_err(cannot_spill)?;
        for batch in self.batches()? {
            let (batch, mut text) = (batch?, String::new());
            for record in batch.columns[0].as_string_view().iter().flatten() {
                text.push_str(&if format == "json" { record.replace(['\n', '\r'], " ") } else { record.to_owned() });
                text.push('\n');
            }
            file.write_all(text.as_bytes()).map_err(cannot_spill)?;
        }
        let schema = if let Some(DataType::Struct(fields)) = schema { Some(fields.to_vec()) } else { None };
        let mut options = options;
        options.retain(|key, _| !["linesep", "encoding", "charset"].contains(&&**key));
        options.insert("multiline".to_owned(), (format != "json").to_string());
        let paths = vec![file.path().display().to_string()];
        let request = ReadRequest { format: format.to_owned(), paths, options, schema, ..Default::default() };
        let rows = self.session().frame(Query::leaf(Step::Read(Arc::new(request)))).collect()?;
        Ok(self.session().create_data_frame(rows))
    }

    fn parse_each(&self, format: &str, schema: &DataType, options: &Options) -> Self {
        let mut args = vec![Term::leaf(Kind::Position(0))];
        args.push(Term::literal(schema.sql()));
        if !options.is_empty() {
            let entries = options.iter().flat_map(|(key, value)| [key, value]).map(|text| Term::literal(text.as_str()));
            args.push(Term::call("map", entries.collect()));
        }
        let fields = Term::leaf(Kind::Star(Star { target: vec!["record".into()], ..Default::default() }));
        self.select([Term::call(&format!("from_{format}"), args).alias("record")]).select([fields])
    }
}
