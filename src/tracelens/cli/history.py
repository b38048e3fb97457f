"""tracelens history"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from tracelens.analysis.history import make_history
from tracelens.cli.declaring import MadeBy
from tracelens.cli.documents import Outputs
from tracelens.cli.output import complain
from tracelens.render.history import history_document

Folders = Annotated[
    list[Path] | None,
    Argument(metavar="DIR…", help="Folders that `run` wrote, or folders of them. By default, ./studies."),
]


def command(outputs: Annotated[Outputs, MadeBy(Outputs)], folders: Folders = None) -> int:
    """Show studies over time: their pass rates and costs, when each mistake came and went, and what had changed.

    In the app, H shows the same. Exit status: 0, or 2 if something could not be read.
    """
    history = make_history(folders or [Path("studies")])
    for problem in history.unchecked:
        complain(problem)
    outputs.publish(history, history_document(history))
    return 2 if history.unchecked else 0
