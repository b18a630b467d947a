//! A scan's filters as a sequence of stages, each of which sees only the rows that are left.

use std::time::Instant;

use firesteel_functions::Builtins;
use firesteel_plan::library::{Evaluator, Scope};
use firesteel_plan::{Batch, ColumnId, Error, Expr, Op, Result};

use super::columns::Columns;
use super::reader::{Decoded, Rows};
use super::stage::{Stage, Test, keep_by_code, keep_marked};
use super::{Condition, ScanRequest};

/// Functions that give a result for every input.
const TOTAL_FUNCTIONS: [&str; 12] = [
    "startswith",
    "endswith",
    "contains",
    "substring",
    "substr",
    "length",
    "lower",
    "upper",
    "year",
    "month",
    "coalesce",
    "isnan",
];

pub struct Filters {
    stages: Vec<Stage>,
    pub conditions: Vec<Condition>,
    /// The rows that are left, once some have been removed.
    selected: Vec<u32>,
    scratch: Vec<u32>,
}

/// A failure to read, which names the file and may be tolerated, or a filter's own failure.
pub enum Failure {
    Reading(Error),
    Filtering(Error),
}

impl Filters {
    pub fn new(request: &ScanRequest, columns: &Columns) -> Result<Self> {
        let mut filters =
            Self { stages: Vec::new(), conditions: Vec::new(), selected: Vec::new(), scratch: Vec::new() };
        let stored = |id: ColumnId| columns.stored(request.position(id).ok()?);
        for (filter, is_pinned) in group_by_column(&request.filters) {
            let ids: Vec<_> = filter.columns().iter().map(|column| column.id).collect();
            let program = Builtins.compile(&filter, &Scope { columns: &ids, task: request.task })?;
            let inputs = ids.iter().map(|id| request.position(*id)).collect::<Result<_>>()?;
            filters.push(Test::Filter(program), inputs, Condition::of(&filter, &stored), is_pinned);
        }
        for (id, keys) in &request.key_filters {
            filters.push(Test::Keys(keys.clone()), vec![request.position(*id)?], Condition::Unknown, false);
        }
        Ok(filters)
    }

    fn push(&mut self, test: Test, inputs: Vec<usize>, condition: Condition, is_pinned: bool) {
        self.stages.push(Stage::new(test, inputs, self.conditions.len(), is_pinned));
        self.conditions.push(condition);
    }

    /// Takes in the bounds of the key filters, which are known only once their joins have been built.
    pub fn refresh(&mut self, columns: &Columns) {
        for stage in &self.stages {
            if let Test::Keys(keys) = &stage.test
                && let Some((column, bounds)) = columns.stored(stage.inputs[0]).zip(keys.bounds())
            {
                self.conditions[stage.condition] = Condition::between(column, bounds);
            }
        }
    }

    /// The rows of the current window that pass.
    pub fn select(&mut self, columns: &mut Columns) -> Result<Rows<'_>, Failure> {
        let total = columns.window.rows;
        let mut left = total;
        self.stages.sort_by(|a, b| a.rank().total_cmp(&b.rank()));
        for stage in &mut self.stages {
            if left == 0 || columns.reader.is_settled(stage.condition) || stage.rests(total) {
                continue;
            }
            let rows = if left == total { Rows::All(total) } else { Rows::At(&self.selected) };
            let started = Instant::now();
            narrow(stage, columns, rows, &mut self.scratch)?;
            stage.record(total, left, self.scratch.len(), started.elapsed());
            std::mem::swap(&mut self.selected, &mut self.scratch);
            left = self.selected.len();
        }
        Ok(if left == total { Rows::All(total) } else { Rows::At(&self.selected) })
    }
}

fn narrow(stage: &mut Stage, columns: &mut Columns, rows: Rows, kept: &mut Vec<u32>) -> Result<(), Failure> {
    if let (&[input], false) = (&stage.inputs[..], stage.is_pinned)
        && let Decoded::Codes { dictionary, codes } = columns.decode(input, rows).map_err(Failure::Reading)?
    {
        let expected_rows = (columns.window.group_rows / columns.window.rows).saturating_mul(rows.count());
        if let Some(passes) = stage.verdicts(&dictionary, expected_rows).map_err(Failure::Filtering)? {
            keep_by_code(rows, &codes, passes, kept);
            return Ok(());
        }
    }
    let inputs = stage.inputs.iter().map(|at| columns.values(*at, rows)).collect::<Result<_>>();
    let marks = stage.run(&Batch::new(inputs.map_err(Failure::Reading)?, rows.count()));
    keep_marked(rows, &marks.map_err(Failure::Filtering)?, kept);
    Ok(())
}

/// Joins the filters that read the same one column and cannot fail. The flag marks those that must stay in order.
fn group_by_column(filters: &[Expr]) -> Vec<(Expr, bool)> {
    let mut groups: Vec<(Expr, bool)> = Vec::new();
    let mut is_ordered = false;
    for filter in filters {
        // A random filter must see the same rows on every run, and whatever follows it must not remove any first.
        is_ordered |= !filter.is_deterministic();
        let is_pinned = is_ordered || filter.find(&may_fail).is_some();
        let columns = filter.columns();
        let fits =
            |group: &&mut (Expr, bool)| !group.1 && !is_pinned && columns.len() == 1 && group.0.columns() == columns;
        match groups.iter_mut().find(fits) {
            Some((group, _)) => *group = group.and(filter),
            None => groups.push((filter.clone(), is_pinned)),
        }
    }
    groups
}

fn may_fail(expr: &Expr) -> bool {
    match expr.parts() {
        (Op::Column(_) | Op::Literal(_) | Op::And | Op::Or | Op::Not | Op::Compare(_) | Op::In, _) => false,
        (Op::IsNull | Op::IsNotNull | Op::Case | Op::GetField(_), _) => false,
        (Op::Cast(_), [input]) => {
            let (from, to) = (input.data_type(), expr.data_type());
            let widens = from.is_integral() && to.is_integral() && from.default_size() <= to.default_size();
            !(widens || (from.is_numeric() && to.is_floating()))
        }
        (Op::Call(callee), args) => match callee.function.name() {
            "like" | "rlike" => args[1..].iter().any(|arg| arg.as_literal().is_none()),
            name => !TOTAL_FUNCTIONS.contains(&name),
        },
        _ => true,
    }
}
