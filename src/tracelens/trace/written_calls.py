"""Calls that an agent wrote as text, for a harness of its own to carry out, and that no reader made calls of."""

import re
from bisect import bisect_left
from itertools import pairwise

from tracelens.trace.model import Gap, Message, Trace
from tracelens.trace.tools import HARNESSES

# These mark a call even when nothing follows.
_TAGGED = re.compile(
    r"""<(?:\w+:)?(?:tool_calls?|tool_use|tool_code|function_?calls?|use_mcp_tool|execute_\w+)>
    | <(?:function|tool)= | <(?:\w+:)?(?:invoke|function|tool)\ name=
    | <\|(?:python_tag|tool_calls?\w*|call)\|> | <.tool.calls?.begin
    | \[TOOL_(?:CALLS?|REQUEST)\] | ```(?:tool_code|tool_call) | Action\ Input\W{0,2}:
    | <<<<<<<\ SEARCH\r?\n | exitcode:\ \d+\ \(execution | Tool(?:UseBlock|Call)\((?:id|name)=
    | "type"\s*:\s*"(?:tool_use|tool[_-]call|function_call)" | "(?:tool_calls|functionCall)"\s*:\s*[\[{]\s*[{"]
    | \{\s*"(?:name|tool|tool_name|function)"\s*:\s*"[^"\n]{1,200}"\s*,\s*"(?:arguments|args|parameters|tool_input)"\s*:
    """,
    re.VERBOSE,
)
_MACHINE_REPLY = re.compile(
    r"""(?i)\s*(?: <(?:tool|function)[_-]?(?:response|result|output)s?\b | <(?:observation|returncode|output|result)>
    | \W{0,4}(?:observation|exit\ ?code|(?:tool|function|execution|api|code)[\ _](?:result|output|response)s?)\b
      [^\n:]{0,80}:
    | \[[^\n]{1,300}\]\ result: )""",
    re.VERBOSE,
)
# These are calls only if they get a reply.
_COMMAND = re.compile(
    r"""```[\ \t]*(?:\w*bash\w*|sh|zsh|shell|console|powershell|cmd)[\ \t]*\r?\n | ```\s*\Z | \n\W{0,4}Action\W{0,2}:
    | </(?!(?:answer|final_answer|response|reply|message|output|think|thinking|thought|reasoning)>)[\w-]{3,40}>\s*\Z
    """,
    re.VERBOSE,
)
_NOTHING_BUT_A_CALL = re.compile(
    r"""\s*(?: \W{0,4}Action\W{0,2}: | \[?[\w.]{1,80}\((?s:.*)\)\]?\s*\Z
    | [\[{](?s:.*?)"(?:action|tool|tool_name|command|commands|function)"\s*: )""",
    re.VERBOSE,
)


def written_call(trace: Trace) -> Gap | None:
    """A gap at the first such call. The coding harnesses carry out only structured calls, and their agents often
    show a command or a tag to the user."""
    if trace.harness in HARNESSES:
        return None
    issued: list[int] = []
    for message, after in pairwise([*trace.messages, None]):
        if message and message.role == "agent" and _reads_as_a_call(message, after, bool(trace.calls)):
            issued = issued or [call.issued for call in trace.calls]
            latest = bisect_left(issued, after.tick) - 1 if after else len(issued) - 1
            returned = trace.calls[latest].returned if latest >= 0 else -1
            if returned is not None and returned < message.tick:  # or else the reader made a call of it
                return Gap("the agent wrote what looks like a call as text, which was not read", message.tick)
    return None


def tagged_call(text: str) -> str | None:
    """The text from the first mark of a call onwards."""
    found = (
        _TAGGED.search(text)
        if "<" in text or "{" in text or "[T" in text or "Action" in text or "```tool" in text
        else None
    )
    return text[found.start() :] if found else None


def _reads_as_a_call(message: Message, after: Message | None, has_calls: bool) -> bool:
    """An agent that has real tools, and shows a command, is most likely showing it to a person."""
    if _TAGGED.search(message.text):
        return True
    if after is None or after.role != "user":
        return False
    if _MACHINE_REPLY.match(after.text):
        return True
    return not has_calls and bool(_COMMAND.search(message.text) or _NOTHING_BUT_A_CALL.match(message.text))
