"""Writes a draft as YAML, with comments for the person who will edit it."""

import re
from collections.abc import Iterator
from typing import Any

from tracelens.authoring.draft.arguments import ANY, RECORDED
from tracelens.authoring.draft.model import Draft, DraftStep
from tracelens.authoring.draft.spelling import is_plain_name, key, member, placeholder
from tracelens.authoring.draft.texts import literal
from tracelens.authoring.draft.yamltext import Noted, comment, entries, inline
from tracelens.authoring.editor_schema import FILE_NAME
from tracelens.groups import grouped
from tracelens.suite.index import literals
from tracelens.suite.schema import InputType
from tracelens.text import plural, some

_WARNING = """Recorded values are not independent ground truth. This suite says that a run does what {runs} did, and
passes on each tool's results faithfully. It cannot say that {they} right, or that a tool told the truth. Read it as
you would a colleague's draft; the end of the file shows where a truth script takes over."""
_TRUTH_GUIDE = """Where a truth script takes over

A truth script works out the right values from the inputs and the real services, and never sees the run.
Add `truth: truth.py` at the top, and beside this file write:

    def compute(inputs, http):
        return {{{fields}
            "total": ...,
        }}
{uses}
It also lets you check the result, which no step above does:

    rules:
      - id: reports_total
        layer: outcome
        expect: "{{{{ answer is stating(truth.total, tolerance=0.005) }}}}\""""
_NO_CONDITION = "Every item in the good runs got this call. If some should not, say which in `when`."
_MOST_HINTS = 8


def render(draft: Draft, inputs: dict[str, InputType]) -> tuple[str, dict[str, InputType]]:
    """Also gives the inputs that the text uses, which are the only ones that it declares."""
    steps = [line for step in draft.steps for line in (*_step(step, draft), "")]
    rules = [line for step in draft.steps if step.one_page_sign for line in _one_page_rule(step)]
    text = "\n".join(steps)
    inputs = {name: inputs[name] for name in inputs if re.search(rf"\binputs{re.escape(member(name))}(?!\w)", text)}
    runs, they = ("that run", "the run was") if draft.runs == 1 else ("those runs", "they were")
    tools = _unless_empty(
        allow=Noted(draft.allow, "not checked: the good runs used these as they pleased"),
        writes=Noted(draft.writes, "guessed from their names and arguments"),
    )
    routes, lets = Noted(draft.routes, "each run took one of these ways"), _named_in(text, draft.lets)
    lines = [
        f"# yaml-language-server: $schema={FILE_NAME}",
        f"# Drafted by `tracelens init` from {plural(draft.runs, 'good run')}.",
        "#",
        *comment(_WARNING.format(runs=runs, they=they), 0),
        *entries(_unless_empty(version=1, name=draft.name, inputs=inputs, tools=tools, routes=routes, let=lets), 0),
        "",
        *(["steps:", *steps] if steps else []),
        *(["rules:", *rules, ""] if rules else []),
        *(f"# {line}".rstrip() for line in _truth_guide(draft).split("\n")),
    ]
    return "\n".join(lines) + "\n", inputs


def _unless_empty(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if (value.raw if type(value) is Noted else value)}


def _named_in(text: str, lets: dict[str, Any]) -> dict[str, Any]:
    """The entries that the text names, and those that they name."""
    named = set(re.findall(r"\w+", text))
    named.update(*(re.findall(r"\w+", raw) for name, raw in lets.items() if name in named and type(raw) is str))
    return {name: raw for name, raw in lets.items() if name in named}


def _step(step: DraftStep, draft: Draft) -> Iterator[str]:
    for_each, item_key = _items(step)
    about_call = "the runs agree on little more than the tool" if step.is_vague else ""
    if step.table and step.is_write and not step.when and step.least:
        about_call = _NO_CONDITION
    calls = _unless_empty(
        description=step.description,
        for_each=for_each,
        key=item_key,
        when=Noted(step.when and placeholder(step.when), step.when_note),
        call=Noted(literal(step.tool), about_call),
        where={key(name): raw for name, raw in step.where.items()},
        args={key(name): argument for name, argument in step.args.items()},
    )
    count = step.least if step.least == step.most else {"min": step.least, "max": step.most}
    is_first = step.ignores_failures and step is next(one for one in draft.steps if one.tool == step.tool)
    about_failures = "a good run made failed calls to this tool" if is_first else ""
    rest = _unless_empty(
        exact=Noted(step.is_exact, "another argument could narrow the list that later steps go by"),
        count=count != 1 and Noted(count, _about_count(step, draft.runs)),
        failed=step.ignores_failures and Noted("ignore", about_failures),
        needs=[other.id for other in step.needs],
        after=[other.id for other in step.after],
    )
    yield f"  - id: {inline(step.id)}"
    yield from entries(calls, 4)
    for reason, names in grouped(step.unchecked, step.unchecked.__getitem__).items():
        yield from comment(f"Not checked: {some(names, 8)}; {reason.removeprefix('not checked: ')}.", 4)
    yield from entries(rest, 4)


def _items(step: DraftStep) -> tuple[Noted | None, str]:
    """The step's `for_each` and its `key`."""
    if not (table := step.table):
        return (Noted(step.recorded_items, RECORDED), placeholder("item")) if step.recorded_items else (None, "")
    code, path = table.source.code, table.key[0].code.partition(".")[2]
    # A row may turn up on two pages.
    if table.is_of_all_calls and not step.is_page and not table.key[1:] and re.fullmatch(r"[\w.]*", path):
        code += f" | unique(true, '{path}')" if path else " | unique(true)"
    return Noted(placeholder(code)), "/".join(placeholder(column.code) for column in table.key)


def _one_page_rule(step: DraftStep) -> Iterator[str]:
    note = "No good run had a second page, so the draft cannot follow one. Draft again from a run that has."
    expect = Noted(placeholder(f"not {step.one_page_sign} | default(false)"), note)
    yield f"  - id: {step.id}_has_one_page"
    yield from entries({"each": literal(step.tool), "status": "ok", "expect": expect}, 4)


def _about_count(step: DraftStep, runs: int) -> str:
    if step.count_note:
        return step.count_note
    if step.most is None:
        return "the number of calls is not checked: it differs between the runs"
    if len(step.copies) < runs and not step.table:
        return f"leaving it out passes: only {len(step.copies):,} of the {runs:,} runs made it"
    return "as many as the good runs made"


def _truth_guide(draft: Draft) -> str:
    hints = list(_hints(draft))[:_MOST_HINTS]
    fields = "".join(f'\n            "{name}": ...,' for name, _ in hints)
    uses = "".join(f"    {use}\n" for _, use in hints)
    uses = uses and f"\nThen put those in place of what was recorded, passed on or left open:\n\n{uses}"
    return _TRUTH_GUIDE.format(fields=fields, uses=uses)


def _hints(draft: Draft) -> Iterator[tuple[str, str]]:
    """First the lists of entities, then the data that is written or left unchecked."""
    lists = {step.id: str(_items(step)[0]) for step in draft.steps if step.has_items and not step.is_page}
    for source, ids in grouped(lists, lists.__getitem__).items():
        if "inputs" not in source:
            yield f"{ids[0]}_items", f'in {some(ids)}, for_each: "{{{{ truth.{ids[0]}_items }}}}"'
    for step in draft.steps:
        for name, argument in step.args.items() if not step.has_items and not step.takes_the_rest else ():
            value = step.samples[0].call.args[name]
            is_data = type(value) in (list, dict, float) or (type(value) is int and argument.raw == ANY)
            if is_data and is_plain_name(name) and (argument.note or "steps." in str(argument.raw)):
                code = placeholder(f"truth.{step.id}_{name}")
                matcher: dict[str, Any] = {"$unordered" if type(value) is list else "$approx": code}
                matcher |= {"$tolerance": 0.01} if any(type(found) is not str for _, found in literals(value)) else {}
                yield f"{step.id}_{name}", f"in {step.id}, {name}: {inline(matcher)}"
