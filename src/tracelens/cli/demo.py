"""tracelens demo"""

from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from shlex import quote
from threading import Event
from typing import Annotated

from typer import Argument, Option

from tracelens.cli import options
from tracelens.cli.declaring import with_subcommands
from tracelens.cli.output import Progress, note
from tracelens.demo import workspace
from tracelens.demo.specifications import Variant
from tracelens.demo.world.server import Services
from tracelens.errors import TracelensError
from tracelens.runs.checker import CheckOptions
from tracelens.runs.gather import EvidenceOptions
from tracelens.text import plural
from tracelens.tui import launch

_MOST_TRIALS = 1_000

Workspace = Annotated[Path, Argument(metavar="DIR", help="The folder that `demo serve` set up.")]


def demo(
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="DIR", help="Where to write the runs. By default, your cache folder."),
    ] = None,
    trials: Annotated[
        int,
        Option(
            min=1,
            max=_MOST_TRIALS,
            metavar="N",
            help="Runs for each of the 24 mixes of skill, variant, harness and agent.",
        ),
    ] = 1,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same runs.")] = 0,
    no_open: Annotated[bool, Option("--no-open", help="Only write the runs.")] = False,
    store: options.StoreUrl = None,
) -> None:
    """Make simulated runs and open them.

    A scripted agent works through two skills against stand-in services on loopback, and makes mistakes on the way.
    No model is called.
    """
    from tracelens.demo import cohort

    out, specs = out or cohort.default_folder(seed), cohort.plan(trials, seed)
    with Progress(at_once=True) as progress:
        folders = cohort.write_runs(specs, out, partial(progress.count, "simulating"))
    note(f"{plural(len(folders), 'simulated run')} in {out}")
    if no_open or not launch.has_terminal():
        note(f"Open them with `tracelens {quote(str(out))}`, or try `tracelens check` or `tracelens report` on them.")
    else:
        paths = [out] if set(out.iterdir()) == set(folders) else folders  # other runs there are not opened
        launch.open_app(paths, CheckOptions(store=store), first=out / cohort.SHOWCASE.name)


def drift(
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH…]", help="The runs to try it on. By default, the demo's first.")
    ] = None,
    as_json: options.AsJson = False,
) -> int:
    """Try `tracelens drift` on simulated runs.

    The stand-in Prometheus has since been given samples that it lacked when the runs were made.
    """
    from tracelens.cli.drift import command as list_drift
    from tracelens.demo import cohort

    if not paths:
        first = [spec for spec in cohort.plan(1) if spec.name == cohort.SHOWCASE.name]
        paths = cohort.write_runs(first, cohort.default_folder(0))
    with Services(backfilled=True) as services:
        note("Simulated drift: Payroll's nightly samples have reached the stand-in Prometheus late.")
        asked = CheckOptions(evidence=EvidenceOptions(script_env=services.script_env))
        return list_drift(paths, asked, as_json)


def serve(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new folder for the skills, settings and database.")],
    variant: Annotated[Variant, Option(help="Which specification of the skills to install.")] = "full",
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="The port to serve on. By default, any free one.")
    ] = 0,
) -> None:
    """Serve the stand-in world for your own agent.

    DIR gets the skills, the settings for Claude Code and Codex, a study and the database. Ctrl-C stops the services.
    """
    _require_mcp()
    with Services(port) as services, suppress(KeyboardInterrupt):
        for name in workspace.set_up(folder, services.port, variant):
            note(f"Kept your edited {folder / name}; delete it to have it written again.")
        note(f"Stand-in services at {services.url}. In another shell: cd {quote(str(folder))} && . ./env.sh")
        Event().wait()


def reset(folder: Workspace) -> None:
    """Empty the stand-in database, as each run expects to find it."""
    workspace.reset(folder)


def mcp(folder: Workspace) -> None:
    """Serve the skills' tools over MCP on stdio. A harness starts this itself."""
    _require_mcp()
    from tracelens.demo.tools.mcp_server import make_server

    with workspace.toolbox_of(folder) as toolbox:
        make_server(toolbox).run()


def _require_mcp() -> None:
    if not find_spec("mcp"):
        raise TracelensError("the tools are served over MCP: install tracelens with its mcp extra, tracelens[mcp]")


command = with_subcommands(demo, {"drift": drift, "serve": serve, "reset": reset, "mcp": mcp})
