"""A stand-in for a gRPC channel that calls the engine in this process."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import grpc

from firesteel import _native

Codec = Callable[[Any], Any]


class CallFailed(grpc.RpcError):
    """What the client expects of a failed call: the part of `grpc.Call` that describes its status."""

    def code(self) -> grpc.StatusCode:
        return grpc.StatusCode.INTERNAL

    def details(self) -> str:
        return str(self.args[0])

    def trailing_metadata(self) -> tuple[tuple[str, bytes], ...]:
        return (("grpc-status-details-bin", self.args[1]),)


class HandedOver(threading.local):
    """The rows that came beside the response that this thread read last."""

    rows: _native.Rows | None = None


class Channel:
    def __init__(self, service: _native.Service) -> None:
        self._service = service
        # Only a client that knows where to look for them gets rows that are not encoded.
        self.handed_over: HandedOver | None = None

    def _call(self, path: str, requests: Iterable[Any], encode: Codec, decode: Codec) -> Iterator[Any]:
        call = self._service.call(path, [encode(request) for request in requests], self.handed_over is not None)
        try:
            for message, rows in call:
                if self.handed_over is not None:
                    self.handed_over.rows = rows
                yield decode(message)
        except _native.Failure as failure:
            raise CallFailed(*failure.args) from None
        finally:
            call.cancel()

    def unary_stream(self, path: str, request_serializer: Codec, response_deserializer: Codec, **_: Any) -> Codec:
        return lambda request, **_: self._call(path, [request], request_serializer, response_deserializer)

    def stream_unary(self, path: str, request_serializer: Codec, response_deserializer: Codec, **_: Any) -> Codec:
        return lambda requests, **_: next(self._call(path, requests, request_serializer, response_deserializer))

    def unary_unary(self, path: str, request_serializer: Codec, response_deserializer: Codec, **_: Any) -> Codec:
        return lambda request, **_: next(self._call(path, [request], request_serializer, response_deserializer))

    def close(self) -> None:
        """There is no connection to close."""
