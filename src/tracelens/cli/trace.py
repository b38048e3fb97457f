"""tracelens trace"""

from tracelens.cli.options import AsJson, Paths
from tracelens.cli.output import print_json
from tracelens.evidence.runs import find_sources, load_runs
from tracelens.text import printable, show
from tracelens.trace.export import trace_json


def command(paths: Paths, as_json: AsJson = False) -> None:
    """Show a log as tracelens reads it."""
    for source in find_sources(paths):
        for run in load_runs(source):
            if as_json:
                print_json(trace_json(run.trace))
            else:
                for call in run.trace.calls:
                    print(printable(f"{call.index:>4} {call.status:<7} {call.name} {show(call.args)}"))
