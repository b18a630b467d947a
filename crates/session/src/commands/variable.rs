//! Declaring, setting and dropping variables, and EXECUTE IMMEDIATE.

use firesteel_plan::expr::CastMode;
use firesteel_plan::text::{quote, quote_parts};
use firesteel_plan::{DataType, Error, Expr, Field, LocalRelation, Plan, Result, Value, error, fail};
use firesteel_syntax::tree::command::DeclareVariables;
use firesteel_syntax::{Ident, Kind, Name, Parameters, Query, Statement, Term};
use itertools::Itertools;

use super::columns::{analyze_with_defaults, default_term, has_subquery, invalid_default};
use super::no_rows;
use crate::SparkSession;
use crate::environment::{Slot, Variable, session_name};

fn unresolved(name: &[Ident]) -> Error {
    error!(Analysis, "UNRESOLVED_VARIABLE", "There is no variable {variableName}.", variableName = quote_parts(name))
        .with("searchPath", "`system`.`session`")
}

fn cast(session: &SparkSession, value: Expr, to: &DataType) -> Result<Value> {
    let (library, settings) = (&session.engine().library, session.settings());
    let value = library.cast(value, &to.without_char(), CastMode::Ansi, &settings)?;
    session.evaluate(&library.assign(value, &Field::new("", to.clone(), true), &settings)?)
}

/// In a script, a variable belongs to the block that declares it.
fn new_slot<'a>(session: &'a SparkSession, name: &[Ident]) -> Result<Slot<'a>> {
    match (&session.locals, name) {
        (Some(block), [name]) => Ok(Slot::Local(block, session.fold(name))),
        (Some(_), _) => {
            let condition = "INVALID_VARIABLE_DECLARATION.QUALIFIED_LOCAL_VARIABLE";
            fail!(Analysis, condition, "The local variable {varName} cannot be qualified.", varName = quote_parts(name))
        }
        (None, _) => Ok(Slot::Session(session.fold(session_name(name).ok_or_else(|| unresolved(name))?))),
    }
}

pub fn declare(session: &SparkSession, declare: &DeclareVariables) -> Result<()> {
    let slots: Vec<_> = declare.names.iter().map(|name| new_slot(session, name)).try_collect()?;
    if let Some(name) = repeated(&slots, &declare.names) {
        fail!(
            Analysis,
            "DUPLICATE_VARIABLE_NAME_INSIDE_DECLARE",
            "{variableName} is declared twice.",
            variableName = name
        );
    }
    if let Some(default) = declare.default.as_ref().filter(|default| has_subquery(&default.parsed)) {
        return Err(invalid_default(
            "SUBQUERY_EXPRESSION",
            "DECLARE VARIABLE",
            &declare.names[0].join("."),
            &default.text,
        ));
    }
    let initial = session.resolve(declare.default.as_ref().map_or(&Term::null(), |default| &default.parsed))?;
    let data_type = declare.data_type.as_ref().unwrap_or(initial.data_type()).as_nullable();
    let value = cast(session, initial, &data_type)?;
    let variable = Variable { data_type, value, default: declare.default.as_ref().map(|default| default.text.clone()) };
    let exists = |slot: &Slot| session.with_slot(slot, |variables, key| variables.contains_key(key));
    if let Some(at) = slots.iter().position(exists).filter(|_| !declare.replace) {
        let name = quote_parts(&declare.names[at]);
        fail!(Analysis, "VARIABLE_ALREADY_EXISTS", "There is already a variable {variableName}.", variableName = name);
    }
    for slot in &slots {
        session.with_slot(slot, |variables, key| variables.insert(key.to_owned(), variable.clone()));
    }
    Ok(())
}

/// The name of a slot that occurs twice.
fn repeated(slots: &[Slot], names: &[Name]) -> Option<String> {
    (1..slots.len()).find(|at| slots[..*at].contains(&slots[*at])).map(|at| quote_parts(&names[at]))
}

pub fn drop(session: &SparkSession, name: &[Ident], if_exists: bool) -> Result<()> {
    if session.locals.is_some() {
        let condition = "UNSUPPORTED_FEATURE.SQL_SCRIPTING_DROP_TEMPORARY_VARIABLE";
        fail!(Analysis, condition, "A script cannot drop a variable, except through EXECUTE IMMEDIATE.");
    }
    if session.with_slot(&new_slot(session, name)?, |variables, key| variables.remove(key)).is_none() && !if_exists {
        fail!(Analysis, "VARIABLE_NOT_FOUND", "There is no variable {variableName}.", variableName = quote_parts(name));
    }
    Ok(())
}

/// The variables that a statement assigns to.
struct Targets<'a> {
    session: &'a SparkSession,
    slots: Vec<Slot<'a>>,
    variables: Vec<Variable>,
}

impl<'a> Targets<'a> {
    fn find(session: &'a SparkSession, names: &[Name]) -> Result<Self> {
        let find = |name: &Name| {
            session.find_slot(name, true).zip(session.find_variable(name, true)).ok_or_else(|| unresolved(name))
        };
        let (slots, variables): (Vec<_>, _) = names.iter().map(find).collect::<Result<_>>()?;
        if let Some(name) = repeated(&slots, names) {
            fail!(Analysis, "DUPLICATE_ASSIGNMENTS", "{nameList} is assigned twice.", nameList = name);
        }
        Ok(Self { session, slots, variables })
    }

    /// No row makes them all NULL.
    fn assign(self, values: &Plan) -> Result<()> {
        let columns = values.output();
        if columns.len() != self.slots.len() {
            let (values, targets) = (columns.len(), self.slots.len());
            fail!(
                Analysis,
                "ASSIGNMENT_ARITY_MISMATCH",
                "There are {numExpr} values for {numTarget} variables.",
                numExpr = values,
                numTarget = targets
            );
        }
        let rows = self.session.collect(values)?;
        let row = match rows.rows {
            0 => vec![Value::Null; columns.len()],
            1 => rows.row(columns, 0),
            _ => fail!(Spark, "ROW_SUBQUERY_TOO_MANY_ROWS", "The query that sets variables gave more than one row."),
        };
        let literals =
            row.into_iter().zip(columns).map(|(value, column)| Expr::literal(value, column.data_type.clone()));
        let stored: Vec<_> = literals
            .zip(&self.variables)
            .map(|(value, variable)| cast(self.session, value, &variable.data_type))
            .try_collect()?;
        for ((slot, variable), value) in self.slots.iter().zip(self.variables).zip(stored) {
            self.session
                .with_slot(slot, |variables, key| variables.insert(key.to_owned(), Variable { value, ..variable }));
        }
        Ok(())
    }
}

pub fn set(session: &SparkSession, names: &[Name], values: &Query) -> Result<()> {
    let targets = Targets::find(session, names)?;
    let default_at = |position: usize| match targets.variables.get(position) {
        Some(variable) => default_term(variable.default.as_deref(), &variable.data_type, &session.settings()),
        None => Ok(Term::null()),
    };
    let values = analyze_with_defaults(session, values, &default_at)?;
    targets.assign(&values)
}

fn constant(session: &SparkSession, term: &Term) -> Result<(Value, DataType)> {
    if has_subquery(term) {
        let sql = format!("\"{term}\"");
        fail!(
            Analysis,
            "UNSUPPORTED_EXPR_FOR_PARAMETER",
            "The parameter {invalidExprSql} cannot have a subquery.",
            invalidExprSql = sql
        );
    }
    let resolved = session.resolve(term)?;
    Ok((session.evaluate(&resolved)?, resolved.data_type().clone()))
}

/// An argument serves `?` by its position, and `:name` by its alias or its variable's name.
fn parameters(session: &SparkSession, arguments: &[Term]) -> Result<Parameters> {
    let mut parameters = Parameters::default();
    for argument in arguments {
        let (name, term) = match argument.parts() {
            (Kind::Alias(alias), [value]) => (Some(&alias.name), value),
            _ => (argument.as_attribute().and_then(<[Ident]>::last), argument),
        };
        let (value, data_type) = constant(session, term)?;
        let literal = Term::leaf(Kind::Literal(value, data_type));
        parameters.named.extend(name.map(|name| (name.to_string(), literal.clone())));
        parameters.positional.push(literal);
    }
    let aliases = arguments
        .iter()
        .filter_map(|argument| if let Kind::Alias(alias) = argument.kind() { Some(&alias.name) } else { None });
    if let Some(alias) = aliases.duplicates().next() {
        fail!(
            Parse,
            "EXEC_IMMEDIATE_DUPLICATE_ARGUMENT_ALIASES",
            "USING names {aliases} twice.",
            aliases = quote(alias)
        );
    }
    Ok(parameters)
}

fn parse(session: &SparkSession, text: &str, parameters: Parameters) -> Result<Statement> {
    if parameters.named.len() == parameters.positional.len() {
        return session.parse(text, &parameters);
    }
    session.parse(text, &Parameters { named: Vec::new(), ..parameters }).map_err(|error| match &error.parameters[..] {
        [("name", name)] if error.condition == "UNBOUND_SQL_PARAMETER" && !name.starts_with('_') => {
            error!(Analysis, "ALL_PARAMETERS_MUST_BE_NAMED", "With `:name` markers, every argument needs a name.")
        }
        _ => error,
    })
}

pub fn execute(session: &SparkSession, text: &Term, into: &[Name], arguments: &[Term]) -> Result<LocalRelation> {
    const MAX_DEPTH: usize = 100;
    let text = match constant(session, text)? {
        (Value::Text(text), _) => text,
        (_, data_type) if data_type.is_string() => {
            fail!(Analysis, "NULL_QUERY_STRING_EXECUTE_IMMEDIATE", "The statement {varName} is NULL.", varName = text)
        }
        (_, other) => {
            let condition = "INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE";
            fail!(
                Analysis,
                condition,
                "EXECUTE IMMEDIATE takes a string, and not {exprType}.",
                exprType = other.quoted()
            )
        }
    };
    if session.dynamic_depth == MAX_DEPTH {
        fail!(Analysis, "FAILED_TO_PARSE_TOO_COMPLEX", "EXECUTE IMMEDIATE nests more than {MAX_DEPTH} levels deep.");
    }
    let (targets, parameters) = (Targets::find(session, into)?, parameters(session, arguments)?);
    // The text sees the session's variables, and not those of a script around it.
    let inner = SparkSession { locals: None, dynamic_depth: session.dynamic_depth + 1, ..session.clone() };
    let result = firesteel_plan::deep(|| match parse(&inner, &text, parameters)? {
        Statement::Script(_) => {
            fail!(Analysis, "SQL_SCRIPT_IN_EXECUTE_IMMEDIATE", "{sqlString} is a script.", sqlString = text)
        }
        statement if into.is_empty() => inner.run(&statement),
        Statement::Query(query) => targets.assign(&inner.analyze(&query)?).map(|()| no_rows()),
        _ => fail!(
            Analysis,
            "INVALID_STATEMENT_FOR_EXECUTE_INTO",
            "INTO needs a query, and not {sqlString}.",
            sqlString = text
        ),
    });
    result.map_err(|error| error.in_sql(&text))
}
