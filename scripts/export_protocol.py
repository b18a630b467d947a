"""Exports the Spark Connect messages of the installed PySpark to crates/proto/spark_connect.bin.

Run it when the pinned `pyspark-client` changes. The Rust types are generated from that file, so a build needs no
`protoc`.
"""

from collections.abc import Iterator
from pathlib import Path

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.descriptor_pb2 import DescriptorProto, FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet
from pyspark.sql.connect.proto import base_pb2

TARGET = Path(__file__).resolve().parent.parent / "crates/proto/spark_connect.bin"
PACKAGE = "spark.connect"
# A message and `bytes` are alike on the wire. These hold themselves, so they stay encoded and are decoded one level at
# a time: no depth of plan can overflow the stack, and a subtree that was seen before is not decoded at all.
RECURSIVE = {f"{PACKAGE}.{name}" for name in ("Relation", "Expression", "Expression.Literal", "DataType")}
# Parts of the protocol that the engine only needs to recognise.
OPAQUE = ("Any", "Ml", "Pipeline", "Streaming", "WriteStream", "Origin", "ExpressionCommon")


def is_opaque(message: Descriptor) -> bool:
    return bool(message.name.startswith(OPAQUE))


def stays_encoded(field: FieldDescriptor) -> bool:
    message = field.message_type
    return message is not None and (message.full_name in RECURSIVE or is_opaque(message))


def used_messages(message: Descriptor, seen: set[str]) -> Iterator[Descriptor]:
    """The top-level messages that `message` leads to."""
    if message.full_name in seen or is_opaque(message):
        return
    seen.add(message.full_name)
    if message.containing_type is None:
        yield message
    for field in message.fields:
        if field.message_type is not None:
            yield from used_messages(field.message_type, seen)


def flatten(message: Descriptor, described: DescriptorProto) -> None:
    for field in described.field:
        if stays_encoded(message.fields_by_name[field.name]):
            field.type = FieldDescriptorProto.TYPE_BYTES
            field.ClearField("type_name")
        field.ClearField("options")
    if not described.options.map_entry:
        described.ClearField("options")
    for nested in described.nested_type:
        flatten(message.nested_types_by_name[nested.name], nested)


def main() -> None:
    file = FileDescriptorProto(name="spark_connect.proto", package=PACKAGE, syntax="proto3")
    seen: set[str] = set()
    for method in base_pb2.DESCRIPTOR.services_by_name["SparkConnectService"].methods:
        for message in [*used_messages(method.input_type, seen), *used_messages(method.output_type, seen)]:
            described = file.message_type.add()
            message.CopyToProto(described)
            flatten(message, described)
    for enum in base_pb2.DESCRIPTOR.enum_types_by_name.values():
        enum.CopyToProto(file.enum_type.add())
    TARGET.write_bytes(FileDescriptorSet(file=[file]).SerializeToString(deterministic=True))


if __name__ == "__main__":
    main()
