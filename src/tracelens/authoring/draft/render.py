"""Writes a draft as YAML, with comments for the person who will edit it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from tracelens.authoring.draft.arguments import ANY, RECORDED
from tracelens.authoring.draft.inputs import used_inputs
from tracelens.authoring.draft.model import Draft, DraftStep
from tracelens.authoring.draft.spelling import is_plain_name, key, literal, placeholder
from tracelens.authoring.draft.yamltext import comment, entry, inline
from tracelens.authoring.editor_schema import FILE_NAME
from tracelens.suite.index import literals
from tracelens.suite.schema import InputType
from tracelens.text import plural, some

_WARNING = """Recorded values are not independent ground truth. This suite says that a run does what {runs} did, and
passes on each tool's results faithfully. It cannot say that {they} right, or that a tool told the truth. Read it as
you would a colleague's draft; the end of the file shows where a truth script takes over."""
_MOST_HINTS = 8


def render(draft: Draft, inputs: dict[str, InputType]) -> tuple[str, dict[str, InputType]]:
    """Also gives the inputs that the text uses, which are the only ones that it declares."""
    steps = [line for step in draft.steps for line in (*_step(step, draft), "")]
    lets = {name: raw for step in draft.steps for name, raw in step.lets.items()}
    inputs = used_inputs(inputs, text := "\n".join(steps))
    lets = {name: raw for name, raw in lets.items() if name in text or any(name in one for one in lets.values())}
    is_one = len(draft.runs) == 1
    warning = _WARNING.format(
        runs="that run" if is_one else "those runs", they="the run was" if is_one else "they were"
    )
    lines = [
        f"# yaml-language-server: $schema={FILE_NAME}",
        f"# Drafted by `tracelens init` from {plural(len(draft.runs), 'good run')}.",
        "#",
        *comment(warning, 0),
        "version: 1",
        *entry("name", draft.name, 0),
        *(entry("inputs", inputs, 0) if inputs else ()),
        *(["tools:"] if draft.allow or draft.writes else []),
        *(
            entry("allow", draft.allow, 2, "not checked: the good runs used these as they pleased")
            if draft.allow
            else ()
        ),
        *(entry("writes", draft.writes, 2, "guessed from their names and arguments") if draft.writes else ()),
        *(entry("routes", draft.routes, 0, "each run took one of these ways") if draft.routes else ()),
        *(["let:"] if lets else []),
        *(line for name, raw in lets.items() for line in entry(name, raw, 2)),
        "",
        *(["steps:", *steps] if steps else []),
        *(["rules:", *rules, ""] if (rules := [line for step in draft.steps for line in _one_page_rule(step)]) else []),
        *(f"# {line}".rstrip() for line in _truth_guide(draft)),
    ]
    return "\n".join(lines) + "\n", inputs


def _step(step: DraftStep, draft: Draft) -> Iterator[str]:
    yield f"  - id: {inline(step.id)}"
    if step.description:
        yield from entry("description", step.description, 4)
    if step.for_each is not None:
        yield from entry("for_each", step.for_each, 4, RECORDED if isinstance(step.for_each, list) else "")
        yield from entry("key", step.key, 4)
    if step.table and step.is_write and not step.when and step.least:
        yield from comment("Every item in the good runs got this call. If some should not, say which in `when`.", 4)
    if step.when:
        yield from entry("when", placeholder(step.when), 4, step.when_note)
    yield from entry(
        "call", literal(step.tool), 4, "the runs agree on little more than the tool" if step.is_vague else ""
    )
    if step.where:
        yield from entry("where", {key(name): raw for name, raw in step.where.items()}, 4)
    if any(argument.note for argument in step.args.values()):
        yield "    args:"
        for name, argument in step.args.items():
            yield from entry(key(name), argument.raw, 6, argument.note)
    elif step.args:
        yield from entry("args", {key(name): argument.raw for name, argument in step.args.items()}, 4)
    for reason in dict.fromkeys(step.unchecked.values()):
        names = some([name for name, why in step.unchecked.items() if why == reason], 8)
        yield from comment(f"Not checked: {names}; {reason.removeprefix('not checked: ')}.", 4)
    if step.is_exact:
        yield from entry("exact", True, 4, "another argument could narrow the list that later steps go by")
    if (step.least, step.most) != (1, 1):
        count: Any = step.least if step.least == step.most else {"min": step.least, "max": step.most}
        yield from entry("count", count, 4, _about_count(step, len(draft.runs)))
    if step.ignores_failures:
        is_first = step is next(one for one in draft.steps if one.tool == step.tool)
        yield from entry("failed", "ignore", 4, "a good run made failed calls to this tool" if is_first else "")
    for name, linked in (("needs", step.needs), ("after", step.after)):
        if linked:
            yield from entry(name, [other.id for other in linked], 4)


def _one_page_rule(step: DraftStep) -> Iterator[str]:
    if step.one_page_sign:
        note = "No good run had a second page, so the draft cannot follow one. Draft again from a run that has."
        yield f"  - id: {step.id}_has_one_page"
        yield from entry("each", literal(step.tool), 4)
        yield from entry("status", "ok", 4)
        yield from entry("expect", placeholder(f"not {step.one_page_sign} | default(false)"), 4, note)


def _about_count(step: DraftStep, runs: int) -> str:
    if step.count_note:
        return step.count_note
    if step.most is None:
        return "the number of calls is not checked: it differs between the runs"
    if len(step.copies) < runs and not step.table:
        return f"leaving it out passes: only {len(step.copies):,} of the {runs:,} runs made it"
    return "as many as the good runs made"


def _truth_guide(draft: Draft) -> Iterator[str]:
    hints = list(_hints(draft))[:_MOST_HINTS]
    yield "Where a truth script takes over"
    yield ""
    yield "A truth script works out the right values from the inputs and the real services, and never sees the run."
    yield "Add `truth: truth.py` at the top, and beside this file write:"
    yield ""
    yield "    def compute(inputs, http):"
    yield "        return {"
    yield from (f'            "{name}": ...,' for name in (*(name for name, _ in hints), "total"))
    yield "        }"
    if hints:
        yield from ("", "Then put those in place of what was recorded, passed on or left open:", "")
        yield from (f"    {use}" for _, use in hints)
    yield from ("", "It also lets you check the result, which no step above does:", "")
    yield from ("    rules:", "      - id: reports_total", "        layer: outcome")
    yield '        expect: "{{ answer is stating(truth.total, tolerance=0.005) }}"'


def _hints(draft: Draft) -> Iterator[tuple[str, str]]:
    """First the lists of entities, then the data that is written or left unchecked."""
    over_one_list: dict[str, list[str]] = defaultdict(list)
    for step in draft.steps:
        if step.for_each is not None and "inputs" not in str(step.for_each) and not step.is_page:
            over_one_list[str(step.for_each)].append(step.id)
    for ids in over_one_list.values():
        yield f"{ids[0]}_items", f'in {some(ids)}, for_each: "{{{{ truth.{ids[0]}_items }}}}"'
    for step in draft.steps:
        for name, argument in step.args.items() if step.for_each is None and not step.takes_the_rest else ():
            value = step.samples[0].call.args[name]
            is_data = type(value) in (list, dict, float) or (type(value) is int and argument.raw == ANY)
            if is_data and is_plain_name(name) and (argument.note or "steps." in str(argument.raw)):
                code = placeholder(f"truth.{step.id}_{name}")
                matcher: dict[str, Any] = {"$unordered" if type(value) is list else "$approx": code}
                matcher |= {"$tolerance": 0.01} if any(type(found) is not str for _, found in literals(value)) else {}
                yield f"{step.id}_{name}", f"in {step.id}, {name}: {inline(matcher)}"
