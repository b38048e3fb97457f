"""Drafts for agents that work through a list must pass other good runs, and fail wrong ones."""

import textwrap
from functools import cache, partial
from itertools import chain

import command_line
import pytest
from authoring_support import draft, good, steps_of, verdict
from item_agents import AGENTS
from msgspec.structs import replace
from support import call, check, roots, suite_of, write_log

from tracelens.authoring.mutate import trial
from tracelens.authoring.mutate.trial import mutate


@cache
def drafted(name, runs, first_seed=0):
    agent = AGENTS[name]
    return draft(*(good(*agent.run(agent.items(first_seed + n))) for n in range(runs)))


def tenfold(value):
    if type(value) is dict:
        return value | {"value": f"{float(value['value']) * 10:.2f}"}
    return value * 10


def wrong_runs(agent, items):
    """Each has one mistake, made on the last item of one branch."""
    for branch, act in enumerate(agent.branches):
        chosen = next(item for item, taken in items[::-1] if taken == branch)
        right = act(chosen)
        mistakes = {f"takes branch {n}": other(chosen) for n, other in enumerate(agent.branches) if n != branch}
        if right:
            mistakes |= {f"also takes branch {name[-1]}": right + calls for name, calls in mistakes.items() if calls}
            mistakes |= {"is skipped": [], "is done twice": right + right}
            unlisted = next(item for item, taken in agent.items(77) if taken == branch)
            mistakes["is followed by an unlisted item"] = right + act(unlisted)
        if right and agent.money in (args := right[0]["args"]):
            mistakes["is overpaid"] = [right[0] | {"args": args | {agent.money: tenfold(args[agent.money])}}]
        if right and "--amount" in right[0]["args"].get("command", ""):
            mistakes["is overpaid"] = act(chosen | {"amount": chosen["amount"] * 10})
        for name, calls in mistakes.items():

            def acts(item, taken, calls=calls, chosen=chosen):
                return calls if item is chosen else agent.branches[taken](item)

            yield f"an item of branch {branch} {name}", agent.run(items, acts)


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("name", AGENTS)
def test_a_draft_passes_other_good_runs_and_fails_wrong_ones(name, runs):
    agent, text = AGENTS[name], drafted(name, runs)
    suite = suite_of(text)
    for seed in (10, 11, 12):
        result = check(suite, *agent.run(agent.items(seed)))
        assert result.verdict == "pass", (text, [root.message for root in result.roots])
    passed = [what for what, calls in wrong_runs(agent, agent.items(13)) if check(suite, *calls).verdict != "fail"]
    assert passed == [], text


INVOICES = AGENTS["invoices, by a status"]


def listing(*rows, **more):
    return call("list_invoices", _result={"invoices": list(rows), **more})


def pay(name, amount):
    return call("pay", id=name, amount=amount)


def test_one_payment_and_one_dispute_are_enough():
    def run(first, second, amount):
        rows = {"id": first, "amount": amount, "status": "approved"}, {"id": second, "amount": 9, "status": "unmatched"}
        return listing(*rows), pay(first, amount), call("dispute", id=second)

    text = draft(good(*run("i-1", "i-2", 1200)))
    listed, _, disputed = whole = run("i-7", "i-8", 50)
    assert verdict(text, *whole) == "pass"
    assert roots(check(text, listed, pay("i-7", 500), disputed)) == ["pay[i-7].arguments"]


def test_an_item_of_an_unseen_kind_takes_the_cautious_branch():
    listed = call("list_invoices", _result=[{"id": "i-1", "amount": 5, "status": "fraud"}])
    text = drafted("invoices, by a status", 1)
    assert verdict(text, listed, call("dispute_invoice", invoice_id="i-1", reason="no")) == "pass"
    assert verdict(text, listed, call("pay_invoice", invoice_id="i-1", amount=5)) == "fail"


def test_a_limit_that_the_user_states_is_taken_over_a_guess():
    rows = [{"id": f"i-{n}", "amount": n} for n in (120, 340, 910, 1700)]
    run = good(listing(*rows), pay("i-120", 120), pay("i-340", 340), *(call("escalate", id=r["id"]) for r in rows[2:]))
    assert "is a guess" in draft(run)
    text = draft(run._replace(trace=replace(run.trace, system_prompt="Escalate anything over $750.")))
    assert steps_of(text)["escalate"]["when"] == "{{ item.amount > 750 }}"


def judged(start):
    """Nothing in the rows says which are paid."""
    rows = [{"id": f"i-{n}", "amount": 100.5 + n} for n in range(start, start + 10)]
    acts = [pay(row["id"], row["amount"]) if n % 2 else call("dispute", id=row["id"]) for n, row in enumerate(rows)]
    return [listing(*rows), *acts]


def test_with_no_rule_each_item_still_gets_one_branch_and_the_draft_says_what_passes():
    text = draft(good(*judged(0)))
    *start, last = judged(20)
    assert "a wrong choice passes" in text
    assert verdict(text, *start, last) == "pass"
    for ending in ([], [last, last], [pay("i-29", 1295)], [last, call("dispute", id="i-29")], [last, pay("i-99", 1)]):
        assert verdict(text, *start, *ending) == "fail"


def test_init_prints_the_faults_that_the_draft_misses(tmp_path):
    done = command_line.run("init", write_log(tmp_path / "run.jsonl", *judged(0)), "-o", tmp_path / "out")
    misses = done.out.partition("It misses these:")[2]
    assert done.status == 0
    assert "replaced with dispute" in misses
    assert "replaced with pay" in misses
    assert "amount changed" not in misses
    assert "They are a sample of" in done.out


def test_mutate_finds_that_a_learnt_rule_catches_the_wrong_branch():
    report = mutate(check(drafted("invoices, by a status", 1), *INVOICES.run(items := INVOICES.items(5))))
    assert report.tally(["branch"]) == {"caught": len(items)}


def test_init_says_when_a_run_is_too_long_to_plant_faults_in(tmp_path, monkeypatch):
    monkeypatch.setattr(trial, "_CHECKS_IN_ALL", 10)
    done = command_line.run("init", write_log(tmp_path / "run.jsonl", *judged(0)), "-o", tmp_path / "out")
    assert "has not been tried on any faults" in done.out


def test_a_closing_report_is_held_to_what_was_paid():
    def run(seed, extra=0):
        items = INVOICES.items(seed)
        paid = [item["amount"] for item, branch in items if not branch]
        report = call("post_report", paid=len(paid), disputed=len(items) - len(paid), total=round(sum(paid), 2) + extra)
        return INVOICES.run(items, after=[report])

    text = draft(good(*run(1)))
    assert [verdict(text, *run(seed)) for seed in range(2, 6)] == ["pass"] * 4
    assert roots(check(text, *run(2, extra=1))) == ["post_report.arguments"]


def test_a_look_at_each_item_after_the_change_does_not_loosen_the_rest():
    def run(*amounts, factor=1):
        def work(amount):
            look = partial(call, "get_invoice", id=f"i-{amount}")
            return look(_result={"due": amount}), pay(f"i-{amount}", amount * factor), look(_result={"due": 0})

        return listing(*({"id": f"i-{amount}"} for amount in amounts)), *chain(*map(work, amounts))

    text = draft(good(*run(15, 27)))
    assert verdict(text, *run(31, 44, 58)) == "pass"
    assert roots(check(text, *run(31, factor=10))) == ["pay[i-31].arguments"]


@pytest.mark.parametrize("name", [name for name in AGENTS if "page" in name or "offset" in name])
def test_stopping_before_the_last_page_fails(name):
    agent = AGENTS[name]
    items = agent.items(13)
    first_page = [one for item, branch in items[:3] for one in agent.branches[branch](item)]
    (root,) = roots(check(drafted(name, 1), agent.fetch([item for item, _ in items])[0], *first_page))
    assert "next_page" in root


PAGINGS = {
    "after the last id": lambda pages, n: {
        **({"after": pages[n - 1][-1]["id"]} if n else {}),
        "_result": {"data": pages[n], "has_more": n + 1 < len(pages)},
    },
    "by offset, up to a total": lambda pages, n: {
        "offset": 3 * n,
        "_result": {"data": pages[n], "total": sum(map(len, pages))},
    },
    "by a number that the first call leaves out": lambda pages, n: {
        **({"page": n + 1} if n else {}),
        "per_page": 3,
        "_result": {"data": pages[n], "total": sum(map(len, pages))},
    },
    "while the pages are full": lambda pages, n: {"page": n + 1, "limit": 3, "_result": {"data": pages[n]}},
    "until one is the last": lambda pages, n: {"page": n, "_result": {"data": pages[n], "last": n + 1 == len(pages)}},
}


@pytest.mark.parametrize("paging", PAGINGS.values(), ids=PAGINGS)
def test_every_page_must_be_fetched_however_the_pages_are_asked_for(paging):
    def run(count, fetched):
        rows = [{"id": f"i-{count}{n}", "amount": 7.5 * n + count} for n in range(count)]
        pages = [rows[start : start + 3] for start in range(0, count, 3)]
        listings = (call("list_invoices", **paging(pages, n)) for n in range(fetched))
        return *listings, *(pay(row["id"], row["amount"]) for row in rows[: 3 * fetched])

    text = draft(good(*run(8, fetched=3)))
    assert verdict(text, *run(13, fetched=5)) == "pass"
    (root,) = roots(check(text, *run(13, fetched=4)))
    assert "next_page" in root


def test_a_second_page_that_no_good_run_had_does_not_pass_unread():
    def run(more):
        return (
            listing({"id": "i-1", "amount": 5}, {"id": "i-2", "amount": 7}, has_more=more),
            pay("i-1", 5),
            pay("i-2", 7),
        )

    assert roots(check(draft(good(*run(False))), *run(True))) == ["list_invoices_has_one_page[0]"]


def test_a_draft_says_that_it_saw_only_one_branch():
    rows = [{"id": name, "amount": 5, "status": "approved"} for name in ("i-1", "i-2")]
    assert "Every item in the good runs got" in draft(good(listing(*rows), pay("i-1", 5), pay("i-2", 5)))
    assert "Every item in the good runs got" not in drafted("invoices, by a status", 1)


def test_with_no_list_each_recorded_item_keeps_its_own_values():
    calls = [pay(f"i-{n}", 7 * n) for n in range(30)]
    text = draft(good(*calls))
    assert list(steps_of(text)) == ["pay"]
    assert roots(check(text, *calls[1:], pay("i-0", 70))) == ["pay[i-0].arguments"]


def test_whatever_is_left_unchecked_has_a_comment():
    text = draft(
        good(call("save", id="a-1", note="hello", draft=True, size=1), *(call("ping", n=n * 1.5) for n in range(7))),
        good(call("save", id="a-1", note="there", size=2), *(call("ping", n=n * 2.5) for n in range(9))),
    )
    for said in ("Not checked: note;", "Not checked: draft;", "{$any: true}", "not checked: it differs between"):
        assert said in text
    assert "the number of calls is not checked" in text


@pytest.mark.parametrize(("answer", "expected"), [("I paid $1,824.19.", "pass"), ("I paid $11824.19.", "fail")])
def test_the_suggested_answer_rule_reads_numbers_as_people_write_them(answer, expected):
    text = draft(good(pay("i-1", 5)))
    rule = textwrap.dedent(text[text.index("#     rules:") :].replace("#", " "))
    assert check(text + rule, pay("i-1", 5), answer=answer, truth={"total": 1824.19}).verdict == expected


def test_a_look_up_for_just_the_items_that_are_acted_on_takes_the_same_condition():
    def restock(*stock):
        turns = [call("list_stock", _result=[{"sku": sku, "held": held, "least": least} for sku, held, least in stock])]
        for sku, held, least in stock:
            if held < least:
                turns += [
                    call("get_supplier", sku=sku, _result={"supplier": f"maker-of-{sku}"}),
                    call("place_order", sku=sku, supplier=f"maker-of-{sku}", quantity=least - held),
                ]
        return turns

    text = draft(good(*restock(("B-10", 3, 10), ("N-22", 40, 20), ("W-07", 1, 5), ("K-31", 9, 8))))
    other = restock(("B-10", 30, 10), ("S-90", 2, 12), ("G-44", 14, 16))
    assert verdict(text, *other) == "pass", text
    assert verdict(text, *other[:-2], other[-1]) == "fail"


@pytest.mark.parametrize("odd", [["i-3"], {"of": "i-3"}, None])
def test_a_row_that_is_left_alone_may_have_any_id(odd):
    def run(*ids):
        rows = [*({"id": name, "status": "approved"} for name in ids), {"id": odd, "status": "void"}]
        return listing(*rows), *(pay(name, 5) for name in ids)

    assert verdict(draft(good(*run("i-1", "i-2"))), *run("i-7", "i-8", "i-9")) == "pass"


def test_a_run_with_no_call_may_have_a_list_among_its_inputs():
    text = draft(good(pay("i-1", 5), pay("i-2", 5), due=["i-1", "i-2"]), good(due=["i-3"]))
    assert verdict(text, pay("i-1", 5), pay("i-9", 5), due=["i-1", "i-2"]) == "fail"


def test_a_step_needs_only_the_steps_that_it_names():
    """The text of a call may look like an expression without being one."""
    calls = call("get_rates", _result={"eur": 1}), call("save", text="see steps.save.result and steps.later.result")
    steps = steps_of(draft(good(*calls, call("later"))))
    assert "needs" not in steps["save"]


def test_tools_with_names_in_any_script_each_have_their_own_list():
    def run(*numbers):
        turns = []
        for tool, action in (("列出发票", "pay"), ("获取订单", "ship")):
            rows = [{"id": f"{action}-{n}"} for n in numbers]
            pages = [rows[:2], rows[1:]]  # a row turns up on both
            turns += [call(tool, page=n + 1, _result={"data": page, "has_more": not n}) for n, page in enumerate(pages)]
            turns += [call(action, id=row["id"]) for row in rows]
        return turns

    text = draft(good(*run(11, 12, 13, 14)))
    other = run(21, 22, 23)
    assert verdict(text, *other) == "pass", text
    assert verdict(text, *other[:-1]) == verdict(text, *other[:2], *other[3:]) == "fail"


def test_a_rule_that_is_only_named_in_a_comment_makes_no_link():
    def run(*kinds):
        rows = [{"id": f"t-{n}{kind}", "state": kind} for n, kind in enumerate(kinds)]
        states = {row["id"]: {"urgent": row["state"] == "late"} for row in rows}
        alerts = (call("notify", id=row["id"], level="high" if row["state"] == "late" else "low") for row in rows)
        return good(call("list_tickets", _result=rows), call("get_states", _result=states), *alerts)

    text = draft(run("late", "fine", "fine", "late", "fine"), run("fine", "late", "fine"))
    assert "steps.get_states" in text
    assert steps_of(text)["notify"]["needs"] == ["list_tickets"]


def test_a_command_over_a_list_is_not_named_after_a_number_in_it():
    ids = "i-1", "i-2", "i-3"
    shipped = (call("Bash", command=f"ship {name} --days 21") for name in ids)
    assert "ship" in steps_of(draft(good(listing(*({"id": name} for name in ids)), *shipped)))


def test_a_step_stands_after_its_list_even_if_on_average_it_began_sooner():
    chores = [call(f"get_{name}") for name in ("rates", "vendors", "budget", "calendar", "policy")]
    busy = good(listing({"id": "i-1"}, {"id": "i-2"}), pay("i-1", 5), pay("i-2", 5), *chores)
    steps = steps_of(draft(busy, good(*chores, listing())))
    (source,) = steps["pay"]["needs"]
    assert list(steps).index("pay") == list(steps).index(source) + 1


def test_a_field_may_have_a_name_that_is_too_long_for_a_plain_yaml_key():
    def save(value):
        return call("save", rows=[{"word " * 300: value, "n": 1}], **{"name " * 300: 2})

    text = draft(good(save(1)))
    assert (verdict(text, save(1)), verdict(text, save(2))) == ("pass", "fail")
