"""tracelens tags, and its export, import and gaps"""

from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Annotated

from msgspec import to_builtins
from typer import Argument, Option

from tracelens.cli import options
from tracelens.cli.output import STDOUT, note, say, write_data, write_rows
from tracelens.errors import TracelensError
from tracelens.jsondata import encode
from tracelens.masking import masked
from tracelens.render.tables import table
from tracelens.review.exports.exchange import as_csv, as_jsonl, is_replaceable, read_tags
from tracelens.review.exports.gaps import find_gaps, gaps_markdown
from tracelens.review.exports.merging import Change, plan_merge
from tracelens.review.triage import reviewer_name
from tracelens.store.history import latest
from tracelens.store.outcomes import outcomes
from tracelens.store.reading import is_missing
from tracelens.store.tags import Tag
from tracelens.suite.loading import load_suite
from tracelens.text import one_line, plural

By = Annotated[str | None, Option("--reviewer", metavar="NAME", help="Only this reviewer's tags.")]
OfSuite = Annotated[str | None, Option("--suite", "-s", metavar="SUITE", help="Only the tags on this suite's checks.")]
History = Annotated[bool, Option("--history", help="Every change, with tags that were replaced or taken off.")]


def visible_history(store_url: str | None) -> tuple[list[Tag], int]:
    """The tags that whoever is reviewing may see, and how many current ones are hidden, which it also says."""
    if is_missing(store_url):
        return [], 0
    from tracelens.review.queues.standing import visible_to
    from tracelens.store.database import Store

    store = Store(store_url, create=False)
    history = store.history()
    try:
        viewer = reviewer_name()
    except TracelensError:  # someone with no name is in no queue
        return history, 0
    may_see = visible_to(store, viewer)
    seen = list(filter(may_see, history))
    hidden = sum(bool(tag.label) and not may_see(tag) for tag in latest(history)) if len(seen) < len(history) else 0
    if hidden:
        note(f"Left out: {plural(hidden, 'tag')} by others on queue items that {viewer} has yet to tag.")
    return seen, hidden


def of_suite(history: list[Tag], names: Collection[str]) -> list[Tag]:
    """A finding needs no check, so it also goes with any suite that its run has been tagged under."""
    runs = {tag.flag.run_key for tag in history if tag.flag.suite in names}
    return [tag for tag in history if tag.flag.suite in names or (tag.flag.is_finding and tag.flag.run_key in runs)]


def _chosen(history: list[Tag], suite: str | None, reviewer: str | None = None, every_act: bool = False) -> list[Tag]:
    """A suite is given by its name, as tags hold it, or by its file."""
    if suite and not any(tag.flag.suite == suite for tag in history):
        suite = load_suite(suite).name
    tags = history if every_act else [tag for tag in latest(history) if tag.label]
    return [tag for tag in (of_suite(tags, [suite]) if suite else tags) if reviewer in (None, tag.reviewer)]


def list_tags(
    suite: OfSuite = None,
    reviewer: By = None,
    history: History = False,
    store: options.StoreUrl = None,
    as_json: options.AsJson = False,
) -> None:
    """List the current tags and findings, oldest first."""
    visible, hidden = visible_history(store)
    tags = _chosen(visible, suite, reviewer, history)
    if as_json:
        write_data(as_jsonl(tags), None)
    elif not (tags or hidden):
        note(f"No tags in {'that' if store else 'the default'} store. In the app, d, b and a tag the selected flag.")
    elif tags:
        rows = [
            (
                _verdict(tag),
                *(tag.flag.check, tag.flag.run, tag.reviewer, tag.at[:16].replace("T", " "), one_line(tag.comment, 80)),
            )
            for tag in tags
        ]
        say(*table([("tag", "check", "run", "reviewer", "at (UTC)", "comment"), *rows]))


def export_tags(
    output: options.Output = None,
    form: options.RowFormat = None,
    suite: OfSuite = None,
    reviewer: By = None,
    history: History = False,
    store: options.StoreUrl = None,
) -> None:
    """Write tags as JSON Lines or CSV."""
    stored, _ = visible_history(store)
    tags, to_file = _chosen(stored, suite, reviewer, history), output not in (None, STDOUT)

    write_rows(partial(as_csv, tags), partial(as_jsonl, tags), output, form, partial(is_replaceable, history=stored))
    if to_file:
        note(f"Wrote {plural(len(tags), 'tag')} to {output}.")


def import_tags(
    files: Annotated[list[Path], Argument(readable=False, metavar="FILE…", help="Exports, as JSON Lines or CSV.")],
    dry_run: options.DryRun = False,
    store: options.StoreUrl = None,
) -> None:
    """Merge exported tags into the store. It says whose votes that changes. The order of imports does not matter."""
    from tracelens.store.database import Store

    tags = [tag for file in files for tag in read_tags(file)]
    opened = Store(store, create=not dry_run)
    merge = plan_merge(tags, opened.history({tag.flag.run_key for tag in tags}))
    added = len(merge.new) if dry_run else opened.add(merge.new)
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


def list_gaps(
    output: options.Output = None,
    suite: OfSuite = None,
    store: options.StoreUrl = None,
    as_json: options.AsJson = False,
) -> None:
    """List what the agent's instructions leave open. These are the flags that were tagged ambiguous, as Markdown."""
    gaps = find_gaps(outcomes(_chosen(visible_history(store)[0], suite)))
    write_data(
        "".join(encode(masked(to_builtins(gap))) + "\n" for gap in gaps) if as_json else gaps_markdown(gaps), output
    )
