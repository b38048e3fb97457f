"""tracelens review"""

from tracelens.cli.declaring import with_subcommands
from tracelens.cli.review import creating, leading, working

command = with_subcommands(
    leading.list_queues,
    {
        "create": creating.create,
        "add": creating.add,
        "work": working.work,
        "items": working.items,
        "settle": working.settle,
        "overview": leading.overview,
        "agreement": leading.agreement,
        "guidelines": leading.guidelines,
        "reassign": leading.reassign,
        "archive": leading.archive,
    },
)
