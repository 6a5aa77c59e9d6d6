"""The text of `prime`."""

from ...model.failure import cause
from ...model.need import Need, first_of_each_kind
from ...model.task import Task
from ...reports.briefing import Briefing

_NEEDS = 10
FOR_A_RUN = (
    "Punchlist has dispatched you for one task, which is claimed for you. Your prompt has it, and says how to finish. "
    "Claim no other task, and stop once you have moved yours on."
)
LOOP = """\
## How to work
1. `punchlist claim --as YOUR-NAME` takes the next ready task and prints what you need. Exit 3: nothing is ready.
2. Do the work. `punchlist done ID --as YOUR-NAME` runs the task's check; with no check, add `--proof KIND:VALUE`.
3. Stuck? `punchlist block ID "your question"`, or `punchlist release ID --note "where you got to"`.
4. Found more work? `punchlist add "Title" --after ID`.
With Punchlist's MCP tools, use those in the same way."""


def _task_line(task: Task) -> str:
    about = cause(task.blocked_reason) or (task.owner and f"{task.owner}{', stale' if task.stale else ''}")
    return " ".join(f"- {task.id} {task.title[:200]}{f' ({about[:200]})' if about else ''}".split())


def _need_line(need: Need) -> str:
    """It lacks the command that answers the need, which is not an agent's to run."""
    return " ".join(f"- {need.task or ''} {need.title[:200]} ({need.kind}: {need.text[:300]})".split())


def _section(heading: str, lines: list[str], total: int) -> list[str]:
    more = f" ({len(lines)} of {total:,})" if total > len(lines) else ""
    return ["", f"## {heading}{more}", *lines] if lines else []


def situation(briefing: Briefing) -> list[str]:
    lines = [f"{briefing.done:,} of {briefing.total:,} tasks are done."]
    for name in ("yours", "in_progress", "due", "ready"):
        tasks, total = briefing.sections[name]
        lines += _section(name.replace("_", " ").capitalize(), list(map(_task_line, tasks)), total)
    needs = list(map(_need_line, first_of_each_kind(briefing.needs, _NEEDS)))
    return lines + _section("Needs a person", needs, briefing.all_needs)
