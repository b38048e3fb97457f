"""tracelens review work, settle and items"""

from tracelens.cli import options
from tracelens.cli.output import print_json, say
from tracelens.render.tables import table
from tracelens.review.queues.standing import open_queue
from tracelens.review.triage import reviewer_name


def work(name: options.QueueName, reviewer: options.Reviewer = None, store: options.StoreUrl = None) -> None:
    """Work through your items in the app, from where you stopped. The others' tags are not shown."""
    from tracelens.tui.review.launch import work_queue

    work_queue(open_queue(store, name), reviewer_name(reviewer))


def settle(name: options.QueueName, reviewer: options.Reviewer = None, store: options.StoreUrl = None) -> None:
    """Give the final tag to each disputed item, in the app. The reviewers' own tags are kept."""
    standing, settler = open_queue(store, name), reviewer_name(reviewer)
    if standing.disputes(settler):
        from tracelens.tui.review.launch import settle_queue

        settle_queue(standing, settler)
    elif standing.disputes():
        say(f"The only disagreements are on items that {settler} has yet to tag; `tracelens review work` comes first.")
    else:
        say("There is no disagreement to settle.")


def items(
    name: options.QueueName,
    reviewer: options.Reviewer = None,
    store: options.StoreUrl = None,
    as_json: options.AsJson = False,
) -> None:
    """List a queue's items. Each is shown with its reviewers and your own tag."""
    me, rows = reviewer_name(reviewer), []
    for one in open_queue(store, name).items:
        item, mine = one.item, one.labels.get(me)
        if as_json:
            line = {"run": item.flag.run, "run_key": item.flag.run_key, "checks": [flag.check for flag in item.flags]}
            print_json(line | {"message": item.flag.message, "reviewers": item.reviewers, "tag": mine})
        rows.append((item.title, item.flag.run, ", ".join(item.reviewers) or "anyone", mine or ""))
    if not as_json:
        say(*table([("flag", "run", "for", f"{me}'s tag"), *rows]))
