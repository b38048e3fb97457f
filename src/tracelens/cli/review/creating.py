"""tracelens review create, and tracelens review add"""

from pathlib import Path
from typing import Annotated, get_args

from typer import Option

from tracelens.cli import options
from tracelens.cli.batches import CheckedRuns
from tracelens.cli.declaring import MadeBy
from tracelens.cli.output import say
from tracelens.errors import TracelensError, suggest
from tracelens.files import read_text
from tracelens.results.check import LAYERS, Kind
from tracelens.review.queues.filling import Selection, fill_queue, new_queue
from tracelens.store.database import Store
from tracelens.store.queues import Plan, Queue, load_queue
from tracelens.suite.inputs import parse_pairs
from tracelens.text import plural


def _selection(
    sample: Annotated[int | None, Option(metavar="N", min=1, help="Take a random sample of this many.")] = None,
    checks: Annotated[
        list[str] | None, Option("--check", metavar="GLOB", help="Only these checks, patterns or steps.")
    ] = None,
    kinds: Annotated[list[str] | None, Option("--kind", metavar="KIND", help="Only checks of this kind.")] = None,
    layers: Annotated[list[str] | None, Option("--layer", metavar="LAYER", help="Only checks in this layer.")] = None,
    labels: Annotated[list[str] | None, Option("--label", metavar="K=V", help="Only runs with this label.")] = None,
    cascades: Annotated[bool, Option("--cascades", help="Also take the failures that follow from a root.")] = False,
    warnings: Annotated[bool, Option("--warnings", help="Take warnings as well as roots.")] = False,
    passing: Annotated[bool, Option("--passing", help="Take the runs that passed, in place of flags.")] = False,
    findings: Annotated[bool, Option("--findings", help="Take reviewers' findings, in place of flags.")] = False,
) -> Selection:
    for option, given, valid in (("--kind", kinds, get_args(Kind)), ("--layer", layers, LAYERS)):
        if unknown := [name for name in given or [] if name not in valid]:
            raise TracelensError(f"{option}: unknown '{unknown[0]}'{suggest(unknown[0], valid)}")
    if (passing or findings) and (checks or kinds or layers or cascades or warnings):
        raise TracelensError("--passing and --findings take no check's flags; add those with `tracelens review add`")
    pairs = parse_pairs(labels or [], "--label")
    return Selection(checks or [], kinds or [], layers or [], pairs, cascades, warnings, passing, findings, sample)


Selecting = Annotated[Selection, MadeBy(_selection)]


def create(
    name: options.QueueName,
    paths: options.Paths,
    asked: options.Checking,
    selection: Selecting,
    reviewers: Annotated[
        list[str] | None,
        Option(
            "--reviewer",
            "-r",
            metavar="NAME",
            help="A reviewer; repeat it for each. With none, anyone may join and gets all items.",
        ),
    ] = None,
    overlap: Annotated[
        str, Option(metavar="SHARE", help="The share of items that every reviewer gets, as 0.25 or 25%.")
    ] = "100%",
    guidelines: Annotated[
        Path | None, Option(metavar="FILE", help="A text file that each reviewer sees before starting.")
    ] = None,
    seed: options.SampleSeed = 0,
) -> None:
    """Make a queue of failed checks for reviewers to tag. The runs that they come from are copied into the store."""
    plan = Plan(
        reviewers=tuple(options.names_in(reviewers)),
        overlap=options.parse_share(overlap, "--overlap"),
        seed=seed,
        guidelines=read_text(guidelines).strip() if guidelines else "",
    )
    runs, store = CheckedRuns(paths, asked), Store(asked.store)
    _fill(store, new_queue(store, name, plan), runs, selection)


def add(name: options.QueueName, paths: options.Paths, asked: options.Checking, selection: Selecting) -> None:
    """Put more flags in a queue. None enters it twice."""
    runs, store = CheckedRuns(paths, asked), Store(asked.store, create=False)
    _fill(store, load_queue(store, name), runs, selection)


def _fill(store: Store, queue: Queue, runs: CheckedRuns, selection: Selection) -> None:
    added, candidates = fill_queue(store, queue, runs, selection)
    queue = load_queue(store, queue.name)
    size = f"{plural(len(queue.items), 'item')} from {plural(len(queue.run_keys), 'run')}"
    say(f"Added {added:,} of {plural(candidates, 'new item')}. The queue {queue.name} has {size}.")
    if len(names := queue.plan.reviewers) > 1:
        shared = sum(set(item.reviewers) >= set(names) for item in queue.items)
        say(f"{', '.join(f'{name} has {len(queue.items_of(name)):,}' for name in names)}; {shared:,} go to everyone.")
    runs.exit_if_any_unchecked()
