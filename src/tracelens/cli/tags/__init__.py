"""tracelens tags. Each subcommand imports the database library only once it has a store to open."""

from tracelens.cli.declaring import with_subcommands
from tracelens.cli.tags import listing, marking, score, waive

command = with_subcommands(
    listing.list_tags,
    {
        "set": marking.set_tag,
        "note": marking.note_finding,
        "export": listing.export_tags,
        "import": listing.import_tags,
        "gaps": listing.list_gaps,
        "score": score.score_suite,
        "waive": waive.waive,
    },
)
