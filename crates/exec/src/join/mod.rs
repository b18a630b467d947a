//! Hash and nested loop joins. One side is built into a table that every task shares, and the other streams past it.

mod build;
mod index;
mod key_set;
mod partitioned;
mod probe;

use std::sync::{Arc, OnceLock};

use firesteel_plan::logical::JoinType;
use firesteel_plan::physical::JoinExec;
use firesteel_plan::sources::KeyFilter;
use firesteel_plan::{Column, Error, Expr, Result};

use self::build::{BuildLayout, Built, Matches};
use self::partitioned::Partitioned;
use self::probe::Probe;
use crate::keys::comparison_keys;
use crate::node::{Node, Once};
use crate::spool::Spool;
use crate::tasks;

type Filter = Arc<dyn KeyFilter>;

/// Where a join publishes a runtime filter for scans to find.
pub type FilterSlot = Arc<OnceLock<Filter>>;

/// Which rows of one side are emitted on their own, once it is known whether they match.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Alone {
    None,
    Unmatched,
    Matched,
    /// All, with the existence column.
    Marked,
}

/// Where a column of the result, or of the condition's input, comes from.
#[derive(Clone, Copy)]
enum Origin {
    Probe(usize),
    Build(usize),
    Mark,
}

/// A join type in terms of the built and the probing side.
struct Shape {
    emits_pairs: bool,
    probe_alone: Alone,
    build_alone: Alone,
    /// A second match for a left row is an error.
    is_single: bool,
    null_aware: bool,
    null_safe: Vec<bool>,
    /// The columns of the built side that the result or the condition needs.
    build_columns: Vec<Column>,
    output: Vec<(Column, Origin)>,
    condition: Option<(Expr, Vec<(Column, Origin)>)>,
}

impl Shape {
    fn new(join: &JoinExec, build: &[Column], probe: &[Column], output: &[Column]) -> Result<Self> {
        let (emits_pairs, left_alone, right_alone) = match join.join_type {
            JoinType::Inner | JoinType::Cross => (true, Alone::None, Alone::None),
            JoinType::LeftOuter | JoinType::LeftSingle => (true, Alone::Unmatched, Alone::None),
            JoinType::RightOuter => (true, Alone::None, Alone::Unmatched),
            JoinType::FullOuter => (true, Alone::Unmatched, Alone::Unmatched),
            JoinType::LeftSemi => (false, Alone::Matched, Alone::None),
            JoinType::LeftAnti => (false, Alone::Unmatched, Alone::None),
            JoinType::Existence(_) => (false, Alone::Marked, Alone::None),
        };
        let (build_alone, probe_alone) =
            if join.build_left { (left_alone, right_alone) } else { (right_alone, left_alone) };
        let mut build_columns: Vec<Column> = Vec::new();
        let mut locate = |column: &Column| {
            let origin = if let Some(position) = probe.iter().position(|probed| probed == column) {
                Origin::Probe(position)
            } else if let Some(built) = build.iter().find(|built| *built == column) {
                Origin::Build(build_columns.iter().position(|kept| kept == built).unwrap_or_else(|| {
                    build_columns.push(built.clone());
                    build_columns.len() - 1
                }))
            } else if matches!(&join.join_type, JoinType::Existence(mark) if mark == column) {
                Origin::Mark
            } else {
                return Err(Error::internal(format!("neither side of a join has {column}")));
            };
            Ok((column.clone(), origin))
        };
        let output = output.iter().map(&mut locate).collect::<Result<_>>()?;
        let condition = match &join.condition {
            Some(condition) => {
                Some((condition.clone(), condition.columns().into_iter().map(locate).collect::<Result<_>>()?))
            }
            None => None,
        };
        Ok(Self {
            emits_pairs,
            probe_alone,
            build_alone,
            is_single: join.join_type == JoinType::LeftSingle,
            null_aware: join.null_aware,
            null_safe: join.keys.iter().map(|key| key.null_safe).collect(),
            build_columns,
            output,
            condition,
        })
    }

    fn tracks_build_rows(&self) -> bool {
        self.build_alone != Alone::None
    }
}

/// `filters` has a slot for each of the join's runtime filters.
pub fn join([left, right]: [Node; 2], join: &JoinExec, filters: Vec<FilterSlot>, output: &[Column]) -> Result<Node> {
    let context = left.context.clone();
    let left_keys = comparison_keys(&context, join.keys.iter().map(|key| &key.left));
    let right_keys = comparison_keys(&context, join.keys.iter().map(|key| &key.right));
    // A scan tests stored values, which is only right where those are the comparison keys and NULL never matches.
    let is_plain = |key: usize| left_keys[key] == join.keys[key].left && !join.keys[key].null_safe;
    let filters: Vec<_> =
        join.runtime_filters.iter().map(|(_, key)| *key).zip(filters).filter(|(key, _)| is_plain(*key)).collect();
    let ((build, build_keys), (probe, probe_keys)) = match join.build_left {
        true => ((left, left_keys), (right, right_keys)),
        false => ((right, right_keys), (left, left_keys)),
    };
    let shape = Arc::new(Shape::new(join, &build.output, &probe.output, output)?);
    let (layout, build) = BuildLayout::new(build, build_keys, &shape);
    let (partitions, can_partition) = (probe.partitions, !join.keys.is_empty() && !join.null_aware);
    let table = Once::new(move || {
        let rows: Spool = tasks::store(&build)?.into_iter().collect();
        drop(build);
        if can_partition && rows.table_bytes() > layout.context.memory.largest_table() {
            return Ok(Table::Partitioned(Partitioned::new(layout, rows, partitions)?.into()));
        }
        let matches = layout.matches(&rows, partitions);
        let (built, published) = layout.build(rows, &filters.iter().map(|(key, _)| *key).collect::<Vec<_>>())?;
        filters.iter().zip(published).for_each(|((_, slot), filter)| _ = slot.set(filter));
        Ok(Table::Whole(built, matches))
    });
    let prober = Arc::new(Probe { shape, keys: probe_keys });
    Ok(probe.then(output, move |input, partition| match table.get()? {
        Table::Whole(built, matches) => {
            prober.run(built.clone(), matches.clone(), input, partition, || input.open(partition))
        }
        Table::Partitioned(buckets) => buckets.clone().probe(prober.clone(), input, partition),
    }))
}

enum Table {
    Whole(Arc<Built>, Arc<Matches>),
    Partitioned(Arc<Partitioned>),
}
