//! Aggregates that collect a group's values into an array or a string.

use arrow::array::{Array, ArrayRef};
use firesteel_plan::expr::Direction;
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, Style, param};
use firesteel_plan::{Call, Callee, DataType, Expr, Function, Op, Result, Value, fail};
use itertools::Itertools;

use super::gather::{Gathering, Grouped, Rows, gather};
use crate::misc::hash::{Hasher, Murmur3, SEED};
use crate::rows::{Buffer, Input};
use crate::{cast, mismatch, order};

const COLLECT: Function = Function {
    params: &[param("expr", Accepts::Any)],
    returns: Returns::With(|callee, args| Ok(DataType::array(args[0].data_type().clone(), keeps_nulls(callee)))),
    nulls: Nulls::Never,
    notation: Notation::With(|call, args, style| {
        let (name, respect) = (call.function.name(), if keeps_nulls(call) { " RESPECT NULLS" } else { "" });
        let offsets = if style == Style::Plan { ", 0, 0" } else { "" };
        format!("{name}({}{}{offsets}){respect}", distinct_word(call, style), args[0])
    }),
    kernel: Kernel::Aggregate(|call| {
        let element = call.data_type.child_types().remove(0);
        let set_of = (call.function.name() != "collect_list").then(|| element.clone());
        gather([element], Collection { set_of, keeps_nulls: keeps_nulls(call), flattens: call.name == "collect_union" })
    }),
    ..Function::DEFAULT
};

const TEXT_OR_BYTES: Accepts = Accepts::OneOf(&[Accepts::String, Accepts::Binary]);

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["collect_list", "array_agg"],
        doc: "The values that are not NULL, as an array.",
        examples: &[("collect_list(x) FROM VALUES (2), (NULL), (1), (2) t(x)", "[2, 1, 2]")],
        ..COLLECT
    },
    Function {
        names: &["collect_set"],
        coerce: Some(without_maps),
        doc: "The distinct values that are not NULL, as an array.",
        examples: &[
            ("collect_set(x) FROM VALUES (5), (1), (3), (20), (2), (100), (-1), (1) t(x)", "[-1, 1, 2, 3, 20, 100, 5]"),
            (
                "collect_set(string(x)) FROM VALUES (5), (1), (3), (20), (2), (100), (-1) t(x)",
                "[20, 1, 5, 3, 2, -1, 100]",
            ),
        ],
        ..COLLECT
    },
    Function {
        names: &["collect_union"],
        params: &[param("expr", Accepts::Array)],
        coerce: Some(without_maps),
        returns: Returns::With(|callee, args| {
            Ok(DataType::array(args[0].data_type().child_types().remove(0), keeps_nulls(callee)))
        }),
        doc: "The distinct elements of all the arrays.",
        examples: &[("collect_union(x) FROM VALUES (array(1, 2)), (array(2, 3)), (NULL) t(x)", "[1, 2, 3]")],
        ..COLLECT
    },
    Function {
        names: &["listagg", "string_agg"],
        params: &[
            param("expr", TEXT_OR_BYTES),
            param("delimiter", Accepts::Any).or(|| Expr::null(DataType::Null)).constant(),
        ],
        coerce: Some(coerce_listagg),
        nulls: Nulls::Maybe,
        notation: Notation::With(|call, args, style| {
            let (own, keys) = args.split_at(args.len().min(2));
            let keys = keys.iter().zip(&call.order).map(|(key, direction)| format!("{key} {direction}")).join(", ");
            let order = if keys.is_empty() { keys } else { format!(" WITHIN GROUP (ORDER BY {keys})") };
            format!("{}({}{}){order}", call.name, distinct_word(call, style), own.join(", "))
        }),
        doc: "Joins the values that are not NULL, in the order of WITHIN GROUP.",
        examples: &[("listagg(x, '|') WITHIN GROUP (ORDER BY x DESC) FROM VALUES ('a'), (NULL), ('b') t(x)", "b|a")],
        kernel: Kernel::Aggregate(|call| {
            let types: Vec<_> = [0].into_iter().chain(2..call.args.len()).map(|at| call.arg_type(at).clone()).collect();
            let delimiter = call.literal(1).and_then(Value::as_bytes).unwrap_or_default().to_vec();
            gather(types.clone(), Joined { types, order: call.order.clone(), delimiter })
        }),
        ..Function::DEFAULT
    },
];

fn keeps_nulls(callee: &Callee) -> bool {
    callee.ignore_nulls == Some(false)
}

fn distinct_word(call: &Call, style: Style) -> &'static str {
    match style {
        _ if !call.distinct => "",
        Style::Plan => "distinct ",
        Style::Name => "DISTINCT ",
    }
}

fn without_maps(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    let data_type = args[0].data_type();
    if data_type.any(&|part| matches!(part, DataType::Map(..))) || crate::coercion::is_collated(data_type) {
        return Err(mismatch!(
            callee,
            &args,
            "UNSUPPORTED_INPUT_TYPE",
            "{functionName} does not take {dataType} values.",
            functionName = mismatch::function_name(callee),
            dataType = "\"MAP\" or \"COLLATED STRING\"",
        ));
    }
    Ok(args)
}

struct Collection {
    /// The type of the elements, if they must be distinct.
    set_of: Option<DataType>,
    keeps_nulls: bool,
    flattens: bool,
}

impl Gathering for Collection {
    fn reduces(&self) -> bool {
        self.set_of.is_some()
    }

    fn select(&self, args: &[ArrayRef], groups: &[u32]) -> Result<Rows> {
        let rows = if self.flattens { Rows::of_lists(args, groups)? } else { Rows::new(args.to_vec(), groups) };
        if self.keeps_nulls { Ok(rows) } else { rows.without_nulls_in(0) }
    }

    fn reduce(&self, rows: Rows, _: usize) -> Result<Rows> {
        self.set_of.iter().try_fold(rows, Rows::deduplicated)
    }

    fn finish(&self, rows: Grouped) -> Result<ArrayRef> {
        let Some(codes) = self.set_of.as_ref().and_then(|data_type| hash_codes(&rows.columns[0], data_type)) else {
            return Ok(rows.lists(0, None));
        };
        // The order is unspecified, but users' tests hold what Spark printed: that of Scala's hash set.
        let in_table_order = rows.arranged(|members| {
            let slots = ((members.len() + 1) * 4).div_ceil(3).next_power_of_two().max(16);
            members.sort_by_key(|at| {
                let spread = codes[*at] ^ codes[*at] >> 16;
                (spread as usize % slots, spread as i32)
            });
        });
        Ok(in_table_order?.lists(0, None))
    }
}

/// The JVM's hash code of each value, for the common types.
pub fn hash_codes(values: &ArrayRef, data_type: &DataType) -> Option<Vec<u32>> {
    fn each<T: Input>(values: &ArrayRef, code: impl Fn(T::Item<'_>) -> u32) -> Option<Vec<u32>> {
        let reader = T::reader(Some(values));
        Some((0..values.len()).map(|at| if values.is_valid(at) { code(T::read(&reader, at)) } else { 0 }).collect())
    }
    let halves = |bits: u64| (bits ^ bits >> 32) as u32;
    match data_type {
        DataType::Byte => each::<i8>(values, |value| value as u32),
        DataType::Short => each::<i16>(values, |value| value as u32),
        DataType::Int | DataType::Date => each::<i32>(values, i32::cast_unsigned),
        DataType::Long | DataType::Timestamp => {
            each::<i64>(values, |value| i32::try_from(value).map_or(halves(value as u64), i32::cast_unsigned))
        }
        DataType::Float => each::<f32>(values, f32::to_bits),
        DataType::Double => each::<f64>(values, |value| halves(value.to_bits())),
        DataType::String(_) => each::<&[u8]>(values, |text| Murmur3::bytes(text, SEED.into())),
        _ => None,
    }
}

fn coerce_listagg(callee: &Callee, mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    let (value, delimiter) = (args[0].data_type().clone(), args[1].data_type());
    if *delimiter != DataType::Null && (value == DataType::Binary) != (*delimiter == DataType::Binary) {
        return Err(mismatch::different_types(callee, &args, &args[..2]));
    }
    if delimiter.is_nested() {
        return Err(mismatch::unexpected_type(callee, &args, 1, mismatch::describe(&TEXT_OR_BYTES)));
    }
    if *delimiter != DataType::Null {
        args[1] = cast::implicit(args[1].clone(), &value, &callee.settings);
    }
    let uncast = match args[0].parts() {
        (Op::Cast(cast), [input]) if !cast.explicit => input,
        _ => &args[0],
    };
    if callee.distinct && (args.len() > 3 || args.get(2).is_some_and(|key| *key != args[0] && key != uncast)) {
        fail!(
            Analysis,
            "INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT",
            "With DISTINCT, {funcName} can be ordered only by {funcArg}, not by {orderingExpr}.",
            funcName = mismatch::function_name(callee),
            funcArg = args[0].quoted(),
            orderingExpr = args[2..].iter().map(Expr::quoted).join(", "),
        );
    }
    let prints_ambiguously = uncast.data_type().is_floating() || *uncast.data_type() == DataType::Timestamp;
    if callee.distinct && prints_ambiguously && args.get(2) == Some(uncast) {
        fail!(
            Analysis,
            "INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT_UNSAFE_CAST",
            "With DISTINCT, {funcName} cannot order by {inputType}, whose values do not map one to one to {castType}.",
            funcName = mismatch::function_name(callee),
            inputType = uncast.data_type().quoted(),
            castType = value.quoted(),
        );
    }
    match args[2..].iter().find(|key| !key.data_type().is_orderable()) {
        Some(key) => Err(mismatch::not_orderable(callee, &args, key.data_type())),
        None => Ok(args),
    }
}

struct Joined {
    /// Of the value, and then of each sort key.
    types: Vec<DataType>,
    order: Vec<Direction>,
    delimiter: Vec<u8>,
}

impl Gathering for Joined {
    fn select(&self, args: &[ArrayRef], groups: &[u32]) -> Result<Rows> {
        Rows::new([&args[..1], &args[2..]].concat(), groups).without_nulls_in(0)
    }

    fn finish(&self, mut rows: Grouped) -> Result<ArrayRef> {
        // Stable sorts, from the last key to the first.
        for (column, direction) in (1..self.types.len()).zip(&self.order).rev() {
            let keys = &rows.columns[column];
            let compare = order::comparator(keys, keys, &self.types[column])?;
            let ordering = |a: &usize, b: &usize| match (keys.is_null(*a), keys.is_null(*b)) {
                (false, false) if direction.descending => compare(*b, *a),
                (false, false) => compare(*a, *b),
                (a, b) if direction.nulls_first => b.cmp(&a),
                (a, b) => a.cmp(&b),
            };
            rows = rows.arranged(|members| members.sort_by(ordering))?;
        }
        let (ranges, values) = (rows.ranges().collect_vec(), <&[u8]>::reader(Some(&rows.columns[0])));
        let joined = Vec::<u8>::collect(ranges.len(), rows.nonempty(), &mut |out, group| {
            let parts = ranges[group].clone().map(|at| <&[u8]>::read(&values, at));
            Itertools::intersperse(parts, &self.delimiter).for_each(|part| out.extend_from_slice(part));
            Ok(true)
        });
        Ok(arrow::compute::cast(&joined?, &self.types[0].to_arrow())?)
    }
}
