"""The text of `prime`."""

from ..model.task import Task
from ..tracker.briefing import Briefing

LOOP = """\
## How to work
1. `punchlist claim --as YOUR-NAME` takes the next ready task and prints what you need. Exit 3: nothing is ready.
2. Do the work. `punchlist done ID --as YOUR-NAME` runs the task's check; with no check, add `--proof KIND:VALUE`.
3. Stuck? `punchlist block ID "your question"`, or `punchlist release ID --note "where you got to"`.
4. Found more work? `punchlist add "Title" --after ID`.
With Punchlist's MCP tools, use those in the same way."""


def _task_line(task: Task) -> str:
    about = task.blocked_reason or (task.owner and f"{task.owner}{', stale' if task.stale else ''}")
    return " ".join(f"- {task.id} {task.title[:200]}{f' ({about[:200]})' if about else ''}".split())


def situation(briefing: Briefing) -> list[str]:
    lines = [f"{briefing.done:,} of {briefing.total:,} tasks are done."]
    for name, page in briefing.sections.items():
        if page.total:
            more = f" ({len(page.tasks)} of {page.total:,})" if page.total > len(page.tasks) else ""
            lines += ["", f"## {name.replace('_', ' ').capitalize()}{more}", *map(_task_line, page.tasks)]
    if briefing.notices:
        lines += ["", f"The board has {briefing.notices} notice(s) about edits that were not taken."]
    return lines
