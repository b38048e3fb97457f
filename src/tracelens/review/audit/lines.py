"""An audit's report and a replay's comparison, as lines of text."""

from tracelens.analysis.figures import percent, percent_range
from tracelens.render.tables import table
from tracelens.review.audit.estimates import Estimate
from tracelens.review.audit.report import AuditReport, Replay, Score
from tracelens.store.verdicts import JudgeId
from tracelens.text import one_line, plural


def _figures(found: Estimate) -> tuple[str, str, str]:
    if found.rate is None:
        return "0/0", "–", "–"
    return f"{found.count:,}/{found.of:,}", percent(found.rate), percent_range(found.low, found.high)


def progress(found: AuditReport) -> str:
    return ", ".join(f"{name} {done:,}/{found.sampled:,}" for name, done in found.auditors.items())


def _judge(score: Score) -> JudgeId:
    return JudgeId(score.model, score.prompt)


def report_lines(found: AuditReport) -> list[str]:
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
        lines.append(f"Decided by {progress(found)}. They differ on {plural(found.disputed, 'case')}.")
    if found.revised:
        lines.append(f"{plural(found.revised, 'decision')} changed later. These figures use the first, blind ones.")
    return lines


def replay_lines(found: Replay) -> list[str]:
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
