"""Every link in the manual leads to a file that exists, and to a heading that is in it."""

import re
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]
PAGES = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {PROJECT / link.partition("#")[0] for link in links(PROJECT / "README.md")}
    assert set(PROJECT.glob("docs/*.md")) - linked == set()
