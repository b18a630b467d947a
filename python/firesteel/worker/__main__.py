"""Serves one call after another over standard input and output.

A message is a tag, a length of eight bytes, and a payload. The engine starts a call with S (a description, as JSON)
and F (the pickled function). The worker then sends N when it needs input, which the engine answers with B (an Arrow
batch) or E (the end); B for each batch of results; and at last D when done, or X with a traceback.
"""

import importlib
import json
import os
import signal
import sys
import traceback
from collections.abc import Iterator

import pyarrow as pa

from firesteel.worker import analyze, grouped, scalar, table
from firesteel.worker.call import Call

RUNNERS = scalar.RUNNERS | grouped.RUNNERS | table.RUNNERS | analyze.RUNNERS


class Engine:
    def __init__(self) -> None:
        # The pipes move out of the way, so that a function's `print` or `input` cannot disturb them.
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def receive(self) -> tuple[bytes, bytes]:
        header = self._input.read(9)
        if not header:
            os._exit(0)
        return header[:1], self._input.read(int.from_bytes(header[1:], "little"))

    def send(self, tag: bytes, payload: bytes | pa.Buffer = b"") -> None:
        self._output.write(tag + len(payload).to_bytes(8, "little"))
        self._output.write(payload)
        self._output.flush()

    def batches(self) -> Iterator[pa.RecordBatch]:
        while True:
            self.send(b"N")
            tag, payload = self.receive()
            if tag == b"E":
                return
            yield pa.ipc.open_stream(payload).read_next_batch()

    def send_batch(self, batch: pa.RecordBatch) -> None:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_batch(batch)
        self.send(b"B", sink.getvalue())


def serve_call(engine: Engine, default_path: list[str]) -> None:
    description, command = json.loads(engine.receive()[1]), engine.receive()[1]
    try:
        sys.path[:] = description["path"] + default_path
        importlib.invalidate_caches()
        os.chdir(description["folder"] or os.curdir)
        call = Call(description, command)
        if call.eval_type not in RUNNERS:
            raise NotImplementedError(f"Firesteel does not support Python functions of type {call.eval_type} yet.")
        for batch in RUNNERS[call.eval_type](call, engine.batches()):
            engine.send_batch(batch)
        ending = b"D", b""
    except (Exception, SystemExit):
        ending = b"X", traceback.format_exc().encode(errors="replace")
    sys.stdout.flush()
    engine.send(*ending)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group, and is for the engine.
    engine, default_path = Engine(), list(sys.path)
    while True:
        serve_call(engine, default_path)


if __name__ == "__main__":
    main()
