"""Checks runs with a judge at hand, for the arguments and rules that need one."""

from collections.abc import Sequence
from itertools import chain

from tracelens.judge.asking import StoredJudge
from tracelens.judge.settings import judge_settings
from tracelens.results.judging import Answer, Question
from tracelens.results.result import RunResult
from tracelens.runs.checker import Checker, CheckOptions
from tracelens.runs.gather import Gatherer
from tracelens.runs.sources import Run
from tracelens.store.database import Store


class JudgingChecker(Checker):
    """A checker that can ask the judge. It holds the cap on calls and the token count, so a command uses only one."""

    judge: StoredJudge

    def __init__(self, options: CheckOptions) -> None:
        settings = judge_settings(options.judge or "", options.judge_calls)
        super().__init__(options, StoredJudge(Store(options.store), settings))
        self.threads = 2 * settings.concurrency  # many runs have no question to ask

    def check(self, run: Run, *, judged: bool = True, gatherer: Gatherer | None = None) -> RunResult:
        result = super().check(run, judged=judged, gatherer=gatherer)
        self.judge.verdicts.note_use(result)
        return result

    def ask_judge(self, run: Run, questions: Sequence[Question]) -> Sequence[Answer]:
        trace = run.trace
        said = trace.system_prompt, [message.text for message in trace.messages]
        calls = ((call.args, call.result) for call in trace.calls)
        return self.judge(questions, chain(calls, said, [trace.inputs, self.options.evidence.inputs]))

    def stop(self) -> None:
        self.judge.stop()

    def judge_usage(self) -> str:
        return self.judge.usage()
