//! Running partitions on threads.
//!
//! Operators block, so each pipeline has threads of its own, and the operating system shares the cores among queries.
//! A plan with one partition never leaves the calling thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};

use firesteel_plan::backend::Batches;
use firesteel_plan::{Batch, Error, Result};
use parking_lot::Mutex;

use crate::node::{self, Node};
use crate::spool::Spool;

fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::internal(message.unwrap_or("a task panicked")))
    })
}

pub fn contain_panics(mut batches: Batches) -> Batches {
    node::stream(move || without_panic(|| batches.next().transpose()))
}

/// Gives each partition of `input` to `consume`, and returns the results in order. The first failure stops the rest.
pub fn each_partition<T: Send>(input: &Node, consume: impl Fn(usize, Batches) -> Result<T> + Sync) -> Result<Vec<T>> {
    let (next, failed) = (AtomicUsize::new(0), Arc::new(AtomicBool::new(false)));
    let results = Mutex::new(Ok(Vec::new()));
    let work = || {
        while let partition = next.fetch_add(1, Ordering::Relaxed)
            && partition < input.partitions
            && !failed.load(Ordering::Relaxed)
        {
            let stop = failed.clone();
            let result = without_panic(|| {
                consume(partition, Box::new(input.open(partition)?.take_while(move |_| !stop.load(Ordering::Relaxed))))
            });
            let mut results = results.lock();
            match (&mut *results, result) {
                (Ok(done), Ok(value)) => done.push((partition, value)),
                (Ok(_), Err(error)) => {
                    *results = Err(error);
                    failed.store(true, Ordering::Relaxed);
                }
                (Err(_), _) => {}
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..input.partitions.min(input.context.threads) {
            // If no thread is to be had, the others do its share.
            _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
    let mut results = results.into_inner()?;
    results.sort_unstable_by_key(|(partition, _)| *partition);
    Ok(results.into_iter().map(|(_, value)| value).collect())
}

/// Every row of `input`, in order.
pub fn collect(input: &Node) -> Result<Batch> {
    let batches = each_partition(input, |_, batches| batches.collect::<Result<Vec<_>>>())?;
    Batch::concat(&input.output, &batches.concat())
}

/// Each partition of `input`, stored.
pub fn store(input: &Node) -> Result<Vec<Spool>> {
    each_partition(input, |_, batches| Spool::of(&input.context, batches))
}

/// The batches of every partition, in order. Later partitions run ahead while memory allows.
pub fn in_order(input: &Node) -> Result<Batches> {
    /// How far a partition may run ahead of the reader, in batches.
    const AHEAD: usize = 1024;
    if input.partitions == 1 {
        return input.open(0);
    }
    let (senders, receivers): (Vec<_>, Vec<_>) = (0..input.partitions).map(|_| mpsc::channel()).unzip();
    let pending = Arc::new(Mutex::new(senders.into_iter().enumerate()));
    for _ in 0..input.partitions.min(input.context.threads) {
        let (input, pending) = (input.clone(), pending.clone());
        let work = move || {
            while let Some((partition, sender)) = { pending.lock().next() } {
                if send_partition(&input, partition, &sender, AHEAD).is_none() {
                    break;
                }
            }
        };
        std::thread::Builder::new().spawn(work).map_err(Error::internal)?;
    }
    Ok(Box::new(receivers.into_iter().flatten().map(|sent: Sent| {
        _ = sent.read.send(());
        sent.batch
    })))
}

struct Sent {
    batch: Result<Batch>,
    /// Tells the sender that the batch has left the queue.
    read: mpsc::Sender<()>,
}

/// `None` if the reader has gone.
fn send_partition(input: &Node, partition: usize, sender: &mpsc::Sender<Sent>, ahead: usize) -> Option<()> {
    let (node, memory) = (input.clone(), &input.context.memory);
    let reservation = memory.spillable();
    let mut unread = std::collections::VecDeque::new();
    for batch in contain_panics(node::lazily(move || node.open(partition))) {
        let (failed, size) = (batch.is_err(), batch.as_ref().map_or(0, crate::memory::size_of));
        let (read, was_read) = mpsc::channel();
        sender.send(Sent { batch, read }).ok().filter(|()| !failed)?;
        while unread.len() >= ahead || reservation.try_grow(size).is_err() {
            let Some((oldest, size)): Option<(mpsc::Receiver<()>, usize)> = unread.pop_front() else {
                reservation.grow(size);
                break;
            };
            oldest.recv().ok()?;
            reservation.shrink(size);
        }
        unread.push_back((was_read, size));
    }
    Some(())
}
