"""The Python files that a suite names. They are read when the suite loads, and run only when a check needs them."""

import ast
import builtins
import os
import sys
from collections.abc import Callable, Iterator
from io import FileIO
from pathlib import Path
from threading import RLock
from types import CodeType, ModuleType
from typing import Any

from tracelens.errors import Problem, SuiteError, suggest
from tracelens.suite.document import Location

_DATA_SUFFIXES = (".json", ".jsonl", ".yaml", ".yml", ".toml", ".csv", ".tsv", ".txt")


def read_bytes(path: Path) -> bytes | None:
    try:
        with FileIO(path) as file:  # unbuffered, since a suite's files are read before every check
            return file.read()
    except OSError:
        return None


class Modules:
    """One suite's Python files. A file can import those beside it, and two suites may each have a helpers.py."""

    def __init__(self) -> None:
        self.files: dict[Path, bytes | None] = {}
        self.of_checks: list[bytes] = []
        """The code that Python checks can run."""
        self._code: dict[Path, CodeType] = {}
        self._imported: dict[Path, ModuleType] = {}
        self._lock = RLock()

    def read(self, path: Path, *, for_a_check: bool = False) -> CodeType:
        """Compiles the file, and those beside it that it imports. Raises OSError and SuiteError.

        For a check, the data files that they name count among the files too, so that an edit is noticed.
        """
        if path not in self._code:
            source = self.files[path] = path.read_bytes()
            self.of_checks += [source] if for_a_check else []
            try:
                tree = ast.parse(source, path)
                self._code[path] = compile(tree, path, "exec", dont_inherit=True)
            except (SyntaxError, ValueError) as error:
                line, cause = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
                raise SuiteError(Problem(path, line, f"not valid Python: {cause}")) from None
            for name in _imports(tree):
                if (sibling := path.with_name(f"{name}.py")).is_file():
                    self.read(sibling, for_a_check=for_a_check)
                else:
                    self.files[sibling] = None  # it would be imported if it were there
            for name in _data_names(tree) if for_a_check else ():
                if os.path.isfile(data := path.parent / name):
                    self.files[data] = read_bytes(data)
        return self._code[path]

    def imported(self, path: Path) -> ModuleType:
        with self._lock:
            if path not in self._imported:
                module = self._imported[path] = ModuleType(f"tracelens_suite_{id(self._code[path])}_{path.stem}")
                own_builtins = {**vars(builtins), "__import__": self._importer(path), "print": _print_aside}
                vars(module).update(__file__=str(path), __builtins__=own_builtins)
                sys.modules[module.__name__] = module  # dataclasses and pydantic look a class's module up there
                try:
                    exec(self._code[path], vars(module))
                except BaseException:
                    del self._imported[path], sys.modules[module.__name__]
                    raise
            return self._imported[path]

    def start_afresh(self) -> None:
        """Each file is run again when it is next needed. What it read the last time may have changed."""
        with self._lock:
            self._imported.clear()

    def _importer(self, importing: Path) -> Callable[..., Any]:
        def import_module(name: str, *arguments: Any, **options: Any) -> Any:
            sibling = importing.with_name(f"{name}.py")
            if sibling in self._code and sibling != importing:
                return self.imported(sibling)
            return __import__(name, *arguments, **options)

        return import_module


def _print_aside(*values: Any, **options: Any) -> None:
    """Standard output carries the results, so what a check prints goes to standard error."""
    print(*values, **{"file": sys.stderr, **options})


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module


def _data_names(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.endswith(_DATA_SUFFIXES):
            yield node.value


class PythonFunction:
    """What a rule names as checks.py:paid_once."""

    def __init__(self, written: str, at: Location, modules: Modules) -> None:
        file, _, self.name = (part.strip() for part in written.rpartition(":"))
        if not file or not self.name.isidentifier():
            raise at.error(f"python: '{written}' does not name a function; write it as checks.py:function_name")
        self.path, self.modules = at.path.parent / file, modules
        try:
            code = modules.read(self.path, for_a_check=True)
        except OSError as error:
            nearby = suggest(self.path.name, (other.name for other in self.path.parent.glob("*.py")))
            raise at.error(f"python: {self.path}: {error.strerror}{nearby}") from None
        if self.name not in code.co_names and ("*",) not in code.co_consts:  # a * import could bring it
            defined = (part.co_name for part in code.co_consts if isinstance(part, CodeType))
            raise at.error(f"python: {file} has no function '{self.name}'{suggest(self.name, defined)}")

    def resolve(self) -> Callable[[Any], Any]:
        """Runs the file, the first time. It raises whatever the file does."""
        function: Callable[[Any], Any] = getattr(self.modules.imported(self.path), self.name)
        return function
