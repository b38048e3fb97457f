"""tracelens audit"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tracelens.cli import options
from tracelens.cli.batches import CheckedRuns
from tracelens.cli.main import PLAIN
from tracelens.cli.output import note, print_json, say
from tracelens.errors import TracelensError, suggest
from tracelens.judge.asking import StoredJudge
from tracelens.judge.settings import judge_settings
from tracelens.render.tables import table
from tracelens.results.judging import Verdict
from tracelens.review.audit.lines import progress, replay_lines, report_lines
from tracelens.review.audit.report import audit_report, replay
from tracelens.review.audit.sample import create_audit
from tracelens.review.triage import reviewer_name
from tracelens.runs.checker import CheckOptions
from tracelens.store.audits import Audit, all_audits, load_audit
from tracelens.store.database import Store
from tracelens.store.verdicts import Decision, JudgeId, decide, decisions
from tracelens.text import one_line, plural, show

command = typer.Typer(**PLAIN)

Name = Annotated[str, Argument(metavar="AUDIT", help="The audit's name.")]
_FINEST_MARGIN = 0.0001


def _open(store_url: str | None, name: str) -> tuple[Store, Audit]:
    store = Store(store_url, create=False)
    return store, load_audit(store, name)


def _decided(store: Store, audit: Audit) -> dict[str, list[Decision]]:
    return decisions(store, [case.id for case in audit.cases])


@command.callback(invoke_without_command=True)
def list_audits(context: typer.Context, store: options.StoreUrl = None, as_json: options.AsJson = False) -> None:
    """Measure how often the judge agrees with you. With no subcommand, this lists the audits."""
    if options.runs_subcommand(context):
        return
    opened = Store(store, create=False)
    found = [(audit, audit_report(audit, _decided(opened, audit))) for audit in all_audits(opened)]
    if not found:
        note("No audits. Make one with `tracelens audit create AUDIT PATH… --judge MODEL`.")
    elif as_json:
        for audit, done in found:
            counts = {"sampled": done.sampled, "audited": done.audited, "auditors": done.auditors}
            print_json({"audit": audit.name, **audit.judge._asdict(), **counts})
    else:
        rows = [
            (audit.name, audit.judge, f"{done.audited:,}/{done.sampled:,}", progress(done)) for audit, done in found
        ]
        say(*table([("audit", "judge", "audited", "by"), *rows], numbers=(2,)))


@command.command("create")
@options.checking("suite", "inputs", "truth", "judge_calls", "store")
def create(
    name: Name,
    asked: CheckOptions,
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH…]", help="Judge these runs, and audit their cases only.")
    ] = None,
    judge: Annotated[str | None, Option(metavar="MODEL", help="The judge to audit, if there is more than one.")] = None,
    size: Annotated[int, Option(metavar="N", min=1, help="How many cases to draw.")] = 60,
    seed: Annotated[int, Option(metavar="N", help="The same seed draws the same sample.")] = 0,
) -> None:
    """Draw a sample of the judge's verdicts. It has some from every check, and some of every answer."""
    if paths and not judge:
        raise TracelensError("say which judge is to check these runs: --judge MODEL, or --judge stand-in")
    settings = judge_settings(judge) if judge else None
    runs = CheckedRuns(paths, replace(asked, judge=judge)) if paths else None
    run_keys = {run.trace.key for run in runs} if runs else None
    audited = JudgeId(settings.model, settings.prompt_version) if settings else None
    audit = create_audit(Store(asked.store), name, audited, size, seed, run_keys)
    population = plural(sum(stratum.size for stratum in audit.strata), "case")
    strata = f"{len(audit.strata):,} {'stratum' if len(audit.strata) == 1 else 'strata'}"
    say(f"Drew {len(audit.cases):,} of the {population} judged by {audit.judge}, from {strata}.")
    if runs:
        runs.exit_if_any_unchecked()


@command.command("work")
def work(name: Name, reviewer: options.Reviewer = None, store: options.StoreUrl = None) -> None:
    """Decide each case in the app. The judge's answer is shown only afterwards."""
    from tracelens.tui.review.launch import work_audit

    work_audit(*_open(store, name), reviewer_name(reviewer))


@command.command("cases")
def cases(
    name: Name, reviewer: options.Reviewer = None, store: options.StoreUrl = None, as_json: options.AsJson = False
) -> None:
    """List the sampled cases with your own decisions. The judge's answers and other auditors' are not shown."""
    opened, audit = _open(store, name)
    me, rows = reviewer_name(reviewer), []
    mine = {case: one.verdict for case, made in _decided(opened, audit).items() for one in made if one.reviewer == me}
    for case in audit.cases:
        asked, decision = case.question, mine.get(case.id)
        if as_json:
            line = {"case": case.id, "check": case.check, "criterion": asked.criterion, "expected": asked.expected}
            print_json(line | {"actual": asked.actual, "decision": decision})
        rows.append((case.id, decision or "", one_line(asked.criterion, 50), show(asked.actual)))
    if not as_json:
        say(*table([("case", "decision", "criterion", "argument"), *rows]))


@command.command("decide")
def decide_case(
    name: Name,
    case: Annotated[str, Argument(metavar="CASE", help="The case's id, as `audit cases` lists it.")],
    verdict: Annotated[Verdict, Argument(metavar="VERDICT", help="Your answer to the judge's question.")],
    comment: Annotated[str, Option("--comment", "-m", metavar="TEXT", help="Your reason.")] = "",
    reviewer: options.Reviewer = None,
    store: options.StoreUrl = None,
) -> None:
    """Decide one case without the app."""
    opened, audit = _open(store, name)
    by_id = {one.id: one for one in audit.cases}
    if case not in by_id:
        raise TracelensError(f"audit '{name}' has no case '{case}'{suggest(case, by_id)}")
    decide(opened, case, verdict, reviewer_name(reviewer), comment)
    say(f"Saved. The answer of {audit.judge} was {by_id[case].verdict}: {by_id[case].reason}")


@command.command("report")
def report(
    name: Name,
    margin: Annotated[
        str, Option(metavar="SHARE", help="Say how many more cases would give this margin of error, as 0.05 or 5%.")
    ] = "5%",
    store: options.StoreUrl = None,
    as_json: options.AsJson = False,
) -> None:
    """Show how far the judge can be trusted.

    It gives the share of cases that the judge decides, how often you agreed, and how often it passed a wrong value.
    """
    if (wanted := options.parse_share(margin, "--margin")) < _FINEST_MARGIN:
        raise TracelensError(f"--margin must be at least {_FINEST_MARGIN}")
    opened, audit = _open(store, name)
    found = audit_report(audit, _decided(opened, audit), wanted)
    if as_json:
        print_json(found)
    else:
        say(*report_lines(found))


@command.command("replay")
def replay_cases(
    name: Name,
    judge: Annotated[str, Option(metavar="MODEL", help="The judge to put the audited cases to.")],
    prompt: Annotated[
        Path | None, Option(metavar="FILE", help="A file of instructions for the judge, in place of its own.")
    ] = None,
    judge_calls: options.JudgeCalls = None,
    store: options.StoreUrl = None,
    as_json: options.AsJson = False,
) -> None:
    """Put the audited cases to another model or prompt. The two judges are then compared.

    Exit status 3 means that the other judge left some case without a verdict.
    """
    opened, audit = _open(store, name)
    if not (decided := _decided(opened, audit)):
        raise TracelensError(f"audit '{name}' has no decided case to replay; run `tracelens audit work` first")
    other = StoredJudge(opened, judge_settings(judge, judge_calls, prompt))
    found = replay(audit, decided, other)
    note(other.usage())
    if as_json:
        print_json(found)
    else:
        say(*replay_lines(found))
    raise typer.Exit(3 if found.no_verdict else 0)
