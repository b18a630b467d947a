//! The durable catalog of databases, tables, views and functions.
