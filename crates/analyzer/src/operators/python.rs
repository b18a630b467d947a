//! Python table functions, which may read a whole table.

use std::sync::Arc;

use firesteel_plan::logical::JoinType;
use firesteel_plan::python::PythonFunction;
use firesteel_plan::{DataType, Expr, Node, Op, Plan, Result, fail};
use firesteel_syntax::tree::TableArgument;
use firesteel_syntax::{Ident, Kind, Query, Step, Term};
use itertools::Itertools;

use super::generate::generate;
use crate::Analyzer;
use crate::resolved::Resolved;
use crate::scope::Scope;
use crate::terms::split_direction;

/// The `TABLE(...)` that an argument is, perhaps by name, with its partition and order keys.
pub fn as_table(arg: &Term) -> Option<(&TableArgument, &[Term])> {
    match arg.parts() {
        (Kind::Table(table), keys) => Some((table, keys)),
        (Kind::NamedArgument(_), [value]) => as_table(value),
        _ => None,
    }
}

/// The table's rows, with those of each partition together and in order.
fn arranged(table: &TableArgument, keys: &[Term]) -> Query {
    let mut query = table.query.clone();
    if table.single_partition {
        query = query.then(Step::Repartition { count: 1, shuffle: true });
    } else if table.partition_keys > 0 {
        query = query.then(Step::RepartitionBy { keys: keys[..table.partition_keys].to_vec(), count: None });
    }
    let keys = keys.iter().map(split_direction).map(|(key, direction)| key.clone().sorted(direction)).collect_vec();
    if keys.is_empty() { query } else { query.then(Step::Sort { keys, global: false }) }
}

impl Analyzer<'_> {
    /// Calls `function` once, or with a TABLE argument once for each of its rows, which it gets as a struct.
    pub(super) fn python_table_function(
        &mut self,
        function: &Arc<PythonFunction>,
        args: &[Term],
        names: &[Ident],
    ) -> Result<Resolved> {
        let (mut input, mut keys, mut plain) = (Plan::leaf(Node::OneRow), Vec::new(), Vec::new());
        let tables = args.iter().filter_map(as_table).count();
        if tables > 1 && !self.settings().flag("spark.sql.tvf.allowMultipleTableArguments.enabled", false) {
            fail!(
                Analysis,
                "TABLE_VALUED_FUNCTION_TOO_MANY_TABLE_ARGUMENTS",
                "A table function takes one TABLE argument, not {num}.",
                num = tables
            );
        }
        for arg in args {
            let Some((table, key_terms)) = as_table(arg) else {
                plain.push(arg.clone());
                continue;
            };
            let rows = self.operator(&arranged(table, key_terms))?;
            keys.extend(self.terms(&key_terms[..table.partition_keys], &Scope::over(&rows))?);
            let row = self.named_struct(rows.list().into_iter().map(|item| (item.column.name.clone(), item.expr)))?;
            plain.push(arg.replace(&mut |part| matches!(part.kind(), Kind::Table(_)).then(|| row.clone().into())));
            input = match input.node() {
                Node::OneRow => rows.plan.clone(),
                _ => input.join(&rows.plan, JoinType::Cross, None),
            };
        }
        let call = self.term(&Term::new(Kind::Python(function.clone()), plain), &Scope::default())?;
        if function.return_type == DataType::Null {
            let (function, args) = self.settled_by_analyze(&call, args)?;
            return self.python_table_function(&function, &args, names);
        }
        let node = generate(with_partition_keys(call, keys), false, names)?;
        let output = node.output.clone();
        Ok(Resolved::leaf(input.then(Node::Generate(node)).select(&output)))
    }
}

fn with_partition_keys(call: Expr, keys: Vec<Expr>) -> Expr {
    let Op::Python(function) = call.op() else { return call };
    let function = PythonFunction { partition_keys: keys.len(), ..(**function).clone() };
    Expr::new(Op::Python(function.into()), [call.args(), &keys].concat(), call.data_type().clone(), true)
}
