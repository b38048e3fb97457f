"""Loads a suite by its name or path, or raises an error that lists all that is wrong with it."""

from functools import cache, lru_cache
from pathlib import Path

from tracelens.errors import TracelensError, suggest
from tracelens.jsondata import gc_paused
from tracelens.suite.building import build_suite
from tracelens.suite.document import Document, Location
from tracelens.suite.inheritance import SuiteFile
from tracelens.suite.model import Suite
from tracelens.suite.schema import SuiteSpec, listed
from tracelens.suite.validation import validated

_PACKAGE = Path(__file__).parent.parent
# The wheel holds the suites inside the package; a checkout keeps them at its top.
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent.parent / "suites"
_KEPT = 32
_loaded: dict[tuple[Path, Path], Suite] = {}


@cache
def bundled_suites() -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(BUNDLED.glob("*/suite.yaml"))}


def is_bundled(file: Path) -> bool:
    return file.resolve().is_relative_to(BUNDLED.resolve())


@lru_cache(maxsize=32)
def bundled_name(suite: Suite) -> str | None:
    """The name that loads it, if it is one of the bundled suites."""
    return {file.resolve(): name for name, file in bundled_suites().items()}.get(suite.path.resolve())


def find_suite(name: str | Path, beside: Path = Path()) -> Path:
    """A suite's file, given that, its folder, or a bundled suite's name. A relative path starts from `beside`.

    A bare bundled name always means the bundled suite, so that a stranger's folder of that name cannot stand in.
    """
    bundled = bundled_suites()
    if isinstance(name, str) and name in bundled:
        return bundled[name]
    path = beside / Path(name).expanduser()
    if path.is_file():
        return path
    for file in ("suite.yaml", "suite.yml"):
        if (candidate := path / file).is_file():
            return candidate
    if path.is_dir():
        raise TracelensError(f"{path}: this folder has no suite.yaml")
    raise TracelensError(f"{name}: no such suite file or bundled suite{suggest(str(name), bundled)}")


def load_suite(name: str | Path) -> Suite:
    """Gives the same object again for as long as none of the suite's files has changed.

    Its Python checks keep nothing from before, just as if it had been loaded for the first time.
    """
    path = find_suite(name)
    key = path, path.absolute()
    suite = _loaded.pop(key, None)
    if suite is None or not suite.is_current():
        with gc_paused():
            suite = build_suite(_with_ancestors(path, ()))
    for modules in {rule.python.modules for rule in suite.rules if rule.python}:
        modules.start_afresh()
    _loaded[key] = suite
    for oldest in list(_loaded)[:-_KEPT]:
        _loaded.pop(oldest, None)
    return suite


def _with_ancestors(path: Path, heirs: tuple[Path, ...]) -> list[SuiteFile]:
    """The suites that a file extends, each once and before any that extends it, and last the file itself."""
    top = Location(Document(path))
    spec = validated(top, SuiteSpec)
    heirs = (*heirs, path.resolve())
    files: dict[Path, SuiteFile] = {}
    for name in listed(spec.extends):
        try:
            parent = find_suite(name, beside=path.parent)
        except TracelensError as error:
            raise top.at("extends").error(f"extends: {error}") from None
        if parent.resolve() in heirs:
            raise top.at("extends").error(f"extends: {name} is this suite, or extends it in turn")
        files |= {one.top.path.resolve(): one for one in _with_ancestors(parent, heirs)}
    return [*files.values(), SuiteFile(spec, top)]
