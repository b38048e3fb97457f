"""tracelens review"""

from typing import Annotated, get_args

import typer
from msgspec.structs import asdict
from typer import Argument, Option

from tracelens.analysis.figures import percent
from tracelens.cli import options
from tracelens.cli.batches import names_in
from tracelens.cli.main import PLAIN
from tracelens.cli.output import print_json
from tracelens.cli.reviewing import Evaluations, note, parse_share, runs_subcommand, say
from tracelens.errors import TracelensError, suggest
from tracelens.render.tables import table
from tracelens.results.result import LAYERS, Kind
from tracelens.review.queues.agreement import Agreement, measure_agreement
from tracelens.review.queues.filling import Filled, Selection, create_queue, extend_queue
from tracelens.review.queues.model import Plan
from tracelens.review.queues.standing import all_queues, open_queue
from tracelens.review.triage import reviewer_name
from tracelens.runs.checker import CheckOptions
from tracelens.store.database import Store
from tracelens.store.location import existing_store
from tracelens.store.outcomes import outcomes, stored_history
from tracelens.store.tags import LABELS
from tracelens.suite.inputs import parse_pairs
from tracelens.text import plural

command = typer.Typer(**PLAIN)

Name = Annotated[str, Argument(metavar="QUEUE", help="The queue's name.")]
Checks = Annotated[list[str] | None, Option("--check", metavar="GLOB", help="Only these checks, patterns or steps.")]
Kinds = Annotated[list[str] | None, Option("--kind", metavar="KIND", help="Only checks of this kind.")]
Layers = Annotated[list[str] | None, Option("--layer", metavar="LAYER", help="Only checks in this layer.")]
Labels = Annotated[list[str] | None, Option("--label", metavar="K=V", help="Only runs with this label.")]
Cascades = Annotated[bool, Option("--cascades", help="Take cascades as well as roots.")]
Sample = Annotated[int | None, Option("--sample", metavar="N", min=1, help="Take this many, by a seeded draw.")]


def _selection(
    checks: Checks, kinds: Kinds, layers: Layers, labels: Labels, cascades: bool, sample: int | None
) -> Selection:
    for option, given, valid in (("--kind", kinds, get_args(Kind)), ("--layer", layers, LAYERS)):
        if unknown := [name for name in given or [] if name not in valid]:
            raise TracelensError(f"{option}: unknown '{unknown[0]}'{suggest(unknown[0], valid)}")
    return Selection(
        checks=checks or [],
        kinds=kinds or [],
        layers=layers or [],
        labels=parse_pairs(labels or [], "--label"),
        cascades=cascades,
        sample=sample,
    )


@command.callback(invoke_without_command=True)
def list_queues(context: typer.Context, store: options.StoreUrl = None, as_json: options.AsJson = False) -> None:
    """Annotation queues. With no subcommand, lists them with each reviewer's progress."""
    if runs_subcommand(context):
        return
    rows: list[tuple[object, ...]] = []
    for standing in all_queues(existing_store(store)):
        name = standing.queue.name
        progress, unsettled = standing.progress(), sum(not one.settlement for one in standing.disputes())
        if as_json:
            plan = standing.queue.plan
            line = {"queue": name, "items": len(standing.items), "overlap": plan.overlap, "seed": plan.seed}
            print_json(line | {"progress": progress, "unsettled": unsettled})
        done = ", ".join(f"{one.reviewer} {one.done:,}/{one.total:,}" for one in progress)
        rows.append((name, len(standing.items), unsettled, done or "nobody has started"))
    if not rows:
        note("No queues. Make one with `tracelens review create QUEUE PATH…`.")
    elif not as_json:
        say(*table([("queue", "items", "to settle", "progress"), *rows], numbers=(1, 2)))


@command.command("create")
@options.checking()
def create(
    name: Name,
    paths: options.Paths,
    asked: CheckOptions,
    reviewers: Annotated[
        list[str] | None,
        Option(
            "--reviewer", "-r", metavar="NAME", help="Once for each. With none, anyone may join and gets all items."
        ),
    ] = None,
    overlap: Annotated[
        str, Option(metavar="SHARE", help="The share of items that every reviewer gets, as 0.25 or 25%.")
    ] = "100%",
    sample: Sample = None,
    seed: Annotated[int, Option(metavar="N")] = 0,
    checks: Checks = None,
    kinds: Kinds = None,
    layers: Layers = None,
    labels: Labels = None,
    cascades: Cascades = False,
) -> None:
    """Make a queue from the flags of some runs. The runs that it draws are copied into the store."""
    plan = Plan(reviewers=tuple(names_in(reviewers)), overlap=parse_share(overlap, "--overlap"), seed=seed)
    selection = _selection(checks, kinds, layers, labels, cascades, sample)
    runs = Evaluations(paths, asked)
    _describe(create_queue(Store(asked.store), name, plan, runs, selection))
    runs.exit_if_troubled()


@command.command("add")
@options.checking()
def add(
    name: Name,
    paths: options.Paths,
    asked: CheckOptions,
    sample: Sample = None,
    checks: Checks = None,
    kinds: Kinds = None,
    layers: Layers = None,
    labels: Labels = None,
    cascades: Cascades = False,
) -> None:
    """Put more flags in a queue. None enters it twice."""
    selection = _selection(checks, kinds, layers, labels, cascades, sample)
    runs = Evaluations(paths, asked)
    standing = open_queue(existing_store(asked.store), name)
    _describe(extend_queue(standing.store, standing.queue, runs, selection))
    runs.exit_if_troubled()


def _describe(filled: Filled) -> None:
    queue = filled.queue
    size = f"{plural(len(queue.items), 'item')} from {plural(len(queue.run_keys), 'run')}"
    say(f"Added {filled.added:,} of {plural(filled.candidates, 'new item')}. The queue {queue.name} has {size}.")
    if len(names := queue.plan.reviewers) > 1:
        shared = sum(item.reviewers == names for item in queue.items)
        say(f"{', '.join(f'{name} has {len(queue.items_of(name)):,}' for name in names)}; {shared:,} go to everyone.")


@command.command("work")
def work(name: Name, reviewer: options.Reviewer = None, store: options.StoreUrl = None) -> None:
    """Work through your items in the app, from where you stopped. The others' tags are not shown."""
    from tracelens.tui.review.launch import work_queue

    work_queue(open_queue(existing_store(store), name), reviewer_name(reviewer))


@command.command("settle")
def settle(name: Name, reviewer: options.Reviewer = None, store: options.StoreUrl = None) -> None:
    """Go through the disagreements in the app. The reviewers' own tags are kept."""
    from tracelens.tui.review.launch import settle_queue

    standing, settler = open_queue(existing_store(store), name), reviewer_name(reviewer)
    if standing.disputes(settler):
        settle_queue(standing, settler)
    elif standing.disputes():
        say(f"The only disagreements are on items that {settler} has yet to tag; `tracelens review work` comes first.")
    else:
        say("There is no disagreement to settle.")


@command.command("items")
def items(
    name: Name, reviewer: options.Reviewer = None, store: options.StoreUrl = None, as_json: options.AsJson = False
) -> None:
    """List a queue's items, with whom each is for and your own tag."""
    me, rows = reviewer_name(reviewer), []
    for one in open_queue(existing_store(store), name).items:
        item, mine = one.item, one.labels.get(me)
        if as_json:
            line = {"run": item.flag.run, "run_key": item.flag.run_key, "checks": [flag.check for flag in item.flags]}
            print_json(line | {"message": item.flag.message, "reviewers": item.reviewers, "tag": mine})
        rows.append((item.title, item.flag.run, ", ".join(item.reviewers) or "anyone", mine or ""))
    if not as_json:
        say(*table([("flag", "run", "for", f"{me}'s tag"), *rows]))


@command.command("agreement")
def agreement(
    name: Annotated[str | None, Argument(metavar="[QUEUE]", help="By default, every flag in the store.")] = None,
    store: options.StoreUrl = None,
    as_json: options.AsJson = False,
) -> None:
    """Measure how far the reviewers' own tags agree.

    It gives raw agreement, Cohen's kappa, Krippendorff's alpha and the confusion tables.
    """
    if name:
        standing = open_queue(existing_store(store), name)
        found, settled = measure_agreement(standing.labels()), [bool(one.settlement) for one in standing.disputes()]
    else:
        flags = outcomes(stored_history(store))
        labels = [{tag.reviewer: tag.label for tag in one.tags if tag.label} for one in flags]
        found = measure_agreement(labels)
        settled = [bool(one.label) for one, given in zip(flags, labels, strict=True) if len(set(given.values())) > 1]
    if as_json:
        print_json({"queue": name, **asdict(found), "disputed": len(settled), "settled": sum(settled)})
    elif not found.items:
        say("No item has been tagged by two reviewers yet.")
    else:
        say(*_agreement_lines(found), "", f"{plural(len(settled), 'disagreement')}, {sum(settled):,} settled.")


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
