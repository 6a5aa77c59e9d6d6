"""The dispatcher's events and its summary, as lines for people."""

import re
import shlex
from typing import Any

from ..dispatch.landing import NO_CHANGE
from ..dispatch.records import DispatchRequest
from ..model.errors import counted, quote

_LISTED = 20  # tasks under each heading


_NOT_RUN = "Not run (`punchlist route add` or --agent gives a task an agent):"


def _first_line(text: str) -> str:
    lines = text.strip().splitlines() or [""]
    return lines[0][:300]


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def event_line(event: dict[str, Any]) -> str:
    agent, reason = event.get("agent"), _first_line(event.get("reason", ""))
    reason = re.sub(rf"^{event['task']} .* is not done: |\.?( Fix that and try again\.)?$", "", reason)
    wait = clock(event.get("seconds", 0))
    about = {
        "started": f"{agent}, attempt {event.get('attempt')}",
        "moved": f"to {reason}",
        "retry": f"in {wait}: {reason}",
        "limited": f"{agent} met a usage limit, and rests for {wait}",
        "agent_stopped": f"{agent} cannot work",
        "recovered": "from a dispatcher that died",
        "lost": "someone else ended its claim",
        "interrupted": "",
    }.get(event["event"], reason)
    title = " ".join(event["title"].split())[:80]
    return f"{event['event'].removeprefix('agent_'):<11} {event['task']} {title}" + (
        f" ({about})" if about else ""
    )


def order_line(order: DispatchRequest) -> str:
    wanted = order.wanted
    parts = {"name": wanted.title, "status": wanted.status, "tags": wanted.tags, "message": wanted.message}
    parts |= {"plan": wanted.plan, "assignee": wanted.assignee}
    filters = ", ".join(f"{name} {quote(value, 200)}" for name, value in parts.items() if value)
    agent = f"; agent {order.agent}" if order.agent else ""
    errand = f"; instruction {quote(order.instruction, 500)}" if order.instruction else ""
    return f"{f'Tasks with {filters}' if filters else 'All tasks'}{agent}{errand}."


def _listed(heading: str, entries: list[dict[str, Any]], key: str, most: int = _LISTED) -> list[str]:
    lines = [f"  {e['id']} {_first_line(e['title'])[:80]}: {_first_line(e[key])}" for e in entries[:most]]
    more = [f"  and {len(entries) - most:,} more"] if len(entries) > most else []
    return [heading, *lines, *more] if entries else []


def preview_lines(preview: dict[str, Any]) -> list[str]:
    runs = _listed(f"{counted(preview['total'], 'task')} can start:", preview["tasks"], "agent", 200)
    later = [f"{preview['waiting']:,} more may start as their blockers finish."] if preview["waiting"] else []
    return (runs or ["No task can start."]) + _listed(_NOT_RUN, preview["not_run"], "reason") + later


def summary_lines(summary: dict[str, Any]) -> list[str]:
    counts = [f"{len(summary['done']):,} done"] if summary["done"] or not summary["answered"] else []
    counts += [
        f"{len(summary[k]):,} {k.replace('_', ' ')}"
        for k in ("answered", "failed", "blocked", "not_run")
        if summary[k]
    ]
    counts += [f"{summary['waiting']:,} still waiting for blockers"] if summary["waiting"] else []
    spent = [
        clock(summary["seconds"]),
        counted(summary["runs"], "run"),
        counted(summary["retries"], "retry", "retries"),
    ]
    spent += [f"{summary['tokens']:,} tokens"] if summary["tokens"] else []
    spent += [f"${summary['cost']:.2f}"] if summary["cost"] else []
    lines = [
        ("Interrupted: " if summary["interrupted"] else "") + f"{', '.join(counts)} ({', '.join(spent)})."
    ]
    headings = {
        "failed": "Failed (`punchlist show ID` has the logs; `punchlist reopen ID` tries again):",
        "blocked": 'Waiting for you (`punchlist reopen ID "your answer"`):',
        "not_run": _NOT_RUN,
    }
    for kind, heading in headings.items():
        lines += _listed(heading, summary[kind], "reason")
    lines += [f"The agent {name} was stopped: {why}" for name, why in summary["stopped_agents"].items()]
    return [*lines, *(_landing_lines(summary) if summary["landing"] else ()), *summary["remarks"]]


def _landing_lines(summary: dict[str, Any]) -> list[str]:
    landing, branch = summary["landing"], shlex.quote(summary["landing"]["branch"])
    unchanged = [entry for entry in summary["done"] if entry["reason"] == NO_CHANGE]
    lines = _listed(f"{counted(len(unchanged), 'task')} had {NO_CHANGE}:", unchanged, "log")
    lines += _listed(
        "Kept, with work that has not landed (`punchlist clean` removes them):", landing["kept"], "path"
    )
    if landing["ahead"]:
        lines += [
            f"{branch} has {counted(landing['ahead'], 'new commit')}.",
            f"  Review: git log -p HEAD..{branch}",
            f"  Merge:  git merge {branch}",
        ]
    return lines
