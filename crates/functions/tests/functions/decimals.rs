//! Decimal arithmetic and casts against unbounded integers.

use firesteel_plan::{Column, DataType, Value};
use num_bigint::BigInt;
use num_traits::{Signed, Zero};

use crate::{analyze, run, utc};

fn ten_to(exponent: u8) -> BigInt {
    BigInt::from(10).pow(exponent.into())
}

fn random_decimal(random: &mut fastrand::Rng, precision: u8) -> i128 {
    let limit = 10i128.pow(random.u32(0..=precision.into()));
    if random.u8(..8) == 0 { limit - 1 } else { random.i128(1 - limit..limit) }
}

/// `top / bottom` as a value of `data_type`, rounded half up; NULL if there is none.
fn rounded(top: BigInt, bottom: BigInt, data_type: &DataType) -> Value {
    let DataType::Decimal(precision, scale) = *data_type else { panic!("{data_type} is not a decimal") };
    if bottom.is_zero() {
        return Value::Null;
    }
    let magnitude = (top.abs() * ten_to(scale) * 2 + bottom.abs()) / (bottom.abs() * 2);
    if magnitude >= ten_to(precision) {
        return Value::Null;
    }
    Value::Decimal(i128::try_from(magnitude * top.signum() * bottom.signum()).unwrap())
}

#[test]
fn results_are_the_exact_ones_rounded_once() {
    let (mut random, settings) = (fastrand::Rng::with_seed(1), utc().with_ansi(false));
    for _ in 0..300 {
        let [(p1, s1), (p2, s2)] =
            [(); 2].map(|()| random.u8(1..=38)).map(|precision| (precision, random.u8(0..=precision)));
        let columns =
            [("a", p1, s1), ("b", p2, s2)].map(|(name, p, s)| Column::fresh(name, DataType::Decimal(p, s), true));
        let pairs: Vec<_> = (0..20).map(|_| [p1, p2].map(|precision| random_decimal(&mut random, precision))).collect();
        let rows: Vec<Vec<Value>> = pairs.iter().map(|pair| pair.map(Value::Decimal).into()).collect();
        for sql in ["a + b", "a - b", "a * b", "a / b", "a % b", &format!("CAST(a AS DECIMAL({p2}, {s2}))")] {
            let expr = analyze(sql, &columns, &settings).unwrap();
            let expected = pairs.iter().map(|[a, b]| {
                let (a, b, unit) = (BigInt::from(*a) * ten_to(s2), BigInt::from(*b) * ten_to(s1), ten_to(s1 + s2));
                let (top, bottom) = match sql {
                    "a + b" => (a + b, unit),
                    "a - b" => (a - b, unit),
                    "a * b" => (a * b, &unit * &unit),
                    "a / b" => (a, b),
                    "a % b" if b.is_zero() => (a, b),
                    "a % b" => (a % b, unit),
                    _ => (a, unit),
                };
                rounded(top, bottom, expr.data_type())
            });
            assert_eq!(
                run(&expr, &columns, &rows).unwrap(),
                expected.collect::<Vec<_>>(),
                "{sql} of {columns:?} in {pairs:?}"
            );
        }
    }
}
