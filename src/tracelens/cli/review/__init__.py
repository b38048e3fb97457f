"""tracelens review"""

import typer

from tracelens.cli.main import PLAIN
from tracelens.cli.review import creating, leading, working

command = typer.Typer(**PLAIN)
command.callback(invoke_without_command=True)(leading.list_queues)
command.command("create")(creating.create)
command.command("add")(creating.add)
command.command("work")(working.work)
command.command("items")(working.items)
command.command("settle")(working.settle)
command.command("overview")(leading.overview)
command.command("agreement")(leading.agreement)
command.command("guidelines")(leading.guidelines)
command.command("reassign")(leading.reassign)
command.command("archive")(leading.archive)
