//! Recursive CTEs.

use firesteel_plan::logical::{CteId, UnionLoop};
use firesteel_plan::{Column, Node, Plan, Result, deep, fail};
use firesteel_syntax::tree::Cte;
use firesteel_syntax::{Ident, Query, Step};
use itertools::Itertools;

use super::cte::CteState;
use crate::Analyzer;
use crate::checks::drives_join;
use crate::resolved::Resolved;

const DEFAULT_MAX_ROUNDS: i64 = 100;
const DEFAULT_MAX_ROWS: i64 = 1_000_000;

/// A CTE that may refer to itself, in the second input of the UNION at its top.
pub(super) struct Recursion {
    union: Query,
    is_distinct: bool,
    names: Option<Vec<Ident>>,
    max_level: Option<i64>,
    /// Known once the first input has been analyzed.
    columns: Option<Vec<Column>>,
    is_used: bool,
}

impl Recursion {
    pub fn new(cte: &Cte) -> Self {
        let (mut union, mut is_distinct, mut names) = (&cte.query, false, None);
        while let (step, [input]) = union.parts() {
            match step {
                Step::Distinct => is_distinct = true,
                Step::ColumnAliases(aliases) => names = names.or(Some(aliases.clone())),
                Step::Alias(_) | Step::With { .. } => {}
                _ => break,
            }
            union = input;
        }
        Self { union: union.clone(), is_distinct, names, max_level: cte.max_level, columns: None, is_used: false }
    }

    pub fn reference(&mut self, id: CteId) -> Result<Resolved> {
        let Some(columns) = &self.columns else {
            fail!(
                Analysis,
                "INVALID_RECURSIVE_CTE",
                "A recursive CTE must be a UNION ALL that refers to itself only in its second input."
            );
        };
        if self.is_distinct {
            fail!(Analysis, "UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE", "A recursive CTE needs UNION ALL, not UNION.");
        }
        self.is_used = true;
        let output = columns.iter().map(Column::with_fresh_id).collect();
        Ok(Resolved::leaf(Plan::leaf(Node::UnionLoopRef { id, output })))
    }
}

impl Analyzer<'_> {
    fn recursion_at(&mut self, union: &Query) -> Option<(CteId, &mut Recursion)> {
        self.context.ctes.iter_mut().rev().find_map(|cte| match &mut cte.state {
            CteState::Recursing(recursion) if recursion.union.is(union) => Some((cte.id, recursion)),
            _ => None,
        })
    }

    /// Lets the rest of `union` refer to the CTE that it defines, if it is the top of a recursive one.
    pub(super) fn note_anchor(&mut self, union: &Query, anchor: &Resolved) {
        let (Step::Union { .. }, [_, _]) = union.parts() else { return };
        let Some((_, recursion)) = self.recursion_at(union) else { return };
        let mut columns = anchor.plan.output().iter().map(|column| column.with_nullable(true)).collect_vec();
        for (column, name) in columns.iter_mut().zip(recursion.names.iter().flatten()) {
            column.field.name = name.clone();
        }
        recursion.columns = Some(columns);
    }

    /// The loop that `union` stands for, if it refers to itself.
    pub(super) fn union_loop(&mut self, union: &Query, inputs: &[Resolved]) -> Result<Option<Plan>> {
        let (Some((id, Recursion { is_used: true, max_level, .. })), [anchor, step]) =
            (self.recursion_at(union), inputs)
        else {
            return Ok(None);
        };
        let max_level = *max_level;
        check_placement(&step.plan, id, true)?;
        let types = anchor.plan.output().iter().map(|column| column.data_type.clone()).collect_vec();
        let common = self.common_types("UNION", inputs)?;
        if let Some((own, common)) = types.iter().zip(&common).find(|(own, common)| !own.is_same(common)) {
            fail!(
                Spark,
                "CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE",
                "A recursive CTE's column starts as {left}, so it cannot become {right}.",
                left = own.quoted(),
                right = common.quoted()
            );
        }
        let plans = vec![self.coerce_output(&anchor.plan, &common)?, self.coerce_output(&step.plan, &common)?];
        let output = Plan::new(Node::Union, plans.clone()).output().iter().map(Column::with_fresh_id).collect();
        let limit = |key: &str, default: i64| self.settings().number(key).unwrap_or(default);
        let max_rounds = max_level.unwrap_or_else(|| limit("spark.sql.cteRecursionLevelLimit", DEFAULT_MAX_ROUNDS));
        let max_rows = limit("spark.sql.cteRecursionRowLimit", DEFAULT_MAX_ROWS);
        let (max_rounds, max_rows) = (u64::try_from(max_rounds).ok(), u64::try_from(max_rows).ok());
        Ok(Some(Plan::new(Node::UnionLoop(UnionLoop { id, output, max_rounds, max_rows, limit: None }), plans)))
    }
}

/// Each round sees only the rows of the round before, so no operator that needs all rows may lie above them.
fn check_placement(plan: &Plan, id: CteId, is_allowed: bool) -> Result<()> {
    if !is_allowed && matches!(plan.node(), Node::UnionLoopRef { id: own, .. } if *own == id) {
        fail!(
            Analysis,
            "INVALID_RECURSIVE_REFERENCE.PLACE",
            "A recursive reference cannot be aggregated, sorted, windowed or on the padded side of a join."
        );
    }
    let allows = |input: usize| match plan.node() {
        Node::Aggregate { .. } | Node::Window(_) | Node::Sort { .. } => false,
        Node::Join(join) => drives_join(&join.join_type, input),
        _ => true,
    };
    deep(|| {
        plan.subqueries().into_iter().try_for_each(|subquery| check_placement(subquery, id, is_allowed))?;
        plan.inputs()
            .iter()
            .enumerate()
            .try_for_each(|(at, input)| check_placement(input, id, is_allowed && allows(at)))
    })
}

pub fn without_row_limit(plan: &Plan) -> Plan {
    plan.rewrite_up(&mut |plan| {
        let Node::UnionLoop(union) = plan.node() else { return None };
        Some(Plan::new(Node::UnionLoop(UnionLoop { max_rows: None, ..union.clone() }), plan.inputs().to_vec()))
    })
}
