//! The record of what each rule did, for EXPLAIN RULES.

use std::cell::RefCell;
use std::fmt::Write;

use firesteel_plan::{Expr, Plan, Tree};
use itertools::Itertools;

/// Costs nothing until it is started.
#[derive(Default)]
pub(crate) struct Trace(RefCell<Option<String>>);

impl Trace {
    pub fn start(&self) {
        self.0.replace(Some(String::new()));
    }

    pub fn finish(&self) -> String {
        self.0.take().unwrap_or_default()
    }

    pub fn note(&self, line: impl FnOnce() -> String) {
        if let Some(text) = &mut *self.0.borrow_mut() {
            _ = writeln!(text, "{}", line());
        }
    }

    pub fn expr(&self, batch: &str, rule: &str, before: &Expr, after: &Expr) {
        self.note(|| format!("{batch}: {rule}\n- {before}\n+ {after}\n"));
    }

    pub fn plan(&self, batch: &str, rule: &str, before: &Plan, after: &Plan) {
        if !before.is(after) {
            self.note(|| format!("{batch}: {rule}\n{}", difference(before, after)));
        }
    }
}

/// Both plans from the first to the last line at which they differ.
fn difference(before: &Plan, after: &Plan) -> String {
    let (before, after) = (before.tree_string(), after.tree_string());
    let (before, after) = (before.lines().collect_vec(), after.lines().collect_vec());
    let start = before.iter().zip(&after).take_while(|(a, b)| a == b).count();
    let (before, after) = (&before[start..], &after[start..]);
    let same_end = before.iter().rev().zip(after.iter().rev()).take_while(|(a, b)| a == b).count();
    let marked = |mark: char, lines: &[&str]| {
        lines[..lines.len() - same_end].iter().map(|line| format!("{mark} {line}\n")).join("")
    };
    marked('-', before) + &marked('+', after)
}
