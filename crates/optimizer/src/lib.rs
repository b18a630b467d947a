//! Rewrite rules, statistics, join order and physical planning.
