"""The app's own two themes, and the style that any Textual theme gives each role."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

from tracelens.errors import TracelensError

DARK, LIGHT = "tracelens-dark", "tracelens-light"
_VARIABLES = {
    "text": "foreground",
    "strong": "foreground",
    "muted": "foreground-muted",
    "faint": "foreground-disabled",
    "border": "border-blurred",
    "accent": "text-primary",
    "good": "text-success",
    "bad": "text-error",
    "warn": "text-warning",
    "key": "text-secondary",
    "string": "text-success",
    "number": "text-accent",
    "waived": "text-accent",
}
# The backgrounds are grey enough to stay grey on a terminal with 256 colours.
_COLOURS = {
    #                        dark       light
    "background":          ("#17181e", "#fbfbfa"),
    "surface":             ("#23252e", "#eeede9"),
    "primary-muted":       ("#313a5a", "#dde3fa"),
    "border-blurred":      ("#383b48", "#d4d1c8"),
    "foreground":          ("#d9dcea", "#2d303c"),
    "foreground-muted":    ("#939ab3", "#626779"),
    "foreground-disabled": ("#69708a", "#8b8e9b"),
    "text-primary":        ("#9db1ff", "#3d55cc"),
    "text-success":        ("#8fd3a3", "#1d7543"),
    "text-error":          ("#f78c9c", "#c02a44"),
    "text-warning":        ("#ebc481", "#8f5c00"),
    "text-secondary":      ("#89c7e0", "#12688a"),
    "text-accent":         ("#d5b0f5", "#7a3fb8"),
    "success-muted":       ("#21402e", "#d3f0dc"),
    "error-muted":         ("#4f252e", "#fbd9df"),
}  # fmt: skip


class RoleStyles(NamedTuple):
    """Styles by role, for each background that a line can stand on."""

    page: dict[str, Style]
    panel: dict[str, Style]
    """Also the cursor of a pane that does not have the keys."""
    cursor: dict[str, Style]


def named(name: str, themes: Collection[str]) -> str:
    name = {"dark": DARK, "light": LIGHT}.get(name := name.strip().lower(), name)
    if name not in themes:
        raise TracelensError(f"TRACELENS_THEME: there is no theme '{name}'; try dark, light, {', '.join(themes)}")
    return name


def make_theme(*, dark: bool) -> Theme:
    colour = {name: pair[not dark] for name, pair in _COLOURS.items()}
    return Theme(
        DARK if dark else LIGHT,
        dark=dark,
        primary=colour["text-primary"],
        foreground=colour["foreground"],
        background=colour["background"],
        surface=colour["surface"],
        panel=colour["surface"],
        variables={
            **colour,
            "text-muted": colour["foreground-muted"],
            "footer-key-foreground": colour["text-primary"],
            "footer-description-foreground": colour["foreground-muted"],
            "block-cursor-foreground": colour["foreground"],
            **dict.fromkeys(("block-cursor-background", "block-cursor-blurred-background"), colour["primary-muted"]),
            "scrollbar": colour["border-blurred"],
            **{f"scrollbar-background{state}": colour["background"] for state in ("", "-hover", "-active")},
        },
    )


def role_styles(variables: Mapping[str, str], *, colourless: bool) -> RoleStyles:
    def colour(variable: str) -> Color:
        return Color.parse(variables.get(variable, variables["foreground"]).split()[0])

    # The terminal's own colours cannot be blended, so such a theme marks things as it would without colour.
    page = colour("background")
    unblended = colourless or page.ansi is not None

    def background(variable: str) -> Color:
        return page if unblended else page + colour(variable)

    def on(ground: Color, *, is_cursor: bool = False) -> dict[str, Style]:
        base = Style(bgcolor=ground.rich_color, reverse=unblended and is_cursor)
        styles = {
            role: base + Style(color=(colour(name) if unblended else ground + colour(name)).rich_color)
            for role, name in _VARIABLES.items()
        }
        if is_cursor:
            styles["faint"], styles["muted"] = styles["muted"], styles["text"]
        for role in ("accent", "good", "bad", "warn", "key", "number"):
            styles[f"{role}_strong"] = styles[role] + Style(bold=True)
        for role, variable in (("good", "success-muted"), ("bad", "error-muted")):
            wash = Style(bgcolor=background(variable).rich_color, bold=True, underline=unblended)
            styles[f"{role}_wash"] = styles[role] + wash
        return styles | {
            "strong": styles["strong"] + Style(bold=True),
            "aside": styles["muted"] + Style(italic=True),
            "ghost": styles["bad"] + Style(italic=True),
            "found": styles["warn"] + Style(reverse=True, bold=True),
        }

    return RoleStyles(on(page), on(background("surface")), on(background("primary-muted"), is_cursor=True))
