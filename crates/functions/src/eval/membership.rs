//! IN.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BooleanArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use firesteel_plan::library::{Program, Scope};
use firesteel_plan::types::Layout;
use firesteel_plan::{Batch, DataType, Expr, Result, Value, Vector, deep};
use foldhash::HashSet;
use itertools::Itertools;

use super::branch::Branch;
use super::compare::equal;
use crate::order;
use crate::rows::{Input, valid_rows};
use crate::vectorized::{Native, test_each, with_native};

/// Up to this many constants, a vector comparison with each is faster than a hash lookup.
const FEW: usize = 8;

/// Which of an array's comparison keys are among the constants.
type Lookup = Box<dyn Fn(&ArrayRef) -> Result<BooleanBuffer> + Send>;

pub fn compile(value: &Expr, candidates: &[Expr], scope: &Scope) -> Result<Box<dyn Program>> {
    let data_type = value.data_type().clone();
    let (constants, others): (Vec<Value>, Vec<Expr>) = candidates
        .iter()
        .map(|arg| {
            super::fold(arg, scope.task).ok().and_then(|arg| arg.as_literal().cloned()).ok_or_else(|| arg.clone())
        })
        .partition_result();
    let (is_empty, has_null) = (candidates.is_empty(), constants.iter().any(Value::is_null));
    let constants = Value::array_of(constants.iter().filter(|value| !value.is_null()), &data_type);
    let lookup = lookup(order::keys(&constants, &data_type)?, order::key_type(&data_type));
    let (mut value, mut others) = (super::compile(value, scope)?, Branch::all(&others, scope)?);
    Ok(Box::new(move |batch: &Batch| {
        let value = Vector::from(deep(|| value.run(batch))?.to_array(batch.rows)?);
        let valid = valid_rows([&value], batch.rows).filter(|_| !is_empty);
        let valid = valid.map_or_else(|| BooleanBuffer::new_set(batch.rows), NullBuffer::into_inner);
        let mut found = &lookup(&order::keys(&value.array, &data_type)?)? & &valid;
        let mut saw_no_null = if has_null { BooleanBuffer::new_unset(batch.rows) } else { valid.clone() };
        for other in &mut others {
            let part = other.run(batch, &(&valid ^ &found))?;
            let present = part.valid_rows();
            found = &found | &(&equal(&value, &part.unpacked()?, &data_type)? & &present);
            saw_no_null = &saw_no_null & &present;
        }
        let nulls = Some(NullBuffer::new(&found | &saw_no_null)).filter(|nulls| nulls.null_count() > 0);
        Ok((Arc::new(BooleanArray::new(found, nulls)) as ArrayRef).into())
    }))
}

fn lookup(constants: ArrayRef, key_type: DataType) -> Lookup {
    match key_type.layout() {
        _ if constants.len() <= FEW => compare_with_each(constants, key_type),
        Layout::Text | Layout::Bytes => {
            let reader = <&[u8]>::reader(Some(&constants));
            let set: HashSet<Box<[u8]>> = (0..constants.len()).map(|at| <&[u8]>::read(&reader, at).into()).collect();
            Box::new(move |keys| {
                let reader = <&[u8]>::reader(Some(keys));
                Ok(BooleanBuffer::collect_bool(keys.len(), |at| set.contains(<&[u8]>::read(&reader, at))))
            })
        }
        Layout::F32 => number_set(&constants, f32::to_bits),
        Layout::F64 => number_set(&constants, f64::to_bits),
        _ => with_native!(key_type, T in [I8 i8, I16 i16, I32 i32, I64 i64, I128 i128] => {
            number_set(&constants, |number: T| number)
        }, else compare_with_each(constants, key_type)),
    }
}

fn compare_with_each(constants: ArrayRef, key_type: DataType) -> Lookup {
    let constants: Vec<Vector> = (0..constants.len()).map(|at| Vector::scalar(constants.slice(at, 1))).collect();
    Box::new(move |keys| {
        let (none, keys) = (BooleanBuffer::new_unset(keys.len()), keys.clone().into());
        constants.iter().try_fold(none, |found, constant| Ok(&found | &equal(&keys, constant, &key_type)?))
    })
}

fn number_set<T: Native, K: Eq + std::hash::Hash + Send + 'static>(
    constants: &ArrayRef,
    key: impl Fn(T) -> K + Send + 'static,
) -> Lookup {
    let set: HashSet<K> = T::slice(constants).iter().map(|number| key(*number)).collect();
    Box::new(move |keys| Ok(test_each(T::slice(keys), |number| set.contains(&key(number)))))
}
