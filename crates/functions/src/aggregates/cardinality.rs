//! `approx_count_distinct`: HyperLogLog++ with Spark's hash and registers, so that the estimates are the same.

use std::sync::LazyLock;

use arrow::array::ArrayRef;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, Style, param};
use firesteel_plan::{Callee, DataType, Expr, Function, Result, fail};
use itertools::Itertools;

use super::summary::{States, Summary, summarize};
use crate::misc::hash::{SEED, XxHash, mixer};
use crate::{cast, eval, mismatch, order, rows};

const DEFAULT_ERROR: f64 = 0.05;
const LEAST_PRECISION: u32 = 4;
/// It keeps a group's registers within a gigabyte.
const MOST_PRECISION: u32 = 30;

static BIASES: LazyLock<Vec<Vec<(f64, f64)>>> = LazyLock::new(|| {
    let lines = include_str!("cardinality_bias.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| line.split(' ').filter_map(|number| number.parse().ok()).tuples().collect()).collect()
});

pub static FUNCTIONS: &[Function] = &[Function {
    names: &["approx_count_distinct"],
    params: &[param("expr", Accepts::Any), param("relativeSD", Accepts::Any).optional()],
    coerce: Some(|callee, args| precision(callee, &args).map(|_| args)),
    returns: Returns::Type(&DataType::Long),
    nulls: Nulls::Never,
    notation: Notation::With(|call, args, style| match style {
        Style::Name => format!("{}({}{})", call.name, if call.distinct { "DISTINCT " } else { "" }, args[0]),
        Style::Plan => {
            format!("{}({}, {}, 0, 0)", call.name, args[0], args.get(1).unwrap_or(&DEFAULT_ERROR.to_string()))
        }
    }),
    doc: "Estimates the number of distinct values, with a relative standard error of at most `relativeSD` (0.05).",
    examples: &[
        ("approx_count_distinct(id % 100) FROM range(2000)", "103"),
        ("approx_count_distinct(id % 500) FROM range(2000)", "484"),
        ("approx_count_distinct(id % 1000) FROM range(2000)", "1026"),
        ("approx_count_distinct(id % 60, 0.2) FROM range(2000)", "67"),
        ("approx_count_distinct(id) FROM range(100000)", "95546"),
    ],
    kernel: Kernel::Aggregate(|call| {
        summarize(Cardinality { precision: precision(call, call.args)?, data_type: call.arg_type(0).clone() })
    }),
    ..Function::DEFAULT
}];

/// The bits of a hash that choose its register.
fn precision(callee: &Callee, args: &[Expr]) -> Result<u32> {
    let error = match args.get(1) {
        None => Some(DEFAULT_ERROR),
        Some(arg) if arg.data_type().is_numeric() && !arg.data_type().is_integral() => {
            eval::constant(&cast::implicit(arg.clone(), &DataType::Double, &callee.settings))?
                .and_then(|value| value.as_f64())
        }
        Some(_) => None,
    };
    let Some(error) = error else { fail!(Analysis, "_LEGACY_ERROR_TEMP_1104", "relativeSD must be a DOUBLE literal.") };
    match (2.0 * (1.106 / error).log2()).ceil() as u32 {
        precision @ LEAST_PRECISION..=MOST_PRECISION => Ok(precision),
        _ => fail!(
            Analysis,
            "FAILED_FUNCTION_CALL",
            "{funcName} needs a relativeSD from 0.00004 to 0.39.",
            funcName = mismatch::function_name(callee),
        ),
    }
}

struct Cardinality {
    precision: u32,
    data_type: DataType,
}

impl Summary for Cardinality {
    /// For each register, the latest place at which a hash had its first set bit.
    type State = Vec<u8>;

    fn start(&self) -> Result<Vec<u8>> {
        Ok(vec![0; 1 << self.precision])
    }

    fn update(&self, args: &[ArrayRef], states: States<Vec<u8>>) -> Result<()> {
        let values = order::normalize(&args[0], &self.data_type)?;
        let hash = mixer::<XxHash>(&values, &self.data_type);
        states.each(&values, |registers, row| {
            let hash = hash(row, SEED.into());
            let place = (hash << self.precision | 1 << (self.precision - 1)).leading_zeros() as u8 + 1;
            let register = &mut registers[(hash >> (64 - self.precision)) as usize];
            *register = place.max(*register);
            Ok(())
        })
    }

    fn export(&self, registers: Vec<u8>) -> Result<Vec<u8>> {
        Ok(registers)
    }

    fn merge(&self, registers: &mut Vec<u8>, exported: &[u8]) -> Result<()> {
        registers.iter_mut().zip(exported).for_each(|(register, other)| *register = *other.max(register));
        Ok(())
    }

    fn finish(&self, states: Vec<Vec<u8>>) -> Result<ArrayRef> {
        rows::collect(states.len(), None, |group| Ok(self.estimate(&states[group]).round() as i64))
    }

    fn size(&self, registers: &Vec<u8>) -> usize {
        registers.len()
    }
}

impl Cardinality {
    fn estimate(&self, registers: &[u8]) -> f64 {
        let (count, empty) = (registers.len() as f64, registers.iter().filter(|register| **register == 0).count());
        let level = (self.precision - LEAST_PRECISION) as usize;
        let alpha = [0.673, 0.697, 0.709].get(level).copied().unwrap_or(0.7213 / (1.0 + 1.079 / count));
        let raw = alpha * count * count / registers.iter().map(|place| 0.5f64.powi((*place).into())).sum::<f64>();
        // Up to this bound of plain HyperLogLog, Spark counts by the empty registers.
        if empty > 0 && raw <= 2.5 * count {
            return count * (count / empty as f64).ln();
        }
        match BIASES.get(level) {
            Some(measured) if raw < 5.0 * count => raw - bias(measured, raw),
            _ => raw,
        }
    }
}

/// The mean bias of the measurements nearest to a raw estimate.
fn bias(measured: &[(f64, f64)], raw: f64) -> f64 {
    const NEIGHBOURS: usize = 6;
    let nearest = measured.iter().k_smallest_by(NEIGHBOURS, |a, b| (a.0 - raw).abs().total_cmp(&(b.0 - raw).abs()));
    nearest.map(|(_, bias)| bias).sum::<f64>() / NEIGHBOURS as f64
}
