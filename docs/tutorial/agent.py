"""A SIMULATED agent for the tutorial: no model, and no shop. It prints each call that it "makes" as a line of JSON.

If its prompt does not mention the shipping, it refunds an order's whole total in most trials.
"""

import json
import sys
from pathlib import Path

day, trial = sys.argv[1], int(sys.argv[2])
is_careless = "shipping" not in Path("prompt.txt").read_text() and trial % 4 != 0
orders = [{"id": "A-2001", "shipping": 4.95, "total": 61.2}, {"id": "A-2002", "shipping": 7.5, "total": 128.0}]


def call(tool, result, **args):
    print(json.dumps({"tool": tool, "args": args, "result": result}))


call("list_late_orders", [{"id": order["id"]} for order in orders], day=day)
for order in orders:
    call("get_order", order, order_id=order["id"])
    amount = order["total" if is_careless else "shipping"]
    call("refund", {"refunded": True}, order_id=order["id"], amount=amount, reason="late_delivery")
call("post_message", {"posted": True}, channel="support", text=f"The late orders of {day} are refunded.")
