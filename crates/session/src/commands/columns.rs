//! Column definitions: their checks, comments and default values.

use firesteel_plan::expr::{CastMode, Features};
use firesteel_plan::text::{equals_ignoring_case, quote};
use firesteel_plan::{
    Collation, DataType, Error, Field, Named, Node, Op, Plan, Result, Settings, Tree, Value, error, fail,
};
use firesteel_syntax::tree::command::{ColumnDefinition, Written};
use firesteel_syntax::{Ident, Kind, Query, Step, Term, parse_data_type, parse_expression};
use itertools::Itertools;

use crate::SparkSession;

/// The keys of a field's metadata are Spark's.
pub const DEFAULT: &str = "CURRENT_DEFAULT";
const DECLARED_TYPE: &str = "__CHAR_VARCHAR_TYPE_STRING";

pub fn default_text(field: &Field) -> Option<&str> {
    field.metadata_text(DEFAULT)
}

pub fn comment_of(field: &Field) -> Option<&str> {
    field.metadata_text("comment")
}

/// The type with its CHAR and VARCHAR, which a query's column shows as STRING.
pub fn declared_type(field: &Field) -> DataType {
    let declared = field.metadata_text(DECLARED_TYPE).and_then(|text| parse_data_type(text, &Settings::default()).ok());
    declared.unwrap_or_else(|| field.data_type.clone())
}

/// The column that a table has for a query's column or a declared one. Any value in a file may be NULL.
pub fn table_field(field: &Field) -> Field {
    without_metadata(
        Field { data_type: declared_type(field).as_nullable(), nullable: true, ..field.clone() },
        DECLARED_TYPE,
    )
}

pub fn without_metadata(mut field: Field, key: &str) -> Field {
    if let Some(metadata) = &mut field.metadata {
        std::sync::Arc::make_mut(metadata).shift_remove(key);
    }
    field
}

pub fn with_collation(data_type: &DataType, collation: Option<&str>) -> Result<DataType> {
    let Some(collation) = collation.map(Collation::parse).transpose()? else { return Ok(data_type.clone()) };
    Ok(data_type.transform(&|part| match part {
        DataType::String(_) => DataType::String(collation),
        DataType::Char(length, _) => DataType::Char(length, collation),
        DataType::Varchar(length, _) => DataType::Varchar(length, collation),
        other => other,
    }))
}

/// The field of a declared column, with the owner's default `collation` and the text of its default value.
pub fn defined_field(column: &ColumnDefinition, collation: Option<&str>) -> Result<Field> {
    let data_type = with_collation(&column.field.data_type, collation.filter(|_| column.inherits_collation))?;
    let field = Field { data_type, ..column.field.clone() };
    Ok(column.default.iter().fold(field, |field, default| field.with_metadata(DEFAULT, default.text.as_str())))
}

pub fn check_unique<'a>(names: impl IntoIterator<Item = &'a str>, session: &SparkSession) -> Result<()> {
    match names.into_iter().map(|name| session.fold(name)).duplicates().next() {
        Some(name) => fail!(
            Analysis,
            "COLUMN_ALREADY_EXISTS",
            "There are two columns named {columnName}.",
            columnName = quote(&name)
        ),
        None => Ok(()),
    }
}

pub fn check_unique_fields(fields: &[Field], session: &SparkSession) -> Result<()> {
    fields.iter().try_for_each(|field| check_nested_fields(&field.data_type, session))?;
    check_unique(fields.iter().map(|field| &*field.name), session)
}

fn check_nested_fields(data_type: &DataType, session: &SparkSession) -> Result<()> {
    match data_type {
        DataType::Struct(fields) => check_unique_fields(fields, session),
        DataType::Array(element, _) => check_nested_fields(element, session),
        DataType::Map(key, value, _) => {
            check_nested_fields(key, session).and_then(|()| check_nested_fields(value, session))
        }
        _ => Ok(()),
    }
}

/// The name of an output column that was made from its expression, and so could change with the engine's version.
pub fn generated_name(session: &SparkSession, plan: &Plan, sql: &str) -> Option<Ident> {
    let settings = session.settings();
    let lists = plan.walk().into_iter().filter_map(|plan| match plan.node() {
        Node::Project(list) | Node::Aggregate { list, .. } => Some(list),
        _ => None,
    });
    let is_generated = |item: &&Named| {
        matches!(
            item.expr.op(),
            Op::Call(_) | Op::Compare(_) | Op::Case | Op::And | Op::Or | Op::Not | Op::In | Op::IsNull | Op::IsNotNull
        ) && *item.column.name == item.expr.column_name(settings.time_zone())
            && !sql.contains(&quote(&item.column.name))
    };
    let item = lists.flatten().filter(|item| plan.output().contains(&item.column)).find(is_generated)?;
    Some(item.column.name.clone())
}

pub fn quoted_names<'a>(fields: impl IntoIterator<Item = &'a Field>) -> String {
    fields.into_iter().map(|field| quote(&field.name)).join(", ")
}

pub fn find_field<'a>(fields: &'a [Field], name: &str, settings: &Settings) -> Result<(usize, &'a Field)> {
    fields.iter().find_position(|field| settings.same_name(&field.name, name)).ok_or_else(|| {
        error!(
            Analysis,
            "UNRESOLVED_COLUMN.WITH_SUGGESTION",
            "There is no column {objectName}. There are: {proposal}.",
            objectName = quote(name),
            proposal = quoted_names(fields)
        )
    })
}

pub fn invalid_default(problem: &str, statement: &str, name: &str, text: &str) -> Error {
    let reason = match problem {
        "SUBQUERY_EXPRESSION" => "it has a subquery",
        "UNRESOLVED_EXPRESSION" => "it is not valid on its own",
        "DATA_TYPE" => "its type does not fit",
        _ => "it is not a constant",
    };
    error!(
        Analysis,
        &format!("INVALID_DEFAULT_VALUE.{problem}"),
        "{statement} cannot give {colName} the default {defaultValue}: {reason}.",
        statement = statement,
        colName = quote(name),
        defaultValue = text
    )
}

pub fn has_subquery(term: &Term) -> bool {
    term.walk().any(|term| term.as_query().is_some())
}

/// A column's default must be a constant that fits it.
pub fn check_default(session: &SparkSession, field: &Field, default: &Written<Term>, statement: &str) -> Result<()> {
    let invalid = |problem| invalid_default(problem, statement, &field.name, &default.text);
    if has_subquery(&default.parsed) {
        return Err(invalid("SUBQUERY_EXPRESSION"));
    }
    let (settings, library) = (session.settings(), &session.engine().library);
    let (value, uses) = session.with_analyzer(|analyzer| analyzer.expr(&default.parsed, &[])).map_err(|error| {
        if error.condition.starts_with("UNRESOLVED_COLUMN") { invalid("UNRESOLVED_EXPRESSION") } else { error }
    })?;
    if !uses.temporary.is_empty() {
        return Err(invalid("UNRESOLVED_EXPRESSION"));
    }
    let mismatch = || {
        invalid("DATA_TYPE")
            .with("expectedType", field.data_type.quoted())
            .with("actualType", value.data_type().quoted())
    };
    // A single value may have a wider type than the column, as long as the value itself fits.
    let is_castable = !field.data_type.is_nested() && field.data_type != DataType::Boolean && value.is_constant();
    let cast =
        is_castable.then(|| library.cast(value.clone(), &field.data_type.without_char(), CastMode::Ansi, &settings));
    let stored = cast
        .unwrap_or(Ok(value.clone()))
        .and_then(|value| library.assign(value, field, &settings))
        .map_err(|_| mismatch())?;
    if value.has(Features::NONDETERMINISTIC) {
        return Err(invalid("NON_DETERMINISTIC"));
    }
    if !value.is_constant() {
        return Err(invalid("NOT_CONSTANT"));
    }
    session
        .evaluate(&stored)
        .map(|_| ())
        .map_err(|error| if error.condition == "EXCEED_LIMIT_LENGTH" { error } else { mismatch() })
}

/// What DEFAULT stands for in something of this type.
pub fn default_term(text: Option<&str>, data_type: &DataType, settings: &Settings) -> Result<Term> {
    let to = data_type.without_char();
    Ok(match text {
        Some(text) => parse_expression(text, settings)?.then(Kind::Cast { to, mode: Some(CastMode::Ansi) }),
        None => Term::leaf(Kind::Literal(Value::Null, to)),
    })
}

fn is_default_keyword(term: &Term) -> bool {
    matches!(term.as_attribute(), Some([name]) if equals_ignoring_case(name, "default"))
}

/// Replaces the DEFAULT keywords in the rows or the select list that `query` ends with.
fn fill_defaults(query: &Query, default_at: &dyn Fn(usize) -> Result<Term>) -> Result<Query> {
    let fill = |terms: &[Term]| -> Result<Vec<Term>> {
        let filled = terms.iter().enumerate().map(|(position, term)| match term.parts() {
            _ if is_default_keyword(term) => default_at(position),
            (Kind::Alias(_), [value]) if is_default_keyword(value) => Ok(term.with_args(vec![default_at(position)?])),
            _ if term.walk().any(is_default_keyword) => {
                fail!(
                    Analysis,
                    "DEFAULT_PLACEMENT_INVALID",
                    "DEFAULT must be a whole value, and not part of an expression."
                )
            }
            _ => Ok(term.clone()),
        });
        filled.collect()
    };
    let step = match query.step() {
        Step::Values { names, rows } => {
            Step::Values { names: names.clone(), rows: rows.iter().map(|row| fill(row)).try_collect()? }
        }
        Step::Project(list) => Step::Project(fill(list)?),
        Step::With { .. }
        | Step::GlobalLimit(_)
        | Step::LocalLimit(_)
        | Step::Offset(_)
        | Step::Sort { .. }
        | Step::Alias(_)
        | Step::Hint { .. } => return query.try_map_inputs(&mut |input| fill_defaults(input, default_at)),
        _ => return Ok(query.clone()),
    };
    Ok(query.with_parts(step, query.inputs().to_vec()))
}

/// Analyzes a query in which DEFAULT may be a keyword. A column of that name comes first.
pub fn analyze_with_defaults(
    session: &SparkSession,
    query: &Query,
    default_at: &dyn Fn(usize) -> Result<Term>,
) -> Result<Plan> {
    session.analyze(query).or_else(|error| {
        let names_default =
            |(key, value): &(&str, String)| *key == "objectName" && value.eq_ignore_ascii_case("`default`");
        if error.parameters.iter().any(names_default) {
            session.analyze(&fill_defaults(query, default_at)?)
        } else {
            Err(error)
        }
    })
}
