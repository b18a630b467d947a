//! Creating, dropping, listing and describing functions.

use std::sync::Arc;

use firesteel_plan::catalog::SqlRoutine;
use firesteel_plan::expr::{CastMode, Features};
use firesteel_plan::function::Presence;
use firesteel_plan::text::{now_micros, quote, quote_parts};
use firesteel_plan::{Error, Field, Function, LocalRelation, Result, error, fail};
use firesteel_syntax::Ident;
use firesteel_syntax::tree::command::{ColumnDefinition, CreateFunction, FunctionBody, Returns};
use itertools::Itertools;

use super::columns::{comment_of, default_text, defined_field, generated_name, has_subquery, with_collation};
use super::details::time_text;
use super::name_filter;
use super::view::temporary_name;
use crate::SparkSession;
use crate::environment::{QualifiedName, TemporaryFunction, sql_function};

fn invalid(problem: &str, routine: &SqlRoutine, reason: &str) -> Error {
    error!(
        Analysis,
        &format!("USER_DEFINED_FUNCTIONS.{problem}"),
        "The function {name} is not valid: {reason}.",
        name = routine.name
    )
}

pub fn create(session: &SparkSession, create: &CreateFunction) -> Result<()> {
    let mut routine = declared(session, create)?;
    check_signature(session, &routine, create)?;
    check_body(session, &mut routine, create)?;
    store(session, routine, create.replace, create.if_not_exists)
}

/// As in Spark, a stored function's class is not looked at until the function is called.
pub fn of_class(session: &SparkSession, name: &[Ident], temporary: bool, class: &str) -> Result<SqlRoutine> {
    if temporary {
        temporary_name(name, "FUNCTION")?;
        return Err(Error::not_built("functions that are Java classes"));
    }
    let (database, name) = session.locate(name)?;
    let (database, name) = (session.database(&database)?.name, name.to_lowercase());
    Ok(SqlRoutine { database, name, class: Some(class.to_owned()), ..Default::default() })
}

pub fn store(session: &SparkSession, routine: SqlRoutine, replace: bool, if_not_exists: bool) -> Result<()> {
    let exists = || {
        error!(
            Analysis,
            "ROUTINE_ALREADY_EXISTS",
            "There is already a function {routineName}.",
            routineName = routine.quoted()
        )
        .with("newRoutineType", "routine")
        .with("existingRoutineType", "routine")
    };
    if routine.database.is_empty() {
        let functions = &mut session.state.names.write().functions;
        if !replace && functions.contains_key(&routine.name) {
            return Err(exists());
        }
        functions.insert(routine.name.clone(), TemporaryFunction::Sql(Arc::new(routine)));
        return Ok(());
    }
    let store = session.store();
    store.atomically(|| match store.get::<SqlRoutine>(&routine.database, &routine.name)? {
        Some(_) if if_not_exists => Ok(()),
        Some(_) if !replace => Err(exists()),
        _ => store.put(&routine),
    })
}

/// The function as far as the statement spells it out.
fn declared(session: &SparkSession, create: &CreateFunction) -> Result<SqlRoutine> {
    let (database, name, collation) = if create.temporary {
        (String::new(), temporary_name(&create.name, "FUNCTION")?.to_string(), None)
    } else {
        let (database, name) = session.locate(&create.name)?;
        let collation = session.database(&database)?.collation;
        (database, name, collation)
    };
    let collation = create.collation.clone().or(collation);
    let fields = |columns: &[ColumnDefinition]| {
        columns.iter().map(|column| defined_field(column, collation.as_deref())).collect::<Result<Vec<_>>>()
    };
    let returns = match &create.returns {
        Returns::Scalar(None) | Returns::Table(None) => Vec::new(),
        Returns::Scalar(Some(data_type)) => {
            vec![Field::new("", with_collation(data_type, collation.as_deref())?, true)]
        }
        Returns::Table(Some(columns)) => fields(columns)?,
    };
    Ok(SqlRoutine {
        database,
        name: name.to_lowercase(),
        parameters: fields(&create.parameters)?,
        returns,
        returns_table: matches!(create.returns, Returns::Table(_)),
        body: session.stored_text(&create.body.text, None),
        comment: create.comment.clone(),
        collation,
        created_micros: now_micros(),
        ..Default::default()
    })
}

fn check_signature(session: &SparkSession, routine: &SqlRoutine, create: &CreateFunction) -> Result<()> {
    let lists = [(&routine.parameters, "PARAMETER_NAMES", "names"), (&routine.returns, "RETURNS_COLUMNS", "columns")];
    for (fields, problem, parameter) in lists {
        if fields.iter().any(|field| !field.nullable) {
            return Err(invalid("NOT_NULL_ON_FUNCTION_PARAMETERS", routine, "it has NOT NULL"));
        }
        if fields.iter().any(|field| field.data_type != field.data_type.without_char()) {
            fail!(
                Analysis,
                "UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING",
                "Only tables can have CHAR and VARCHAR: use STRING."
            );
        }
        if let Some(name) = fields.iter().map(|field| session.fold(&field.name)).duplicates().next() {
            let error = error!(
                Analysis,
                &format!("DUPLICATE_ROUTINE_{problem}"),
                "{routineName} names {name} twice.",
                routineName = routine.name
            );
            return Err(error.with(parameter, quote(&name)));
        }
    }
    if !create.parameters.is_sorted_by_key(|parameter| parameter.default.is_some()) {
        return Err(invalid(
            "NOT_A_VALID_DEFAULT_PARAMETER_POSITION",
            routine,
            "a parameter without a default follows one with",
        ));
    }
    for (field, default) in
        create.parameters.iter().filter_map(|parameter| Some((&parameter.field, parameter.default.as_ref()?)))
    {
        if has_subquery(&default.parsed) {
            return Err(invalid("NOT_A_VALID_DEFAULT_EXPRESSION", routine, "a default has a subquery"));
        }
        session.engine().library.cast(
            session.resolve(&default.parsed)?,
            &field.data_type,
            CastMode::Ansi,
            &session.settings(),
        )?;
    }
    if routine.returns_table && matches!(create.body.parsed, FunctionBody::Expression(_)) {
        return Err(invalid("SQL_TABLE_UDF_BODY_MUST_BE_A_QUERY", routine, "it must return a query"));
    }
    Ok(())
}

/// Analyzes the body, and fills in what follows from it.
fn check_body(session: &SparkSession, routine: &mut SqlRoutine, create: &CreateFunction) -> Result<()> {
    let mut function = sql_function(session, routine)?;
    // Temporary objects are found even for a stored function, so that the error can say why they will not do.
    function.definition.is_temporary = true;
    let (body, uses) = session.with_analyzer(|analyzer| analyzer.function_body(&function))?;
    if !create.temporary {
        uses.check_storable("FUNCTION", &routine.quoted())?;
    }
    if uses.functions.contains(&routine.full_name()) {
        let path = format!("{0} -> {0}", routine.quoted());
        fail!(Analysis, "CYCLIC_FUNCTION_REFERENCE", "The function would call itself: {path}.", path = path);
    }
    if uses.reads_data && create.reads_data == Some(false) {
        fail!(
            Analysis,
            "INVALID_SQL_FUNCTION_DATA_ACCESS",
            "The function reads a table, so it cannot be CONTAINS SQL."
        );
    }
    if routine.returns.is_empty() {
        routine.returns = body
            .output()
            .iter()
            .map(|column| Field::new(column.name.clone(), column.data_type.clone(), true))
            .collect();
        if routine.returns_table && generated_name(session, &body, &create.body.text).is_some() {
            return Err(invalid("SQL_TABLE_UDF_MISSING_COLUMN_NAMES", routine, "a column of its query needs a name"));
        }
        check_signature(session, routine, create)?;
    } else if routine.returns.len() != body.output().len() {
        return Err(invalid(
            "RETURN_COLUMN_COUNT_MISMATCH",
            routine,
            "its query and RETURNS differ in their number of columns",
        ));
    }
    routine.body = session.stored_text(&create.body.text, create.temporary.then_some(&uses));
    routine.deterministic = create.deterministic.unwrap_or(!body.has(Features::NONDETERMINISTIC));
    routine.reads_data = uses.reads_data || create.reads_data == Some(true);
    Ok(())
}

pub fn drop(session: &SparkSession, name: &[Ident], temporary: bool, if_exists: bool) -> Result<()> {
    let dropped = if temporary {
        let key = temporary_name(name, "FUNCTION")?.to_lowercase();
        session.state.names.write().functions.remove(&key).is_some()
    } else {
        let found = session.find_stored_function(name, &session.current_database())?;
        found.map(|routine| session.store().remove(&routine)).transpose()?.is_some()
    };
    match name {
        _ if dropped => Ok(()),
        [only] if session.engine().library.find(only, &session.settings()).is_some() => fail!(
            Analysis,
            "FORBIDDEN_OPERATION",
            "{statement} is not allowed on the built-in {objectType} {objectName}.",
            statement = "DROP",
            objectType = "FUNCTION",
            objectName = quote(only)
        ),
        _ if !temporary && session.find_temporary_function(name).is_some() => {
            let condition = "EXPECT_PERSISTENT_FUNCTION_NOT_TEMP";
            fail!(Analysis, condition, "{name} is temporary: write DROP TEMPORARY FUNCTION.", name = quote_parts(name))
        }
        _ if if_exists => Ok(()),
        _ => {
            fail!(Analysis, "ROUTINE_NOT_FOUND", "There is no function {routineName}.", routineName = quote_parts(name))
        }
    }
}

pub struct ListedFunction {
    /// Qualified if it is stored.
    pub name: String,
    pub kind: FunctionKind,
}

pub enum FunctionKind {
    BuiltIn(&'static Function),
    Sql(Arc<SqlRoutine>),
    Python,
}

impl From<TemporaryFunction> for FunctionKind {
    fn from(function: TemporaryFunction) -> Self {
        match function {
            TemporaryFunction::Sql(routine) => Self::Sql(routine),
            TemporaryFunction::Python(_) => Self::Python,
        }
    }
}

impl From<SqlRoutine> for ListedFunction {
    fn from(routine: SqlRoutine) -> Self {
        Self { name: routine.full_name().join("."), kind: FunctionKind::Sql(Arc::new(routine)) }
    }
}

impl SparkSession {
    /// The built-in and temporary functions and those of a database, by name.
    pub(crate) fn listed_functions(&self, database: &[Ident], pattern: Option<&str>) -> Result<Vec<ListedFunction>> {
        let (database, matches) = (self.database(&self.database_name(database)?)?, name_filter(pattern));
        let built_in = self.engine().library.functions().into_iter().flat_map(|function| {
            function
                .names
                .iter()
                .map(move |name| ListedFunction { name: name.to_string(), kind: FunctionKind::BuiltIn(function) })
        });
        let temporary = self.state.names.read().functions.clone().into_iter();
        let unqualified =
            built_in.chain(temporary.map(|(name, function)| ListedFunction { name, kind: function.into() }));
        let stored =
            self.store().list::<SqlRoutine>(&database.name)?.into_iter().filter(|routine| matches(&routine.name));
        let listed = unqualified.filter(|function| !function.name.starts_with('$') && matches(&function.name));
        Ok(listed.chain(stored.map(ListedFunction::from)).sorted_by(|a, b| a.name.cmp(&b.name)).collect())
    }

    pub(crate) fn described_function(&self, name: &[Ident]) -> Result<ListedFunction> {
        let plain = name.join(".").to_lowercase();
        if let Some(callee) = self.engine().library.find(&plain, &self.settings()).filter(|_| !plain.starts_with('$')) {
            return Ok(ListedFunction { name: plain, kind: FunctionKind::BuiltIn(callee.function) });
        }
        if let Some(function) = self.find_temporary_function(name) {
            return Ok(ListedFunction { name: plain, kind: function.into() });
        }
        match self.find_stored_function(name, &self.current_database())? {
            Some(routine) => Ok(routine.into()),
            None => fail!(
                Analysis,
                "UNRESOLVED_ROUTINE",
                "There is no function {routineName}.",
                routineName = quote_parts(name)
            ),
        }
    }
}

pub fn show(
    session: &SparkSession,
    database: &[Ident],
    user: bool,
    system: bool,
    pattern: Option<&str>,
) -> Result<LocalRelation> {
    let is_shown = |function: &ListedFunction| if let FunctionKind::BuiltIn(_) = function.kind { system } else { user };
    let names =
        session.listed_functions(database, pattern)?.into_iter().filter(is_shown).map(|function| (function.name,));
    LocalRelation::from_tuples(&["function"], names.dedup())
}

pub fn describe(session: &SparkSession, name: &[Ident], extended: bool) -> Result<LocalRelation> {
    let ListedFunction { name, kind } = session.described_function(name)?;
    let lines = match &kind {
        FunctionKind::BuiltIn(function) => built_in_lines(&name, function, extended),
        FunctionKind::Sql(routine) if let Some(class) = &routine.class => {
            vec![format!("Function: {name}"), format!("Class: {class}"), "Usage: N/A.".to_owned()]
        }
        FunctionKind::Sql(routine) => aligned(routine_facts(session, &name, routine, extended)),
        FunctionKind::Python => vec![format!("Function: {name}"), "Usage: N/A.".to_owned()],
    };
    LocalRelation::from_tuples(&["function_desc"], lines.into_iter().map(|line| (line,)))
}

fn built_in_lines(name: &str, function: &Function, extended: bool) -> Vec<String> {
    let params = function.params.iter().map(|param| match param.presence {
        Presence::Required => param.name.to_owned(),
        _ => format!("[{}]", param.name),
    });
    let mut lines =
        vec![format!("Function: {name}"), format!("Usage: {name}({}) - {}", params.format(", "), function.doc)];
    if extended {
        let examples = function.examples.iter().map(|(sql, value)| format!("      > SELECT {sql};\n       {value}\n"));
        lines.push(format!("Extended Usage:\n    Examples:\n{}", examples.format("")));
    }
    lines
}

/// Each title with its lines.
fn routine_facts(
    session: &SparkSession,
    name: &str,
    routine: &SqlRoutine,
    extended: bool,
) -> Vec<(&'static str, Vec<String>)> {
    let fields = |fields: &[Field]| {
        let width = fields.iter().map(|field| field.name.chars().count()).max().unwrap_or(0);
        let line = |field: &Field| {
            let default =
                default_text(field).filter(|_| extended).map(|text| format!(" DEFAULT {text}")).unwrap_or_default();
            let comment = comment_of(field).filter(|_| extended).map(|text| format!(" '{text}'")).unwrap_or_default();
            format!("{:width$} {}{default}{comment}", field.name, field.data_type.sql())
        };
        if fields.is_empty() { vec!["()".to_owned()] } else { fields.iter().map(line).collect() }
    };
    let scalar = || routine.returns.iter().map(|field| field.data_type.sql()).collect();
    let mut facts = vec![
        ("Function", vec![name.to_owned()]),
        ("Type", vec![if routine.returns_table { "TABLE" } else { "SCALAR" }.to_owned()]),
        ("Input", fields(&routine.parameters)),
        ("Returns", if routine.returns_table { fields(&routine.returns) } else { scalar() }),
    ];
    if extended {
        let settings = routine.body.settings.iter().filter(|(key, _)| key.starts_with("spark.sql."));
        facts.extend([
            ("Comment", routine.comment.iter().cloned().collect()),
            ("Deterministic", vec![routine.deterministic.to_string()]),
            ("Data Access", vec![if routine.reads_data { "READS SQL DATA" } else { "CONTAINS SQL" }.to_owned()]),
            ("Configs", settings.map(|(key, value)| format!("{key}={value}")).collect()),
            ("Create Time", vec![time_text(session, routine.created_micros)]),
            ("Body", vec![routine.body.text.clone()]),
        ]);
    }
    facts
}

fn aligned(facts: Vec<(&str, Vec<String>)>) -> Vec<String> {
    let width = facts.iter().map(|(title, _)| title.len() + 1).max().unwrap_or(0);
    let lines = facts.into_iter().flat_map(|(title, lines)| {
        let titles = std::iter::once(format!("{title}:")).chain(std::iter::repeat(String::new()));
        titles.zip(lines).map(move |(title, line)| format!("{title:width$} {line}"))
    });
    lines.collect()
}
