from support import suite_of

from tracelens.engine.facts import Facts
from tracelens.trace.model import Call, Trace, Usage


def shell(index, command, status):
    args = {"command": command} if command else {}
    return Call(
        tool="Bash", kind="shell", args=args, args_known=bool(command), status=status, index=index, issued=index
    )


def test_an_unknown_command_is_not_made_good_by_the_retry_of_another():
    calls = [shell(0, None, "error"), shell(1, "make", "error"), shell(2, "make", "ok")]
    facts = Facts(Trace(run="run", key="key", format="", usage=Usage(), calls=calls), suite_of("tools: {allow: '*'}"))
    assert [facts.recovered(call) for call in calls[:2]] == [False, True]
