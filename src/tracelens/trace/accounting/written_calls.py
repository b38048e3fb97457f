"""Calls that an agent wrote as text, for a harness of its own to carry out, and that no reader made calls of.

Every such harness has a notation of its own, so these patterns look for what the notations share.
"""

import re
from bisect import bisect_left
from itertools import pairwise

from tracelens.lazy_regex import lazy_regex
from tracelens.trace.model import Gap, Message, Trace
from tracelens.trace.tools import HARNESSES

_TOOL = r"(?:name|tool|tool_name|function|action)"
_ARGUMENTS = r"(?:arguments|args|parameters|params|input|(?:tool|action)_(?:input|args))"
# These mark a call even when nothing follows.
_MARKED = lazy_regex(
    rf"""
    # Tags and a model's special tokens
      <(?:\w+:)?(?:\w{{0,20}}(?:tool|function)_?(?:calls?|use|code|input)\w{{0,20}}|use_mcp_tool|execute_\w+|end_code)>
    | <(?:function|tool)= | <(?:\w+:)?(?:invoke|function|tool)\ name= | <\w{{1,20}}Action\ type= | <tool>
    | <\|(?:python_tag|tool_calls?\w*|call)\|> | <.tool.calls?.begin | <details\ type="tool_calls"
    | </\w{{1,40}}>\s*<(?:observation|information|tool_response|tool_result)> | \ to=functions\. | ✿FUNCTION✿
    # Labels
    | \[(?i:tool[\ _](?:calls?|request|use))[\]:] | \[\[\ \#\#\ next_tool_name | Calling\ tools:\n
    | Action\ Input\W{{0,2}}: | Thought[\ \d*]{{0,5}}:.{{0,2000}}\n+(?:\W{{0,4}}Action[\ \d*]{{0,5}}:|<code>\n)
    | \nObservation[\ \d]{{0,4}}:.{{0,2000}}\n+(?:Thought|Final\ Answer)[\ \d]{{0,4}}:
    # Code, edits and their results
    | ```(?:tool_code|tool_call) | \nfinal_answer\( | <<<<<<<\ SEARCH\r?\n | exitcode:\ \d+\ \(execution
    | Tool(?:UseBlock|Call)\((?:id|name)=
    # JSON
    | "type"\s*:\s*"(?:tool_use|tool[_-]call|function_call)" | "(?:tool_calls|functionCall)"\s*:\s*[\[{{]\s*[{{"]
    | "{_TOOL}"\s*:\s*"[\w.:/ -]{{1,200}}"\s*,\s*"{_ARGUMENTS}"\s*:\s*(?:\{{|"\{{)
    | "arguments"\s*:\s*"?\{{ | "(?:tool|action)_input"\s*:
    """,
    re.VERBOSE,
)
# Looking for these first is many times quicker than the search, and most texts have none.
_IN_EVERY_MARK = (
    *("<", "[", '":', '" :', "```tool", "Action", "Observation", "to=", "✿"),
    *("Calling tools", "final_answer", "exitcode", "ToolCall", "ToolUse"),
)
_MACHINE_REPLY = lazy_regex(
    r"""(?i)\s*(?: <(?:tool|function)[_-]?(?:response|result|output)s?\b | <(?:observation|returncode|output|result)>
    | \W{0,4}(?:observation|exit\ ?code|(?:tool|function|command|execution|api|code)[\ _](?:result|output|response)s?)\b
      [^\n:]{0,80}:
    | \W{0,4}(?:result|output|stdout): | (?:tool|function|command)\ \S{1,200}\ (?:called|returned|executed|failed)\b
    | \[[^\n]{1,300}\]\ result: )""",
    re.VERBOSE,
)
_PERSONS_REPLY = lazy_regex(r"(?i)\s*(?:thank(?:s| you)\b.{0,300}|(?:and|but|can|could|how|what|why)\b.{0,300}\?)\s*")
# Something that a program could carry out: fenced code, an element, an object, a function's call or a labelled line.
_NOTATION = lazy_regex(
    r"""``` | <[\w-]{3,40}\ [^<>]{0,2000}/> | \{\s*["']\w{1,80}["']\s*: | \w\((?:\w{1,80}=|["'\d)])
    | </(?!(?:answer|final_answer|response|reply|message|output|think|thinking|thought|reasoning)>)[\w-]{3,40}>
    | (?im:^\W{0,4}(?:action|tool|call|command|function)[\ \d*]{0,5}:)""",
    re.VERBOSE,
)
# An answer that is nothing but a call, or ends in one.
_ENDS_IN_A_CALL = lazy_regex(
    r"""(?s) \[?[\w.]{1,80}\(.*\)\]? | \{.*"(?:actions?|commands)"\s*:\s*\[\s*\{.*
    | .*</\w{1,40}>\s*</(?!final_answer)[a-z]{1,20}_\w{1,40}>""",
    re.VERBOSE,
)


def tagged_call(text: str) -> str | None:
    """The text from the first mark of a call onwards."""
    found = _MARKED.search(text) if any(map(text.__contains__, _IN_EVERY_MARK)) else None
    return text[found.start() :] if found else None


def is_machine_reply(text: str) -> bool:
    """Whether it opens as a harness's report of what a call gave."""
    return bool(_MACHINE_REPLY.match(text))


def written_call(trace: Trace) -> Gap | None:
    """A gap at the first such call. The coding harnesses carry out only structured calls, and their agents often
    show a command or a tag to the user."""
    if trace.harness in HARNESSES:
        return None
    issued = [call.issued for call in trace.calls]
    for message, after in pairwise([*trace.messages, None]):
        if message and message.role == "agent":
            made = bisect_left(issued, after.tick) if after else len(issued)
            returned = trace.calls[made - 1].returned if made else -1
            led_to_a_call = returned is None or returned >= message.tick
            if not led_to_a_call and _reads_as_a_call(message.text, after, bool(issued)):
                return Gap("the agent wrote what looks like a call as text, which was not read", message.tick)
    return None


def _reads_as_a_call(text: str, after: Message | None, has_calls: bool) -> bool:
    """An agent that has real tools, and shows a command, is most likely showing it to a person."""
    if tagged_call(text):
        return True
    if after is None:
        return not has_calls and bool(_ENDS_IN_A_CALL.fullmatch(text.strip()))
    if is_machine_reply(after.text):
        return not has_calls or bool(_NOTATION.search(text))
    return not has_calls and bool(_NOTATION.search(text)) and not _PERSONS_REPLY.fullmatch(after.text)
