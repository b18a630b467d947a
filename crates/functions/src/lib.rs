//! Casts, type coercion, every built-in function, and the one expression evaluator.
//!
//! It knows nothing of SQL text, of names in scope, or of plans.

pub mod bind;
pub mod cast;
pub mod coercion;
pub mod decimal;
pub mod eval;
mod library;
pub mod mismatch;
mod notation;
pub mod order;
pub mod records;
pub mod rows;
mod vectorized;

mod aggregates;
mod collections;
pub mod datetime;
mod formats;
mod math;
mod misc;
mod operators;
mod sketches;
mod spatial;
mod strings;
mod windows;

pub use formats::variant::unshred;
pub use library::Builtins;

/// How error messages name the setting.
const ANSI_SETTING: &str = "\"spark.sql.ansi.enabled\"";

/// The declarations of a family of functions, file by file.
type Family = &'static [&'static [firesteel_plan::Function]];

static FAMILIES: &[Family] = &[
    aggregates::FAMILY,
    cast::FAMILY,
    collections::FAMILY,
    datetime::FAMILY,
    formats::FAMILY,
    math::FAMILY,
    misc::FAMILY,
    operators::FAMILY,
    sketches::FAMILY,
    spatial::FAMILY,
    strings::FAMILY,
    windows::FAMILY,
    &[order::FUNCTIONS],
];
