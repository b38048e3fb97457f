"""The Responses API's event streams, as the responses that they add up to."""

from collections.abc import Callable, Iterable, Iterator

from tracelens.trace.logs.logfile import Record

_ENDINGS = ("response.completed", "response.failed", "response.incomplete", "response.done")


def whole_responses(records: Iterable[Record], unfinished: Callable[[str], None]) -> Iterator[Record]:
    """Other records pass through. The last event should repeat every item, but some servers leave them out."""
    opened: Record | None = None
    items: dict[str, Record] = {}

    def cut() -> Iterator[Record]:
        if opened is not None or items:
            yield (opened or {}) | {"object": "response", "output": list(items.values()), "status": None}
            unfinished("an event stream stops before its response is complete")

    for record in records:
        kind = record.get("type")
        if type(kind) is not str or not kind.startswith(("response.", "error")):
            yield record
        elif kind == "error":
            yield from cut()
            opened, items = None, {}
            yield {"error": record.get("error") or record}
        elif kind == "response.created" and type(response := record.get("response")) is dict:
            yield from cut()
            opened, items = response, {}
        elif kind.startswith("response.output_item.") and type(item := record.get("item")) is dict:
            # Until an item is done, its arguments are only a placeholder.
            partial = {name: value for name, value in item.items() if name not in ("arguments", "input")}
            items[str(record.get("output_index", item.get("id")))] = item if kind.endswith(".done") else partial
        elif kind in _ENDINGS and type(response := record.get("response")) is dict:
            yield response | {"object": "response", "output": response.get("output") or list(items.values())}
            opened, items = None, {}
        elif opened is None and not items and kind.endswith(".delta"):
            opened = {}
        elif not kind.startswith("response."):
            yield record
    yield from cut()
