//! Theta sketches, which count distinct values and support set operations.

use datasketches::theta::{
    CompactThetaSketch, ThetaANotB, ThetaIntersection, ThetaSketch, ThetaSketchBuilder, ThetaUnion, ThetaUnionBuilder,
};
use firesteel_plan::function::{Accepts, Kernel, Param, Returns, param};
use firesteel_plan::{Call, DataType, Error, Expr, Function, Result};

use super::{
    AGGREGATE, BINARY, COMBINE, INT, Row, SKETCH, Sketch, aggregate, constant_size, invalid_bytes, log_size, merge_into,
};
use crate::rows;

pub const KEY: Accepts = Accepts::OneOf(&[
    Accepts::ArrayOf(&Accepts::Int),
    Accepts::ArrayOf(&Accepts::Long),
    Accepts::Binary,
    Accepts::Double,
    Accepts::Float,
    Accepts::Int,
    Accepts::Long,
    Accepts::String,
]);

pub const LOG_SIZE: Param = param("lgNomEntries", INT).or(|| Expr::of(12));
pub const FIRST: Param = param("first", BINARY);
pub const SECOND: Param = param("second", BINARY);

pub static FUNCTIONS: &[Function] = &[
    Function {
        names: &["theta_sketch_agg"],
        params: &[param("expr", Accepts::Exactly(&KEY)), LOG_SIZE],
        doc: "A theta sketch of the values, which keeps about 2 to the `lgNomEntries` hashes.",
        examples: &[("theta_sketch_estimate(theta_sketch_agg(id)) FROM range(20000)", "19994")],
        kernel: Kernel::Aggregate(|call| {
            let (function, size) = (call.name, size_of_aggregate(call)?);
            let values = move || ThetaSketchBuilder::default().lg_k(size).build().map_err(Error::internal);
            aggregate(call, move || Ok(Values { values: values()?, merged: Union::new(function, size)? }))
        }),
        ..AGGREGATE
    },
    Function {
        names: &["theta_union_agg"],
        params: &[SKETCH, LOG_SIZE],
        doc: "The union of theta sketches.",
        examples: &[(
            "theta_sketch_estimate(theta_union_agg(s)) FROM (SELECT theta_sketch_agg(id) s FROM range(6) GROUP BY id % 2)",
            "6",
        )],
        kernel: Kernel::Aggregate(|call| {
            let (function, size) = (call.name, size_of_aggregate(call)?);
            aggregate(call, move || Union::new(function, size))
        }),
        ..AGGREGATE
    },
    Function {
        names: &["theta_intersection_agg"],
        params: &[SKETCH],
        doc: "The intersection of theta sketches.",
        examples: &[(
            "theta_sketch_estimate(theta_intersection_agg(s)) FROM (SELECT theta_sketch_agg(id % 3) s FROM range(5) GROUP BY id % 2)",
            "2",
        )],
        kernel: Kernel::Aggregate(|call| {
            aggregate(call, || Ok(Intersection("theta_intersection_agg", ThetaIntersection::new())))
        }),
        ..AGGREGATE
    },
    Function {
        names: &["theta_union"],
        params: &[FIRST, SECOND, LOG_SIZE],
        doc: "The union of two theta sketches.",
        examples: &[(
            "theta_sketch_estimate(theta_union(theta_sketch_agg(id), theta_sketch_agg(id + 1))) FROM range(3)",
            "4",
        )],
        kernel: Kernel::Scalar(|call| {
            let function = call.name;
            rows::write(move |out: &mut Vec<u8>, first: &[u8], second: &[u8], size: i32| {
                merge_into(out, Union::new(function, checked_size(size.into(), function)?)?, [first, second])
            })
        }),
        ..COMBINE
    },
    Function {
        names: &["theta_intersection"],
        params: &[FIRST, SECOND],
        doc: "The intersection of two theta sketches.",
        examples: &[(
            "theta_sketch_estimate(theta_intersection(theta_sketch_agg(id), theta_sketch_agg(id + 1))) FROM range(3)",
            "2",
        )],
        kernel: Kernel::Scalar(|_| {
            rows::write(|out: &mut Vec<u8>, first: &[u8], second: &[u8]| {
                merge_into(out, Intersection("theta_intersection", ThetaIntersection::new()), [first, second])
            })
        }),
        ..COMBINE
    },
    Function {
        names: &["theta_difference"],
        params: &[FIRST, SECOND],
        doc: "A theta sketch of the values that are in `first` and not in `second`.",
        examples: &[(
            "theta_sketch_estimate(theta_difference(theta_sketch_agg(id), theta_sketch_agg(id + 1))) FROM range(3)",
            "1",
        )],
        kernel: Kernel::Scalar(|call| {
            let function = call.name;
            rows::write(move |out: &mut Vec<u8>, first: &[u8], second: &[u8]| {
                let difference = ThetaANotB::new().compute(&read(first, function)?, &read(second, function)?, true);
                *out = difference.map_err(Error::internal)?.serialize_compressed();
                Ok(())
            })
        }),
        ..COMBINE
    },
    Function {
        names: &["theta_sketch_estimate"],
        params: &[SKETCH],
        returns: Returns::Type(&DataType::Long),
        doc: "The estimated number of distinct values in a theta sketch.",
        examples: &[("theta_sketch_estimate(x'0104033D011ACC93022D0C35EE5BEFC8AE3EFA70D1DFA7AB80')", "2")],
        kernel: Kernel::Scalar(|_| {
            rows::map(|bytes: &[u8]| Ok(read(bytes, "theta_sketch_estimate")?.estimate().round() as i64))
        }),
        ..Function::DEFAULT
    },
];

pub fn read(bytes: &[u8], function: &str) -> Result<CompactThetaSketch> {
    CompactThetaSketch::deserialize_frame(bytes).map(|(sketch, _)| sketch).map_err(|_| invalid_bytes("THETA", function))
}

pub fn checked_size(value: i64, function: &str) -> Result<u8> {
    log_size(value, 26, "SKETCH_INVALID_LG_NOM_ENTRIES", function)
}

fn size_of_aggregate(call: &Call) -> Result<u8> {
    checked_size(constant_size(call, 1, "THETA_LG_NOM_ENTRIES_MUST_BE_CONSTANT")?, call.name)
}

struct Values {
    values: ThetaSketch,
    merged: Union,
}

impl Sketch for Values {
    fn add(&mut self, row: Row) -> Result<()> {
        row.key().into_iter().for_each(|key| self.values.update(key));
        Ok(())
    }

    fn merge(&mut self, bytes: &[u8]) -> Result<()> {
        self.merged.merge(bytes)
    }

    fn to_bytes(&mut self) -> Result<Vec<u8>> {
        self.merged.1.update(&self.values).map_err(Error::internal)?;
        self.merged.to_bytes()
    }

    fn size(&self) -> usize {
        self.values.estimated_size() + self.merged.size()
    }
}

/// With the function's name.
struct Union(&'static str, ThetaUnion);

impl Union {
    fn new(function: &'static str, log_size: u8) -> Result<Self> {
        Ok(Self(function, ThetaUnionBuilder::default().lg_k(log_size).build().map_err(Error::internal)?))
    }
}

impl Sketch for Union {
    fn merge(&mut self, bytes: &[u8]) -> Result<()> {
        self.1.update(&read(bytes, self.0)?).map_err(Error::internal)
    }

    fn to_bytes(&mut self) -> Result<Vec<u8>> {
        Ok(self.1.serialize_compressed())
    }

    fn size(&self) -> usize {
        self.1.estimated_size()
    }
}

/// With the function's name.
struct Intersection(&'static str, ThetaIntersection);

impl Sketch for Intersection {
    fn merge(&mut self, bytes: &[u8]) -> Result<()> {
        self.1.update(&read(bytes, self.0)?).map_err(|_| invalid_bytes("THETA", self.0))
    }

    fn to_bytes(&mut self) -> Result<Vec<u8>> {
        self.1
            .to_sketch(true)
            .map_or_else(|| Union::new(self.0, 12)?.to_bytes(), |sketch| Ok(sketch.serialize_compressed()))
    }

    fn size(&self) -> usize {
        self.1.estimated_size()
    }
}
