"""A stranger's log stays text wherever it is shown."""

import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from command_line import run
from hypothesis import given
from hypothesis import strategies as st
from ledger_runs import write_run
from markdown_it import MarkdownIt
from support import call, write_log

from tracelens.render.markdown import escape
from tracelens.text import one_line

HOSTILE = "\x1b[2J\x1b]0;x\x07\x9b1m\r\x00\u202e<script>x</script>]]>\"'&[/b][red]|**b** ![i](u)\n# h"
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(attrs)

    def handle_data(self, data):
        self.text += data


@pytest.fixture(params=["check", "report", "compare"])
def command(request, suite, tmp_path):
    for n in range(4):
        labels = {"variant": HOSTILE + str(n % 2), "harness": HOSTILE + str(n // 2)}
        mistakes = "foreign", "retry", "drop"
        write_run(tmp_path / "new" / f"{n}.json", *mistakes, text=HOSTILE, run=HOSTILE, model=HOSTILE, labels=labels)
    write_run(tmp_path / "new" / "x.json", "give up", text=HOSTILE, notes=[HOSTILE], gaps=[{"reason": HOSTILE}])
    write_run(tmp_path / "old" / "0.json")
    paths = ["old", "new"] if request.param == "compare" else ["new", "gone\x1b[2J<script>"]
    return request.param, *paths, "-s", suite


def test_in_the_terminal(command):
    done = run(*command)
    assert "<script>" in done.out
    assert not CONTROLS.search(done.out + done.err)
    assert not re.search("^# h", done.out, re.MULTILINE)


def test_in_markdown(command):
    source = run(*command, "--markdown", "-").out
    page = Page(markdown.render(source))
    assert page.tags <= {"h2", "h3", "p", "strong", "br", "ul", "li", "table", "thead", "tbody", "tr", "th", "td"}
    assert "<script>x</script>]]>\"'&[/b][red]|**b** ![i](u)" in page.text
    assert not CONTROLS.search(source)


@pytest.mark.parametrize("command", ["report", "compare"], indirect=True)
def test_in_html_which_fetches_nothing(command):
    source = run(*command, "--html", "-").out
    page = Page(source)
    assert "<script>x</script>" in page.text
    assert "svg" in page.tags
    assert not page.tags & {"script", "link", "img", "iframe"}
    assert all(value.startswith("#") for name, value in page.attributes if name in ("href", "src"))
    assert not re.search(r"url\(|@import", source)
    assert not CONTROLS.search(source)


@pytest.mark.parametrize("command", ["check"], indirect=True)
def test_in_junit(command):
    top = ElementTree.fromstring(run(*command, "--junit", "-").out)
    assert "<script>x</script>]]>" in top[0].get("name")
    assert not top.findall(".//script")


def test_a_file_name_that_is_not_utf_8(suite, tmp_path):
    log = write_log(tmp_path / "caf\udce9.jsonl", call("get_usage"))
    for command in ("check", "report"):
        done = run(command, log, "gone\udce9", "-s", suite, "--json", "--markdown", "out.md")
        assert (done.status, done.out.count("\n")) == (2, 1)


@given(st.text("ab1 \n\\`*_[]()<>&#|~!-+=.:;/", min_size=1).filter(str.strip))
def test_any_text_comes_back_from_markdown_as_it_went_in(text):
    for source in (escape(text), f"- {escape(text)}", f"| h |\n|---|\n| {escape(text)} |"):
        page = Page(markdown.render(source))
        assert page.text.replace("\u2060", "").removeprefix("\n\n\nh").strip() == one_line(text, 2000)
