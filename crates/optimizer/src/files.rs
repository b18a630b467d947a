//! What is known of each relation's files, fetched once for a query however often it reads them.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use firesteel_plan::sources::{FileRelation, Split, Statistics};
use firesteel_plan::{Node, Plan, Result, Tree};

use crate::Optimizer;

const FORCE_REWRITES: &str = "spark.firesteel.forceRewrites";

/// Below this many bytes of files, planning by cost and running in parallel take longer than they save.
pub(crate) const LARGE_BYTES: u64 = 512 << 10;
/// The same for rows that are not in files.
pub(crate) const LARGE_ROWS: u64 = 32 << 10;

#[derive(Default)]
pub(crate) struct Cache(RefCell<Vec<Arc<Files>>>);

pub(crate) struct Files {
    relation: Arc<FileRelation>,
    pub splits: Vec<Split>,
    pub bytes: u64,
    statistics: OnceLock<Statistics>,
}

impl Files {
    pub fn statistics(&self, optimizer: &Optimizer) -> &Statistics {
        // A file that cannot be read is for the scan to report.
        self.statistics.get_or_init(|| optimizer.sources.statistics(&self.relation, &self.splits).unwrap_or_default())
    }
}

pub(crate) fn split_bytes(split: &Split) -> u64 {
    split.range.end - split.range.start
}

fn is_same(a: &Arc<FileRelation>, b: &Arc<FileRelation>) -> bool {
    Arc::ptr_eq(a, b)
        || ((&a.paths, &a.format, &a.options, &a.table) == (&b.paths, &b.format, &b.options, &b.table)
            && (&a.fields, a.partition_columns) == (&b.fields, b.partition_columns))
}

impl Optimizer<'_> {
    pub(crate) fn files(&self, relation: &Arc<FileRelation>) -> Result<Arc<Files>> {
        if let Some(files) = self.files.0.borrow().iter().find(|files| is_same(&files.relation, relation)) {
            return Ok(files.clone());
        }
        let splits = self.sources.splits(relation, self.settings)?;
        let bytes = splits.iter().map(split_bytes).sum();
        let files = Arc::new(Files { relation: relation.clone(), splits, bytes, statistics: OnceLock::new() });
        self.files.0.borrow_mut().push(files.clone());
        Ok(files)
    }

    /// Whether to make every rewrite that is meant for large data, whatever the estimates say.
    pub(crate) fn forces_rewrites(&self) -> bool {
        self.settings.flag(FORCE_REWRITES, false)
    }

    /// Whether `plan` reads enough data to be planned by cost and run in parallel.
    pub(crate) fn is_large(&self, plan: &Plan) -> Result<bool> {
        if self.forces_rewrites() {
            return Ok(true);
        }
        let (mut bytes, mut rows) = (0u64, 0u64);
        for node in plan.walk() {
            match node.node() {
                Node::Relation { relation, .. } => bytes += self.files(relation)?.bytes,
                Node::Local(relation) => rows = rows.saturating_add(relation.data().rows as u64),
                Node::Range(range) => rows = rows.saturating_add(range.row_count()),
                _ => {}
            }
        }
        Ok(bytes >= LARGE_BYTES || rows >= LARGE_ROWS)
    }
}
