//! Name resolution, type coercion and checks.
