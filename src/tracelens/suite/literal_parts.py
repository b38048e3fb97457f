"""The pieces of plain text that every match of a regular expression must hold."""

import re

_TOKEN = re.compile(
    r"""(?P<text> \\[^\w] | [^\\\[(){|.^$*+?] )
      | (?P<optional> [*?] | \{\d*,?\d*\} )
      | (?P<open> \( (?: \?(?:[:=!>]|<[=!]|P?<\w+>|[ims]+:) | (?![?*]) ) )
      | (?P<close> \) )
      | (?P<either> \| )
      | (?P<other> [.^$+] | \\[dDsSwWbBAZnrt] | \[\^?+\]?+(?:\\.|[^\\\[\]])*\] | \(\?[ims]+\) )
      | (?P<unknown> . )""",
    re.VERBOSE | re.DOTALL,
)


def literal_parts(pattern: str) -> list[str]:
    """Those outside any group. It gives none for syntax that it does not know, which is always safe."""
    parts, depth = [""], 0
    for token in _TOKEN.finditer(pattern):
        kind = token.lastgroup
        if kind == "unknown" or (kind == "either" and not depth):
            return []
        if kind == "text" and not depth:
            parts[-1] += token[0][-1]
            continue
        if kind == "optional":
            parts[-1] = parts[-1][:-1]
        depth += (kind == "open") - (kind == "close")
        parts.append("")
    return [part for part in parts if part]
