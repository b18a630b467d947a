//! GEOMETRY and GEOGRAPHY values: an SRID, and little-endian WKB.

use arrow::array::{Array, ArrayRef, AsArray};
use firesteel_plan::batch::struct_array;
use firesteel_plan::function::{Accepts, Kernel, Returns, ScalarKernel, param};
use firesteel_plan::types::check_srid;
use firesteel_plan::{Call, DataType, Expr, Function, Result, Value, Vector, fail};

use super::wkb::transcode;
use crate::rows::{self, valid_rows};

const SHAPE: Accepts = Accepts::OneOf(&[Accepts::Geography, Accepts::Geometry]);
const WGS_84: i32 = 4326;

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["st_geogfromwkb"],
        params: &[param("wkb", Accepts::Binary)],
        returns: Returns::Type(&DataType::Geography(Some(WGS_84))),
        doc: "The GEOGRAPHY, with SRID 4326, that well-known binary describes.",
        examples: &[("st_srid(st_geogfromwkb(X'010200000000000000'))", "4326")],
        kernel: Kernel::Scalar(from_wkb),
        ..Function::DEFAULT
    },
    Function {
        names: &["st_geomfromwkb"],
        params: &[param("wkb", Accepts::Binary), param("srid", Accepts::Int).or(|| Expr::of(0))],
        returns: Returns::With(|_, args| type_with_srid(&args[1], false)),
        doc: "The GEOMETRY that well-known binary describes.",
        examples: &[("st_srid(st_geomfromwkb(X'010200000000000000', 3857))", "3857")],
        kernel: Kernel::Scalar(from_wkb),
        ..Function::DEFAULT
    },
    Function {
        names: &["st_asbinary"],
        params: &[param("geo", SHAPE), param("endianness", Accepts::String).or(|| Expr::of("NDR"))],
        returns: Returns::Type(&DataType::Binary),
        doc: "The shape as well-known binary: little-endian for NDR, and big-endian for XDR.",
        examples: &[("hex(st_asbinary(st_geomfromwkb(X'010200000000000000'), 'XDR'))", "000000000200000000")],
        kernel: Kernel::Scalar(as_binary),
        ..Function::DEFAULT
    },
    Function {
        names: &["st_srid"],
        params: &[param("geo", SHAPE)],
        returns: Returns::Type(&DataType::Int),
        doc: "The number of the shape's spatial reference system.",
        examples: &[("st_srid(st_geomfromwkb(X'010200000000000000'))", "0")],
        kernel: Kernel::Scalar(|_| Ok(Box::new(|args, rows| part(&args[0], 0).to_array(rows)))),
        ..Function::DEFAULT
    },
    Function {
        names: &["st_setsrid"],
        params: &[param("geo", SHAPE), param("srid", Accepts::Int)],
        returns: Returns::With(|_, args| type_with_srid(&args[1], is_geography(args[0].data_type()))),
        doc: "The same coordinates under another spatial reference system.",
        examples: &[("st_srid(st_setsrid(st_geomfromwkb(X'010200000000000000'), 3857))", "3857")],
        kernel: Kernel::Scalar(|call| {
            let is_geography = is_geography(call.data_type);
            Ok(Box::new(move |args, rows| shapes(&part(&args[0], 1), &args[1], is_geography, rows)))
        }),
        ..Function::DEFAULT
    },
];

fn is_geography(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Geography(_))
}

/// Only a literal fixes the SRID of the type.
fn type_with_srid(srid: &Expr, is_geography: bool) -> Result<DataType> {
    let srid =
        srid.as_literal().and_then(Value::as_i64).map(|srid| check_srid(srid as i32, is_geography)).transpose()?;
    Ok(if is_geography { DataType::Geography(srid) } else { DataType::Geometry(srid) })
}

fn part(shapes: &Vector, position: usize) -> Vector {
    Vector { array: shapes.array.as_struct().flatten().1.swap_remove(position), ..*shapes }
}

fn shapes(wkb: &Vector, srids: &Vector, is_geography: bool, rows: usize) -> Result<ArrayRef> {
    let values = srids.array.as_primitive::<arrow::datatypes::Int32Type>();
    let srids = rows::collect(rows, valid_rows([wkb, srids], rows), |row| {
        check_srid(values.value(srids.index(row)), is_geography)
    })?;
    let nulls = srids.nulls().cloned();
    Ok(struct_array(vec![srids, wkb.to_array(rows)?], nulls, rows))
}

fn from_wkb(call: &Call) -> Result<ScalarKernel> {
    let (is_geography, default_srid) =
        (is_geography(call.data_type), Vector::scalar(Value::Int(WGS_84).to_array(&DataType::Int)));
    let mut read = rows::write(move |out: &mut Vec<u8>, wkb: &[u8]| transcode(wkb, out, true, is_geography))?;
    Ok(Box::new(move |args, rows| {
        shapes(&read(args, rows)?.into(), args.get(1).unwrap_or(&default_srid), is_geography, rows)
    }))
}

fn as_binary(_: &Call) -> Result<ScalarKernel> {
    let mut write = rows::write(|out: &mut Vec<u8>, wkb: &[u8], order: &str| {
        let Some(position) = ["XDR", "NDR"].iter().position(|name| name.eq_ignore_ascii_case(order)) else {
            fail!(
                IllegalArgument,
                "ST_INVALID_ENDIANNESS_VALUE",
                "{endianness} is neither NDR nor XDR.",
                endianness = order
            );
        };
        transcode(wkb, out, position == 1, false)
    })?;
    Ok(Box::new(move |args, rows| write(&[part(&args[0], 1), args[1].clone()], rows)))
}
