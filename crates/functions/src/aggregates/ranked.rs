//! Aggregates that pick the values that come first: by another value, or by how often they occur.

use arrow::array::ArrayRef;
use firesteel_plan::expr::Direction;
use firesteel_plan::function::{Accepts, Accumulator, Kernel, Notation, Nulls, Returns, param};
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Result, fail};

use super::collect::hash_codes;
use super::gather::{Gathering, Grouped, Rows, gather};
use super::percentiles::{check_within_group, within_group};
use crate::misc::hash::{Hasher, Murmur3};
use crate::rows::Output;
use crate::vectorized::Native;
use crate::{bind, eval, mismatch, order};

const MOST_PICKED: i64 = 100_000;

const PICK: Function = Function {
    params: &[param("x", Accepts::Any), param("y", Accepts::Any), param("k", Accepts::Int).optional().constant()],
    coerce: Some(check_pick),
    returns: Returns::With(|_, args| {
        let picked = args[0].data_type().clone();
        Ok(if args.len() == 3 { DataType::array(picked, true) } else { picked })
    }),
    nulls: Nulls::Maybe,
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["max_by"],
        doc: "The `x` of the row with the greatest `y`, or an array of those of the `k` greatest.",
        examples: &[
            ("max_by(x, y) FROM VALUES ('a', 10), ('b', 50), ('c', NULL) t(x, y)", "b"),
            ("max_by(x, y, 2) FROM VALUES ('a', 10), ('b', 50), ('c', 20) t(x, y)", "[b, c]"),
        ],
        kernel: Kernel::Aggregate(|call| pick(call, true)),
        ..PICK
    },
    Function {
        names: &["min_by"],
        doc: "The `x` of the row with the least `y`, or an array of those of the `k` least.",
        examples: &[("min_by(x, y) FROM VALUES ('a', 10), ('b', 50), ('c', NULL) t(x, y)", "a")],
        kernel: Kernel::Aggregate(|call| pick(call, false)),
        ..PICK
    },
    Function {
        names: &["$collect_top_k"],
        params: &[
            param("expr", Accepts::Any),
            param("k", Accepts::Int).constant(),
            param("reverse", Accepts::Boolean).constant(),
        ],
        returns: Returns::With(|_, args| Ok(DataType::array(args[0].data_type().clone(), false))),
        nulls: Nulls::Maybe,
        kernel: Kernel::Aggregate(|call| {
            let count = Some(call.literal(1).and_then(|k| k.as_i64()).unwrap_or(0).max(0) as usize);
            let (key_type, greatest) = (call.arg_type(0).clone(), call.literal(2) != Some(&true.into()));
            gather([key_type.clone()], Pick { key: 0, key_type, greatest, count })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["mode"],
        params: &[param("expr", Accepts::Any).optional(), param("deterministic", Accepts::Any).optional()],
        overload: Some(with_tie_break),
        coerce: Some(|callee, args| {
            let wanted = usize::from(args.len() == callee.order.len());
            check_within_group(callee, wanted).map(|()| args)
        }),
        nulls: Nulls::Maybe,
        notation: Notation::With(|call, args, _| match call.order.first() {
            // Spark's name for it has the direction the wrong way round.
            Some(direction) => format!("mode(){}", within_group(args, !direction.descending)),
            None => format!("mode({})", args.join(", ")),
        }),
        doc: "The most frequent value. A tie goes to the least if `deterministic`, or to the first by WITHIN GROUP.",
        examples: &[
            ("mode(x) FROM VALUES (1), (2), (2), (NULL), (NULL), (NULL) t(x)", "2"),
            ("mode(x) FROM VALUES (-10), (0), (10) t(x)", "0"),
            ("mode(x, true) FROM VALUES (0), (-10), (10) t(x)", "-10"),
        ],
        kernel: Kernel::Aggregate(|call| {
            let data_type = call.data_type.clone();
            gather([data_type.clone(), DataType::Long], Mode { data_type, tie_break: call.order.first().copied() })
        }),
        ..Function::DEFAULT
    },
];

fn check_pick(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    if !args[1].data_type().is_orderable() {
        return Err(mismatch::not_orderable(callee, &args, args[1].data_type()));
    }
    match args.get(2).map(eval::constant).transpose()?.flatten().map(|k| k.as_i64().unwrap_or(0)) {
        None | Some(1..=MOST_PICKED) => Ok(args),
        Some(k) => Err(mismatch::out_of_range(callee, &args, "`k`", format_args!("[1, {MOST_PICKED}]"), k)),
    }
}

fn pick(call: &Call, greatest: bool) -> Result<Box<dyn Accumulator>> {
    let (count, key_type) = (call.literal(2).and_then(|k| k.as_i64()).map(|k| k as usize), call.arg_type(1).clone());
    gather([call.arg_type(0).clone(), key_type.clone()], Pick { key: 1, key_type, greatest, count })
}

struct Pick {
    /// The argument to rank by.
    key: usize,
    key_type: DataType,
    greatest: bool,
    /// How many go into an array, or `None` for just one value.
    count: Option<usize>,
}

impl Gathering for Pick {
    fn reduces(&self) -> bool {
        true
    }

    fn select(&self, args: &[ArrayRef], groups: &[u32]) -> Result<Rows> {
        Rows::new(args[..=self.key].to_vec(), groups).without_nulls_in(self.key)
    }

    fn reduce(&self, rows: Rows, group_count: usize) -> Result<Rows> {
        let rows = rows.grouped(group_count)?;
        let compare = order::comparator(&rows.columns[self.key], &rows.columns[self.key], &self.key_type)?;
        let rank = |a: &usize, b: &usize| if self.greatest { compare(*b, *a) } else { compare(*a, *b) };
        let best = rows.arranged(|members| match self.count {
            Some(count) => {
                members.sort_by(rank);
                members.truncate(count);
            }
            // As in Spark, the last row wins a tie.
            None => {
                let winner = members.drain(..).rev().min_by(rank);
                members.extend(winner);
            }
        });
        Ok(best?.into_rows())
    }

    fn finish(&self, rows: Grouped) -> Result<ArrayRef> {
        if self.count.is_some() { Ok(rows.lists(0, rows.nonempty())) } else { rows.firsts() }
    }
}

/// `mode(x, true)` is `mode() WITHIN GROUP (ORDER BY x)`, and `mode(x, false)` is `mode(x)`.
fn with_tie_break(callee: &Callee, args: &[Expr]) -> Result<Option<Expr>> {
    let ([value, flag], []) = (args, &callee.order[..]) else { return Ok(None) };
    let (name, wanted) = (mismatch::function_name(callee), DataType::Boolean.quoted());
    let is_deterministic = match eval::constant(flag)? {
        None => return Err(mismatch::not_constant_argument(callee, "deterministic", &DataType::Boolean)),
        Some(flag) if flag.is_null() => return Err(mismatch::unexpected_null(callee, args, "`deterministic`")),
        Some(constant) => constant.as_bool(),
    };
    let Some(is_deterministic) = is_deterministic else {
        fail!(
            Analysis,
            "UNEXPECTED_INPUT_TYPE",
            "The {paramIndex} argument of {functionName} must be {requiredType}, but {inputSql} is {inputType}.",
            paramIndex = mismatch::ordinal(1),
            functionName = name,
            requiredType = wanted,
            inputSql = flag.quoted(),
            inputType = flag.data_type().quoted(),
        );
    };
    let order = if is_deterministic { vec![Direction::ASCENDING] } else { Vec::new() };
    bind::bind(Callee { order, has_filter: false, ..callee.clone() }, vec![value.clone()]).map(Some)
}

struct Mode {
    data_type: DataType,
    tie_break: Option<Direction>,
}

/// The first argument's values, each with a weight of one.
pub fn counted(args: &[ArrayRef], groups: &[u32]) -> Rows {
    Rows::new(vec![args[0].clone(), i64::array(vec![1; groups.len()], None)], groups)
}

impl Gathering for Mode {
    fn reduces(&self) -> bool {
        true
    }

    fn select(&self, args: &[ArrayRef], groups: &[u32]) -> Result<Rows> {
        counted(args, groups).without_nulls_in(0)
    }

    fn reduce(&self, rows: Rows, _: usize) -> Result<Rows> {
        rows.deduplicated(&self.data_type)
    }

    fn finish(&self, rows: Grouped) -> Result<ArrayRef> {
        let (values, counts) = (&rows.columns[0], i64::slice(&rows.columns[1]));
        let (compare, codes) =
            (order::comparator(values, values, &self.data_type)?, hash_codes(values, &self.data_type));
        // An open tie goes where it does in Spark for a few values: to the first slot of a table of 64.
        let slot = |at: usize| codes.as_ref().map(|codes| Murmur3::bytes(&codes[at].to_le_bytes(), 0) % 64);
        let tie = |a: usize, b: usize| match self.tie_break {
            Some(direction) if direction.descending => compare(b, a),
            Some(_) => compare(a, b),
            None => slot(a).cmp(&slot(b)),
        };
        let winners = rows.arranged(|members| {
            let winner = members.drain(..).min_by(|a, b| counts[*b].cmp(&counts[*a]).then_with(|| tie(*a, *b)));
            members.extend(winner);
        });
        winners?.firsts()
    }
}
