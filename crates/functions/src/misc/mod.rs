//! Hashes, random values, errors, and facts about the running query.

pub(crate) mod generators;
pub(crate) mod hash;
pub(crate) mod random;
mod system;

pub static FAMILY: crate::Family = &[hash::FUNCTIONS, random::FUNCTIONS, system::FUNCTIONS];
