//! An aggregate that is another one over an input computed from its arguments.

use arrow::array::ArrayRef;
use firesteel_plan::function::{Accumulator, Groups};
use firesteel_plan::{Expr, Field, Result};

use crate::eval;

struct Prepared<F> {
    inner: Box<dyn Accumulator>,
    input: F,
}

pub fn prepared(
    aggregate: &Expr,
    input: impl Fn(&[ArrayRef]) -> Result<ArrayRef> + Send + 'static,
) -> Result<Box<dyn Accumulator>> {
    Ok(Box::new(Prepared { inner: eval::accumulator(aggregate)?, input }))
}

impl<F: Fn(&[ArrayRef]) -> Result<ArrayRef> + Send> Accumulator for Prepared<F> {
    fn state_fields(&self) -> Vec<Field> {
        self.inner.state_fields()
    }

    fn update(&mut self, args: &[ArrayRef], groups: Groups) -> Result<()> {
        self.inner.update(&[(self.input)(args)?], groups)
    }

    fn merge(&mut self, states: &[ArrayRef], groups: Groups) -> Result<()> {
        self.inner.merge(states, groups)
    }

    fn take_state(&mut self, group_count: usize) -> Result<Vec<ArrayRef>> {
        self.inner.take_state(group_count)
    }

    fn finish(&mut self, group_count: usize) -> Result<ArrayRef> {
        self.inner.finish(group_count)
    }

    fn size(&self) -> usize {
        self.inner.size()
    }
}
