//! Tables, files, and plans that are already analyzed.

use std::sync::Arc;

use firesteel_plan::expr::ColumnSet;
use firesteel_plan::sources::{FileRelation, Options, ReadRequest};
use firesteel_plan::text::quote_parts;
use firesteel_plan::{Column, DataType, Error, Expr, Field, Named, Node, Plan, Result, error, fail};
use firesteel_syntax::Ident;

use crate::names::{Access, Attribute, Names};
use crate::resolved::Resolved;
use crate::{Analyzer, Relation};

/// The metadata key under which a STRING column remembers that it was declared with CHAR or VARCHAR.
pub const DECLARED_TYPE: &str = "__CHAR_VARCHAR_TYPE_STRING";

const FILE_FORMATS: [&str; 9] = ["parquet", "csv", "json", "orc", "text", "xml", "avro", "binaryfile", "delta"];

/// The field as queries see it.
pub fn without_char(field: &Field) -> Field {
    if !field.data_type.any(&|part| matches!(part, DataType::Char(..) | DataType::Varchar(..))) {
        return field.clone();
    }
    let plain = Field { data_type: field.data_type.without_char(), ..field.clone() };
    plain.with_metadata(DECLARED_TYPE, field.data_type.to_string())
}

impl Analyzer<'_> {
    pub(super) fn table(&mut self, name: &[Ident], options: &Options) -> Result<Resolved> {
        if let [name] = name
            && let Some(resolved) = self.cte_reference(name)?
        {
            return Ok(resolved);
        }
        match self.environment.relation(name, &self.context.origin)? {
            Some(Relation::Table { name, mut files }) => {
                if !options.is_empty() {
                    Arc::make_mut(&mut files).options.extend(options.clone());
                }
                Ok(self.files(files)?.aliased(&name))
            }
            Some(Relation::View(view)) => Ok(self.view(&view)?.aliased(&view.definition.name)),
            Some(Relation::Plan { name, plan }) => {
                let plan = plan.with_fresh_ids().then(Node::View(quote_parts(&name).into()));
                Ok(Resolved::leaf(plan).aliased(&name))
            }
            None => self.path(name, options),
        }
    }

    /// ``format.`path` ``.
    fn path(&mut self, name: &[Ident], options: &Options) -> Result<Resolved> {
        let [format, path] = name else { return Err(not_found(name)) };
        let format = format.to_lowercase();
        if ["jdbc", "hive"].contains(&&*format) {
            fail!(
                Analysis,
                "UNSUPPORTED_DATASOURCE_FOR_DIRECT_QUERY",
                "{dataSourceType} is not a file format, so it cannot be queried by path.",
                dataSourceType = format
            );
        }
        if !FILE_FORMATS.contains(&&*format) {
            return Err(not_found(name));
        }
        if path.is_empty() {
            fail!(Analysis, "INVALID_EMPTY_LOCATION", "The path {location} is empty.", location = "``");
        }
        let paths = vec![path.to_string()];
        self.read(ReadRequest { format, paths, options: options.clone(), ..ReadRequest::default() })
    }

    pub(super) fn read(&mut self, request: ReadRequest) -> Result<Resolved> {
        let files = self.environment.read(request, self.settings())?;
        self.files(files.into())
    }

    fn files(&mut self, declared: Arc<FileRelation>) -> Result<Resolved> {
        let fields: Vec<Field> = declared.fields.iter().map(without_char).collect();
        let output: Vec<Column> = fields.iter().cloned().map(Column::from).collect();
        let relation = match fields == declared.fields {
            true => declared.clone(),
            false => FileRelation { fields, ..(*declared).clone() }.into(),
        };
        let (extended, position) = relation.with_metadata();
        let metadata = Column::from(extended.fields[position].clone());
        let source = output.first().map(|first| (metadata.id, first.id));
        self.metadata_sources.extend(source);
        self.effects.metadata_sources.extend(source);
        let plan = self.pad_chars(Plan::leaf(Node::Relation { relation, output }), &declared.fields)?;
        let hidden = vec![Attribute { access: Access::Metadata, ..Attribute::new(&metadata) }];
        let names = Names::new(plan.output().iter().map(Attribute::new).collect(), hidden);
        Ok(Resolved::new(plan, names))
    }

    /// Files that others wrote may hold CHAR values without their trailing spaces.
    fn pad_chars(&self, plan: Plan, declared: &[Field]) -> Result<Plan> {
        let pads = declared.iter().any(|field| matches!(field.data_type, DataType::Char(..)));
        if !pads || !self.settings().flag("spark.sql.readSideCharPadding", true) {
            return Ok(plan);
        }
        let list = plan.output().iter().zip(declared).map(|(column, field)| {
            let DataType::Char(length, _) = field.data_type else { return Ok(column.into()) };
            let width = self.call("greatest", [self.call("length", [column.expr()])?, Expr::of(length as i32)])?;
            Ok(Named { expr: self.call("rpad", [column.expr(), width])?, column: column.with_fresh_id() })
        });
        Ok(plan.project(list.collect::<Result<_>>()?))
    }

    /// Keeps the plan's ids, unless the statement already uses any of them.
    pub(super) fn adopt(&mut self, plan: &Plan) -> Resolved {
        let (mut ids, mut pending) = (ColumnSet::default(), vec![plan]);
        while let Some(plan) = pending.pop() {
            ids.extend(plan.output().iter().map(|column| column.id));
            pending.extend(plan.inputs().iter().chain(plan.subqueries()));
        }
        let plan = if self.claimed.is_disjoint(&ids) { plan.clone() } else { plan.with_fresh_ids() };
        ids.into_iter().for_each(|id| _ = self.claim(id));
        with_qualifiers(plan)
    }
}

/// Recovers the table names that qualify the output of a finished plan.
fn with_qualifiers(plan: Plan) -> Resolved {
    let mut visible: Vec<Attribute> = plan.output().iter().map(Attribute::new).collect();
    let mut pending = vec![&plan];
    while let Some(next) = pending.pop() {
        let Node::Alias(name) = next.node() else {
            pending.extend(next.inputs());
            continue;
        };
        let (ids, qualifier) = (next.output_set(), Some(name.as_slice().into()));
        for attribute in visible.iter_mut().filter(|attribute| ids.contains(&attribute.column.id)) {
            attribute.qualifier.clone_from(&qualifier);
        }
    }
    Resolved::new(plan, Names::new(visible, Vec::new()))
}

fn not_found(name: &[Ident]) -> Error {
    error!(
        Analysis,
        "TABLE_OR_VIEW_NOT_FOUND",
        "There is no table or view named {relationName}.",
        relationName = quote_parts(name)
    )
}
