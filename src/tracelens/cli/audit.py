"""tracelens audit"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from tracelens.analysis.figures import percent, percent_range
from tracelens.cli import options
from tracelens.cli.batches import CheckedRuns
from tracelens.cli.main import PLAIN
from tracelens.cli.output import note, print_json, say
from tracelens.errors import TracelensError, suggest
from tracelens.judge.asking import StoredJudge
from tracelens.judge.settings import judge_settings
from tracelens.render.tables import table
from tracelens.results.judging import Verdict
from tracelens.review.audit.estimates import Estimate
from tracelens.review.audit.report import AuditReport, Replay, Score, audit_report, replay
from tracelens.review.audit.sample import create_audit
from tracelens.review.triage import reviewer_name
from tracelens.runs.checker import CheckOptions
from tracelens.store.audits import Audit, all_audits, load_audit
from tracelens.store.database import Store
from tracelens.store.reading import existing_store
from tracelens.store.verdicts import Decision, JudgeId, decide, decisions
from tracelens.text import one_line, plural, show

command = typer.Typer(**PLAIN)

Name = Annotated[str, Argument(metavar="AUDIT", help="The audit's name.")]
_FINEST_MARGIN = 0.0001


def _open(store_url: str | None, name: str) -> tuple[Store, Audit]:
    store = existing_store(store_url)
    audit = load_audit(store, name)
    assert store is not None
    return store, audit


def _decided(store: Store, audit: Audit) -> dict[str, list[Decision]]:
    return decisions(store, [case.id for case in audit.cases])


@command.callback(invoke_without_command=True)
def list_audits(context: typer.Context, store: options.StoreUrl = None, as_json: options.AsJson = False) -> None:
    """Measure how often the judge agrees with you. With no subcommand, this lists the audits."""
    if options.runs_subcommand(context):
        return
    opened = existing_store(store)
    found = [(audit, audit_report(audit, _decided(opened, audit))) for audit in all_audits(opened)] if opened else []
    if not found:
        note("No audits. Make one with `tracelens audit create AUDIT PATH… --judge MODEL`.")
    elif as_json:
        for audit, done in found:
            counts = {"sampled": done.sampled, "audited": done.audited, "auditors": done.auditors}
            print_json({"audit": audit.name, **audit.judge._asdict(), **counts})
    else:
        rows = [
            (audit.name, audit.judge, f"{done.audited:,}/{done.sampled:,}", _progress(done)) for audit, done in found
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
        say(*_report_lines(found))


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
        say(*_replay_lines(found))
    raise typer.Exit(3 if found.no_verdict else 0)


def _figures(found: Estimate) -> tuple[str, str, str]:
    if found.rate is None:
        return "0/0", "–", "–"
    return f"{found.count:,}/{found.of:,}", percent(found.rate), percent_range(found.low, found.high)


def _progress(found: AuditReport) -> str:
    return ", ".join(f"{name} {done:,}/{found.sampled:,}" for name, done in found.auditors.items())


def _judge(score: Score) -> JudgeId:
    return JudgeId(score.model, score.prompt)


def _report_lines(found: AuditReport) -> list[str]:
    score, more = found.judge, found.more_cases
    strata = [(one.check, one.verdict, one.size, *_figures(one.agreement)) for one in found.strata]
    totals = [
        ("agreement where it decided", *_figures(score.agreement)),
        ("false rescues", *_figures(score.false_rescues)),
    ]
    lines = [
        f"Audit {found.name} of {_judge(score)}",
        f"{found.audited:,} of {plural(found.sampled, 'sampled case')} audited, out of {found.population:,} in all.",
        "",
        *table([("check", "judge said", "cases", "agreed", "rate", "95% interval"), *strata], (2, 3, 4, 5)),
        "",
        f"Coverage: the judge decided {score.coverage.count:,} of {plural(score.coverage.of, 'case')} "
        f"({percent(score.coverage.rate or 0)}), and was unsure of the rest.",
        "",
        *table([("weighted by stratum size", "sample", "rate", "95% interval"), *totals], (1, 2, 3)),
        "",
        f"For ±{100 * more.margin:g} points: {plural(more.agreement, 'more case')} for agreement, and "
        f"{plural(more.false_rescues, 'more rescued case')} for false rescues.",
    ]
    if found.audited == found.population:
        lines.append("Every case has been audited, so the rates are exact here; the intervals are for cases to come.")
    elif found.audited + more.agreement > found.population:
        lines.append(f"Only {found.population - found.audited:,} are left; auditing them all gives the exact rate.")
    if found.unaudited_strata:
        lines.append(
            f"Strata with no audited case: {found.unaudited_strata:,}. The intervals allow for any result there."
        )
    if score.unconfirmed_rescues:
        lines.append(f"The reviewer was unsure of {plural(score.unconfirmed_rescues, 'rescue')}, not counted as false.")
    if len(found.auditors) > 1:
        lines.append(f"Decided by {_progress(found)}. They differ on {plural(found.disputed, 'case')}.")
    if found.revised:
        lines.append(f"{plural(found.revised, 'decision')} changed later. These figures use the first, blind ones.")
    return lines


def _replay_lines(found: Replay) -> list[str]:
    rows = [
        (_judge(score), percent(score.coverage.rate or 0), *_figures(score.agreement), *_figures(score.false_rescues))
        for score in (found.original, found.replayed)
    ]
    header = ("judge", "coverage", "agreed", "rate", "95% interval", "false rescues", "rate", "95% interval")
    lines = [
        *table([header, *rows], range(1, 8)),
        "",
        f"Where both decided, only the first judge agreed with the reviewer on "
        f"{plural(found.only_original_right, 'case')}, and only the second on "
        f"{found.only_replayed_right:,} (exact McNemar p = {found.p_value:.3g}).",
    ]
    if found.no_verdict:
        lines.append(f"The second gave no verdict on {plural(found.no_verdict, 'case')}, which lower its coverage.")
    if found.changed:
        changed = [(one.case, one.reviewer, one.judge or "none", one_line(one.reason, 80)) for one in found.changed]
        lines += ["", *table([("changed case", "reviewer", "second judge", "reason"), *changed])]
    return lines
