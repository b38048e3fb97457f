"""Asking a model through the Messages API."""

import re
import time
from functools import cached_property
from math import inf
from threading import Lock
from typing import TYPE_CHECKING, Any

from tracelens.judge.prompt import ANSWER_SCHEMA, NoVerdict, read_answer, system_prompt, user_message
from tracelens.judge.settings import JudgeSettings
from tracelens.masking import Masker
from tracelens.results.judging import Question, Verdict
from tracelens.text import one_line

if TYPE_CHECKING:
    import anthropic

MAX_CHARACTERS = 100_000
_MAX_TOKENS = 4096  # thinking is on by default in newer models, and is paid from this
RETRY_SECONDS = (0.5, 2.0)
_LONGEST_WAIT = 20
_FAILURES_BEFORE_STOPPING = 8
_HOPELESS = {401: "the key was not accepted", 402: "payment is required", 403: "access was denied", 404: "not found"}
# A limit that an organisation has set itself, or spent credit, is a 400 that only its wording tells from a bad request.
_OUT_OF_FUNDS = re.compile(r"spend(ing)?[ _]limit|usage limits?\b|credit[ _]balance|billing[ _](error|required)", re.I)
_STOPS = {
    "refusal": "it refused",
    "max_tokens": "its answer was truncated",
    "model_context_window_exceeded": "its answer was truncated by the context window",
    "schema_enforcement_failed": "its answer was malformed",
}


class _Unreachable(NoVerdict):
    """The service failed, for a reason that has nothing to do with the question."""

    def __init__(self, cause: str, wait: float = inf) -> None:
        super().__init__(cause)
        self.wait = wait
        """The least time before another try."""


class MessagesJudge:
    """A thread-safe judge that asks a model. The SDK is slow to import, so that waits for the first request."""

    def __init__(self, settings: JudgeSettings) -> None:
        self._settings = settings
        self._lock = Lock()
        self._stopped = ""
        """Why nothing more is asked."""
        self._failures = 0
        self.calls = self.input_tokens = self.output_tokens = 0
        self.capped = False

    @cached_property
    def _client(self) -> "anthropic.Anthropic":
        import anthropic

        try:
            # Its own retries would slip past the cap, and obey a Retry-After of any length.
            client = anthropic.Anthropic(max_retries=0, timeout=self._settings.timeout, open_telemetry=False)
        except Exception as error:  # a broken profile or base URL, each with its library's own class
            self._stopped = f"the client could not be set up: {one_line(Masker().text(str(error)), 200)}"
            raise NoVerdict(self._stopped) from None
        if not (client.api_key or client.auth_token or client.credentials):
            self._stopped = "there is no API key; set ANTHROPIC_API_KEY (a local server takes any value)"
            raise NoVerdict(self._stopped)
        return client

    def ask(self, question: Question) -> tuple[Verdict, str]:
        """Raises NoVerdict."""
        content = user_message(question)
        if len(content) > MAX_CHARACTERS:  # a verdict on a part of it would say nothing of the rest
            raise NoVerdict(f"the argument and its expected value are past the limit of {MAX_CHARACTERS:,} characters")
        pauses, failure = iter(RETRY_SECONDS), None
        while True:
            client = self._admit(failure)
            try:
                return self._read(self._request(client, content))
            except _Unreachable as error:
                failure, wait = error, max(next(pauses, inf), error.wait)
                if wait > _LONGEST_WAIT:
                    self._count_failure(error)
                    raise
                time.sleep(wait)

    def _admit(self, retrying: NoVerdict | None) -> "anthropic.Anthropic":
        with self._lock:
            if self._stopped:
                raise retrying or NoVerdict(self._stopped)
            if self.calls >= self._settings.calls:
                self.capped = True
                raise retrying or NoVerdict(f"the cap of {self._settings.calls:,} calls was reached; see --judge-calls")
            client = self._client
            self.calls += 1
            return client

    def _count_failure(self, error: NoVerdict) -> None:
        """A service that is down must not cost a timeout for each of a thousand questions."""
        with self._lock:
            self._failures += 1
            if self._failures >= _FAILURES_BEFORE_STOPPING:
                self._stopped = f"not asked, after {_FAILURES_BEFORE_STOPPING} failures in a row: {error}"

    def _request(self, client: "anthropic.Anthropic", content: str) -> Any:
        import anthropic

        try:
            return client.messages.create(
                model=self._settings.model,
                max_tokens=_MAX_TOKENS,
                system=system_prompt(self._settings.instructions),
                messages=[{"role": "user", "content": content}],
                output_config={"format": {"type": "json_schema", "schema": ANSWER_SCHEMA}},
            )
        except anthropic.APITimeoutError:
            raise _Unreachable(f"the request timed out after {self._settings.timeout:g} s") from None
        except anthropic.APIConnectionError as error:
            raise _Unreachable(f"the connection failed: {self._quoted(error.__cause__ or error)}", 0) from None
        except anthropic.APIStatusError as error:
            raise self._refused(error) from None
        except (anthropic.AnthropicError, ValueError) as error:
            raise _Unreachable(f"the request failed: {self._quoted(error)}") from None

    def _refused(self, error: "anthropic.APIStatusError") -> NoVerdict:
        status, headers = error.status_code, error.response.headers
        is_spent = status in (400, 429) and _OUT_OF_FUNDS.search(str(error.body or error.message))
        what = "rate limited" if status == 429 else _HOPELESS.get(status, "the request failed")
        what = "the spending limit was reached" if is_spent else what
        cause = f"{what} (HTTP {status}): {self._quoted(error.api_message or error.message)}"
        if is_spent or status in _HOPELESS:
            self._stopped = cause
        if is_spent or (status not in (408, 409, 429) and status < 500):
            return NoVerdict(cause)
        try:
            wait = float(headers.get("retry-after-ms", 0)) / 1000 or float(headers.get("retry-after", 0))
        except ValueError:  # a date, so no short wait
            wait = inf
        return _Unreachable(cause, inf if headers.get("x-should-retry") == "false" else wait)

    def _quoted(self, said: object) -> str:
        keys = filter(None, (self._client.api_key, self._client.auth_token))
        return one_line(Masker(keys).text(str(said)), 200)

    def _read(self, message: Any) -> tuple[Verdict, str]:
        """The SDK does not validate what a server sends: a web page arrives as a str."""
        try:
            usage, stop = message.usage, message.stop_reason
            with self._lock:
                self._failures = 0
                if usage:
                    cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
                    self.input_tokens += (usage.input_tokens or 0) + cached
                    self.output_tokens += usage.output_tokens or 0
            if stop != "end_turn":
                raise NoVerdict(
                    _STOPS.get(stop) or f"its answer did not finish (stop reason {one_line(str(stop), 40)})"
                )
            return read_answer("".join(block.text for block in message.content if block.type == "text"))
        except (AttributeError, TypeError):
            raise NoVerdict("the server's reply was malformed: it is not a message") from None
