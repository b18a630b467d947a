//! Dates, times, timestamps and intervals.

mod arithmetic;
mod cast;
mod civil;
mod construct;
mod current;
mod epoch;
mod errors;
mod fields;
mod format;
mod interval;
mod kernels;
mod nanos;
mod shift;
mod text;
mod time;
mod truncate;
pub(crate) mod zoned;

pub use arithmetic::arithmetic;
pub use cast::cast_kernel;
pub use format::{DatetimeFormat, ParsedDatetime};
pub use time::check_time_type;

pub static FAMILY: crate::Family = &[
    arithmetic::FUNCTIONS,
    construct::FUNCTIONS,
    current::FUNCTIONS,
    epoch::FUNCTIONS,
    fields::FUNCTIONS,
    interval::FUNCTIONS,
    nanos::FUNCTIONS,
    shift::FUNCTIONS,
    text::FUNCTIONS,
    time::FUNCTIONS,
    truncate::FUNCTIONS,
];
