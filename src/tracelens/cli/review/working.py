"""tracelens review work, settle and items"""

from typing import Annotated

from tracelens.cli import options
from tracelens.cli.declaring import MadeBy
from tracelens.cli.output import print_json, say
from tracelens.errors import TracelensError
from tracelens.render.tables import table
from tracelens.review.queues.standing import QueueStanding, open_queue
from tracelens.tui.launch import needs_terminal, open_page


def _open(name: options.QueueName, store: options.StoreUrl = None) -> QueueStanding:
    return open_queue(store, name)


OpenQueue = Annotated[QueueStanding, MadeBy(_open)]


def work(standing: OpenQueue, reviewer: options.ReviewerName) -> None:
    """Work through your items in the app, from where you stopped. The others' tags are not shown."""
    standing.queue.refuse_if_archived()
    if not (theirs := standing.queue.items_of(reviewer)):
        raise TracelensError(f"queue '{standing.queue.name}' has no item for {reviewer}")
    needs_terminal("tags set")
    from tracelens.tui.review.queue import QueuePage

    open_page(QueuePage(standing.queue, theirs, standing.tagging(reviewer)))


def settle(standing: OpenQueue, settler: options.ReviewerName) -> None:
    """Give the final tag to each disputed item, in the app. The reviewers' own tags are kept."""
    if disputes := standing.disputes(settler):
        needs_terminal("tags set --settle")
        from tracelens.tui.review.settle import SettlePage

        open_page(SettlePage(standing.queue, disputes, standing.settling(settler)))
    elif standing.disputes():
        say(f"The only disagreements are on items that {settler} has yet to tag; `tracelens review work` comes first.")
    else:
        say("There is no disagreement to settle.")


def items(standing: OpenQueue, me: options.ReviewerName, as_json: options.AsJson = False) -> None:
    """List a queue's items. Each is shown with its reviewers and your own tag."""
    rows = []
    for one in standing.items:
        item, mine = one.item, one.labels.get(me)
        if as_json:
            line = {"run": item.flag.run, "run_key": item.flag.run_key, "checks": [flag.check for flag in item.flags]}
            print_json(line | {"message": item.flag.message, "reviewers": item.reviewers, "tag": mine})
        rows.append((item.title, item.flag.run, ", ".join(item.reviewers) or "anyone", mine or ""))
    if not as_json:
        say(*table([("flag", "run", "for", f"{me}'s tag"), *rows]))
