//! Generates the message types from the descriptor set that `scripts/export_protocol.py` exports.

use prost::Message;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=spark_connect.bin");
    let descriptors = prost_types::FileDescriptorSet::decode(&include_bytes!("spark_connect.bin")[..])?;
    tonic_prost_build::Config::new().bytes(["."]).btree_map(["."]).compile_fds(descriptors)
}
