//! Resolves each operator over its resolved inputs.

mod aggregate;
mod aggregation;
mod columns;
mod cte;
mod distribution;
mod filter;
mod generate;
mod grouping_sets;
mod join;
mod limit;
mod listings;
mod pivot;
mod project;
mod python;
mod python_analyze;
mod recursion;
mod reshape;
mod set_operation;
mod sort;
mod table;
mod table_function;
mod unpivot;
mod values;
mod view;
mod window;

pub use aggregation::Aggregation;
pub use cte::VisibleCte;
use firesteel_plan::limits::PLAN_OPERATORS;
use firesteel_plan::logical::Sample;
use firesteel_plan::{Error, Node, Plan, Result, deep, fail};
use firesteel_syntax::{Query, Step};
pub use table::DECLARED_TYPE;
pub use window::project_windows;

use crate::Analyzer;
use crate::resolved::Resolved;

impl Analyzer<'_> {
    pub(crate) fn operator(&mut self, query: &Query) -> Result<Resolved> {
        self.memoized(query, |analyzer, query| {
            let resolved = deep(|| analyzer.operator_by_step(query)).map_err(|error| error.at(query.span()))?;
            if resolved.plan.size() > PLAN_OPERATORS {
                fail!(Analysis, "PLAN_TOO_LARGE", "The plan has over {PLAN_OPERATORS} operators. Name a part that it repeats in a WITH clause, or checkpoint it.");
            }
            analyzer.note_frame(query, &resolved);
            Ok(resolved)
        })
    }

    /// The operators that decide how their inputs are analyzed, or that have none.
    fn operator_by_step(&mut self, query: &Query) -> Result<Resolved> {
        match query.parts() {
            (Step::OneRow, _) => Ok(Resolved::leaf(Plan::leaf(Node::OneRow))),
            (Step::Table { name, options }, _) => self.table(name, options),
            (Step::Read(request), _) => self.read((**request).clone()),
            (Step::Resolved(plan), _) => Ok(self.adopt(&plan.0)),
            (Step::Values { names, rows }, _) => self.values(names, rows),
            (Step::TableFunction { name, args }, _) => self.table_function(name, args),
            (Step::Join { join_type, criteria }, [left, right]) => self.join(left, right, join_type, criteria),
            (Step::LateralJoin { join_type, condition }, [left, right]) => {
                self.lateral_join(left, right, join_type, condition.as_ref())
            }
            (Step::Union { .. } | Step::Intersect { .. } | Step::Except { .. }, _) => self.set_operation(query),
            (Step::With { ctes, recursive }, [body]) => self.with(ctes, *recursive, body),
            (Step::Hint { name, args }, [input]) => self.hint(name, args, input),
            (Step::Qualify(condition), [input]) => self.qualify(condition, input),
            (Step::ColumnAliases(names), [input]) => self.column_aliases(names, input),
            (step, [input]) => {
                let input = self.operator(input)?;
                self.unary_operator(step, &input)
            }
            (step, _) => Err(Error::internal(format_args!("{step:?} has the wrong number of inputs"))),
        }
    }

    fn unary_operator(&mut self, step: &Step, input: &Resolved) -> Result<Resolved> {
        match step {
            Step::Project(list) => self.project(list, input),
            Step::Filter(condition) => self.filter(condition, input),
            Step::Aggregate { grouping, list } => self.aggregate(grouping, list, input),
            Step::Having(condition) => self.having(condition, input),
            Step::Sort { keys, global } => self.sort(keys, *global, input),
            Step::Distinct => self.distinct(input),
            Step::Deduplicate(names) => self.deduplicate(names.as_deref(), input),
            Step::GlobalLimit(rows) => self.row_count("limit", rows, Node::GlobalLimit, input),
            Step::LocalLimit(rows) => self.row_count("limit", rows, Node::LocalLimit, input),
            Step::Offset(rows) => self.row_count("offset", rows, Node::Offset, input),
            Step::Tail(rows) => self.row_count("tail", rows, Node::Tail, input),
            Step::LimitAll => Ok(input.passing(self.limit_all(&input.plan))),
            Step::Alias(name) => Ok(input.aliased(name)),
            Step::Generate(generate) => self.lateral_view(generate, input),
            Step::Pivot(pivot) => self.pivot(pivot, input),
            Step::Unpivot(unpivot) => self.unpivot(unpivot, input),
            Step::Sample(sample) => {
                let (lower, upper, with_replacement) = (sample.lower, sample.upper, sample.with_replacement);
                let seed = sample.seed.unwrap_or_else(|| fastrand::i64(..));
                Ok(input.passing(input.plan.then(Node::Sample(Sample { lower, upper, with_replacement, seed }))))
            }
            Step::Repartition { count, shuffle } => distribution::repartition(*count, *shuffle, input),
            Step::RepartitionBy { keys, count } => self.repartition_by(keys, *count, input),
            Step::RepartitionById { id, count } => self.repartition_by_id(id, *count, input),
            Step::PipeBoundary => Ok(input.closed()),
            Step::WithColumns(aliases) => self.with_columns(aliases, input),
            Step::Rename(pairs) => Ok(self.rename(pairs, input)),
            Step::Drop { columns, names } => self.drop_columns(columns, names, input),
            Step::ToDf(names) => columns::to_df(names, input),
            Step::ToSchema(fields) => self.match_schema(fields, input),
            _ => Err(Error::internal(format_args!("{step:?} has the wrong number of inputs"))),
        }
    }
}
