"""The subcommands of tracelens review that are for whoever runs a queue."""

from functools import partial
from pathlib import Path
from typing import Annotated

from msgspec.structs import asdict
from typer import Argument, Option

from tracelens.analysis.figures import percent
from tracelens.cli import options
from tracelens.cli.output import STDOUT, note, print_json, say, write_rows
from tracelens.cli.review.working import OpenQueue
from tracelens.errors import TracelensError
from tracelens.files import read_text
from tracelens.render.tables import table
from tracelens.review.exports.overview import comment_of, is_untouched_overview, overview_csv, overview_jsonl
from tracelens.review.queues.agreement import Agreement, measure_agreement
from tracelens.review.queues.dealing import hand_on
from tracelens.review.queues.standing import QueueStanding, Reviewed, open_queue
from tracelens.review.triage import reviewer_name
from tracelens.store.database import Store
from tracelens.store.outcomes import outcomes
from tracelens.store.queues import QueueChange, all_queues, change_queue, load_queue
from tracelens.store.reading import stored_history
from tracelens.store.tags import LABELS
from tracelens.text import one_line, plural
from tracelens.tui.launch import has_terminal, open_page


def list_queues(
    every: Annotated[bool, Option("--all", help="List archived queues too.")] = False,
    store: options.StoreUrl = None,
    as_json: options.AsJson = False,
) -> None:
    """Share out failures among reviewers in queues. With no subcommand, this lists each queue and its progress."""
    rows: list[tuple[object, ...]] = []
    opened = Store(store, create=False)
    for queue in (queues := all_queues(opened)):
        if queue.plan.archived and not every:
            continue
        name, plan, standing = queue.name, queue.plan, QueueStanding(opened, queue)
        unsettled = sum(not one.settlement for one in standing.disputes())
        if as_json:
            line = {"queue": name, "items": len(standing.items), "overlap": plan.overlap, "seed": plan.seed}
            print_json(line | {"progress": standing.progress(), "unsettled": unsettled, "archived": plan.archived})
        rows.append((name + " (archived)" * plan.archived, len(standing.items), unsettled, _progress(standing)))
    if rows and not as_json:
        say(*table([("queue", "items", "to settle", "progress"), *rows], numbers=(1, 2)))
    if archived := len(queues) - len(rows):
        note(f"--all also lists {plural(archived, 'archived queue')}.")
    elif not queues:
        note("No queues. Make one with `tracelens review create QUEUE PATH…`.")


def _progress(standing: QueueStanding) -> str:
    return (
        ", ".join(f"{one.reviewer} {one.done:,}/{one.total:,}" for one in standing.progress()) or "nobody has started"
    )


def overview(
    standing: OpenQueue,
    viewer: options.ReviewerName,
    output: options.Output = None,
    form: options.RowFormat = None,
    as_json: options.AsJson = False,
) -> None:
    """Show each item's votes, comments and final label. The disputed ones come first.

    On a terminal it opens the app, where items can also be settled. With --output or --format it is an export.
    """
    if as_json and form == "csv":
        raise TracelensError("--json and --format csv ask for two formats; give one")
    seen, form = standing.seen_by(viewer), "jsonl" if as_json else form
    if seen and not (output or form) and has_terminal():
        from tracelens.tui.review.overview import OverviewPage  # an export does without Textual

        open_page(OverviewPage(standing, viewer))
        return
    if hidden := len(standing.seen_by(None)) - len(seen):
        note(f"Left out: {plural(hidden, 'item')} that {viewer} has yet to tag, or findings in their runs.")
    if output or form:
        write_rows(partial(overview_csv, seen), partial(overview_jsonl, seen), output, form, is_untouched_overview)
    elif seen:
        say(*(line for one in seen for line in _overview_lines(one)))
    if output not in (None, STDOUT):
        note(f"Wrote {plural(len(seen), 'item')} to {output}.")


def _overview_lines(one: Reviewed) -> list[str]:
    votes = [(name, tag.label, one_line(comment_of(tag), 200)) for name, tag in one.tags.items()]
    if settled := one.settlement:
        votes.append((f"settled by {settled.reviewer}", settled.label, one_line(comment_of(settled), 200)))
    waiting = [(name, "–", "") for name in one.waiting_for]
    state = f"{one.state}: {one.label}" if one.label else one.state
    return [f"{state}  {one.item.title}  {one.item.flag.run}", *table([*votes, *waiting], indent="  ")]


def guidelines(
    standing: OpenQueue,
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="A text file with the new guidelines.")] = None,
    reviewer: options.Reviewer = None,
) -> None:
    """Show or replace the guidelines that a queue's reviewers see."""
    name = standing.queue.name
    if file:
        change = QueueChange(guidelines=read_text(file).strip())
        change_queue(standing.store, name, change, reviewer_name(reviewer))
        say(f"Saved the guidelines of {name}.")
    else:
        say(standing.queue.plan.guidelines or f"The queue {name} has no guidelines.")


def reassign(
    standing: OpenQueue,
    reviewer: options.ReviewerName,
    giver: Annotated[str, Argument(metavar="FROM", help="Whose open items to move.")],
    takers: Annotated[list[str], Argument(metavar="TO…", help="Who takes them. They need not be in the queue yet.")],
    most: Annotated[int | None, Option("--items", metavar="N", min=1, help="Move only this many.")] = None,
) -> None:
    """Hand a reviewer's open items to others. What they have tagged stays."""
    store, name = standing.store, standing.queue.name
    change = hand_on(standing, giver.strip(), options.names_in(takers), most)
    change_queue(store, name, change, reviewer)
    now = _progress(QueueStanding(store, load_queue(store, name)))
    say(f"Took {plural(len(change.dealt), 'open item')} from {giver}. Now: {now}.")


def archive(
    standing: OpenQueue,
    reviewer: options.ReviewerName,
    undo: Annotated[bool, Option("--undo", help="Open the queue again.")] = False,
) -> None:
    """Close a queue and take it off the list. Its tags, runs and agreement are kept."""
    name = standing.queue.name
    change_queue(standing.store, name, QueueChange(archived=not undo), reviewer)
    say(f"The queue {name} is open again." if undo else f"Archived {name}; `tracelens review --all` still lists it.")


def agreement(
    name: Annotated[
        str | None, Argument(metavar="[QUEUE]", help="The queue to measure. By default, every flag in the store.")
    ] = None,
    store: options.StoreUrl = None,
    as_json: options.AsJson = False,
) -> None:
    """Measure how far the reviewers' own tags agree.

    It gives raw agreement, Cohen's kappa, Krippendorff's alpha and the confusion tables.
    """
    if name:
        standing = open_queue(store, name)
        labels, disputes, findings = standing.labels(), standing.disputes(), standing.findings
    else:
        flags = list(map(Reviewed.alone, outcomes(stored_history(store))))
        labels, disputes = [one.labels for one in flags], [one for one in flags if one.disputed]
        findings = [one for one in flags if one.item.flag.is_finding]
    found = measure_agreement(labels)
    settled, shared = sum(bool(one.settlement) for one in disputes), sum(len(one.tags) > 1 for one in findings)
    if as_json:
        counts = {"disputed": len(disputes), "settled": settled, "findings": len(findings), "shared_findings": shared}
        print_json({"queue": name, **asdict(found), **counts})
        return
    if not found.items:
        say("No item has been tagged by two reviewers yet.")
    else:
        say(*_agreement_lines(found), "", f"{plural(len(disputes), 'disagreement')}, {settled:,} settled.")
    if findings:
        say(f"A finding is an item once two reviewers have tagged it: {shared:,} of {len(findings):,} so far.")


def _agreement_lines(found: Agreement) -> list[str]:
    def coefficient(value: float | None) -> str:
        return "undefined: only one tag was used" if value is None else f"{value:z.3f}"

    rows = [("items tagged twice or more", f"{found.items:,}"), ("raw agreement", percent(found.raw or 0))]
    rows += [("Cohen's kappa", coefficient(found.kappa))] if len(found.pairs) == 1 else []
    lines = table([*rows, ("Krippendorff's alpha", coefficient(found.alpha))])
    for pair in found.pairs:
        figures = f": {plural(pair.items, 'item')}, raw {percent(pair.raw)}, kappa {coefficient(pair.kappa)}"
        lines += ["", "{} (rows) and {} (columns)".format(*pair.reviewers) + (figures if found.pairs[1:] else "")]
        lines += table([("", *LABELS), *((one, *row.values()) for one, row in pair.confusion.items())], (1, 2, 3), "  ")
    return lines
