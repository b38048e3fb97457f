"""Steps that can never fail, or never pass."""

from collections import Counter
from collections.abc import Iterator
from math import inf
from typing import Any

from tracelens.authoring.lint.findings import Finding, finding
from tracelens.authoring.lint.static import implies, is_literal, tools_named
from tracelens.engine.materialize import steps_used
from tracelens.jsondata import KeyPath, members
from tracelens.suite.compare import same
from tracelens.suite.expressions import has_placeholder
from tracelens.suite.model import Step, Suite
from tracelens.suite.templates import Template
from tracelens.text import show

_VACUOUS: dict[object, tuple[object, ...]] = {
    "$regex": (".*", "^.*$", "(?s).*", r"[\s\S]*", "(.*)"),
    "$contains": ("",),
    "$partial": ({},),
}


def step_findings(suite: Suite) -> Iterator[Finding]:
    steps = {step.id: step for step in suite.steps}
    users = Counter(pattern for step in steps.values() if (tools := tools_named(step)) for pattern in tools.patterns)
    linked_to = {name for entry in suite.entries() for name in (*entry.needs, *getattr(entry, "after", ()))}
    for step in steps.values():
        yield from _copies(step)
        yield from _arguments(step)
        tools = tools_named(step)
        # Beside other steps of its tool it has a job: it takes the calls that would fail their scope.
        is_alone = tools and all(users[pattern] == 1 for pattern in tools.patterns) and step.id not in linked_to
        asks = step.where or step.args or step.spec.exact or step.needs or step.after
        if is_alone and (step.least, step.most) == (0, inf) and not asks:
            message = "it takes any number of calls with any arguments, so only a failed call can fail it"
            yield finding("never-fails", step, ("count",), message, f"bound its count, or move {tools} to tools.allow")
        for name in sorted(steps_used(step, step.templates())):
            if not steps[name].most:
                message = f"it uses the result of {name}, whose count of 0 lets no call succeed"
                yield finding("never-fails", step, ("needs",), message, f"raise the count of {name}")


def _copies(step: Step) -> Iterator[Finding]:
    if step.for_each is None:
        return
    items = None if step.for_each.names else step.for_each.bind({})
    if items == []:
        yield finding("never-fails", step, ("for_each",), "for_each is empty, so there are no copies", "list its items")
    if items is None and step.key and "item" not in step.key.names:
        message = "every copy gets the same key, which is an error as soon as there are two"
        yield finding("never-passes", step, ("key",), message, 'build it from the item, as "{{ item.id }}"')
    if not any("item" in template.names for template in (step.call, *step.where.values())):
        named = [name for name, value in step.named_args.items() if "item" in value.names]
        suggestion = (
            f"move {named[0]} from args to where" if named else 'add a where that uses "{{ item }}", or use count'
        )
        if (items is None or len(items) > 1) and (named or isinstance(step.args, dict)):
            yield finding("ambiguous", step, ("for_each",), "where does not tell its copies apart", suggestion)


def _arguments(step: Step) -> Iterator[Finding]:
    args = step.named_args
    for section, fields in (("where", step.where), ("args", args)):
        for name, template in fields.items():
            found = _matchers(step, template.raw, (section, name))
            yield from (one for one in found if section == "args" or one.code == "never-passes")
    for name in sorted(args.keys() & step.where.keys()):
        where, asked = step.where[name], args[name]
        if implies(where, asked):
            message = f"args.{name} asks only what where.{name} has already required"
            yield finding("never-fails", step, ("args", name), message, f"remove {name} from args")
        elif _exclusive(where, asked) or _exclusive(asked, where):
            message = f"{name} cannot be both {show(where.raw)}, as where says, and {show(asked.raw)}"
            yield finding("never-passes", step, ("args", name), message, "correct one, or remove it from args")


def _exclusive(one: Template, other: Template) -> bool:
    if other.judged or one.judged:
        return False
    if one.raw == {"$absent": True}:
        return not (isinstance(other.raw, dict) and other.raw.keys() & {"$absent", "$one_of"})
    if one.names or other.names:
        return False
    match one.raw:
        case {"$one_of": options} if not any(isinstance(option, dict | list) for option in options):
            return not any(same(other.bind({}), option) for option in options)
    return is_literal(one) and not same(other.bind({}), one.bind({}))


def _matchers(step: Step, raw: Any, place: KeyPath) -> Iterator[Finding]:
    for key, operand in members(raw):
        at = (*place, key)
        if key == "$one_of" and operand == []:
            message = "$one_of has no options, so nothing matches"
            yield finding("never-passes", step, at, message, "list the values that are right")
        elif key == "$not":  # no deeper: what lets everything through lets nothing through here
            if operand == {"$any": True}:
                message = "no value is anything but any value"
                yield finding("never-passes", step, at, message, "to forbid the field, write $absent: true")
        elif operand in _VACUOUS.get(key, ()):
            message = f"{key}: {show(operand)} lets anything of its type through"
            yield finding("never-fails", step, at, message, "say what is wanted, or write $any: true")
        elif key == "$one_of" and isinstance(operand, list) and {"$any": True} in operand:
            if {"$absent": True} in operand:
                yield finding("never-fails", step, at, "$one_of takes any value or none", "remove the argument")
        elif key == "$sql" and "$judge" not in raw and not has_placeholder(operand):
            from tracelens.suite.sql import normal_form

            if normal_form(operand, raw.get("$dialect")) is None:
                message = f"{show(operand)} cannot be parsed as SQL, so only the very same text passes"
                yield finding("never-passes", step, at, message, "correct the statement, or name its $dialect")
        else:
            yield from _matchers(step, operand, at)
