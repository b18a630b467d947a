//! `approx_percentile`: the summary of Greenwald and Khanna, with Spark's buffer size and choice among close samples.

use arrow::array::ArrayRef;
use firesteel_plan::function::{Accepts, Kernel, Nulls, Returns, param};
use firesteel_plan::{DataType, Expr, Function, Result, Value};
use itertools::{Either, Itertools};

use super::percentiles::{PERCENTAGE, check_percentages, percentages, shaped, shaped_like};
use super::summary::{States, Summary, doubles, summarize, to_bytes, words};
use crate::vectorized::Native;
use crate::{eval, mismatch};

/// Values wait until there are this many, and are then sorted into the samples together.
const BUFFER: usize = 50_000;
/// Samples are thinned out once there are this many.
const MANY_SAMPLES: usize = 10_000;

/// The types whose values can be placed on a line.
pub const MEASURE: Accepts = Accepts::OneOf(&[
    Accepts::Numeric,
    Accepts::Date,
    Accepts::Timestamp,
    Accepts::TimestampNtz,
    Accepts::YearMonth,
    Accepts::DayTime,
    Accepts::Time,
]);

pub static FUNCTIONS: &[Function] = &[Function {
    names: &["percentile_approx", "approx_percentile"],
    params: &[
        param("col", MEASURE),
        PERCENTAGE,
        param("accuracy", Accepts::Integral).or(|| Expr::of(10_000)).constant(),
    ],
    coerce: Some(|callee, args| match eval::constant(&args[2])?.and_then(|accuracy| accuracy.as_i64()) {
        None => Err(mismatch::unexpected_null(callee, &args, "accuracy")),
        Some(1..=0x7fff_ffff) => check_percentages(callee, args, 1),
        Some(other) => Err(mismatch::out_of_range(callee, &args, "accuracy", "(0, 2147483647]", format!("{other}L"))),
    }),
    returns: Returns::With(|_, args| Ok(shaped_like(&args[1], args[0].data_type().clone()))),
    nulls: Nulls::Maybe,
    doc: "A value whose rank is within `1 / accuracy` of each wanted percentile.",
    examples: &[
        ("percentile_approx(x, array(0.5, 0.1)) FROM VALUES (1), (2), (5), (9) t(x)", "[2, 1]"),
        ("approx_percentile(id, array(0.1, 0.5, 0.9), 100) FROM range(0, 100000, 1, 1)", "[10504, 49999, 89150]"),
        ("approx_percentile(id, array(0.1, 0.5, 0.9)) FROM range(0, 100000, 1, 1)", "[10002, 49999, 89990]"),
    ],
    kernel: Kernel::Aggregate(|call| {
        summarize(Quantiles {
            error: 1.0 / call.literal(2).and_then(Value::as_i64).unwrap_or(1) as f64,
            percentages: percentages(call.literal(1)),
            input_type: call.arg_type(0).clone(),
            result_type: call.data_type.clone(),
        })
    }),
    ..Function::DEFAULT
}];

#[derive(Clone, Copy)]
struct Sample {
    value: f64,
    /// How far its least possible rank is above that of the sample before it.
    gap: u64,
    /// How far its greatest possible rank is above its least.
    doubt: u64,
}

#[derive(Default)]
struct Samples {
    sorted: Vec<Sample>,
    /// The values that `sorted` stands for.
    count: u64,
    waiting: Vec<f64>,
}

struct Quantiles {
    error: f64,
    percentages: Vec<f64>,
    input_type: DataType,
    result_type: DataType,
}

impl Quantiles {
    /// The widest range of ranks that a sample may have.
    fn allowance(&self, count: u64) -> f64 {
        2.0 * self.error * count as f64
    }

    fn absorb_waiting(&self, state: &mut Samples) {
        state.waiting.sort_unstable_by(f64::total_cmp);
        let (old, new) = (std::mem::take(&mut state.sorted), std::mem::take(&mut state.waiting));
        let last = (old.len() + new.len()).saturating_sub(1);
        for (position, next) in old.into_iter().merge_join_by(new, |old, new| old.value <= *new).enumerate() {
            state.count += u64::from(next.is_right());
            let doubt = if position == 0 || position == last { 0 } else { self.allowance(state.count) as u64 };
            state.sorted.push(next.left_or_else(|value| Sample { value, gap: 1, doubt }));
        }
    }

    /// From the top down, folds each sample into the next while the allowance permits. The least is always kept.
    fn thin(&self, state: &mut Samples) {
        let Some((&least, rest)) = state.sorted.split_first() else { return };
        let fold = |upper: Sample, lower: Sample| match upper.gap + lower.gap {
            gap if ((gap + upper.doubt) as f64) < self.allowance(state.count) => Ok(Sample { gap, ..upper }),
            _ => Err((upper, lower)),
        };
        state.sorted = rest.iter().rev().copied().coalesce(fold).chain([least]).collect();
        state.sorted.reverse();
    }

    fn settle(&self, state: &mut Samples) {
        self.absorb_waiting(state);
        self.thin(state);
    }

    fn query(&self, state: &Samples, percentage: f64) -> f64 {
        let (samples, wanted) = (&state.sorted, (percentage * state.count as f64).ceil() as u64);
        let slack = samples.iter().map(|sample| sample.gap + sample.doubt).max().unwrap_or(0) / 2;
        let mut least_rank = 0;
        let is_close = |sample: &&Sample| {
            least_rank += sample.gap;
            least_rank + sample.doubt <= wanted + slack && wanted <= least_rank + slack
        };
        let found = match percentage {
            _ if percentage <= self.error => samples.first(),
            _ if percentage >= 1.0 - self.error => None,
            _ => samples.iter().find(is_close),
        };
        found.unwrap_or(&samples[samples.len() - 1]).value
    }
}

impl Summary for Quantiles {
    type State = Samples;

    fn start(&self) -> Result<Samples> {
        Ok(Samples::default())
    }

    fn update(&self, args: &[ArrayRef], states: States<Samples>) -> Result<()> {
        let array = doubles(&args[0], &self.input_type)?;
        let values = f64::slice(&array);
        states.each(&array, |state, row| {
            state.waiting.push(values[row]);
            if state.waiting.len() >= BUFFER {
                self.absorb_waiting(state);
                if state.sorted.len() >= MANY_SAMPLES {
                    self.thin(state);
                }
            }
            Ok(())
        })
    }

    fn export(&self, mut state: Samples) -> Result<Vec<u8>> {
        self.settle(&mut state);
        Ok(to_bytes(state.sorted.iter().flat_map(|sample| [sample.value.to_bits(), sample.gap, sample.doubt])))
    }

    fn merge(&self, state: &mut Samples, exported: &[u8]) -> Result<()> {
        let read = |(bits, gap, doubt)| Sample { value: f64::from_bits(bits), gap, doubt };
        let other: Vec<Sample> = words(exported).tuples().map(read).collect();
        let other_count: u64 = other.iter().map(|sample| sample.gap).sum();
        self.absorb_waiting(state);
        // A sample that lies between two of the other side's is less sure of its rank, by that side's allowance.
        let (lengths, mut taken) = ([state.sorted.len(), other.len()], [0, 0]);
        let allowances = [state.count, other_count].map(|count| self.allowance(count) as u64);
        let widen = |next: Either<Sample, Sample>| {
            let (opposite, sample) = (usize::from(next.is_left()), next.into_inner());
            taken[1 - opposite] += 1;
            let is_between = (1..lengths[opposite]).contains(&taken[opposite]);
            Sample { doubt: sample.doubt + if is_between { allowances[opposite] } else { 0 }, ..sample }
        };
        state.sorted = state
            .sorted
            .iter()
            .copied()
            .merge_join_by(other, |own, other| own.value < other.value)
            .map(widen)
            .collect();
        state.count += other_count;
        if !lengths.contains(&0) {
            self.thin(state);
        }
        Ok(())
    }

    fn finish(&self, mut states: Vec<Samples>) -> Result<ArrayRef> {
        states.iter_mut().filter(|state| !state.waiting.is_empty()).for_each(|state| self.settle(state));
        let filled = states.iter().filter(|state| state.count > 0);
        let values = filled.flat_map(|state| self.percentages.iter().map(|percentage| self.query(state, *percentage)));
        let valid = states.iter().map(|state| state.count > 0).collect();
        shaped(values.collect(), self.percentages.len(), valid, &self.result_type)
    }

    fn size(&self, state: &Samples) -> usize {
        size_of::<Sample>() * state.sorted.capacity() + size_of::<f64>() * state.waiting.capacity()
    }
}
