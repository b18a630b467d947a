//! Spark SQL's lexer, parser and unresolved tree.
