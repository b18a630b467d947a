//! Sample.

use arrow::array::{AsArray, BooleanArray, UInt32Array};
use arrow::datatypes::Float64Type;
use firesteel_plan::logical::Sample;
use firesteel_plan::{Expr, Result};

use crate::expressions::Projector;
use crate::node::{self, Node};

pub fn sample(input: Node, sample: Sample) -> Result<Node> {
    // Spark's Bernoulli sampler draws the same numbers as `rand(seed)`.
    let draw = [input.context.library.call("rand", vec![Expr::of(sample.seed)], input.context.settings())?];
    let output = input.output.clone();
    Ok(input.then(&output, move |input, partition| {
        let (mut draws, Sample { lower, upper, with_replacement, .. }) =
            (Projector::new(&draw, input, partition)?, sample.clone());
        Ok(node::map(input.open(partition)?, move |batch| {
            let draws = draws.arrays(&batch)?;
            let draws = draws[0].as_primitive::<Float64Type>();
            if !with_replacement {
                return batch.filter(&BooleanArray::from_unary(draws, |draw| (lower..upper).contains(&draw)));
            }
            let copies = |(row, draw): (u32, &f64)| std::iter::repeat_n(row, poisson(upper - lower, *draw));
            batch.take(&UInt32Array::from_iter_values((0..).zip(draws.values()).flat_map(copies)))
        }))
    }))
}

/// The count at which the Poisson distribution's cumulative probability passes `draw`.
fn poisson(mean: f64, draw: f64) -> usize {
    // In logarithms, because the first terms underflow for a large mean.
    let (mut count, mut log_probability, mut cumulative) = (0, -mean, (-mean).exp());
    while cumulative <= draw && (count as f64) < 2.0 * mean + 40.0 {
        count += 1;
        log_probability += (mean / count as f64).ln();
        cumulative += log_probability.exp();
    }
    count
}
