//! What each operator did in one run of a job, for EXPLAIN ANALYZE.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use foldhash::HashMap;

use crate::{PhysicalPlan, Tree};

/// Counters for the operators of one plan, which must outlive it.
pub struct Profile(HashMap<usize, Counters>);

#[derive(Default)]
pub struct Counters {
    calls: AtomicU64,
    rows: AtomicU64,
    nanos: AtomicU64,
}

impl Counters {
    pub fn add(&self, rows: usize, time: Duration) {
        self.calls.fetch_add(1, Ordering::Relaxed);
        self.rows.fetch_add(rows as u64, Ordering::Relaxed);
        self.nanos.fetch_add(time.as_nanos() as u64, Ordering::Relaxed);
    }

    /// The rows given and the time spent, with that of the inputs, over all tasks. `None` if the operator never ran,
    /// or ran as part of the one above it.
    pub fn totals(&self) -> Option<(u64, Duration)> {
        let [calls, rows, nanos] = [&self.calls, &self.rows, &self.nanos].map(|count| count.load(Ordering::Relaxed));
        (calls > 0).then(|| (rows, Duration::from_nanos(nanos)))
    }
}

impl Profile {
    pub fn new(plan: &PhysicalPlan) -> Self {
        Self(plan.walk().into_iter().map(|node| (address(node), Counters::default())).collect())
    }

    pub fn of(&self, operator: &PhysicalPlan) -> Option<&Counters> {
        self.0.get(&address(operator))
    }
}

fn address(operator: &PhysicalPlan) -> usize {
    std::ptr::from_ref(&**operator).addr()
}
