//! A running call, and the buffer between the thread that produces its responses and whoever reads them.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use arrow::array::RecordBatch;
use bytes::Bytes;
use firesteel_plan::backend::Cancel;
use firesteel_plan::{Result, error, fail};
use futures::Stream;
use parking_lot::{Condvar, Mutex};

use crate::Failure;

/// How far production may run ahead of the reader.
const MAX_UNREAD_BYTES: usize = 16 << 20;
/// How much of what was sent is kept for a client that reattaches and has released none of it.
const MAX_KEPT_BYTES: usize = 64 << 20;

/// One response.
#[derive(Clone)]
pub struct Reply {
    pub message: Bytes,
    /// For a client in this process: the rows that the message's empty batch stands for.
    pub rows: Option<RecordBatch>,
}

impl Reply {
    fn size(&self) -> usize {
        self.message.len() + self.rows.as_ref().map_or(0, RecordBatch::get_array_memory_size)
    }
}

impl From<Bytes> for Reply {
    fn from(message: Bytes) -> Self {
        Self { message, rows: None }
    }
}

#[derive(Default)]
pub(crate) struct Operation {
    pub id: String,
    pub tags: Vec<String>,
    /// Whether it outlives its reader, and keeps responses until they are released.
    pub is_reattachable: bool,
    pub cancel: Cancel,
    buffer: Mutex<Buffer>,
    has_room: Condvar,
}

/// Responses are numbered from zero.
#[derive(Default)]
struct Buffer {
    replies: VecDeque<Reply>,
    /// The number of `replies[0]`.
    first: usize,
    /// How many of `replies` the reader has had.
    read: usize,
    outcome: Option<Result<(), Failure>>,
    waker: Option<Waker>,
    /// Counts readers. Only the latest is served.
    reader: u64,
    detached_at: Option<Instant>,
}

impl Buffer {
    fn size(&self, range: impl std::ops::RangeBounds<usize>) -> usize {
        self.replies.range(range).map(Reply::size).sum()
    }

    fn forget(&mut self, count: usize) {
        self.replies.drain(..count);
        self.first += count;
        self.read -= count;
    }

    fn wake(&mut self) {
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
    }
}

impl Operation {
    pub fn new(id: String, tags: Vec<String>, is_reattachable: bool) -> Self {
        Self { id, tags, is_reattachable, ..Self::default() }
    }

    /// Waits while the reader is far behind.
    pub fn send(&self, reply: Reply) -> Result<()> {
        let mut buffer = self.buffer.lock();
        while buffer.outcome.is_none() && buffer.size(buffer.read..) > MAX_UNREAD_BYTES {
            self.has_room.wait(&mut buffer);
        }
        self.cancel.check()?;
        buffer.replies.push_back(reply);
        buffer.wake();
        Ok(())
    }

    /// Returns false if it had finished already.
    pub fn finish(&self, outcome: Result<(), Failure>) -> bool {
        let mut buffer = self.buffer.lock();
        let was_running = buffer.outcome.is_none();
        buffer.outcome.get_or_insert(outcome);
        buffer.wake();
        was_running
    }

    /// Fails the reader at once, and asks the work to stop. Returns false if it had finished already.
    pub fn interrupt(&self) -> bool {
        self.cancel.request();
        let was_running = self.finish(self.cancel.check().map_err(Failure::from));
        self.has_room.notify_all();
        was_running
    }

    /// `None` while it runs, and then whether it succeeded.
    pub fn succeeded(&self) -> Option<bool> {
        self.buffer.lock().outcome.as_ref().map(Result::is_ok)
    }

    /// Whether nobody will read it again, given that a client may take `patience` to reattach.
    pub fn is_abandoned(&self, patience: Duration) -> bool {
        self.buffer.lock().detached_at.is_some_and(|since| !self.is_reattachable || since.elapsed() > patience)
    }

    pub fn release_through(&self, number: usize) {
        let mut buffer = self.buffer.lock();
        let count = number.saturating_add(1).saturating_sub(buffer.first).min(buffer.read);
        buffer.forget(count);
    }

    /// Reads from the response with this number, in place of any earlier reader.
    pub fn attach(self: &Arc<Self>, number: usize) -> Result<Reader> {
        let mut buffer = self.buffer.lock();
        let Some(read) = number.checked_sub(buffer.first).filter(|read| *read <= buffer.replies.len()) else {
            fail!(Spark, "INVALID_CURSOR.POSITION_NOT_AVAILABLE", "Response {number} is not held any longer.");
        };
        buffer.read = read;
        buffer.reader += 1;
        buffer.detached_at = None;
        buffer.wake();
        Ok(Reader { operation: self.clone(), number: buffer.reader, is_done: false })
    }
}

pub(crate) struct Reader {
    operation: Arc<Operation>,
    number: u64,
    is_done: bool,
}

impl Stream for Reader {
    type Item = Result<Reply, Failure>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Self::Item>> {
        let Self { operation, number, is_done } = self.get_mut();
        let mut buffer = operation.buffer.lock();
        if *is_done {
            return Poll::Ready(None);
        }
        let outcome = if buffer.reader != *number {
            Err(error!(Spark, "INVALID_CURSOR.DISCONNECTED", "Another stream has taken over this result.").into())
        } else if let Some(reply) = buffer.replies.get(buffer.read).cloned() {
            buffer.read += 1;
            while buffer.read > 0 && (!operation.is_reattachable || buffer.size(..buffer.read - 1) > MAX_KEPT_BYTES) {
                buffer.forget(1);
            }
            operation.has_room.notify_all();
            return Poll::Ready(Some(Ok(reply)));
        } else if let Some(outcome) = &buffer.outcome {
            outcome.clone()
        } else {
            buffer.waker = Some(context.waker().clone());
            return Poll::Pending;
        };
        *is_done = true;
        Poll::Ready(outcome.err().map(Err))
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        let mut buffer = self.operation.buffer.lock();
        if buffer.reader != self.number {
            return;
        }
        buffer.detached_at = Some(Instant::now());
        if !self.operation.is_reattachable && !self.is_done {
            buffer.replies.clear();
            drop(buffer);
            self.operation.interrupt();
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::executor::block_on_stream;

    use super::*;

    fn finished(count: u8) -> Arc<Operation> {
        let operation = Arc::new(Operation::new(String::new(), Vec::new(), true));
        (0..count).for_each(|number| operation.send(Bytes::from(vec![number]).into()).unwrap());
        operation.finish(Ok(()));
        operation
    }

    fn numbers(reader: Reader) -> Vec<u8> {
        block_on_stream(reader).map(|reply| reply.unwrap().message[0]).collect()
    }

    #[test]
    fn resumes_anywhere_after_what_was_released() {
        let operation = finished(4);
        assert_eq!(numbers(operation.attach(0).unwrap()), [0, 1, 2, 3]);
        operation.release_through(1);
        assert_eq!(numbers(operation.attach(2).unwrap()), [2, 3]);
        assert_eq!(operation.attach(1).err().unwrap().condition, "INVALID_CURSOR.POSITION_NOT_AVAILABLE");
    }

    #[test]
    fn a_new_reader_disconnects_the_old_one() {
        let operation = finished(1);
        let (old, new) = (operation.attach(0).unwrap(), operation.attach(0).unwrap());
        assert!(block_on_stream(old).next().unwrap().err().unwrap().message.contains("DISCONNECTED"));
        assert_eq!(numbers(new), [0]);
    }

    #[test]
    fn losing_the_only_possible_reader_cancels() {
        let operation = Arc::new(Operation::default());
        drop(operation.attach(0));
        assert!(operation.cancel.check().is_err());
    }
}
