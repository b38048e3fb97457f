"""How the spans of one trace nest."""

from collections import defaultdict
from collections.abc import Callable

from tracelens.trace.readers.spans.span import Span


class Tree:
    def __init__(self, by_id: dict[str, Span]) -> None:
        children = defaultdict[str | None, list[Span]](list)
        for span in by_id.values():
            children[span.parent if span.parent in by_id else None].append(span)
        self.tops = list(children[None])
        """The root, and any span whose parent is not in the log."""
        self.spans = children[None]
        """Each comes after its parent."""
        self.inside: dict[Span, Span | None] = dict.fromkeys(self.tops)
        """The nearest tool span around each span. What a tool's own agent does is inside it."""
        for span in self.spans:
            if span.id in children:
                self.spans += children[span.id]
                self.inside |= dict.fromkeys(children[span.id], span if span.kind == "tool" else self.inside[span])
        if len(self.spans) < len(by_id):
            raise ValueError("its spans are each other's parents")

    def around(self, wanted: Callable[[Span], object], barriers: tuple[str, ...] = ()) -> set[str | None]:
        """The ids of the spans that have a wanted span below them, with no span of these kinds in between."""
        found = set[str | None]()
        for span in reversed(self.spans):
            if (span.id in found and span.kind not in barriers) or wanted(span):
                found.add(span.parent)
        return found
