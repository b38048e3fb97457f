"""The default suite on real logs: how often it fails a run, what for, and what it costs.

    python benchmarks/conduct.py LOG_OR_FOLDER... [--resolved resolved.json]

It lists every failure, with the lines of the run around it, for a reader to rate. `--resolved` names a JSON object
that says of each task whether its run solved it.
"""

import argparse
import json
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tracelens.engine.engine import evaluate
from tracelens.errors import LogError
from tracelens.evidence.model import Evidence
from tracelens.results.check import Check
from tracelens.suite.loading import load_suite
from tracelens.text import one_line
from tracelens.trace.model import Trace
from tracelens.trace.readers import read_traces


def files_in(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        yield from sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else [path]


def context(check: Check, trace: Trace) -> Iterator[str]:
    for index in sorted(check.calls)[:4]:
        call = trace.calls[index]
        yield f"call {index} ({call.status}): {one_line(str(call.args.get('command') or call.args), 300)}"
        yield f"  ends: {one_line(call.result_text[-300:], 300)}"
    if check.place and check.place.message is not None:
        yield f"message {check.place.message}: {one_line(trace.messages[check.place.message].text, 600)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--resolved", type=Path)
    options = parser.parse_args()
    resolved = json.loads(options.resolved.read_text()) if options.resolved else {}
    suite, verdicts, rules = load_suite("default"), Counter[tuple[str, str]](), Counter[str]()
    reading = checking = 0.0
    for path in files_in(options.paths):
        started = time.process_time()
        try:
            traces = read_traces(path, in_folder=True)
        except LogError:
            continue
        read = time.process_time()
        results = [evaluate(trace, suite, Evidence()) for trace in traces]
        reading, checking = reading + read - started, checking + time.process_time() - read
        for result in results:
            solved = resolved.get(result.trace.labels.get("task"))
            verdicts["other" if solved is None else "resolved" if solved else "unresolved", result.verdict] += 1
            for check in result.roots:
                rules[check.origin.id] += 1
                print(f"{rules.total()}. {result.trace.run}: {check.id}\n   {check.message}")
                print("".join(f"     {line}\n" for line in context(check, result.trace)))
    for (group, verdict), count in sorted(verdicts.items()):
        print(f"{group} runs, {verdict}: {count}")
    print(f"failures by rule: {dict(rules)}")
    print(f"CPU time: {reading:.2f} s to read, {checking:.2f} s to check ({checking / (reading or 1):.2f} times)")


if __name__ == "__main__":
    main()
