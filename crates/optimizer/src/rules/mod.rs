//! The rewrite rules. `batches` says in what order they run.

pub mod aggregation;
pub mod aliases;
pub mod constraints;
pub mod ctes;
pub mod distinct_aggregates;
pub mod eager_aggregation;
pub mod empty;
pub mod expressions;
pub mod filters;
pub mod finish;
pub mod generators;
pub mod grouping_sets;
pub mod known_values;
pub mod limits;
pub mod local;
pub mod nested_columns;
pub mod outer_joins;
pub mod projections;
pub mod pruning;
pub mod pushdown;
pub mod python;
pub mod repartitions;
pub mod repeated_aggregates;
pub mod set_operations;
pub mod sorts;
pub mod windows;
