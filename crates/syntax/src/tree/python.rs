//! The plan of a call of a Python table function.

use std::sync::Arc;

use firesteel_plan::expr::Direction;
use firesteel_plan::python::PythonFunction;
use firesteel_plan::{Error, Result};

use super::{Generate, Kind, Query, Step, TableArgument, Term};

impl Query {
    /// The function is a generator: over one row, or over the rows of its `TABLE(...)` argument.
    pub fn python_table_call(function: &PythonFunction, args: &[Term]) -> Result<Self> {
        let (mut keywords, mut values): (Vec<_>, Vec<_>) = args.iter().map(split_keyword).unzip();
        let mut tables = values.iter_mut().filter(|value| matches!(value.kind(), Kind::Table(_)));
        let table = tables.next().map(|value| std::mem::replace(value, Term::call("struct", vec![Term::star()])));
        if tables.next().is_some() {
            return Err(Error::not_built("several TABLE arguments"));
        }
        if keywords.iter().all(Option::is_none) {
            keywords.clear();
        }
        let call = |partition_keys, args| {
            Term::new(Kind::Python(Arc::new(PythonFunction { keywords, partition_keys, ..function.clone() })), args)
        };
        let Some((Kind::Table(table), keys)) = table.as_ref().map(Term::parts) else {
            let generate = Generate { generator: call(0, values), outer: false, qualifier: None, names: Vec::new() };
            return Ok(Self::leaf(Step::OneRow).then(Step::Generate(generate)));
        };
        values.extend_from_slice(&keys[..table.partition_keys]);
        Ok(arranged(table, keys).then(Step::Project(vec![call(table.partition_keys, values)])))
    }
}

fn split_keyword(arg: &Term) -> (Option<String>, Term) {
    match arg.parts() {
        (Kind::NamedArgument(name), [value]) => (Some(name.to_string()), value.clone()),
        _ => (None, arg.clone()),
    }
}

/// The rows of a table argument, with those of each partition together and in order.
fn arranged(table: &TableArgument, keys: &[Term]) -> Query {
    let (partition, order) = keys.split_at(table.partition_keys);
    let rows = match (table.single_partition, partition) {
        (true, _) => table.query.clone().then(Step::Repartition { count: 1, shuffle: false }),
        (_, []) => table.query.clone(),
        _ => table.query.clone().then(Step::RepartitionBy { keys: partition.to_vec(), count: None }),
    };
    let keys: Vec<Term> =
        partition.iter().map(|key| key.clone().sorted(Direction::ASCENDING)).chain(order.to_vec()).collect();
    if keys.is_empty() { rows } else { rows.then(Step::Sort { keys, global: false }) }
}
