"""Opening the review screens. What can be refused is refused before Textual is imported."""

from tracelens.errors import TracelensError
from tracelens.review.queues.standing import QueueStanding
from tracelens.store.audits import Audit
from tracelens.store.database import Store
from tracelens.tui.launch import has_terminal, run_app


def _need_terminal(instead: str) -> None:
    if not has_terminal():
        raise TracelensError(f"this opens the app, which needs a terminal; `tracelens {instead}` works without one")


def work_queue(standing: QueueStanding, reviewer: str) -> None:
    standing.queue.refuse_if_archived()
    if not (items := standing.queue.items_of(reviewer)):
        raise TracelensError(f"queue '{standing.queue.name}' has no item for {reviewer}")
    _need_terminal("tags set")
    from tracelens.tui.frame.shell import Shell
    from tracelens.tui.review.queue import QueuePage

    run_app(Shell(QueuePage(standing.queue, items, standing.tagging(reviewer))))


def settle_queue(standing: QueueStanding, reviewer: str) -> None:
    _need_terminal("tags set --settle")
    from tracelens.tui.frame.shell import Shell
    from tracelens.tui.review.settle import SettlePage

    run_app(Shell(SettlePage(standing.queue, standing.disputes(reviewer), standing.settling(reviewer))))


def work_audit(store: Store, audit: Audit, reviewer: str) -> None:
    _need_terminal("audit decide")
    from tracelens.tui.frame.shell import Shell
    from tracelens.tui.review.audit import AuditPage

    run_app(Shell(AuditPage(store, audit, reviewer)))


def show_overview(standing: QueueStanding, viewer: str) -> None:
    from tracelens.tui.frame.shell import Shell
    from tracelens.tui.review.overview import OverviewPage

    run_app(Shell(OverviewPage(standing, viewer)))
