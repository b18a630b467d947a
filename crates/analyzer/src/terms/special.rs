//! Functions whose meaning comes from the query or the session rather than from their arguments' values.

use firesteel_plan::function::{Kernel, Nulls};
use firesteel_plan::text::quote;
use firesteel_plan::{Callee, Collation, DataType, Error, Expr, Function, Op, Result, Value, error, fail};
use firesteel_syntax::tree::FunctionCall;
use firesteel_syntax::{DEFAULT_COLLATION, Ident, Kind, Term};

use super::extract::struct_arguments;
use super::is_star;
use crate::Analyzer;
use crate::names::Access;
use crate::scope::{Need, Scope};

/// These two stand in a select list until its grouping sets are known. They count as aggregates, since they too are
/// computed for each group and say nothing about their arguments being grouped.
pub static GROUPING: Function = Function { names: &["grouping"], ..PLACEHOLDER };
pub static GROUPING_ID: Function = Function { names: &["grouping_id"], ..PLACEHOLDER };

const PLACEHOLDER: Function =
    Function { nulls: Nulls::Never, kernel: Kernel::Aggregate(|_| Err(misplaced_grouping())), ..Function::DEFAULT };

pub fn is_grouping_call(expr: &Expr) -> bool {
    expr.as_call().is_some_and(|call| [&GROUPING, &GROUPING_ID].contains(&call.function))
}

pub fn check_no_grouping(expr: &Expr) -> Result<()> {
    expr.find(&is_grouping_call).map_or(Ok(()), |_| Err(misplaced_grouping()))
}

pub fn misplaced_grouping() -> Error {
    error!(
        Analysis,
        "UNSUPPORTED_GROUPING_EXPRESSION", "grouping() and grouping_id() need GROUPING SETS, ROLLUP or CUBE."
    )
}

/// The function that a bare keyword calls.
pub fn keyword_function(name: &[Ident]) -> Option<&'static str> {
    let [word] = name else { return None };
    let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
    let function = ["current_date", "current_timestamp", "current_time", "current_user"].into_iter().find(|it| is(it));
    function.or((is("user") || is("session_user")).then_some("current_user"))
}

pub fn check_arity(function: &str, actual: usize, expected: std::ops::RangeInclusive<usize>) -> Result<()> {
    if !expected.contains(&actual) {
        let (least, most) = expected.into_inner();
        fail!(
            Analysis,
            "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
            "{functionName} takes {expectedNum} arguments, not {actualNum}.",
            functionName = quote(function),
            expectedNum = if least == most { least.to_string() } else { format!("{least} to {most}") },
            actualNum = actual
        );
    }
    Ok(())
}

impl Analyzer<'_> {
    pub(super) fn keyword(&mut self, name: &[Ident]) -> Result<Option<Expr>> {
        if matches!(name, [word] if word.eq_ignore_ascii_case("grouping__id")) {
            return Ok(Some(self.grouping_call(&GROUPING_ID, Vec::new())));
        }
        keyword_function(name)
            .map(|function| self.term(&Term::call(function, Vec::new()), &Scope::default()))
            .transpose()
    }

    /// `None` for any other function.
    pub(super) fn special_call(
        &mut self,
        name: &str,
        call: &FunctionCall,
        args: &[Term],
        scope: &Scope,
    ) -> Result<Option<Expr>> {
        let (label, value) = match name {
            "struct" => return self.struct_call(call, args, scope).map(Some),
            "row" if call.is_operator => return self.struct_call(call, args, scope).map(Some),
            "window" | "session_window" | "window_time" => return self.time_window_call(name, args, scope).map(Some),
            "grouping" | "grouping_id" => {
                let (function, arity) = if name == "grouping" { (&GROUPING, 1..=1) } else { (&GROUPING_ID, 0..=64) };
                let args = self.terms(args, &Scope { in_aggregate: true, ..scope.clone() })?;
                check_arity(name, args.len(), arity)?;
                return Ok(Some(self.grouping_call(function, args)));
            }
            "current_database" | "current_schema" => ("current_schema", self.text(self.environment.current_database())),
            "current_catalog" => (name, self.text(self.environment.current_catalog())),
            "current_path" => {
                let (catalog, database) = (self.environment.current_catalog(), self.environment.current_database());
                (name, self.text(format!("system.builtin,system.session,{catalog}.{database}")))
            }
            "current_user" | "user" | "session_user" => (name, self.text(self.environment.current_user())),
            "input_file_name" => {
                // Unlike `_metadata`, this writes a local URL with its empty authority.
                let path = self.file_property("file_path", Expr::of(""), scope)?;
                (
                    name,
                    self.call("regexp_replace", [path, Expr::of("^file:/+"), Expr::of("file:///")])?
                        .with_nullable(false),
                )
            }
            "input_file_block_start" => (name, self.file_property("file_block_start", Expr::of(-1i64), scope)?),
            "input_file_block_length" => (name, self.file_property("file_block_length", Expr::of(-1i64), scope)?),
            _ => return Ok(None),
        };
        check_arity(name, args.len(), 0..=0)?;
        Ok(Some(self.labelled(&value, format!("{label}()"))))
    }

    fn text(&self, text: String) -> Expr {
        let collation = self.settings().get(DEFAULT_COLLATION).and_then(|name| Collation::parse(name).ok());
        Expr::literal(Value::from(text), DataType::String(collation.unwrap_or(Collation::BINARY)))
    }

    fn grouping_call(&self, function: &'static Function, args: Vec<Expr>) -> Expr {
        let data_type = if *function == GROUPING { DataType::Byte } else { DataType::Long };
        Expr::new(Op::Call(Callee::new(function, self.settings()).into()), args, data_type, false)
    }

    /// A field of the `_metadata` of the file being read, or `otherwise` if there is none.
    fn file_property(&self, field: &str, otherwise: Expr, scope: &Scope) -> Result<Expr> {
        let mut files = scope.names.hidden.iter().filter(|hidden| hidden.access == Access::Metadata);
        let Some(file) = files.next() else { return Ok(otherwise) };
        if files.next().is_some() {
            fail!(
                Analysis,
                "MULTI_SOURCES_UNSUPPORTED_FOR_EXPRESSION",
                "{expr} is unclear over a join of several file sources.",
                expr = "The input file"
            );
        }
        scope.need(Need::Hidden(file.column.clone()));
        let value = self.fields(file.expr.clone(), &[field.into()])?;
        if value.nullable() { self.call("coalesce", [value, otherwise]) } else { Ok(value) }
    }

    /// A field is named after its alias, column or field, or else after its position.
    fn struct_call(&mut self, call: &FunctionCall, args: &[Term], scope: &Scope) -> Result<Expr> {
        let mut parts = Vec::new();
        for arg in args {
            if is_star(arg) {
                parts.extend(self.star(arg, scope)?.into_iter().map(|item| (item.column.name.clone(), item.expr)));
                continue;
            }
            let value = self.term(arg, scope)?;
            // Only SQL's own syntax names a field after a map's key or an array's field.
            let takes_name = call.is_operator || matches!(value.op(), Op::Column(_) | Op::Outer(_) | Op::GetField(_));
            let name = match arg.parts() {
                (Kind::Alias(alias), _) => Some(alias.name.clone()),
                _ if !takes_name => None,
                (Kind::Extract, [_, key]) => key.as_literal().and_then(Value::as_str).map(Ident::from),
                _ => self.written_name(arg, &value).or(value.as_column().map(|column| column.name.clone())),
            };
            parts.push((name.unwrap_or_else(|| format!("col{}", parts.len() + 1).into()), value));
        }
        if &*call.name[0] == "row" {
            return self.named_struct(parts);
        }
        let label = self.call_label("struct", &parts.iter().map(|(_, value)| value.clone()).collect::<Vec<_>>());
        Ok(self.labelled(&self.call("$struct", struct_arguments(parts))?, label))
    }
}
