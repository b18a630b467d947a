//! The sum and the mean of vectors.

use std::sync::Arc;

use arrow::array::{ArrayRef, ListArray};
use arrow::datatypes::Float32Type;
use firesteel_plan::function::{Accepts, Kernel, Nulls, Returns, param};
use firesteel_plan::{DataType, Function, Result};

use super::summary::{States, Summary, summarize, to_bytes, words};
use crate::math::{VECTOR, components, dimension_mismatch};
use crate::mismatch;
use crate::rows::Cell;

const OF_VECTORS: Function = Function {
    params: &[param("vector", Accepts::Any)],
    returns: Returns::With(|_, _| Ok(DataType::array(DataType::Float, false))),
    nulls: Nulls::Maybe,
    kernel: Kernel::Aggregate(|call| {
        summarize(Totals { name: mismatch::function_name(call), divides: call.name == "vector_avg" })
    }),
    ..VECTOR
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["vector_sum"],
        doc: "The sum of the vectors that hold no NULL.",
        examples: &[(
            "vector_sum(v) FROM VALUES (array(1F, 2F)), (array(1F, NULL)), (array(3F, 5F)) t(v)",
            "[4.0, 7.0]",
        )],
        ..OF_VECTORS
    },
    Function {
        names: &["vector_avg"],
        doc: "The mean of the vectors that hold no NULL.",
        examples: &[("vector_avg(v) FROM VALUES (array(1F, 2F)), (NULL), (array(3F, 5F)) t(v)", "[2.0, 3.5]")],
        ..OF_VECTORS
    },
];

struct Totals {
    name: String,
    divides: bool,
}

/// How many vectors were added, and their sum.
type Total = (u64, Vec<f32>);

impl Totals {
    fn add(&self, (count, sum): &mut Total, added: u64, vector: &[f32]) -> Result<()> {
        if *count == 0 {
            sum.resize(vector.len(), 0.0);
        } else if sum.len() != vector.len() {
            return Err(dimension_mismatch(&self.name, sum.len(), vector.len()));
        }
        sum.iter_mut().zip(vector).for_each(|(sum, component)| *sum += component);
        *count += added;
        Ok(())
    }
}

impl Summary for Totals {
    type State = Total;

    fn start(&self) -> Result<Total> {
        Ok((0, Vec::new()))
    }

    fn update(&self, args: &[ArrayRef], states: States<Total>) -> Result<()> {
        states.each(&args[0], |total, row| {
            components(Cell(&args[0], row)).map_or(Ok(()), |vector| self.add(total, 1, vector))
        })
    }

    fn export(&self, (count, sum): Total) -> Result<Vec<u8>> {
        Ok(to_bytes([count].into_iter().chain(sum.iter().map(|component| component.to_bits().into()))))
    }

    fn merge(&self, total: &mut Total, exported: &[u8]) -> Result<()> {
        let mut words = words(exported);
        let Some(count @ 1..) = words.next() else { return Ok(()) };
        self.add(total, count, &words.map(|bits| f32::from_bits(bits as u32)).collect::<Vec<_>>())
    }

    fn finish(&self, totals: Vec<Total>) -> Result<ArrayRef> {
        let vectors = totals.into_iter().map(|(count, sum)| {
            let divisor = if self.divides { count as f32 } else { 1.0 };
            (count > 0).then(|| sum.into_iter().map(move |component| Some(component / divisor)))
        });
        Ok(Arc::new(ListArray::from_iter_primitive::<Float32Type, _, _>(vectors)))
    }

    fn size(&self, (_, sum): &Total) -> usize {
        size_of::<f32>() * sum.capacity()
    }
}
