//! Creating and changing views.

use std::collections::BTreeMap;
use std::sync::Arc;

use firesteel_plan::catalog::{Content, SchemaMode, Table, View};
use firesteel_plan::sources::ReadRequest;
use firesteel_plan::text::{now_micros, quote, quote_parts};
use firesteel_plan::{Field, Plan, Result, Settings, fail};
use firesteel_syntax::tree::command::{CreateView, TableSpec, ViewClauses, ViewKind, Written};
use firesteel_syntax::{Context, DEFAULT_COLLATION, Ident, Query, Step, Term, parse_query};
use itertools::Itertools;

use super::columns::{check_unique, generated_name, quoted_names};
use super::{already_exists, alter, check_name, write};
use crate::SparkSession;
use crate::environment::{Entry, GLOBAL_TEMP, QualifiedName, session_name};

const BINDING_MODES: &str = "spark.sql.legacy.viewSchemaBindingMode";

fn default_schema_mode(settings: &Settings) -> SchemaMode {
    let compensates = settings.flag("spark.sql.legacy.viewSchemaCompensation", true);
    if compensates { SchemaMode::Compensation } else { SchemaMode::Binding }
}

/// The mode that applies to a stored view that has `mode`.
pub fn viewed_schema_mode(mode: Option<SchemaMode>, settings: &Settings) -> SchemaMode {
    shown_schema_mode(mode, settings).unwrap_or_else(|| default_schema_mode(settings))
}

/// `None` while modes are turned off.
pub fn shown_schema_mode(mode: Option<SchemaMode>, settings: &Settings) -> Option<SchemaMode> {
    settings.flag(BINDING_MODES, true).then(|| mode.unwrap_or(SchemaMode::Binding))
}

/// The mode to store for a view that asks for `mode`.
fn stored_schema_mode(mode: Option<SchemaMode>, settings: &Settings) -> Result<Option<SchemaMode>> {
    match (mode, settings.flag(BINDING_MODES, true)) {
        (_, true) => Ok(Some(mode.unwrap_or_else(|| default_schema_mode(settings)))),
        (None, false) => Ok(None),
        (Some(_), false) => fail!(
            Analysis,
            "FEATURE_NOT_ENABLED",
            "{featureName} needs {configKey} to be {configValue}.",
            featureName = "VIEW ... WITH SCHEMA ...",
            configKey = BINDING_MODES,
            configValue = true
        ),
    }
}

impl SparkSession {
    /// The global views if `database` is `global_temp`, and otherwise the session's.
    pub(crate) fn with_temporary_views<T>(
        &self,
        database: &str,
        work: impl FnOnce(&mut BTreeMap<String, Entry>) -> T,
    ) -> T {
        match database {
            GLOBAL_TEMP => work(&mut self.engine().names.global_views.write()),
            _ => work(&mut self.state.names.write().views),
        }
    }
}

/// The last part of the name of a temporary object of some `kind`.
pub fn temporary_name<'a>(name: &'a [Ident], kind: &str) -> Result<&'a Ident> {
    let (qualifier, last) = name.split_at(name.len().saturating_sub(1));
    match session_name(name) {
        Some(name) => Ok(name),
        None => fail!(
            Parse,
            "INVALID_TEMP_OBJ_QUALIFIER",
            "The temporary {objectType} {objectName} can be qualified only by `session`, and not by {qualifier}.",
            objectType = kind,
            objectName = quote_parts(last),
            qualifier = quote_parts(qualifier)
        ),
    }
}

/// A view without its query.
fn new_view(session: &SparkSession, name: &[Ident], kind: ViewKind, clauses: &ViewClauses) -> Result<Table> {
    let mut collation = clauses.collation.clone();
    let (database, name) = match kind {
        ViewKind::Temporary => (String::new(), session.fold(temporary_name(name, "VIEW")?)),
        ViewKind::GlobalTemporary => (GLOBAL_TEMP.to_owned(), session.fold(temporary_name(name, "VIEW")?)),
        ViewKind::Stored => {
            let (database, name) = session.locate(name)?;
            check_name(&name)?;
            collation = collation.or(session.database(&database)?.collation);
            (database, name)
        }
    };
    let properties = clauses.properties.iter().cloned().collect();
    Ok(Table {
        database,
        name,
        comment: clauses.comment.clone(),
        collation,
        properties,
        created_micros: now_micros(),
        ..Default::default()
    })
}

pub fn create(session: &SparkSession, create: &CreateView) -> Result<()> {
    let (clauses, settings) = (&create.clauses, session.settings());
    let mut schema_mode = stored_schema_mode(clauses.schema_mode, &settings)?;
    if schema_mode == Some(SchemaMode::Evolution) && !clauses.columns.is_empty() {
        schema_mode = Some(SchemaMode::TypeEvolution);
    }
    let mut table = new_view(session, &create.name, create.kind, clauses)?;
    table.content = Content::View(View { schema_mode, ..Default::default() });
    let mut entry = Entry { table, plan: None };
    define(session, &mut entry, &create.query, clauses.text.as_deref(), &clauses.columns)?;
    if entry.is_temporary() {
        return store_temporary(session, entry, create.replace);
    }
    let (store, view) = (session.store(), &entry.table);
    store.atomically(|| match store.get::<Table>(&view.database, &view.name)? {
        Some(_) if clauses.if_not_exists => Ok(()),
        Some(_) if !create.replace => Err(already_exists(view)),
        Some(table) if table.view().is_none() => fail!(
            Analysis,
            "EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE",
            "{operation} cannot replace the table {tableName}.",
            operation = "CREATE OR REPLACE VIEW",
            tableName = table.quoted()
        ),
        _ => store.put(view),
    })
}

/// Gives a view its query and its columns.
fn define(
    session: &SparkSession,
    entry: &mut Entry,
    query: &Query,
    text: Option<&str>,
    columns: &[(Ident, Option<String>)],
) -> Result<()> {
    let (is_temporary, view) = (entry.is_temporary(), &mut entry.table);
    let settings = session.settings().with(DEFAULT_COLLATION, view.collation.as_deref())?;
    let identifier = |term: &Term| session.identifier(term);
    let context = Context { identifier: Some(&identifier), ..Context::from(&settings) };
    let recollated = text.filter(|_| view.collation.is_some()).map(|text| parse_query(text, context)).transpose()?;
    let (plan, uses) =
        session.analyze_under(&settings, |analyzer| analyzer.query(recollated.as_ref().unwrap_or(query)))?;
    view.fields = named_fields(view, &plan, columns)?;
    let Some(text) = text else {
        entry.plan = Some(plan);
        return Ok(());
    };
    if !is_temporary {
        uses.check_storable("VIEW", &view.quoted())?;
        let allows_any_name =
            !columns.is_empty() || settings.flag("spark.sql.legacy.allowAutoGeneratedAliasForView", false);
        if let Some(name) = generated_name(session, &plan, text).filter(|_| !allows_any_name) {
            fail!(
                Analysis,
                "CREATE_PERMANENT_VIEW_WITHOUT_ALIAS",
                "The column {attr} of the stored view {name} needs an alias.",
                attr = format!("\"{name}\""),
                name = view.quoted()
            );
        }
    }
    if uses.views.contains(&view.full_name()) {
        let path = format!("{0} -> {0}", view.quoted());
        fail!(
            Analysis,
            "RECURSIVE_VIEW",
            "{viewIdent} would read itself: {newPath}.",
            viewIdent = view.quoted(),
            newPath = path
        );
    }
    check_unique(view.fields.iter().map(|field| &*field.name), session)?;
    view.content = Content::View(View {
        query: session.stored_text(text, is_temporary.then_some(&uses)),
        query_columns: plan.output().iter().map(|column| column.name.to_string()).collect(),
        schema_mode: view.view().and_then(|view| view.schema_mode),
    });
    entry.plan = None;
    Ok(())
}

fn named_fields(view: &Table, plan: &Plan, columns: &[(Ident, Option<String>)]) -> Result<Vec<Field>> {
    let fields = plan.output().iter().map(|column| column.field.clone()).collect_vec();
    if columns.is_empty() {
        return Ok(fields);
    }
    if columns.len() != fields.len() {
        let problem = if fields.len() > columns.len() { "TOO_MANY" } else { "NOT_ENOUGH" };
        fail!(
            Analysis,
            &format!("CREATE_VIEW_COLUMN_ARITY_MISMATCH.{problem}_DATA_COLUMNS"),
            "{viewName} names {viewColumns}, and its query has {dataColumns}.",
            viewName = view.quoted(),
            viewColumns = columns.iter().map(|(name, _)| quote(name)).join(", "),
            dataColumns = quoted_names(&fields)
        );
    }
    let rename = |(field, (name, comment)): (Field, &(Ident, Option<String>))| {
        let field = Field { name: name.clone(), ..field };
        comment.iter().fold(field, |field, comment| field.with_metadata("comment", comment.as_str()))
    };
    Ok(fields.into_iter().zip(columns).map(rename).collect())
}

fn store_temporary(session: &SparkSession, entry: Entry, replace: bool) -> Result<()> {
    session.with_temporary_views(&entry.table.database.clone(), |views| {
        if !replace && views.contains_key(&entry.table.name) {
            let name = quote(&entry.table.name);
            fail!(
                Analysis,
                "TEMP_TABLE_OR_VIEW_ALREADY_EXISTS",
                "There is already a temporary view {relationName}.",
                relationName = name
            );
        }
        views.insert(entry.table.name.clone(), entry);
        Ok(())
    })
}

pub fn of_files(
    session: &SparkSession,
    name: &[Ident],
    kind: ViewKind,
    replace: bool,
    columns: &Option<Vec<Field>>,
    spec: &TableSpec,
) -> Result<()> {
    let request = ReadRequest {
        format: write::format_in(session, spec),
        paths: write::path_in(spec)?.map(str::to_owned).into_iter().collect(),
        options: write::options_in(spec),
        schema: columns.clone(),
        table: None,
    };
    let query = Query::leaf(Step::Read(Arc::new(request)));
    create(session, &CreateView { name: name.to_vec(), kind, replace, query, clauses: ViewClauses::default() })
}

pub fn set_query(session: &SparkSession, mut entry: Entry, query: &Written<Query>) -> Result<()> {
    define(session, &mut entry, &query.parsed, Some(&query.text), &[])?;
    if entry.is_temporary() {
        return store_temporary(session, entry, true);
    }
    alter::update(session, &entry.table.clone(), |view| {
        (view.fields, view.content) = (entry.table.fields, entry.table.content);
        Ok(())
    })
}

pub fn set_schema_mode(session: &SparkSession, entry: &Entry, mode: SchemaMode) -> Result<()> {
    let schema_mode = stored_schema_mode(Some(mode), &session.settings())?;
    if entry.is_temporary() {
        let condition = "UNSUPPORTED_FEATURE.TEMPORARY_VIEW_WITH_SCHEMA_BINDING_MODE";
        fail!(Analysis, condition, "A temporary view cannot have WITH SCHEMA.");
    }
    let fields = session.current_fields(entry);
    alter::update(session, &entry.table, |table| {
        if let Content::View(view) = &mut table.content {
            if view.schema_mode == Some(SchemaMode::Evolution) {
                view.query_columns = fields.iter().map(|field| field.name.to_string()).collect();
            }
            (view.schema_mode, table.fields) = (schema_mode, fields);
        }
        Ok(())
    })
}

pub fn rename_temporary(session: &SparkSession, mut entry: Entry, to: &[Ident]) -> Result<()> {
    let is_global = entry.table.database == GLOBAL_TEMP && to.len() == 2 && session.fold(&to[0]) == GLOBAL_TEMP;
    let name = session.fold(if is_global { &to[1] } else { temporary_name(to, "VIEW")? });
    let old_name = std::mem::replace(&mut entry.table.name, name);
    session.with_temporary_views(&entry.table.database.clone(), |views| {
        if views.contains_key(&entry.table.name) {
            return Err(already_exists(&entry.table));
        }
        views.remove(&old_name);
        views.insert(entry.table.name.clone(), entry);
        Ok(())
    })
}

impl SparkSession {
    /// The recorded columns, or those that an evolving view has now.
    pub(crate) fn current_fields(&self, entry: &Entry) -> Vec<Field> {
        let mode = entry.table.view().and_then(|view| view.schema_mode);
        let evolves = matches!(mode, Some(SchemaMode::TypeEvolution | SchemaMode::Evolution));
        let evolved = evolves.then(|| self.analyze(&Query::table(entry.table.full_name())).ok()).flatten();
        evolved.map_or_else(
            || entry.table.fields.clone(),
            |plan| plan.output().iter().map(|column| column.field.clone()).collect(),
        )
    }
}
