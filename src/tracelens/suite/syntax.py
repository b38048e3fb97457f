"""What can be read from an expression's text, where the engine's own parser does not tell."""

import re
from itertools import accumulate

_WHOLE = re.compile(r"\s*\{\{-?(.*?)-?\}\}\s*", re.DOTALL)
_CODE = re.compile(r"\{%-?\s*raw\s*-?%\}.*?\{%-?\s*endraw\s*-?%\}|\{[{%](.*?)[%}]\}", re.DOTALL)
_PATH = re.compile(r"(?!(?:true|false|none|True|False|None)$)[A-Za-z_]\w*(\.[A-Za-z_]\w*)*")
_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
_MUTATION = re.compile(r"\.(pop|popitem|append|extend|insert|remove|clear|update|setdefault|sort|reverse)\s*\(")
_MAP = re.compile(r"""\|\s*(map|sum)\(\s*attribute\s*=\s*("[\w.]+"|'[\w.]+')\s*\)""")
_SUBSCRIPT = re.compile(r"""\[(["'])([A-Za-z_]\w*)\1\]""")
_MATCHING = re.compile(rf"\bmatching\(\s*({_QUOTED.pattern})\s*\)")
_COMPARISON = re.compile(r"(.+?)\s*(?:[<>]=?|[=!]=)\s*[\w.-]+", re.DOTALL)
_LOGIC = re.compile(r"\b(and|or|not|if)\b")
_CALL_FILTERS = re.compile(rf"(?<![\w.])calls((?: ?\| ?(?:select|reject)attr\((?:{_QUOTED.pattern}|[^()'\"])*\))+)")
_FILTERED_FIELD = re.compile(r"""attr\( ?["'](\w+)""")


def whole_code(text: str) -> str | None:
    """The code of a text that is one {{ }} and nothing else."""
    whole = _WHOLE.fullmatch(text)
    return whole[1].strip() if whole and _braces_balance(whole[1]) else None


def plain_path(code: str) -> list[str] | None:
    """The parts of code that only names a value, such as truth.apps or item['id']."""
    dotted = _SUBSCRIPT.sub(r".\2", code)
    return dotted.split(".") if _PATH.fullmatch(dotted) else None


def unquoted(code: str) -> str:
    return _QUOTED.sub("", code)


def mutation(text: str) -> str | None:
    """A method that it calls which would change a list or a mapping."""
    code = whole_code(text) or " ".join(_CODE.findall(text))
    found = _MUTATION.search(unquoted(_SUBSCRIPT.sub(r".\2", code)))
    return found and found[1]


def with_strict_attributes(code: str) -> str:
    """map(attribute=…) and sum(attribute=…) pass over a missing field in silence, and a sum of those is 0."""
    return _MAP.sub(r"| each_having(\2) \g<0>", code)


def without_slices(text: str) -> str:
    return _unsliced(text) if whole_code(text) else _CODE.sub(lambda found: _unsliced(found[0]), text)


def quoted_patterns(code: str) -> list[str]:
    """The regular expressions that it gives to `matching`, in their quotes."""
    return _MATCHING.findall(code)


def call_fields(code: str) -> list[str]:
    """The fields by which it filters `calls`. The engine would take a misspelt one for one that no call has."""
    return [name for filters in _CALL_FILTERS.findall(code) for name in _FILTERED_FIELD.findall(filters)]


def left_side(code: str) -> str | None:
    """Of a lone comparison, such as `calls | length < 3`."""
    found = None if _LOGIC.search(unquoted(code)) else _COMPARISON.fullmatch(code)
    return found and found[1]


def _braces_balance(code: str) -> bool:
    """False where the first placeholder ends before the text does, as in "{{ a }} and {{ b }}"."""
    return min(accumulate(((char == "{") - (char == "}") for char in _QUOTED.sub("", code)), initial=0)) == 0


def _unsliced(code: str) -> str:
    """Turns a[b:c] into a[b + c]. The engine leaves a sliced value out when it lists the names that are used."""
    opened: list[str] = []

    def rewrite(found: re.Match[str]) -> str:
        token = found[0]
        if token in "([{":
            opened.append(token)
        elif token in ")]}":
            del opened[-1:]
        elif token == ":" and opened[-1:] == ["["]:
            is_first = code[: found.start()].rstrip().endswith("[")
            return ("0" if is_first else "") + (" + 0" if code[found.end() :].lstrip()[0] in ":]" else " + ")
        return token

    return re.sub(rf"{_QUOTED.pattern}|[][(){{}}:]", rewrite, code)
