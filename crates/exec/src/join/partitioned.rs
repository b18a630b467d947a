//! A join whose built side does not fit in memory: both sides are dealt into buckets by hash, and joined bucket by
//! bucket. Rows stay in their partition, but lose their order.

use std::sync::{Arc, Weak};

use firesteel_plan::Result;
use firesteel_plan::backend::Batches;
use parking_lot::Mutex;

use super::build::{BuildLayout, Built, Matches};
use super::probe::Probe;
use crate::exchange::Dealer;
use crate::expressions::Projector;
use crate::node::{self, Node};
use crate::spool::Spool;

pub struct Partitioned {
    layout: Arc<BuildLayout>,
    buckets: Vec<Bucket>,
}

struct Bucket {
    rows: Spool,
    /// Shared by the tasks that are at this bucket at the same time. One that comes later builds it again.
    table: Mutex<Weak<Built>>,
    matches: Arc<Matches>,
}

impl Partitioned {
    pub fn new(layout: Arc<BuildLayout>, rows: Spool, probe_partitions: usize) -> Result<Self> {
        const MOST_BUCKETS: usize = 256;
        let context = &layout.context;
        let bucket_bytes = (context.memory.largest_table() / context.threads).max(1);
        let mut dealer = Dealer::new(context, (2 * rows.table_bytes().div_ceil(bucket_bytes)).min(MOST_BUCKETS));
        for batch in rows.read() {
            context.check_cancelled()?;
            let batch = batch?;
            dealer.deal_by_hash(&batch, &batch.select(&layout.key_positions).columns)?;
        }
        let bucket = |rows| Bucket { matches: layout.matches(&rows, probe_partitions), rows, table: Mutex::default() };
        Ok(Self { buckets: dealer.buckets.into_iter().map(bucket).collect(), layout })
    }

    pub fn probe(self: Arc<Self>, probe: Arc<Probe>, input: &Node, partition: usize) -> Result<Batches> {
        let mut dealer = Dealer::new(&input.context, self.buckets.len());
        dealer.deal_all(input.open(partition)?, Projector::new(&probe.keys, input, partition)?)?;
        let input = input.clone();
        Ok(node::chain(dealer.buckets.into_iter().enumerate(), move |(at, rows)| {
            let bucket = &self.buckets[at];
            probe.run(self.table(bucket)?, bucket.matches.clone(), &input, partition, || Ok(rows.read()))
        }))
    }

    fn table(&self, bucket: &Bucket) -> Result<Arc<Built>> {
        let mut shared = bucket.table.lock();
        if let Some(table) = shared.upgrade() {
            return Ok(table);
        }
        let (table, _) = self.layout.build(bucket.rows.clone(), &[])?;
        *shared = Arc::downgrade(&table);
        Ok(table)
    }
}
