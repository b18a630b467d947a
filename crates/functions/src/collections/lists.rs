//! Reads and builds lists as positions in one flat array of items, so that a kernel copies values once, with `take`.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray, NullBufferBuilder, UInt32Array};
use arrow::buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow::compute::{concat, take};
use firesteel_plan::batch::list_array;
use firesteel_plan::limits::{BATCH_ITEMS, VALUE_ITEMS, batch_too_large, check_copies, too_many_items};
use firesteel_plan::text::quote;
use firesteel_plan::{Result, Vector};

/// The position that stands for NULL.
pub const NULL: u32 = u32::MAX;

/// An argument whose rows are lists of `items`.
pub struct Lists {
    pub items: ArrayRef,
    /// `None` if each row is the one item at its own position.
    offsets: Option<OffsetBuffer<i32>>,
    /// What turns an offset into a position in `items`.
    shift: usize,
    source: Vector,
}

impl Lists {
    /// For an ARRAY or a MAP.
    pub fn of(source: &Vector) -> Self {
        let list = source.array.as_list::<i32>();
        let (first, last) = (list.offsets()[0] as usize, list.offsets()[list.len()] as usize);
        let items = list.values().slice(first, last - first);
        Self { items, offsets: Some(list.offsets().clone()), shift: first.wrapping_neg(), source: source.clone() }
    }

    /// Sees each value, NULL included, as a list of one.
    pub fn singles(source: &Vector) -> Self {
        Self { items: source.array.clone(), offsets: None, shift: 0, source: source.clone() }
    }

    /// The keys or the values of a MAP, or one field of an array of structs.
    pub fn field(&self, position: usize) -> Self {
        let items = fields_of(&self.items).swap_remove(position);
        Self { items, offsets: self.offsets.clone(), shift: self.shift, source: self.source.clone() }
    }

    /// Puts the items of all `lists`, which must have one type, in one array that they then share.
    pub fn share_items(lists: &mut [Self]) -> Result<ArrayRef> {
        let shared = concat(&lists.iter().map(|list| &*list.items).collect::<Vec<_>>())?;
        let mut start = 0;
        for list in lists {
            list.shift = list.shift.wrapping_add(start);
            start += std::mem::replace(&mut list.items, shared.clone()).len();
        }
        Ok(shared)
    }

    pub fn is_null(&self, row: usize) -> bool {
        self.source.array.is_null(self.source.index(row))
    }

    /// The positions of a row's items.
    #[inline]
    pub fn range(&self, row: usize) -> Range<u32> {
        let at = self.source.index(row);
        let (start, end) =
            self.offsets.as_ref().map_or((at, at + 1), |ends| (ends[at] as usize, ends[at + 1] as usize));
        start.wrapping_add(self.shift) as u32..end.wrapping_add(self.shift) as u32
    }

    /// The item at `index` in each of `rows`.
    pub fn items_at(&self, rows: &[u32], index: usize) -> Result<ArrayRef> {
        gather(&self.items, &rows.iter().map(|row| self.range(*row as usize).start + index as u32).collect::<Vec<_>>())
    }

    /// Every item of the rows that are not NULL.
    pub fn pick_all(&self, rows: usize) -> Result<Picked> {
        Picked::build(rows, crate::rows::valid_rows([&self.source], rows), |row, out| {
            out.extend(self.range(row));
            Ok(())
        })
    }
}

/// The fields of a struct array, NULL where the struct is.
pub fn fields_of(structs: &ArrayRef) -> Vec<ArrayRef> {
    structs.as_struct().flatten().1
}

/// The values at `positions`, which may be [`NULL`].
pub fn gather(values: &ArrayRef, positions: &[u32]) -> Result<ArrayRef> {
    if positions.len() == values.len() && positions.iter().zip(0..).all(|(position, at)| *position == at) {
        return Ok(values.clone());
    }
    check_copies(values, positions.iter().map(|at| *at as usize))?;
    if !positions.contains(&NULL) {
        return Ok(take(values, &UInt32Array::from(positions.to_vec()), None)?);
    }
    if values.is_empty() {
        return Ok(arrow::array::new_null_array(values.data_type(), positions.len()));
    }
    let valid = BooleanBuffer::collect_bool(positions.len(), |at| positions[at] != NULL);
    let indices = positions.iter().map(|position| if *position == NULL { 0 } else { *position }).collect();
    Ok(take(values, &UInt32Array::new(indices, Some(valid.into())), None)?)
}

/// One value for each valid row: the one at the position that `choose` gives, or NULL.
pub fn pick_one(
    values: &ArrayRef,
    rows: usize,
    valid: Option<NullBuffer>,
    mut choose: impl FnMut(usize) -> Result<Option<u32>>,
) -> Result<ArrayRef> {
    let mut positions = vec![NULL; rows];
    for row in (0..rows).filter(|row| valid.as_ref().is_none_or(|valid| valid.is_valid(*row))) {
        positions[row] = choose(row)?.unwrap_or(NULL);
    }
    gather(values, &positions)
}

/// New lists, whose items are still positions. A NULL row is empty.
pub struct Picked<T = u32> {
    pub positions: Vec<T>,
    pub offsets: OffsetBuffer<i32>,
    pub nulls: Option<NullBuffer>,
}

impl<T> Picked<T> {
    /// `pick` appends the items of each valid row. It can return false to make the row NULL.
    pub fn build<R: crate::rows::Written>(
        rows: usize,
        valid: Option<NullBuffer>,
        mut pick: impl FnMut(usize, &mut Vec<T>) -> Result<R>,
    ) -> Result<Self> {
        let (mut positions, mut ends, mut nulls) =
            (Vec::new(), Vec::with_capacity(rows + 1), NullBufferBuilder::new(rows));
        ends.push(0);
        for row in 0..rows {
            let is_value =
                valid.as_ref().is_none_or(|valid| valid.is_valid(row)) && pick(row, &mut positions)?.is_value();
            if !is_value {
                positions.truncate(ends[row] as usize);
            } else if positions.len() > BATCH_ITEMS && ends[row] > 0 {
                return Err(batch_too_large());
            } else if positions.len() > VALUE_ITEMS {
                return Err(too_many_items("INITIALIZE", positions.len() as i128));
            }
            nulls.append(is_value);
            ends.push(positions.len() as i32);
        }
        Ok(Self { positions, offsets: OffsetBuffer::new(ends.into()), nulls: nulls.finish() })
    }

    /// Where a row's items are among all the new items.
    pub fn range(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    /// For each new item, its row.
    pub fn parents(&self) -> Vec<u32> {
        let mut parents = Vec::with_capacity(self.positions.len());
        self.offsets.lengths().zip(0..).for_each(|(length, row)| parents.extend(std::iter::repeat_n(row, length)));
        parents
    }

    /// For each new item, its index in its list.
    pub fn indices(&self) -> ArrayRef {
        let indices = self.offsets.lengths().flat_map(|length| 0..length as i32);
        std::sync::Arc::new(arrow::array::Int32Array::from_iter_values(indices))
    }

    /// Lists of this shape around `items`, of which there is one for each position.
    pub fn around(&self, items: ArrayRef) -> ArrayRef {
        list_array(self.offsets.clone(), items, self.nulls.clone())
    }
}

impl Picked {
    pub fn take_from(&self, items: &ArrayRef) -> Result<ArrayRef> {
        Ok(self.around(gather(items, &self.positions)?))
    }
}

/// Checks, before `function` appends `count` items to the `made` of earlier rows, that they are not too many.
pub fn check_size(function: &str, parameter: Option<&str>, made: usize, count: i128) -> Result<usize> {
    if count > VALUE_ITEMS as i128 {
        let error = match parameter {
            Some(name) => too_many_items("PARAMETER", count).with("parameter", quote(name)),
            None => too_many_items("FUNCTION", count),
        };
        return Err(error.with("functionName", quote(function)));
    }
    let count = count.max(0) as usize;
    if made > 0 && made + count > BATCH_ITEMS { Err(batch_too_large()) } else { Ok(count) }
}
