//! Runs physical plans.
