"""The commands `status` and `prime`, which say where the work stands."""

from ...reports.status import status
from ...reports.status_text import status_lines
from .command import Call, command, option


@command(
    "--since 12h",
    option("--since", metavar="WHEN", help="like 12h, 2d or 2027-03-01T09:00; else the latest dispatch"),
)
def status_(call: Call) -> None:
    """Say what needs you, what got done, what is running and what it cost."""
    found = status(call.context, call.args.since)
    call.answer(found.to_json(), *status_lines(found))


@command("")
def prime_(call: Call) -> None:
    """Brief an agent: where the work stands, and how to take part."""
    from ...reports.briefing import briefing
    from ..text.briefing import FOR_A_RUN, LOOP, situation

    found = briefing(call.context)
    text = "\n".join(["# Punchlist", *situation(found), "", FOR_A_RUN if call.context.is_pinned else LOOP])
    sections = {name: page.to_json() for name, page in found.sections.items()}
    call.answer({"briefing": text, **sections, "needs_you": [need.to_json() for need in found.needs]}, text)
