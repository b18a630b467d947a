//! Sorts and shuffles the elements of arrays.

use std::cmp::Reverse;
use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::Int32Type;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Style, Volatility, param};
use firesteel_plan::library::{Program, Scope};
use firesteel_plan::text::literal_in_plan;
use firesteel_plan::{Batch, Call, Callee, DataType, Expr, Function, Result, TimeZone, Value, Vector, fail};

use super::keys::{Key, Keys};
use super::lambda::{FUNC, Lambda, exactly, item_parameters, require_collections, with_lambdas};
use super::lists::{Lists, Picked, gather};
use super::typing::{ARRAY, any, item_type, require_orderable};
use crate::misc::generators::{Bits, Twister};
use crate::misc::random::seed;
use crate::rows::valid_rows;
use crate::{eval, mismatch};

/// How Spark prints the comparator that it supplies.
const DEFAULT_COMPARATOR: &str = "lambdafunction((IF(((_ IS NULL) AND (_ IS NULL)), 0, (IF((_ IS NULL), 1, \
    (IF((_ IS NULL), -1, (IF((_ < _), -1, (IF((_ > _), 1, 0)))))))))), _, _)";

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["sort_array"],
        params: &[ARRAY, param("ascendingOrder", Accepts::Exactly(&Accepts::Boolean)).or(|| Expr::of(true))],
        coerce: Some(require_orderable),
        doc: "Sorts the elements. NULLs come first in ascending order, and last in descending order.",
        examples: &[
            ("sort_array(array(2, NULL, 1))", "[null, 1, 2]"),
            ("sort_array(array(2, NULL, 1), false)", "[2, 1, null]"),
        ],
        kernel: Kernel::Scalar(|call| {
            let item = item_type(call.data_type).clone();
            Ok(Box::new(move |args, rows| {
                let ascending = args[1].array.as_boolean();
                sort(args, &item, rows, |row, keys, positions| match ascending.value(args[1].index(row)) {
                    true => positions.sort_by_key(|at| keys.get(*at)),
                    false => positions.sort_by_key(|at| Reverse(keys.get(*at))),
                })
            }))
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["array_sort"],
        params: &[any("expr"), FUNC.optional()],
        coerce: Some(coerce_comparator),
        lambda: Some(|_, args, _, arity| {
            exactly([item_parameters(args[0].as_ref()), item_parameters(args[0].as_ref())].concat(), arity)
        }),
        nulls: Nulls::With(|_, args| args[0].nullable()),
        notation: Notation::With(|_, args, style| match args {
            [array] if style == Style::Name => {
                format!("array_sort({array}, {})", DEFAULT_COMPARATOR.replace('_', "namedlambdavariable()"))
            }
            _ => format!("array_sort({})", args.join(", ")),
        }),
        doc: "Sorts the elements in ascending order with NULLs last, or by `func`, which is negative if its first \
              argument comes before its second.",
        examples: &[
            ("array_sort(array(2, NULL, 1))", "[1, 2, null]"),
            ("array_sort(array(1, 3, 2), (a, b) -> b - a)", "[3, 2, 1]"),
        ],
        kernel: Kernel::Lazy(array_sort),
        ..Function::DEFAULT
    },
    Function {
        names: &["shuffle"],
        params: &[ARRAY, param("seed", Accepts::Integral).optional().constant()],
        volatility: Volatility::Nondeterministic,
        notation: Notation::With(|_, args, style| match (style, args) {
            (Style::Plan, [array, seed]) => format!("shuffle({array}, Some({seed}))"),
            _ => format!("shuffle({})", args[0]),
        }),
        doc: "The elements in a random order.",
        examples: &[("shuffle(array(1, 2, 3, 4, 5), -7)", "[5, 2, 1, 3, 4]")],
        kernel: Kernel::Lazy(shuffle),
        ..Function::DEFAULT
    },
];

fn coerce_comparator(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    require_collections(callee, &args, 1, &Accepts::Array)?;
    match args.get(1).map(Expr::data_type) {
        None => require_orderable(callee, args),
        Some(DataType::Int) => Ok(args),
        Some(other) => Err(mismatch!(
            callee,
            &args,
            "UNEXPECTED_RETURN_TYPE",
            "the {functionName} must give {expectedType}, not {actualType}.",
            functionName = "`lambdafunction`",
            expectedType = "\"INT\"",
            actualType = other.quoted(),
        )),
    }
}

fn sort(args: &[Vector], item: &DataType, rows: usize, order: impl Fn(usize, &Keys, &mut [u32])) -> Result<ArrayRef> {
    let lists = Lists::of(&args[0]);
    let keys = Keys::new(&lists.items, item)?;
    let picked = Picked::build(rows, valid_rows(args, rows), |row, out| {
        let start = out.len();
        out.extend(lists.range(row));
        order(row, &keys, &mut out[start..]);
        Ok(())
    });
    picked?.take_from(&lists.items)
}

fn array_sort(call: &Call, scope: &Scope) -> Result<Box<dyn Program>> {
    let item = item_type(call.data_type).clone();
    let allows_null = call.settings.flag("spark.sql.legacy.allowNullComparisonResultInArraySort", false);
    with_lambdas(call, scope, 1, move |args, lambdas, batch| match lambdas {
        [lambda] => {
            let lists = Lists::of(&args[0]);
            let mut picked = lists.pick_all(batch.rows)?;
            let mut comparator = Comparator { lambda, batch, items: &lists.items, item: &item, allows_null };
            for width in (0..usize::BITS).map(|power| 1 << power) {
                let merges = plan_merges(&picked, width);
                if merges.is_empty() {
                    break;
                }
                picked.positions = merge(&picked.positions, merges, &mut comparator)?;
            }
            picked.take_from(&lists.items)
        }
        _ => sort(args, &item, batch.rows, |_, keys, positions| {
            positions.sort_by_key(|at| (keys.get(*at) == Key::Null, keys.get(*at)));
        }),
    })
}

fn shuffle(call: &Call, scope: &Scope) -> Result<Box<dyn Program>> {
    let (mut input, mut random) = (eval::compile(&call.args[0], scope)?, Twister::new(seed(call, 1, scope)));
    Ok(Box::new(move |batch: &Batch| {
        let lists = Lists::of(&input.run(batch)?);
        let mut picked = lists.pick_all(batch.rows)?;
        for row in 0..batch.rows {
            let range = picked.range(row);
            let positions = &mut picked.positions[range];
            (0..positions.len()).for_each(|at| positions.swap(at, random.below(at as u32 + 1) as usize));
        }
        Ok(picked.take_from(&lists.items)?.into())
    }))
}

struct Comparator<'a> {
    lambda: &'a mut Lambda,
    batch: &'a Batch,
    items: &'a ArrayRef,
    item: &'a DataType,
    allows_null: bool,
}

impl Comparator<'_> {
    /// For each pair, whether the first item comes strictly before the second.
    fn precedes(&mut self, rows: &[u32], firsts: &[u32], seconds: &[u32]) -> Result<Vec<bool>> {
        let params = [gather(self.items, firsts)?, gather(self.items, seconds)?];
        let signs = self.lambda.run(self.batch, rows, &params)?;
        if let Some(at) = (0..signs.len()).find(|at| signs.is_null(*at)).filter(|_| !self.allows_null) {
            let [first, second] = params.map(|values| {
                literal_in_plan(&Value::from_array(&values, at, self.item), self.item, TimeZone::shared_utc())
            });
            fail!(
                Spark,
                "COMPARATOR_RETURNS_NULL",
                "The comparator gave NULL for {firstValue} and {secondValue}. It must give a negative number, zero or a positive one.",
                firstValue = first,
                secondValue = second
            );
        }
        Ok(signs.as_primitive::<Int32Type>().iter().map(|sign| sign.is_some_and(|sign| sign < 0)).collect())
    }
}

/// Two sorted runs of one row, and where the next of their items goes.
struct Merge {
    row: u32,
    left: Range<usize>,
    right: Range<usize>,
    target: usize,
}

fn plan_merges(picked: &Picked, width: usize) -> Vec<Merge> {
    let of_row = |row: usize| {
        let Range { start, end } = picked.range(row);
        (start + width..end).step_by(2 * width).map(move |middle| Merge {
            row: row as u32,
            left: middle - width..middle,
            right: middle..end.min(middle + width),
            target: middle - width,
        })
    };
    (0..picked.offsets.len() - 1).flat_map(of_row).collect()
}

/// One pass of a stable merge sort, in which all merges advance together so that the lambda runs over whole arrays.
fn merge(positions: &[u32], mut merges: Vec<Merge>, comparator: &mut Comparator) -> Result<Vec<u32>> {
    let mut merged = positions.to_vec();
    while !merges.is_empty() {
        let column = |value: &dyn Fn(&Merge) -> u32| merges.iter().map(value).collect::<Vec<_>>();
        let (rights, lefts) =
            (column(&|merge| positions[merge.right.start]), column(&|merge| positions[merge.left.start]));
        let mut right_is_next = comparator.precedes(&column(&|merge| merge.row), &rights, &lefts)?.into_iter();
        merges.retain_mut(|merge| {
            let run = if right_is_next.next() == Some(true) { &mut merge.right } else { &mut merge.left };
            merged[merge.target] = positions[run.start];
            (run.start, merge.target) = (run.start + 1, merge.target + 1);
            if run.start < run.end {
                return true;
            }
            let rest = merge.left.clone().chain(merge.right.clone());
            rest.zip(merge.target..).for_each(|(from, to)| merged[to] = positions[from]);
            false
        });
    }
    Ok(merged)
}
