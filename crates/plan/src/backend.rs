//! The contract for running physical plans.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::library::Task;
use crate::profile::Profile;
use crate::{Batch, PhysicalPlan, Result, Settings, fail};

pub trait Backend: Send + Sync {
    /// Starts a job. Batches arrive in the order of the plan's partitions, and dropping them ends the job.
    fn run(&self, plan: &PhysicalPlan, job: &Job) -> Result<Batches>;

    /// How many tasks can run at once.
    fn parallelism(&self) -> usize;
}

/// `next` blocks, so it must not be called on an async runtime's thread.
pub type Batches = Box<dyn Iterator<Item = Result<Batch>> + Send>;

#[derive(Clone)]
pub struct Job {
    pub settings: Settings,
    pub task: Task,
    pub cancel: Cancel,
    /// Where to count what each operator does, if anywhere.
    pub profile: Option<Arc<Profile>>,
}

/// Asks a job to stop.
#[derive(Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

thread_local! {
    static WATCHED: RefCell<Option<Cancel>> = const { RefCell::new(None) };
}

impl Cancel {
    /// Runs `work`, in which kernels that can be slow notice this request through [`Self::check_watched`].
    pub fn watch<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        struct Restore(Option<Cancel>);
        impl Drop for Restore {
            fn drop(&mut self) {
                WATCHED.set(self.0.take());
            }
        }
        let _outer = Restore(WATCHED.replace(Some(self.clone())));
        let result = work();
        // A `try_` function may have taken the request for a failure of its own.
        self.check().and(result)
    }

    pub fn check_watched() -> Result<()> {
        WATCHED.with_borrow(|watched| watched.as_ref().map_or(Ok(()), Self::check))
    }

    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) {
            fail!(Spark, "OPERATION_CANCELED", "The operation was cancelled.");
        }
        Ok(())
    }
}
