"""What the user types to filter a list."""

from collections.abc import Callable, Mapping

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
