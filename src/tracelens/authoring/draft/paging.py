"""Recognising a list that is fetched page by page, so that the draft asks for every page however many there are."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from tracelens.authoring.draft import results
from tracelens.authoring.draft.model import DraftStep, Table
from tracelens.authoring.draft.recordings import Sample, are_alike_but_for, by_run
from tracelens.authoring.draft.references import Given, Reference, is_filled
from tracelens.authoring.draft.spelling import placeholder
from tracelens.authoring.draft.texts import literal
from tracelens.authoring.subjects import any_word
from tracelens.suite.compare import ABSENT
from tracelens.trace.effects import words

_PAGING_WORDS = any_word("page cursor offset skip after start token marker next from")
_SIZE_WORDS = any_word("size limit per max")


def page_steps(step: DraftStep) -> list[DraftStep]:
    """A step for the first page, and one with a copy for each page that says that there is another."""
    if step.tool == "shell" or any(sample.effect == "write" for sample in step.samples):
        return []
    runs = list(by_run(step.samples).values())
    later = [sample for own in runs for sample in own[1:]]
    for name in (name for one in later[:1] for name in one.call.args if not _PAGING_WORDS.isdisjoint(words(name))):
        starts = Given.to(name, [own[0] for own in runs])
        are_alike = all(are_alike_but_for(name, own) for own in runs)
        if are_alike and not starts.varies and not starts.kinds & {list, dict}:
            start = {"$absent": True} if starts.values[0] is ABSENT else literal(starts.values[0])
            first = replace(step, samples=starts.samples, where=step.where | {name: start}, is_page=True)
            if rest := _further_pages(first, list(map(_as_pages, runs)), Given.to(name, later)):
                return [first, rest]
    return []


def sign_of_one_page(step: DraftStep) -> str:
    """The field by which a listing said, in every run, that it had no further page. Empty if it has none."""
    pages = _as_pages(step.samples)
    for field in () if step.is_page else filter(_is_returned, results.columns(pages)):
        if not {"next", "more"}.isdisjoint(words(field.name)) and not any(_holds(field, pages)):
            return field.code.replace("item", "call", 1)
    return ""


def _as_pages(samples: list[Sample]) -> list[Sample]:
    """A step for further pages works through the calls to its own tool, so each call is a row."""
    return [sample._replace(row=sample.run.outcome(sample.call)) for sample in samples]


def _further_pages(first: DraftStep, runs: list[list[Sample]], later: Given) -> DraftStep | None:
    if not later.kinds <= {str, int}:
        return None
    pages, last = list(chain(*runs)), [own[-1] for own in runs]
    # What each page but the last led the agent to ask for.
    asked = replace(later, samples=[page for own in runs for page in own[:-1]])
    fields = results.columns(pages)
    lists = [one for one in fields if _is_returned(one) and type(one.value(last[0])) is list]
    following = next(filter(asked.is_explained_by, _next_places(first, asked.name, fields, lists)), None)
    if following is None:
        return None
    signs = _signs_of_more(following, fields, lists)
    more = next((sign for sign in signs if all(_holds(sign, asked.samples)) and not any(_holds(sign, last))), None)
    if more is None:
        return None
    turns = zip(later.samples, asked, strict=True)
    return replace(
        first,
        samples=[page._replace(call=one.call, item=value) for one, (page, value) in turns],
        where=first.where | {asked.name: placeholder(following.code)},
        label=f"{first.label} next page",
        twin=first,
        table=Table(results.calls_to(first), pages, [], (following,)),
        when=more.code,
        when_note="each page that says that there is more must be followed by the next",
    )


def _holds(sign: Reference, pages: list[Sample]) -> Iterator[bool]:
    return (is_filled(sign.value(page)) for page in pages)


def _is_returned(field: Reference) -> bool:
    return field.code.startswith("item.result")


def _next_places(first: DraftStep, name: str, fields: list[Reference], lists: list[Reference]) -> Iterator[Reference]:
    """How the next page may be asked for: by a cursor, a number, an offset or the last id."""
    yield from (one for one in fields if _is_returned(one) and not _PAGING_WORDS.isdisjoint(words(one.code)))
    place = results.ITEM.at("args", name)
    if name not in first.samples[0].call.args:
        place = place.then(f"({{}} | default({1 if 'page' in words(name) else 0}))")
    yield place.then("{} + 1")
    sizes = [one for one in fields if not _is_returned(one) and one.code not in place.code]
    yield from (place.then("{} + {}", size) for size in sizes)
    yield from (place.then("{} + ({} | length)", rows) for rows in lists)
    yield from (rows.then("{}[-1].id") for rows in lists)


def _signs_of_more(following: Reference, fields: list[Reference], lists: list[Reference]) -> Iterator[Reference]:
    """How a page may show that it is not the last: by a flag or a cursor, by a total, or by being full."""
    returned = [one for one in fields if _is_returned(one) and one not in lists]
    sizes = [one for one in fields if not _SIZE_WORDS.isdisjoint(words(one.name))]
    yield from (one.then("{} | default(false)") for one in returned)
    yield from (one.then("not {}") for one in returned)
    is_numbered = following.code.endswith("+ 1")
    rows_seen = [following.then("({} - 1) * {}", size) for size in sizes] if is_numbered else [following]
    for total in (one for one in returned if one not in sizes):
        if "page" in total.name.lower():
            yield following.then("{} <= {}", total)
        else:
            yield from (count.then("{} < {}", total) for count in rows_seen)
    for rows in lists:
        yield rows.then("{} | length > 0")
        yield from (rows.then("({} | length) >= {}", size) for size in sizes)
