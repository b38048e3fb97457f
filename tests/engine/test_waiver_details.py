"""A waiver covers only what was reviewed."""

import pytest
from dialogues import agent, checked, does

from tracelens.engine.waivers import Waiver, Waivers, read_waivers, write_waivers
from tracelens.errors import TracelensError
from tracelens.results.flags import flag_of
from tracelens.review.exports.waiving import plan_waivers
from tracelens.store.tags import Tag, timestamp
from tracelens.trace.model import Call

ANY = "tools: {allow: '*', repeats: warn}\n"


def benign(result, comment=""):
    flags = (flag_of(result, root) for root in result.roots)
    return [Tag(flag=flag, label="benign", reviewer="ana", comment=comment, at=timestamp()) for flag in flags]


def waivers_of(result, existing=(), comment=""):
    return plan_waivers({result.suite.name}, benign(result, comment), existing).waivers


def exits(code):
    return Call(tool="Bash", kind="shell", args={"command": "make"}, status="error", text="", exit_code=code)


@pytest.mark.parametrize(
    ("suite", "seen", "other"),
    [
        (
            "let: {words: '{{ answer | split }}', short: '{{ words | length < 2 }}'}\n"
            "rules: [{id: r, expect: '{{ short }}'}]",
            [agent("All done")],
            [agent("Sold everything")],
        ),
        (
            "rules: [{id: r, each: ping, let: {up: \"{{ call.text == 'up' }}\"}, expect: '{{ up }}'}]",
            [does("ping")],
            [Call(tool="ping", status="ok", text="on fire")],
        ),
        ("rules: [{id: r, each: shell, status: error, never: true}]", [exits(1)], [exits(139)]),
        ("rules: [{id: r, each: mail, never: true}]", [does("mail", to="a")] * 2, [does("mail", to="a")] * 3),
        (
            "steps: [{id: a, call: wipe}, {id: b, call: log, needs: a}, {id: c, call: check, needs: b}]",
            [does("wipe", disk="spare"), does("log")],
            [does("wipe", disk="main"), does("log")],
        ),
    ],
)
def test_a_waiver_holds_for_what_was_seen_and_no_more(suite, seen, other):
    waive = Waivers(waivers_of(checked(ANY + suite, *seen))).apply
    assert checked(ANY + suite, *seen, waive=waive).verdict == "pass"
    assert len(checked(ANY + suite, *other, waive=waive).roots) == 1


MAIL = ANY + "rules: [{id: r, each: mail, never: true}]"


def test_fewer_forbidden_calls_than_were_reviewed_are_covered():
    waive = Waivers(waivers_of(checked(MAIL, does("mail"), does("mail")))).apply
    assert checked(MAIL, does("look"), does("mail"), waive=waive).verdict == "pass"


def test_a_comment_that_is_added_later_reaches_the_waiver_and_one_written_by_hand_stays():
    result = checked(MAIL, does("mail"))
    commented = waivers_of(result, waivers_of(result), comment="a test address")
    assert [one.reason for one in commented] == [one.reason for one in waivers_of(result, commented)]
    assert commented[0].reason == "a test address"


def test_the_file_keeps_peoples_comments_and_holds_no_credential(tmp_path):
    path = tmp_path / "waivers.yaml"
    path.write_text(
        "# Ask Bo first.\ntracelens_waivers: 1\nwaivers:\n"
        '- check: "m"  # until May\n  evidence: "1"\n  reason: "see # 4"\n# About z.\n- {check: z, evidence: "2"}\n'
    )
    leaky = Waiver(check="a", evidence="3", failure="psql postgresql://app:madeUpPassword@db/shop failed")
    for _ in range(2):
        write_waivers(path, [leaky, *(one for one in read_waivers(path) if one.check != "a")])
    text = path.read_text()
    assert "madeUp" not in text
    assert text.count("# Ask Bo first.\ntracelens_waivers") == 1
    assert '# until May\n- check: "m"' in text
    assert '# About z.\n- check: "z"' in text


def test_a_mistyped_key_is_answered_with_its_line_and_the_right_key(tmp_path):
    (path := tmp_path / "w.yaml").write_text("tracelens_waivers: 1\nwaivers:\n- check: a\n  evidense: b\n")
    with pytest.raises(TracelensError, match=r"w\.yaml:4: unknown key 'evidense'; did you mean 'evidence'"):
        read_waivers(path)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_each_comment_moves_with_its_waiver(tmp_path, encoding, newline):
    path = tmp_path / "waivers.yaml"
    path.write_text(
        "# top\ntracelens_waivers: 2\nwaivers:\n"
        "# above z\n- check: z\n  # inside z\n  evidence: e  # ends z\n"
        "# above a\n- {check: a, evidence: '# no comment'}\n# last\n",
        encoding=encoding,
        newline=newline,
    )
    write_waivers(path, read_waivers(path))
    lines = [line for line in path.read_text().splitlines() if line.startswith(("#", "- "))]
    assert lines[-8:] == [
        "# top",
        "# above a",
        "# last",
        '- check: "a"',
        "# above z",
        "# inside z",
        "# ends z",
        '- check: "z"',
    ]


@pytest.mark.parametrize(
    "text", ["12e34", "null", "a: b # c", 'say "x"\nthen\ty', "\x85\u2028\x7f é 🙂", "word " * 100]
)
def test_any_text_in_a_waiver_reads_back_as_it_was(tmp_path, text):
    waiver = Waiver(check="a", evidence=text, reason=text, by=(text,), cascades=[("b", text), ("c", text, text)])
    write_waivers(tmp_path / "waivers.yaml", [waiver])
    assert read_waivers(tmp_path / "waivers.yaml") == [waiver]


def test_a_newer_file_asks_for_an_upgrade_whatever_keys_it_has(tmp_path):
    (path := tmp_path / "w.yaml").write_text("tracelens_waivers: 3\nexpiries: []\n")
    with pytest.raises(TracelensError, match=r"w\.yaml: written by a newer tracelens, as version 3; upgrade"):
        read_waivers(path)
