"""Recognising a list that is fetched page by page, so that the draft asks for every page however many there are."""

from collections.abc import Iterator
from itertools import pairwise
from operator import add, ge, le, lt
from typing import Any

from tracelens.authoring.draft import results
from tracelens.authoring.draft.model import DraftStep, Reference, Sample, Table, by_run
from tracelens.authoring.draft.spelling import explains, is_filled, literal, member, placeholder, value_of
from tracelens.authoring.subjects import essence
from tracelens.suite.compare import ABSENT
from tracelens.trace.effects import words

_PAGING_WORDS = frozenset({"page", "cursor", "offset", "skip", "after", "start", "token", "marker", "next", "from"})
_SIZE_WORDS = frozenset({"size", "limit", "per", "max"})


def page_steps(tool: str, samples: list[Sample], where: dict[str, Any], label: str) -> list[DraftStep]:
    """A step for the first page, and one with a copy for each page that says that there is another."""
    runs = list(by_run(samples).values())
    later = [sample for own in runs for sample in own[1:]]
    if not later or tool == "shell" or any(sample.is_write for sample in samples):
        return []
    for name in (name for name in later[0].call.args if not _PAGING_WORDS.isdisjoint(words(name))):
        starts = [own[0].call.args.get(name, ABSENT) for own in runs]
        are_alike = all(len({essence(one.call, {name: None}) for one in own}) == 1 for own in runs)
        if not are_alike or any(start != starts[0] or type(start) in (list, dict) for start in starts):
            continue
        start = {"$absent": True} if starts[0] is ABSENT else literal(starts[0])
        first = DraftStep(tool, [own[0] for own in runs], {**where, name: start}, label, is_page=True)
        if rest := _further_pages(first, runs, name):
            return [first, rest]
    return []


def sign_of_one_page(step: DraftStep) -> str:
    """The field by which a listing said, in every run, that it had no further page. Empty if it has none."""
    pages = [one._replace(row=one.run.outcome(one.call)) for one in step.samples]
    for field in results.columns(page.row for page in pages):
        is_a_sign = field.code.startswith("item.result") and not {"next", "more"}.isdisjoint(words(field.name))
        if is_a_sign and not step.is_page and not any(_holds(field, page) for page in pages):
            return field.code.replace("item", "call", 1)
    return ""


def _further_pages(first: DraftStep, runs: list[list[Sample]], name: str) -> DraftStep | None:
    pages = [[one._replace(row=one.run.outcome(one.call)) for one in own] for own in runs]
    turns = [turn for own in pages for turn in pairwise(own)]
    followed, last = [page for page, _ in turns], [own[-1] for own in pages]
    asked = [following.call.args.get(name) for _, following in turns]
    if any(type(value) not in (str, int) for value in asked):
        return None
    fields = results.columns(page.row for own in pages for page in own)
    lists = [one for one in fields if one.code.startswith("item.result") and type(value_of(one, last[0])) is list]
    place = _place_in_list(name, first)
    following = next((one for one in _next_places(place, fields, lists) if explains(one, followed, asked)), None)
    if following is None:
        return None
    for more in _signs_of_more(following, fields, lists):
        if all(_holds(more, page) for page in followed) and not any(_holds(more, page) for page in last):
            break
    else:
        return None
    rows = {own[0].run: [page.row for page in own] for own in pages}
    table = Table(results.calls_to(first), rows, [], (following,))
    samples = [after._replace(item=value, row=page.row) for (page, after), value in zip(turns, asked, strict=True)]
    where = {**first.where, name: placeholder(following.code)}
    step = DraftStep(first.tool, samples, where, f"{first.label} next page", twin=first, is_page=True)
    step.work_through(table)
    step.when, step.when_note = more.code, "each page that says that there is more must be followed by the next"
    return step


def _holds(sign: Reference, page: Sample) -> bool:
    return is_filled(value_of(sign, page))


def _place_in_list(name: str, first: DraftStep) -> Reference:
    """The page's number or offset. The first call may leave it out."""
    code = f"item.args{member(name)}"
    if name in first.samples[0].call.args:
        return Reference(code, lambda page: page.row["args"][name])
    start = int("page" in words(name))
    return Reference(f"({code} | default({start}))", lambda page: page.row["args"].get(name, start))


def _next_places(place: Reference, fields: list[Reference], lists: list[Reference]) -> Iterator[Reference]:
    """How the next page may be asked for: by a cursor, a number, an offset or the last id."""
    cursors = [one for one in fields if one.code.startswith("item.result")]
    yield from (one for one in cursors if not _PAGING_WORDS.isdisjoint(words(one.code)))
    yield place.then("{} + 1", lambda page: page + 1)
    for size in (*(one for one in fields if one.code.startswith("item.args")), *map(_length, lists)):
        if size.code not in place.code:
            yield place.joined("{} + {}", size, add)
    for rows in lists:
        yield rows.then("{}[-1].id", lambda found: found[-1]["id"])


def _signs_of_more(following: Reference, fields: list[Reference], lists: list[Reference]) -> Iterator[Reference]:
    """How a page may show that it is not the last: by a flag or a cursor, by a total, or by being full."""
    returned = [one for one in fields if one.code.startswith("item.result") and one not in lists]
    sizes = [one for one in fields if not _SIZE_WORDS.isdisjoint(words(one.name))]
    yield from (one.then("{} | default(false)", bool) for one in returned)
    yield from (one.then("not {}", lambda is_last: is_last is False) for one in returned)
    is_numbered = following.code.endswith("+ 1")
    seen = [following.joined("({} - 1) * {}", size, lambda page, each: (page - 1) * each) for size in sizes]
    for total in (one for one in returned if one not in sizes):
        if "page" in total.name.lower():
            yield following.joined("{} <= {}", total, le)
        else:
            yield from (count.joined("{} < {}", total, lt) for count in (seen if is_numbered else [following]))
    for rows in lists:
        yield rows.then("{} | length > 0", bool)
        yield from (_length(rows).joined("{} >= {}", size, ge) for size in sizes)


def _length(rows: Reference) -> Reference:
    return rows.then("({} | length)", len)
