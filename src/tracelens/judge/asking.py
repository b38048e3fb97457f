"""The judge that evaluation is given: stored verdicts first, then concurrent questions."""

from collections import deque
from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError, Future, InvalidStateError
from contextlib import suppress
from threading import Lock, Thread

from tracelens.judge import standin
from tracelens.judge.messages import MessagesJudge
from tracelens.judge.prompt import NoVerdict, without_credentials
from tracelens.judge.settings import JudgeSettings
from tracelens.masking import mask
from tracelens.results.judging import STAND_IN, Answer, Question, judge_title
from tracelens.store.database import Store
from tracelens.store.verdicts import JudgeId, Verdicts, case_id, decisions, overriding
from tracelens.text import plural

_Batch = list[tuple[str, Question, Question]]
"""Some cases, each with its question as it was put and as it may be sent."""


class StoredJudge:
    """Answers from the store where it can, and otherwise asks the model.

    It is thread-safe, and never asks a question twice, even one that got no verdict.
    """

    def __init__(self, store: Store, settings: JudgeSettings) -> None:
        self._store, self._title = store, judge_title(settings.model)
        self.verdicts = Verdicts(store, JudgeId(settings.model, settings.prompt_version))
        self._model = None if settings.model == STAND_IN else MessagesJudge(settings)
        self._idle, self._stopped = settings.concurrency, False
        self._waiting = deque[tuple[_Batch, Future[dict[str, Answer]]]]()
        self._lock = Lock()
        self._asked: dict[str, Future[dict[str, Answer]]] = {}
        self._reused: dict[str, Answer] = {}
        self._new = self._unanswered = 0
        self._overridden: set[str] = set()

    def __call__(self, questions: Sequence[Question], context: Iterable[object] = ()) -> list[Answer]:
        """With the reviewers' decisions in place of the judge's. `context` is other data that may name credentials."""
        cases = [case_id(question) for question in questions]
        answers = {case: overriding(history) for case, history in decisions(self._store, cases).items()}
        self._overridden.update(answers)
        answers |= self.own_answers({c: q for c, q in zip(cases, questions, strict=True) if c not in answers}, context)
        return [answers[case] for case in cases]

    def own_answers(self, questions: dict[str, Question], context: Iterable[object] = ()) -> dict[str, Answer]:
        with self._lock:
            if self._stopped:
                raise CancelledError
            fresh = [case for case in questions if case not in self._asked and case not in self._reused]
            self._reused |= self.verdicts.find(fresh)
            if unasked := {case: questions[case] for case in fresh if case not in self._reused}:
                to_send = without_credentials(unasked, context)
                cases = [(case, question, to_send[case]) for case, question in unasked.items()]
                # A model's verdict is paid for, so each is stored as soon as it comes.
                for batch in [[one] for one in cases] if self._model else [cases]:
                    self._submit(batch)
        return {case: self._reused.get(case) or self._asked[case].result()[case] for case in questions}

    def _submit(self, batch: _Batch) -> None:
        future = Future[dict[str, Answer]]()
        self._asked |= {case: future for case, _, _ in batch}
        self._waiting.append((batch, future))
        if self._idle:
            self._idle -= 1
            # Daemons, not a pool: quitting must not wait for a request that hangs.
            Thread(target=self._work, daemon=True).start()

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._idle += 1
                    return
                batch, future = self._waiting.popleft()
            with suppress(InvalidStateError):  # it was cancelled meanwhile
                try:
                    future.set_result(self._answer(batch))
                except Exception as error:
                    future.set_exception(error)

    def _answer(self, batch: _Batch) -> dict[str, Answer]:
        judged, unanswered = {}, {}
        for case, question, to_send in batch:
            try:
                verdict, reason = self._model.ask(to_send) if self._model else standin.ask(question)
                judged[case] = to_send, verdict, mask(reason)
            except NoVerdict as cause:
                unanswered[case] = Answer(None, str(cause), self._title)
        kept = self.verdicts.keep(judged)
        with self._lock:
            self._new += len(kept)
            self._unanswered += len(unanswered)
        return kept | unanswered

    def stop(self) -> None:
        """Whoever waits for an answer gets CancelledError."""
        with self._lock:
            self._stopped = True
            self._waiting.clear()
            for future in self._asked.values():
                future.cancel()

    def usage(self) -> str:
        if model := self._model:
            tokens = f"{model.input_tokens:,} tokens in, {model.output_tokens:,} out"
            parts = [f"judge {self._title}: {plural(model.calls, 'call')}, {tokens}"]
        else:
            parts = [f"stand-in judge (rules, not a model): {plural(self._new, 'new verdict')}"]
        if self._reused:
            parts.append(f"{plural(len(self._reused), 'stored verdict')} reused")
        if self._overridden:
            parts.append(f"{plural(len(self._overridden), 'case')} decided by a reviewer")
        if self._unanswered:
            parts.append(f"{plural(self._unanswered, 'case')} left without a verdict")
        if model and model.capped:
            parts.append("the cap on calls was reached (--judge-calls)")
        return "; ".join(parts)
