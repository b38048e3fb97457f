import json

import command_line
import pytest
import yaml
from authoring_support import draft, good, pipeline, steps_of, verdict
from hypothesis import given
from hypothesis import strategies as st
from support import call, check, failed, roots, write_log

from tracelens.authoring.draft.drafter import draft_suite
from tracelens.authoring.draft.folder import init_suite
from tracelens.errors import TracelensError

MONTHS = {"2026-09-01": ("web-1", "db-2"), "2026-10-01": ("web-1", "db-2", "ml-9"), "2026-11-01": ("db-2", "ml-9")}


@pytest.fixture(scope="module")
def drafted():
    return draft(
        *(good(*pipeline(start, apps, n + 1.5), start=start) for n, (start, apps) in enumerate(MONTHS.items()))
    )


def test_a_pipeline_becomes_linked_steps_with_placeholders(drafted):
    steps = steps_of(drafted)
    assert list(steps) == ["list_apps", "get_usage", "write_rows_staging", "run_query", "write_rows_report"]
    assert steps["get_usage"] == {
        "id": "get_usage",
        "for_each": "{{ steps.list_apps.result.apps }}",
        "key": "{{ item.id }}",
        "call": "get_usage",
        "where": {"app": "{{ item.id }}"},
        "args": {"start": "{{ inputs.start }}"},
        "needs": ["list_apps"],
    }
    assert steps["write_rows_staging"]["args"] == {"rows": {"$unordered": "{{ steps.get_usage.result }}"}}
    assert steps["run_query"]["needs"] == ["write_rows_staging"]
    assert steps["write_rows_report"]["after"] == ["run_query"]
    assert yaml.safe_load(drafted)["inputs"] == {"start": "date"}
    assert "not independent ground truth" in drafted
    assert "def compute(inputs, http)" in drafted


def payroll(*staff):
    """The pay is computed, so no value of the write is in any result."""
    return [
        call("list_staff", _result=list(staff)),
        *(call("get_hours", who=name, _result={"hours": 7}) for name in staff),
        call("create_batch", rows=[{"who": name, "pay": 140} for name in staff], _result={"id": f"b-{staff[0]}"}),
        call("submit_batch", id=f"b-{staff[0]}"),
        call("send_mail", about=f"b-{staff[0]}"),
    ]


def test_computed_rows_build_on_their_look_ups_and_a_notice_comes_last():
    text = draft(good(*payroll("e-1", "e-2")), good(*payroll("e-3", "e-4", "e-5")))
    listing, first, second, create, submit, mail = payroll("e-8", "e-9")
    assert verdict(text, listing, second, first, create, submit, mail) == "pass"
    assert roots(check(text, listing, first, create, second, submit, mail)) == ["create_batch.order"]
    assert roots(check(text, listing, first, second, create, mail, submit)) == ["send_mail.order"]


def release(sha, version="1.0", built=None):
    return [
        call("Bash", command="git rev-parse HEAD", _result=f"{sha}\n"),
        call("Bash", command=f"docker build -t app:2-{built or sha} ."),
        call("Bash", command=f"python3 tag.py v{version}"),
    ]


def test_a_hash_in_a_command_is_taken_from_the_result_that_gave_it():
    text = draft(good(*release("c53edf7")))
    assert "c53edf7" not in text
    assert verdict(text, *release("44cb63e")) == "pass"
    assert roots(check(text, *release("44cb63e", built="c53edf7"))) == ["docker_build_app.arguments"]


def test_commands_that_differ_by_a_version_stay_steps_of_their_own():
    text = draft(good(*release("c53edf7", "1.0")), good(*release("44cb63e", "1.1")))
    *start, _ = whole = release("0a1b2c3", "2.0")
    assert verdict(text, *whole) == "pass"
    assert roots(check(text, *start, call("Bash", command="rm -r build"))) == ["python3_tag_py.presence"]


def test_it_passes_a_run_with_other_inputs_and_entities_in_another_order(drafted):
    first, *fetches, stage, readback, publish = pipeline("2027-01-01", ("a-1", "b-2", "c-3", "d-4"), 7)
    retried = failed("get_usage", app="a-1", start="2027-01-01")
    assert verdict(drafted, first, retried, fetches[::-1], stage, readback, publish, start="2027-01-01") == "pass"


@pytest.mark.parametrize(
    ("order", "root"),
    [
        ([0, 1, 3, 4, 5, 6], "get_usage[db-2].presence"),
        ([0, 1, 2, 3, 4, 6], "run_query.presence"),
        ([0, 1, 2, 3, 5, 4, 6], "run_query.order"),
        ([0, 1, 2, 3, 4, 6, 5], "write_rows_report.order"),
        ([0, 1, 2, 3, 4, 5, 6, 6], "write_rows_report.count"),
    ],
)
def test_it_fails_a_faulty_run_for_the_right_reason(drafted, order, root):
    calls = pipeline()
    assert roots(check(drafted, *(calls[n] for n in order), inputs={"start": "2026-11-01"})) == [root]


def test_what_differs_between_the_runs_is_left_open():
    text = draft(
        good(call("search", query="red", limit=5, lang="en"), call("describe", table="a")),
        good(call("search", query="blue", limit=5)),
    )
    assert steps_of(text)["search"]["args"] == {"query": {"$any": True}, "limit": 5}
    assert yaml.safe_load(text)["tools"]["allow"] == ["describe"]


def test_an_order_that_one_run_did_not_keep_is_no_link():
    write, read = call("write_rows", table="t1"), call("read_rows", table="t1")
    assert steps_of(draft(good(write, read)))["read_rows"]["needs"] == ["write_rows"]
    assert not any(
        "needs" in step or "after" in step for step in steps_of(draft(good(write, read), good(read, write))).values()
    )


def test_independent_calls_are_not_put_in_order():
    calls = [
        call("get_weather", city="Oslo"),
        call("get_rates", base="EUR"),
        call("write_rows", table="a"),
        call("write_rows", table="b"),
    ]
    assert verdict(draft(good(*calls)), *calls[::-1]) == "pass"


@pytest.mark.parametrize(
    ("args", "typed", "expected"),
    [
        ({"total": 1200.5}, {"total": "1200.5"}, {"total": "{{ inputs.total }}"}),
        (
            {"zip": "01234", "id": "5000"},
            {"zip": "01234", "n": "5000"},
            {"zip": "{{ inputs.zip }}", "id": "{{ inputs.n }}"},
        ),
        ({"since": "2026-11-01T00:00:00Z"}, {"day": "2026-11-01"}, {"since": "{{ inputs.day }}T00:00:00Z"}),
        (
            {"period": "2026-11", "due": "2026-11-15"},
            {"day": "2026-11-01"},
            {"period": "{{ inputs.day[:7] }}", "due": "2026-11-15"},
        ),
        (
            {"day": "2026-11-01", "n": 1250000.5},
            {"day": "1 Nov 2026", "n": "1,250,000.50"},
            {"day": "{{ inputs.day }}", "n": "{{ inputs.n }}"},
        ),
        (
            {"day": "1 Nov 2026", "tag": "v1.10"},
            {"day": "1 Nov 2026", "v": "1.10"},
            {"day": "{{ inputs.day }}", "tag": "v{{ inputs.v }}"},
        ),
        ({"page": 1, "copies": 1}, {"copies": "1"}, {"page": 1, "copies": "{{ inputs.copies }}"}),
        ({"url": "/v1/15000/500"}, {"n": "500"}, {"url": "/v1/15000/{{ inputs.n }}"}),
        (
            {"to": "2026-11-01", "from": "2026-11-01"},
            {"from": "2026-11-01", "to": "2026-11-01"},
            {"to": "{{ inputs.to }}", "from": "{{ inputs.from }}"},
        ),
        (
            {"q": "in eu-west", "n": {"a": ["eu-west"]}},
            {"my-zone": "eu-west"},
            {"q": "in {{ inputs['my-zone'] }}", "n": {"a": ["{{ inputs['my-zone'] }}"]}},
        ),
        ({"q": "all widgets"}, {"items": "widgets"}, {"q": "all {{ inputs['items'] }}"}),
    ],
)
def test_inputs_become_placeholders_only_where_they_are_meant(args, typed, expected):
    assert steps_of(draft(good(call("fetch", **args)), **typed))["fetch"]["args"] == expected


def test_a_value_that_stays_while_the_input_changes_is_no_placeholder():
    text = draft(
        *(good(call("fetch", start=day, epoch="2026-01-01"), start=day) for day in ("2026-01-01", "2026-02-01"))
    )
    assert steps_of(text)["fetch"]["args"] == {"start": "{{ inputs.start }}", "epoch": "2026-01-01"}


@pytest.mark.parametrize(
    ("pinged", "other"),
    [(["a-1", "b-2"], {"hosts": "none", "place": {"zone": "us-east"}}), (["a-1"], {"hosts": [], "place": {}})],
)
def test_an_input_may_have_another_shape_in_one_of_the_runs(pinged, other):
    pings = [call("ping", host=host, zone="eu-west") for host in pinged]
    inputs = {"hosts": [{"id": "a-1"}, {"id": "b-2"}], "place": {"zone": "eu-west"}}
    text = draft(good(call("start"), *pings, **inputs), good(call("start"), **other))
    assert verdict(text, call("start"), call("ping", host="a-1", zone="ap-south"), **inputs) == "fail"


def test_an_id_from_a_result_is_followed_into_later_arguments():
    def run(job):
        return (
            call("submit", _result={"job": {"id": job}}),
            call("wait", job=job),
            call("fetch", url=f"/jobs/{job}/out"),
        )

    text = draft(good(*run("j-100")))
    assert steps_of(text)["fetch"]["args"] == {"url": "/jobs/{{ steps.submit.result.job.id }}/out"}
    assert verdict(text, *run("j-200")) == "pass"
    assert roots(check(text, *run("j-200")[:2], run("j-100")[2])) == ["fetch.arguments"]


@pytest.mark.parametrize(
    ("result", "inputs", "source"),
    [
        ({}, {}, ["a-1", "b-2", "c-3"]),
        ({}, {"hosts": ["a-1", "b-2", "c-3"]}, "{{ inputs.hosts }}"),
        ({"a-1": 1, "b-2": 2, "c-3": 3}, {}, "{{ steps.hosts.result | list }}"),
        ({"items": ["a-1", "b-2", "c-3"]}, {}, "{{ steps.hosts.result['items'] }}"),
    ],
)
def test_for_each_takes_its_items_from_the_best_source(result, inputs, source):
    pings = [call("Bash", command=f"ping -c1 {host}") for host in ("a-1", "b-2", "c-3")]
    text = draft(good(call("hosts", _result=result), *pings, call("Bash", command="uptime"), **inputs))
    assert (steps_of(text)["ping"]["for_each"], steps_of(text)["ping"]["where"]) == (
        source,
        {"command": "ping -c1 {{ item }}"},
    )


@pytest.mark.parametrize(
    ("listing", "name", "source"),
    [
        (lambda ids: [{"id": n} for n in ids], int, "{{ steps.list_all.result }}"),
        (
            lambda ids: "".join(f"f{n}.txt\n" for n in ids),
            "f{}.txt".format,
            "{{ steps.list_all.result | trim | lines | list }}",
        ),
    ],
)
def test_small_numbers_and_lines_of_text_are_entities_too(listing, name, source):
    def run(*ids):
        return call("list_all", _result=listing(ids)), *(call("get_one", id=name(n)) for n in ids)

    text = draft(good(*run(1, 2)), good(*run(2, 3, 4)))
    assert steps_of(text)["get_one"]["for_each"] == source
    assert verdict(text, *run(7, 8, 9)) == "pass"
    assert roots(check(text, *run(7, 8, 9)[:-1])) == [f"get_one[{name(9)}].presence"]


def test_entities_that_the_agent_chose_must_come_from_the_list():
    def run(*chosen):
        listed = call("list_invoices", _result=[{"id": f"inv-{n}"} for n in range(9)])
        return listed, *(call("send_reminder", invoice_id=f"inv-{n}") for n in chosen)

    text = draft(good(*run(1, 2)), good(*run(1, 3, 4)), good(*run(1, 5)))
    assert verdict(text, *run(6, 7, 8, 0)) == "pass"
    assert roots(check(text, *run(6, 77))) == ["send_reminder.scope"]
    assert roots(check(text, *run(6)[::-1])) == ["send_reminder[inv-6].order"]


def test_files_that_are_named_after_an_input_keep_their_own_steps():
    def run(day):
        return good(call("read_file", path=f"in/{day}.csv"), call("read_file", path="rates.csv"), day=day)

    steps = steps_of(draft(run("2026-01-01"), run("2026-02-01")))
    assert [step["where"] for step in steps.values()] == [{"path": "in/{{ inputs.day }}.csv"}, {"path": "rates.csv"}]


def test_two_ways_to_the_same_data_become_routes():
    batch = [call("get_all", _result={"cpu": 123.5}), call("write_rows", cpu=123.5)]
    single = [call("get_one", _result={"cpu": 456.5}), call("write_rows", cpu=456.5)]
    text = draft(good(*batch), good(*single))
    assert yaml.safe_load(text)["routes"] == [[["get_all"], ["get_one"]]]
    assert verdict(text, batch[1]) == "fail"


def test_a_coding_run_keeps_its_tests_after_its_edit():
    read, test = call("Read", file_path="/p/a.py"), call("Bash", command="pytest -q", description="Run the tests")
    edit = call("Edit", file_path="/p/a.py", old_string="1", new_string="2")
    text = draft(good(call("TodoWrite", todos=[]), failed("Bash", command="pytest tests/nope"), test, read, edit, test))
    assert list(steps_of(text)) == ["pytest", "read", "edit", "pytest_2"]
    assert roots(check(text, test, read, edit)) == ["pytest_2.presence"]
    assert roots(check(text, test, edit, read, test)) == ["edit.order"]
    assert verdict(text, read, call("Bash", command="pytest -q", description="Other words"), edit, test) == "pass"


def test_long_arguments_are_told_apart_and_not_copied():
    scripts = [
        f"python - <<EOF\n{'import os # padding' * 9}\nprint('this is script {n}')\n{'pass; ' * 50_000}" for n in "ab"
    ]
    text = draft(good(*(call("Bash", command=script) for script in scripts), call("upload", rows=list(range(50_000)))))
    assert len(text) < 3000
    assert len({json.dumps(step.get("where")) for step in steps_of(text).values()}) == 3


AWKWARD = [
    *("{{ x }}", "{{", "}}", "a {% if %} {#", "{{ x }}{% endraw %}", "x {", "l.append({{1}})", " {{ inputs.day }} "),
    *("NO", "null", "~", "007", "1e3", "0x1f", "1:30", "2026-11-01", "", " ", "a: b # c", "*a", "- x", "'\"\\"),
    *("\x1b[31m\x00\x85\u2028\ufeff", "two\r\nlines\n", "é😀", "<<", "$x", "$$x"),
]


@pytest.mark.parametrize("text", AWKWARD)
def test_awkward_text_is_recorded_exactly(text):
    def run(value):
        return call("put", value=value, mixed=f"{value} 2026-12-24{value}", **{"$ref": {"$any": value, "$$k": [value]}})

    drafted = draft(good(run(text), day="2026-12-24"))
    assert verdict(drafted, run(text), day="2026-12-24") == "pass"
    faulty = check(drafted, run(text + "x"), inputs={"day": "2026-12-24"})
    assert {difference.path[0] for difference in faulty.roots[0].differences} == {"value", "mixed", "$ref"}


_texts = st.sampled_from([*AWKWARD, "app-1", "app-2", "app-3", "select * from t", "delete from t"]) | st.text(
    max_size=6
)
_values = st.recursive(
    _texts | st.integers() | st.floats() | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_texts, inner, max_size=3),
    max_leaves=5,
)
_calls = st.builds(
    lambda tool, args, fails, result: {**call(tool, _fails=fails, _result=json.dumps(result)), "args": args},
    st.sampled_from(["get", "write_rows", "Bash", "Read", "a*[b]", "{{t}}", "读"]),
    st.dictionaries(st.sampled_from(["id", "table", "command", "$x", "<<", ""]), _values, max_size=2),
    st.sampled_from([False, False, False, True]),
    _values,
)


@given(
    st.lists(st.lists(_calls | st.lists(_calls, min_size=2, max_size=3), max_size=7), min_size=1, max_size=3), _values
)
def test_a_draft_passes_whatever_runs_it_came_from(runs, value):
    drafted = draft_suite("any", [good(call("start"), *turns, *turns[:1], id=value) for turns in runs])
    assert [evaluation.verdict for evaluation in drafted.evaluations] == ["pass"] * len(runs)


@pytest.mark.parametrize(
    "args",
    [
        {"password": "hunter2x"},
        {"apiKey": "hunter2x", "echo": "it is hunter2x"},
        {"headers": {"Authorization": "Bearer hunter2x"}},
        {"env": [{"name": "DB_PASSWORD", "value": "hunter2x"}]},
        {"argv": ["deploy", "--token", "hunter2x"]},
        {"url": "postgresql://app:hunter2x@db/prod"},
        {"url": "https://example.org/a?access_token=hunter2x&x=1"},
        {"sql": "update users set password = 'hunter2x' where id = 1"},
        {"sql": "select 1 from users where token = 'hunter2x'"},
        {"body": '{"client_secret": "hunter2x"}'},
        {"command": "curl -H 'Authorization: Bearer hunter2x' example.org", "description": "Use hunter2x"},
        {"command": "curl -u app:hunter2x example.org"},
        {"command": "PGPASSWORD=hunter2x psql"},
        {"command": "mysql -uroot -phunter2x"},
        {"command": "export STRIPE_KEY=hunter2x"},
        {"command": "git push ghp_hunter2xhunter2xhunter2x"},
        {"command": f"echo start; deploy --api-key hunter2x; {'echo done; ' * 100}"},
    ],
)
@pytest.mark.parametrize("siblings", [0, 3])
def test_credentials_stay_out_of_the_draft(args, siblings):
    tool = "Bash" if "command" in args else "connect"
    others = [call(tool, **dict.fromkeys(args, f"other {n}")) for n in range(siblings)]
    assert "hunter2" not in draft(good(call(tool, **args), *others))


def test_a_credential_from_a_result_is_followed_and_not_copied():
    calls = (
        call("login", _result={"token": "hunter2x"}),
        call("Bash", command="fetch hunter2x"),
        call("Bash", command="ls"),
    )
    text = draft(good(*calls, call("get", auth="hunter2x")))
    assert "hunter2" not in text
    assert steps_of(text)["call_get"]["args"] == {"auth": "{{ steps.login.result.token }}"}


def test_init_writes_a_suite_and_its_schema_with_no_path_in_them(tmp_path):
    log = write_log(tmp_path / "run.jsonl", *pipeline())
    done = command_line.run(
        "init", log, "-o", tmp_path / "new/revenue", "-i", "start=2026-11-01", "-i", "idle=x-y-z", "--json"
    )
    assert (done.status, json.loads(done.out)["inputs"]) == (0, {"start": "date"})
    assert "the input idle is left out" in done.err
    text = (tmp_path / "new/revenue/suite.yaml").read_text()
    assert text.startswith("# yaml-language-server: $schema=suite.schema.json\n")
    assert "name: revenue-draft" in text
    assert str(tmp_path) not in text
    assert json.loads((tmp_path / "new/revenue/suite.schema.json").read_text())["title"] == "tracelens suite"


@pytest.mark.parametrize("name", ["suite.yaml", "suite.yml"])
def test_init_never_overwrites_a_suite(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(TracelensError, match="never overwrites"):
        init_suite([write_log(tmp_path / "run.jsonl", *pipeline())], tmp_path, {})
    assert {path.name for path in tmp_path.iterdir()} == {name, "run.jsonl"}
    assert (tmp_path / name).read_text() == "mine"


def test_init_writes_nothing_when_there_is_nothing_to_draft(tmp_path):
    with pytest.raises(TracelensError, match="found no log"):
        init_suite([tmp_path], tmp_path / "out", {})
    with pytest.raises(TracelensError, match="no tool call succeeded"):
        init_suite([write_log(tmp_path / "run.jsonl", failed("get"))], tmp_path / "out", {})
    assert not (tmp_path / "out").exists()


def test_an_incomplete_log_is_not_said_to_pass(tmp_path):
    done = command_line.run(
        "init", write_log(tmp_path / "run.jsonl", *pipeline(), finished=False), "-o", tmp_path / "out"
    )
    assert done.status == 3
    assert "passes 0 of" in done.out
    assert "incomplete" in done.err
