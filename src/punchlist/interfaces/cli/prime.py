"""The command `prime`."""

from ...reports.briefing import briefing
from ..text.briefing import LOOP, situation
from .command import Call, command


@command("")
def prime_(call: Call) -> None:
    """Brief an agent: where the work stands, and how to take part."""
    found = briefing(call.context)
    text = "\n".join(["# Punchlist", *situation(found), "", LOOP])
    sections = {name: page.to_json() for name, page in found.sections.items()}
    call.answer({"briefing": text, **sections, "needs_you": [need.to_json() for need in found.needs]}, text)
