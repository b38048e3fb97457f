"""tracelens tags"""

from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from tracelens.cli import options
from tracelens.cli.batches import STDOUT
from tracelens.cli.main import PLAIN
from tracelens.cli.output import print_json
from tracelens.cli.reviewing import Evaluations, note, runs_subcommand, say, write_out
from tracelens.engine.waivers import Waiver, has_local_waivers, read_waivers, waivers_path, write_waivers
from tracelens.errors import TracelensError, suggest
from tracelens.jsondata import encode
from tracelens.render.tables import table
from tracelens.review.exports.exchange import as_csv, as_jsonl, is_replaceable, read_tags
from tracelens.review.exports.gaps import find_gaps, gaps_markdown
from tracelens.review.exports.merging import Change, plan_merge
from tracelens.review.exports.waiving import WaiverChanges, plan_waivers
from tracelens.review.triage import Triage, reviewer_name
from tracelens.runs.checker import CheckOptions
from tracelens.store.history import latest
from tracelens.store.outcomes import outcomes, stored_history
from tracelens.store.tags import Tag, flag_of, is_named
from tracelens.suite.loading import load_suite
from tracelens.text import one_line, plural

command = typer.Typer(**PLAIN)

By = Annotated[str | None, Option("--reviewer", metavar="NAME", help="Only this reviewer's.")]
OfSuite = Annotated[str | None, Option("--suite", "-s", metavar="SUITE", help="Only those on this suite's checks.")]
History = Annotated[bool, Option("--history", help="Every change, with tags that were replaced or taken off.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show the changes, and write nothing.")]
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write to this file.")]


def _chosen(history: list[Tag], suite: str | None, reviewer: str | None = None, every_act: bool = False) -> list[Tag]:
    """A suite is given by its name, as tags hold it, or by its file."""
    if suite and not any(tag.flag.suite == suite for tag in history):
        suite = load_suite(suite).name
    tags = history if every_act else [tag for tag in latest(history) if tag.label]
    return [tag for tag in tags if suite in (None, tag.flag.suite) and reviewer in (None, tag.reviewer)]


@command.callback(invoke_without_command=True)
def list_tags(
    context: typer.Context,
    suite: OfSuite = None,
    reviewer: By = None,
    history: History = False,
    store: options.StoreUrl = None,
    as_json: options.AsJson = False,
) -> None:
    """List the current tags, oldest first."""
    if runs_subcommand(context):
        return
    tags = _chosen(stored_history(store), suite, reviewer, history)
    if as_json:
        write_out(as_jsonl(tags), None)
    elif not tags:
        note(f"No tags in {'that' if store else 'the default'} store. In the app, d, b and a tag the selected flag.")
    else:
        rows = [
            (
                _verdict(tag),
                *(tag.flag.check, tag.flag.run, tag.reviewer, tag.at[:16].replace("T", " "), one_line(tag.comment, 80)),
            )
            for tag in tags
        ]
        say(*table([("tag", "check", "run", "reviewer", "at (UTC)", "comment"), *rows]))


@command.command("export")
def export_tags(
    output: Output = None,
    form: Annotated[
        Literal["jsonl", "csv"] | None, Option("--format", help="By default csv for a FILE.csv, and else jsonl.")
    ] = None,
    suite: OfSuite = None,
    reviewer: By = None,
    history: History = False,
    store: options.StoreUrl = None,
) -> None:
    """Write tags as JSON Lines or CSV."""
    stored = stored_history(store)
    tags, to_file = _chosen(stored, suite, reviewer, history), output not in (None, STDOUT)

    replaceable = partial(is_replaceable, history=stored)
    if form == "csv" or (not form and output and output.suffix.lower() == ".csv"):
        # Without the mark, Excel does not read it as UTF-8.
        write_out("\ufeff" * to_file + as_csv(tags), output, replaceable)
    else:
        write_out(as_jsonl(tags), output, replaceable)
    if to_file:
        note(f"Wrote {plural(len(tags), 'tag')} to {output}.")


@command.command("import")
def import_tags(
    files: Annotated[list[Path], Argument(metavar="FILE…", help="Exported tags, as JSON Lines or CSV.")],
    dry_run: DryRun = False,
    store: options.StoreUrl = None,
) -> None:
    """Merge exported tags into the store, and say whose votes that changes. The order of imports does not matter."""
    from tracelens.store.database import Store

    tags = [tag for file in files for tag in read_tags(file)]
    merge = plan_merge(tags, stored_history(store, {tag.flag.run_key for tag in tags}))
    added = len(merge.new) if dry_run else Store(store).add(merge.new)
    imports, changes = ("Would import", "would change") if dry_run else ("Imported", "changes")
    say(f"{imports} {plural(added, 'tag')}; {len(tags) - added:,} already in the store.")
    if merge.changed:
        say(f"This {changes} {plural(len(merge.changed), 'vote')}:", *_vote_lines(merge.changed, "from", "to"))
    if merge.overruled:
        say(f"A later change or another edit stands in place of {plural(len(merge.overruled), 'imported tag')}:")
        say(*_vote_lines(merge.overruled, "imported", "stands"), "To change those, export again and edit that file.")


def _vote_lines(changes: list[Change], before: str, after: str) -> list[str]:
    def vote(tag: Tag) -> str:
        return f"{_verdict(tag)}: {one_line(tag.comment, 40)}" if tag.label and tag.comment else _verdict(tag)

    rows = [(old.reviewer, old.flag.check, old.flag.run, vote(old), vote(new)) for old, new in changes]
    return table([("reviewer", "check", "run", before, after), *rows], indent="  ")


def _verdict(tag: Tag) -> str:
    moved = f", moved to {tag.moved_to}" if tag.moved_to else ""
    return (tag.label or "taken off") + (" (settled)" if tag.settles else "") + moved


@command.command("set")
@options.checking()
def set_tag(
    path: Annotated[Path, Argument(metavar="PATH", help="A log, a run folder, or a folder of them.")],
    check: Annotated[str, Argument(metavar="CHECK", help="A failed check's id or pattern, or a glob.")],
    label: Annotated[Literal["defect", "benign", "ambiguous", "none"], Argument(help="none takes the tag off.")],
    asked: CheckOptions,
    comment: Annotated[str | None, Option("--comment", "-m", metavar="TEXT")] = None,
    settle: Annotated[bool, Option("--settle", help="Settle a disagreement, and leave your own tag as it is.")] = False,
    reviewer: options.Reviewer = None,
) -> None:
    """Tag flags without the app."""
    from tracelens.store.database import Store

    runs = Evaluations([path], asked)
    flags, failing = [], set[str]()
    for run in runs:
        failed = [one for one in run.checks if one.status in ("fail", "warn", "waived")]
        failing.update(one.id for one in failed)
        flags += [flag_of(run, one) for one in failed if is_named(one, check)]
    runs.exit_if_troubled()
    if not flags:
        raise TracelensError(f"{path}: no failed check is called '{check}'{suggest(check, failing)}")
    triage = Triage(Store(asked.store), reviewer_name(reviewer), settles=settle)
    if label != "none":
        triage.tag(flags, label, comment)
        say(f"{'Settled' if settle else 'Tagged'} {plural(len(flags), 'flag')} as {label}.")
        return
    triage.load({flag.run_key for flag in flags})
    tagged = list(filter(triage.standing, flags))
    triage.tag(tagged, None, comment)
    say(f"Took the tag off {plural(len(tagged), 'flag')}.")


@command.command("gaps")
def list_gaps(
    output: Output = None, suite: OfSuite = None, store: options.StoreUrl = None, as_json: options.AsJson = False
) -> None:
    """List what the specification leaves open. It is Markdown, from the ambiguous flags."""
    gaps = find_gaps(outcomes(_chosen(stored_history(store), suite)))
    write_out("".join(encode(gap) + "\n" for gap in gaps) if as_json else gaps_markdown(gaps), output)


@command.command("waive")
def waive(
    suite: Annotated[
        str, Option("--suite", "-s", metavar="SUITE", help="The suite whose waivers to write.")
    ] = "default",
    former_names: Annotated[
        list[str] | None, Option("--was", metavar="NAME", help="Also use the tags from when the suite had this name.")
    ] = None,
    dry_run: DryRun = False,
    store: options.StoreUrl = None,
    as_json: options.AsJson = False,
) -> None:
    """Waive the failures that were tagged benign. `check` then fails on them no more."""
    loaded, history = load_suite(suite), stored_history(store)
    path, names = waivers_path(loaded), {loaded.name, *(former_names or ())}
    changes = plan_waivers(names, history, read_waivers(path))
    changed = changes.added or changes.changed or changes.withdrawn
    if changed and not dry_run:
        write_waivers(path, changes.waivers)
    if as_json:
        print_json({"file": str(path), "written": bool(changed) and not dry_run, "changes": changes})
    elif changed or changes.waivers:
        state = "is unchanged, with" if not changed else "would hold" if dry_run else "now holds"
        say(*_change_lines(changes), f"{path} {state} {plural(len(changes.waivers), 'waiver')}.")
    else:
        say(*_change_lines(changes), f"Nothing to waive for the suite {loaded.name}.")
    if changes.waivers and has_local_waivers(loaded):
        note("These hold on this machine only. To share them, set TRACELENS_WAIVERS to a folder in your repository.")
    if others := sorted(
        {tag.flag.suite for tag in latest(history) if tag.label == "benign" and tag.flag.is_check} - names
    ):
        note(
            f"There are benign tags for other suites too: {', '.join(others)}. "
            "Name one with --suite, or with --was if this suite was renamed."
        )


def _change_lines(changes: WaiverChanges) -> list[str]:
    rows = [("waived", _covering(one), one_line(one.failure, 100)) for one in changes.added]
    rows += [("changed", _covering(one), "it now covers other cascades") for one in changes.changed]
    rows += [("withdrawn", one.check, "no longer tagged benign") for one in changes.withdrawn]
    return table(rows + [("not waived", one.check, one.why) for one in changes.withheld])


def _covering(waiver: Waiver) -> str:
    return waiver.check + (f" and {plural(len(waiver.cascades), 'cascade')}" if waiver.cascades else "")
