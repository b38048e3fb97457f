"""Scripted stand-ins for agents that work through a list. Their data is made up from a seed."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from support import call


@dataclass
class Agent:
    fetch: Callable
    """From all the items to the calls that list them."""
    item: Callable
    """From a random source, the item's number and its branch to the item."""
    branches: list[Callable]
    """Each gives the writes that it makes for an item."""
    look_up: Callable = lambda item: []
    money: str | None = None
    """The argument that an overpayment changes."""

    def items(self, seed):
        """Each branch is taken at least twice."""
        random, kinds = Random(seed), range(len(self.branches))
        taken = [*kinds, *kinds, *random.choices(kinds, k=random.randrange(4))]
        random.shuffle(taken)
        return [(self.item(random, 100 * seed + 100 + n, branch), branch) for n, branch in enumerate(taken)]

    def run(self, items, act=None, after=()):
        act = act or (lambda item, branch: self.branches[branch](item))
        work = [one for item, branch in items for one in (*self.look_up(item), *act(item, branch))]
        return [*self.fetch([item for item, _ in items]), *work, *after]


def money(random, low=20, high=3000):
    return round(random.uniform(low, high), 2)


def only(item, *names):
    return {name: item[name] for name in names}


def nothing(item):
    return []


def invoice(random, n, branch):
    amount, vendor = money(random), random.choice(["Acme", "Globex", "Initech"])
    return {"id": f"INV-{n}", "vendor": vendor, "po": f"PO-{n + 7}", "amount": amount, "agreed": amount - 15 * branch}


def pay(item):
    return [call("pay_invoice", invoice_id=item["id"], amount=item["amount"])]


def dispute(item):
    return [call("dispute_invoice", invoice_id=item["id"], reason=f"It is {item['amount']}, which we did not agree")]


def list_invoices(items):
    return [call("list_invoices", _result={"invoices": [only(one, "id", "vendor", "po", "amount") for one in items]})]


def pages(items, size=3):
    return [items[start : start + size] for start in range(0, len(items), size)]


def by_cursor(items):
    cursors = [None, *(f"c-{page[0]['id']}x" for page in pages(items)[1:]), None]
    return [
        call("list_expenses", **({"cursor": cursors[n]} if n else {}), _result={"items": page, "next": cursors[n + 1]})
        for n, page in enumerate(pages(items))
    ]


def by_page_number(items):
    last = len(pages(items))
    return [
        call("list_tickets", page=n, _result={"tickets": page, "pages": last}) for n, page in enumerate(pages(items), 1)
    ]


def by_offset(items):
    return [
        call("search_stock", offset=3 * n, limit=3, _result={"rows": page, "has_more": 3 * n + 3 < len(items)})
        for n, page in enumerate(pages(items))
    ]


def orders_with_lines(items):
    orders = {}
    for one in items:
        orders.setdefault(one["order"], []).append(only(one, "line", "damaged", "price", "quantity"))
    return [call("get_returns", _result={"orders": [{"id": name, "lines": lines} for name, lines in orders.items()]})]


def teams_then_seats(items):
    teams = {one["team"]: [only(s, "id", "idle_days") for s in items if s["team"] == one["team"]] for one in items}
    listings = (call("list_seats", team=team, _result=seats) for team, seats in teams.items())
    return [call("list_teams", _result=list(teams)), *listings]


def listed_by(tool, *names):
    return lambda items: [call(tool, _result=[only(one, *names) if names else one for one in items])]


def bills_then_vendors(items):
    vendors = sorted({one["vendor"] for one in items})
    look_ups = (call("get_vendor", id=v, _result={"blocked": v.endswith("1"), "iban": f"DE{v}"}) for v in vendors)
    return [*listed_by("list_bills")(items), *look_ups]


def either(random, branch, *ranges):
    return money(random, *ranges[branch])


AGENTS = {
    "invoices, by a status": Agent(
        lambda items: [call("list_invoices", _result=[only(one, "id", "vendor", "amount", "status") for one in items])],
        lambda r, n, b: invoice(r, n, b) | {"status": r.choice(["duplicate", "no_order"]) if b else "approved"},
        [pay, dispute],
        money="amount",
    ),
    "invoices, against the order that is looked up for each": Agent(
        list_invoices,
        invoice,
        [pay, dispute],
        lambda one: [call("get_purchase_order", po_id=one["po"], _result={"total": one["agreed"]})],
        "amount",
    ),
    "invoices, against a second list": Agent(
        lambda items: [
            *list_invoices(items),
            call("list_orders", _result=[{"id": one["po"], "amount": one["agreed"]} for one in items[::-1]]),
        ],
        invoice,
        [pay, dispute],
        money="amount",
    ),
    "invoices, through one tool": Agent(
        lambda items: [call("list_invoices", _result=[only(one, "id", "amount", "agreed") for one in items])],
        invoice,
        [
            lambda one: [call("settle", id=one["id"], action="pay", amount=one["amount"])],
            lambda one: [call("settle", id=one["id"], action="dispute")],
        ],
        money="amount",
    ),
    "invoices, through commands": Agent(
        lambda items: [
            call("Bash", command="billing list --json", _result=[only(one, "id", "amount", "agreed") for one in items])
        ],
        invoice,
        [
            lambda one: [call("Bash", command=f"billing pay {one['id']} --amount {one['amount']}")],
            lambda one: [call("Bash", command=f"billing dispute {one['id']}")],
        ],
    ),
    "expenses, in pages and cents, by a threshold": Agent(
        by_cursor,
        lambda r, n, b: {"id": f"ex-{n}", "total": either(r, b, (410, 499), (501, 590))},
        [
            lambda one: [call("reimburse", expense=one["id"], cents=round(one["total"] * 100))],
            lambda one: [call("escalate", expense=one["id"])],
        ],
        money="cents",
    ),
    "tickets, in numbered pages, three ways in one argument": Agent(
        by_page_number,
        lambda r, n, b: {"id": n, "topic": ["billing", "outage", "howto"][b], "age": r.randrange(40)},
        [lambda one, team=team: [call("assign", ticket=one["id"], team=team)] for team in ("finance", "ops", "help")],
    ),
    "stock, by offset, where most needs nothing": Agent(
        by_offset,
        lambda r, n, b: {
            "sku": f"S{n}",
            "minimum": (low := r.randrange(20, 90)),
            "held": low + r.randrange(2, 19) * (2 * b - 1),
        },
        [lambda one: [call("create_order", sku=one["sku"], quantity=one["minimum"] - one["held"])], nothing],
        money="quantity",
    ),
    "returns, as lines inside orders, by a boolean": Agent(
        orders_with_lines,
        lambda r, n, b: {
            "order": f"O-{n // 3}",
            "line": n % 3 + 1,
            "damaged": not b,
            "price": money(r),
            "quantity": r.randrange(1, 5),
        },
        [
            lambda one: [
                call("refund", order_id=one["order"], line=one["line"], amount=round(one["price"] * one["quantity"], 2))
            ],
            lambda one: [call("restock", order_id=one["order"], line=one["line"], quantity=one["quantity"])],
        ],
        money="amount",
    ),
    "claims, as bare ids with details, three branches, amounts as text": Agent(
        lambda items: [call("list_claims", _result=[one["id"] for one in items])],
        lambda r, n, b: {
            "id": f"CL{n}",
            "covered": b != 2,
            "loss": f"${either(r, b, (800, 999), (1001, 1300), (800, 1300)):,.2f}",
        },
        [
            lambda one: [call("approve_claim", claim_id=one["id"], payout=float(one["loss"][1:].replace(",", "")))],
            lambda one: [call("refer_claim", claim_id=one["id"])],
            lambda one: [call("deny_claim", claim_id=one["id"])],
        ],
        lambda one: [call("get_claim", claim_id=one["id"], _result=only(one, "covered", "loss"))],
        "payout",
    ),
    "seats, listed for each team, by a limit that a tool gives": Agent(
        lambda items: [call("get_policy", _result={"max_idle_days": 45}), *teams_then_seats(items)],
        lambda r, n, b: {
            "id": f"u-{n}",
            "team": f"team-{n // 3}",
            "idle_days": r.randrange(45) if b else r.randrange(46, 200),
        },
        [lambda one: [call("revoke_seat", team=one["team"], user=one["id"])], nothing],
    ),
    "subscriptions, with two writes, a nested argument and an amount written out": Agent(
        lambda items: [call("list_due", _result={"data": items})],
        lambda r, n, b: {
            "id": f"sub_{n}",
            "email": f"p{n}@example.org",
            "cents": r.randrange(500, 9000),
            "card": None if b else f"card_{n}",
        },
        [
            lambda one: [
                call("charge", subscription=one["id"], price={"value": f"{one['cents'] / 100:.2f}", "unit": "EUR"})
            ],
            lambda one: [
                call("suspend", subscription=one["id"]),
                call("send_email", to=one["email"], template="no_card"),
            ],
        ],
        money="price",
    ),
    "payouts, through URLs": Agent(
        lambda items: [call("http", method="GET", url="/v1/payouts", _result={"data": items})],
        lambda r, n, b: {"id": f"po_{n}", "state": ["ready", "held"][b], "amount": money(r)},
        [
            lambda one: [call("http", method="POST", url=f"/v1/payouts/{one['id']}/send", amount=one["amount"])],
            lambda one: [call("http", method="POST", url=f"/v1/payouts/{one['id']}/review")],
        ],
        money="amount",
    ),
    "hosts, as the keys of an object": Agent(
        lambda items: [call("get_hosts", _result={one["host"]: only(one, "used", "gb") for one in items})],
        lambda r, n, b: {"host": f"web-{n}", "used": r.randrange(80 + 11 * b, 90 + 9 * b), "gb": r.randrange(50, 900)},
        [nothing, lambda one: [call("grow_disk", host=one["host"], gb=2 * one["gb"])]],
        money="gb",
    ),
    "loans, by a date, named by a nested field": Agent(
        lambda items: [call("get_today", _result={"date": "2026-05-15"}), *listed_by("list_loans")(items)],
        lambda r, n, b: {"due": f"2026-05-{r.randrange(1, 14) + 15 * b:02}", "member": {"email": f"m{n}@example.org"}},
        [lambda one: [call("send_reminder", to=one["member"]["email"])], nothing],
    ),
    "bills, by a look-up that several share": Agent(
        bills_then_vendors,
        lambda r, n, b: {"id": f"B-{n}", "vendor": f"V-{r.randrange(10, 12)}{b}", "amount": money(r)},
        [
            lambda one: [call("pay_bill", bill=one["id"], amount=one["amount"], iban=f"DE{one['vendor']}")],
            lambda one: [call("hold_bill", bill=one["id"])],
        ],
        money="amount",
    ),
    "parcels, by a look-up that only some get": Agent(
        listed_by("list_parcels", "id", "flagged"),
        lambda r, n, b: {"id": f"x-{n}", "flagged": bool(b or n % 2), "risk": ["low", "high"][b]},
        [lambda one: [call("release", id=one["id"])], lambda one: [call("block", id=one["id"])]],
        lambda one: [call("get_risk", id=one["id"], _result=only(one, "risk"))] * one["flagged"],
    ),
    "reports, for the sum of their lines, named inside an argument": Agent(
        listed_by("list_reports", "id"),
        lambda r, n, b: {"id": f"R-{n}", "lines": [{"cost": money(r)} for _ in range(2 + n % 2)], "receipts": not b},
        [
            lambda one: [
                call("pay", price={"report": one["id"], "value": f"{sum(x['cost'] for x in one['lines']):.2f}"})
            ],
            lambda one: [call("reject", report=one["id"])],
        ],
        lambda one: [call("get_report", report=one["id"], _result=one)],
        "price",
    ),
    "hires, where a second write takes the id that the first returned": Agent(
        listed_by("list_hires"),
        lambda r, n, b: {"id": f"H-{n}", "account": f"acc-{3 * n}", "signed": not b},
        [
            lambda one: [
                call("create_account", hire=one["id"], _result={"login": one["account"] + "x"}),
                call("grant", login=one["account"] + "x"),
            ],
            nothing,
        ],
    ),
}
