//! DataFrames over files, and over a column of text in a file format.

use std::sync::Arc;

use firesteel_plan::sources::{Options, ReadRequest};
use firesteel_plan::{DataType, Error, Result, fail};
use firesteel_syntax::tree::Star;
use firesteel_syntax::{Kind, Query, Step, Term, parse_schema};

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
        let has_header = options.iter().any(|(key, value)| key.eq_ignore_ascii_case("header") && value == "true");
        let Some(schema) = schema.filter(|_| !has_header) else {
            return Err(Error::not_built("parsing a DataFrame of text without a schema or with a header"));
        };
        let (frame, mut args) = self.by_position()?;
        args.push(Term::literal(schema.sql()));
        if !options.is_empty() {
            let entries = options.iter().flat_map(|(key, value)| [key, value]).map(|text| Term::literal(text.as_str()));
            args.push(Term::call("map", entries.collect()));
        }
        let fields = Term::leaf(Kind::Star(Star { target: vec!["record".into()], ..Default::default() }));
        Ok(frame.select([Term::call(&format!("from_{format}"), args).alias("record")]).select([fields]))
    }
}
