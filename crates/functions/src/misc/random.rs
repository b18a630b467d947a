//! Random values. With a seed, each partition draws the same sequence as in Spark.

use std::fmt::Write;

use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Param, Returns, Style, Volatility, param};
use firesteel_plan::library::{Program, Scope};
use firesteel_plan::{Batch, Call, Callee, DataType, Expr, Function, Result, Value, fail};

use super::generators::{Bits, Twister, XorShift};
use crate::rows::{Buffer, Output};
use crate::{bind, cast, coercion, eval, mismatch};

const WHOLE: Accepts = Accepts::Exactly(&Accepts::OneOf(&[Accepts::Int, Accepts::Long]));
const SEED: Param = param("seed", WHOLE).optional();
const BOUND: Accepts = Accepts::Exactly(&Accepts::Numeric);

const RANDOM: Function = Function {
    params: &[SEED],
    coerce: Some(constant_seed),
    returns: Returns::Type(&DataType::Double),
    nulls: Nulls::Never,
    volatility: Volatility::Nondeterministic,
    ..Function::DEFAULT
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["rand", "random"],
        notation: Notation::CallAs("rand"),
        doc: "A uniformly distributed value from 0 to below 1.",
        examples: &[("rand(1)", "0.6363787615254752"), ("rand(NULL)", "0.7604953758285915")],
        kernel: Kernel::Lazy(|call, scope| {
            let mut random = XorShift::new(seed(call, 0, scope));
            Ok(doubles(move || random.double()))
        }),
        ..RANDOM
    },
    Function {
        names: &["randn"],
        doc: "A value from the standard normal distribution.",
        examples: &[("randn(1)", "1.6845611254444919")],
        kernel: Kernel::Lazy(|call, scope| {
            let (mut random, mut spare) = (XorShift::new(seed(call, 0, scope)), None);
            Ok(doubles(move || {
                spare.take().unwrap_or_else(|| {
                    let (first, second) = random.normal_pair();
                    spare = Some(second);
                    first
                })
            }))
        }),
        ..RANDOM
    },
    Function {
        names: &["uniform"],
        params: &[param("min", BOUND).constant(), param("max", BOUND).constant(), SEED.constant()],
        coerce: None,
        returns: Returns::With(|callee, args| Ok(uniform_type(args[0].data_type(), args[1].data_type(), callee))),
        doc: "A uniformly distributed value from `min` to below `max`, which is whole if both are.",
        examples: &[("uniform(1, 10, 1)", "6"), ("uniform(10.5, 1.25, 1)", "4.61")],
        kernel: Kernel::Lazy(|call, scope| {
            let call_of = |name, args: &[Expr]| bind::call(name, args, &call.settings);
            let [min, max] = [0, 1].map(|at| cast::implicit(call.args[at].clone(), &DataType::Double, &call.settings));
            let offset = call_of("*", &[call_of("-", &[max, min.clone()])?, call_of("rand", &call.args[2..])?])?;
            eval::compile(&cast::implicit(call_of("+", &[min, offset])?, call.data_type, &call.settings), scope)
        }),
        ..RANDOM
    },
    Function {
        names: &["randstr"],
        params: &[param("length", Accepts::Int).constant(), SEED.constant()],
        coerce: Some(|callee, args| match eval::constant(&args[0])?.and_then(|length| length.as_i64()) {
            Some(length @ ..0) => Err(mismatch::out_of_range(callee, &args, "`length`", "[0, 2147483647]", length)),
            length => crate::strings::kernels::check_size(length.unwrap_or(0) as usize).map(|()| args),
        }),
        returns: Returns::Type(&DataType::STRING),
        doc: "A string of random digits and ASCII letters.",
        examples: &[("randstr(5, 1)", "fYxVf")],
        kernel: Kernel::Lazy(|call, scope| {
            const ALPHABET: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
            let (mut random, length) = (XorShift::new(seed(call, 1, scope)), call.literal(0).and_then(Value::as_i64));
            let mut letter =
                move || char::from(ALPHABET[(random.next(32) as i32).unsigned_abs() as usize % ALPHABET.len()]);
            Ok(strings(move |out| out.extend((0..length.unwrap_or(0)).map(|_| letter()))))
        }),
        ..RANDOM
    },
    Function {
        names: &["uuid"],
        returns: Returns::Type(&DataType::STRING),
        notation: Notation::With(|_, args, style| match (style, args) {
            (Style::Plan, [seed]) => format!("uuid(Some({seed}))"),
            _ => "uuid()".to_owned(),
        }),
        doc: "A random, version 4 UUID.",
        examples: &[("uuid(1)", "1ced31d7-59ef-4bbc-aaf6-d506ef49e4d2")],
        kernel: Kernel::Lazy(|call, scope| {
            let mut random = Twister::new(seed(call, 0, scope));
            Ok(strings(move |out| {
                let mut bytes = [0; 16];
                bytes.as_chunks_mut().0.fill_with(|| random.next(32).to_be_bytes());
                _ = write!(out, "{}", uuid::Builder::from_random_bytes(bytes).into_uuid());
            }))
        }),
        ..RANDOM
    },
];

fn constant_seed(callee: &Callee, args: Vec<Expr>) -> Result<Vec<Expr>> {
    if let Some(seed) = args.iter().find(|seed| !seed.is_constant()) {
        fail!(
            Analysis,
            "SEED_EXPRESSION_IS_UNFOLDABLE",
            "The seed {seedExpr} of {exprWithSeed} must be a constant.",
            seedExpr = seed.quoted(),
            exprWithSeed = format!("\"{}({})\"", callee.name, seed.column_name(callee.settings.time_zone())),
        );
    }
    Ok(args)
}

/// The seed for this partition, from the argument at `position` if there is one.
pub fn seed(call: &Call, position: usize, scope: &Scope) -> i64 {
    let seed = call.literal(position).map_or_else(|| fastrand::i64(..), |seed| seed.as_i64().unwrap_or(0));
    seed.wrapping_add(scope.task.partition as i64)
}

fn uniform_type(min: &DataType, max: &DataType, callee: &Callee) -> DataType {
    match (min, max) {
        (DataType::Double, _) | (_, DataType::Double) => DataType::Double,
        (DataType::Float, _) | (_, DataType::Float) => DataType::Float,
        (DataType::Decimal(p1, s1), DataType::Decimal(p2, s2)) => {
            if p1 - s1 >= p2 - s2 && s1 >= s2 { min } else { max }.clone()
        }
        (decimal @ DataType::Decimal(..), _) | (_, decimal @ DataType::Decimal(..)) => decimal.clone(),
        _ => coercion::tightest_type(min, max, &callee.settings).unwrap_or(DataType::Long),
    }
}

fn doubles(mut draw: impl FnMut() -> f64 + Send + 'static) -> Box<dyn Program> {
    Box::new(move |batch: &Batch| Ok(f64::array((0..batch.rows).map(|_| draw()).collect(), None).into()))
}

fn strings(mut draw: impl FnMut(&mut String) + Send + 'static) -> Box<dyn Program> {
    Box::new(move |batch: &Batch| {
        let texts = String::collect(batch.rows, None, &mut |out, _| {
            draw(out);
            Ok(true)
        });
        Ok(texts?.into())
    })
}
