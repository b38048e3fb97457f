"""Which commands run tests, a build, a linter or a type checker, and how they fared."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from tracelens.trace.effects import only_reads, words
from tracelens.trace.effects.commands import Command, commands_of
from tracelens.trace.model import Call

Kind = Literal["tests", "build", "lint", "types"]
KINDS: tuple[Kind, ...] = ("tests", "build", "lint", "types")

# Each runner is a program, or a program and its subcommand. Where the tests are compiled, they prove the build too.
_RUNNERS: dict[tuple[Kind, ...], str] = {
    ("tests",): """pytest, py.test, unittest, nose, nosetests, trial, behave, django test, django-admin test, jest,
        vitest, mocha, ava, jasmine, karma, tap, playwright test, cypress run, ng test, react-scripts test, deno test,
        rspec, rails test, phpunit, pest, artisan test, ctest, bats, prove""",
    ("tests", "build", "types"): """go test, gotestsum, ginkgo, cargo test, cargo t, cargo nextest, dotnet test,
        swift test, mix test, bazel test, flutter test, dart test, sbt test""",
    ("build", "types"): """go build, go install, cargo build, cargo b, cargo check, rustc, javac, tsc, gcc, g++, cc,
        clang, clang++, ninja, cmake, dotnet build, swift build, mix compile, bazel build, xcodebuild, next build""",
    ("build",): """build, compileall, py_compile, uv build, poetry build, hatch build, sphinx-build, mkdocs build,
        vite build, webpack, rollup, esbuild, tsup, ng build, docker build""",
    ("lint",): """ruff, flake, pyflakes, pylint, pycodestyle, black, isort, eslint, biome, oxlint, stylelint, prettier,
        next lint, deno lint, golangci-lint, staticcheck, gofmt, cargo fmt, rubocop, shellcheck, checkstyle""",
    ("lint", "build", "types"): "cargo clippy, go vet",
    ("lint", "types"): "pre-commit run",
    ("types",): "mypy, pyright, basedpyright, ty check, pyrefly, vue-tsc, svelte-check, deno check",
}
# These run a task of the project's own, so the task's name tells what it does. So does the name of a script.
_TASK_RUNNERS = frozenset(
    """make gmake just task rake npm pnpm yarn bun turbo nx lerna composer tox nox invoke poe mvn mvnw gradle gradlew
    ant sbt""".split()  # noqa: SIM905
)
_INTERPRETERS = frozenset({"python", "node", "bash", "sh", "ruby", "php", "perl", "tsx", "ts-node"})
_TASKS: dict[tuple[Kind, ...], str] = {
    ("tests",): "test tests runtests unittest unittests pytest spec specs coverage e2e jest vitest",
    ("build", "types"): "build compile assemble package",
    ("lint",): "lint eslint ruff flake8 clippy vet checkstyle spotless",
    ("types",): "typecheck types type tsc mypy",
    KINDS: "check checks ci verify validate all",
}
# A run of one language's tests says nothing of another's. The runners that are not here may run any.
_LANGUAGES = (
    "pytest py.test unittest tox nox django django-admin manage.py",
    "jest vitest mocha ava jasmine npm pnpm yarn bun node deno",
    "go gotestsum ginkgo",
    "cargo",
    "mvn mvnw gradle gradlew",
)
_LANGUAGE_OF = {program: number for number, row in enumerate(_LANGUAGES) for program in row.split()}
_KINDS_OF_RUNNER = {" ".join(name.split()): kinds for kinds, names in _RUNNERS.items() for name in names.split(",")}
_KINDS_OF_TASK = {word: kinds for kinds, names in _TASKS.items() for word in names.split()}
_PROGRAMS = {name.partition(" ")[0] for name in _KINDS_OF_RUNNER} | _TASK_RUNNERS | _INTERPRETERS
_JAVA_BUILDS = ("mvn", "mvnw", "gradle", "gradlew")
_NOT_A_TASK = frozenset({"install", "i", "add", "remove", "uninstall", "view", "info", "ls", "list", "why", "init"})
_RUNS_NOTHING = frozenset(
    {"--version", "--help", "--collect-only", "--co", "--list", "--listTests", "--dry-run", "--no-run"}
)

_COUNT = r"(?<![\w.])[1-9]\d{0,6}"
# The lines with which the runners of each kind report a failure.
_FAILURE_LINES: dict[Kind, str] = {
    "tests": rf"""{_COUNT}\ (?:tests?\ |specs?\ )?(?:failed|failing|failures?)\b(?!\ (?!in\ )[a-z])
        | ^\s*(?:---\ )?FAIL(?:ED|URES!)?\b | \.\.\.\ FAILED | test\ result:\ FAILED | ^ERROR:\ test
        | {_COUNT}\ errors?\ (?:in\ \d|during\ collection) | (?:Failures|Failed):\ +[1-9] | Tests\ run:.*Errors:\ [1-9]
        | ^not\ ok\ \d | ^\W*fail\ [1-9] | ^\ *{_COUNT}\ fail$ | DO\ \*NOT\*\ COMMIT""",
    "build": r"""^error:\ could\ not\ compile | ^error\[E\d+\] | BUILD\ FAIL(?:URE|ED) | COMPILATION\ ERROR
        | (?i:build\ failed|failed\ to\ compile) | error\ during\ build | \berror\ TS\d+
        | ^\S+:\d+(?::\d+)?:\ (?:fatal\ )?error: | ^\S+\.go:\d+:\d+:""",
    "lint": rf"""Found\ {_COUNT}\ errors?\.(?!\w) | \({_COUNT}\ errors?,\ \d+\ warnings?\) | \.{{4}}Failed$
        | ^\S+:\d+:\d+:\ [EFW]\d{{3}} | ^\S+\.go:\d+:\d+: | [Ww]ould\ reformat | ^{_COUNT}\ issues?:
        | {_COUNT}\ offenses?\ detected | ^error:\ could\ not\ compile""",
    "types": rf"""Found\ {_COUNT}\ errors?\ in | \berror\ TS\d+ | ^\S+:\d+:\ error:
        | ^{_COUNT}\ errors?,\ \d+\ warning""",
}
_FAILED = {kind: re.compile(lines, re.VERBOSE) for kind, lines in _FAILURE_LINES.items()}
_MAY_REPORT_FAILURE = re.compile(r"ail|AIL|rror|RROR|not ok|COMMIT|reformat|issue|offense|:\d+: ").search
_TESTS_PASSED = re.compile(
    rf"(?m){_COUNT} (?:tests? |specs? )?(?:passed|passing)\b|^OK\b|^ok\s|^\s*PASS\b|test result: ok|\b0 failures"
    r"|Failures: 0, Errors: 0|(?i:all tests passed)"
)
_STOPPED = ("make: *** [", "]: *** [", "npm ERR! ", "npm error ", "ELIFECYCLE")
_NOT_INSTALLED = 127
_NEVER_STARTED = re.compile(
    r"(?m)command not found|: not found$|: no module named '?\w+'?$|missing script|no rule to make target"
    r"|no tests (?:ran|found)|\bran 0 tests|^\W*\d+ deselected in|can't open file|"
    r"sh: .*(?:no such file|permission denied)"
)
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_SCAFFOLDING = frozenset({"", "export", "source", ".", "set", "pushd", "popd", "tee", "sleep"})
_END_READ = 6000  # characters at each end of an output; a runner sums up at its end


class Attempt(NamedTuple):
    """One run of one kind of check."""

    kind: Kind
    position: int
    """Which of the call's commands ran the check."""
    passed: bool | None
    """None where the log does not tell."""
    shown: str = ""
    """What shows that it failed."""


def kinds_run_by(command: Command) -> tuple[Kind, ...]:
    if not _may_run_checks(command.program) or not _RUNS_NOTHING.isdisjoint(command.arguments):
        return ()
    if command.program == "node" and "--test" in command.arguments:
        return ("tests",)
    kinds = _kinds(command.program, command.operands)
    skips_tests = any(word.startswith(("-DskipTests", "-Dmaven.test.skip")) for word in command.arguments)
    if skips_tests or (command.program in _JAVA_BUILDS and "-x" in command.arguments):
        return tuple(kind for kind in kinds if kind != "tests")
    return kinds


def _may_run_checks(program: str) -> bool:
    return program in _PROGRAMS or "." in program or "test" in program[1:]


@lru_cache(maxsize=4096)
def _kinds(program: str, operands: tuple[str, ...]) -> tuple[Kind, ...]:
    first = next((word for word in operands if not word.startswith("+")), "")
    if kinds := _KINDS_OF_RUNNER.get(f"{program} {first}") or _KINDS_OF_RUNNER.get(program):
        return kinds
    if program in _JAVA_BUILDS:  # their phases include the earlier ones
        named = kinds_named(" ".join(operands))
        runs_tests = "tests" in named or not {"install", "package", "build"}.isdisjoint(operands)
        return tuple(dict.fromkeys([*named, *(KINDS[:2] if runs_tests else ())]))
    if program in _TASK_RUNNERS:
        if first in _NOT_A_TASK or (first == "ci" and program == "npm"):
            return ()
        unnamed: tuple[Kind, ...] = ("tests",) if program in ("tox", "nox") or first == "t" else ()
        return kinds_named(" ".join(operands)) or unnamed or (("build",) if "make" in program and not first else ())
    if program in _INTERPRETERS:
        program, first = first.rpartition("/")[2], "".join(operands[1:2])
    if program in ("manage.py", "setup.py", "artisan"):
        return _KINDS_OF_TASK.get(first, ()) if first != "check" else ()
    named = kinds_named(program.removeprefix("./").partition(".")[0])
    return () if named == KINDS and not program.endswith(".sh") else named


@lru_cache(maxsize=4096)
def kinds_named(name: str) -> tuple[Kind, ...]:
    """What a task, a script or a tool does, by its name. In `check-types`, the more exact word counts."""
    found = [_KINDS_OF_TASK[word] for word in words(name) if word in _KINDS_OF_TASK]
    exact = [kinds for kinds in found if kinds != KINDS] or found
    return tuple(dict.fromkeys(kind for kinds in exact for kind in kinds))


def of_different_languages(one: Command, other: Command) -> bool:
    return len({_LANGUAGE_OF.get(command.program) for command in (one, other)} - {None}) == 2


def output_of(call: Call) -> str:
    text = call.result_text
    text = text if len(text) <= 2 * _END_READ else f"{text[:_END_READ]}\n{text[-_END_READ:]}"
    return _COLOURS.sub("", text) if "\x1b" in text else text


def failure_in(output: str, kind: Kind) -> str | None:
    """The last line of a runner's output that reports a failure."""
    for line in reversed(output.split("\n")):
        if _MAY_REPORT_FAILURE(line) and _FAILED[kind].search(line) and not line.lstrip().startswith(("✓", "✔", "ok ")):
            return line.strip(" =")
    return None


def shows_passing_tests(output: str) -> bool:
    return bool(_TESTS_PASSED.search(output))


def attempts_in(call: Call) -> list[Attempt]:
    """A pipe or `|| true` hides the exit code, so what a runner printed counts for more."""
    commands = commands_of(call)
    if commands:
        run = [(kind, place) for place, command in enumerate(commands) for kind in kinds_run_by(command)]
    else:
        run = [(kind, 0) for kind in _kinds_of_tool(call.tool)]
    # The runners of one kind share the output, so the last stands for them all.
    run = list({kind: (kind, place) for kind, place in run}.values())
    if not run or call.status not in ("ok", "error") or call.exit_code == _NOT_INSTALLED:
        return []
    output = output_of(call)
    shown = {kind: failure_in(output, kind) for kind, _ in run}
    if "tests" in shown and shown.get("build") and len({place for _, place in run}) == 1:
        # Tests that do not compile have failed, and tests that ran did compile, whatever they printed.
        have_run = shown["tests"] or shows_passing_tests(output)
        shown = {kind: (shown[kind] if kind == "tests" else None) if have_run else shown["build"] for kind in shown}
    if not any(shown.values()) and _never_started(output):
        return []
    return [
        Attempt(kind, place, False, line) if (line := shown[kind]) else _unreported(kind, place, call, shown)
        for kind, place in run
    ]


@lru_cache(maxsize=4096)
def _kinds_of_tool(tool: str) -> tuple[Kind, ...]:
    name = words(tool)
    return kinds_named(tool) if name[:1] in (["run"], ["execute"]) or len(name) == 1 else ()


def _never_started(output: str) -> bool:
    return bool(_NEVER_STARTED.search(output[-1000:].lower())) and not shows_passing_tests(output)


def _unreported(kind: Kind, place: int, call: Call, shown: dict[Kind, str | None]) -> Attempt:
    """How a check fared if its output reports no failure. A failed command line counts only if it ran nothing else."""
    commands, output = commands_of(call), output_of(call)
    ends_in_a_search = bool(commands) and commands[-1].program in ("grep", "egrep", "rg")  # it fails when all is well
    stopped = (call.status == "error" and not ends_in_a_search) or any(map(output.__contains__, _STOPPED))
    if len(commands) == place + 2 and "$?" in "".join(commands[-1].arguments):
        stopped = bool(re.search(r"(?<!\d)[1-9]\d*\W*\Z", output[-20:]))
    if not stopped or (kind == "tests" and shows_passing_tests(output)):
        return Attempt(kind, place, True)
    others = (one for one in commands if not (one.is_filter or only_reads(one) or one.program in _SCAFFOLDING))
    if any(shown.values()) or not all(map(kinds_run_by, others)):
        return Attempt(kind, place, None)
    return Attempt(kind, place, False, output.strip().rpartition("\n")[2])
