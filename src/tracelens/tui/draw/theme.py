"""The two themes, and the style of each role in them."""

from functools import cache
from typing import NamedTuple

from rich.style import Style
from textual.theme import Theme

# The grounds are grey enough to stay grey on a terminal with 256 colours.
_COLOURS = {
    #              dark       light
    "background": ("#17181e", "#fbfbfa"),
    "panel":      ("#21232b", "#efeeeb"),
    "resting":    ("#272933", "#ecebe8"),
    "cursor":     ("#313a5a", "#dde3fa"),
    "border":     ("#383b48", "#d4d1c8"),
    "text":       ("#d3d7e5", "#2d303c"),
    "strong":     ("#f4f5fa", "#12141c"),
    "muted":      ("#939ab3", "#626779"),
    "faint":      ("#69708a", "#8b8e9b"),
    "accent":     ("#9db1ff", "#3d55cc"),
    "good":       ("#8fd3a3", "#1d7543"),
    "bad":        ("#f78c9c", "#c02a44"),
    "warn":       ("#ebc481", "#8f5c00"),
    "key":        ("#89c7e0", "#12688a"),
    "string":     ("#bcd6a5", "#46691c"),
    "number":     ("#d5b0f5", "#7a3fb8"),
    "good_wash":  ("#21402e", "#d3f0dc"),
    "bad_wash":   ("#4f252e", "#fbd9df"),
}  # fmt: skip
DARK, LIGHT = "tracelens-dark", "tracelens-light"


class Inks(NamedTuple):
    """Styles by role, for each ground that a line can stand on."""

    page: dict[str, Style]
    panel: dict[str, Style]
    resting: dict[str, Style]
    """The cursor of a pane that does not have the keys."""
    cursor: dict[str, Style]


def _colours(dark: bool) -> dict[str, str]:
    return {name: pair[not dark] for name, pair in _COLOURS.items()}


def make_theme(*, dark: bool) -> Theme:
    colour = _colours(dark)
    return Theme(
        DARK if dark else LIGHT,
        dark=dark,
        primary=colour["accent"],
        accent=colour["accent"],
        foreground=colour["text"],
        background=colour["background"],
        surface=colour["panel"],
        panel=colour["panel"],
        success=colour["good"],
        warning=colour["warn"],
        error=colour["bad"],
        variables={
            "border-blurred": colour["border"],
            "text-muted": colour["muted"],
            "block-cursor-background": colour["cursor"],
            "block-cursor-foreground": colour["strong"],
            "block-cursor-blurred-background": colour["cursor"],
            "scrollbar": colour["border"],
            **dict.fromkeys(("scrollbar-hover", "scrollbar-active"), colour["accent"]),
            **{f"scrollbar-background{state}": colour["background"] for state in ("", "-hover", "-active")},
        },
    )


@cache
def inks(*, dark: bool, colourless: bool) -> Inks:
    colour = _colours(dark)

    def on(ground: str) -> dict[str, Style]:
        base = Style(bgcolor=colour[ground], reverse=colourless and ground == "cursor")
        styles = {role: base + Style(color=value) for role, value in colour.items()}
        if ground == "cursor":
            styles["faint"], styles["muted"] = styles["muted"], styles["text"]
        for role in ("accent", "good", "bad", "warn"):
            styles[f"{role}_strong"] = styles[role] + Style(bold=True)
        for role in ("good", "bad"):
            wash = Style(bgcolor=colour[f"{role}_wash"], bold=True, underline=colourless)
            styles[f"{role}_wash"] = styles[role] + wash
        return styles | {
            "strong": styles["strong"] + Style(bold=True),
            "aside": styles["muted"] + Style(italic=True),
            "ghost": styles["bad"] + Style(italic=True),
            "found": Style(color=colour["background"], bgcolor=colour["warn"], reverse=colourless, bold=True),
        }

    return Inks(on("background"), on("panel"), on("resting"), on("cursor"))
