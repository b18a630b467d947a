//! Casts, built-in functions and the expression evaluator.
