//! `sum` and `avg`, and their `try_` forms.
//!
//! Whole numbers, decimals and intervals are added in 128 bits, so that overflow is checked once for each group
//! rather than once for each row.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array};
use arrow::compute::cast;
use arrow::datatypes::{DataType as ArrowType, Decimal128Type, Float64Type, Int64Type, i256};
use firesteel_plan::function::{Accepts, Accumulator, Groups, Kernel, Nulls, Param, Returns, param};
use firesteel_plan::types::Layout;
use firesteel_plan::{Call, DataType, Error, Field, Function, Result, error};

use super::{each_valid_row, take_groups};
use crate::{bind, cast, rows};

const ADDEND: &[Param] = &[param("expr", Accepts::OneOf(&[Accepts::Numeric, Accepts::YearMonth, Accepts::DayTime]))];

const SUM: Function = Function {
    params: ADDEND,
    overload: Some(|callee, args| match args {
        [instant] if *instant.data_type() == DataType::Timestamp => {
            let seconds = cast::implicit(instant.clone(), &DataType::Double, &callee.settings);
            bind::bind(firesteel_plan::Callee { has_filter: false, ..callee.clone() }, vec![seconds]).map(Some)
        }
        _ => Ok(None),
    }),
    returns: Returns::With(|_, args| Ok(sum_type(args[0].data_type()))),
    nulls: Nulls::Maybe,
    kernel: Kernel::Aggregate(|call| Ok(accumulator(call, sum_type(call.arg_type(0)), false))),
    ..Function::DEFAULT
};

const AVG: Function = Function {
    returns: Returns::With(|_, args| Ok(average_type(args[0].data_type()))),
    kernel: Kernel::Aggregate(|call| {
        let input = call.arg_type(0);
        Ok(accumulator(call, if input.is_integral() { DataType::Double } else { sum_type(input) }, true))
    }),
    ..SUM
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["sum"],
        doc: "Adds the values that are not NULL, and is NULL if there are none.",
        examples: &[
            ("sum(x) FROM VALUES (1), (NULL), (4) t(x)", "5"),
            ("sum(x) FROM VALUES (1.5), (2.25) t(x)", "3.75"),
        ],
        ..SUM
    },
    Function {
        names: &["try_sum"],
        doc: "Like `sum`, but NULL on overflow.",
        examples: &[("try_sum(x) FROM VALUES (9223372036854775807), (1) t(x)", "NULL")],
        ..SUM
    },
    Function {
        names: &["avg", "mean"],
        doc: "The mean of the values that are not NULL.",
        examples: &[
            ("avg(x) FROM VALUES (1), (2) t(x)", "1.5"),
            ("avg(x) FROM VALUES (1.00), (1.00), (0.00) t(x)", "0.666667"),
        ],
        ..AVG
    },
    Function {
        names: &["try_avg"],
        doc: "Like `avg`, but NULL on overflow.",
        examples: &[("try_avg(x) FROM VALUES (INTERVAL '2147483647' MONTH), (INTERVAL '1' MONTH) t(x)", "NULL")],
        ..AVG
    },
];

fn bounded_decimal(precision: u8, scale: u8) -> DataType {
    DataType::Decimal(precision.min(DataType::MAX_PRECISION), scale.min(DataType::MAX_PRECISION))
}

fn sum_type(input: &DataType) -> DataType {
    match input {
        DataType::Decimal(precision, scale) => bounded_decimal(precision + 10, *scale),
        _ if input.is_ansi_interval() => input.clone(),
        _ if input.is_integral() => DataType::Long,
        _ => DataType::Double,
    }
}

fn average_type(input: &DataType) -> DataType {
    match input {
        DataType::Decimal(precision, scale) => bounded_decimal(precision + 4, scale + 4),
        DataType::YearMonth(..) => DataType::YEAR_TO_MONTH,
        DataType::DayTime(..) => DataType::DAY_TO_SECOND,
        _ => DataType::Double,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum OnOverflow {
    Fail,
    Wrap,
    Null,
}

struct Rules {
    total_type: DataType,
    result_type: DataType,
    averages: bool,
    on_overflow: OnOverflow,
}

fn accumulator(call: &Call, total_type: DataType, averages: bool) -> Box<dyn Accumulator> {
    let on_overflow = match total_type {
        _ if call.name.starts_with("try_") => OnOverflow::Null,
        DataType::Long if !call.settings.ansi() => OnOverflow::Wrap,
        DataType::Decimal(..) if !call.settings.ansi() => OnOverflow::Null,
        _ => OnOverflow::Fail,
    };
    let rules = Rules { total_type, result_type: call.data_type.clone(), averages, on_overflow };
    match rules.total_type {
        DataType::Double => Box::new(Sum::<f64> { rules, totals: Vec::new() }),
        _ => Box::new(Sum::<i128> { rules, totals: Vec::new() }),
    }
}

impl Rules {
    /// Without a count, a NULL total means that there were no values. With one, it may mean overflow.
    fn exports_count(&self) -> bool {
        self.averages || self.on_overflow == OnOverflow::Null
    }

    /// `value` if `data_type` can hold it, and otherwise what overflow gives.
    fn fitted(&self, value: Option<i128>, data_type: &DataType, error: impl FnOnce() -> Error) -> Result<Option<i128>> {
        let fits = |value: &i128| match data_type {
            DataType::Decimal(precision, _) => {
                value.unsigned_abs()
                    <= arrow::datatypes::MAX_DECIMAL128_FOR_EACH_PRECISION[usize::from(*precision)] as u128
            }
            DataType::YearMonth(..) => i32::try_from(*value).is_ok(),
            _ => self.on_overflow == OnOverflow::Wrap || i64::try_from(*value).is_ok(),
        };
        match value.filter(fits) {
            None if self.on_overflow == OnOverflow::Fail => Err(error()),
            fitted => Ok(fitted),
        }
    }

    fn overflow(&self) -> Error {
        let instead = if self.averages { "`try_avg`" } else { "`try_sum`" };
        let (condition, total) = match self.total_type.is_ansi_interval() {
            true => ("INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION", self.total_type.quoted()),
            false => ("ARITHMETIC_OVERFLOW", self.total_type.quoted()),
        };
        error!(
            Arithmetic,
            condition,
            "The sum does not fit in {total}. {functionName} gives NULL instead.",
            functionName = instead
        )
    }

    /// The mean, rounded half away from zero at the result's scale.
    fn exact_mean(&self, total: i128, count: i64) -> Result<Option<i128>> {
        let factor = match (&self.total_type, &self.result_type) {
            (DataType::Decimal(_, from), DataType::Decimal(_, to)) => 10i128.pow((to - from).into()),
            _ => 1,
        };
        let half = i128::from(count) * total.signum();
        let mean = match total.checked_mul(2 * factor).and_then(|twice| twice.checked_add(half)) {
            Some(rounded) => Some(rounded / (2 * i128::from(count))),
            None => {
                let wide = i256::from_i128;
                ((wide(total) * wide(2 * factor) + wide(half)) / wide(2 * i128::from(count))).to_i128()
            }
        };
        self.fitted(mean, &self.result_type, || {
            let result = self.result_type.quoted();
            error!(Arithmetic, "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION", "The mean does not fit in {result}.")
        })
    }
}

#[derive(Clone, Copy, Default)]
struct Total<T> {
    sum: T,
    /// Negative once the sum is lost to overflow.
    count: i64,
}

/// Stays negative however many rows are counted after it.
const OVERFLOWED: i64 = i64::MIN / 2;

impl<T: Addend> Total<T> {
    #[inline]
    fn add(&mut self, value: T, count: i64) {
        match self.sum.plus(value) {
            Some(sum) => (self.sum, self.count) = (sum, self.count.wrapping_add(count)),
            None => self.count = OVERFLOWED,
        }
    }
}

trait Addend: Copy + Default + Send + 'static {
    fn plus(self, other: Self) -> Option<Self>;

    /// Adds each value that is not NULL to its group, counting it as `count(row)` rows.
    fn add_all(
        totals: &mut [Total<Self>],
        values: &ArrayRef,
        groups: &[u32],
        count: impl Fn(usize) -> i64,
    ) -> Result<()>;

    fn export(totals: &[Total<Self>], rules: &Rules, as_mean: bool) -> Result<ArrayRef>;
}

#[inline]
fn add_slice<T: Addend, V: Copy + Into<T>>(
    totals: &mut [Total<T>],
    (values, array): (&[V], &dyn Array),
    groups: &[u32],
    count: impl Fn(usize) -> i64,
) {
    let values = &values[..groups.len()];
    if let [only] = totals {
        // A local stays in registers.
        let mut total = *only;
        each_valid_row(groups, array.nulls(), |row, _| total.add(values[row].into(), count(row)));
        *only = total;
    } else {
        each_valid_row(groups, array.nulls(), |row, group| totals[group].add(values[row].into(), count(row)));
    }
}

impl Addend for f64 {
    #[inline]
    fn plus(self, other: Self) -> Option<Self> {
        Some(self + other)
    }

    fn add_all(
        totals: &mut [Total<Self>],
        values: &ArrayRef,
        groups: &[u32],
        count: impl Fn(usize) -> i64,
    ) -> Result<()> {
        let values = cast(values, &ArrowType::Float64)?;
        add_slice(totals, (values.as_primitive::<Float64Type>().values(), &values), groups, count);
        Ok(())
    }

    fn export(totals: &[Total<Self>], _: &Rules, as_mean: bool) -> Result<ArrayRef> {
        rows::collect(totals.len(), None, |group| {
            let Total { sum, count } = totals[group];
            Ok((count > 0).then(|| if as_mean { sum / count as f64 } else { sum }))
        })
    }
}

impl Addend for i128 {
    #[inline]
    fn plus(self, other: Self) -> Option<Self> {
        self.checked_add(other)
    }

    fn add_all(
        totals: &mut [Total<Self>],
        values: &ArrayRef,
        groups: &[u32],
        count: impl Fn(usize) -> i64,
    ) -> Result<()> {
        if let Some(wide) = values.as_primitive_opt::<Decimal128Type>() {
            add_slice(totals, (wide.values(), wide), groups, count);
        } else {
            let values = cast(values, &ArrowType::Int64)?;
            add_slice(totals, (values.as_primitive::<Int64Type>().values(), &values), groups, count);
        }
        Ok(())
    }

    fn export(totals: &[Total<Self>], rules: &Rules, as_mean: bool) -> Result<ArrayRef> {
        let value = |group: usize| match totals[group] {
            Total { count: 0, .. } => Ok(None),
            Total { sum, count } => {
                match rules.fitted((count > 0).then_some(sum), &rules.total_type, || rules.overflow())? {
                    Some(sum) if as_mean => rules.exact_mean(sum, count),
                    sum => Ok(sum),
                }
            }
        };
        match if as_mean { rules.result_type.layout() } else { rules.total_type.layout() } {
            Layout::I32 => rows::collect(totals.len(), None, |group| Ok(value(group)?.map(|value| value as i32))),
            Layout::I64 => rows::collect(totals.len(), None, |group| Ok(value(group)?.map(|value| value as i64))),
            _ => rows::collect(totals.len(), None, value),
        }
    }
}

struct Sum<T> {
    rules: Rules,
    totals: Vec<Total<T>>,
}

impl<T: Addend> Accumulator for Sum<T> {
    fn state_fields(&self) -> Vec<Field> {
        let count = self.rules.exports_count().then(|| Field::new("count", DataType::Long, false));
        std::iter::once(Field::new("sum", self.rules.total_type.clone(), true)).chain(count).collect()
    }

    fn update(&mut self, args: &[ArrayRef], groups: Groups) -> Result<()> {
        self.totals.resize(groups.count, Total::default());
        T::add_all(&mut self.totals, &args[0], groups.ids, |_| 1)
    }

    fn merge(&mut self, states: &[ArrayRef], groups: Groups) -> Result<()> {
        let [sums, counts] = states else { return self.update(states, groups) };
        let counts = counts.as_primitive::<Int64Type>().values();
        self.totals.resize(groups.count, Total::default());
        T::add_all(&mut self.totals, sums, groups.ids, |row| counts[row])?;
        for row in (0..sums.len()).filter(|row| sums.is_null(*row) && counts[*row] != 0) {
            self.totals[groups.ids[row] as usize].count = OVERFLOWED;
        }
        Ok(())
    }

    fn take_state(&mut self, group_count: usize) -> Result<Vec<ArrayRef>> {
        let totals = take_groups(&mut self.totals, group_count);
        let counts = || Arc::new(Int64Array::from_iter_values(totals.iter().map(|total| total.count))) as ArrayRef;
        Ok(std::iter::once(T::export(&totals, &self.rules, false)?)
            .chain(self.rules.exports_count().then(counts))
            .collect())
    }

    fn finish(&mut self, group_count: usize) -> Result<ArrayRef> {
        T::export(&take_groups(&mut self.totals, group_count), &self.rules, self.rules.averages)
    }

    fn size(&self) -> usize {
        self.totals.capacity() * size_of::<Total<T>>()
    }
}
