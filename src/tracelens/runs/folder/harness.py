"""Running a harness and keeping its log."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from threading import Thread
from typing import IO, Any

from tracelens.errors import TracelensError
from tracelens.evidence.child import Child
from tracelens.masking import mask
from tracelens.runs.folder.manifest import HarnessExit

_GRACE_SECONDS = 5
_POLL_SECONDS = 0.05
_STANDARD_ERROR = 2


def run_harness(command: Sequence[str], log: Path, started: Callable[[], None], *, otlp: bool = False) -> HarnessExit:
    """The harness writes straight to the file, so nothing that it printed is lost if either process dies."""
    # An interrupt is only noted here. Raised while the harness starts, it would leave the harness running.
    interrupts: list[int] = []
    with on_interrupt(lambda number, _: interrupts.append(number)), logging_to(log, otlp=otlp) as (variables, output):
        # It may need the terminal, where Ctrl-C reaches all that it has started anyway.
        child = start(command, apart=not any(map(os.isatty, range(3))), env=os.environ | variables, stdout=output)
        started()
        interrupted = wait_or_end(child, lambda: bool(interrupts), _GRACE_SECONDS)
        return HarnessExit(program_of(command), child.wait(), interrupted, datetime.now(UTC))


def wait_or_end(child: Child, must_end: Callable[[], bool], grace: float) -> bool:
    """Waits for the child, or ends it with all that it has started once `must_end`. Returns whether it came to that."""
    (waiter := Thread(target=child.process.wait)).start()  # joining it notices the end at once, unlike polling
    while waiter.is_alive() and not must_end():
        waiter.join(_POLL_SECONDS)
    if is_ended := must_end():
        child.end_tree(grace)
    return is_ended


def start(command: Sequence[str], *, apart: bool, **options: Any) -> Child:
    try:
        return Child(command, apart=apart, **options)
    except OSError as error:
        raise TracelensError(f"{program_of(command)}: could not be started: {error.strerror}") from None


def program_of(command: Sequence[str]) -> str:
    """`KEY=secret program` is a shell's syntax. Here its first word would be taken for the program."""
    return mask(Path(command[0].partition("=")[0].partition(" ")[0]).name)


@contextmanager
def logging_to(log: Path, *, otlp: bool) -> Iterator[tuple[dict[str, str], IO[bytes] | int]]:
    """The variables and the standard output that make the log of what a harness prints, or else of what it exports."""
    if otlp:
        from tracelens.runs.otlp import receiving_otlp

        with receiving_otlp(log) as variables:
            yield variables, _STANDARD_ERROR  # our own output may be JSON
    else:
        with log.open("wb") as output:
            yield {}, output


@contextmanager
def on_interrupt(handler: Callable[[int, Any], object] = signal.default_int_handler) -> Iterator[None]:
    """A closed terminal or a CI timeout must leave the log, as Ctrl-C does. A signal that nohup ignores stays so."""
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    before = {one: signal.signal(one, handler) for one in numbers if signal.getsignal(one) != signal.SIG_IGN}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier)
