//! Lowered operators, and the streams of batches that they give.

use std::sync::{Arc, OnceLock};

use firesteel_plan::backend::Batches;
use firesteel_plan::limits::{BATCH_ITEMS, items_in};
use firesteel_plan::{Batch, Column, ColumnId, Error, Result, deep};
use parking_lot::Mutex;

use crate::context::Context;

type Open = dyn Fn(usize) -> Result<Batches> + Send + Sync;

/// An operator that is ready to run. Each partition is opened at most once.
#[derive(Clone)]
pub struct Node {
    pub context: Arc<Context>,
    pub output: Arc<[Column]>,
    pub partitions: usize,
    open: Arc<DeepDrop<Box<Open>>>,
}

impl Node {
    pub fn new(
        context: &Arc<Context>,
        output: &[Column],
        partitions: usize,
        open: impl Fn(usize) -> Result<Batches> + Send + Sync + 'static,
    ) -> Self {
        Self {
            context: context.clone(),
            output: output.into(),
            partitions,
            open: Arc::new(DeepDrop(Some(Box::new(open)))),
        }
    }

    /// A node that transforms each partition of this one.
    pub fn then(
        self,
        output: &[Column],
        transform: impl Fn(&Node, usize) -> Result<Batches> + Send + Sync + 'static,
    ) -> Self {
        Self::new(&self.context.clone(), output, self.partitions, move |partition| transform(&self, partition))
    }

    /// The partition's batches, none of them empty. This may block while a pipeline breaker below reads its input.
    pub fn open(&self, partition: usize) -> Result<Batches> {
        let batches = self.open.0.as_ref().map(|open| deep(|| open(partition))).transpose()?;
        Ok(Box::new(Guarded { batches: DeepDrop(batches), context: self.context.clone() }))
    }

    pub fn ids(&self) -> Vec<ColumnId> {
        self.output.iter().map(|column| column.id).collect()
    }

    /// Just the `wanted` columns.
    pub fn narrowed(self, wanted: &[Column]) -> Result<Self> {
        if *self.output == *wanted {
            return Ok(self);
        }
        let positions: Arc<[usize]> = positions(&self.output, wanted)?.into();
        Ok(self.then(wanted, move |input, partition| {
            let positions = positions.clone();
            Ok(map(input.open(partition)?, move |batch| Ok(batch.select(&positions))))
        }))
    }
}

/// Where each of `wanted` is in `columns`.
pub fn positions<'a>(columns: &[Column], wanted: impl IntoIterator<Item = &'a Column>) -> Result<Vec<usize>> {
    let places: firesteel_plan::expr::ColumnMap<usize> = columns.iter().map(|column| column.id).zip(0..).collect();
    let find = |column: &Column| {
        places.get(&column.id).copied().ok_or_else(|| Error::internal(format!("{column} is missing")))
    };
    wanted.into_iter().map(find).collect()
}

/// Drops the head of a long chain without exhausting the stack.
struct DeepDrop<T>(Option<T>);

impl<T> Drop for DeepDrop<T> {
    fn drop(&mut self) {
        deep(|| self.0 = None);
    }
}

/// What lies between any two operators: it notices a cancel, and frees the input as soon as that ends or fails.
struct Guarded {
    batches: DeepDrop<Batches>,
    context: Arc<Context>,
}

impl Iterator for Guarded {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        loop {
            let batches = self.batches.0.as_mut()?;
            match self.context.check_cancelled().map_or_else(|error| Some(Err(error)), |()| deep(|| batches.next())) {
                Some(Ok(batch)) if batch.rows == 0 => {}
                Some(Ok(batch)) => return Some(Ok(batch)),
                end => {
                    self.batches = DeepDrop(None);
                    return end;
                }
            }
        }
    }
}

/// A stream that ends when `next` gives `None`.
pub fn stream(mut next: impl FnMut() -> Result<Option<Batch>> + Send + 'static) -> Batches {
    Box::new(std::iter::from_fn(move || next().transpose()))
}

pub fn stream_of(batches: impl IntoIterator<Item = Batch, IntoIter: Send + 'static>) -> Batches {
    Box::new(batches.into_iter().map(Ok))
}

pub fn map(input: Batches, mut transform: impl FnMut(Batch) -> Result<Batch> + Send + 'static) -> Batches {
    Box::new(input.map(move |batch| transform(batch?)))
}

/// Cuts batches smaller, from the first one whose values are too large together.
#[derive(Default)]
pub struct Parts {
    most_rows: Option<usize>,
}

impl Parts {
    /// Applies `work` to the first rows of `rest`, and leaves the others there.
    pub fn take<T>(
        &mut self,
        rest: &mut Option<Batch>,
        mut work: impl FnMut(&Batch) -> Result<T>,
    ) -> Option<Result<T>> {
        let batch = rest.take()?;
        loop {
            let rows = self.most_rows.map_or(batch.rows, |most| most.min(batch.rows));
            match if rows == batch.rows { work(&batch) } else { work(&batch.slice(0, rows)) } {
                Err(error) if error.is_about_size() && rows > 1 => self.most_rows = Some(rows.div_ceil(16)),
                result => {
                    *rest = (rows < batch.rows).then(|| batch.slice(rows, batch.rows - rows));
                    return Some(result);
                }
            }
        }
    }
}

/// Applies `work` to each batch, in [`Parts`] if need be.
pub fn in_parts<T>(
    mut input: Batches,
    mut work: impl FnMut(&Batch) -> Result<T> + Send,
) -> impl Iterator<Item = Result<T>> + Send {
    let (mut parts, mut rest) = (Parts::default(), None);
    std::iter::from_fn(move || {
        if rest.is_none() {
            match input.next()? {
                Ok(batch) => rest = Some(batch),
                Err(error) => return Some(Err(error)),
            }
        }
        parts.take(&mut rest, &mut work)
    })
}

/// The array elements in a batch.
pub fn items_of(batch: &Batch) -> usize {
    batch.columns.iter().map(|column| items_in(column, 0, batch.rows)).sum()
}

/// The streams that `open` makes of `items`, one after another. Each is opened only when it is reached.
pub fn chain<T>(
    items: impl IntoIterator<Item = T, IntoIter: Send + 'static>,
    mut open: impl FnMut(T) -> Result<Batches> + Send + 'static,
) -> Batches {
    Box::new(
        items
            .into_iter()
            .flat_map(move |item| open(item).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))),
    )
}

/// A stream that is opened when it is first read.
pub fn lazily(open: impl FnOnce() -> Result<Batches> + Send + 'static) -> Batches {
    chain([open], |open| open())
}

/// Joins small batches, so that the cost of each batch above is spread over enough rows.
pub fn coalesce(mut batches: Batches, source: &Node) -> Batches {
    let (schema, enough) = (source.output.clone(), source.context.batch_rows / 8);
    stream(move || {
        let (mut pending, mut rows, mut items) = (Vec::new(), 0, 0);
        while rows <= enough
            && items < BATCH_ITEMS / 16
            && let Some(batch) = batches.next().transpose()?
        {
            rows += batch.rows;
            items += items_of(&batch);
            pending.push(batch);
        }
        (rows > 0).then(|| Batch::concat(&schema, &pending)).transpose()
    })
}

type Compute<T> = Box<dyn FnOnce() -> Result<T> + Send>;

/// Work that several partitions need: the first to ask does it while the others wait.
pub struct Once<T> {
    compute: Mutex<Option<Compute<T>>>,
    result: OnceLock<Result<T>>,
}

impl<T> Once<T> {
    /// What `compute` captures, such as its input's state, is freed once it has run.
    pub fn new(compute: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        Self { compute: Mutex::new(Some(Box::new(compute))), result: OnceLock::new() }
    }

    pub fn get(&self) -> Result<&T> {
        let compute = || self.compute.lock().take().ok_or_else(|| Error::internal("another task failed"))?();
        self.result.get_or_init(compute).as_ref().map_err(Error::clone)
    }
}
