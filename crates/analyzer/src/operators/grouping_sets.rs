//! ROLLUP, CUBE and GROUPING SETS, which repeat each row once for each set of keys.

use firesteel_plan::logical::Expand;
use firesteel_plan::{Column, DataType, Expr, Field, Named, Node, Plan, Result, deep, fail};
use firesteel_syntax::tree::Grouping;
use firesteel_syntax::{Kind, Term};
use itertools::Itertools;

use super::aggregation::Keys;
use super::project::SelectList;
use crate::Analyzer;
use crate::checks::quoted_list;
use crate::equivalence::equivalent;
use crate::scope::Scope;
use crate::terms::GROUPING;

const MAX_KEYS: usize = 64;
const MAX_SETS: usize = 1 << 16;

#[derive(Default)]
pub struct GroupingSets {
    /// Each once.
    pub keys: Vec<Expr>,
    /// Positions in `keys`.
    pub sets: Vec<Vec<usize>>,
}

impl GroupingSets {
    fn positions(&mut self, keys: Vec<Expr>) -> Vec<usize> {
        let position = |key: Expr| {
            self.keys.iter().position(|known| equivalent(known, &key)).unwrap_or_else(|| {
                self.keys.push(key);
                self.keys.len() - 1
            })
        };
        keys.into_iter().map(position).collect()
    }
}

#[derive(Clone)]
pub struct Expansion {
    /// Each key, computed beneath the `Expand`.
    operands: Vec<Named>,
    /// Each key above it, where it is NULL in the sets that lack it.
    columns: Vec<Column>,
    sets: Vec<Vec<usize>>,
    /// Has a bit set for each key that a row's set lacks, the first key's being the highest.
    id: Column,
    /// Tells equal sets apart, if there are any.
    position: Option<Column>,
}

impl Expansion {
    /// The column for `key`, under the name that `written` uses.
    pub fn column_of(&self, key: &Expr, written: &Expr) -> Expr {
        let Some(at) = self.operands.iter().position(|operand| operand.expr == *key) else { return key.clone() };
        let mut column = self.columns[at].clone();
        column.field.name = written.as_column().unwrap_or(&column).name.clone();
        column.expr()
    }

    pub fn grouping(&self) -> Vec<Expr> {
        self.added().filter(|_| !self.is_grand_total()).map(Column::expr).collect()
    }

    /// `GROUPING SETS (())` is no grouping at all, and gives a row even for no input.
    fn is_grand_total(&self) -> bool {
        self.operands.is_empty() && self.sets.len() == 1
    }

    fn added(&self) -> impl Iterator<Item = &Column> {
        self.columns.iter().chain([&self.id]).chain(&self.position)
    }

    /// The expanded rows, and the keys to group them by.
    pub fn build(&self, source: &Plan) -> (Plan, Vec<Expr>) {
        if self.is_grand_total() {
            return (source.clone(), Vec::new());
        }
        let passed = source.output();
        let projections = self.sets.iter().enumerate().map(|(position, set)| {
            let keys = self.operands.iter().enumerate().map(|(at, operand)| match set.contains(&at) {
                true => operand.column.expr(),
                false => Expr::null(operand.column.data_type.clone()),
            });
            let id = (0..self.operands.len()).fold(0i64, |id, at| id << 1 | i64::from(!set.contains(&at)));
            let position = self.position.iter().map(|_| Expr::of(position as i32));
            passed.iter().map(Column::expr).chain(keys).chain([Expr::of(id)]).chain(position).collect()
        });
        let expand =
            Expand { projections: projections.collect(), output: passed.iter().chain(self.added()).cloned().collect() };
        let operands = passed.iter().map(Named::from).chain(self.operands.iter().cloned()).collect();
        (source.project(operands).then(Node::Expand(expand)), self.grouping())
    }
}

impl Analyzer<'_> {
    /// Every combination of one set from each term. A plain key is a single set of itself.
    pub(super) fn grouping_sets(&mut self, terms: &[Term], list: &SelectList, scope: &Scope) -> Result<GroupingSets> {
        let mut all = GroupingSets { keys: Vec::new(), sets: vec![Vec::new()] };
        for term in terms {
            let sets = self.sets_of(term, &mut all, list, scope)?;
            check_size(all.sets.len().saturating_mul(sets.len()), MAX_SETS)?;
            all.sets = all.sets.iter().cartesian_product(&sets).map(|(a, b)| [&a[..], b].concat()).collect();
        }
        check_size(all.keys.len(), MAX_KEYS)?;
        Ok(all)
    }

    fn sets_of(
        &mut self,
        term: &Term,
        all: &mut GroupingSets,
        list: &SelectList,
        scope: &Scope,
    ) -> Result<Vec<Vec<usize>>> {
        let (kind, members) = match term.parts() {
            (Kind::Grouping(kind), members) => (*kind, members),
            (Kind::GroupingSet, keys) => return Ok(vec![all.positions(self.group_keys(keys, list, scope)?)]),
            _ => return Ok(vec![all.positions(self.group_keys(std::slice::from_ref(term), list, scope)?)]),
        };
        let mut units = Vec::new();
        for member in members {
            let sets = deep(|| self.sets_of(member, all, list, scope))?;
            // `GROUP BY a, b GROUPING SETS (...)` lists its keys first, but they form no set.
            let is_listed = kind == Grouping::Sets && !matches!(member.kind(), Kind::GroupingSet | Kind::Grouping(_));
            units.extend(sets.into_iter().filter(|_| !is_listed));
        }
        Ok(match kind {
            Grouping::Sets => units,
            Grouping::Rollup => (0..=units.len()).rev().map(|kept| units[..kept].concat()).collect(),
            Grouping::Cube => {
                check_size(2usize.saturating_pow(units.len() as u32), MAX_SETS)?;
                units.iter().rev().fold(vec![Vec::new()], |rest, unit| {
                    rest.iter().map(|set| [&unit[..], set].concat()).chain(rest.iter().cloned()).collect()
                })
            }
        })
    }

    pub(super) fn expansion(&self, keys: &[Expr], sets: Vec<Vec<usize>>) -> Result<Expansion> {
        let operands = keys.iter().map(|key| self.derived(key.clone())).collect_vec();
        let columns = operands.iter().enumerate().map(|(at, Named { column, .. })| {
            let nullable = column.nullable || !sets.iter().all(|set| set.contains(&at));
            Column::from(Field { nullable, ..column.field.clone() })
        });
        let has_repeats = !sets.iter().map(|set| set.iter().sorted().dedup().collect_vec()).all_unique();
        Ok(Expansion {
            columns: columns.collect(),
            operands,
            sets,
            id: Column::fresh("spark_grouping_id", DataType::Long, false),
            position: has_repeats.then(|| Column::fresh("_gen_grouping_pos", DataType::Int, false)),
        })
    }

    /// What a call of `grouping` or `grouping_id` computes.
    pub(super) fn grouping_value(&self, call: &Expr, keys: &Keys, expansion: &Expansion) -> Result<Expr> {
        let position_of = |arg: &Expr| {
            let as_expanded = expansion.columns.iter().position(|column| arg.as_column() == Some(column));
            as_expanded.or_else(|| keys.all.iter().position(|key| equivalent(key, arg)))
        };
        let positions = call.args().iter().map(position_of).collect_vec();
        if call.args_of(GROUPING.name()).is_none() {
            if !positions.is_empty() && !positions.into_iter().eq((0..keys.all.len()).map(Some)) {
                fail!(
                    Analysis,
                    "GROUPING_ID_COLUMN_MISMATCH",
                    "grouping_id({groupingIdColumn}) must list exactly the keys {groupByColumns}.",
                    groupingIdColumn = quoted_list(call.args()),
                    groupByColumns = quoted_list(&keys.all)
                );
            }
            return Ok(if expansion.is_grand_total() { Expr::of(0i64) } else { expansion.id.expr() });
        }
        let [Some(at)] = positions[..] else {
            fail!(
                Analysis,
                "GROUPING_COLUMN_MISMATCH",
                "grouping({grouping}) must name one of the keys {groupingColumns}.",
                grouping = quoted_list(call.args()),
                groupingColumns = quoted_list(&keys.all)
            );
        };
        let shifted = self.call("shiftright", [expansion.id.expr(), Expr::of((keys.all.len() - 1 - at) as i32)])?;
        Ok(self.cast(self.call("&", [shifted, Expr::of(1i64)])?, &DataType::Byte, None)?.with_nullable(false))
    }
}

fn check_size(size: usize, limit: usize) -> Result<()> {
    if size > limit {
        fail!(
            Analysis,
            "GROUPING_SIZE_LIMIT_EXCEEDED",
            "There are too many grouping sets or keys: the limit is {maxSize}.",
            maxSize = limit
        );
    }
    Ok(())
}
