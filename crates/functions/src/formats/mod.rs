//! JSON, CSV, XML and VARIANT.

mod json;
mod json_path;
mod modules;
mod records;
pub(crate) mod variant;
mod xpath;

pub use variant::variant_cast_kernel;

pub static FAMILY: crate::Family = &[
    json::FUNCTIONS,
    modules::FUNCTIONS,
    records::FUNCTIONS,
    variant::FUNCTIONS,
    variant::EDITING,
    variant::SCHEMAS,
    xpath::FUNCTIONS,
];
