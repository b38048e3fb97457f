"""The turns of phrase by which a message is known as a proposal or a refusal. They are English only.

In another language none matches, and a flag stays on its call or on the agent's last message.
"""

import re

from tracelens.lazy_regex import lazy_regex


def _any_of(phrases: str) -> re.Pattern[str]:
    """A space stands for any white space, and a line break only breaks the line."""
    pattern = "".join(line.strip() for line in phrases.splitlines()).replace(" ", r"\s+").replace("'", "['’]")
    return lazy_regex(rf"\b({pattern})\b", re.IGNORECASE)


OFFERS = _any_of("""
    (shall|should|may) I|(like|want|wish) (me )?to (proceed|go ahead|continue)|(like|want) me to
    |(reply|respond|say|saying|with) \\W*yes|is (that|this) (ok|okay|correct|right|alright)
    |I('ll| will| can| am going to) (now )?(proceed|go ahead)""")
LEAVES_IT_OPEN = _any_of("(how|what|which( \\w+)?) (you'd|you would|would you|do you|you) (like|want|wish)")
INTENDS = _any_of("I('ll| will| can|'m going to| am going to| could)|let me|let's")
AGREES = _any_of("""
    yes|yeah|yep|sure|ok|okay|confirm(ed)?|proceed|go ahead|correct|do it|please do|(sounds|looks) (good|great)""")
DECLINES = _any_of("""
    unfortunately|unable|cannot|can't|can not|won't be able|not (possible|able|allowed|permitted|eligible)
    |(isn't|aren't) (possible|allowed|eligible)|can only|only allows?|ineligible|I'm afraid|sorry, but
    |(don't|do not) see any""")
DEMANDS = _any_of("I('ll| will| do| still)? (need|require)|is required")
LACKS = _any_of("(don't|do not|can't|cannot) (have|remember|know|recall|find)|forgot(ten)?")
DESCRIBES = _any_of("(your|the) (current|existing|original|previous)|your \\w+ \\S*\\d\\S* (is|has)")
FAREWELL = lazy_regex(r"\W*(you['’]?re (very |most )?welcome|you are welcome|my pleasure|thank you\W|thanks\W)", re.I)
HANDS_OFF = frozenset({"human", "humans", "handoff", "handover", "escalate", "operator"})
"""Words in the name of a tool that passes the conversation on."""
THINKS = frozenset({"think", "calculate", "compute"})
"""Words in the name of a tool that tells the agent nothing new."""
