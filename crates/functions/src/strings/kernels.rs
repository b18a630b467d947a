//! What string kernels share: typed arguments, results that are slices of an input, lists, and prepared patterns.

use std::cell::{Cell, Ref, RefCell};
use std::ops::{Index, Range};
use std::sync::Arc;

use arrow::array::{
    ArrayBuilder, ArrayRef, AsArray, ByteView, NullBufferBuilder, OffsetBufferBuilder, StringViewArray,
    StringViewBuilder, make_view,
};
use firesteel_plan::batch::list_array;
use firesteel_plan::function::ScalarKernel;
use firesteel_plan::{Result, Vector, fail};
use foldhash::HashMap;

use crate::rows::{Buffer, Input, valid_rows};

/// The most bytes in one value that a function builds.
const MAX_VALUE_BYTES: usize = 256 << 20;

/// The most bytes that a view holds in itself.
pub const INLINE_BYTES: usize = 12;

/// Checks the size of a value before it is built.
#[inline]
pub fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_VALUE_BYTES {
        fail!(
            Runtime,
            "",
            "The result would take {size} bytes, and the limit for one value is {limit}.",
            size = bytes,
            limit = MAX_VALUE_BYTES
        );
    }
    Ok(())
}

/// One argument, read as `T`.
pub struct Arg<'a, T: Input> {
    reader: T::Reader<'a>,
    is_scalar: bool,
}

impl<'a, T: Input> Arg<'a, T> {
    pub fn new(args: &'a [Vector], position: usize) -> Self {
        let arg = args.get(position);
        Self { reader: T::reader(arg.map(|arg| &*arg.array)), is_scalar: arg.is_some_and(|arg| arg.is_scalar) }
    }

    /// Each argument from `first` on.
    pub fn rest(args: &'a [Vector], first: usize) -> Vec<Self> {
        (first..args.len()).map(|position| Self::new(args, position)).collect()
    }

    #[inline]
    pub fn at(&self, row: usize) -> T::Item<'a> {
        T::read(&self.reader, if self.is_scalar { 0 } else { row })
    }
}

/// A STRING as characters or a BINARY as bytes, so that one function serves both.
pub trait Units: Index<Range<usize>, Output = Self> + AsRef<[u8]> + 'static {
    type In: for<'a> Input<Item<'a> = &'a Self>;
    type Out: Buffer;

    fn units(&self) -> usize;

    /// The bytes that the first `units` take; all of them if there are fewer.
    fn offset(&self, units: usize) -> usize;

    fn append_to(&self, out: &mut Self::Out);

    /// Appends the last `bytes` of `out` once more.
    fn append_again(out: &mut Self::Out, bytes: usize);

    fn size(&self) -> usize {
        self.as_ref().len()
    }

    fn first_units(&self, units: usize) -> &Self {
        &self[0..self.offset(units)]
    }

    fn after_units(&self, units: usize) -> &Self {
        &self[self.offset(units)..self.size()]
    }
}

impl Units for str {
    type In = &'static str;
    type Out = String;

    #[inline]
    fn units(&self) -> usize {
        if self.is_ascii() { self.len() } else { self.chars().count() }
    }

    #[inline]
    fn offset(&self, units: usize) -> usize {
        if units >= self.len() {
            self.len()
        } else if self.as_bytes()[..units].is_ascii() {
            units
        } else {
            self.char_indices().nth(units).map_or(self.len(), |(at, _)| at)
        }
    }

    #[inline]
    fn append_to(&self, out: &mut String) {
        out.push_str(self);
    }

    fn append_again(out: &mut String, bytes: usize) {
        out.extend_from_within(out.len() - bytes..);
    }
}

impl Units for [u8] {
    type In = &'static [u8];
    type Out = Vec<u8>;

    fn units(&self) -> usize {
        self.len()
    }

    fn offset(&self, units: usize) -> usize {
        units.min(self.len())
    }

    fn append_to(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(self);
    }

    fn append_again(out: &mut Vec<u8>, bytes: usize) {
        out.extend_from_within(out.len() - bytes..);
    }
}

/// A kernel whose result is a part of its first argument, and shares that argument's buffers.
///
/// Any NULL argument gives NULL, so a parameter that is an `Option` is `None` only when its argument is absent.
pub fn slices<A: Input, B: Input>(
    slice: impl for<'a> Fn(&'a str, A::Item<'a>, B::Item<'a>) -> Result<Option<&'a str>> + Send + 'static,
) -> Result<ScalarKernel> {
    Ok(Box::new(move |args, rows| {
        let (texts, second, third) = (args[0].array.as_string_view(), Arg::<A>::new(args, 1), Arg::<B>::new(args, 2));
        let (valid, mut nulls) = (valid_rows(args, rows), NullBufferBuilder::new(rows));
        let mut views = vec![0; rows];
        for (row, view) in views.iter_mut().enumerate() {
            let (index, is_valid) = (args[0].index(row), valid.as_ref().is_none_or(|valid| valid.is_valid(row)));
            let text = texts.value(index);
            let part = if is_valid { slice(text, second.at(row), third.at(row))? } else { None };
            nulls.append(part.is_some());
            *view = part.map_or(0, |part| view_of_part(part, text, texts.views()[index]));
        }
        // SAFETY: each view holds a `&str` inline, or points at one that `view_of_part` checked to lie within a value
        // of `texts`, whose buffers the result keeps.
        let parts =
            unsafe { StringViewArray::new_unchecked(views.into(), texts.data_buffers().to_vec(), nulls.finish()) };
        Ok(Arc::new(parts))
    }))
}

#[inline]
fn view_of_part(part: &str, whole: &str, view_of_whole: u128) -> u128 {
    if part.len() <= INLINE_BYTES {
        return make_view(part.as_bytes(), 0, 0);
    }
    let skipped = part.as_ptr().addr().wrapping_sub(whole.as_ptr().addr());
    assert!(skipped <= whole.len() && part.len() <= whole.len() - skipped, "a slice lies within its text");
    let view = ByteView::from(view_of_whole);
    make_view(part.as_bytes(), view.buffer_index, view.offset + skipped as u32)
}

/// An ARRAY<STRING> for each row in which no argument is NULL. The row is NULL if `fill` returns false.
pub fn string_lists(
    args: &[Vector],
    rows: usize,
    mut fill: impl FnMut(&mut StringViewBuilder, usize) -> Result<bool>,
) -> Result<ArrayRef> {
    let (valid, mut nulls) = (valid_rows(args, rows), NullBufferBuilder::new(rows));
    let (mut items, mut offsets) = (StringViewBuilder::new(), OffsetBufferBuilder::new(rows));
    for row in 0..rows {
        let before = items.len();
        nulls.append(valid.as_ref().is_none_or(|valid| valid.is_valid(row)) && fill(&mut items, row)?);
        offsets.push_length(items.len() - before);
    }
    Ok(list_array(offsets.finish(), Arc::new(items.finish()), nulls.finish()))
}

/// What has been made from patterns, so that a constant is prepared once, and only when a row needs it.
pub struct Prepared<T> {
    entries: RefCell<Vec<(String, T)>>,
    positions: RefCell<HashMap<String, usize>>,
    last: Cell<usize>,
}

impl<T> Default for Prepared<T> {
    fn default() -> Self {
        Self { entries: RefCell::default(), positions: RefCell::default(), last: Cell::new(0) }
    }
}

impl<T> Prepared<T> {
    const CAPACITY: usize = 256;

    /// The value for `pattern`. It must be dropped before the next call.
    #[inline]
    pub fn get(&self, pattern: &str, prepare: impl FnOnce(&str) -> Result<T>) -> Result<Ref<'_, T>> {
        if self.entries.borrow().get(self.last.get()).is_none_or(|(last, _)| last != pattern) {
            self.last.set(self.position(pattern, prepare)?);
        }
        Ok(Ref::map(self.entries.borrow(), |entries| &entries[self.last.get()].1))
    }

    fn position(&self, pattern: &str, prepare: impl FnOnce(&str) -> Result<T>) -> Result<usize> {
        let (mut entries, mut positions) = (self.entries.borrow_mut(), self.positions.borrow_mut());
        if let Some(position) = positions.get(pattern) {
            return Ok(*position);
        }
        if entries.len() == Self::CAPACITY {
            entries.clear();
            positions.clear();
        }
        entries.push((pattern.to_owned(), prepare(pattern)?));
        positions.insert(pattern.to_owned(), entries.len() - 1);
        Ok(entries.len() - 1)
    }
}
