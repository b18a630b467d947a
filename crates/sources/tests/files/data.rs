//! Random rows of any type.

use fastrand::Rng;
use firesteel_plan::{DataType, Field, Value};

use crate::Rows;

pub fn flat_types() -> Vec<DataType> {
    use DataType::*;
    let decimals = [Decimal(1, 0), Decimal(7, 2), Decimal(18, 9), Decimal(38, 10)];
    let times = [Date, Timestamp, TimestampNtz, Time(3), DataType::YEAR_TO_MONTH, DataType::DAY_TO_SECOND];
    [[Boolean, Byte, Short, Int, Long, Float, Double, DataType::STRING].as_slice(), &decimals, &times].concat()
}

pub fn nested_types() -> Vec<DataType> {
    let list = DataType::array(DataType::Decimal(7, 2), true);
    let record = DataType::structure([Field::new("x", DataType::Timestamp, true), Field::new("y", list.clone(), true)]);
    let map = DataType::map(DataType::STRING, record.clone(), true);
    vec![DataType::Binary, DataType::array(list.clone(), true), list, record, map]
}

/// A row number, and then a column of each type.
pub fn fields(types: &[DataType]) -> Vec<Field> {
    let types = [&DataType::Long].into_iter().chain(types);
    types.enumerate().map(|(at, data_type)| Field::new(format!("c{at}"), data_type.clone(), true)).collect()
}

/// Each column gets its own share of NULLs, number of distinct values and length of runs.
pub fn rows(fields: &[Field], count: usize, random: &mut Rng) -> Rows {
    let mut rows: Rows = (0..count as i64).map(|row| vec![row.into()]).collect();
    for field in &fields[1..] {
        let mut choose = |choices: [usize; 3]| choices[random.usize(..3)];
        let (nulls, distinct, run) = (choose([0, 10, 95]), choose([1, 9, 900]), choose([1, 1, 40]));
        let pool: Vec<_> = (0..distinct).map(|_| value(&field.data_type, random)).collect();
        for rows in rows.chunks_mut(run) {
            let value = if random.usize(..100) < nulls { &Value::Null } else { &pool[random.usize(..distinct)] };
            rows.iter_mut().for_each(|row| row.push(value.clone()));
        }
    }
    rows
}

fn value(data_type: &DataType, random: &mut Rng) -> Value {
    let part = |data_type, random: &mut Rng| if random.u8(..5) == 0 { Value::Null } else { value(data_type, random) };
    let real = [f64::NAN, f64::INFINITY, -0.0, 0.0, 1e-300, random.f64() * 1e9, -random.f64()][random.usize(..7)];
    let length = random.usize(..4);
    match data_type {
        DataType::Boolean => random.bool().into(),
        DataType::Byte => random.i8(..).into(),
        DataType::Short => random.i16(..).into(),
        DataType::Int => random.i32(..).into(),
        DataType::Float => (real as f32).into(),
        DataType::Double => real.into(),
        DataType::Decimal(precision, _) => {
            let limit = 10i128.pow(random.u32(1..=(*precision).into()));
            Value::Decimal(random.i128(1 - limit..limit))
        }
        DataType::String(_) => {
            let parts = ["a", "b c", ",", "\"", "\\", "é", "😀", "\n", "'", "0123456789"];
            format!("<{}>", (0..length * 3).map(|_| parts[random.usize(..parts.len())]).collect::<String>()).into()
        }
        DataType::Binary => (0..length * 7).map(|_| random.u8(..)).collect::<Vec<_>>().into(),
        DataType::Date | DataType::YearMonth(..) => random.i32(-200_000..200_000).into(),
        DataType::Time(_) => (random.i64(0..86_400_000) * 1_000_000).into(),
        DataType::Timestamp | DataType::TimestampNtz | DataType::DayTime(..) => {
            (random.i64(-1 << 40..1 << 42) * 1000).into()
        }
        DataType::Array(element, _) => Value::List((0..length).map(|_| part(element, random)).collect()),
        DataType::Map(_, value, _) => Value::List(
            (0..length).map(|key| Value::Struct([key.to_string().into(), part(value, random)].into())).collect(),
        ),
        DataType::Struct(fields) => Value::Struct(fields.iter().map(|field| part(&field.data_type, random)).collect()),
        _ => random.i64(..).into(),
    }
}
