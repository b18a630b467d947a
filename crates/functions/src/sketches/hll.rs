//! HyperLogLog sketches, which count distinct values.

use datasketches::hll::{HllSketch, HllType, HllUnion};
use firesteel_plan::function::{Accepts, Kernel, Param, Returns, param};
use firesteel_plan::text::quote;
use firesteel_plan::{DataType, Error, Expr, Function, Result, Value, fail};

use super::{
    AGGREGATE, BINARY, COMBINE, INT, Row, SKETCH, Sketch, aggregate, constant_size, invalid_bytes, log_size, merge_into,
};
use crate::rows;

const DEFAULT_LOG_SIZE: u8 = 12;

const ALLOWS_MIXED: Param =
    param("allowDifferentLgConfigK", Accepts::Exactly(&Accepts::Boolean)).or(|| Expr::of(false));

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["hll_sketch_agg"],
        params: &[
            param(
                "expr",
                Accepts::Exactly(&Accepts::OneOf(&[Accepts::Int, Accepts::Long, Accepts::String, Accepts::Binary])),
            ),
            param("lgConfigK", INT).or(|| Expr::of(i32::from(DEFAULT_LOG_SIZE))),
        ],
        doc: "An HLL sketch of the values, with 2 to the `lgConfigK` buckets.",
        examples: &[("hll_sketch_estimate(hll_sketch_agg(id % 1000)) FROM range(0, 20000, 1, 1)", "996")],
        kernel: Kernel::Aggregate(|call| {
            let size = log_size(constant_size(call, 1, "HLL_K_MUST_BE_CONSTANT")?, 21, "HLL_INVALID_LG_K", call.name)?;
            aggregate(call, move || Ok(Values(HllUnion::new(size).map_err(Error::internal)?)))
        }),
        ..AGGREGATE
    },
    Function {
        names: &["hll_union_agg"],
        params: &[SKETCH, ALLOWS_MIXED.constant()],
        doc: "The union of HLL sketches, which must be of one size unless `allowDifferentLgConfigK` is true.",
        examples: &[(
            "hll_sketch_estimate(hll_union_agg(s)) FROM (SELECT hll_sketch_agg(id) s FROM range(6) GROUP BY id % 2)",
            "6",
        )],
        kernel: Kernel::Aggregate(|call| {
            let (function, allows_mixed) = (call.name, call.literal(1) == Some(&Value::Boolean(true)));
            aggregate(call, move || Ok(Union { function, allows_mixed, union: None }))
        }),
        ..AGGREGATE
    },
    Function {
        names: &["hll_union"],
        params: &[param("first", BINARY), param("second", BINARY), ALLOWS_MIXED],
        doc: "The union of two HLL sketches, which must be of one size unless `allowDifferentLgConfigK` is true.",
        examples: &[("hll_sketch_estimate(hll_union(hll_sketch_agg(id), hll_sketch_agg(id + 1))) FROM range(3)", "4")],
        kernel: Kernel::Scalar(|_| {
            rows::write(|out: &mut Vec<u8>, first: &[u8], second: &[u8], allows_mixed: bool| {
                merge_into(out, Union { function: "hll_union", allows_mixed, union: None }, [first, second])
            })
        }),
        ..COMBINE
    },
    Function {
        names: &["hll_sketch_estimate"],
        params: &[SKETCH],
        returns: Returns::Type(&DataType::Long),
        doc: "The estimated number of distinct values in an HLL sketch.",
        examples: &[(
            "hll_sketch_estimate(x'0201070C030002082BF2FB06862FF90D000000000000000000000000000000000000000000000000')",
            "2",
        )],
        kernel: Kernel::Scalar(|_| {
            rows::map(|bytes: &[u8]| Ok(read(bytes, "hll_sketch_estimate")?.estimate().round() as i64))
        }),
        ..Function::DEFAULT
    },
];

fn read(bytes: &[u8], function: &str) -> Result<HllSketch> {
    HllSketch::deserialize_frame(bytes).map(|(sketch, _)| sketch).map_err(|_| invalid_bytes("HLL", function))
}

struct Values(HllUnion);

impl Sketch for Values {
    fn add(&mut self, row: Row) -> Result<()> {
        row.key().into_iter().for_each(|key| self.0.update_value(key));
        Ok(())
    }

    fn merge(&mut self, bytes: &[u8]) -> Result<()> {
        read(bytes, "hll_sketch_agg").map(|sketch| self.0.update(&sketch))
    }

    fn to_bytes(&mut self) -> Result<Vec<u8>> {
        Ok(self.0.serialize(HllType::Hll8))
    }

    fn size(&self) -> usize {
        self.0.estimated_size()
    }
}

/// Takes its size from the first sketch.
struct Union {
    function: &'static str,
    allows_mixed: bool,
    union: Option<HllUnion>,
}

impl Union {
    fn sized(&mut self, log_size: u8) -> Result<&mut HllUnion> {
        let union = self.union.take().map_or_else(|| HllUnion::new(log_size), Ok).map_err(Error::internal)?;
        Ok(self.union.insert(union))
    }
}

impl Sketch for Union {
    fn merge(&mut self, bytes: &[u8]) -> Result<()> {
        let (sketch, function, allows_mixed) = (read(bytes, self.function)?, self.function, self.allows_mixed);
        let union = self.sized(sketch.lg_config_k())?;
        if union.lg_config_k() != sketch.lg_config_k() && !allows_mixed {
            fail!(
                Runtime,
                "HLL_UNION_DIFFERENT_LG_K",
                "{function} met sketches whose lgConfigK are {left} and {right}. Its last argument can allow that.",
                function = quote(function),
                left = union.lg_config_k(),
                right = sketch.lg_config_k(),
            );
        }
        union.update(&sketch);
        Ok(())
    }

    fn to_bytes(&mut self) -> Result<Vec<u8>> {
        Ok(self.sized(DEFAULT_LOG_SIZE)?.serialize(HllType::Hll8))
    }

    fn size(&self) -> usize {
        self.union.as_ref().map_or(0, HllUnion::estimated_size)
    }
}
