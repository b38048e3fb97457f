"""What the Python SDK's console exporter prints: indented JSON objects, among whatever else the program printed."""

import re
from collections.abc import Iterator

from tracelens.jsondata import decode
from tracelens.trace.building.builder import MALFORMED
from tracelens.trace.readers.spans.containers import found_in
from tracelens.trace.readers.spans.span import Doubt, Found

_OPENING = re.compile(rb'\{\r?\n    "')
_PART_OF_A_SPAN = re.compile(rb'^ +"(?:span_id|attributes|start_time|gen_ai[\w.]+)": |"span_id": "0x', re.MULTILINE)


def spans_in(text: bytes) -> Iterator[Found]:
    end = 0
    while True:
        opening = _OPENING.search(text, end)
        start = opening.start() if opening else len(text)
        if start - end > 2 and _PART_OF_A_SPAN.search(text, end, start):
            yield Doubt("the log holds a part of a span")
        if not opening:
            return
        end = text.find(b"\n}", start) + 2  # only an object's last line has a brace in the first column
        try:
            if end < start:
                yield Doubt("the log's last span is cut short")
                return
            yield from found_in(decode(text[start:end]))
        except MALFORMED:
            yield Doubt("the log holds a span that is damaged")
