//! Sample.

use arrow::array::{AsArray, BooleanArray};
use arrow::datatypes::Float64Type;
use firesteel_plan::logical::Sample;
use firesteel_plan::{Expr, Result};

use crate::expressions::Projector;
use crate::node::{self, Node};
use crate::poisson::Poisson;

pub fn sample(input: Node, sample: Sample) -> Result<Node> {
    if sample.with_replacement {
        return Ok(with_replacement(input, sample));
    }
    // Spark's Bernoulli sampler draws the same numbers as `rand(seed)`.
    let draw = [input.context.library.call("rand", vec![Expr::of(sample.seed)], input.context.settings())?];
    let output = input.output.clone();
    Ok(input.then(&output, move |input, partition| {
        let (mut draws, Sample { lower, upper, .. }) = (Projector::new(&draw, input, partition)?, sample.clone());
        Ok(node::map(input.open(partition)?, move |batch| {
            let draws = draws.arrays(&batch)?;
            let draws = draws[0].as_primitive::<Float64Type>();
            batch.filter(&BooleanArray::from_unary(draws, |draw| (lower..upper).contains(&draw)))
        }))
    }))
}

fn with_replacement(input: Node, sample: Sample) -> Node {
    let output = input.output.clone();
    input.then(&output, move |input, partition| {
        let mut poisson = Poisson::new(sample.upper - sample.lower, sample.seed, partition);
        Ok(node::map(input.open(partition)?, move |batch| {
            let copies = (0..batch.rows as u32).flat_map(|row| std::iter::repeat_n(row, poisson.count()));
            batch.take(&copies.collect::<Vec<_>>().into())
        }))
    })
}
