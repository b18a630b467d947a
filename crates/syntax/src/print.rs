//! The unresolved tree in Spark's notation, where a leading `'` marks what is not yet resolved.

use std::fmt;

use firesteel_plan::expr::{CastMode, SubqueryKind};
use firesteel_plan::text::{literal_in_plan, quote_if_needed};
use firesteel_plan::{TimeZone, Tree, deep};
use itertools::Itertools;

use crate::tree::{Bound, FunctionCall, JoinCriteria, Window};
use crate::{Ident, Kind, Query, Step, Term};

fn dotted(name: &[Ident]) -> String {
    name.iter().map(|part| quote_if_needed(part)).join(".")
}

fn list<T: fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().join(", ")
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&deep(|| term_text(self)))
    }
}

fn term_text(term: &Term) -> String {
    let args = term.args();
    match term.kind() {
        Kind::Literal(value, data_type) => literal_in_plan(value, data_type, &TimeZone::utc()),
        Kind::Resolved(expr) => expr.to_string(),
        Kind::Attribute { name, .. } => format!("'{}", dotted(name)),
        Kind::Star(star) if star.target.is_empty() => "*".to_owned(),
        Kind::Star(star) => format!("{}.*", dotted(&star.target)),
        Kind::Regex { pattern, .. } => pattern.to_string(),
        Kind::Position(at) => format!("getcolumnbyordinal({at})"),
        Kind::Ordinal(position) => format!("unresolvedordinal({position})"),
        Kind::Function(call) => call_text(call, args),
        Kind::Python(function) => format!("{}({})", function.name, list(args)),
        Kind::NamedArgument(name) => format!("{name} => {}", args[0]),
        Kind::Cast { to, mode: Some(CastMode::Try) } => format!("try_cast({} as {to})", args[0]),
        Kind::Cast { to, .. } => format!("cast({} as {to})", args[0]),
        Kind::Case => {
            let branch = |branch: &[Term]| match branch {
                [when, then] => format!("WHEN {when} THEN {then}"),
                _ => format!("ELSE {}", branch[0]),
            };
            format!("CASE {} END", args.chunks(2).map(branch).join(" "))
        }
        Kind::Extract => format!("{}[{}]", args[0], args[1]),
        Kind::UpdateField(path) => format!("update_fields({}, {})", list(args), dotted(path)),
        Kind::Lambda(names) => {
            format!("lambdafunction({}, {}, false)", args[0], list(names.iter().map(|name| format!("lambda '{name}"))))
        }
        Kind::Alias(alias) => format!("{} AS {}#{}", args[0], alias.name, alias.id.0),
        Kind::MultiAlias(names) => format!("{} AS ({})", args[0], list(names)),
        Kind::SortOrder(direction) => {
            let order = if direction.descending { "DESC" } else { "ASC" };
            format!("{} {order} NULLS {}", args[0], if direction.nulls_first { "FIRST" } else { "LAST" })
        }
        Kind::Window(window) => window_text(window, args),
        Kind::Subquery(SubqueryKind::In, _) => format!("{} IN (list [])", list(args)),
        Kind::Subquery(SubqueryKind::Exists, _) => "exists []".to_owned(),
        Kind::Subquery(..) => "scalar-subquery []".to_owned(),
        Kind::Table(_) => format!("table-argument [{}]", list(args)),
        Kind::Grouping(kind) => format!("{}({})", ["rollup", "cube", "groupingsets"][*kind as usize], list(args)),
        Kind::GroupingSet => format!("({})", list(args)),
        Kind::Pipe { is_aggregate, clause } => format!("pipeexpression({}, {is_aggregate}, {clause})", args[0]),
    }
}

fn call_text(call: &FunctionCall, args: &[Term]) -> String {
    if !call.is_operator {
        let distinct = if call.distinct { "distinct " } else { "" };
        return format!("'{}({distinct}{})", dotted(&call.name), list(args));
    }
    match (&*call.name[0], args) {
        ("not", [input]) => format!("NOT {input}"),
        ("+", [input]) => format!("positive({input})"),
        (symbol @ ("-" | "~"), [input]) => format!("{symbol}{input}"),
        ("in", [value, candidates @ ..]) => format!("{value} IN ({})", candidates.iter().join(",")),
        ("like", [value, pattern]) => format!("{value} LIKE {pattern}"),
        (name @ ("and" | "or"), [first, rest @ ..]) => {
            let rest = rest.iter().map(|term| format!(" {} {term})", name.to_uppercase())).join("");
            format!("{}{first}{rest}", "(".repeat(args.len() - 1))
        }
        (name, [left, right]) if name == "div" || !name.starts_with(char::is_alphabetic) => {
            format!("({left} {name} {right})")
        }
        (name @ ("between" | "extract"), _) => format!("'{name}({})", list(args)),
        (name, _) => format!("{name}({})", list(args)),
    }
}

fn window_text(window: &Window, args: &[Term]) -> String {
    let bound = |bound: &Bound| match bound {
        Bound::UnboundedPreceding => "unboundedpreceding$()".to_owned(),
        Bound::CurrentRow => "currentrow$()".to_owned(),
        Bound::Offset(offset) => offset.to_string(),
        Bound::UnboundedFollowing => "unboundedfollowing$()".to_owned(),
    };
    let frame = window.frame.as_ref().map_or("unspecifiedframe$()".to_owned(), |frame| {
        let kind = if frame.by_range { "RangeFrame" } else { "RowFrame" };
        format!("specifiedwindowframe({kind}, {}, {})", bound(&frame.start), bound(&frame.end))
    });
    format!("{} windowspecdefinition({})", args[0], list(args[1..].iter().map(Term::to_string).chain([frame])))
}

fn select_list(items: &[Term]) -> String {
    list(items.iter().map(|item| match item.kind() {
        Kind::Attribute { .. } | Kind::Star(_) | Kind::Regex { .. } | Kind::Alias(_) | Kind::MultiAlias(_) => {
            item.to_string()
        }
        Kind::Resolved(expr) if expr.as_column().is_some() => item.to_string(),
        _ => format!("unresolvedalias({item})"),
    }))
}

fn step_text(step: &Step) -> String {
    match step {
        Step::OneRow => "OneRowRelation".to_owned(),
        Step::Table { name, options } => {
            format!("UnresolvedRelation [{}], [{}], false", list(name), list(options.keys()))
        }
        Step::Read(request) => {
            format!(
                "UnresolvedDataSource format: {}, isStreaming: false, paths: {} provided",
                request.format,
                request.paths.len()
            )
        }
        Step::Resolved(plan) => plan.0.label(),
        Step::Values { names, rows } => {
            format!(
                "UnresolvedInlineTable [{}], [{}]",
                list(names),
                list(rows.iter().map(|row| format!("[{}]", list(row))))
            )
        }
        Step::TableFunction { name, args } => {
            format!("UnresolvedTableValuedFunction [{}], [{}]", list(name), list(args))
        }
        Step::Project(items) => format!("Project [{}]", select_list(items)),
        Step::Filter(condition) => format!("Filter {condition}"),
        Step::Aggregate { grouping, list: items } if grouping.is_empty() => {
            format!("Aggregate [{}]", select_list(items))
        }
        Step::Aggregate { grouping, list: items } => {
            format!("Aggregate [{}], [{}]", list(grouping), select_list(items))
        }
        Step::Having(condition) => format!("UnresolvedHaving {condition}"),
        Step::Qualify(condition) => format!("UnresolvedQualify {condition}"),
        Step::Sort { keys, global } => format!("Sort [{}], {global}", list(keys)),
        Step::Deduplicate(names) => format!("Deduplicate [{}]", list(names.iter().flatten())),
        Step::GlobalLimit(rows) => format!("GlobalLimit {rows}"),
        Step::LocalLimit(rows) => format!("LocalLimit {rows}"),
        Step::Offset(rows) => format!("Offset {rows}"),
        Step::Tail(rows) => format!("Tail {rows}"),
        Step::Join { join_type, criteria } => match criteria {
            JoinCriteria::None => format!("Join {join_type:?}"),
            JoinCriteria::On(condition) => format!("Join {join_type:?}, {condition}"),
            JoinCriteria::Using(names) => format!("Join UsingJoin({join_type:?}, [{}])", list(names)),
            JoinCriteria::Natural => format!("Join NaturalJoin({join_type:?})"),
        },
        Step::LateralJoin { join_type, condition } => {
            format!(
                "LateralJoin {}",
                list([format!("{join_type:?}")].into_iter().chain(condition.iter().map(Term::to_string)))
            )
        }
        Step::Union { by_name, allow_missing } => format!("Union {by_name}, {allow_missing}"),
        Step::Intersect { all } => format!("Intersect {}{all}", if *all { "All " } else { "" }),
        Step::Except { all } => format!("Except {}{all}", if *all { "All " } else { "" }),
        Step::Alias(name) => format!("SubqueryAlias {}", dotted(name)),
        Step::ColumnAliases(names) | Step::ToDf(names) => format!("UnresolvedSubqueryColumnAliases [{}]", list(names)),
        Step::With { ctes, .. } => format!("CTE [{}]", list(ctes.iter().map(|cte| &cte.name))),
        Step::Generate(view) => {
            let names = list(view.names.iter().map(|name| format!("'{name}")));
            format!("Generate {}, {}, {}, [{names}]", view.generator, view.outer, list(&view.qualifier))
        }
        Step::Pivot(pivot) => {
            format!("Pivot {}, [{}], [{}]", pivot.column, list(&pivot.values), list(&pivot.aggregates))
        }
        Step::Unpivot(unpivot) => {
            format!("Unpivot [{}], {}, [{}]", list(step.terms()), unpivot.variable_name, list(&unpivot.value_names))
        }
        Step::Hint { name, args } => format!("UnresolvedHint {name}, [{}]", list(args)),
        Step::Sample(sample) => {
            format!("Sample {:?}, {:?}, {}, {}", sample.lower, sample.upper, sample.with_replacement, list(sample.seed))
        }
        Step::Repartition { count, shuffle } => format!("Repartition {count}, {shuffle}"),
        Step::RepartitionById { id, count } => format!(
            "RepartitionByExpression [direct_shuffle_partition_id({})], {count}",
            list(std::slice::from_ref(id))
        ),
        Step::RepartitionBy { keys, count: None } => format!("RepartitionByExpression [{}]", list(keys)),
        Step::RepartitionBy { keys, count: Some(count) } => {
            format!("RepartitionByExpression [{}], {count}", list(keys))
        }
        Step::PipeBoundary => "PipeOperator".to_owned(),
        Step::WithColumns(items) => format!("Project [unresolvedstarwithcolumns({})]", list(items)),
        Step::Rename(pairs) => {
            format!(
                "Project [unresolvedstarwithcolumnsrenames({})]",
                list(pairs.iter().flat_map(|(old, new)| [old, new]))
            )
        }
        Step::Drop { columns, names } => {
            format!(
                "DataFrameDropColumns [{}]",
                list(columns.iter().map(Term::to_string).chain(names.iter().map(Ident::to_string)))
            )
        }
        Step::ToSchema(fields) => format!("ToSchema [{}]", list(fields.iter().map(|field| &field.name))),
        other => format!("{other:?}"),
    }
}

/// Whether Spark would show the node as resolved straight from the parser.
fn is_resolved(query: &Query) -> bool {
    let own = match query.step() {
        Step::OneRow | Step::Resolved(_) | Step::Alias(_) | Step::Distinct | Step::Repartition { .. } => true,
        Step::GlobalLimit(rows) | Step::LocalLimit(rows) | Step::Offset(rows) => rows.as_literal().is_some(),
        Step::Project(items) => {
            items.iter().all(|item| matches!(item.parts(), (Kind::Alias(_), [value]) if value.as_literal().is_some()))
        }
        _ => false,
    };
    own && deep(|| query.inputs().iter().all(is_resolved))
}

impl Tree for Query {
    fn label(&self) -> String {
        let is_marked = !is_resolved(self) && !matches!(self.step(), Step::With { .. });
        format!("{}{}", if is_marked { "'" } else { "" }, step_text(self.step()))
    }

    fn children(&self) -> Vec<&Self> {
        self.inputs().iter().collect()
    }

    fn inner_trees(&self) -> Vec<&Self> {
        self.nested()
    }
}
