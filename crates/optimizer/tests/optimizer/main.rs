//! Plans SQL over tables that exist only as statistics.

mod join_order;
mod physical;
mod rules;
mod support;
