//! GROUP BY: what its terms refer to.

use std::sync::Arc;

use firesteel_plan::expr::{Features, SubqueryKind};
use firesteel_plan::{DataType, Expr, Named, Result, fail};
use firesteel_syntax::{Kind, Term};

use super::grouping_sets::GroupingSets;
use super::project::SelectList;
use crate::Analyzer;
use crate::checks::{aggregates_in, check_row_wise, misplaced_generator, unsupported_subquery};
use crate::equivalence::equivalent;
use crate::resolved::Resolved;
use crate::scope::Scope;
use crate::terms::{builtin_name, check_no_grouping, is_star};

impl Analyzer<'_> {
    pub(super) fn aggregate(&mut self, grouping: &[Term], terms: &[Term], input: &Resolved) -> Result<Resolved> {
        let mut scope = Scope::over(input);
        let input = &self.with_time_windows(grouping, input, &scope)?;
        scope.names = input.names.clone();
        if let Some([grouping, terms]) = input_positions([grouping, terms], input)? {
            return self.aggregate(&grouping, &terms, input);
        }
        let list = self.select_list(terms, &scope)?;
        if self.settings().flag("spark.sql.groupByAliases", true) {
            let aliases = Arc::make_mut(&mut scope.aliases);
            aliases.is_for_grouping = true;
            list.items.iter().filter(|item| item.is_alias()).for_each(|item| aliases.add(item));
        }
        let has_position = grouping.iter().flat_map(Term::walk).any(|term| self.group_position(term).is_some());
        if has_position && terms.iter().any(is_star) {
            fail!(Analysis, "STAR_GROUP_BY_POS", "GROUP BY cannot use positions in a select list that has a `*`.");
        }
        let (keys, sets) = if self.is_all(grouping, &scope) {
            (group_by_all(&list)?, None)
        } else if grouping.iter().any(|term| matches!(term.kind(), Kind::Grouping(_))) {
            let GroupingSets { keys, sets } = self.grouping_sets(grouping, &list, &scope)?;
            (keys, Some(sets))
        } else {
            (self.group_keys(grouping, &list, &scope)?, None)
        };
        keys.iter().try_for_each(|key| check_key(key, &list))?;
        let is_scalar_subquery = |term: &Term| matches!(term.kind(), Kind::Subquery(SubqueryKind::Scalar, _));
        if terms.iter().chain(grouping).flat_map(Term::walk).any(is_scalar_subquery) {
            check_scalar_subqueries(&keys, &list)?;
        }
        self.finish_aggregation(keys, sets, list, &scope, input)
    }

    /// Grouping by `window(...)` lets the other clauses name its result, as in `window.start`.
    fn with_time_windows(&mut self, grouping: &[Term], input: &Resolved, scope: &Scope) -> Result<Resolved> {
        let is_window = |term: &&Term| {
            let name = term.as_call().and_then(|(call, ..)| builtin_name(&call.name));
            name.is_some_and(|name| name == "window" || name == "session_window")
        };
        let Some(term) = grouping.iter().flat_map(Term::walk).find(is_window) else { return Ok(input.clone()) };
        let window = self.term(term, scope)?;
        Ok(match window.as_column() {
            Some(column) if input.names.called(&column.name, self.settings()).is_empty() => input.naming(column),
            _ => input.clone(),
        })
    }

    /// Whether `terms` is the keyword ALL, which any column or alias of that name overrides.
    pub(super) fn is_all(&self, terms: &[Term], scope: &Scope) -> bool {
        let [term] = terms else { return false };
        let Kind::Attribute { name, plan_id: None, .. } = term.kind() else { return false };
        matches!(&name[..], [word] if word.eq_ignore_ascii_case("all"))
            && matches!(self.column(name, scope, &Ok), Ok(None))
            && scope.aliases.called(&name[0], self.settings()).is_empty()
    }

    fn group_position(&self, term: &Term) -> Option<i32> {
        let Kind::Ordinal(position) = term.kind() else { return None };
        self.settings().flag("spark.sql.groupByOrdinal", true).then_some(*position)
    }

    pub(super) fn group_keys(&mut self, terms: &[Term], list: &SelectList, scope: &Scope) -> Result<Vec<Expr>> {
        let mut keys = Vec::new();
        for term in terms {
            match self.group_position(term) {
                Some(position) => keys.push(key_at(position, &list.items).map_err(|error| error.at(term.span()))?),
                None => keys.extend(self.terms(std::slice::from_ref(term), scope)?),
            }
        }
        Ok(keys)
    }
}

/// A position in the select list itself, which only `|> AGGREGATE` puts there, counts the columns of the input.
fn input_positions([grouping, list]: [&[Term]; 2], input: &Resolved) -> Result<Option<[Vec<Term>; 2]>> {
    if !list.iter().any(|term| matches!(term.kind(), Kind::Ordinal(_))) {
        return Ok(None);
    }
    let columns = input.list();
    let resolved = |terms: &[Term]| {
        let resolve = |term: &Term| match term.kind() {
            Kind::Ordinal(position) => key_at(*position, &columns).map(Term::from),
            _ => Ok(term.clone()),
        };
        terms.iter().map(resolve).collect::<Result<Vec<_>>>()
    };
    Ok(Some([resolved(grouping)?, resolved(list)?]))
}

fn key_at(position: i32, items: &[Named]) -> Result<Expr> {
    let Some(item) = usize::try_from(position).ok().and_then(|position| items.get(position.checked_sub(1)?)) else {
        fail!(
            Analysis,
            "GROUP_BY_POS_OUT_OF_RANGE",
            "GROUP BY {index} is not a position in a select list of {size} items.",
            index = position,
            size = items.len()
        );
    };
    if item.expr.has(Features::AGGREGATE) {
        fail!(
            Analysis,
            "GROUP_BY_POS_AGGREGATE",
            "GROUP BY {index} refers to {aggExpr}, which aggregates.",
            index = position,
            aggExpr = item.expr.quoted()
        );
    }
    Ok(item.expr.clone())
}

/// Every item that does not aggregate.
fn group_by_all(list: &SelectList) -> Result<Vec<Expr>> {
    let generated = list.generated();
    let items = list.items.iter().filter(|item| !generated.contains(&item.column.id));
    let exprs = items.map(|item| &item.expr);
    let keys: Vec<Expr> = exprs.clone().filter(|expr| expr.find(&Expr::is_aggregate).is_none()).cloned().collect();
    let has_bare_column = |expr: &Expr| {
        let rest = expr.replace(&mut |part| part.is_aggregate().then(|| Expr::null(part.data_type().clone())));
        !rest.reads_only(&list.lateral)
    };
    if keys.is_empty() && exprs.clone().any(has_bare_column) {
        fail!(Analysis, "UNRESOLVED_ALL_IN_GROUP_BY", "GROUP BY ALL cannot tell what to group by here; list the keys.");
    }
    Ok(keys)
}

fn check_key(key: &Expr, list: &SelectList) -> Result<()> {
    if list.uses_lateral(key) {
        fail!(
            Analysis,
            "UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_GROUP_BY",
            "GROUP BY cannot refer to an item that uses an alias from the same select list."
        );
    }
    check_no_grouping(key)?;
    if !aggregates_in(key).is_empty() {
        fail!(
            Analysis,
            "GROUP_BY_AGGREGATE",
            "Rows cannot be grouped by {sqlExpr}, which aggregates.",
            sqlExpr = key.quoted()
        );
    }
    if key.data_type().any(&|part| matches!(part, DataType::Variant | DataType::Geometry(_) | DataType::Geography(_))) {
        fail!(
            Analysis,
            "GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE",
            "Rows cannot be grouped by {sqlExpr}, since values of {dataType} cannot be compared.",
            sqlExpr = key.quoted(),
            dataType = key.data_type().quoted()
        );
    }
    let generated = list.generated();
    if key.columns().iter().any(|column| generated.contains(&column.id)) {
        return Err(misplaced_generator("Aggregate"));
    }
    check_row_wise("Aggregate", key)
}

/// Spark wants a correlated scalar subquery outside aggregate calls to be both selected and grouped by.
fn check_scalar_subqueries(keys: &[Expr], list: &SelectList) -> Result<()> {
    let is_correlated = |expr: &Expr| {
        expr.as_subquery().is_some_and(|(it, ..)| it.kind == SubqueryKind::Scalar && !it.params.is_empty())
    };
    let selects = |key: &Expr| list.items.iter().any(|item| item.expr.find(&|part| equivalent(part, key)).is_some());
    if keys.iter().any(|key| is_correlated(key) && !selects(key)) {
        let problem = "a correlated subquery in GROUP BY must also be selected";
        return Err(unsupported_subquery("MUST_AGGREGATE_CORRELATED_SCALAR_SUBQUERY", problem));
    }
    let is_settled = |part: &Expr| part.is_aggregate() || keys.iter().any(|key| equivalent(key, part));
    for item in list.items.iter().filter(|_| list.is_plain()) {
        let mut unsettled = None;
        item.expr.visit(&mut |part| {
            let enters = part.has(Features::SUBQUERY) && !is_settled(part);
            unsettled = unsettled.or((enters && is_correlated(part)).then_some(part));
            enters
        });
        if let Some(subquery) = unsettled {
            fail!(
                Analysis,
                "SCALAR_SUBQUERY_IS_IN_GROUP_BY_OR_AGGREGATE_FUNCTION",
                "The correlated subquery {sqlExpr} is neither grouped by nor aggregated.",
                sqlExpr = subquery.quoted()
            );
        }
    }
    Ok(())
}
