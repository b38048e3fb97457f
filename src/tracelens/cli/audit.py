"""tracelens audit"""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tracelens.cli import options
from tracelens.cli.batches import CheckedRuns
from tracelens.cli.declaring import MadeBy, with_subcommands
from tracelens.cli.output import note, print_answer, print_json, say
from tracelens.errors import TracelensError, suggest
from tracelens.judge.asking import StoredJudge
from tracelens.judge.settings import judge_settings
from tracelens.render.tables import table
from tracelens.results.judging import Verdict
from tracelens.review.audit.lines import progress, replay_lines, report_lines
from tracelens.review.audit.report import audit_report, replay
from tracelens.review.audit.sample import create_audit
from tracelens.runs.checker import CheckOptions
from tracelens.store.audits import Audit, all_audits, load_audit
from tracelens.store.database import Store
from tracelens.store.verdicts import Decision, JudgeId, decide, decisions
from tracelens.text import one_line, plural, show
from tracelens.tui.launch import needs_terminal, open_page

Name = Annotated[str, Argument(metavar="AUDIT", help="The audit's name.")]
_FINEST_MARGIN = 0.0001


class _Opened:
    """The audit that a command names, in its store."""

    def __init__(self, name: Name, store: options.StoreUrl = None) -> None:
        self.store = Store(store, create=False)
        self.audit = load_audit(self.store, name)

    @cached_property
    def decided(self) -> dict[str, list[Decision]]:
        return _decided(self.store, self.audit)


OpenAudit = Annotated[_Opened, MadeBy(_Opened)]


def _decided(store: Store, audit: Audit) -> dict[str, list[Decision]]:
    return decisions(store, [case.id for case in audit.cases])


def list_audits(store: options.StoreUrl = None, as_json: options.AsJson = False) -> None:
    """Measure how often the judge agrees with you. With no subcommand, this lists the audits."""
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


def create(
    name: Name,
    asked: Annotated[CheckOptions, options.checking("suite", "inputs", "truth", "judge_calls", "store")],
    paths: Annotated[
        list[Path] | None, Argument(metavar="[PATH…]", help="Judge these runs, and audit their cases only.")
    ] = None,
    judge: Annotated[str | None, Option(metavar="MODEL", help="The judge to audit, if there is more than one.")] = None,
    size: Annotated[int, Option(metavar="N", min=1, help="How many cases to draw.")] = 60,
    seed: options.SampleSeed = 0,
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
    strata = plural(len(audit.strata), "stratum", "strata")
    say(f"Drew {len(audit.cases):,} of the {population} judged by {audit.judge}, from {strata}.")
    if runs:
        runs.exit_if_any_unchecked()


def work(opened: OpenAudit, reviewer: options.ReviewerName) -> None:
    """Decide each case in the app. The judge's answer is shown only afterwards."""
    needs_terminal("audit decide")
    from tracelens.tui.review.audit import AuditPage

    open_page(AuditPage(opened.store, opened.audit, reviewer))


def cases(opened: OpenAudit, me: options.ReviewerName, as_json: options.AsJson = False) -> None:
    """List the sampled cases with your own decisions. The judge's answers and other auditors' are not shown."""
    mine = {case: one.verdict for case, made in opened.decided.items() for one in made if one.reviewer == me}
    rows = []
    for case in opened.audit.cases:
        asked, decision = case.question, mine.get(case.id)
        if as_json:
            line = {"case": case.id, "check": case.check, "criterion": asked.criterion, "expected": asked.expected}
            print_json(line | {"actual": asked.actual, "decision": decision})
        rows.append((case.id, decision or "", one_line(asked.criterion, 50), show(asked.actual)))
    if not as_json:
        say(*table([("case", "decision", "criterion", "argument"), *rows]))


def decide_case(
    opened: OpenAudit,
    reviewer: options.ReviewerName,
    case: Annotated[str, Argument(metavar="CASE", help="The case's id, as `audit cases` lists it.")],
    verdict: Annotated[Verdict, Argument(metavar="VERDICT", help="Your answer to the judge's question.")],
    comment: Annotated[str, Option("--comment", "-m", metavar="TEXT", help="Your reason.")] = "",
) -> None:
    """Decide one case without the app."""
    audit, by_id = opened.audit, {one.id: one for one in opened.audit.cases}
    if case not in by_id:
        raise TracelensError(f"audit '{audit.name}' has no case '{case}'{suggest(case, by_id)}")
    decide(opened.store, case, verdict, reviewer, comment)
    say(f"Saved. The answer of {audit.judge} was {by_id[case].verdict}: {by_id[case].reason}")


def report(
    opened: OpenAudit,
    margin: Annotated[
        str, Option(metavar="SHARE", help="Say how many more cases would give this margin of error, as 0.05 or 5%.")
    ] = "5%",
    as_json: options.AsJson = False,
) -> None:
    """Show how far the judge can be trusted.

    It gives the share of cases that the judge decides, how often you agreed, and how often it passed a wrong value.
    """
    if (wanted := options.parse_share(margin, "--margin")) < _FINEST_MARGIN:
        raise TracelensError(f"--margin must be at least {_FINEST_MARGIN}")
    found = audit_report(opened.audit, opened.decided, wanted)
    print_answer(found, report_lines(found), as_json=as_json)


def replay_cases(
    opened: OpenAudit,
    judge: Annotated[str, Option(metavar="MODEL", help="The judge to put the audited cases to.")],
    prompt: Annotated[
        Path | None, Option(metavar="FILE", help="A file of instructions for the judge, in place of its own.")
    ] = None,
    judge_calls: options.JudgeCalls = None,
    as_json: options.AsJson = False,
) -> int:
    """Put the audited cases to another model or prompt. The two judges are then compared.

    Exit status 3 means that the other judge left some case without a verdict.
    """
    if not opened.decided:
        name = opened.audit.name
        raise TracelensError(f"audit '{name}' has no decided case to replay; run `tracelens audit work` first")
    other = StoredJudge(opened.store, judge_settings(judge, judge_calls, prompt))
    found = replay(opened.audit, opened.decided, other)
    note(other.usage())
    print_answer(found, replay_lines(found), as_json=as_json)
    return 3 if found.no_verdict else 0


command = with_subcommands(
    list_audits,
    {"create": create, "work": work, "cases": cases, "decide": decide_case, "report": report, "replay": replay_cases},
)
