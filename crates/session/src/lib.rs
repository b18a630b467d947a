//! Query stages, commands and the Rust DataFrame API.
