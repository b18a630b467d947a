//! Collations: how strings compare, and which collation an operation uses.

mod collator;
mod precedence;

pub use collator::{Collator, collation_keys};
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, param};
use firesteel_plan::{Callee, Collation, DataType, Expr, Function, Value};
pub use precedence::{binary_or_lowercase, determinate, searchable, unifies_collations, unify_collations};

use super::{ONLY_STRING, PLAIN_STRING};
use crate::{eval, mismatch};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["collate"],
        params: &[param("expr", Accepts::Any), param("collationName", Accepts::Any).constant()],
        coerce: Some(|callee, args| {
            let is_text = |arg: &Expr| arg.data_type().is_string() || *arg.data_type() == DataType::Null;
            let Some(position) = args.iter().position(|arg| !is_text(arg)) else {
                let value =
                    crate::cast::implicit(args[0].clone(), &DataType::String(collation_of(&args[0])), &callee.settings);
                return Ok(vec![value, args[1].clone()]);
            };
            Err(mismatch::unexpected_type(callee, &args, position, "\"STRING\""))
        }),
        returns: Returns::With(named_collation),
        notation: Notation::With(|call, args, _| {
            let name = call.literal(1).and_then(Value::as_str).unwrap_or(&args[1]);
            format!("collate({}, {})", args[0], name.rsplit('.').next().unwrap_or(name))
        }),
        doc: "`expr` with the named collation, which takes precedence over those of other operands.",
        examples: &[("collate('a', 'utf8_lcase') = 'A'", "true"), ("'a' COLLATE unicode_ci_ai = 'Å'", "true")],
        kernel: Kernel::Scalar(|_| Ok(Box::new(|args, rows| args[0].to_array(rows)))),
        ..Function::DEFAULT
    },
    Function {
        names: &["collation"],
        params: &[param("expr", ONLY_STRING)],
        returns: PLAIN_STRING,
        nulls: Nulls::Never,
        doc: "The full name of the collation of `expr`.",
        examples: &[("collation('a')", "SYSTEM.BUILTIN.UTF8_BINARY")],
        kernel: Kernel::Rewrite(|_, args| {
            Ok(match collation_of(&args[0]) {
                Collation::INDETERMINATE => Expr::of("null"),
                collation => Expr::of(&*format!("SYSTEM.BUILTIN.{}", collation.0)),
            })
        }),
        ..Function::DEFAULT
    },
];

/// The default collation if `expr` is not a string.
pub fn collation_of(expr: &Expr) -> Collation {
    expr.data_type().collation().unwrap_or(Collation::BINARY)
}

fn named_collation(callee: &Callee, args: &[Expr]) -> firesteel_plan::Result<DataType> {
    match eval::constant(&args[1])? {
        Some(Value::Text(name)) => Collation::parse(&name).map(DataType::String),
        _ => Err(mismatch::unexpected_null(callee, args, "collation")),
    }
}
