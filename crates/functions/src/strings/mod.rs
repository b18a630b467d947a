//! Strings, binaries, patterns and collations.

mod aes;
mod building;
mod case;
mod charsets;
mod collation;
mod digests;
mod encodings;
pub(crate) mod kernels;
mod like;
mod measures;
mod numbers;
mod printf;
mod regex;
mod search;
mod sentences;
mod slicing;
mod url;

pub use collation::{collation_keys, determinate, unifies_collations, unify_collations};
use firesteel_plan::function::{Accepts, Returns};
use firesteel_plan::{Callee, DataType, Expr, Result};

use crate::cast;

pub static FAMILY: crate::Family = &[
    aes::FUNCTIONS,
    building::FUNCTIONS,
    case::FUNCTIONS,
    charsets::FUNCTIONS,
    collation::FUNCTIONS,
    digests::FUNCTIONS,
    encodings::FUNCTIONS,
    like::FUNCTIONS,
    measures::FUNCTIONS,
    numbers::FUNCTIONS,
    printf::FUNCTIONS,
    regex::FUNCTIONS,
    search::FUNCTIONS,
    sentences::FUNCTIONS,
    slicing::FUNCTIONS,
    url::FUNCTIONS,
];

/// With no implicit cast from other types.
pub const ONLY_STRING: Accepts = Accepts::Exactly(&Accepts::String);

const STRING_OR_BINARY: Accepts = Accepts::OneOf(&[Accepts::String, Accepts::Binary]);

/// A STRING in the default collation, whatever those of the arguments.
pub const PLAIN_STRING: Returns = Returns::With(|_, _| Ok(DataType::STRING));

fn is_binary(expr: &Expr) -> bool {
    *expr.data_type() == DataType::Binary
}

/// A `coerce` for functions of either strings or binaries: with any STRING among them, BINARY arguments are text too.
fn all_text_or_all_bytes(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    let Some(text) = args.iter().map(Expr::data_type).find(|data_type| data_type.is_string()).cloned() else {
        return Ok(args);
    };
    Ok(args
        .into_iter()
        .map(|arg| if is_binary(&arg) { cast::implicit(arg, &text, &callee.settings) } else { arg })
        .collect())
}
