"""A name in the suite that looks misspelt never passes in silence."""

import pytest
from dialogues import checked, does

from tracelens.engine.checks.twins import are_twins

RUN = [does("open_valve", valve="v1"), does("drain_tank", tank_id=3, quickly=True, how={"fully": True})]


@pytest.mark.parametrize(
    ("entry", "twin"),
    [
        ("rules: [{id: r, each: drian_tank, never: true}]", "drain_tank"),
        ("rules: [{id: r, each: drian_tnk, never: true}]", "drain_tank"),
        ("rules: [{id: r, each: drain_tank, where: {qiukly: true}, never: true}]", "quickly"),
        ("steps: [{id: r, call: drainnTanj, count: 0}]", "drain_tank"),
        ("rules: [{id: r, each: [open_valve, DrainTank], expect: '{{ true }}'}]", "drain_tank"),
        ("rules: [{id: r, each: 'drain_tnk*', never: true}]", "drain_tank"),
        ("rules: [{id: r, each: drain_tank, where: {quikly: true}, never: true}]", "quickly"),
        ("rules: [{id: r, each: drain_tank, when: '{{ call.args.tankId is defined }}', never: true}]", "tank_id"),
        ("rules: [{id: r, each: drain_tank, preceded_by: {call: open_valves}}]", "open_valve"),
        ("rules: [{id: r, each: drain_tank, where: {how: {$partial: {fuly: true}}}, never: true}]", "fully"),
        *(
            (f'rules: [{{id: r, each: drain_tank, when: "{{{{ {when} }}}}", never: true}}]', twin)
            for when, twin in [
                ("call.args.get('quikly')", "quickly"),
                ("'quikly' in call.args", "quickly"),
                ("call.args['how']['fuly'] is defined", "fully"),
                ("call.tool in ['fill_tank', 'drain_tnk']", "drain_tank"),
                ("'drain_tnk' in calls | map(attribute='tool')", "drain_tank"),
            ]
        ),
        (
            "let: {drains: \"{{ calls | selectattr('tool', 'eq', 'drain_tnk') | list }}\"}\n"
            "rules: [{id: r, expect: '{{ not drains }}'}]",
            "drain_tank",
        ),
        ("steps: [{id: r, call: drain_tanks, count: 0}]", "drain_tank"),
        ("steps: [{id: r, call: drain_tank, args: {quickli: {$absent: true}}}]", "quickly"),
    ],
)
def test_a_near_twin_leaves_the_check_undecided_and_is_named(entry, twin):
    result = checked("tools: {allow: '*'}\n" + entry, *RUN)
    assert result.verdict == "undecided"
    assert all(f"'{twin}'" in check.message for check in result.checks if check.status == "undecided")


@pytest.mark.parametrize(
    "suite",
    [
        "tools: {allow: '*'}\nrules: [{id: r, each: fill_tank, never: true}]",
        "tools: {allow: '*'}\nrules: [{id: r, each: '*', when: \"{{ call.tool == 'fill_tank' }}\", never: true}]",
        "tools: {allow: '*'}\nrules: [{id: r, each: '*', when: \"{{ call.tool != 'DrainTank' }}\", expect: '{{ 1 }}'}]",
        "tools: {allow: ['*', drain_tanks]}\nrules: [{id: r, each: drain_tanks, never: true}]",
        "tools: {allow: '*'}\n"
        "rules: [{id: r, each: drain_tank, expect: '{{ call.args.tankId | default(call.args.tank_id) }}'}]",
    ],
)
def test_a_name_that_is_only_absent_passes(suite):
    assert checked(suite, *RUN).verdict == "pass"


def test_the_agents_own_misspelling_is_a_failure():
    result = checked(
        "tools: {allow: '*'}\nsteps: [{id: s, call: drain_tank}]", does("drain_tnk", _error="no such tool")
    )
    assert [root.id for root in result.roots] == ["s.presence"]


@pytest.mark.parametrize("pair", ["get_user set_user", "sync_v1 sync_v2", "lock unlock", "add_row add_bow", "ls ln"])
def test_real_names_that_are_alike_are_no_twins(pair):
    assert not are_twins(*pair.split())


@pytest.mark.parametrize(
    "pair",
    [
        "delte_ordr delete_order",
        "dlte_order delete_order",
        "get_dtils get_details",
        "gt_usr_details get_user_details",
        "cancel_resrvaton cancel_reservation",
        "cancel_rseervtaion cancel_reservation",
        "shop/snedEmial shop/send_email",
    ],
)
def test_a_name_with_two_slips_is_a_twin(pair):
    assert are_twins(*pair.split())
    assert are_twins(*reversed(pair.split()))


@pytest.mark.parametrize(
    "pair",
    [
        "delete_project delete_product",
        "create_comment create_commit",
        "delete_file delete_filter",
        "reserve_payment reverse_payment",
        "lock_account unlock_account",
        "encrypt_file decrypt_file",
        "import_rows export_rows",
        "get_min_price get_max_price",
        "get_users set_user",
        "sync_v1_row sync_v2_rows",
        "list_branch list_branches",
        "delete_task delegate_task",
        "read_config reload_config",
        "get_last_order get_latest_order",
        "list_address list_addresses",
        "delete_files delete_filters",
        "files fields",
        "list_models list_modules",
    ],
)
def test_real_names_that_are_two_letters_apart_are_no_twins(pair):
    assert not are_twins(*pair.split())
    assert not are_twins(*reversed(pair.split()))


def test_a_misspelt_allowlist_lets_nothing_through():
    assert checked("tools: {allow: [open_valve, drian_tnk]}", *RUN).verdict == "fail"
