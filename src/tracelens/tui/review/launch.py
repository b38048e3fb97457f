"""Opening the review screens."""

from tracelens.errors import TracelensError
from tracelens.review.queues.standing import QueueStanding
from tracelens.store.audits import Audit
from tracelens.store.database import Store
from tracelens.tui.frame.shell import Shell
from tracelens.tui.launch import needs_terminal, run_app
from tracelens.tui.review.audit import AuditPage
from tracelens.tui.review.overview import OverviewPage
from tracelens.tui.review.queue import QueuePage
from tracelens.tui.review.settle import SettlePage


def work_queue(standing: QueueStanding, reviewer: str) -> None:
    standing.queue.refuse_if_archived()
    if not (items := standing.queue.items_of(reviewer)):
        raise TracelensError(f"queue '{standing.queue.name}' has no item for {reviewer}")
    needs_terminal("tags set")
    run_app(Shell(QueuePage(standing.queue, items, standing.tagging(reviewer))))


def settle_queue(standing: QueueStanding, reviewer: str) -> None:
    needs_terminal("tags set --settle")
    run_app(Shell(SettlePage(standing.queue, standing.disputes(reviewer), standing.settling(reviewer))))


def work_audit(store: Store, audit: Audit, reviewer: str) -> None:
    needs_terminal("audit decide")
    run_app(Shell(AuditPage(store, audit, reviewer)))


def show_overview(standing: QueueStanding, viewer: str) -> None:
    run_app(Shell(OverviewPage(standing, viewer)))
