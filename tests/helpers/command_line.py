"""How tests call the `tracelens` command."""

import json
import subprocess
import sys
from contextlib import redirect_stdout
from typing import NamedTuple

from typer.testing import CliRunner

from tracelens.cli.main import app

PROGRAM = [sys.executable, "-m", "tracelens"]


class Done(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def lines(self):
        """The lines of JSON that it printed."""
        return [json.loads(line) for line in self.out.split("\n") if line]

    @property
    def checks(self):
        """The checks of the one run that `check --json` printed, by id."""
        (line,) = self.lines
        return {check["id"]: check for check in line["checks"]}


def run(*args, **options):
    """Runs the command in this process, which is quick. The options are CliRunner's, such as `input` and `env`."""
    done = CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False, **options)
    return Done(done.exit_code, done.stdout, done.stderr)


def run_in_subprocess(*args, **options):
    """For a test of what only a real process has, such as limits and pipes. The options are subprocess.run's."""
    done = subprocess.run([*PROGRAM, *map(str, args)], capture_output=True, text=True, timeout=120, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return Done(done.returncode, done.stdout, done.stderr)


def json_of(*args):
    return json.loads(run(*args, "--json", "--jobs", 1).out)


def save(path, *args):
    """As `tracelens check ARGS --json > path` does."""
    with path.open("w") as file, redirect_stdout(file):
        app(["check", *map(str, args), "--json", "--jobs", "1"], standalone_mode=False)
    return path
