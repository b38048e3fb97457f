"""What the Python SDK's console exporter prints: indented JSON objects, among whatever else the program printed."""

import re

from tracelens.jsondata import decode
from tracelens.trace.building.builder import MALFORMED
from tracelens.trace.readers.spans.containers import add_record
from tracelens.trace.readers.spans.span import SpanFile

_OPENING = re.compile(rb'\{\r?\n    "')
_PART_OF_A_SPAN = re.compile(rb'^ +"(?:span_id|attributes|start_time|gen_ai[\w.]+)": |"span_id": "0x', re.MULTILINE)


def spans_in(text: bytes) -> SpanFile:
    file, end = SpanFile(), 0
    while True:
        opening = _OPENING.search(text, end)
        start = opening.start() if opening else len(text)
        if start - end > 2 and _PART_OF_A_SPAN.search(text, end, start):
            file.doubt("the log holds a part of a span")
        if not opening:
            return file
        end = text.find(b"\n}", start) + 2  # only an object's last line has a brace in the first column
        if end < start:
            file.doubt("the log's last span is cut short")
            return file
        try:
            add_record(file, decode(text[start:end]))
        except MALFORMED:
            file.doubt("the log holds a span that is damaged")
