//! The sum and the mean of arrays of floats, element by element.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Float32Array, Int64Array};
use arrow::datatypes::Int64Type;
use firesteel_plan::function::{Accepts, Accumulator, Groups, Kernel, Nulls, Returns, param};
use firesteel_plan::{DataType, Field, Function, Result};

use super::vectors::{Vectors, dimension_mismatch, require_vectors};
use crate::collections::lists::Picked;
use crate::mismatch::function_name;

const AGGREGATE: Function = Function {
    params: &[param("vector", Accepts::Any)],
    coerce: Some(require_vectors),
    returns: Returns::With(|_, _| Ok(DataType::array(DataType::Float, false))),
    nulls: Nulls::Maybe,
    kernel: Kernel::Aggregate(|call| {
        Ok(Box::new(VectorSum {
            name: function_name(call),
            is_mean: call.name == "vector_avg",
            groups: Vec::new(),
            floats: 0,
        }))
    }),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["vector_sum"],
        doc: "The sum of arrays of floats, element by element. An array that holds a NULL is left out.",
        examples: &[("vector_sum(v) FROM VALUES (array(1F, 2F)), (array(4F, 4F)) t(v)", "[5.0, 6.0]")],
        ..AGGREGATE
    },
    Function {
        names: &["vector_avg"],
        doc: "The mean of arrays of floats, element by element. An array that holds a NULL is left out.",
        examples: &[("vector_avg(v) FROM VALUES (array(1F, 2F)), (array(4F, 4F)) t(v)", "[2.5, 3.0]")],
        ..AGGREGATE
    },
];

struct VectorSum {
    name: String,
    is_mean: bool,
    /// The sum or mean so far, and the number of vectors in it.
    groups: Vec<(Vec<f32>, i64)>,
    floats: usize,
}

impl VectorSum {
    fn add(&mut self, vectors: &ArrayRef, weight: impl Fn(usize) -> i64, groups: Groups) -> Result<()> {
        self.groups.resize(groups.count, Default::default());
        let vectors = Vectors::of(&vectors.clone().into());
        for (row, group) in groups.ids.iter().enumerate() {
            let (Some(vector), (total, count)) = (vectors.get(row), &mut self.groups[*group as usize]) else {
                continue;
            };
            if *count == 0 {
                total.resize(vector.len(), 0.0);
                self.floats += vector.len();
            } else if total.len() != vector.len() {
                return Err(dimension_mismatch(&self.name, total.len(), vector.len()));
            }
            let share = |part: i64| if self.is_mean { part as f32 / (*count + weight(row)) as f32 } else { 1.0 };
            let (old, new) = (share(*count), share(weight(row)));
            total.iter_mut().zip(vector).for_each(|(total, x)| *total = *total * old + x * new);
            *count += weight(row);
        }
        Ok(())
    }
}

impl Accumulator for VectorSum {
    fn state_fields(&self) -> Vec<Field> {
        vec![
            Field::new("vector", DataType::array(DataType::Float, false), true),
            Field::new("count", DataType::Long, false),
        ]
    }

    fn update(&mut self, args: &[ArrayRef], groups: Groups) -> Result<()> {
        self.add(&args[0], |_| 1, groups)
    }

    fn merge(&mut self, states: &[ArrayRef], groups: Groups) -> Result<()> {
        self.add(&states[0], |row| states[1].as_primitive::<Int64Type>().value(row), groups)
    }

    fn take_state(&mut self, group_count: usize) -> Result<Vec<ArrayRef>> {
        self.groups.resize(group_count, Default::default());
        let groups = std::mem::take(&mut self.groups);
        self.floats = 0;
        let mut lists = Picked::build(group_count, None, |group, out| {
            out.extend_from_slice(&groups[group].0);
            Ok(groups[group].1 > 0)
        })?;
        let floats = Float32Array::from(std::mem::take(&mut lists.positions));
        Ok(vec![
            lists.around(Arc::new(floats)),
            Arc::new(Int64Array::from_iter_values(groups.iter().map(|group| group.1))),
        ])
    }

    fn finish(&mut self, group_count: usize) -> Result<ArrayRef> {
        Ok(self.take_state(group_count)?.swap_remove(0))
    }

    fn size(&self) -> usize {
        self.groups.capacity() * size_of::<(Vec<f32>, i64)>() + self.floats * size_of::<f32>()
    }
}
