//! The functions that only the pandas API on Spark and PySpark's plots call, in terms of ordinary ones.

use firesteel_plan::expr::Direction;
use firesteel_plan::{DataType, Value};
use firesteel_syntax::tree::Window;
use firesteel_syntax::{Kind, Term};

/// Those that no ordinary function can stand for.
pub(super) const MISSING: [&str; 3] = ["ewm", "null_index", "pandas_mode"];

/// `over` puts an aggregate call under the window of the original call, if it has one.
pub(super) fn expand(call: &Term, over: &dyn Fn(Term) -> Term) -> Option<Term> {
    let (function, args, ..) = call.as_call()?;
    let aggregate = |name: &str, args: &[&Term]| over(Term::call(name, args.iter().copied().cloned().collect()));
    let count = |value: &Term| aggregate("count", &[value]).cast(DataType::Double);
    // A population's statistic, with `ddof` degrees of freedom taken off.
    let corrected = |statistic: Term, n: Term, ddof: &Term| {
        when(n.clone().greater_than(ddof.clone()), statistic * n.clone() / (n - ddof.clone()))
    };
    let variance = |value: &Term, ddof: &Term| corrected(aggregate("var_pop", &[value]), count(value), ddof);
    let is_varied = |value: &Term| aggregate("var_pop", &[value]).at_least(number(1e-14) / count(value));
    let row_id = || Term::call("monotonically_increasing_id", Vec::new());
    Some(match (&**function.name.last()?, args) {
        ("distributed_id", []) => row_id(),
        ("distributed_sequence_id", _) => {
            let args = vec![Term::call("row_number", Vec::new()), row_id().sorted(Direction::ASCENDING)];
            Term::new(Kind::Window(Window { partition_keys: 0, frame: None }), args) - Term::literal(1i64)
        }
        ("timestamp_ntz_to_long", [value]) => {
            let epoch = Term::leaf(Kind::Literal(Value::Long(0), DataType::TimestampNtz));
            let micros = Term::call("timestampdiff", vec![Term::literal("MICROSECOND"), epoch, value.clone()]);
            Term::call("unix_seconds", vec![Term::call("timestamp_micros", vec![micros])])
        }
        ("pandas_var", [value, ddof]) => variance(value, ddof),
        ("pandas_stddev", [value, ddof]) => Term::call("sqrt", vec![variance(value, ddof)]),
        ("pandas_covar", [x, y, ddof]) => {
            corrected(aggregate("covar_pop", &[x, y]), aggregate("regr_count", &[x, y]).cast(DataType::Double), ddof)
        }
        ("pandas_skew", [value]) => {
            let n = || count(value);
            let factor = Term::call("sqrt", vec![n() * (n() - number(1.0))]) / (n() - number(2.0));
            when(n().at_least(number(3.0)), when_or_zero(is_varied(value), aggregate("skewness", &[value]) * factor))
        }
        ("pandas_kurt", [value]) => {
            let n = |offset: f64| count(value) + number(offset);
            let unbiased = (n(1.0) * aggregate("kurtosis", &[value]) + number(6.0)) * n(-1.0) / (n(-2.0) * n(-3.0));
            when(n(0.0).at_least(number(4.0)), when_or_zero(is_varied(value), unbiased))
        }
        ("pandas_product", [value, skips_nulls]) => {
            // Multiplying by a BIGINT widens integers and leaves fractions fractional.
            let factors = aggregate("collect_list", &[&(value.clone() * Term::literal(1i64))]);
            let first = Term::call("get", vec![factors.clone(), Term::literal(0)]);
            let rest = Term::call("slice", vec![factors, Term::literal(2), Term::literal(i32::MAX - 2)]);
            let times = (name("a") * name("b")).then(Kind::Lambda(vec!["a".into(), "b".into()]));
            let product =
                Term::call("coalesce", vec![Term::call("reduce", vec![rest, first, times]), Term::literal(1)]);
            when(skips_nulls.clone() | count(value).equals(count(&Term::literal(1))), product)
        }
        ("collect_top_k", [value, count, least]) => {
            let sorted = Term::call("sort_array", vec![aggregate("collect_list", &[value]), least.clone()]);
            Term::call("slice", vec![sorted, Term::literal(1), count.clone()])
        }
        _ => return None,
    })
}

fn name(text: &str) -> Term {
    Term::attribute(vec![text.into()])
}

fn number(value: f64) -> Term {
    Term::literal(value)
}

fn when(condition: Term, value: Term) -> Term {
    Term::new(Kind::Case, vec![condition, value])
}

fn when_or_zero(condition: Term, value: Term) -> Term {
    Term::new(Kind::Case, vec![condition, value, number(0.0)])
}
