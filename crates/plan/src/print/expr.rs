//! Expressions as plans show them, and as the names of the columns that they compute.

use std::fmt;

use itertools::Itertools;

use crate::expr::{Bound, CastMode, Direction, SubqueryKind, WindowSpec};
use crate::function::{Notation, Style};
use crate::text::{literal_in_plan, literal_sql};
use crate::{Call, Column, DataType, Expr, Named, Op, SortKey, TimeZone, Value, deep};

impl Expr {
    /// The name that Spark gives to a column that this computes. Timestamp literals are shown in `zone`.
    pub fn column_name(&self, zone: &TimeZone) -> String {
        Printer { style: Style::Name, zone, lambda_params: &[] }.expr(self)
    }

    /// The form of error messages: `"(a + 1)"`.
    pub fn quoted(&self) -> String {
        format!("\"{}\"", self.column_name(&TimeZone::utc()))
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&Printer { style: Style::Plan, zone: &TimeZone::utc(), lambda_params: &[] }.expr(self))
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn id_suffix(column: &Column) -> String {
    format!("#{}{}", column.id.0, if column.data_type == DataType::Long { "L" } else { "" })
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.name, id_suffix(self))
    }
}

impl fmt::Display for Named {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_alias() { write!(f, "{} AS {}", self.expr, self.column) } else { self.column.fmt(f) }
    }
}

impl fmt::Display for Direction {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let nulls = if self.nulls_first { "FIRST" } else { "LAST" };
        write!(f, "{} NULLS {nulls}", if self.descending { "DESC" } else { "ASC" })
    }
}

impl fmt::Display for SortKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.expr, self.direction)
    }
}

#[derive(Clone, Copy)]
struct Printer<'a> {
    style: Style,
    zone: &'a TimeZone,
    lambda_params: &'a [Column],
}

impl Printer<'_> {
    fn all(&self, exprs: &[Expr]) -> Vec<String> {
        deep(|| exprs.iter().map(|expr| self.expr(expr)).collect())
    }

    fn expr(&self, expr: &Expr) -> String {
        let in_plan = self.style == Style::Plan;
        match expr.op() {
            Op::Lambda(params) => return self.lambda(params, &expr.args()[0]),
            Op::Window(spec) => return self.window(spec, expr.args()),
            _ => {}
        }
        let args = self.all(expr.args());
        match expr.op() {
            Op::Column(column) => self.column(column),
            Op::Outer(column) => format!("outer({})", self.column(column)),
            Op::Literal(value) => self.literal(value, expr.data_type()),
            Op::Cast(cast) => {
                let name = if cast.mode == CastMode::Try { "try_cast" } else { "cast" };
                if in_plan {
                    format!("{name}({} as {})", args[0], expr.data_type())
                } else if cast.explicit && !expr.data_type().is_nested() {
                    format!("{}({} AS {})", name.to_uppercase(), args[0], expr.data_type().sql())
                } else {
                    args.concat()
                }
            }
            Op::And | Op::Or => {
                let word = if *expr.op() == Op::And { "AND" } else { "OR" };
                let rest = args[1..].iter().format_with("", |arg, f| f(&format_args!(" {word} {arg})")));
                format!("{}{}{rest}", "(".repeat(args.len() - 1), args[0])
            }
            Op::Not if in_plan => format!("NOT {}", args[0]),
            Op::Not => format!("(NOT {})", args[0]),
            Op::Compare(comparison) => format!("({} {} {})", args[0], comparison.symbol(), args[1]),
            Op::IsNull if in_plan => format!("isnull({})", args[0]),
            Op::IsNull => format!("({} IS NULL)", args[0]),
            Op::IsNotNull if in_plan => format!("isnotnull({})", args[0]),
            Op::IsNotNull => format!("({} IS NOT NULL)", args[0]),
            Op::In if in_plan => format!("{} IN ({})", args[0], args[1..].join(",")),
            Op::In => format!("({} IN ({}))", args[0], args[1..].join(", ")),
            Op::Case => {
                let branches = args.chunks(2).map(|branch| match branch {
                    [when, then] => format!("WHEN {when} THEN {then}"),
                    otherwise => format!("ELSE {}", otherwise[0]),
                });
                format!("CASE {} END", branches.format(" "))
            }
            Op::GetField(position) => match expr.args()[0].data_type() {
                DataType::Struct(fields) => format!("{}.{}", args[0], fields[*position].name),
                _ => format!("{}._{position}", args[0]),
            },
            Op::Call(_) => expr.as_call().map(|call| self.call(&call, &args)).unwrap_or_default(),
            Op::Subquery(subquery) => {
                let (tested, bound) = args.split_at(args.len() - subquery.params.len());
                let (in_plan_name, name) = match subquery.kind {
                    SubqueryKind::Scalar => ("scalar-subquery", "scalarsubquery"),
                    SubqueryKind::Exists => ("exists", "exists"),
                    SubqueryKind::In => ("list", "listquery"),
                    SubqueryKind::Lateral => ("lateral-subquery", "lateralsubquery"),
                };
                let query = match self.style {
                    Style::Plan => format!("{in_plan_name}#{} [{}]", subquery.id.0, bound.join(" && ")),
                    Style::Name => format!("{name}({})", bound.join(", ")),
                };
                let value = match tested {
                    [] => return query,
                    [value] => value.clone(),
                    _ => {
                        let quote = if in_plan { "" } else { "'" };
                        let names =
                            expr.args().iter().map(|value| format!("{quote}{}{quote}", value.column_name(self.zone)));
                        format!("named_struct({})", names.zip(tested).map(|(n, v)| format!("{n}, {v}")).format(", "))
                    }
                };
                if in_plan { format!("{value} IN ({query})") } else { format!("({value} IN ({query}))") }
            }
            Op::SubqueryResult(id) => format!("Subquery subquery#{}", id.0),
            Op::Python(function) => {
                let args = args.iter().enumerate().map(|(at, arg)| match function.keywords.get(at) {
                    Some(Some(keyword)) => format!("{keyword} => {arg}"),
                    _ => arg.clone(),
                });
                format!("{}({})", function.name, args.format(", "))
            }
            Op::Lambda(_) | Op::Window(_) => String::new(),
        }
    }

    fn column(&self, column: &Column) -> String {
        match (self.style, self.lambda_params.contains(column)) {
            (Style::Plan, true) => format!("lambda {column}"),
            (Style::Plan, false) => column.to_string(),
            (Style::Name, true) => "namedlambdavariable()".to_owned(),
            (Style::Name, false) => column.name.to_string(),
        }
    }

    fn literal(&self, value: &Value, data_type: &DataType) -> String {
        match value {
            Value::Null if self.style == Style::Name => "NULL".to_owned(),
            _ if self.style == Style::Plan || data_type.is_numeric() || *data_type == DataType::STRING => {
                literal_in_plan(value, data_type, self.zone)
            }
            _ => literal_sql(value, data_type, self.zone),
        }
    }

    fn lambda(&self, params: &[Column], body: &Expr) -> String {
        let inner = Printer { lambda_params: &[self.lambda_params, params].concat(), ..*self };
        let params = params.iter().map(|param| inner.column(param)).join(", ");
        let hidden = if self.style == Style::Plan { ", false" } else { "" };
        format!("lambdafunction({}, {params}{hidden})", deep(|| inner.expr(body)))
    }

    fn call(&self, call: &Call, printed: &[String]) -> String {
        let (args, filter) = printed.split_at(call.args.len());
        let plain = |name: &str| {
            let distinct = match self.style {
                _ if !call.distinct => "",
                Style::Plan => "distinct ",
                Style::Name => "DISTINCT ",
            };
            format!("{name}({distinct}{})", args.join(", "))
        };
        let text = match call.function.notation {
            Notation::Call => plain(call.name.trim_start_matches('$')),
            Notation::CallAs(name) => plain(name),
            Notation::Infix(symbol) => format!("({})", args.join(&format!(" {symbol} "))),
            Notation::With(print) => print(call, args, self.style),
        };
        filter.iter().fold(text, |text, condition| format!("{text} FILTER (WHERE {condition})"))
    }

    fn window(&self, spec: &WindowSpec, args: &[Expr]) -> String {
        let ranks = ["rank", "dense_rank", "percent_rank"].into_iter().find(|name| args[0].args_of(name).is_some());
        let args = self.all(args);
        let (partition, order) = args[1..].split_at(spec.partition_keys);
        // In a plan, Spark shows what a rank is by as its arguments.
        let ranked = ranks.filter(|_| self.style == Style::Plan).map(|name| format!("{name}({})", order.join(", ")));
        let call = ranked.as_ref().unwrap_or(&args[0]);
        let order: Vec<String> = order.iter().zip(&spec.order).map(|(key, way)| format!("{key} {way}")).collect();
        let (start, end) = (self.bound(&spec.frame.start), self.bound(&spec.frame.end));
        if self.style == Style::Plan {
            let kind = if spec.frame.by_range { "RangeFrame" } else { "RowFrame" };
            let frame = format!("specifiedwindowframe({kind}, {start}, {end})");
            return format!(
                "{call} windowspecdefinition({})",
                partition.iter().chain(&order).chain([&frame]).format(", ")
            );
        }
        let clause = |name: &str, keys: &[String]| match keys {
            [] => String::new(),
            _ => format!("{name} BY {} ", keys.join(", ")),
        };
        let kind = if spec.frame.by_range { "RANGE" } else { "ROWS" };
        format!(
            "{call} OVER ({}{}{kind} BETWEEN {start} AND {end})",
            clause("PARTITION", partition),
            clause("ORDER", &order)
        )
    }

    fn bound(&self, bound: &Bound) -> String {
        let words = match bound {
            Bound::UnboundedPreceding => "UNBOUNDED PRECEDING",
            Bound::CurrentRow => "CURRENT ROW",
            Bound::UnboundedFollowing => "UNBOUNDED FOLLOWING",
            Bound::Offset(offset) if self.style == Style::Plan => return self.expr(offset),
            Bound::Offset(offset) => {
                return match offset.args_of("negative") {
                    Some([amount]) => format!("{} PRECEDING", self.expr(amount)),
                    _ => format!("{} FOLLOWING", self.expr(offset)),
                };
            }
        };
        if self.style == Style::Plan {
            format!("{}$()", words.replace(' ', "").to_lowercase())
        } else {
            words.to_owned()
        }
    }
}
