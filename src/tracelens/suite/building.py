"""Compiling what a suite's files say into a Suite."""

from collections.abc import Iterable, Iterator, Set
from contextlib import suppress

from tracelens.errors import Problem, SuiteError, suggest
from tracelens.suite.document import Location
from tracelens.suite.expressions.shapes import Record
from tracelens.suite.inheritance import SuiteFile, entries_in, last_to_give
from tracelens.suite.model import Rule, StateQuery, Step, Suite
from tracelens.suite.python_code import Modules
from tracelens.suite.references import ALLOWLIST_ID, CALL, REDUNDANCY_ID, RUN, Names
from tracelens.suite.schema import RuleSpec, StateSpec, StepSpec, listed
from tracelens.suite.toolset import toolset


def build_suite(files: list[SuiteFile]) -> Suite:
    """The suite that was asked for comes last, after those that it extends."""
    spec, top = files[-1]
    path, modules, writes = top.path, Modules(), last_to_give("writes", files).spec.tools.writes
    suite = Suite(
        name=spec.name or (path.resolve().parent.name if path.stem == "suite" else path.stem),
        description=spec.description,
        path=path,
        inputs={name: kind for file in files for name, kind in file.spec.inputs.items()},
        truth_at=last_to_give("truth_at", files).spec.truth_at,
        routes=[routes for file in files for routes in file.spec.routes],
        allow=toolset(*listed(last_to_give("allow", files).spec.tools.allow)),
        writes=None if writes is None else toolset(*listed(writes)),
        repeats=last_to_give("repeats", files).spec.tools.repeats,
    )
    problems: list[Problem] = []
    try:
        _compile_into(suite, files, modules, problems)
    except SuiteError as error:
        problems += error.problems
    if problems:
        raise SuiteError(*dict.fromkeys(problems))
    suite.steps = _in_dependency_order(suite)
    spec, top = last_to_give("truth", files)
    if spec.truth:
        suite.truth_script = top.path.parent / spec.truth
        modules.files.setdefault(suite.truth_script, None)  # a Python check may have read it already
        with suppress(OSError, SuiteError):  # a run may bring its own truth, so these are reported when it is run
            modules.read(suite.truth_script)
    suite.files = {file.top.path: file.top.document.content for file in files} | modules.files
    return suite


def _compile_into(suite: Suite, files: list[SuiteFile], modules: Modules, problems: list[Problem]) -> None:
    """Gives the suite all its parts that may hold expressions, and adds what is wrong with them to `problems`."""
    entries = entries_in(files)
    inputs = Record(dict.fromkeys(suite.inputs), "inputs.{} is not defined") if suite.inputs else None
    of_evidence = Names({"inputs": inputs, "truth": None}, problems)
    names = of_evidence.plus(**RUN)
    for name, (spec, top) in {name: file for file in files for name in file.spec.let}.items():
        names = names.with_let(name, spec.let[name], top.at("let", name))
    suite.let = names.let
    step_ids = {entry.id for entry, _ in entries if isinstance(entry, StepSpec)}
    for entry, at in entries:
        if entry.id in (ALLOWLIST_ID, REDUNDANCY_ID):
            problems.append(at.at("id").problem(f"the id '{entry.id}' is already taken"))
        for link in ("needs", "after"):
            problems += _unknown_steps(listed(getattr(entry, link, None)), step_ids, at.at(link))
        try:
            match entry:
                case StepSpec():
                    suite.steps.append(Step(entry, at, names))
                case RuleSpec():
                    suite.rules.append(Rule(entry, at, names, modules))
                case StateSpec():
                    suite.state.append(StateQuery(entry, at, of_evidence))
        except SuiteError as error:  # one mistake must not hide the next
            problems += error.problems
    spec, top = last_to_give("error_when", files)
    if spec.tools.error_when:
        suite.error_when = of_evidence.plus(call=CALL).whole(spec.tools.error_when, top.at("tools", "error_when"))
    for spec, top in files:
        for n, routes in enumerate(spec.routes):
            if len(routes) < 2:
                problems.append(
                    top.at("routes", n).problem("a set of routes needs two or more, as in [[batch], [one_by_one]]")
                )
            for m, route in enumerate(routes):
                problems += _unknown_steps(route, step_ids, top.at("routes", n, m))


def _unknown_steps(names: Iterable[str], step_ids: Set[str], at: Location) -> Iterator[Problem]:
    for n, name in enumerate(names):
        if name not in step_ids:
            yield at.at(n).problem(f"unknown step '{name}'{suggest(name, step_ids)}")


def _in_dependency_order(suite: Suite) -> list[Step]:
    """By depth and then by id, so that the order in the file decides nothing."""
    steps, depths = {step.id: step for step in suite.steps}, dict[str, int]()
    try:
        # Most suites list earlier steps first, and need no graph library, whose import outlasts checking most runs.
        for step in suite.steps:
            depths[step.id] = max((depths[name] + 1 for name in (*step.needs, *step.after)), default=0)
    except KeyError:
        import networkx as nx

        if not nx.is_directed_acyclic_graph(suite.graph):
            cycle = [earlier for earlier, *_ in nx.find_cycle(suite.graph)]
            message = f"these steps wait for each other in a cycle: {' → '.join([*cycle, cycle[0]])}"
            raise steps[cycle[0]].location.error(message) from None
        depths = {name: n for n, names in enumerate(nx.topological_generations(suite.graph)) for name in names}
    return sorted(suite.steps, key=lambda step: (depths[step.id], step.id))
