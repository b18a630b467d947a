//! The messages of Spark Connect, generated from the PySpark client's descriptors.
//!
//! A field that holds a `Relation`, an `Expression`, a `Literal` or a `DataType` is `Bytes` here, empty if absent.
//! Readers decode these one level at a time, so the depth of a plan costs no stack until they choose to recurse.

#![allow(clippy::large_enum_variant, clippy::enum_variant_names, reason = "the protocol fixes names and sizes")]

include!(concat!(env!("OUT_DIR"), "/spark.connect.rs"));

/// The part of `google.rpc` in which errors travel.
pub mod rpc {
    use std::collections::BTreeMap;

    #[derive(prost::Message)]
    pub struct Status {
        #[prost(int32, tag = "1")]
        pub code: i32,
        #[prost(string, tag = "2")]
        pub message: String,
        #[prost(message, repeated, tag = "3")]
        pub details: Vec<Detail>,
    }

    /// A `google.protobuf.Any` that holds an [`ErrorInfo`].
    #[derive(prost::Message)]
    pub struct Detail {
        #[prost(string, tag = "1")]
        pub type_url: String,
        #[prost(message, optional, tag = "2")]
        pub info: Option<ErrorInfo>,
    }

    #[derive(prost::Message)]
    pub struct ErrorInfo {
        #[prost(string, tag = "1")]
        pub reason: String,
        #[prost(string, tag = "2")]
        pub domain: String,
        #[prost(btree_map = "string, string", tag = "3")]
        pub metadata: BTreeMap<String, String>,
    }
}
