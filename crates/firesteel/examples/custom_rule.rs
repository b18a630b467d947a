//! Adds a rule to the optimizer, and shows what it did: `cargo run --example custom_rule`.

use firesteel::{Builder, ExplainMode, Expr, Optimizer, Rule};

/// `x * 1` becomes `x`.
fn times_one(expr: &Expr, _: &Optimizer) -> Option<Expr> {
    let [value, factor] = expr.args_of("*")? else { return None };
    (*factor == Expr::of(1i64)).then(|| value.clone())
}

fn main() -> firesteel::Result<()> {
    let spark = Builder::new().session()?;
    spark.engine().add_rule(Rule::expr("TimesOne", times_one));
    let query = spark.sql("SELECT id * (3 - 2) AS same FROM range(3)")?;
    print!("{}", query.query_execution().explain(ExplainMode::Rules)?);
    Ok(())
}
