//! The Spark Connect protocol.
