"""What the user types to filter or to search."""

import re
from collections.abc import Callable, Mapping

from tracelens.jsondata import encode
from tracelens.trace.model import Call

Fields = Mapping[str, str]


def make_filter(query: str) -> Callable[[Fields], bool]:
    """Every word must be in some field, or with `name:word` in that field. `!word` must not."""
    words = [(word.startswith("!"), word.removeprefix("!")) for word in query.lower().split() if word != "!"]
    terms = [(inverted, word, *word.partition(":")[::2]) for inverted, word in words]

    def matches(fields: Fields) -> bool:
        everything = " ".join(fields.values()).lower()
        return all(
            (value in fields[name].lower() if name != word and name in fields else word in everything) != inverted
            for inverted, word, name, value in terms
        )

    return matches


def search_pattern(text: str) -> re.Pattern[str]:
    """The text itself, or as JSON may escape it. Lower case ignores case."""
    import json

    spellings = dict.fromkeys([text, encode(text)[1:-1], json.dumps(text)[1:-1]])
    return re.compile("|".join(map(re.escape, spellings)), re.I if text == text.lower() else 0)


def holds(call: Call, sought: re.Pattern[str]) -> bool:
    return any(sought.search(text) for text in (call.name, encode(call.args), call.result_text))
