//! Keeps analyzed DataFrames from one statement to the next, since a Spark Connect client resends a whole plan with
//! each request.

use std::sync::Arc;

use firesteel_plan::{ColumnId, Result, deep};
use firesteel_syntax::{Query, Step};
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::Analyzer;
use crate::resolved::Resolved;

/// The memo starts afresh once its plans have this many columns in all.
const MAX_COLUMNS: usize = 4 << 20;

/// Analyzed subtrees, by the identity of their [`Query`] nodes. Its owner must clear it whenever a name or a setting
/// may have changed its meaning.
#[derive(Default)]
pub struct Memo(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    by_address: HashMap<usize, Arc<Entry>>,
    columns: usize,
}

struct Entry {
    query: Query,
    resolved: Resolved,
    effects: Effects,
}

/// What analyzing a subtree did to the analyzer, which using it again must repeat.
#[derive(Default)]
pub struct Effects {
    /// An id for the subtree itself, and those that it took over from the tree.
    pub claimed: Vec<ColumnId>,
    pub metadata_sources: Vec<(ColumnId, ColumnId)>,
    inputs: Vec<Arc<Entry>>,
}

impl Memo {
    pub fn clear(&self) {
        *self.0.lock() = Entries::default();
    }

    fn insert(&self, entry: Arc<Entry>) {
        let mut entries = self.0.lock();
        if entries.columns > MAX_COLUMNS {
            *entries = Entries::default();
        }
        entries.columns += entry.resolved.plan.output().len().max(1) + 64;
        entries.by_address.entry(entry.query.address()).or_insert(entry);
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        deep(|| self.effects.inputs.clear());
    }
}

impl Entry {
    /// This entry and all beneath it, each with whether its DataFrame's columns can be named from above.
    fn with_descendants(&self) -> Vec<(&Entry, bool)> {
        let mut all = vec![(self, true)];
        let mut next = 0;
        while let Some(&(entry, is_reachable)) = all.get(next) {
            let is_reachable = is_reachable && !hides_frames(&entry.query);
            all.extend(entry.effects.inputs.iter().map(|input| (&**input, is_reachable)));
            next += 1;
        }
        all
    }
}

/// The DataFrames inside a union do not own its columns.
pub fn hides_frames(query: &Query) -> bool {
    matches!(query.step(), Step::Union { .. })
}

impl Analyzer<'_> {
    /// Runs `analyze` on `query`, unless the memo has a result whose ids the statement does not use yet.
    pub(crate) fn memoized(
        &mut self,
        query: &Query,
        analyze: fn(&mut Self, &Query) -> Result<Resolved>,
    ) -> Result<Resolved> {
        let context = &self.context;
        let stands_alone = context.origin.depth == 0 && context.ctes.is_empty() && context.enclosing.is_none();
        let is_kept = stands_alone && (query.plan_id().is_some() || hides_frames(query));
        let Some(memo) = self.memo.filter(|_| is_kept) else { return analyze(self, query) };
        let known = memo.0.lock().by_address.get(&query.address()).cloned();
        let entry = match known.filter(|entry| self.replay(entry)) {
            Some(entry) => entry,
            None => {
                let outside = std::mem::take(&mut self.effects);
                self.claim(ColumnId::fresh());
                let resolved = analyze(self, query);
                let effects = std::mem::replace(&mut self.effects, outside);
                let entry = Arc::new(Entry { query: query.clone(), resolved: resolved?, effects });
                memo.insert(entry.clone());
                entry
            }
        };
        self.effects.inputs.push(entry.clone());
        Ok(entry.resolved.clone())
    }

    /// Whether the statement may use `id`, which it then cannot do again.
    pub(crate) fn claim(&mut self, id: ColumnId) -> bool {
        let is_new = self.claimed.insert(id);
        self.effects.claimed.extend(is_new.then_some(id));
        is_new
    }

    fn replay(&mut self, entry: &Entry) -> bool {
        let all = entry.with_descendants();
        if all.iter().flat_map(|(entry, _)| &entry.effects.claimed).any(|id| self.claimed.contains(id)) {
            return false;
        }
        for (entry, is_reachable) in all {
            self.claimed.extend(&entry.effects.claimed);
            self.metadata_sources.extend(entry.effects.metadata_sources.iter().copied());
            if is_reachable {
                self.note_frame(&entry.query, &entry.resolved);
            }
        }
        true
    }

    pub(crate) fn note_frame(&mut self, query: &Query, resolved: &Resolved) {
        if let Some(plan_id) = query.plan_id() {
            self.context.frames.entry(plan_id).or_default().push(resolved.clone());
        }
    }
}
