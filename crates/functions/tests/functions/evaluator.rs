//! A batch must give what its rows give one by one, where nothing is masked, merged or tried ahead.

use fastrand::Rng;
use firesteel_plan::{Column, DataType, Value};

use crate::{analyze, run, utc};

fn number(random: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return random.choice(["a", "b", "a", "b", "0", "3", "int(NULL)"]).unwrap().to_owned();
    }
    let [x, y, z] = [(); 3].map(|()| random.u32(..depth)).map(|depth| number(random, depth));
    let (p, q) = (condition(random, depth - 1), condition(random, depth - 1));
    match random.u8(..8) {
        0 => format!("({x} + {y})"),
        1 => format!("if({y} = 0, {z}, {x} % {y})"),
        2 => format!("if({x} BETWEEN -2 AND 2, {x} * 1000000000 - {x} * 999999999, {y})"),
        3 => format!("coalesce({x}, {y}, {z})"),
        4 => format!("CASE WHEN {p} THEN {x} WHEN {q} THEN {y} END"),
        5 => format!("int(coalesce(CASE WHEN {p} THEN string({x}) WHEN {q} THEN '1' END, string({y})))"),
        6 => format!("if({p}, array({x}), array({y}, {z}))[0]"),
        _ => format!("greatest({x}, {y})"),
    }
}

fn condition(random: &mut Rng, depth: u32) -> String {
    let [x, y] = [(); 2].map(|()| number(random, depth / 2));
    let kind = random.u8(..if depth == 0 { 5 } else { 9 });
    let mut inner = || condition(random, depth - 1);
    match kind {
        0 => format!("{x} <= {y}"),
        1 => format!("{x} <=> {y}"),
        2 => format!("{x} IN (1, {y}, abs(b))"),
        3 => format!("string({x}) IN ('0', '2', '3', '5', '7', '11', '13', '17', '19')"),
        4 => format!("({y} != 0 AND {x} % {y} = 0)"),
        5 => format!("({} AND {})", inner(), inner()),
        6 => format!("({} OR NOT {})", inner(), inner()),
        7 => format!("coalesce({}, {})", inner(), inner()),
        _ => format!("if({}, {}, NULL)", inner(), inner()),
    }
}

#[test]
fn a_batch_gives_what_its_rows_give() {
    let mut random = Rng::with_seed(2);
    // Declared without NULLs but holding some, since nullability must not be trusted.
    let columns = ["a", "b"].map(|name| Column::fresh(name, DataType::Int, false));
    for _ in 0..100 {
        let mut value = || Value::from((random.u8(..5) > 0).then(|| random.i32(-3..20)));
        let rows: Vec<Vec<Value>> = (0..70).map(|_| vec![value(), value()]).collect();
        let sql = if random.bool() { number(&mut random, 2) } else { condition(&mut random, 3) };
        let expr = analyze(&sql, &columns, &utc()).unwrap();
        let singly: Vec<Value> = rows.chunks(1).flat_map(|row| run(&expr, &columns, row).unwrap()).collect();
        assert_eq!(run(&expr, &columns, &rows).unwrap(), singly, "{sql}");
        assert_eq!(run(&expr, &columns, &[]).unwrap(), [], "{sql}");
    }
}

#[test]
fn only_a_row_that_reaches_a_failure_fails() {
    let columns = [Column::fresh("a", DataType::Long, true)];
    for sql in [
        "if(a > 0, 1 div 0, NULL)",
        "a + 1 div 0",
        "a + 1 div coalesce(a - 1, 0)",
        "if(a > 0, raise_error('no'), NULL)",
    ] {
        let expr = analyze(sql, &columns, &utc()).unwrap();
        assert_eq!(run(&expr, &columns, &[vec![Value::Null]]).unwrap(), [Value::Null], "{sql}");
        assert!(run(&expr, &columns, &[vec![Value::Null], vec![Value::Long(1)]]).is_err(), "{sql}");
    }
}
