"""tracelens tags waive"""

from typing import Annotated

from msgspec import to_builtins
from typer import Option

from tracelens.cli import options
from tracelens.cli.output import note, print_json, say
from tracelens.cli.tags.listing import visible_history
from tracelens.engine.waivers import Waiver, has_local_waivers, read_waivers, waivers_path, write_waivers
from tracelens.errors import TracelensError
from tracelens.render.tables import table
from tracelens.review.exports.waiving import WaiverChanges, plan_waivers
from tracelens.store.history import latest
from tracelens.suite.loading import load_suite
from tracelens.text import one_line, plural


def waive(
    suite: Annotated[
        str, Option("--suite", "-s", metavar="SUITE", help="The suite whose waivers to write.")
    ] = "default",
    former_names: Annotated[
        list[str] | None, Option("--was", metavar="NAME", help="Also use the tags from when the suite had this name.")
    ] = None,
    dry_run: options.DryRun = False,
    store: options.StoreUrl = None,
    as_json: options.AsJson = False,
) -> None:
    """Let the failures that were tagged benign pass. They are written to the suite's waivers file."""
    loaded, (history, hidden) = load_suite(suite), visible_history(store)
    if hidden:
        raise TracelensError("waivers rest on everyone's tags, and would show them; finish your queue items first")
    path, names = waivers_path(loaded), {loaded.name, *(former_names or ())}
    changes = plan_waivers(names, history, read_waivers(path))
    changed = changes.added or changes.changed or changes.withdrawn
    if changed and not dry_run:
        write_waivers(path, changes.waivers)
    if as_json:
        written = bool(changed) and not dry_run
        print_json({"file": str(path), "written": written, "changes": to_builtins(changes, enc_hook=_fields)})
    elif changed or changes.waivers:
        state = "is unchanged, with" if not changed else "would hold" if dry_run else "now holds"
        say(*_change_lines(changes), f"{path} {state} {plural(len(changes.waivers), 'waiver')}.")
    else:
        say(*_change_lines(changes), f"Nothing to waive for the suite {loaded.name}.")
    if changes.waivers and has_local_waivers(loaded):
        note("These hold on this machine only. To share them, set TRACELENS_WAIVERS to a folder in your repository.")
    suites = {tag.flag.suite for tag in latest(history) if tag.label == "benign" and tag.flag.is_check}
    if others := sorted(suites - names):
        note(
            f"There are benign tags for other suites too: {', '.join(others)}. "
            "Name one with --suite, or with --was if this suite was renamed."
        )


def _fields(waiver: Waiver) -> dict[str, object]:
    return waiver.model_dump(exclude_defaults=True)


def _change_lines(changes: WaiverChanges) -> list[str]:
    rows = [("waived", _covering(one), one_line(one.failure, 100)) for one in changes.added]
    rows += [("changed", _covering(one), "its cascades or its comment changed") for one in changes.changed]
    rows += [("withdrawn", one.check, "no longer tagged benign") for one in changes.withdrawn]
    return table(rows + [("not waived", one.check, one.why) for one in changes.withheld])


def _covering(waiver: Waiver) -> str:
    return waiver.check + (f" and {plural(len(waiver.cascades), 'cascade')}" if waiver.cascades else "")
