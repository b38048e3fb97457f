"""The two files of spans that are not a series of JSON records: OTLP protobuf, and what the console exporter prints."""

import re
from collections.abc import Iterator

from tracelens.trace.limits import read_limited
from tracelens.trace.logs.logfile import LogFile
from tracelens.trace.model import Trace

# The first resource's tag and length, then the tag of its first field. The Collector puts a length before all that.
_PROTOBUF = re.compile(rb"(?:[\0-\x09]...)??\n[\x80-\xff]{0,4}[\0-\x7f][\n\x12]", re.DOTALL).match
# A span opens with the 16 bytes of its trace's id and the 8 of its own.
_PROTOBUF_SPAN = re.compile(rb"\n\x10.{16}\x12\x08", re.DOTALL).search
_PRINTED_SPAN = re.compile(rb'\{\r?\n    "name": .*\n    "context": \{\r?\n        "trace_id": "0x').search
_SNIFFED = 2**16


def recognises(log: LogFile) -> bool:
    return _is_stored_as_protobuf(log) or _is_protobuf(log.opening) or bool(_PRINTED_SPAN(log.opening))


def _is_protobuf(start: bytes) -> bool:
    return bool(_PROTOBUF(start) and _PROTOBUF_SPAN(start))


def _is_stored_as_protobuf(log: LogFile) -> bool:
    """Its bytes may open with zeros, and `log.content` would then take them for UTF-16 text."""
    with log.open() as file:
        return _is_protobuf(file.read(_SNIFFED))


def read(log: LogFile) -> Iterator[Trace]:
    from tracelens.trace.readers.spans.containers import console, protobuf
    from tracelens.trace.readers.spans.reader import runs_in

    if _is_stored_as_protobuf(log):
        with log.open() as file:
            spans = protobuf.spans_in(read_limited(file, log.name), log.name)
    elif _is_protobuf(log.opening):
        spans = protobuf.spans_in(log.content(), log.name)
    else:
        spans = console.spans_in(log.content())
    return runs_in(log, spans)
