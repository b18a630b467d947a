//! Statistics whose state is a few doubles for each group: variance, correlation, regression and the like.
//!
//! The states are central moments, updated as Welford and Pébay describe, which stay precise when the mean is large.

use arrow::array::ArrayRef;
use arrow::buffer::NullBuffer;
use firesteel_plan::function::{Accepts, Accumulator, Groups, Kernel, Nulls, Param, Returns, param};
use firesteel_plan::{Call, Callee, DataType, Expr, Field, Function, Result};

use super::each_valid_row;
use super::prepared::prepared;
use crate::bind;
use crate::cast::nested::with_parent_nulls;
use crate::rows::{self, Output};
use crate::vectorized::Native;

const STATISTIC: Function = Function {
    params: &[param("expr", Accepts::Double)],
    returns: Returns::Type(&DataType::Double),
    nulls: Nulls::Maybe,
    ..Function::DEFAULT
};

const PAIRED: Function = Function { params: &[param("y", Accepts::Double), param("x", Accepts::Double)], ..STATISTIC };
const NUMBERS: &[Param] = &[param("y", Accepts::Numeric), param("x", Accepts::Numeric)];

const DDOF: Param = param("ddof", Accepts::Int).constant();
/// pandas takes a moment below this for a rounding error.
const NOISE: f64 = 1e-14;

/// A statistic from a kind of state. It is NULL for no rows, and where `$result` gives `None`.
macro_rules! statistic {
    ($base:ident $state:ident, $names:expr, $doc:literal, $call:literal => $value:literal, $result:expr) => {
        Function {
            names: &$names,
            doc: $doc,
            examples: &[(concat!($call, " FROM VALUES (1, 2), (2, 1), (5, 7), (9, 3), (NULL, NULL) t(x, y)"), $value)],
            kernel: Kernel::Aggregate(|call| Ok(accumulator::<$state, _>(call, $result))),
            ..$base
        }
    };
}

pub static FUNCTIONS: &[Function] = &[
    statistic!(STATISTIC Spread, ["stddev_samp", "stddev", "std"], "The standard deviation of a sample.",
        "stddev(x)" => "3.593976442141304", |[n, _, m2]| ratio(m2, n - 1.0).map(f64::sqrt)),
    statistic!(STATISTIC Spread, ["stddev_pop"], "The standard deviation of a population.",
        "stddev_pop(x)" => "3.112474899497183", |[n, _, m2]| Some((m2 / n).sqrt())),
    statistic!(STATISTIC Spread, ["var_samp", "variance"], "The variance of a sample.",
        "variance(x)" => "12.916666666666666", |[n, _, m2]| ratio(m2, n - 1.0)),
    statistic!(STATISTIC Spread, ["var_pop"], "The variance of a population.",
        "var_pop(x)" => "9.6875", |[n, _, m2]| Some(m2 / n)),
    statistic!(STATISTIC Shape, ["skewness"], "How lopsided the distribution is.",
        "round(skewness(x), 12)" => "0.51302395846", |[n, _, m2, m3, _]| ratio(n.sqrt() * m3, (m2 * m2 * m2).sqrt())),
    statistic!(STATISTIC Shape, ["kurtosis"], "How heavy the tails are, beyond those of a normal distribution.",
        "round(kurtosis(x), 12)" => "-1.277585848075", |[n, _, m2, _, m4]| Some(ratio(n * m4, m2 * m2)? - 3.0)),
    statistic!(PAIRED Joint, ["covar_pop"], "The covariance of a population of pairs.",
        "covar_pop(x, y)" => "2.6875", |[n, _, _, both, _, _]| Some(both / n)),
    statistic!(PAIRED Joint, ["covar_samp"], "The covariance of a sample of pairs.",
        "covar_samp(x, y)" => "3.5833333333333335", |[n, _, _, both, _, _]| ratio(both, n - 1.0)),
    statistic!(PAIRED Joint, ["corr"], "Pearson's correlation coefficient.",
        "corr(x, y)" => "0.3791085335595135", |[_, _, _, both, yy, xx]| ratio(both, (yy * xx).sqrt())),
    statistic!(PAIRED Joint, ["regr_sxx"], "The sum of the squared deviations of `x`, over the complete pairs.",
        "regr_sxx(y, x)" => "38.75", |[.., xx]| Some(xx)),
    statistic!(PAIRED Joint, ["regr_syy"], "The sum of the squared deviations of `y`, over the complete pairs.",
        "regr_syy(x, y)" => "38.75", |[.., yy, _]| Some(yy)),
    statistic!(PAIRED Joint, ["regr_sxy"], "The sum of the products of the deviations of `y` and `x`.",
        "regr_sxy(x, y)" => "10.75", |[.., both, _, _]| Some(both)),
    statistic!(PAIRED Joint, ["regr_slope"], "The slope of the least-squares line.",
        "regr_slope(2 * x + 1, x)" => "2.0", |[.., both, _, xx]| ratio(both, xx)),
    statistic!(PAIRED Joint, ["regr_intercept"], "Where the least-squares line meets the y axis.",
        "regr_intercept(2 * x + 1, x)" => "1.0", |[_, y, x, both, _, xx]| Some(y - ratio(both, xx)? * x)),
    statistic!(PAIRED Joint, ["regr_r2"], "The share of the variance of `y` that the least-squares line explains.",
        "regr_r2(1, x)" => "1.0", |[.., both, yy, xx]| (xx != 0.0).then(|| ratio(both * both, yy * xx).unwrap_or(1.0))),
    Function {
        names: &["$product"],
        kernel: Kernel::Aggregate(|call| Ok(accumulator::<Product, _>(call, |[_, product]| Some(product)))),
        ..STATISTIC
    },
    // What pandas on Spark calls for, where pandas' conventions differ.
    Function {
        names: &["$pandas_stddev", "$pandas_var"],
        params: &[STATISTIC.params[0], DDOF],
        kernel: Kernel::Aggregate(|call| {
            let (lost, takes_root) = (lost_freedom(call), call.name == "$pandas_stddev");
            let variance = move |[n, _, m2]: [f64; 3]| ratio(m2, n - lost);
            Ok(accumulator::<Spread, _>(call, move |state| {
                variance(state).map(|x| if takes_root { x.sqrt() } else { x })
            }))
        }),
        ..STATISTIC
    },
    Function {
        names: &["$pandas_covar"],
        params: &[PAIRED.params[0], PAIRED.params[1], DDOF],
        kernel: Kernel::Aggregate(|call| {
            let lost = lost_freedom(call);
            Ok(accumulator::<Joint, _>(call, move |[n, _, _, both, _, _]| ratio(both, n - lost)))
        }),
        ..STATISTIC
    },
    Function {
        names: &["$pandas_skew"],
        kernel: Kernel::Aggregate(|call| {
            Ok(accumulator::<Shape, _>(call, |[n, _, m2, m3, _]| {
                let skew = if m2.abs() < NOISE {
                    0.0
                } else {
                    (n - 1.0).sqrt() * (n / (n - 2.0)) * m3 / (m2 * m2 * m2).sqrt()
                };
                (n >= 3.0).then_some(skew)
            }))
        }),
        ..STATISTIC
    },
    Function {
        names: &["$pandas_kurt"],
        kernel: Kernel::Aggregate(|call| {
            Ok(accumulator::<Shape, _>(call, |[n, _, m2, _, m4]| {
                let excess = (n - 1.0) * (n * (n + 1.0) * m4 / (m2 * m2) - 3.0 * (n - 1.0)) / ((n - 2.0) * (n - 3.0));
                (n >= 4.0).then_some(if m2.abs() < NOISE { 0.0 } else { excess })
            }))
        }),
        ..STATISTIC
    },
    of_complete_pairs(
        &["regr_count"],
        "The number of pairs in which neither is NULL.",
        &[("regr_count(y, x) FROM VALUES (1, 2), (NULL, 1) t(x, y)", "1")],
    ),
    of_complete_pairs(
        &["regr_avgx"],
        "The mean of `x` over the complete pairs.",
        &[("regr_avgx(y, x) FROM VALUES (1, 2), (3, NULL) t(x, y)", "1.0")],
    ),
    of_complete_pairs(
        &["regr_avgy"],
        "The mean of `y` over the complete pairs.",
        &[("regr_avgy(y, x) FROM VALUES (1, 2), (NULL, 1) t(x, y)", "2.0")],
    ),
];

fn ratio(top: f64, bottom: f64) -> Option<f64> {
    (bottom != 0.0).then(|| top / bottom)
}

fn lost_freedom(call: &Call) -> f64 {
    call.literal(call.args.len() - 1).and_then(|ddof| ddof.as_i64()).unwrap_or(1) as f64
}

/// A state of `N` doubles, of which the first counts the rows.
trait Moments<const N: usize>: 'static {
    const NAMES: [&str; N];
    const INPUTS: usize = 1;

    /// The state of one row. A statistic of one value gets it twice.
    fn of(first: f64, second: f64) -> [f64; N];

    /// Both have rows.
    fn merge(left: [f64; N], right: [f64; N]) -> [f64; N];

    /// Spark adds a row with other roundings than it merges with, and tests compare the last digit.
    fn add(state: [f64; N], first: f64, second: f64) -> [f64; N] {
        Self::merge(state, Self::of(first, second))
    }
}

/// Zero, or NaN for a value that is not finite.
fn no_deviation(value: f64) -> f64 {
    value.abs() * 0.0
}

struct Spread;

impl Moments<3> for Spread {
    const NAMES: [&str; 3] = ["n", "avg", "m2"];

    fn of(value: f64, _: f64) -> [f64; 3] {
        [1.0, value, no_deviation(value)]
    }

    fn merge([n1, mean1, m2_1]: [f64; 3], [n2, mean2, m2_2]: [f64; 3]) -> [f64; 3] {
        let (gap, n) = (mean2 - mean1, n1 + n2);
        [n, mean1 + gap / n * n2, m2_1 + m2_2 + gap * (gap / n) * n1 * n2]
    }

    #[inline]
    fn add([n, mean, m2]: [f64; 3], value: f64, _: f64) -> [f64; 3] {
        let gap = value - mean;
        let step = gap / (n + 1.0);
        [n + 1.0, mean + step, m2 + gap * (gap - step)]
    }
}

struct Shape;

impl Moments<5> for Shape {
    const NAMES: [&str; 5] = ["n", "avg", "m2", "m3", "m4"];

    fn of(value: f64, _: f64) -> [f64; 5] {
        [1.0, value, no_deviation(value), 0.0, 0.0]
    }

    fn merge([n1, mean1, a2, a3, a4]: [f64; 5], [n2, mean2, b2, b3, b4]: [f64; 5]) -> [f64; 5] {
        let [n, mean, m2] = Spread::merge([n1, mean1, a2], [n2, mean2, b2]);
        let (gap, step) = (mean2 - mean1, (mean2 - mean1) / n);
        let m3 = a3 + b3 + step * step * gap * n1 * n2 * (n1 - n2) + 3.0 * step * (n1 * b2 - n2 * a2);
        let from_means = step * step * step * gap * n1 * n2 * (n1 * n1 - n1 * n2 + n2 * n2);
        let from_moments = 6.0 * step * step * (n1 * n1 * b2 + n2 * n2 * a2) + 4.0 * step * (n1 * b3 - n2 * a3);
        [n, mean, m2, m3, a4 + b4 + from_means + from_moments]
    }

    fn add([n, mean, m2, m3, m4]: [f64; 5], value: f64, _: f64) -> [f64; 5] {
        let (gap, [n, next_mean, m2]) = (value - mean, Spread::add([n, mean, m2], value, value));
        let (step, gap2) = (gap / n, gap * gap);
        let m3 = m3 - 3.0 * step * m2 + gap * (gap2 - step * step);
        let m4 = m4 - 4.0 * step * m3 - 6.0 * (step * step) * m2 + gap * (gap * gap2 - step * (step * step));
        [n, next_mean, m2, m3, m4]
    }
}

struct Joint;

impl Moments<6> for Joint {
    const NAMES: [&str; 6] = ["n", "xAvg", "yAvg", "ck", "xMk", "yMk"];
    const INPUTS: usize = 2;

    fn of(a: f64, b: f64) -> [f64; 6] {
        [1.0, a, b, no_deviation(a) + no_deviation(b), no_deviation(a), no_deviation(b)]
    }

    fn merge([n1, a1, b1, ab1, aa1, bb1]: [f64; 6], [n2, a2, b2, ab2, aa2, bb2]: [f64; 6]) -> [f64; 6] {
        let ([n, a, aa], [_, b, bb]) =
            (Spread::merge([n1, a1, aa1], [n2, a2, aa2]), Spread::merge([n1, b1, bb1], [n2, b2, bb2]));
        [n, a, b, ab1 + ab2 + (a2 - a1) * ((b2 - b1) / n) * n1 * n2, aa, bb]
    }

    fn add([n, mean_a, mean_b, ab, aa, bb]: [f64; 6], a: f64, b: f64) -> [f64; 6] {
        let (gap_a, gap_b, n) = (a - mean_a, b - mean_b, n + 1.0);
        let (mean_a, mean_b) = (mean_a + gap_a / n, mean_b + gap_b / n);
        [n, mean_a, mean_b, ab + gap_a * (b - mean_b), aa + gap_a * (a - mean_a), bb + gap_b * (b - mean_b)]
    }
}

struct Product;

impl Moments<2> for Product {
    const NAMES: [&str; 2] = ["n", "product"];

    fn of(value: f64, _: f64) -> [f64; 2] {
        [1.0, value]
    }

    fn merge([n1, a]: [f64; 2], [n2, b]: [f64; 2]) -> [f64; 2] {
        [n1 + n2, a * b]
    }
}

struct States<M, const N: usize> {
    states: Vec<[f64; N]>,
    result: Box<dyn Fn([f64; N]) -> Option<f64> + Send>,
    /// For a group that has rows but no defined result.
    undefined: Option<f64>,
    kind: std::marker::PhantomData<fn(M)>,
}

fn accumulator<M: Moments<N>, const N: usize>(
    call: &Call,
    result: impl Fn([f64; N]) -> Option<f64> + Send + 'static,
) -> Box<dyn Accumulator> {
    let gives_nan =
        call.settings.flag("spark.sql.legacy.statisticalAggregate", false) && !call.name.starts_with("regr_");
    let undefined = gives_nan.then_some(f64::NAN);
    Box::new(States::<M, N> { states: Vec::new(), result: Box::new(result), undefined, kind: std::marker::PhantomData })
}

impl<M, const N: usize> States<M, N> {
    fn resized(&mut self, group_count: usize) -> &mut Vec<[f64; N]> {
        self.states.resize(group_count, [0.0; N]);
        &mut self.states
    }
}

impl<M: Moments<N>, const N: usize> Accumulator for States<M, N> {
    fn state_fields(&self) -> Vec<Field> {
        M::NAMES.map(|name| Field::new(name, DataType::Double, false)).into()
    }

    fn update(&mut self, args: &[ArrayRef], groups: Groups) -> Result<()> {
        let (first, second, states) = (&args[0], &args[M::INPUTS - 1], self.resized(groups.count));
        let (valid, a, b) = (NullBuffer::union(first.nulls(), second.nulls()), f64::slice(first), f64::slice(second));
        each_valid_row(groups.ids, valid.as_ref(), |row, group| {
            let state = &mut states[group];
            *state = if state[0] == 0.0 { M::of(a[row], b[row]) } else { M::add(*state, a[row], b[row]) };
        });
        Ok(())
    }

    fn merge(&mut self, exported: &[ArrayRef], groups: Groups) -> Result<()> {
        let (columns, states): ([_; N], _) =
            (std::array::from_fn(|at| f64::slice(&exported[at])), self.resized(groups.count));
        each_valid_row(groups.ids, None, |row, group| match columns.map(|column| column[row]) {
            other if other[0] == 0.0 => {}
            other if states[group][0] == 0.0 => states[group] = other,
            other => states[group] = M::merge(states[group], other),
        });
        Ok(())
    }

    fn take_state(&mut self, group_count: usize) -> Result<Vec<ArrayRef>> {
        let states = std::mem::take(self.resized(group_count));
        Ok((0..N).map(|at| f64::array(states.iter().map(|state| state[at]).collect(), None)).collect())
    }

    fn finish(&mut self, group_count: usize) -> Result<ArrayRef> {
        let states = std::mem::take(self.resized(group_count));
        let result = |state: [f64; N]| (self.result)(state).or(self.undefined).filter(|_| state[0] > 0.0);
        rows::collect(group_count, None, |group| Ok(result(states[group])))
    }

    fn size(&self) -> usize {
        size_of::<[f64; N]>() * self.states.capacity()
    }
}

/// A regression function that is a plain aggregate over the rows in which neither argument is NULL.
const fn of_complete_pairs(
    names: &'static [&'static str],
    doc: &'static str,
    examples: &'static [(&'static str, &'static str)],
) -> Function {
    Function {
        names,
        params: NUMBERS,
        returns: Returns::With(|callee, args| Ok(plain_aggregate(callee, args)?.data_type().clone())),
        nulls: Nulls::With(|callee, _| callee.name != "regr_count"),
        doc,
        examples,
        kernel: Kernel::Aggregate(|call| {
            let kept = usize::from(call.name == "regr_avgx");
            prepared(&plain_aggregate(call, call.args)?, move |args| {
                with_parent_nulls(&args[kept], args[1 - kept].nulls())
            })
        }),
        ..Function::DEFAULT
    }
}

fn plain_aggregate(callee: &Callee, args: &[Expr]) -> Result<Expr> {
    let input =
        firesteel_plan::Column::fresh("value", args[usize::from(callee.name == "regr_avgx")].data_type().clone(), true);
    bind::call(if callee.name == "regr_count" { "count" } else { "avg" }, [input.expr()], &callee.settings)
}
