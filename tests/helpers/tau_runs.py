"""Made-up runs in the shape of tau-bench's results: a customer exchanges a lamp."""

import json

LAMP = {
    "name": "Reading Lamp",
    "product_id": "7001",
    "variants": {
        id: {"item_id": id, "options": {"colour": colour, "power": "USB"}, "available": True, "price": price}
        for id, colour, price in (("5550001", "white", 30.5), ("5550002", "green", 31.0), ("5550003", "black", 44.0))
    },
}
ORDER = {"order_id": "#W77", "status": "delivered", "items": [{"name": "Reading Lamp", "item_id": "5550001"}]}


def exchange(new_item):
    arguments = {"item_ids": ["5550001"], "new_item_ids": [new_item], "payment_method_id": "card_91"}
    return "exchange_delivered_order_items", {"order_id": "#W77", **arguments}


def tau_run(task=1, *, sends="5550002", policy="# Retail agent policy\nConfirm before any change.", chatter=0):
    """The task is to exchange the lamp for the green one, 5550002."""
    messages = [{"role": "system", "content": policy}]

    def says(role, text):
        messages.append({"role": role, "content": text})

    def calls(name, arguments, result):
        id, function = f"c{len(messages)}", {"name": name, "arguments": json.dumps(arguments)}
        messages.append({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": function}]})
        messages.append({"role": "tool", "tool_call_id": id, "content": json.dumps(result)})

    says("user", f"Hello, this is Noor ({task}). I would like another colour for the lamp in #W77.")
    calls("find_user_id_by_email", {"email": "noor@example.com"}, "noor_4")
    calls("get_order_details", {"order_id": "#W77"}, ORDER)
    calls("get_product_details", {"product_id": "7001"}, LAMP)
    for n in range(chatter):
        says("assistant", "\n\n".join(f"{line}. Remark {n}, line {line}." for line in range(1, 13)))
        says("user", "I see.")
    says("assistant", "Which colour would you like?")
    says("user", "Yes, the green one please.")
    calls(*exchange(sends), ORDER | {"status": "exchange requested"})
    says("assistant", "That is arranged.")
    name, arguments = exchange("5550002")
    wanted = {
        "instruction": "You want the green lamp.",
        "actions": [{"name": name, "kwargs": arguments}],
        "outputs": [],
    }
    return {"task_id": task, "trial": 0, "reward": 1, "info": {"task": wanted}, "traj": messages}


def write_runs(path, *runs):
    path.write_text(json.dumps(runs))
    return path
