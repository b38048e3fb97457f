"""tracelens tags. Each subcommand imports the database library only once it has a store to open."""

import typer

from tracelens.cli.main import PLAIN
from tracelens.cli.tags import listing, marking, score, waive

command = typer.Typer(**PLAIN)
command.callback(invoke_without_command=True)(listing.list_tags)
command.command("set")(marking.set_tag)
command.command("note")(marking.note_finding)
command.command("export")(listing.export_tags)
command.command("import")(listing.import_tags)
command.command("gaps")(listing.list_gaps)
command.command("score")(score.score_suite)
command.command("waive")(waive.waive)
