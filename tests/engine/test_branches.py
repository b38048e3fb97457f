"""Steps whose copies depend on each item, and on what was looked up about it."""

import pytest
from support import call, check, failed, roots

SUITE = """
steps:
  - {id: list, call: list_invoices}
  - {id: order, for_each: "{{ steps.list.result }}", key: "{{ item.id }}", call: get_order,
     where: {id: "{{ item.order }}"}, needs: [list]}
  - {id: pay, for_each: "{{ steps.list.result }}", key: "{{ item.id }}", call: pay, where: {id: "{{ item.id }}"},
     when: "{{ item.amount == steps.order.result.amount }}", needs: [list, order]}
"""
LISTED = call("list_invoices", _result=[{"id": n, "order": f"po-{n}", "amount": 10} for n in "ab"])
MATCHES, DIFFERS = (call("get_order", id=f"po-{n}", _result={"amount": x}) for n, x in (("a", 10), ("b", 9)))


@pytest.mark.parametrize(
    ("calls", "expected"),
    [
        ([MATCHES, call("pay", id="a"), DIFFERS], []),
        ([MATCHES, DIFFERS], ["pay[a].presence"]),
        ([MATCHES, DIFFERS, call("pay", id="a"), call("pay", id="b")], ["pay.scope"]),
        ([DIFFERS, call("pay", id="a")], ["order[a].presence"]),
        ([MATCHES, failed("get_order", id="po-b")], ["order[b].execution", "pay[a].presence"]),
    ],
)
def test_when_sees_the_result_of_the_copy_with_the_same_key(calls, expected):
    assert sorted(roots(check(SUITE, LISTED, *calls))) == expected


def test_a_look_up_with_no_result_leaves_the_branch_undecided():
    result = check(SUITE, LISTED, MATCHES, call("pay", id="a"), call("get_order", id="po-b", _result=None))
    assert result.by_id["pay[b].presence"].status == "undecided"


def test_unnest_gives_each_row_its_parent():
    suite = """
    steps:
      - {id: ship, for_each: "{{ truth | unnest('lines') }}", key: "{{ item.parent.id }}/{{ item.n }}", call: ship,
         where: {order: "{{ item.parent.id }}", line: "{{ item.n }}"}}
    """
    truth = [{"id": "a", "lines": [{"n": 1}, {"n": 2}]}, {"id": "b", "lines": []}, {"id": "c", "lines": [{"n": 1}]}]
    shipped = [call("ship", order="a", line=1), call("ship", order="a", line=2)]
    assert roots(check(suite, *shipped, truth=truth)) == ["ship[c/1].presence"]
