"""A folder in which a user's own Claude Code or Codex finds the skills, the tools and the stand-in world."""

import json
import shlex
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal, get_args

import msgspec
from msgspec import Struct

from tracelens.demo.agent.skills import SKILLS
from tracelens.demo.specifications import Variant, specification
from tracelens.demo.tools.toolbox import SERVER, Toolbox, fetch_with, service_client
from tracelens.demo.world.database import Database
from tracelens.demo.world.server import environment, loopback_url
from tracelens.errors import TracelensError
from tracelens.files import naming_errors
from tracelens.jsondata import digest

_MARK = "stand-in.json"
_DATABASE = "finance.db"


class _Mark(Struct):
    tracelens_stand_in: Literal[1]
    port: int
    files: dict[str, str]
    """A digest of each file as it was written, to tell which of them the user has edited."""


def set_up(folder: Path, port: int, variant: Variant) -> list[str]:
    """Gives the names of the files that were kept because the user has edited them."""
    folder, files, kept = folder.resolve(), _files(folder.resolve(), port, variant), []
    with naming_errors(folder):
        written = _read_mark(folder).files if folder.exists() and any(folder.iterdir()) else {}
        for name, text in files.items():
            path = folder / name
            if path.exists() and digest(path.read_bytes()) != written.get(name):
                kept.append(name)
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode())
                written[name] = digest(text.encode())
        (folder / _MARK).write_bytes(msgspec.json.encode(_Mark(1, port, written)))
    with _database(folder):
        return kept


def reset(folder: Path) -> None:
    _read_mark(folder)
    with _database(folder) as database:
        database.empty()


@contextmanager
def toolbox_of(folder: Path) -> Iterator[Toolbox]:
    url = loopback_url(_read_mark(folder).port)
    with service_client(url) as client, _database(folder) as database:
        yield Toolbox(fetch_with(client), database)


@contextmanager
def _database(folder: Path) -> Iterator[Database]:
    """Makes the tables if they are not there."""
    try:
        with closing(Database(folder / _DATABASE)) as database:
            yield database
    except sqlite3.Error as error:
        raise TracelensError(f"{folder / _DATABASE}: {error}") from None


def _read_mark(folder: Path) -> _Mark:
    try:
        return msgspec.json.decode((folder / _MARK).read_bytes(), type=_Mark)
    except (OSError, msgspec.DecodeError):
        raise TracelensError(
            f"{folder}: not made by `tracelens demo serve`, which wants a new or empty folder"
        ) from None


def _files(folder: Path, port: int, variant: Variant) -> dict[str, str]:
    command = {"command": sys.executable, "args": ["-m", "tracelens", "demo", "mcp", str(folder)]}
    # Headless Codex cancels a tool call that would need approval.
    codex = {**command, "required": True, "default_tools_approval_mode": "approve"}
    table = ", ".join(f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in codex.items())
    settings = environment(loopback_url(port))
    settings |= {"FINANCE_DB": str(folder / _DATABASE), "CODEX_FINANCE": f"mcp_servers.{SERVER}={{{table}}}"}
    exports = [f"export {name}={shlex.quote(value)}\n" for name, value in settings.items()]
    files = {
        "mcp.json": json.dumps({"mcpServers": {SERVER: command}}, indent=2) + "\n",
        "env.sh": "".join(exports) + 'export no_proxy="127.0.0.1,${no_proxy:-${NO_PROXY:-localhost}}"\n',
    }
    files["study.yaml"] = Path(__file__).with_name("study.yaml").read_text(encoding="utf-8")
    for skill in SKILLS:
        for each in get_args(Variant):
            files[f"skills/{each}/{skill}/SKILL.md"] = specification(skill, each)
        for harness in (".claude", ".agents"):
            files[f"{harness}/skills/{skill}/SKILL.md"] = specification(skill, variant)
    return files
