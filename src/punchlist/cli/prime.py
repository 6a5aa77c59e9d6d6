"""The command `prime`."""

from ..present.briefing import LOOP, situation
from ..tracker.briefing import briefing
from .command import Call, command


@command("")
def prime_(call: Call) -> None:
    """Brief an agent: where the work stands, and how to take part."""
    found = briefing(call.context)
    text = "\n".join(["# Punchlist", *situation(found), "", LOOP])
    call.answer({"briefing": text, **{name: page.to_json() for name, page in found.sections.items()}}, text)
