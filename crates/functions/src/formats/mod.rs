//! JSON, CSV, XML and VARIANT.

use firesteel_plan::function::ScalarKernel;
use firesteel_plan::{Error, Result};

use crate::cast::Conversion;

pub static FAMILY: crate::Family = &[];

/// An allowed cast from VARIANT to another type, or to VARIANT from a type other than VOID.
pub fn variant_cast_kernel(cast: &Conversion) -> Result<ScalarKernel> {
    Err(Error::not_built(format_args!("a cast from {} to {}", cast.from, cast.to)))
}
