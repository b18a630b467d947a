//! Spark SQL without a JVM.
