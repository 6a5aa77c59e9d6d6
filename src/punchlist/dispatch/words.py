"""The dispatcher's events and its summary, as lines for people."""

from typing import Any

from ..model.errors import counted

_LISTED = 20  # tasks under each heading


def _first_line(text: str) -> str:
    lines = text.strip().splitlines() or [""]
    return lines[0][:300]


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}h {minutes % 60:02}m"
        if minutes >= 60
        else f"{minutes}m {rest:02}s"
        if minutes
        else f"{rest}s"
    )


def event_line(event: dict[str, Any]) -> str:
    agent, reason = event.get("agent"), _first_line(event.get("reason", ""))
    wait = clock(event.get("seconds", 0))
    about = {
        "started": f"{agent}, attempt {event.get('attempt')}",
        "moved": f"to {reason}",
        "retry": f"in {wait}: {reason}",
        "limited": f"{agent} met a usage limit, and rests for {wait}",
        "agent_stopped": f"{agent} is stopped: {reason}",
        "recovered": "from a dispatcher that died",
        "lost": "another worker took it",
        "interrupted": "",
    }.get(event["event"], reason)
    title = " ".join(event["title"].split())[:80]
    return f"{event['event'].removeprefix('agent_'):<11} {event['task']} {title}" + (
        f" ({about})" if about else ""
    )


def summary_lines(summary: dict[str, Any]) -> list[str]:
    counts = [f"{len(summary['done']):,} done"]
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
        "not_run": "Not run (`punchlist route add` or --agent gives a task an agent):",
    }
    for kind, heading in headings.items():
        if entries := summary[kind]:
            lines += [heading]
            lines += [
                f"  {e['id']} {_first_line(e['title'])[:80]}: {_first_line(e['reason'])}"
                for e in entries[:_LISTED]
            ]
            lines += [f"  and {len(entries) - _LISTED:,} more"] if len(entries) > _LISTED else []
    lines += [f"The agent {name} was stopped: {why}" for name, why in summary["stopped_agents"].items()]
    return lines + list(summary["remarks"])
