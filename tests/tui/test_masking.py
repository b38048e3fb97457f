"""No screen shows a credential, wherever the run repeats it."""

import json
import uuid

import pytest
from app_support import opened, write_suite


@pytest.fixture
def secret():
    """A new one for each test, since the app goes on masking those that it has seen."""
    return f"Zq81{uuid.uuid4().hex[:10]}"


def conversation(path, *calls, asked="Go on."):
    messages = [{"role": "user", "content": asked}]
    for n, (tool, args) in enumerate(calls):
        made = {"id": f"c{n}", "type": "function", "function": {"name": tool, "arguments": json.dumps(args)}}
        messages += [
            {"role": "assistant", "tool_calls": [made]},
            {"role": "tool", "tool_call_id": f"c{n}", "content": "ok"},
        ]
    path.write_text(json.dumps(messages))
    return path


async def test_in_the_list_and_side_by_side_before_either_run_was_opened(tmp_path, secret):
    for name in ("a.json", "b.json"):
        calls = ("note", {"text": f"{name} {secret}"}), ("login", {"password": secret})
        conversation(tmp_path / name, *calls, asked=f"Get in with {secret} please.")
    async with opened(tmp_path) as user:
        assert "Get in with *** please." in user.screen
        await user.press("v", "j", "v")
        assert "a.json ***" in user.screen and secret not in user.screen


async def test_one_that_only_the_suite_expects(tmp_path, secret):
    steps = [{"id": "in", "call": "login", "args": {"password": secret, "again": secret}}]
    log = conversation(tmp_path / "run.json", ("login", {"password": "none", "again": "none"}))
    async with opened(log, suite=write_suite(tmp_path, json.dumps({"steps": steps}))) as user:
        assert 'again expected "***"' in user.pane("detail") and secret not in user.screen
