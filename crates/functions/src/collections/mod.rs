//! Arrays, maps, structs, lambdas and generators.

mod access;
mod arrays;
mod fold;
mod generators;
mod higher_order;
mod keys;
mod lambda;
pub(crate) mod lists;
mod maps;
mod search;
mod sequence;
mod sets;
mod sort;
mod structs;
mod typing;

pub static FAMILY: crate::Family = &[
    access::FUNCTIONS,
    arrays::FUNCTIONS,
    fold::FUNCTIONS,
    generators::FUNCTIONS,
    higher_order::FUNCTIONS,
    maps::FUNCTIONS,
    search::FUNCTIONS,
    sequence::FUNCTIONS,
    sets::FUNCTIONS,
    sort::FUNCTIONS,
    structs::FUNCTIONS,
];
