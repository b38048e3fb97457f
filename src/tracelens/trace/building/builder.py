"""Readers report what happened in the order that it happened; the builder numbers and clocks it."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from math import inf
from typing import Any, Literal

from tracelens.jsondata import digest, shared
from tracelens.text import one_line
from tracelens.trace.accounting.shapes import could_hold_action
from tracelens.trace.building.content import Outcome, string
from tracelens.trace.building.failures import plain_failure
from tracelens.trace.building.keys import content_digest
from tracelens.trace.logs.logfile import LogFile, Record
from tracelens.trace.model import Call, CallKind, DeclaredTool, Gap, Message, Trace, Usage
from tracelens.trace.shell import with_command
from tracelens.trace.tools import HARNESSES, identify

MALFORMED = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError)
"""What a reader runs into when a record is JSON, but not of the shape that its format promises."""


class TraceBuilder:
    def __init__(self, run: str, format: str, harness: str | None = None) -> None:
        self.trace = Trace(run=run, key="", format=format, harness=harness, usage=Usage())
        self.parent: Call | None = None
        """The call whose subagent is being reported."""
        self.silent = False
        """No call started that subagent, so its calls count and its words do not."""
        self._times: list[float] = []
        """Of each tick."""
        self._spawned_at: dict[int, tuple[float, ...]] = {}
        """For each tick in a subagent's file, the ticks of the calls that led to it, outermost first."""
        self._now = -inf
        self._latest = inf
        """A subagent's events come no later than the return of the call that waited for it."""
        self._spawn: tuple[float, ...] = ()
        self._spliced = False
        """Some ticks were given out of the order of their times."""
        self._responses: dict[Hashable, int] = {}
        self._first_turn: str | None = None
        self._unread: set[str] = set()

    @property
    def in_main_agent(self) -> bool:
        return self.parent is None and not self.silent

    def _tick(self, at: float | None) -> int:
        if at is not None and at > self._now:
            self._now = min(at, self._latest)
        tick = len(self._times)
        self._times.append(self._now)
        if self._spawn:
            self._spawned_at[tick] = self._spawn
        return tick

    def _moment(self, tick: int) -> tuple[float, tuple[float, ...]]:
        """Sorting by this puts the events of several files on one clock."""
        return self._times[tick], (*self._spawned_at.get(tick, ()), tick)

    def response(self, key: Hashable, at: float | None = None) -> int:
        """Notes a model response. The calls of one response were issued together."""
        if (tick := self._responses.get(key)) is None:
            tick = self._responses[key] = self._tick(at)
        return tick

    def request(
        self,
        name: str,
        args: Any,
        response: Hashable,
        at: float | None = None,
        parent: Call | None = None,
        server: str | None = None,
        kind: CallKind | None = None,
    ) -> Call:
        """A call, which is pending until its reader settles it. `args` is None where the log lacks them."""
        parent = parent or self.parent
        call = self._new_call(name, args, parent, server, kind)
        call.issued, call.started_at = self.response(response, at), at
        if parent and call.issued < parent.issued:  # no response can be older than what started its subagent
            call.issued = self.response((response, parent.index), at)
        self.trace.calls.append(call)
        self.trace.ended = self.trace.ended and parent is not None
        return call

    def _new_call(self, name: str, args: Any, parent: Call | None, server: str | None, kind: CallKind | None) -> Call:
        if type(name) is not str or not (server is None or type(server) is str):
            raise TypeError("a tool's name is not text")
        server, tool, usual_kind = (server, name, "tool") if server else identify(name, self.trace.harness)
        known = args is not None
        if type(args) is not dict:
            args = {"input": args} if known else {}
        if (kind or usual_kind) == "shell":
            if (shell_args := with_command(args)) is not None:
                args = shell_args
            elif self.trace.harness not in HARNESSES:
                usual_kind = "tool"
        index = None if parent is None else parent.index
        place, kind = len(self.trace.calls), kind or usual_kind
        return Call(index=place, tool=tool, server=server, kind=kind, args=args, args_known=known, parent=index)

    def scripted_call(
        self,
        script: Call,
        name: str,
        args: Any,
        outcome: Outcome | None,
        times: tuple[float | None, float | None],
        server: str | None = None,
    ) -> Call:
        """A call that a script made. It is logged once it has ended, so it is placed by its start and its end."""
        call, (started, ended) = self._new_call(name, args, script, server, None), times
        call.issued, call.started_at = self._tick(started), started
        self._backdate(started, after=script.issued)
        self.trace.calls.append(call)
        if outcome:
            self.settle(call, outcome, ended)
            self._backdate(ended, after=call.issued)
        return call

    def _backdate(self, at: float | None, after: int) -> None:
        """Moves the latest tick back to this time."""
        if at is not None:
            self._times[-1] = max(min(at, self._now), self._times[after])
            self._spliced = True

    def settle(self, call: Call, outcome: Outcome, at: float | None = None) -> None:
        """Gives a call its result, or a later one."""
        output, status = outcome.output, outcome.status
        call.exit_code, call.result_known = outcome.exit_code, outcome.whole
        call.status, call.unflagged = status or "ok", status is None
        call.text, call.data = (shared(output), None) if isinstance(output, str) else (None, output)
        call.returned, call.ended_at = self._tick(at), at

    def say(
        self, role: Literal["user", "agent"], text: str, at: float | None = None, parent: Call | None = None
    ) -> None:
        if text.strip() and not self.silent:
            parent = parent or self.parent
            index = None if parent is None else parent.index
            self.trace.ended = self.trace.ended and (role == "agent" or parent is not None)
            self.trace.messages.append(Message(role=role, text=text, tick=self._tick(at), parent=index, at=at))

    def gap(self, reason: str, at_end: bool = False, *, under: Call | None = None) -> None:
        """Notes a missing part: here, or under the call whose subagent is missing."""
        self.trace.gaps.append(Gap(reason, self._tick(None) if under is None else under.issued, at_end))

    def unfinished(self, reason: str) -> None:
        """Notes that the log stops before the run did, unless a cut line has already shown that."""
        if not any(gap.at_end for gap in self.trace.gaps):
            self.gap(reason, at_end=True)

    def conclude(self, has_ended: bool, otherwise: str) -> None:
        """Notes whether the agent's last turn is over. `otherwise` says how the log shows that it is not."""
        self.trace.ended = has_ended
        if not has_ended:
            self.unfinished(otherwise)

    def orphan(self) -> None:
        """Notes a result that answers no call."""
        self.gap("the log holds a result whose call is missing")

    def unread(self, what: str) -> None:
        """Notes something that the reader does not understand, such as "a block of the type 'x'". Once is enough."""
        if what not in self._unread:
            self._unread.add(what)
            self.gap(f"the log holds {one_line(what, 120)}, which was not read and may be an action")

    def unknown_record(self, record: object, place: str) -> None:
        """Accounts for a record of a kind that the reader does not know. Most are a harness's bookkeeping."""
        if "a record" not in self._unread and could_hold_action(record):
            self._unread.add("a record")
            self.gap(f"{place} is a record of an unknown kind, which may hold an action")

    def fail(self, reason: str | None) -> None:
        """Notes why the run was cut short. None takes that back, when the run went on after all.

        A subagent's failure is not the run's.
        """
        if self.in_main_agent:
            self.trace.failure = None if reason is None else one_line(reason, 300) or "the log gives no reason"

    def name_model(self, name: object) -> None:
        """The run's model is the first that its main agent used."""
        if self.trace.model is None and self.parent is None:
            self.trace.model = string(name)

    def note(self, text: str) -> None:
        self.trace.notes.append(text)

    def malformed(self, log: LogFile) -> None:
        """Notes that the latest record raised one of MALFORMED."""
        self.gap(f"{log.place} is not a record of the expected shape")

    def take_each(self, records: Iterable[Record], add: Callable[[Record], None], log: LogFile) -> None:
        """A malformed record becomes a gap, and the reading goes on."""
        for record in records:
            try:
                add(record)
            except MALFORMED:
                self.malformed(log)

    @contextmanager
    def under(self, parent: Call | None, *, silent: bool = False) -> Iterator[None]:
        """What is reported inside was done by the subagent that this call started."""
        outer = self.parent, self.silent
        self.parent, self.silent = parent, silent
        try:
            yield
        finally:
            self.parent, self.silent = outer

    @contextmanager
    def subagent(self, spawn: Call | None, *, background: bool) -> Iterator[None]:
        """The same for a subagent with a file of its own, whose events are placed among the others by their times."""
        outer = self._now, self._latest, self._spawn
        self._now, self._spawn = (-inf, (inf,)) if spawn is None else self._moment(spawn.issued)
        self._spliced = True
        self._latest = inf if background or not spawn or spawn.returned is None else self._times[spawn.returned]
        try:
            with self.under(spawn, silent=spawn is None):
                yield
        finally:
            self._now, self._latest, self._spawn = outer

    def count_tokens(self, sent: int | None, received: int | None, cost: float | None = None) -> None:
        """Adds to the totals. One that nothing adds to stays unknown."""
        usage = self.trace.usage
        if sent is not None:
            usage.input_tokens = (usage.input_tokens or 0) + sent
        if received is not None:
            usage.output_tokens = (usage.output_tokens or 0) + received
        if cost is not None:
            usage.cost_usd = (usage.cost_usd or 0) + cost

    def declare(self, tools: list[DeclaredTool]) -> None:
        """A later request may offer more tools, or describe one anew."""
        self.trace.declared_tools = list({tool.name: tool for tool in self.trace.declared_tools + tools}.values())

    def label(self, **labels: object) -> None:
        self.trace.labels = {name: str(value) for name, value in labels.items() if value is not None}

    def first_turn(self) -> str:
        """An identity for a run with no unique id. The first call fixes it, so it is asked for as each turn ends."""
        self._first_turn = self._first_turn or content_digest(self.trace)
        return self._first_turn

    def finish(self, *identity: object) -> Trace:
        """`identity` is what tells this run from any other and does not change when its log grows."""
        trace = self.trace
        trace.key = digest(*identity)
        # Subagents that work side by side interleave the lines of their responses, even in one file.
        interleaved = any(one.issued > later.issued for one, later in pairwise(trace.calls))
        turns = self._merge_clocks() if self._spliced or interleaved else list(self._responses.values())
        turn_at = {tick: turn for turn, tick in enumerate(turns)}
        prompts = [(m.tick, i) for i, m in enumerate(trace.messages) if m.role == "user" and m.parent is None][::-1]
        prompt = None
        for call in trace.calls:
            while prompts and prompts[-1][0] < call.issued:
                prompt = prompts.pop()[1]
            call.prompt = prompt
            # No response issued a script's call, so it has the script's turn.
            call.turn = turn_at[call.issued] if call.issued in turn_at else trace.calls[call.parent or 0].turn
            # Only now, because keys are made from the statuses as they were logged.
            if call.exit_code and call.status == "ok":
                call.status = "error"
            elif call.unflagged and call.exit_code is None and (failure := plain_failure(call)):
                call.status, call.status_inferred = failure, True
            elif call.status == "error" and plain_failure(call) == "denied":  # LangChain flags a refusal as an error
                call.status = "denied"
        if times := [time for time in self._times if time > -inf]:
            trace.started_at = min(times)
            if trace.duration is None:
                trace.duration = max(times) - trace.started_at
        return trace

    def _merge_clocks(self) -> list[int]:
        """Renumbers ticks and calls in the order of their moments, and gives the ticks of the responses."""
        trace = self.trace
        rank = {tick: n for n, tick in enumerate(sorted(range(len(self._times)), key=self._moment))}
        trace.calls.sort(key=lambda call: rank[call.issued])
        index = {call.index: n for n, call in enumerate(trace.calls)}
        for call in trace.calls:
            call.index, call.issued = index[call.index], rank[call.issued]
            call.returned = None if call.returned is None else rank[call.returned]
            call.parent = None if call.parent is None else index[call.parent]
        for message in trace.messages:
            message.tick = rank[message.tick]
            message.parent = None if message.parent is None else index[message.parent]
        trace.messages.sort(key=lambda message: message.tick)
        for gap in trace.gaps:
            gap.tick = rank[gap.tick]
        return sorted(rank[tick] for tick in self._responses.values())
