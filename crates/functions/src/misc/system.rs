//! Errors on demand, casts by name, and facts about the engine and the task.

use firesteel_plan::expr::{Cast, CastMode};
use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, Volatility, param};
use firesteel_plan::{Batch, Callee, DataType, Error, Expr, Function, Result, error};

use crate::rows::{self, Output};
use crate::{bind, cast, eval};

/// The release of Spark whose behaviour this is.
const SPARK_VERSION: &str = "4.3.0";

/// The bits of a `monotonically_increasing_id` that count a partition's rows.
const ROW_BITS: u32 = 33;

const OF_TASK: Function =
    Function { nulls: Nulls::Never, volatility: Volatility::Nondeterministic, ..Function::DEFAULT };

macro_rules! named_cast {
    ($name:literal, $data_type:expr, $argument:literal => $result:literal) => {
        Function {
            names: &[$name],
            params: &[param("expr", Accepts::Any)],
            doc: concat!("Casts to `", $name, "`."),
            examples: &[(concat!($name, "(", $argument, ")"), $result)],
            kernel: Kernel::Becomes(|callee, args| cast_by_name(callee, &args[0], &$data_type)),
            ..Function::DEFAULT
        }
    };
}

pub static FUNCTIONS: &[Function] = &[
    named_cast!("boolean", DataType::Boolean, "' yes'" => "true"),
    named_cast!("tinyint", DataType::Byte, "1.9" => "1"),
    named_cast!("smallint", DataType::Short, "-1.9D" => "-1"),
    named_cast!("int", DataType::Int, "' 1 '" => "1"),
    named_cast!("bigint", DataType::Long, "true" => "1"),
    named_cast!("float", DataType::Float, "123456789" => "1.23456792E8"),
    named_cast!("double", DataType::Double, "'0x1p3'" => "8.0"),
    named_cast!("decimal", DataType::Decimal(10, 0), "'.5'" => "1"),
    named_cast!("string", DataType::STRING, "map(1, NULL)" => "{1 -> null}"),
    named_cast!("binary", DataType::Binary, "'a'" => "a"),
    named_cast!("date", DataType::Date, "'2020-1-2'" => "2020-01-02"),
    named_cast!("time", DataType::Time(6), "'1:02:03'" => "01:02:03"),
    named_cast!("timestamp", DataType::Timestamp, "'2020-01-02'" => "2020-01-02 00:00:00"),
    Function {
        names: &["typeof"],
        params: &[param("expr", Accepts::Any)],
        doc: "The name of the argument's type.",
        examples: &[("typeof(array(1 / 0))", "array<double>")],
        kernel: Kernel::Rewrite(|_, args| Ok(Expr::of(args[0].data_type().to_string()))),
        ..Function::DEFAULT
    },
    Function {
        names: &["version"],
        doc: "The release of Spark that Firesteel follows, and Firesteel's own.",
        examples: &[("substr(version(), 1, 5)", "4.3.0")],
        kernel: Kernel::Rewrite(|_, _| {
            Ok(Expr::of(format!("{SPARK_VERSION} firesteel-{}", env!("CARGO_PKG_VERSION"))))
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["reflect", "java_method", "try_reflect"],
        params: &[param("class", Accepts::Any), param("method", Accepts::Any), param("arg", Accepts::Any).repeated()],
        doc: "Always refused, since it calls into the JVM.",
        kernel: Kernel::Becomes(|callee, _| {
            Err(Error::not_built(format_args!("`{}`, which needs a JVM,", callee.name)))
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["raise_error"],
        params: &[param("message", Accepts::String)],
        returns: Returns::Type(&DataType::Null),
        nulls: Nulls::Maybe,
        notation: Notation::With(|_, args, _| {
            format!("raise_error(USER_RAISED_EXCEPTION, map(errorMessage, {}))", args[0])
        }),
        doc: "Fails with `message`.",
        examples: &[("if(1 > 2, raise_error('no'), 1)", "1")],
        kernel: Kernel::Scalar(|call| {
            let has_condition = !call.settings.flag("spark.sql.legacy.raiseErrorWithoutErrorClass", false);
            let condition = if has_condition { "USER_RAISED_EXCEPTION" } else { "" };
            rows::map(move |message: Option<&str>| -> Result<bool> {
                Err(error!(Runtime, condition, "{errorMessage}", errorMessage = message.unwrap_or("null")))
            })
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["assert_true"],
        params: &[param("condition", Accepts::Any), param("message", Accepts::Any).optional()],
        coerce: Some(|callee, mut args| {
            if let [condition] = &args[..] {
                args.push(Expr::of(format!("'{}' is not true!", condition.column_name(callee.settings.time_zone()))));
            }
            Ok(args)
        }),
        doc: "NULL if `condition` is true; otherwise it fails with `message`.",
        examples: &[("assert_true(0 < 1)", "NULL")],
        kernel: Kernel::Rewrite(|callee, args| {
            let failure = bind::call("raise_error", &args[1..], &callee.settings)?;
            bind::call("if", [args[0].clone(), Expr::null(DataType::Null), failure], &callee.settings)
        }),
        ..Function::DEFAULT
    },
    Function {
        names: &["monotonically_increasing_id", "$distributed_id"],
        returns: Returns::Type(&DataType::Long),
        doc: "A number that rises from row to row and is unique, but not consecutive between partitions.",
        examples: &[("monotonically_increasing_id()", "0")],
        kernel: Kernel::Lazy(|_, scope| {
            let mut next = (scope.task.partition as i64) << ROW_BITS;
            Ok(Box::new(move |batch: &Batch| {
                next += batch.rows as i64;
                Ok(i64::array((next - batch.rows as i64..next).collect(), None).into())
            }))
        }),
        ..OF_TASK
    },
    Function {
        names: &["spark_partition_id"],
        returns: Returns::Type(&DataType::Int),
        notation: Notation::CallAs("SPARK_PARTITION_ID"),
        doc: "The number of the partition that the row is in.",
        examples: &[("spark_partition_id()", "0")],
        kernel: Kernel::Lazy(|_, scope| eval::compile(&Expr::of(scope.task.partition as i32), scope)),
        ..OF_TASK
    },
];

/// Unlike CAST, it does not show in a column's name.
fn cast_by_name(callee: &Callee, input: &Expr, to: &DataType) -> Result<Expr> {
    let settings = callee.settings.clone();
    let to = if *to == DataType::Timestamp { &settings.timestamp_type() } else { to };
    cast::checked(input.clone(), to, Cast { mode: CastMode::of(&settings), explicit: false, settings })
}
