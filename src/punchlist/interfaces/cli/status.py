"""The command `status`."""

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
