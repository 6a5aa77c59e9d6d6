"""The `session` commands."""

from ...model.display import one_line
from ...model.errors import counted
from ...tasks import sessions
from .command import FORCE, Call, command, option
from .output import print_rows, remark


@command("")
def session_list_(call: Call) -> None:
    """List the sessions that have a graph of their own."""
    found = sessions.listed(call.context)
    if call.args.json:
        call.answer({"sessions": [session._asdict() for session in found], "total": len(found)})
    elif found:
        rows = [[session.id, f"{session.tasks:,}", session.updated_at] for session in found]
        print_rows(call, ("Session", "Tasks", "When"), rows, "Session")
    else:
        remark(call, "There are no sessions. Any command with `--session ID` works in one.")


@command("chat-42", option("id", metavar="ID", help="its id in `session list`"), FORCE)
def session_drop_(call: Call) -> None:
    """Remove a session with its tasks and history, for good."""
    total = sessions.drop(call.context, call.args.id, force=call.args.force)
    line = f"Dropped the session {one_line(call.args.id)} and its {counted(total, 'task')}."
    call.answer({"id": call.args.id, "tasks": total}, line)
