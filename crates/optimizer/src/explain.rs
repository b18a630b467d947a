//! The text of EXPLAIN.

use std::fmt::Write;

use firesteel_plan::profile::{Counters, Profile};
use firesteel_plan::{Node, Operator, PhysicalPlan, Plan, Result, Tree, deep};
use itertools::Itertools;

use crate::Optimizer;
use crate::physical::row_bytes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExplainMode {
    Simple,
    Extended,
    Formatted,
    Cost,
    /// Each rule that fired, with the difference that it made, and the join orders that were weighed.
    Rules,
}

/// A query at each stage.
pub struct Stages<'a> {
    /// The unresolved plan, printed. Only [`ExplainMode::Extended`] reads it.
    pub parsed: &'a str,
    pub analyzed: &'a Plan,
    pub optimized: &'a Plan,
    pub physical: &'a PhysicalPlan,
}

impl Optimizer<'_> {
    pub fn explain(&self, mode: ExplainMode, stages: &Stages) -> Result<String> {
        let physical = || {
            (
                "Physical Plan",
                with_root_line(stages.physical, "AdaptiveSparkPlan isFinalPlan=false", stages.physical.tree_string()),
            )
        };
        let optimized = || ("Optimized Logical Plan", stages.optimized.tree_string());
        let sections = match mode {
            ExplainMode::Simple => vec![physical()],
            ExplainMode::Formatted => vec![("Physical Plan", formatted(stages.physical))],
            ExplainMode::Cost => vec![("Optimized Logical Plan", self.with_statistics(stages.optimized)?), physical()],
            ExplainMode::Extended => {
                let columns =
                    stages.analyzed.output().iter().map(|column| format!("{}: {}", column.name, column.data_type));
                let analyzed = format!("{}\n{}", columns.format(", "), stages.analyzed.tree_string());
                let parsed = format!("{}\n", stages.parsed.trim_end());
                vec![("Parsed Logical Plan", parsed), ("Analyzed Logical Plan", analyzed), optimized(), physical()]
            }
            ExplainMode::Rules => {
                self.trace.start();
                self.physical(&self.optimize(stages.analyzed)?)?;
                vec![("Rules", self.trace.finish()), optimized()]
            }
        };
        let text = sections.iter().map(|(title, body)| format!("== {title} ==\n{body}")).join("\n");
        Ok(if mode == ExplainMode::Extended { text } else { text + "\n" })
    }

    fn with_statistics(&self, plan: &Plan) -> Result<String> {
        let is_large = self.prepare_estimates(plan)?;
        Ok(plan.tree_string_with(&mut |node| {
            let rows = self.estimate(node).rows.round();
            let row_bytes = if let Node::Range(_) = node.node() { 8 } else { row_bytes(node) };
            // The rows of small files are a guess from their size alone.
            let is_counted = is_large || !node.walk().iter().any(|leaf| matches!(leaf.node(), Node::Relation { .. }));
            let count = if is_counted { format!(", rowCount={rows}") } else { String::new() };
            format!("{}, Statistics(sizeInBytes={}{count})", node.label(), size(rows * row_bytes as f64))
        }))
    }
}

/// The text of EXPLAIN ANALYZE, once `plan` has run.
pub fn explain_profile(plan: &PhysicalPlan, profile: &Profile) -> String {
    let tree = plan.tree_string_with(&mut |node| {
        let totals = profile.of(node).and_then(Counters::totals);
        let measured = totals.map(|(rows, time)| format!(", rows={rows}, time={time:.1?}")).unwrap_or_default();
        format!("{} (estimated={:.0}{measured})", node.label(), node.estimated_rows)
    });
    format!("== Physical Plan ==\n{}\n", with_root_line(plan, "AdaptiveSparkPlan isFinalPlan=true", tree))
}

fn size(bytes: f64) -> String {
    const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    let unit = (1..UNITS.len()).rev().find(|unit| bytes >= 2.0 * 1024f64.powi(*unit as i32)).unwrap_or(0);
    format!("{:.1} {}", bytes / 1024f64.powi(unit as i32), UNITS[unit])
}

/// Spark wraps a plan in `AdaptiveSparkPlan` if it has more than one stage.
fn has_stages(plan: &PhysicalPlan) -> bool {
    let ends_stage =
        |node: &&PhysicalPlan| matches!(node.operator, Operator::Exchange(..) | Operator::BroadcastExchange);
    plan.walk().iter().any(|node| ends_stage(node) || !node.subqueries.is_empty())
}

fn with_root_line(plan: &PhysicalPlan, line: &str, tree: String) -> String {
    if !has_stages(plan) {
        return tree;
    }
    let indented =
        tree.lines().enumerate().map(|(at, text)| format!("{}{text}\n", if at == 0 { "+- " } else { "   " }));
    format!("{line}\n{}", indented.format(""))
}

/// An outline with numbered operators, and then each one's details.
fn formatted(plan: &PhysicalPlan) -> String {
    let mut numbered = Vec::new();
    number(plan, &mut numbered);
    let outline = plan.tree_string_with(&mut |node| {
        let at = numbered.iter().position(|other| std::ptr::eq(*other, node)).unwrap_or_default();
        format!("{} ({})", node.name(), at + 1)
    });
    let mut text = with_root_line(plan, &format!("AdaptiveSparkPlan ({})", numbered.len() + 1), outline) + "\n";
    for (at, node) in numbered.iter().enumerate() {
        _ = writeln!(text, "\n({}) {}\n{}", at + 1, node.name(), node.details().join("\n"));
    }
    if has_stages(plan) {
        let (at, output) = (numbered.len() + 1, &plan.output);
        let output = format!("Output [{}]: [{}]", output.len(), output.iter().format(", "));
        _ = writeln!(text, "\n({at}) AdaptiveSparkPlan\n{output}\nArguments: isFinalPlan=false");
    }
    text + "\n"
}

/// Lists the operators, each after its inputs.
fn number<'a>(plan: &'a PhysicalPlan, numbered: &mut Vec<&'a PhysicalPlan>) {
    for below in plan.inner_trees().into_iter().chain(plan.children()) {
        deep(|| number(below, numbered));
    }
    numbered.push(plan);
}
