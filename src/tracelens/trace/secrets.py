"""The credentials in a run. One that a call names as such is masked wherever else the run repeats it."""

import re
from typing import Any

from msgspec.structs import replace

from tracelens.credentials import has_hint
from tracelens.masking import Masker
from tracelens.trace.model import Call, Trace

_LOOKED_AT = 2_000
_DUMMY = re.compile(r"(?=.*(?:test|dummy|fake|example))(?:[a-z]++\d{0,3}[-_ ]?){1,6}|secret|password")


class _SparingDummies(Masker):
    """A masker that leaves obvious dummies such as 'test-secret-key' alone, since source code is full of them."""

    def stand_in(self, secret: str) -> str:
        return secret if len(secret) < 40 and _DUMMY.fullmatch(secret) else super().stand_in(secret)


def masker_of(trace: Trace, *more: Any, kind: type[Masker] = Masker) -> Masker:
    """It knows the credentials in arguments, inputs, the user's messages, results such as a login's, and `more`."""
    handed_out = (
        call.result
        for call in trace.calls
        if call.text is None or (call.text[:1] == "{" and has_hint(call.text[:_LOOKED_AT]))
    )
    typed = (message.text for message in trace.messages if message.role == "user")
    return kind.knowing(*(call.args for call in trace.calls), *handed_out, *typed, trace.inputs, *more)


def masked_trace(trace: Trace, *, to_be_checked: bool = False) -> Trace:
    """A copy to show. In one that may be checked later, what was masked is marked as unknown and decides nothing."""
    masker = masker_of(trace, kind=_SparingDummies if to_be_checked else Masker)

    def masked_call(call: Call) -> Call:
        args, text, data = masker.data((call.args, call.text, call.data))
        shown = replace(call, args=args, text=text, data=data)
        if to_be_checked:
            shown.args_known &= args == call.args
            shown.result_known &= (text, data) == (call.text, call.data)
        return shown

    inputs = masker.data(trace.inputs)
    if to_be_checked:
        inputs = {name: value if value == trace.inputs.get(name) else None for name, value in inputs.items()}
    texts = {name: masker.data(getattr(trace, name)) for name in ("failure", "system_prompt", "scenario", "labels")}
    return replace(
        trace,
        calls=list(map(masked_call, trace.calls)),
        messages=[replace(message, text=masker.text(message.text)) for message in trace.messages],
        inputs=inputs,
        **texts,
    )
