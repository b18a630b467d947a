//! `first`, `last` and `any_value`.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use firesteel_plan::function::{Accepts, Accumulator, Groups, Kernel, Notation, Nulls, Style, param};
use firesteel_plan::{Call, Callee, DataType, Expr, Field, Function, Result, Value, fail};

use super::chosen::Chosen;
use super::each_valid_row;

const FIRST: Function = Function {
    params: &[param("expr", Accepts::Any), param("ignoreNulls", Accepts::Any).or(|| Expr::of(false))],
    coerce: Some(require_literal_flag),
    nulls: Nulls::Maybe,
    notation: Notation::With(notation),
    kernel: Kernel::Aggregate(|call| Ok(accumulator(call, false))),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["first", "first_value"],
        doc: "The value in the first row, or the first that is not NULL with `ignoreNulls` or IGNORE NULLS.",
        examples: &[
            ("first(x) FROM VALUES (NULL), (5) t(x)", "NULL"),
            ("first(x, true) FROM VALUES (NULL), (5) t(x)", "5"),
        ],
        ..FIRST
    },
    Function {
        names: &["last", "last_value"],
        doc: "The value in the last row, or the last that is not NULL with `ignoreNulls` or IGNORE NULLS.",
        examples: &[("last(x) IGNORE NULLS FROM VALUES (4), (5), (NULL) t(x)", "5")],
        kernel: Kernel::Aggregate(|call| Ok(accumulator(call, true))),
        ..FIRST
    },
    Function {
        names: &["any_value"],
        doc: "The value in some row, which is not NULL if possible with `ignoreNulls` or IGNORE NULLS.",
        examples: &[("any_value(x, true) FROM VALUES (NULL), (5) t(x)", "5")],
        ..FIRST
    },
];

fn require_literal_flag(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    if args[1].as_literal().and_then(Value::as_bool).is_none() {
        let name = callee.function.name();
        fail!(
            Analysis,
            "_LEGACY_ERROR_TEMP_1210",
            "The second argument of {funcName} is TRUE or FALSE.",
            funcName = name
        );
    }
    Ok(args)
}

fn ignores_nulls(call: &Call) -> bool {
    call.ignore_nulls.unwrap_or(call.literal(1) == Some(&Value::Boolean(true)))
}

fn notation(call: &Call, args: &[String], style: Style) -> String {
    // Spark forgets the alias when it applies IGNORE NULLS.
    let name = if call.ignore_nulls == Some(true) { call.function.name() } else { call.name };
    let value = args.first().map_or("", String::as_str);
    match (style, call.distinct) {
        (Style::Name, false) => format!("{name}({value})"),
        (Style::Name, true) => format!("{name}(DISTINCT {value})"),
        (Style::Plan, _) => {
            format!("{name}({}{value}, {})", if call.distinct { "distinct " } else { "" }, ignores_nulls(call))
        }
    }
}

fn accumulator(call: &Call, takes_last: bool) -> Box<dyn Accumulator> {
    let field = Field::new(call.function.name(), call.data_type.clone(), true);
    Box::new(Positional { field, chosen: Chosen::new(call.data_type), takes_last, ignores_nulls: ignores_nulls(call) })
}

struct Positional {
    field: Field,
    chosen: Chosen,
    takes_last: bool,
    ignores_nulls: bool,
}

impl Positional {
    fn offer(&mut self, values: &ArrayRef, candidates: Option<&NullBuffer>, groups: Groups) -> Result<()> {
        self.chosen.resize(groups.count);
        each_valid_row(groups.ids, candidates, |row, group| {
            if self.takes_last || !self.chosen.has_value(group) {
                self.chosen.choose(group, row);
            }
        });
        self.chosen.keep(values)
    }
}

impl Accumulator for Positional {
    fn state_fields(&self) -> Vec<Field> {
        vec![self.field.clone(), Field::new("valueSet", DataType::Boolean, false)]
    }

    fn update(&mut self, args: &[ArrayRef], groups: Groups) -> Result<()> {
        self.offer(&args[0], args[0].nulls().filter(|_| self.ignores_nulls), groups)
    }

    fn merge(&mut self, states: &[ArrayRef], groups: Groups) -> Result<()> {
        self.offer(&states[0], Some(&states[1].as_boolean().values().clone().into()), groups)
    }

    fn take_state(&mut self, group_count: usize) -> Result<Vec<ArrayRef>> {
        self.chosen.resize(group_count);
        let is_set = BooleanBuffer::collect_bool(group_count, |group| self.chosen.has_value(group));
        Ok(vec![self.chosen.take(group_count)?, Arc::new(BooleanArray::new(is_set, None))])
    }

    fn finish(&mut self, group_count: usize) -> Result<ArrayRef> {
        self.chosen.take(group_count)
    }

    fn size(&self) -> usize {
        self.chosen.size()
    }
}
