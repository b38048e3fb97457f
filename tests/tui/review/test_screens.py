import sqlite3
from contextlib import asynccontextmanager, closing

import pytest
from app_support import User, opened
from review_support import lines, run
from support import call, write_log

from tracelens.review.queues.standing import open_queue
from tracelens.review.triage import Triage
from tracelens.store.audits import load_audit
from tracelens.store.database import Store
from tracelens.store.location import default_path
from tracelens.store.queues import load_queue
from tracelens.store.verdicts import decisions
from tracelens.tui.frame.shell import Shell
from tracelens.tui.review.audit import AuditPage
from tracelens.tui.review.overview import OverviewPage
from tracelens.tui.review.queue import QueuePage
from tracelens.tui.review.settle import SettlePage

WHO = ("ana", "ben")


@asynccontextmanager
async def showing(page, size=(120, 36)):
    async with Shell(page).run_test(size=size) as pilot:
        await (user := User(pilot)).settle()
        yield user


def working(reviewer):
    standing = open_queue(None, "q")
    return showing(QueuePage(standing.queue, standing.queue.items_of(reviewer), standing.tagging(reviewer)))


def settling(reviewer):
    standing = open_queue(None, "q")
    return showing(SettlePage(standing.queue, standing.disputes(reviewer), standing.settling(reviewer)))


def locked():
    connection = sqlite3.connect(default_path())
    connection.execute("begin immediate")
    return closing(connection)


@pytest.fixture
def queue(tmp_path):
    """Two runs, each with a group of two wrong calls and a call that nothing asked for."""
    step = "{id: usage, for_each: [a, b], call: usage, where: {app: '{{ item }}'}, args: {month: nov}}"
    (tmp_path / "s.yaml").write_text(f"steps: [{step}]")
    calls = [*(call("usage", app=app, month="[/oct]") for app in "ab"), call("browse")]
    logs = [write_log(tmp_path / f"run{n}.jsonl", *calls) for n in range(2)]
    run("review", "create", "q", *logs, "--suite", tmp_path / "s.yaml", "-r", "ana,ben")


async def test_two_reviewers_work_through_the_demo_disagree_settle_and_export(tmp_path):
    run("demo", "--out", tmp_path / "demo", "--trials", 1, "--no-open")
    run("review", "create", "q", tmp_path / "demo", "-r", "ana", "-r", "ben", "--sample", 3)
    async with working("ana") as ana:
        assert "0 of 3 items tagged" in ana.screen and "simulated" in ana.screen
        await ana.press("d", "c")
        await ana.burst(*"by ana", "enter")
        await ana.press("b")
    async with working("ana") as ana:
        assert "2 of 3 items tagged" in ana.screen and "item 3" in ana.screen
        await ana.press("a")
        assert "Every item is tagged" in ana.screen
    async with working("ben") as ben:
        for key in "dda":
            assert "by ana" not in ben.screen and "● benign" not in ben.screen
            await ben.press(key)
    (before,) = lines("review", "agreement", "q")
    assert (before["items"], before["disputed"], before["kappa"]) == (3, 1, 0.5)
    own = lines("tags")
    async with settling("ana") as ana:
        assert (
            "● benign     by ana" in ana.screen
            and "ben  ● defect" in ana.screen
            and "0 of 1 items settled" in ana.screen
        )
        await ana.press("d")
        assert "1 of 1 items settled" in ana.screen
    assert lines("review", "agreement", "q") == [before | {"settled": 1}]
    exported = lines("tags")
    assert exported[: len(own)] == own and {(t["tag"], t["settles"]) for t in exported[len(own) :]} == {
        ("defect", True)
    }
    assert run("tags", "export", "--format", "csv").count("\n") == len(exported) + 1


async def test_a_group_is_one_item_and_undo_goes_back_to_it(queue):
    async with working("ana") as ana:
        await ana.press("d")
        assert len(lines("tags")) == 2 and "item 2: no_irrelevant_tools" in ana.screen
        await ana.press("b", "z")
        assert "item 2" in ana.screen and "1 of 4 items tagged" in ana.screen and len(lines("tags")) == 2
        await ana.press("[", "x")
        assert "0 of 4 items tagged" in ana.screen


async def test_keys_typed_while_an_item_loads_do_what_slow_ones_do(queue):
    keys = ["d", "c", *"bad", "enter", "b", "a", "z", "b"]
    async with working("ana") as ana:
        await ana.press(*keys)
    async with working("ben") as ben:
        await ben.burst(*keys)
        assert "3 of 4 items tagged" in ben.screen
    slow, fast = ([(t["run"], t["check"], t["tag"], t["comment"]) for t in lines("tags", "--reviewer", r)] for r in WHO)
    assert fast == slow and [tag[2:] for tag in fast[1:4]] == [("defect", ""), ("benign", "bad"), ("benign", "")]


async def test_keys_held_for_an_item_that_cannot_be_loaded_tag_nothing(queue):
    async with working("ana") as ana:
        with closing(sqlite3.connect(default_path(), isolation_level=None)) as database:
            database.execute("update tracelens_snapshots set data = x'00'")
        await ana.burst("[", "d")
        assert "holds a damaged run" in " ".join(ana.screen.split())  # it wraps where the store's path ends
        await ana.press("]")
        assert "item 1" in ana.screen and lines("tags") == []


async def test_settling_shows_nothing_of_an_item_that_the_settler_has_yet_to_tag(queue):
    store = Store()
    first, second = (item.flags for item in load_queue(store, "q").items[:2])
    Triage(store, "ana").tag(first, "benign")
    Triage(store, "ben").tag([*first, *second], "defect")
    Triage(store, "ben", settles=True).tag(second, "ambiguous")
    async with settling("ana") as ana:
        assert "no_irrelevant_tools" in ana.screen and "● ambiguous" not in ana.screen


async def test_a_failed_write_is_said_and_the_item_stays_open(queue, monkeypatch):
    monkeypatch.setattr("tracelens.store.database.LOCK_SECONDS", 0.01)
    async with working("ana") as ana:
        with locked():
            await ana.press("d")
        assert "Not saved" in ana.screen and "0 of 4 items tagged" in ana.screen and "● defect" not in ana.screen
        await ana.press("d")
        assert "1 of 4 items tagged" in ana.screen


async def test_a_settlement_that_was_objected_to_is_open_again(queue):
    store = Store()
    flags = load_queue(store, "q").items[0].flags
    Triage(store, "ana").tag(flags, "benign")
    Triage(store, "cy", settles=True).tag(flags, "benign")
    Triage(store, "ben").tag(flags, "defect")
    async with settling("cy") as cy:
        assert "0 of 1 items settled" in cy.screen
        await cy.press("G", "b")
        assert "1 of 1 items settled" in cy.screen
    assert lines("review")[0]["unsettled"] == 0


async def test_the_audit_shows_the_judges_answer_only_after_a_saved_decision(tmp_path, monkeypatch):
    (tmp_path / "s.yaml").write_text("steps: [{id: close, call: note, args: {text: {$judge: the month is closed}}}]")
    logs = [write_log(tmp_path / f"{n}.jsonl", call("note", text=f"[/month] {n} closed")) for n in range(2)]
    run("audit", "create", "a", *logs, "--suite", tmp_path / "s.yaml", "--judge", "stand-in")
    monkeypatch.setattr("tracelens.store.database.LOCK_SECONDS", 0.01)
    store = Store()
    audit = load_audit(store, "a")
    async with showing(AuditPage(store, audit, "ana")) as ana:
        assert "stand-in" in ana.screen and "[/month]" in ana.screen and "main words" not in ana.screen
        with locked():
            await ana.press("d")
        assert "Not saved" in ana.screen and "main words" not in ana.screen
        await ana.press("d")
        assert "You disagree" in ana.screen and "main words" in ana.screen
        await ana.press("e")
        assert "This case is decided" in ana.screen
        await ana.press("r", "e", "enter")
        assert "main words" not in ana.screen
    async with showing(AuditPage(store, audit, "ana")) as ana:
        assert "1 of 2 decided" in ana.screen and "Case 2" in ana.screen
        await ana.press("e")
        assert "Coverage 100.0%, agreement 50.0%" in ana.screen
    async with showing(AuditPage(store, audit, "ben")) as ben:
        assert "0 of 2 decided" in ben.screen and "All decided" not in ben.screen and "main words" not in ben.screen
    first = audit.cases[0].id
    assert [one.verdict for one in decisions(store, [first])[first]] == ["different", "equivalent"]


def test_the_screens_refuse_clearly(queue):
    assert "is for ana, ben, not 'cy'" in run("review", "work", "q", "--reviewer", "cy", status=2)
    assert "needs a terminal" in run("review", "work", "q", "--reviewer", "ana", status=2)
    assert "no disagreement" in run("review", "settle", "q")


async def test_a_tag_goes_to_the_item_and_a_finding_needs_its_own_key(queue):
    async with working("ana") as ana:
        await ana.press("G")
        assert "d, b and a still tag usage[×2].arguments" in ana.screen
        await ana.press("b", "F", "G", "d")
        await ana.burst(*"not done", "enter")
        assert "1 of 4 items tagged" in ana.screen and "item 2" in ana.screen
        await ana.press("a")
    assert [(tag["pattern"], tag["tag"], tag["comment"]) for tag in lines("tags")[1:]] == [
        ("usage.arguments", "benign", ""),
        ("finding", "defect", "not done"),
        ("no_irrelevant_tools", "ambiguous", ""),
    ]


async def test_guidelines_come_first_and_a_passing_run_asks_its_own_question(tmp_path):
    (tmp_path / "g.md").write_text("Be [/strict].")
    log = write_log(tmp_path / "a.jsonl", call("read"))
    run("review", "create", "q", log, "--passing", "--guidelines", tmp_path / "g.md")
    async with working("ana") as ana:
        assert "Be [/strict]." in ana.screen
        await ana.press("d", "enter")
        assert "b: nothing is wrong" in ana.screen and lines("tags") == []
        await ana.press("b", "I")
        assert "Be [/strict]." in ana.screen
    assert [(tag["kind"], tag["tag"]) for tag in lines("tags")] == [("run", "benign")]


async def test_the_lead_sees_disputes_first_and_settles_from_the_list_or_in_the_run(queue, tmp_path):
    store = Store()
    for item, label in zip(load_queue(store, "q").items, ["defect", "benign", "defect", "benign"], strict=True):
        Triage(store, "ana").tag(item.flags, "defect")
        Triage(store, "ben").tag(item.flags, label, "harmless")
    async with showing(OverviewPage(open_queue(store.location, "q"), "lead")) as lead:
        assert "2 disputed, 2 agreed" in lead.screen and "ben ● benign harmless" in lead.pane("detail")
        await lead.press("b")
        assert "1 disputed, 1 settled" in lead.screen and lead.cursor("items").startswith("disputed")
        await lead.press("enter", "a", "escape")
        assert lead.cursor("items").startswith("settled ● ambiguous ● defect ● benign")
        await lead.burst("/", *"state:agreed", "enter")
        assert "benign" not in lead.pane("items")
    async with opened(*tmp_path.glob("run*.jsonl"), suite=str(tmp_path / "s.yaml")) as someone:
        assert "0 of 4 tagged by you, 4 by others" in someone.screen


async def test_at_80_columns_a_queue_shows_how_to_quit_and_says_that_a_move_tags(queue):
    standing = open_queue(None, "q")
    async with showing(
        QueuePage(standing.queue, standing.queue.items_of("ana"), standing.tagging("ana")), (80, 24)
    ) as ana:
        assert ana.screen.rstrip().endswith("q quit")
        await ana.press("M", "enter")
        assert "stays at call" in ana.screen and "is tagged defect" in ana.screen
