"""How the spans of one trace nest."""

from collections import defaultdict
from collections.abc import Container

from tracelens.trace.readers.spans.span import Span


def nested(by_id: dict[str, Span]) -> list[Span]:
    """The spans, each after its parent and with its scope set."""
    children = defaultdict[str | None, list[Span]](list)
    for span in by_id.values():
        children[span.parent if span.parent in by_id else None].append(span)
    spans = children[None]
    for span in spans:
        for child in children.get(span.id, ()):
            child.scope = span.id if span.kind == "tool" else span.scope
            spans.append(child)
    if len(spans) < len(by_id):
        raise ValueError("its spans are each other's parents")
    return spans


def around(spans: list[Span], inner: Container[Span], barriers: tuple[str, ...] = ()) -> set[str | None]:
    """The ids of the `nested` spans that have an inner span below them, with no span of these kinds in between."""
    found = set[str | None]()
    for span in reversed(spans):
        if span in inner or (span.id in found and span.kind not in barriers):
            found.add(span.parent)
    return found
