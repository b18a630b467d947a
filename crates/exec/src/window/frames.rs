//! The rows in each row's frame.

use std::cmp::Ordering;
use std::ops::Range;

use arrow::array::{ArrayRef, make_comparator};
use arrow::compute::SortOptions;
use firesteel_plan::expr::{Bound, Direction, WindowSpec};
use firesteel_plan::{Error, Expr, Result, SortKey};

use super::Runs;
use crate::context::Context;

/// One end of a frame.
#[derive(Clone)]
pub enum Edge {
    PartitionStart,
    PartitionEnd,
    /// The edge of the row this far from the current one.
    Rows(i64),
    Peers,
    /// Where the order key passes the row's bound. Both are positions among the window's evaluated expressions.
    Value {
        key: usize,
        bound: usize,
        direction: Direction,
    },
}

impl Edge {
    /// `place` adds an expression to those that the window evaluates.
    pub fn new(
        bound: &Bound,
        spec: &WindowSpec,
        order: &[SortKey],
        context: &Context,
        place: &mut dyn FnMut(&Expr) -> usize,
    ) -> Result<Self> {
        let (library, settings) = (&context.library, &spec.settings);
        Ok(match (bound, order) {
            (Bound::UnboundedPreceding, _) => Self::PartitionStart,
            (Bound::UnboundedFollowing, _) => Self::PartitionEnd,
            (Bound::CurrentRow, _) if spec.frame.by_range => Self::Peers,
            (Bound::CurrentRow, _) => Self::Rows(0),
            (Bound::Offset(offset), _) if !spec.frame.by_range => {
                Self::Rows(library.evaluate(offset, context.task(0))?.as_i64().unwrap_or(0))
            }
            (Bound::Offset(offset), [SortKey { expr: key, direction }]) => {
                let operator = if direction.descending { "-" } else { "+" };
                let bound = library.call(operator, vec![key.clone(), offset.clone()], settings)?;
                let common = library.common_type(&[key.data_type(), bound.data_type()], settings);
                let common = common.unwrap_or_else(|| key.data_type().clone());
                let mut place =
                    |expr| library.coerce(expr, &common, settings).map(|expr| place(&library.comparison_key(&expr)));
                Self::Value { key: place(key.clone())?, bound: place(bound)?, direction: *direction }
            }
            (Bound::Offset(_), _) => return Err(Error::internal("a RANGE offset needs exactly one order key")),
        })
    }

    /// For each row, the first row of its frame, or the row after its last if `is_end`.
    fn positions(&self, is_end: bool, runs: &Runs, arrays: &[ArrayRef]) -> Result<Vec<u32>> {
        let mut positions = Vec::with_capacity(runs.rows());
        let partitions = runs.partitions.windows(2).map(|run| run[0]..run[1]);
        match self {
            Self::PartitionStart => partitions.for_each(|rows| positions.resize(rows.end as usize, rows.start)),
            Self::PartitionEnd => partitions.for_each(|rows| positions.resize(rows.end as usize, rows.end)),
            Self::Peers => {
                runs.peers.windows(2).for_each(|run| positions.resize(run[1] as usize, run[usize::from(is_end)]))
            }
            Self::Rows(offset) => {
                for rows in partitions {
                    let moved = |row: u32| i64::from(row).saturating_add(*offset).saturating_add(is_end.into());
                    positions
                        .extend(rows.clone().map(|row| moved(row).clamp(rows.start.into(), rows.end.into()) as u32));
                }
            }
            Self::Value { key, bound, direction } => {
                let options = SortOptions { descending: direction.descending, nulls_first: direction.nulls_first };
                let compare = make_comparator(&arrays[*key], &arrays[*bound], options)?;
                let passed = if is_end { Ordering::Greater } else { Ordering::Equal };
                for rows in partitions {
                    let mut at = rows.start;
                    for row in rows.clone() {
                        while at < rows.end && compare(at as usize, row as usize) < passed {
                            at += 1;
                        }
                        positions.push(at);
                    }
                }
            }
        }
        Ok(positions)
    }
}

pub fn frames([start, end]: &[Edge; 2], runs: &Runs, arrays: &[ArrayRef]) -> Result<Vec<Range<u32>>> {
    let (starts, ends) = (start.positions(false, runs, arrays)?, end.positions(true, runs, arrays)?);
    Ok(starts.into_iter().zip(ends).map(|(start, end)| start..end.max(start)).collect())
}
