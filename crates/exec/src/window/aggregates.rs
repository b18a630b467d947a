//! Any aggregate over any frames, through its grouped accumulator: each distinct frame is one group.

use std::ops::Range;

use arrow::array::{ArrayRef, BooleanArray, UInt32Array};
use arrow::compute::{concat, take};
use firesteel_plan::function::{Accumulator, Groups};
use firesteel_plan::{Batch, Result};

use crate::context::Context;

/// Frames are read row by row up to this average length, and through a tree of partial states beyond it.
const SHORT_FRAME: usize = 8;
const FRAMES_AT_ONCE: usize = 8192;

pub struct FrameAggregate<'a> {
    pub accumulator: &'a mut dyn Accumulator,
    pub args: Batch,
    /// The rows that pass the call's FILTER.
    pub passes: Option<&'a BooleanArray>,
    pub context: &'a Context,
}

/// Rows or states, each with the group that it goes to.
#[derive(Default)]
struct Picks {
    sources: Vec<u32>,
    groups: Vec<u32>,
}

impl Picks {
    fn push(&mut self, source: u32, group: usize) {
        self.sources.push(source);
        self.groups.push(group as u32);
    }
}

impl FrameAggregate<'_> {
    /// One value for each of `frames`.
    pub fn evaluate(&mut self, frames: &[Range<u32>]) -> Result<ArrayRef> {
        let (mut distinct, mut frame_of_row) = (Vec::<Range<u32>>::new(), Vec::with_capacity(frames.len()));
        for frame in frames {
            if distinct.last() != Some(frame) {
                distinct.push(frame.clone());
            }
            frame_of_row.push(distinct.len() as u32 - 1);
        }
        let (total, longest) =
            distinct.iter().fold((0, 0), |(total, most), frame| (total + frame.len(), frame.len().max(most)));
        let tree = if total > SHORT_FRAME * frames.len() { self.state_tree(longest)? } else { Vec::new() };
        let mut results = Vec::new();
        for frames in distinct.chunks(FRAMES_AT_ONCE) {
            self.context.check_cancelled()?;
            if tree.is_empty() {
                self.read_rows(frames)?
            } else {
                self.read_tree(&tree, frames)?
            }
            results.push(self.accumulator.finish(frames.len())?);
        }
        let results = concat(&results.iter().map(|array| &**array).collect::<Vec<_>>())?;
        Ok(if distinct.len() == frames.len() {
            results
        } else {
            take(&results, &UInt32Array::from(frame_of_row), None)?
        })
    }

    fn read_rows(&mut self, frames: &[Range<u32>]) -> Result<()> {
        use arrow::array::Array;
        let mut picks = Picks::default();
        let passes =
            |row: &u32| self.passes.is_none_or(|passes| passes.is_valid(*row as usize) && passes.value(*row as usize));
        for (group, frame) in frames.iter().enumerate() {
            frame.clone().filter(passes).for_each(|row| picks.push(row, group));
        }
        let args = self.args.take(&picks.sources.into())?;
        self.accumulator.update(&args.columns, Groups { ids: &picks.groups, count: frames.len() })
    }

    fn merge(&mut self, states: &Batch, picks: Picks, count: usize) -> Result<()> {
        if picks.sources.is_empty() {
            return Ok(());
        }
        self.accumulator.merge(&states.take(&picks.sources.into())?.columns, Groups { ids: &picks.groups, count })
    }

    /// A segment tree: level `n` holds the state of each aligned block of `2^n` rows.
    fn state_tree(&mut self, longest_frame: usize) -> Result<Vec<Batch>> {
        let rows = self.args.rows;
        self.read_rows(&(0..rows as u32).map(|row| row..row + 1).collect::<Vec<_>>())?;
        let mut levels = vec![Batch::new(self.accumulator.take_state(rows)?, rows)];
        while 1 << levels.len() <= longest_frame {
            let below = &levels[levels.len() - 1];
            let (count, ids) = (below.rows / 2, (0..below.rows as u32 & !1).map(|at| at / 2).collect::<Vec<_>>());
            self.accumulator.merge(&below.slice(0, 2 * count).columns, Groups { ids: &ids, count })?;
            levels.push(Batch::new(self.accumulator.take_state(count)?, count));
        }
        Ok(levels)
    }

    /// Merges the blocks that tile each frame, from left to right, as aggregates such as `first` need.
    fn read_tree(&mut self, tree: &[Batch], frames: &[Range<u32>]) -> Result<()> {
        let mut rest = frames.to_vec();
        let mut right_edges = Vec::new();
        for level in tree {
            let (mut left, mut right) = (Picks::default(), Picks::default());
            for (group, blocks) in rest.iter_mut().enumerate().filter(|(_, blocks)| !Range::is_empty(blocks)) {
                if blocks.start % 2 == 1 {
                    left.push(blocks.start, group);
                }
                if blocks.end % 2 == 1 {
                    right.push(blocks.end - 1, group);
                }
                *blocks = blocks.start.div_ceil(2)..blocks.end / 2;
            }
            self.merge(level, left, frames.len())?;
            right_edges.push(right);
        }
        tree.iter().zip(right_edges).rev().try_for_each(|(level, right)| self.merge(level, right, frames.len()))
    }
}
