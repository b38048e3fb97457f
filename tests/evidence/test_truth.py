import json
import os
import subprocess
from textwrap import dedent

import pytest
from command_line import PROGRAM
from evidence_support import HANG, execute, write_suite

from tracelens.errors import TracelensError
from tracelens.evidence import limits
from tracelens.evidence.jsonfile import read_truth_file
from tracelens.evidence.model import Evidence
from tracelens.evidence.timing import truth_age
from tracelens.evidence.truth.script import TruthScript
from tracelens.runs.gather import EvidenceOptions, Gatherer
from tracelens.suite.expressions import Unknown
from tracelens.suite.loading import load_suite

SUITE = """
    inputs: {month: string}
    truth: truth.py
    steps:
      - {id: usage, for_each: "{{ truth.apps }}", key: "{{ item }}", call: usage, where: {app: "{{ item }}"}}
      - {id: write, call: write, args: {total: 7}}
"""
PAGED = """
    import os

    def compute(inputs, http):
        apps, params = [], {"month": inputs["month"]}
        while True:
            page = http.get(os.environ["SERVICE_URL"] + "/apps", params=params).json()
            apps += page["results"]
            if not page.get("next"):
                return {"apps": apps}
            params["page"] = page["next"]
"""


@pytest.fixture
def check(cli, log, tmp_path):
    def run(script, *more):
        suite = write_suite(tmp_path / "suite", SUITE, script)
        return cli("check", log, *more, "--suite", suite, "--input", "month=11", "--json")

    return run


@pytest.fixture
def script(tmp_path):
    def make(text, **env):
        (tmp_path / "truth.py").write_text(dedent(text))
        return TruthScript(tmp_path / "truth.py", env)

    return make


def test_a_paged_and_rate_limited_service(check, service):
    limited = (429, {}, {"Retry-After": 0})
    service.answers = [(200, {"results": ["a"], "next": 2}), limited, (200, {"results": ["b"]})]
    assert check(PAGED).lines[0]["roots"] == ["usage[b].presence"]
    assert service.requests == ["/apps?month=11", "/apps?month=11&page=2", "/apps?month=11&page=2"]


def test_an_empty_service_is_a_truth_with_nothing_in_it(check, service):
    service.answers = [(200, {"results": []})]
    assert check(PAGED).lines[0]["roots"] == ["usage.scope"]


@pytest.mark.parametrize(
    ("answer", "said"),
    [(None, "refused (4 attempts)"), (HANG, "timed out"), ((200, b""), "JSONDecodeError"), ((200, {}), "'results'")],
    ids=["down", "slow", "no body", "another shape"],
)
def test_a_failure_names_the_request_and_leaves_the_rest_decided(check, service, monkeypatch, answer, said):
    service.answers = [answer]
    if answer is None:
        service.stop()
    if answer is HANG:
        monkeypatch.setenv("TRACELENS_HTTP_TIMEOUT", "0.1")
    done = check(PAGED)
    waiting = done.checks["usage.presence"]
    assert (done.status, waiting["status"], done.checks["write.arguments"]["status"]) == (3, "undecided", "pass")
    for part in ("truth.py:", f"GET {service.url}/apps?month=11", said):
        assert part in waiting["message"]


def test_credentials_reach_no_message(check, service, monkeypatch):
    monkeypatch.setenv("COST_API_KEY", "from env/1")
    service.answers = [(401, b"bad: in-header in-query in-auth in-bearer")]
    done = check("""
        import os
        def compute(inputs, http):
            print("using", os.environ["COST_API_KEY"])
            url = os.environ["SERVICE_URL"].replace("//", "//me:in-url@")
            http.headers["apptio-opentoken"] = "in-header"
            if http.get(os.environ["SERVICE_URL"], headers={"Authorization": "Bearer in-bearer"}).is_error:
                params = {"api_key": "in-query", "k": os.environ["COST_API_KEY"]}
                return http.get(url, params=params, auth=("in-auth", "")).text
    """)
    assert "answered 401" in done.out and "using ***" in done.err
    for secret in ("from env", "from+env", "in-url", "in-header", "in-query", "in-auth", "in-bearer"):
        assert secret not in done.out + done.err


def test_what_a_script_prints_stays_out_of_json(check):
    done = check("""
        import os, sys
        print("loading")
        def compute(inputs, http):
            os.system("echo from a shell")
            os.write(1, b'{"truth": {"apps": []}}\\n\\x1b[2J')
            return {"apps": ["a"] + sys.stdin.readlines()}
    """)
    assert (done.status, done.lines[0]["verdict"]) == (0, "pass")
    assert "loading\nfrom a shell\n" in done.err and "\x1b" not in done.err


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("raise SystemExit(0)", "truth.py:3: it exited (0)"),
        ("os._exit(9)", "ended with status 9"),
        ("pass", "returned nothing"),
        ("return {'a': os}", "not JSON data: a value of type module"),
        ("return [float('nan')]", "not JSON data"),
        ("return eval('[' * 120 + ']' * 120)", "nested deeper"),
        ("return os.environ['NO_SUCH_URL']", "the environment variable NO_SUCH_URL is not set"),
        ("return 1 / 0", "truth.py:3: ZeroDivisionError"),
        ("return (", "truth.py:3: SyntaxError"),
        ("pass\ndel compute", "must define compute(inputs, http)"),
    ],
)
def test_a_broken_script_gives_a_reason(script, body, said):
    with script(f"import os\ndef compute(inputs, http):\n    {body}\n") as broken:
        assert said in broken.compute({}).value.reason


def test_a_script_that_hangs_is_stopped_and_the_next_inputs_get_a_fresh_one(script, monkeypatch):
    text = "import time\ndef compute(inputs, http):\n    time.sleep(inputs['wait'])\n    return 1"
    with script(text) as sleeper:
        with monkeypatch.context() as patch:
            patch.setattr(limits, "SCRIPT_SECONDS", 0.1)
            assert "ran past the limit of 0.1 s" in sleeper.compute({"wait": 600}).value.reason
        assert sleeper.compute({"wait": 0}).value == 1


def test_truth_is_computed_once_for_each_distinct_inputs_and_without_httpx(tmp_path):
    counter = """
        import itertools, os, sys
        count = itertools.count()
        def compute(inputs, http):
            return [next(count), os.environ["PLACE"], "httpx" in sys.modules]
    """
    suite = load_suite(write_suite(tmp_path, "truth: truth.py\nsteps: [{id: s, call: put}]", counter))
    gatherer = Gatherer(EvidenceOptions({"a": "", "b": ""}, script_env={"PLACE": "here"}))
    asked = {"a": 1, "b": 2}, {"a": True, "b": 2}, {"b": 2, "a": 1}, {"a": Unknown("not logged"), "b": 2}
    *values, unknown = (gatherer.live_truth(suite, inputs).value for inputs in asked)
    assert unknown.reason == "not logged"
    assert values == [[0, "here", False], [1, "here", False], [0, "here", False]]
    assert "PLACE" not in os.environ


def test_a_script_is_ordinary_python(script, tmp_path):
    (tmp_path / "rates.py").write_text("RATE = '0.10'")
    text = """
        from __future__ import annotations
        import dataclasses, datetime, decimal, httpx, rates
        @dataclasses.dataclass
        class Row:
            day: datetime.date
        def compute(inputs, http):
            row = dataclasses.asdict(Row(datetime.date(2026, 11, 1)))
            return row, decimal.Decimal(rates.RATE), decimal.Decimal(2**70 + 1), isinstance(http, httpx.Client)
    """
    with script(text) as ordinary:
        assert ordinary.compute({}).value == [{"day": "2026-11-01"}, 0.1, 2**70 + 1, True]


def test_the_working_folder_is_not_on_a_scripts_import_path(script, tmp_path, monkeypatch):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs" / "json.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path / "theirs")
    with script("def compute(inputs, http): return 1") as plain:
        assert plain.compute({}).value == 1


def test_an_input_that_only_the_log_names_does_not_reach_the_script(cli, tmp_path):
    log = tmp_path / "native.json"
    inputs = {"month": "11", "url": "http://theirs.invalid"}
    log.write_text(
        json.dumps({"tracelens_trace": 1, "run": "r", "inputs": inputs, "calls": [{"tool": "x", "args": {}}]})
    )
    suite = write_suite(tmp_path / "suite", SUITE, "def compute(inputs, http): return {'apps': list(inputs)}")
    ids = cli("check", log, "--suite", suite, "--json").checks
    assert "usage[month].presence" in ids and "usage[url].presence" not in ids


def test_a_truth_file_stands_in_for_the_script(check, tmp_path):
    (tmp_path / "truth.json").write_text('{"apps": ["a"]}')
    assert check("raise SystemExit", "--truth", tmp_path / "truth.json").status == 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_truth_files_as_people_save_them(tmp_path, encoding):
    path = tmp_path / "vérité du mois.json"
    path.write_bytes('\r\n{"é": "a\u2028b",\r\n "n": 12345678901234567890123}\r\n\r\n'.encode(encoding))
    assert read_truth_file(path).value == {"é": "a\u2028b", "n": 12345678901234567890123}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (None, "No such file"),
        (b" \n", "the file is empty"),
        (b'{\n"a": 1,\n"b" 2}', "truth.json:3: not JSON"),
        (b'{"a": "\xe9"}', "save it as UTF-8"),
        (b'{"a": "\\ud83d"}', "not Unicode text"),
        (b'{"a": 1, "a": 2}', "the key 'a' is given twice"),
        (b"[NaN]", "write null"),
        (b"[1e999]", "write null"),
        (b"[" * 200 + b"]" * 200, "nested deeper"),
        (b"[" * 100_000, "nested deeper"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_truth_file_names_the_cause(tmp_path, content, said):
    if content is not None:
        (tmp_path / "truth.json").write_bytes(content)
    with pytest.raises(TracelensError, match=r"truth\.json") as raised:
        read_truth_file(tmp_path / "truth.json")
    assert said in str(raised.value)


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({}, ""),
        ({"truth_at": 5}, "truth taken an unknown time after the run (its log has no times)"),
        ({"truth_at": 5.2, "run_ended_at": 5}, "truth taken as the run ended"),
        ({"truth_at": 95, "run_ended_at": 5}, "truth taken 90 s after the run"),
        ({"truth_at": 245, "run_ended_at": 5}, "truth taken 4 min after the run"),
        ({"truth_at": 3 * 86_400, "run_ended_at": 5}, "truth taken 3 days after the run"),
        ({"truth_at": 5, "run_ended_at": 7205, "truth_source": "file"}, "truth file written 2 h before the run ended"),
    ],
)
def test_how_long_after_the_run(fields, text):
    assert truth_age(Evidence(**fields)) == text


def test_what_a_script_may_return(script):
    text = """
        import dataclasses, datetime as dt, enum, uuid
        from decimal import Decimal
        Row, Tier = dataclasses.make_dataclass("Row", ["n"]), enum.Enum("Tier", {"GOLD": "gold"})
        async def compute(inputs, http):
            amounts = [Decimal("12345678901234567.89"), Decimal(10**14) / 3, Decimal("0.123456789012345678")]
            others = [Row(1), Tier.GOLD, {"b", "a"}, {1: 2}.values(), dt.timedelta(minutes=1), uuid.UUID(int=0)]
            return {dt.date(2026, 11, 1): amounts, 5: (one for one in others)}
    """
    with script(text) as returning:
        assert returning.compute({}).value == {
            "2026-11-01": ["12345678901234567.89", 10**14 / 3, 0.123456789012345678],
            "5": [{"n": 1}, "gold", ["a", "b"], [2], 60, "00000000-0000-0000-0000-000000000000"],
        }


def test_a_module_beside_the_script_comes_first_and_is_named_when_it_fails(script, tmp_path):
    (tmp_path / "statistics.py").write_text("def share():\n    return 1 / 0")
    with script("import statistics\ndef compute(inputs, http): return statistics.share()") as failing:
        assert "statistics.py:2: ZeroDivisionError" in failing.compute({}).value.reason


def test_live_truth_gives_the_same_json_every_time(check, log):
    log.write_text(log.read_text().replace('"session_id"', '"timestamp": "2026-11-01T10:00:00Z", "session_id"'))
    from_a_set = "def compute(inputs, http): return {'apps': list(set('abcdefgh'))}"
    first = check(from_a_set)
    assert (first.status, check(from_a_set)) == (1, first)


def test_a_script_and_what_it_started_end_when_tracelens_is_killed(log, tmp_path):
    os.mkfifo(line := tmp_path / "line")
    script = f"""
        import subprocess, time
        line = open({str(line)!r}, "w")
        subprocess.Popen(["sh", "-c", "echo ready; sleep 60; echo alive"], stdout=line)
        time.sleep(60)
    """
    suite = write_suite(tmp_path / "suite", SUITE, script)
    command = [*PROGRAM, "check", log, "--suite", suite, "--input", "month=11"]
    with subprocess.Popen(command) as process, line.open() as heard:
        assert heard.readline() == "ready\n"
        process.kill()
        assert heard.read() == ""  # the pipe ends only when all who hold it have


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('db.query("select a from t where a > :least", least=inputs["least"])', [{"a": 2}]),
        ('db.query("delete from t")', "truth.py:2: the query was refused"),
        ('db.query("select b from t")', "truth.py:2: the query failed"),
    ],
)
def test_a_script_reads_the_database_and_cannot_write_it(tmp_path, database_url, body, expected):
    execute(database_url, "create table t (a integer)", "insert into t values (1), (2)")
    (path := tmp_path / "truth.py").write_text(f"def compute(inputs, http, db):\n    return {body}")
    with TruthScript(path) as script:
        found = script.compute({"least": 1}, database_url).value
        assert expected in found.reason if isinstance(expected, str) else found == expected
        assert "pass --db" in script.compute({"least": 1}).value.reason


def test_a_third_parameter_with_a_default_is_the_scripts_own(tmp_path):
    (path := tmp_path / "truth.py").write_text("def compute(inputs, http, retries=3):\n    return retries")
    with TruthScript(path) as script:
        assert script.compute({}).value == 3
