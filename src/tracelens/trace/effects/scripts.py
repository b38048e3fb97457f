"""The files that a script changes, where the script is given on the command line or in a here-document."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress

from tracelens.trace.effects.patches import Edit

INTERPRETERS = ("python", "node", "ruby")

_WRITE = re.compile(
    r"""open\(([^,()]+),\s*(?:mode=)?["'][wa]|writeFileSync\(([^,()]+)|(?:Path\(([^()]+)\)|\b(\w+))\.write_text"""
)
_DELETE = re.compile(r"(?:rmtree|os\.remove|os\.unlink|rmSync|unlinkSync|rm_rf)\(([^,()]+)")
_LONGEST_PARSED = 100_000


def edits_by_script(script: str) -> Iterator[Edit]:
    """A script that writes one file, and replaces one text with another, is taken to do that in the file."""
    written = _paths(_WRITE, script) if "write" in script or "open(" in script else []
    replacements = _replacements(script) if len(written) == 1 and ".replace(" in script else []
    for path in written:
        yield from [Edit(path, "change", old, new) for old, new in replacements] or [Edit(path)]
    yield from (Edit(path, "delete") for path in _paths(_DELETE, script))


def _paths(use: re.Pattern[str], script: str) -> list[str]:
    """Those that are written out, in the call or in an assignment to the variable that it is given."""
    found = []
    for target in dict.fromkeys("".join(filter(None, call.groups())).strip() for call in use.finditer(script)):
        assigned = target.isidentifier() and re.search(rf"\b{target}\s*=\s*(?:[\w.]*Path\()?([\"'].+?[\"'])", script)
        if (literal := assigned[1] if assigned else target)[:1] in ("'", '"'):
            found.append(literal.strip("\"'"))
    return found


def _replacements(script: str) -> list[tuple[str, str]]:
    nodes: list[ast.AST] = []
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings(action="ignore"):
        nodes = list(ast.walk(ast.parse(script))) if len(script) <= _LONGEST_PARSED else []
    names = {getattr(node.targets[0], "id", None): node.value for node in nodes if type(node) is ast.Assign}
    found = []
    for node in nodes:
        match node:
            case ast.Call(func=ast.Attribute(attr="replace"), args=[old, new, *_]):
                match [names.get(one.id) if type(one) is ast.Name else one for one in (old, new)]:
                    case [ast.Constant(value=str(before)), ast.Constant(value=str(after))]:
                        found.append((before, after))
    return found
