from app_support import opened
from trace_support import jsonl, save

from tracelens.masking import mask


async def test_a_large_log_is_read_on_and_what_it_adds_is_masked(tmp_path, monkeypatch):
    def exchange(n, result):
        use = {"type": "tool_use", "id": f"toolu_{n}", "name": f"tool_{n}", "input": {}}
        answer = {"type": "tool_result", "tool_use_id": f"toolu_{n}", "content": result}
        return [
            {"type": "assistant", "message": {"content": [use]}},
            {"type": "user", "message": {"content": [answer]}},
        ]

    monkeypatch.setattr("tracelens.tui.browse.open_run._REST", 0)
    path = save(tmp_path / "run.jsonl", [one for n in range(30) for one in exchange(n, f"{n} " * 10_000)])
    async with opened(path) as user:
        first = user.page.view.trace.calls[0]
        with path.open("ab") as log:
            log.write(jsonl(exchange(30, "password=zq81made7731up")))
        await user.sees("31 calls")
        assert user.page.view.trace.calls[0].text is first.text
        assert mask("it was zq81made7731up") == "it was ***"
        save(path, exchange(0, "ok") + exchange(1, "ok"))
        await user.sees("2 calls")
