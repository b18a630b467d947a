//! One step of a scan's filtering, with the measurements that decide when it runs.

use std::sync::Arc;
use std::time::Duration;

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array, new_null_array};
use arrow::buffer::BooleanBuffer;
use firesteel_plan::library::Program;
use firesteel_plan::sources::KeyFilter;
use firesteel_plan::{Batch, Result};

use super::reader::Rows;

/// A key filter that passes more than this share of rows costs more than the join would spend on the others.
const USEFUL_KEY_FILTER: f64 = 0.75;
/// How many rows a key filter is judged on, and how many times as many it then sits out if it fails.
const TRIAL_ROWS: f64 = 16_384.0;
const REST_FACTOR: usize = 64;
/// Measurements are halved at this many rows, so that they follow the data.
const MEMORY_ROWS: f64 = 2_000_000.0;

pub enum Test {
    Filter(Box<dyn Program>),
    Keys(Arc<dyn KeyFilter>),
}

pub struct Stage {
    pub test: Test,
    /// Positions among the scan's columns.
    pub inputs: Vec<usize>,
    /// The position of its [`super::Condition`].
    pub condition: usize,
    /// It can fail or keeps state, so it must see exactly the rows that the filters before it let through.
    pub is_pinned: bool,
    verdicts: Option<Verdicts>,
    measured: Measurements,
    resting_rows: usize,
}

/// Whether each entry of a dictionary passes, and then whether NULL does.
struct Verdicts {
    dictionary: ArrayRef,
    passes: Vec<u8>,
}

#[derive(Default)]
struct Measurements {
    window_rows: f64,
    tested: f64,
    passed: f64,
    nanos: f64,
}

impl Stage {
    pub fn new(test: Test, inputs: Vec<usize>, condition: usize, is_pinned: bool) -> Self {
        Self { test, inputs, condition, is_pinned, verdicts: None, measured: Measurements::default(), resting_rows: 0 }
    }

    /// The cost of removing a row. A stage that has not been measured goes first, so that it is.
    pub fn rank(&self) -> f64 {
        let Measurements { window_rows, tested, passed, nanos } = self.measured;
        if self.is_pinned {
            return f64::INFINITY;
        }
        // Decompression is paid for every row of a window, and the test only for those that reach it.
        nanos / (window_rows + tested + 1.0) / (1.001 - passed / tested.max(1.0))
    }

    /// Whether it sits out a window of this many rows.
    pub fn rests(&mut self, rows: usize) -> bool {
        let rests = self.resting_rows > 0;
        self.resting_rows = self.resting_rows.saturating_sub(rows);
        rests
    }

    pub fn record(&mut self, window_rows: usize, tested: usize, passed: usize, elapsed: Duration) {
        let old = &self.measured;
        let weight = if old.window_rows > MEMORY_ROWS { 0.5 } else { 1.0 };
        self.measured = Measurements {
            window_rows: old.window_rows * weight + window_rows as f64,
            tested: old.tested * weight + tested as f64,
            passed: old.passed * weight + passed as f64,
            nanos: old.nanos * weight + elapsed.as_nanos() as f64,
        };
        let Measurements { tested, passed, .. } = self.measured;
        if matches!(self.test, Test::Keys(_)) && tested >= TRIAL_ROWS && passed > tested * USEFUL_KEY_FILTER {
            self.resting_rows = TRIAL_ROWS as usize * REST_FACTOR;
            self.measured = Measurements::default();
        }
    }

    pub fn run(&mut self, inputs: &Batch) -> Result<BooleanBuffer> {
        match &mut self.test {
            Test::Keys(filter) => Ok(filter.may_contain(&inputs.columns[0])),
            Test::Filter(program) => {
                let result = program.run(inputs)?.to_array(inputs.rows)?;
                let values = result.as_boolean().values();
                Ok(result.nulls().map_or_else(|| values.clone(), |nulls| values & nulls.inner()))
            }
        }
    }

    /// The verdicts on a dictionary, if testing each entry once is less work than testing `expected_rows` rows.
    pub fn verdicts(&mut self, dictionary: &ArrayRef, expected_rows: usize) -> Result<Option<&[u8]>> {
        if !self.verdicts.as_ref().is_some_and(|known| Arc::ptr_eq(&known.dictionary, dictionary)) {
            if dictionary.len() * 3 / 2 > expected_rows {
                return Ok(None);
            }
            let marks = self.run(&Batch::new(vec![dictionary.clone()], dictionary.len()))?;
            let mut passes = vec![0; dictionary.len()];
            marks.set_indices().for_each(|code| passes[code] = 1);
            let null = new_null_array(dictionary.data_type(), 1);
            passes.push(u8::from(self.run(&Batch::new(vec![null], 1))?.value(0)));
            self.verdicts = Some(Verdicts { dictionary: dictionary.clone(), passes });
        }
        Ok(self.verdicts.as_ref().map(|known| &known.passes[..]))
    }
}

/// Sets `kept` to those of `rows` whose bit is set.
pub fn keep_marked(rows: Rows, marks: &BooleanBuffer, kept: &mut Vec<u32>) {
    kept.clear();
    match rows {
        Rows::All(_) => kept.extend(marks.set_indices_u32()),
        Rows::At(rows) => kept.extend(marks.set_indices().map(|at| rows[at])),
    }
}

/// Sets `kept` to those of `rows` whose code passes.
pub fn keep_by_code(rows: Rows, codes: &UInt32Array, passes: &[u8], kept: &mut Vec<u32>) {
    let null_code = passes.len() - 1;
    match codes.nulls() {
        None => keep_where(rows, codes.values().iter().map(|code| passes[*code as usize]), kept),
        Some(nulls) => {
            let verdict = |(code, is_valid): (&u32, bool)| passes[if is_valid { *code as usize } else { null_code }];
            keep_where(rows, codes.values().iter().zip(nulls).map(verdict), kept);
        }
    }
}

/// Has no branch on a verdict, which would be mispredicted often.
fn keep_where(rows: Rows, verdicts: impl Iterator<Item = u8>, kept: &mut Vec<u32>) {
    kept.resize(rows.count(), 0);
    let (slots, mut count) = (&mut kept[..], 0);
    let mut offer = |row: u32, verdict: u8| {
        slots[count] = row;
        count += usize::from(verdict);
    };
    match rows {
        Rows::All(_) => verdicts.enumerate().for_each(|(row, verdict)| offer(row as u32, verdict)),
        Rows::At(rows) => rows.iter().zip(verdicts).for_each(|(row, verdict)| offer(*row, verdict)),
    }
    kept.truncate(count);
}
