//! `min` and `max`.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, PrimitiveArray};
use arrow::datatypes::{ArrowPrimitiveType, Decimal128Type, Float64Type, Int32Type, Int64Type};
use firesteel_plan::function::{Accepts, Accumulator, Groups, Kernel, Nulls, param};
use firesteel_plan::types::Layout;
use firesteel_plan::{Call, DataType, Field, Function, Result};

use super::chosen::Chosen;
use super::{each_valid_row, take_groups};
use crate::{mismatch, order};

const EXTREME: Function = Function {
    params: &[param("expr", Accepts::Any)],
    coerce: Some(|callee, args| match args[0].data_type() {
        data_type if data_type.is_orderable() => Ok(args),
        data_type => Err(mismatch::not_orderable(callee, &args, data_type)),
    }),
    nulls: Nulls::Maybe,
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["min"],
        doc: "The least value that is not NULL.",
        examples: &[("min(x) FROM VALUES (3), (NULL), (2) t(x)", "2"), ("min(x) FROM VALUES ('b'), ('ab') t(x)", "ab")],
        kernel: Kernel::Aggregate(|call| Ok(accumulator::<false>(call))),
        ..EXTREME
    },
    Function {
        names: &["max"],
        doc: "The greatest value that is not NULL. NaN is greater than every number.",
        examples: &[("max(x) FROM VALUES (1D), (double('NaN')), (2D) t(x)", "NaN")],
        kernel: Kernel::Aggregate(|call| Ok(accumulator::<true>(call))),
        ..EXTREME
    },
];

fn accumulator<const MAX: bool>(call: &Call) -> Box<dyn Accumulator> {
    let field = Field::new(call.name, call.data_type.clone(), true);
    match call.data_type.layout() {
        Layout::I32 => Box::new(Numbers::<Int32Type, MAX> { field, best: Vec::new() }),
        Layout::I64 => Box::new(Numbers::<Int64Type, MAX> { field, best: Vec::new() }),
        Layout::I128 => Box::new(Numbers::<Decimal128Type, MAX> { field, best: Vec::new() }),
        Layout::F64 => Box::new(Numbers::<Float64Type, MAX> { field, best: Vec::new() }),
        _ => {
            let wins = if MAX { Ordering::Greater } else { Ordering::Less };
            Box::new(Encoded { chosen: Chosen::new(call.data_type), keys: Vec::new(), key_bytes: 0, wins, field })
        }
    }
}

struct Numbers<T: ArrowPrimitiveType, const MAX: bool> {
    field: Field,
    best: Vec<Option<T::Native>>,
}

#[inline]
fn is_less<N: PartialOrd>(a: N, b: N) -> bool {
    let is_nan = |number: &N| number.partial_cmp(number).is_none();
    a < b || (is_nan(&b) && !is_nan(&a))
}

impl<T: ArrowPrimitiveType, const MAX: bool> Accumulator for Numbers<T, MAX> {
    fn state_fields(&self) -> Vec<Field> {
        vec![self.field.clone()]
    }

    fn update(&mut self, args: &[ArrayRef], groups: Groups) -> Result<()> {
        self.best.resize(groups.count, None);
        let values = args[0].as_primitive::<T>().values();
        each_valid_row(groups.ids, args[0].nulls(), |row, group| {
            let (value, best) = (values[row], self.best[group].unwrap_or(values[row]));
            let wins = if MAX { is_less(best, value) } else { is_less(value, best) };
            self.best[group] = Some(if wins { value } else { best });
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
        Ok(Arc::new(take_groups(&mut self.best, group_count).into_iter().collect::<PrimitiveArray<T>>()))
    }

    fn size(&self) -> usize {
        self.best.capacity() * size_of::<Option<T::Native>>()
    }
}

/// Any other type, compared through bytes that sort as its values do.
struct Encoded {
    field: Field,
    chosen: Chosen,
    keys: Vec<Vec<u8>>,
    key_bytes: usize,
    wins: Ordering,
}

impl Encoded {
    fn offer<'a>(&mut self, values: &ArrayRef, groups: &[u32], key_of: impl Fn(usize) -> &'a [u8]) {
        each_valid_row(groups, values.nulls(), |row, group| {
            let (key, best) = (key_of(row), &mut self.keys[group]);
            if !self.chosen.has_value(group) || key.cmp(best) == self.wins {
                self.key_bytes = self.key_bytes + key.len() - best.len();
                key.clone_into(best);
                self.chosen.choose(group, row);
            }
        });
    }
}

impl Accumulator for Encoded {
    fn state_fields(&self) -> Vec<Field> {
        vec![self.field.clone()]
    }

    fn update(&mut self, args: &[ArrayRef], groups: Groups) -> Result<()> {
        self.keys.resize(groups.count, Vec::new());
        self.chosen.resize(groups.count);
        if self.field.data_type == DataType::STRING {
            let text = args[0].as_string_view();
            self.offer(&args[0], groups.ids, |row| text.value(row).as_bytes());
        } else {
            let keys = order::byte_keys(&args[0], &self.field.data_type)?;
            self.offer(&args[0], groups.ids, |row| keys.row(row).data());
        }
        self.chosen.keep(&args[0])
    }

    fn merge(&mut self, states: &[ArrayRef], groups: Groups) -> Result<()> {
        self.update(states, groups)
    }

    fn take_state(&mut self, group_count: usize) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.finish(group_count)?])
    }

    fn finish(&mut self, group_count: usize) -> Result<ArrayRef> {
        (self.keys, self.key_bytes) = (Vec::new(), 0);
        self.chosen.take(group_count)
    }

    fn size(&self) -> usize {
        self.chosen.size() + self.keys.capacity() * size_of::<Vec<u8>>() + self.key_bytes
    }
}
