//! The groups that one task has seen, with the state of each aggregate.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, UInt32Array};
use firesteel_plan::function::{Accumulator, Groups};
use firesteel_plan::{Batch, Column, Expr, Result};

use crate::context::Context;
use crate::expressions::Projector;
use crate::keys::{Grouper, comparison_keys};
use crate::memory::compact;
use crate::node::Parts;

/// What a table reads from each batch.
pub struct Inputs {
    /// The keys, their comparison keys, and then what the calls read.
    exprs: Vec<Expr>,
    key_columns: Vec<Column>,
    calls: Vec<(Expr, Feed)>,
}

/// Which of [`Inputs::exprs`] a call reads.
#[derive(Clone)]
enum Feed {
    Rows(Range<usize>),
    /// The position of the condition. The arguments are evaluated only for the rows that pass it.
    Filtered(usize),
    States(Range<usize>),
}

impl Inputs {
    fn of_keys(context: &Context, keys: &[Expr]) -> Self {
        let key_columns = keys.iter().map(|key| key.alias("key").column).collect();
        Self { exprs: [keys, &comparison_keys(context, keys)].concat(), key_columns, calls: Vec::new() }
    }

    fn add(&mut self, exprs: impl IntoIterator<Item = Expr>) -> Range<usize> {
        let start = self.exprs.len();
        self.exprs.extend(exprs);
        start..self.exprs.len()
    }

    pub fn of_rows(context: &Context, keys: &[Expr], calls: &[Expr]) -> Self {
        let mut inputs = Self::of_keys(context, keys);
        for call in calls {
            let feed = match call.aggregate_filter() {
                Some(condition) => Feed::Filtered(inputs.add([condition.clone()]).start),
                None => Feed::Rows(inputs.add(call.args().iter().cloned())),
            };
            inputs.calls.push((call.clone(), feed));
        }
        inputs
    }

    /// `columns` are the keys and then the state fields of each call.
    pub fn of_states(context: &Context, columns: &[Column], key_count: usize, calls: &[Expr]) -> Result<Self> {
        let mut columns = columns.iter().map(Column::expr);
        let mut inputs = Self::of_keys(context, &columns.by_ref().take(key_count).collect::<Vec<_>>());
        for call in calls {
            let fields = context.library.accumulator(call)?.state_fields().len();
            let feed = Feed::States(inputs.add(columns.by_ref().take(fields)));
            inputs.calls.push((call.clone(), feed));
        }
        Ok(inputs)
    }

    pub fn key_count(&self) -> usize {
        self.key_columns.len()
    }
}

struct State {
    accumulator: Box<dyn Accumulator>,
    feed: Feed,
    filtered_args: Option<Projector>,
}

pub struct GroupTable {
    inputs: Arc<Inputs>,
    projector: Projector,
    parts: Parts,
    grouper: Grouper,
    /// The keys of the groups, as first seen.
    keys: Vec<Batch>,
    states: Vec<State>,
    groups: usize,
    /// Makes each row a group of its own, for input in which hardly any key repeats.
    pub passes_through: bool,
}

impl GroupTable {
    pub fn new(inputs: &Arc<Inputs>, columns: &[Column], context: &Arc<Context>, partition: usize) -> Result<Self> {
        let compile =
            |exprs: &[Expr]| Projector::over(exprs, columns.iter().map(|c| c.id).collect(), context, partition);
        let state = |(call, feed): &(Expr, Feed)| {
            let args = call.as_call().filter(|_| matches!(feed, Feed::Filtered(_))).map(|call| compile(call.args));
            Ok(State {
                accumulator: context.library.accumulator(call)?,
                feed: feed.clone(),
                filtered_args: args.transpose()?,
            })
        };
        let key_count = inputs.key_count();
        Ok(Self {
            inputs: inputs.clone(),
            parts: Parts::default(),
            projector: compile(&inputs.exprs)?,
            grouper: Grouper::new(&inputs.exprs[key_count..2 * key_count]),
            keys: Vec::new(),
            states: inputs.calls.iter().map(state).collect::<Result<_>>()?,
            groups: usize::from(key_count == 0),
            passes_through: false,
        })
    }

    pub fn groups(&self) -> usize {
        self.groups
    }

    pub fn size(&self) -> usize {
        self.grouper.size() + self.states.iter().map(|state| state.accumulator.size()).sum::<usize>()
    }

    /// Whether the keys so far show that the table will not grow much further.
    pub fn is_bounded(&self) -> bool {
        self.grouper.is_bounded()
    }

    pub fn reserve(&mut self, groups: usize) {
        self.grouper.reserve(groups);
    }

    pub fn add(&mut self, batch: &Batch) -> Result<()> {
        let mut rest = Some(batch.clone());
        while let Some(part) = self.parts.take(&mut rest, |part| Ok((self.projector.arrays(part)?, part.clone()))) {
            let (arrays, part) = part?;
            self.update(&arrays, &part)?;
        }
        Ok(())
    }

    fn update(&mut self, arrays: &[ArrayRef], batch: &Batch) -> Result<()> {
        let ids = self.assign_groups(arrays, batch.rows)?;
        let groups = Groups { ids: &ids, count: self.groups };
        for State { accumulator, feed, filtered_args } in &mut self.states {
            match (&*feed, filtered_args) {
                (Feed::Rows(args), _) => accumulator.update(&arrays[args.clone()], groups)?,
                (Feed::States(states), _) => accumulator.merge(&arrays[states.clone()], groups)?,
                (Feed::Filtered(condition), Some(args)) => {
                    let passes = arrays[*condition].as_boolean();
                    let ids = ids.iter().zip(passes).filter_map(|(id, passes)| passes?.then_some(*id));
                    let groups = Groups { ids: &ids.collect::<Vec<_>>(), ..groups };
                    if !groups.ids.is_empty() {
                        accumulator.update(&args.arrays(&batch.filter(passes)?)?, groups)?;
                    }
                }
                (Feed::Filtered(_), None) => {}
            }
        }
        Ok(())
    }

    fn assign_groups(&mut self, arrays: &[ArrayRef], rows: usize) -> Result<Vec<u32>> {
        let key_count = self.inputs.key_count();
        if key_count == 0 {
            return Ok(vec![0; rows]);
        }
        let keys = Batch::new(arrays[..key_count].to_vec(), rows);
        let (ids, new_keys) = if self.passes_through {
            ((self.groups as u32..).take(rows).collect(), keys)
        } else {
            let grouped = self.grouper.insert(&arrays[key_count..2 * key_count], rows);
            match grouped.new_rows.len() {
                0 => return Ok(grouped.ids),
                new if new == rows => (grouped.ids, keys),
                _ => (grouped.ids, compact(keys.take(&UInt32Array::from(grouped.new_rows))?)),
            }
        };
        self.groups += new_keys.rows;
        self.keys.push(new_keys);
        Ok(ids)
    }

    /// Empties the table into a batch of the keys and what `export` makes of each accumulator.
    fn drain(&mut self, export: fn(&mut dyn Accumulator, usize) -> Result<Vec<ArrayRef>>) -> Result<Batch> {
        let mut columns = Batch::concat(&self.inputs.key_columns, &std::mem::take(&mut self.keys))?.columns;
        let groups = std::mem::replace(&mut self.groups, usize::from(self.inputs.key_count() == 0));
        for state in &mut self.states {
            columns.extend(export(&mut *state.accumulator, groups)?);
        }
        if self.grouper.len() > 0 {
            self.grouper.clear();
        }
        Ok(Batch::new(columns, groups))
    }

    pub fn take_states(&mut self) -> Result<Batch> {
        self.drain(|accumulator, groups| accumulator.take_state(groups))
    }

    pub fn take_results(&mut self) -> Result<Batch> {
        self.drain(|accumulator, groups| Ok(vec![accumulator.finish(groups)?]))
    }
}
