//! Python table functions that choose their columns and their partitioning in an `analyze` method.

use std::sync::Arc;

use firesteel_plan::expr::Direction;
use firesteel_plan::python::PythonFunction;
use firesteel_plan::{DataType, Error, Expr, Field, Node, Op, Plan, Result, Value, error, fail};
use firesteel_syntax::tree::TableArgument;
use firesteel_syntax::{Kind, Term, parse_expression};

use super::python::as_table;
use crate::Analyzer;

/// What `analyze` decided: the columns in JSON, the function to call, whether the table is one partition, and its
/// keys in SQL. An order key also says whether it descends and whether NULL comes first.
fn decision_type() -> DataType {
    let record = |types: Vec<DataType>| {
        DataType::structure(types.into_iter().enumerate().map(|(at, part)| Field::new(format!("_{at}"), part, true)))
    };
    let list = |item| DataType::array(item, true);
    let order_key = record(vec![DataType::STRING, DataType::Boolean, DataType::Boolean]);
    record(vec![DataType::STRING, DataType::Binary, DataType::Boolean, list(DataType::STRING), list(order_key)])
}

impl Analyzer<'_> {
    /// The function and the arguments that `analyze` settles on. `call` is `args`, resolved.
    pub(super) fn settled_by_analyze(&self, call: &Expr, args: &[Term]) -> Result<(Arc<PythonFunction>, Vec<Term>)> {
        let Op::Python(function) = call.op() else { return Err(Error::internal("not a Python call")) };
        let kind = |(arg, term): (&Expr, &Term)| match as_table(term) {
            Some(_) => 't',
            None if arg.is_constant() => 'c',
            None => 'v',
        };
        let kinds: String = call.args().iter().zip(args).map(kind).collect();
        let known =
            |(arg, kind): (&Expr, char)| if kind == 'c' { arg.clone() } else { Expr::null(arg.data_type().clone()) };
        let values = call.args().iter().zip(kinds.chars()).map(known).chain([Expr::of(kinds.as_str())]).collect();
        let ask =
            PythonFunction { eval_type: PythonFunction::ANALYZE, return_type: decision_type(), ..(**function).clone() };
        let question = Expr::new(Op::Python(ask.into()), values, decision_type(), true);
        let plan = Plan::leaf(Node::OneRow).project(vec![question.alias("decision")]);
        let decision = self.environment.collect(&plan).map_err(|cause| {
            let condition = "TABLE_VALUED_FUNCTION_FAILED_TO_ANALYZE_IN_PYTHON";
            error!(Analysis, condition, "The function's `analyze` failed: {msg}", msg = cause.message)
        })?;
        let decision = decision.row(plan.output(), 0).remove(0);
        let [columns, command, single, partition, order] = decision.items() else {
            return Err(Error::internal("`analyze` gave no answer"));
        };
        let settled = PythonFunction {
            return_type: DataType::parse_json(columns.as_str().unwrap_or_default())?,
            command: command.as_bytes().unwrap_or_default().into(),
            ..(**function).clone()
        };
        if !matches!(settled.return_type, DataType::Struct(_)) {
            fail!(Analysis, "TABLE_VALUED_FUNCTION_FAILED_TO_ANALYZE_IN_PYTHON", "`analyze` must give a StructType.");
        }
        Ok((settled.into(), self.partitioned(args, *single == Value::Boolean(true), partition.items(), order.items())?))
    }

    fn partitioned(
        &self,
        args: &[Term],
        single_partition: bool,
        partition: &[Value],
        order: &[Value],
    ) -> Result<Vec<Term>> {
        if !single_partition && partition.is_empty() {
            return Ok(args.to_vec());
        }
        if args.iter().filter_map(as_table).any(|(table, keys)| table.single_partition || !keys.is_empty()) {
            let condition = "TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INCOMPATIBLE_WITH_CALL";
            fail!(Analysis, condition, "The function partitions its table itself, so the call cannot.");
        }
        let parse = |text: &Value| parse_expression(text.as_str().unwrap_or_default(), self.settings());
        let sorted = |key: &Value| {
            let is_set = |at: usize| key.items()[at] == Value::Boolean(true);
            Ok(parse(&key.items()[0])?.sorted(Direction { descending: is_set(1), nulls_first: is_set(2) }))
        };
        let keys = partition.iter().map(parse).chain(order.iter().map(sorted)).collect::<Result<Vec<_>>>()?;
        let mut arrange = |term: &Term| {
            let Kind::Table(table) = term.kind() else { return None };
            let table = TableArgument { query: table.query.clone(), partition_keys: partition.len(), single_partition };
            Some(Term::new(Kind::Table(table), keys.clone()))
        };
        Ok(args.iter().map(|arg| arg.replace(&mut arrange)).collect())
    }
}
