//! The forms that evaluate an argument only for the rows that reach it.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use firesteel_plan::library::{Program, Scope};
use firesteel_plan::{Batch, DataType, Expr, Result};

use super::branch::{Branch, merge};

/// OR if one term that is true decides the result, and AND if one that is false does.
pub fn connective(terms: &[Expr], decisive: bool, scope: &Scope) -> Result<Box<dyn Program>> {
    let mut terms = Branch::all(terms, scope)?;
    Ok(Box::new(move |batch: &Batch| {
        let (mut open, mut saw_no_null) = (BooleanBuffer::new_set(batch.rows), None::<BooleanBuffer>);
        for term in &mut terms {
            let part = term.run(batch, &open)?;
            if part.has_nulls() {
                let valid = part.valid_rows();
                saw_no_null = Some(saw_no_null.map_or_else(|| valid.clone(), |earlier| &earlier & &valid));
            }
            open = &open ^ &part.rows_equal_to(decisive);
            if open.count_set_bits() == 0 {
                break;
            }
        }
        let nulls = saw_no_null.map(|known| NullBuffer::new(&known | &!&open));
        Ok((Arc::new(BooleanArray::new(if decisive { !&open } else { open }, nulls)) as ArrayRef).into())
    }))
}

/// `args` are `[when, then, ..., else?]`.
pub fn case(args: &[Expr], data_type: &DataType, scope: &Scope) -> Result<Box<dyn Program>> {
    let (mut branches, data_type) = (Branch::all(args, scope)?, data_type.clone());
    Ok(Box::new(move |batch: &Batch| {
        let (mut open, mut parts) = (BooleanBuffer::new_set(batch.rows), Vec::new());
        for branch in branches.chunks_mut(2) {
            let Some((result, condition)) = branch.split_last_mut() else { break };
            let taken = match condition {
                [condition] => condition.run(batch, &open)?.rows_equal_to(true),
                _ => open.clone(),
            };
            if taken.count_set_bits() > 0 {
                parts.push(result.run(batch, &taken)?);
                open = &open ^ &taken;
                if open.count_set_bits() == 0 {
                    break;
                }
            }
        }
        // The parts share no row. The last is usually the largest, and the first is the cheapest to merge.
        parts.reverse();
        merge(&parts, &data_type, batch.rows)
    }))
}

pub fn coalesce(args: &[Expr], data_type: &DataType, scope: &Scope) -> Result<Box<dyn Program>> {
    let (mut branches, data_type) = (Branch::all(args, scope)?, data_type.clone());
    Ok(Box::new(move |batch: &Batch| {
        let (mut open, mut parts) = (BooleanBuffer::new_set(batch.rows), Vec::new());
        for branch in &mut branches {
            let part = branch.run(batch, &open)?;
            open = &open ^ &part.valid_rows();
            parts.push(part);
            if open.count_set_bits() == 0 {
                break;
            }
        }
        merge(&parts, &data_type, batch.rows)
    }))
}
