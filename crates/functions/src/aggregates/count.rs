//! `count`.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::Int64Type;
use firesteel_plan::function::{Accepts, Accumulator, Groups, Kernel, Nulls, Returns, param};
use firesteel_plan::{Callee, DataType, Expr, Field, Function, Result, fail};

use super::{each_valid_row, take_groups};

pub static FUNCTIONS: &[Function] = &[Function {
    names: &["count"],
    params: &[param("expr", Accepts::Any).repeated()],
    coerce: Some(require_argument),
    returns: Returns::Type(&DataType::Long),
    nulls: Nulls::Never,
    doc: "Counts the rows in which no argument is NULL. `count(*)` counts every row.",
    examples: &[("count(x) FROM VALUES (1), (NULL), (1) t(x)", "2"), ("count(*) FROM VALUES (1), (NULL) t(x)", "2")],
    kernel: Kernel::Aggregate(|call| Ok(Box::new(Count { counts: Vec::new(), counts_nothing: call.args.is_empty() }))),
    ..Function::DEFAULT
}];

fn require_argument(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    if args.is_empty() && !callee.settings.flag("spark.sql.legacy.allowParameterlessCount", false) {
        fail!(
            Analysis,
            "WRONG_NUM_ARGS.WITH_SUGGESTION",
            "{functionName} needs an argument. Write count(*) to count rows.",
            functionName = "`count`"
        );
    }
    Ok(args)
}

struct Count {
    counts: Vec<i64>,
    /// The legacy `count()` is always zero.
    counts_nothing: bool,
}

impl Accumulator for Count {
    fn state_fields(&self) -> Vec<Field> {
        vec![Field::new("count", DataType::Long, false)]
    }

    fn update(&mut self, args: &[ArrayRef], groups: Groups) -> Result<()> {
        self.counts.resize(groups.count, 0);
        let valid = args.iter().fold(None, |valid, arg| NullBuffer::union(valid.as_ref(), arg.nulls()));
        match &mut self.counts[..] {
            _ if self.counts_nothing => {}
            [only] => *only += (groups.ids.len() - valid.map_or(0, |valid| valid.null_count())) as i64,
            counts => each_valid_row(groups.ids, valid.as_ref(), |_, group| counts[group] += 1),
        }
        Ok(())
    }

    fn merge(&mut self, states: &[ArrayRef], groups: Groups) -> Result<()> {
        self.counts.resize(groups.count, 0);
        for (group, count) in groups.ids.iter().zip(states[0].as_primitive::<Int64Type>().values()) {
            self.counts[*group as usize] += count;
        }
        Ok(())
    }

    fn take_state(&mut self, group_count: usize) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.finish(group_count)?])
    }

    fn finish(&mut self, group_count: usize) -> Result<ArrayRef> {
        Ok(Arc::new(Int64Array::from(take_groups(&mut self.counts, group_count))))
    }

    fn size(&self) -> usize {
        8 * self.counts.capacity()
    }
}
