//! Chooses the order of joins.
//!
//! A tree of joins is flattened to a graph, the cheapest tree over that graph is searched for, and the plan is built
//! again. Which input of each join is built is left to the physical planner.

mod cost;
mod graph;
mod search;

use firesteel_plan::{Column, Node, Plan, Result, Tree};

use crate::Optimizer;
use crate::plans::{map_own_subqueries, selected};
use graph::Graph;

pub(crate) fn reorder(plan: &Plan, optimizer: &Optimizer) -> Result<Plan> {
    if plan.walk().iter().filter(|node| matches!(node.node(), Node::Join(_))).count() < 2 {
        return Ok(plan.clone());
    }
    Reorder { is_large: optimizer.prepare_estimates(plan)?, optimizer }.plan(plan)
}

struct Reorder<'a> {
    optimizer: &'a Optimizer<'a>,
    is_large: bool,
}

impl Reorder<'_> {
    fn plan(&self, plan: &Plan) -> Result<Plan> {
        // Over little data the order as written is kept, as in Spark, unless it has a needless cross product.
        let graph = Graph::of(plan, self.is_large).filter(|graph| self.is_large || graph.has_cross_product);
        let Some(mut graph) = graph else {
            let plan = plan.try_map_inputs(&mut |input| self.plan(input))?;
            return map_own_subqueries(&plan, &mut |subquery| self.plan(subquery));
        };
        for table in &mut graph.tables {
            table.plan = firesteel_plan::deep(|| self.plan(&table.plan))?;
        }
        // A join then names the largest table's column, which is where composite keys are whole.
        for class in &mut graph.classes {
            let rows = |(table, column): &(usize, Column)| {
                self.optimizer.estimate(&graph.tables[*table].plan).values(&column.expr()).table_rows
            };
            class.sort_by(|a, b| rows(b).total_cmp(&rows(a)));
        }
        let model = cost::Model::new(&graph, self.optimizer);
        let written = search::as_written(&model);
        let chosen = if self.is_large { search::cheapest(&model) } else { written.clone() };
        self.optimizer.trace.note(|| {
            let describe = |tree: &cost::JoinTree| format!("{} (cost {:.0})", graph.describe(tree), tree.cost);
            format!("Join order\n  written: {}\n  chosen:  {}\n", describe(&written), describe(&chosen))
        });
        Ok(selected(&graph.build(&chosen), plan.output()))
    }
}
