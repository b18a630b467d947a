//! Results that `cache` and `persist` keep in memory, and their use by later plans.

mod fingerprint;

use std::path::Path;
use std::sync::Arc;

pub(crate) use fingerprint::fingerprint;
use fingerprint::{Fingerprint, Fingerprints};
use firesteel_plan::expr::{Features, Subquery};
use firesteel_plan::{Batch, Expr, LocalRelation, Node, Op, Plan, Result, Tree, deep};
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::{DataFrame, SparkSession};

/// What was asked for. Rows are always kept in memory, once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StorageLevel {
    pub use_disk: bool,
    pub use_memory: bool,
    pub use_off_heap: bool,
    pub deserialized: bool,
    pub replication: i32,
}

impl StorageLevel {
    pub const NONE: Self =
        Self { use_disk: false, use_memory: false, use_off_heap: false, deserialized: false, replication: 1 };
    pub const MEMORY_AND_DISK: Self = Self { use_disk: true, use_memory: true, deserialized: true, ..Self::NONE };
}

/// Shared by all of an engine's sessions, as in Spark.
#[derive(Default)]
pub(crate) struct Cache(Mutex<HashMap<Fingerprint, Arc<Entry>>>);

struct Entry {
    level: StorageLevel,
    /// The files and folders that the plan reads.
    paths: Vec<String>,
    /// Filled by the first action that needs them.
    rows: Mutex<Option<Batch>>,
}

impl Cache {
    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }

    /// Has the plans that read `path` computed again.
    pub fn refresh_path(&self, path: &str) {
        for entry in self.0.lock().values_mut().filter(|entry| entry.reads(path)) {
            *entry = Arc::new(Entry { level: entry.level, paths: entry.paths.clone(), rows: None.into() });
        }
    }

    /// Forgets the plans that read `path`.
    pub fn remove_path(&self, path: &str) {
        self.0.lock().retain(|_, entry| !entry.reads(path));
    }
}

impl Entry {
    fn reads(&self, path: &str) -> bool {
        let absolute = |path: &str| {
            // Whatever a pattern matches lies below its plain part.
            let plain = path.find(['*', '?', '[', '{']).map_or(path, |at| &path[..path[..at].rfind('/').unwrap_or(0)]);
            std::path::absolute(Path::new(".").join(plain.trim_start_matches("file:"))).unwrap_or_default()
        };
        let changed = absolute(path);
        self.paths.iter().map(|read| absolute(read)).any(|read| read.starts_with(&changed) || changed.starts_with(read))
    }
}

/// The files and folders that a plan reads.
pub(crate) fn paths(plan: &Plan) -> Vec<String> {
    let of = |plan: &Plan| {
        if let Node::Relation { relation, .. } = plan.node() { relation.paths.clone() } else { Vec::new() }
    };
    plan.walk().into_iter().flat_map(of).collect()
}

impl DataFrame {
    /// Keeps the rows from the first action that computes them, for every later plan that contains this one.
    pub fn persist(&self, level: StorageLevel) -> Result<()> {
        let plan = self.analyzed()?;
        let (key, entry) = (fingerprint(plan), Entry { level, paths: paths(plan), rows: None.into() });
        if level.use_disk || level.use_memory {
            self.session().engine().cache.0.lock().entry(key).or_insert(Arc::new(entry));
        }
        Ok(())
    }

    pub fn unpersist(&self) -> Result<()> {
        let key = fingerprint(self.analyzed()?);
        self.session().engine().cache.0.lock().remove(&key);
        Ok(())
    }

    pub fn storage_level(&self) -> Result<Option<StorageLevel>> {
        let key = fingerprint(self.analyzed()?);
        Ok(self.session().engine().cache.0.lock().get(&key).map(|entry| entry.level))
    }

    /// Whether both plans are the same but for names.
    pub fn same_semantics(&self, other: &Self) -> Result<bool> {
        Ok(self.semantic_hash()? == other.semantic_hash()?)
    }

    pub fn semantic_hash(&self) -> Result<u128> {
        Ok(fingerprint(self.analyzed()?))
    }
}

impl SparkSession {
    /// The plan with stored rows in place of each part that is persisted. It computes those that are not stored yet.
    pub(crate) fn with_cached_parts(&self, plan: &Plan) -> Result<Plan> {
        self.substitute_cached(plan, true)
    }

    /// Like [`Self::with_cached_parts`] for a plan that will only be shown, so it computes nothing.
    pub(crate) fn with_cached_parts_marked(&self, plan: &Plan) -> Result<Plan> {
        self.substitute_cached(plan, false)
    }

    fn substitute_cached(&self, plan: &Plan, computes: bool) -> Result<Plan> {
        let entries = self.engine().cache.0.lock().clone();
        if entries.is_empty() {
            return Ok(plan.clone());
        }
        Substitution { session: self, computes, entries, fingerprints: Fingerprints::default() }.apply(plan)
    }
}

struct Substitution<'a> {
    session: &'a SparkSession,
    computes: bool,
    entries: HashMap<Fingerprint, Arc<Entry>>,
    fingerprints: Fingerprints,
}

impl Substitution<'_> {
    fn apply(&mut self, plan: &Plan) -> Result<Plan> {
        let key = self.fingerprints.of(plan);
        // A definition has to stay for its references, and local rows are stored already.
        let is_replaceable = !matches!(plan.node(), Node::CteDef(_) | Node::Hint(_) | Node::Local(_));
        let Some(entry) = self.entries.get(&key).filter(|_| is_replaceable).cloned() else {
            return self.apply_below(plan);
        };
        let mut stored = entry.rows.lock();
        let rows = match &*stored {
            Some(rows) => rows.clone(),
            None if !self.computes => Batch::empty(plan.output()),
            None => {
                self.entries.remove(&key);
                let source = self.apply_below(plan)?;
                self.entries.insert(key, entry.clone());
                stored.insert(self.session.collect_uncached(&source)?).clone()
            }
        };
        let mut relation = LocalRelation::new(plan.output().to_vec(), rows);
        relation.is_cached = true;
        Ok(relation.into())
    }

    fn apply_below(&mut self, plan: &Plan) -> Result<Plan> {
        plan.try_map_inputs(&mut |input| self.apply(input))?.try_map_exprs(&mut |expr| self.apply_in_subqueries(expr))
    }

    fn apply_in_subqueries(&mut self, expr: &Expr) -> Result<Expr> {
        if !expr.has(Features::SUBQUERY) {
            return Ok(expr.clone());
        }
        let args = deep(|| expr.args().iter().map(|arg| self.apply_in_subqueries(arg)).collect::<Result<_>>())?;
        let op = match expr.op() {
            Op::Subquery(subquery) => {
                Op::Subquery(Arc::new(Subquery { plan: self.apply(&subquery.plan)?, ..(**subquery).clone() }))
            }
            other => other.clone(),
        };
        Ok(Expr::new(op, args, expr.data_type().clone(), expr.nullable()))
    }
}
