//! Answers the analyzer's questions, and notes what it asked for.

use std::cell::RefCell;
use std::sync::Arc;

use firesteel_analyzer::{Environment, Origin, Relation, Returns, Routine, SqlFunction, SqlParam, View};
use firesteel_plan::catalog::{Content, SchemaMode, SqlRoutine};
use firesteel_plan::sources::{FileRelation, ReadRequest};
use firesteel_plan::text::quote_parts;
use firesteel_plan::{Batch, Error, Expr, Field, Plan, Result, Settings, fail};
use firesteel_syntax::{Ident, Name};

use super::stored_text::sees_view;
use super::{CATALOG, Entry, QualifiedName, TemporaryFunction};
use crate::SparkSession;
use crate::commands::{default_text, viewed_schema_mode};

/// What an analysis looked up, at any depth.
#[derive(Default)]
pub struct Uses {
    /// Temporary objects: `VIEW`, `FUNCTION` or `VARIABLE`, and the quoted name.
    pub temporary: Vec<(&'static str, String)>,
    pub views: Vec<Name>,
    pub functions: Vec<Name>,
    pub reads_data: bool,
}

impl Uses {
    /// A stored object outlives the session, so it cannot depend on anything temporary.
    pub fn check_storable(&self, kind: &str, name: &str) -> Result<()> {
        let Some((used_kind, used_name)) = self.temporary.first() else { return Ok(()) };
        fail!(
            Analysis,
            "INVALID_TEMP_OBJ_REFERENCE",
            "The stored {obj} {objName} cannot use the temporary {tempObj} {tempObjName}.",
            obj = kind,
            objName = name,
            tempObj = used_kind,
            tempObjName = used_name
        )
    }
}

pub struct Lookup<'a> {
    pub session: &'a SparkSession,
    pub uses: RefCell<Uses>,
}

impl Lookup<'_> {
    fn note_temporary(&self, kind: &'static str, name: &[Ident]) {
        self.uses.borrow_mut().temporary.push((kind, quote_parts(name)));
    }

    fn find_entry(&self, name: &[Ident], origin: &Origin) -> Result<Option<Entry>> {
        // A view may have been written under other rules than the session has now.
        let fold =
            |part: &Ident| if origin.settings.case_sensitive() { part.clone() } else { part.to_lowercase().into() };
        let name = &name.iter().map(fold).collect::<Name>();
        if let Some(view) = self.session.find_temporary_view(name).filter(|view| sees_view(origin, view)) {
            self.note_temporary("VIEW", &view.table.full_name());
            return Ok(Some(view));
        }
        let (database, name) = self.session.locate_from(name, &origin.database)?;
        Ok(self.session.stored_table(&database, &name)?.map(|table| Entry { table, plan: None }))
    }
}

impl Environment for Lookup<'_> {
    fn relation(&self, name: &[Ident], origin: &Origin) -> Result<Option<Relation>> {
        let Some(Entry { table, plan }) = self.find_entry(name, origin)? else { return Ok(None) };
        let (session, name) = (self.session, table.full_name());
        self.uses.borrow_mut().reads_data = true;
        Ok(Some(match (plan, &table.content) {
            (Some(plan), _) => Relation::Plan { name, plan },
            (_, Content::Files(storage)) => {
                Relation::Table { name, files: Arc::new(session.table_files(&table, storage, &origin.settings)?) }
            }
            (_, Content::View(view)) => {
                self.uses.borrow_mut().views.push(name.clone());
                let definition = session.definition(name, &view.query, table.collation.as_deref())?;
                let schema_mode = match definition.is_temporary {
                    true => SchemaMode::Binding,
                    false => viewed_schema_mode(view.schema_mode, &session.settings()),
                };
                Relation::View(View {
                    definition,
                    query_columns: view.query_columns.clone(),
                    fields: table.fields,
                    schema_mode,
                })
            }
        }))
    }

    fn read(&self, request: ReadRequest, settings: &Settings) -> Result<FileRelation> {
        self.uses.borrow_mut().reads_data = true;
        self.session.engine().sources.resolve(request, settings)
    }

    fn variable(&self, name: &[Ident], origin: &Origin) -> Result<Option<Expr>> {
        let found = origin.sees_temporary.then(|| self.session.find_variable(name, origin.depth == 0)).flatten();
        Ok(found.inspect(|_| self.note_temporary("VARIABLE", name)).map(|variable| variable.expr()))
    }

    fn function(&self, name: &[Ident], origin: &Origin) -> Result<Option<Routine>> {
        let temporary = origin.sees_temporary.then(|| self.session.find_temporary_function(name)).flatten();
        let routine = match temporary.inspect(|_| self.note_temporary("FUNCTION", name)) {
            Some(TemporaryFunction::Python(function)) => return Ok(Some(Routine::Python(function))),
            Some(TemporaryFunction::Sql(routine)) => Some(routine),
            None => self.session.find_stored_function(name, &origin.database)?.map(Arc::new),
        };
        let Some(routine) = routine else { return Ok(None) };
        if let Some(class) = &routine.class {
            return Err(Error::not_built(format_args!("calling the Java class {class}")));
        }
        let mut uses = self.uses.borrow_mut();
        uses.functions.push(routine.full_name());
        uses.reads_data |= routine.reads_data;
        Ok(Some(Routine::Sql(Arc::new(sql_function(self.session, &routine)?))))
    }

    fn current_catalog(&self) -> String {
        CATALOG.to_owned()
    }

    fn current_database(&self) -> String {
        self.session.current_database()
    }

    fn current_user(&self) -> String {
        current_user()
    }

    fn collect(&self, plan: &Plan) -> Result<Batch> {
        self.session.collect(plan)
    }
}

pub fn current_user() -> String {
    ["SPARK_USER", "USER", "USERNAME"]
        .iter()
        .find_map(|key| std::env::var(key).ok())
        .unwrap_or_else(|| "unknown".to_owned())
}

/// A routine that has no result fields yet leaves them to its body.
pub fn sql_function(session: &SparkSession, routine: &SqlRoutine) -> Result<SqlFunction> {
    let param = |field: &Field| SqlParam { field: field.clone(), default: default_text(field).map(str::to_owned) };
    let returns = match routine.returns_table {
        true => Returns::Table((!routine.returns.is_empty()).then(|| routine.returns.clone())),
        false => Returns::Scalar(routine.returns.first().map(|field| field.data_type.clone())),
    };
    let definition = session.definition(routine.full_name(), &routine.body, routine.collation.as_deref())?;
    Ok(SqlFunction { definition, params: routine.parameters.iter().map(param).collect(), returns })
}
