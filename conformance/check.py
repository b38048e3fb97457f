"""Checks that every saved log is read as its story went, and gets that story's verdict and roots: check.py LOGS"""

import sys
from collections.abc import Iterator
from pathlib import Path

from story import INSTRUCTIONS, STORIES, Story

import tracelens
from tracelens.results.result import RunResult

SUITE = Path(__file__).with_name("suite.yaml")


def differences(result: RunResult, story: Story, is_traced: bool) -> Iterator[str]:
    trace, steps = result.trace, [(turn, step) for turn, steps in enumerate(story.turns) for step in steps]
    read = [(c.turn, c.tool, c.args, c.status, c.result if c.status == "ok" else None) for c in trace.calls]
    told = [(turn, s.tool, s.args, s.status, s.result if s.status == "ok" else None) for turn, s in steps]
    yield from (f"not read: {call}" for call in told if call not in read)
    yield from (f"read, but never made: {call}" for call in read if call not in told)
    facts = {
        "order of calls": ([call[1] for call in read], [call[1] for call in told]),
        "answer": (trace.answer, story.answer),
        "gaps": ([gap.reason for gap in trace.gaps], []),
        "cut short": (trace.failure is not None, story.answer is None),
        "verdict": (result.verdict, "fail" if story.roots else "pass"),
        "roots": (sorted(root.id for root in result.roots), sorted(story.roots)),
    }
    if is_traced:  # a bare list of messages need not hold the instructions
        facts["has the instructions"] = INSTRUCTIONS in (trace.system_prompt or ""), True
    yield from (f"{name}: {got!r}, expected {wanted!r}" for name, (got, wanted) in facts.items() if got != wanted)


def faults(path: Path, stories: list[Story]) -> list[str]:
    try:
        results = list(tracelens.check_all(path, suite=SUITE))
    except tracelens.TracelensError as error:
        return [str(error)]
    if len(results) != len(stories):
        return [f"{len(results)} runs, expected {len(stories)}"]
    is_traced = results[0].trace.format == "otel" and "langsmith-top" not in path.name
    return [fault for pair in zip(results, stories, strict=True) for fault in differences(*pair, is_traced)]


def main(logs: Path) -> bool:
    """A captured run folder holds all the stories, in order."""
    expected = {path: [story] for name, story in STORIES.items() for path in sorted(logs.glob(f"{name}/*"))}
    expected |= {path: list(STORIES.values()) for path in sorted(logs.glob("captured/*"))}
    right = 0
    for path, stories in expected.items():
        if found := faults(path, stories):
            print(path.relative_to(logs), *found, sep="\n    ")
        right += not found
    print(f"{right} of {len(expected)} logs are read right")
    return right == len(expected) > 0


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
