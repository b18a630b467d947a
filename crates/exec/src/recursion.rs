//! The loop of a recursive CTE.

use firesteel_plan::logical::UnionLoop;
use firesteel_plan::{Batch, PhysicalPlan, Result, fail};

use crate::lower::Lowering;
use crate::node::{self, Node};
use crate::tasks;

/// Gives each round's rows before it computes the next, so that a LIMIT above ends an endless recursion.
pub fn union_loop(lowering: &Lowering, spec: UnionLoop, anchor: Node, step: PhysicalPlan) -> Node {
    let lowering = lowering.clone();
    Node::new(&anchor.context.clone(), &spec.output.clone(), 1, move |_| {
        let (lowering, spec, anchor, step) = (lowering.clone(), spec.clone(), anchor.clone(), step.clone());
        let (mut previous, mut rounds, mut rows) = (None::<Batch>, 0, 0);
        let batch_rows = anchor.context.batch_rows;
        let results = node::stream(move || {
            if spec.limit.is_some_and(|limit| rows >= limit) {
                return Ok(None);
            }
            let batch = match previous.take() {
                None => tasks::collect(&anchor)?,
                Some(previous) => tasks::collect(&lowering.in_round(spec.id, previous).lower(&step)?)?,
            };
            if batch.rows == 0 {
                return Ok(None);
            }
            (rounds, rows) = (rounds + 1, rows + batch.rows as u64);
            check_limits(&spec, rounds, rows)?;
            Ok(Some(previous.insert(batch).clone()))
        });
        Ok(node::chain(results, move |batch| Ok(node::stream_of(batch?.chunks(batch_rows)))))
    })
}

fn check_limits(spec: &UnionLoop, rounds: u64, rows: u64) -> Result<()> {
    if let Some(limit) = spec.max_rounds.filter(|limit| rounds > *limit) {
        fail!(
            Spark,
            "RECURSION_LEVEL_LIMIT_EXCEEDED",
            "The recursion still gives rows after {levelLimit} levels. Raise MAX RECURSION LEVEL if it does end.",
            levelLimit = limit
        );
    }
    if let Some(limit) = spec.max_rows.filter(|limit| rows > *limit && spec.limit.is_none()) {
        fail!(
            Spark,
            "RECURSION_ROW_LIMIT_EXCEEDED",
            "The recursion gave more than {rowLimit} rows. Add a LIMIT or raise spark.sql.cteRecursionRowLimit.",
            rowLimit = limit
        );
    }
    Ok(())
}
