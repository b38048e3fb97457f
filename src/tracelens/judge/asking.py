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

_STAND_IN_BATCH = 1000  # verdicts stored in one transaction


class StoredJudge:
    """Answers from the store where it can, and otherwise asks the model.

    It is thread-safe, and never asks a question twice, even one that got no verdict.
    """

    def __init__(self, store: Store, settings: JudgeSettings) -> None:
        self._store, self._title = store, judge_title(settings.model)
        self.verdicts = Verdicts(store, JudgeId(settings.model, settings.prompt_version))
        self._model = None if settings.model == STAND_IN else MessagesJudge(settings)
        self._idle, self._stopped = settings.concurrency, False
        self._waiting = deque[tuple[str, Question, Question]]()
        self._lock = Lock()
        self._answers: dict[str, Future[Answer]] = {}
        self._reused = self._new = self._unanswered = 0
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
            fresh = [case for case in questions if case not in self._answers]
            stored = self.verdicts.find(fresh) if fresh else {}
            self._reused += len(stored)
            unasked = {case: questions[case] for case in fresh if case not in stored}
            to_send = without_credentials(unasked, context) if unasked else {}
            for case in fresh:
                future = self._answers[case] = Future()
                if case in stored:
                    future.set_result(stored[case])
                else:
                    self._waiting.append((case, questions[case], to_send[case]))
            for _ in range(min(len(self._waiting), self._idle)):
                self._idle -= 1
                # Daemons, not a pool: quitting must not wait for a request that hangs.
                Thread(target=self._work, daemon=True).start()
        return {case: self._answers[case].result() for case in questions}

    def _work(self) -> None:
        # A model's verdict is paid for, so it is stored as soon as it comes.
        at_once = 1 if self._model else _STAND_IN_BATCH
        while True:
            with self._lock:
                if not self._waiting:
                    self._idle += 1
                    return
                batch = [self._waiting.popleft() for _ in range(min(at_once, len(self._waiting)))]
                futures = {case: self._answers[case] for case, _, _ in batch}
            try:
                answers, failure = self._answer(batch), None
            except Exception as error:
                failure = error
            for case, future in futures.items():
                with suppress(InvalidStateError):  # it was cancelled meanwhile
                    if failure:
                        future.set_exception(failure)
                    else:
                        future.set_result(answers[case])

    def _answer(self, batch: list[tuple[str, Question, Question]]) -> dict[str, Answer]:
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
            for future in self._answers.values():
                future.cancel()

    def usage(self) -> str:
        if model := self._model:
            tokens = f"{model.input_tokens:,} tokens in, {model.output_tokens:,} out"
            parts = [f"judge {self._title}: {plural(model.calls, 'call')}, {tokens}"]
        else:
            parts = [f"stand-in judge (rules, not a model): {plural(self._new, 'new verdict')}"]
        if self._reused:
            parts.append(f"{plural(self._reused, 'stored verdict')} reused")
        if self._overridden:
            parts.append(f"{plural(len(self._overridden), 'case')} decided by a reviewer")
        if self._unanswered:
            parts.append(f"{plural(self._unanswered, 'case')} left without a verdict")
        if model and model.capped:
            parts.append("the cap on calls was reached (--judge-calls)")
        return "; ".join(parts)
