//! Aggregates of conditions and of bits.

use arrow::array::{ArrayRef, AsArray};
use firesteel_plan::function::{Accepts, Accumulator, Groups, Kernel, Nulls, Returns, param};
use firesteel_plan::{Call, Column, DataType, Field, Function, Result};

use super::prepared::prepared;
use super::{each_valid_row, take_groups};
use crate::vectorized::{Native, with_native};
use crate::{bind, rows};

const OF_CONDITION: Function =
    Function { params: &[param("condition", Accepts::Boolean)], nulls: Nulls::Maybe, ..Function::DEFAULT };

macro_rules! bitwise {
    ($name:literal, $operator:tt, $doc:literal, $result:literal) => {
        Function {
            names: &[$name],
            params: &[param("expr", Accepts::Integral)],
            nulls: Nulls::Maybe,
            doc: $doc,
            examples: &[(concat!($name, "(x) FROM VALUES (3), (NULL), (5) t(x)"), $result)],
            kernel: Kernel::Aggregate(|call| {
                let field = Field::new($name, call.data_type.clone(), true);
                with_native!(call.data_type, T in integers => {
                    Ok(Box::new(Combined { field, states: Vec::new(), combine: |a: T, b: T| a $operator b }))
                })
            }),
            ..Function::DEFAULT
        }
    };
}

pub static FUNCTIONS: &[Function] = &[
    bitwise!("bit_and", &, "The bits that are set in every value.", "1"),
    bitwise!("bit_or", |, "The bits that are set in any value.", "7"),
    bitwise!("bit_xor", ^, "The bits that are set in an odd number of values.", "6"),
    Function {
        names: &["bool_and", "every"],
        doc: "Whether every condition that is not NULL is true.",
        examples: &[("every(x) FROM VALUES (true), (NULL), (false) t(x)", "false")],
        kernel: Kernel::Aggregate(|call| over_conditions("min", call, |conditions| Ok(conditions[0].clone()))),
        ..OF_CONDITION
    },
    Function {
        names: &["bool_or", "any", "some"],
        doc: "Whether any condition is true.",
        examples: &[("bool_or(x) FROM VALUES (true), (NULL), (false) t(x)", "true")],
        kernel: Kernel::Aggregate(|call| over_conditions("max", call, |conditions| Ok(conditions[0].clone()))),
        ..OF_CONDITION
    },
    Function {
        names: &["count_if"],
        returns: Returns::Type(&DataType::Long),
        nulls: Nulls::Never,
        doc: "The number of rows in which the condition is true.",
        examples: &[("count_if(x > 1) FROM VALUES (1), (NULL), (2) t(x)", "1")],
        kernel: Kernel::Aggregate(|call| {
            over_conditions("count", call, |conditions| {
                Ok(arrow::compute::nullif(&conditions[0], &arrow::compute::not(conditions[0].as_boolean())?)?)
            })
        }),
        ..OF_CONDITION
    },
];

fn over_conditions(
    name: &str,
    call: &Call,
    input: fn(&[ArrayRef]) -> Result<ArrayRef>,
) -> Result<Box<dyn Accumulator>> {
    prepared(&bind::call(name, [Column::fresh("condition", DataType::Boolean, true).expr()], &call.settings)?, input)
}

struct Combined<T, F> {
    field: Field,
    states: Vec<Option<T>>,
    combine: F,
}

impl<T: Native, F: Fn(T, T) -> T + Send> Accumulator for Combined<T, F> {
    fn state_fields(&self) -> Vec<Field> {
        vec![self.field.clone()]
    }

    fn update(&mut self, args: &[ArrayRef], groups: Groups) -> Result<()> {
        self.states.resize(groups.count, None);
        let values = T::slice(&args[0]);
        each_valid_row(groups.ids, args[0].nulls(), |row, group| {
            self.states[group] =
                Some(self.states[group].map_or(values[row], |state| (self.combine)(state, values[row])));
        });
        Ok(())
    }

    fn merge(&mut self, states: &[ArrayRef], groups: Groups) -> Result<()> {
        self.update(states, groups)
    }

    fn take_state(&mut self, group_count: usize) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.finish(group_count)?])
    }

    fn finish(&mut self, group_count: usize) -> Result<ArrayRef> {
        let states = take_groups(&mut self.states, group_count);
        rows::collect(group_count, None, |group| Ok(states[group]))
    }

    fn size(&self) -> usize {
        size_of::<Option<T>>() * self.states.capacity()
    }
}
