//! Functions that Spark lists but runs only with a module that its distribution leaves out. They fail as they do there.

use firesteel_plan::function::{Accepts, Kernel, Param, param};
use firesteel_plan::{Callee, DataType, Expr, Function, Result, fail};

use crate::mismatch;

const DATA: Param = param("data", Accepts::Any);
const TEXT: Param = param("schema", Accepts::Any);
const OPTIONS: Param = param("options", Accepts::Any).optional();

const ABSENT: Function = Function {
    doc: "Not available: Spark needs an extra module for it, and Firesteel has none.",
    kernel: Kernel::Becomes(refuse),
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function { names: &["from_avro"], params: &[DATA, TEXT, OPTIONS], ..ABSENT },
    Function { names: &["to_avro"], params: &[DATA, TEXT.optional()], ..ABSENT },
    Function { names: &["schema_of_avro"], params: &[TEXT, OPTIONS], ..ABSENT },
    Function { names: &["from_protobuf", "to_protobuf"], params: &[DATA, TEXT, DATA.optional(), OPTIONS], ..ABSENT },
];

fn refuse(callee: &Callee, args: &[Expr]) -> Result<Expr> {
    for (arg, param) in args.iter().zip(callee.function.params) {
        let reason = match arg.data_type() {
            DataType::Null => continue,
            given if param.name == TEXT.name && !given.is_string() => "the schema must be a constant string",
            given if param.name == OPTIONS.name && !matches!(given, DataType::Map(..)) => {
                "the options must be a constant map"
            }
            _ => continue,
        };
        return Err(mismatch::with_hint(callee, args, reason));
    }
    let module = if callee.name.ends_with("avro") { "AVRO" } else { "PROTOBUF" };
    fail!(
        Analysis,
        &format!("{module}_NOT_LOADED_SQL_FUNCTIONS_UNUSABLE"),
        "Firesteel does not have the function {functionName}.",
        functionName = callee.name.to_uppercase(),
    )
}
