//! Window functions of a row's position alone.

use std::ops::Range;

use firesteel_plan::function::{Accepts, Kernel, Notation, Nulls, Returns, Style, WindowKernel, WindowRows, param};
use firesteel_plan::{DataType, Expr, Function, Result, Value};

use super::{require_positive, runs};
use crate::rows::Output;

const POSITION: Function =
    Function { returns: Returns::Type(&DataType::Int), nulls: Nulls::Never, ..Function::DEFAULT };

/// Spark accepts arguments here, and puts the window's order keys in their place.
const RANK: Function = Function {
    params: &[param("children", Accepts::Any).repeated()],
    notation: Notation::With(|call, args, style| match style {
        Style::Name => format!("{}()", call.name.to_uppercase()),
        Style::Plan => format!("{}({})", call.name, args.join(", ")),
    }),
    ..POSITION
};

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["row_number"],
        doc: "The row's position in its partition, from 1.",
        examples: &[("row_number() OVER (ORDER BY x) FROM VALUES (7) t(x)", "1")],
        kernel: Kernel::Window(|_| by_position(|at| at.row as i32 + 1)),
        ..POSITION
    },
    Function {
        names: &["rank"],
        doc: "One more than the number of rows that come before the row and its peers.",
        examples: &[("rank() OVER (ORDER BY x) FROM VALUES (7) t(x)", "1")],
        kernel: Kernel::Window(|_| by_position(|at| at.peers.start as i32 + 1)),
        ..RANK
    },
    Function {
        names: &["dense_rank"],
        doc: "Like `rank`, but peers count once, so there are no gaps.",
        examples: &[("dense_rank() OVER (ORDER BY x) FROM VALUES (7) t(x)", "1")],
        kernel: Kernel::Window(|_| by_position(|at| at.earlier_keys as i32 + 1)),
        ..RANK
    },
    Function {
        names: &["percent_rank"],
        returns: Returns::Type(&DataType::Double),
        doc: "The row's `rank` scaled to lie between 0 and 1.",
        examples: &[("percent_rank() OVER (ORDER BY x) FROM VALUES (7) t(x)", "0.0")],
        kernel: Kernel::Window(|_| by_position(|at| f64::from(at.peers.start) / f64::from((at.rows - 1).max(1)))),
        ..RANK
    },
    Function {
        names: &["cume_dist"],
        returns: Returns::Type(&DataType::Double),
        doc: "The share of the partition that comes no later than the row and its peers.",
        examples: &[("cume_dist() OVER (ORDER BY x) FROM VALUES (7) t(x)", "1.0")],
        kernel: Kernel::Window(|_| by_position(|at| f64::from(at.peers.end) / f64::from(at.rows))),
        ..POSITION
    },
    Function {
        names: &["ntile"],
        params: &[param("buckets", Accepts::Exactly(&Accepts::Int)).constant().or(|| Expr::of(1))],
        coerce: Some(|callee, args| require_positive(callee, args, 0, "buckets")),
        doc: "Cuts the partition into `buckets` runs, the longer ones first, and gives the number of the row's run.",
        examples: &[("ntile(2) OVER (ORDER BY x) FROM VALUES (7) t(x)", "1")],
        kernel: Kernel::Window(|call| {
            let buckets = call.literal(0).and_then(Value::as_i64).unwrap_or(1) as u32;
            by_position(move |at| bucket(at.row, at.rows, buckets) as i32 + 1)
        }),
        ..POSITION
    },
];

/// Where a row is in its partition, counting from zero.
struct Position {
    row: u32,
    rows: u32,
    peers: Range<u32>,
    /// The number of runs of peers before this one.
    earlier_keys: u32,
}

fn by_position<T: Output<Stored = T>>(value: impl Fn(Position) -> T + Send + 'static) -> Result<WindowKernel> {
    Ok(Box::new(move |window: &WindowRows| {
        let (mut values, mut all_peers) = (Vec::new(), runs(window.peers).peekable());
        for partition in runs(window.partitions) {
            let (rows, own_peers) =
                (partition.end - partition.start, || all_peers.next_if(|peers| peers.end <= partition.end));
            for (peers, earlier_keys) in std::iter::from_fn(own_peers).zip(0..) {
                let peers = peers.start - partition.start..peers.end - partition.start;
                values
                    .extend(peers.clone().map(|row| value(Position { row, rows, peers: peers.clone(), earlier_keys })));
            }
        }
        Ok(T::array(values, None))
    }))
}

fn bucket(row: u32, rows: u32, buckets: u32) -> u32 {
    let (size, longer) = (rows / buckets, rows % buckets);
    if row < longer * (size + 1) { row / (size + 1) } else { (row - longer) / size }
}
