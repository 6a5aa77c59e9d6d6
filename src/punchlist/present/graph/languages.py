"""The graph in other programs' languages."""

import re
from itertools import pairwise

from ...model.display import one_line
from ...tracker.graphs import Excerpt
from .marks import condition

_FILLS = {
    "ready": "#cfeefa",
    "waiting": "#ffffff",
    "deferred": "#ffffff",
    "active": "#fff1b8",
    "stale": "#f3d9fa",
    "blocked": "#ffd0d0",
    "done": "#d3f5d0",
    "cancelled": "#e4e4e4",
}


def edges(excerpt: Excerpt) -> list[tuple[str, str, bool]]:
    """Each blocker and dependent, and whether that step is on the critical path."""
    critical = set(pairwise(excerpt.critical_path()))
    return [
        (b, task, (b, task) in critical) for task, blockers in excerpt.blockers().items() for b in blockers
    ]


def mermaid(excerpt: Excerpt) -> str:
    lines = ["flowchart LR"]
    for task in excerpt.tasks.values():
        title = re.sub(r"[^\w ,.-]|_", lambda found: f"#{ord(found[0])};", one_line(task.title))
        lines.append(f'    T_{task.id[2:]}["{task.id} {title}"]:::{condition(task)}')
    lines += [f"    T_{a[2:]} {'==>' if critical else '-->'} T_{b[2:]}" for a, b, critical in edges(excerpt)]
    used = dict.fromkeys(map(condition, excerpt.tasks.values()))
    return "\n".join([*lines, *(f"    classDef {name} fill:{_FILLS[name]},color:#000" for name in used)])


def dot(excerpt: Excerpt) -> str:
    lines = ["digraph tasks {", "    rankdir=LR;", '    node [shape=box, style="rounded,filled"];']
    for task in excerpt.tasks.values():
        title = re.sub(r'["\\]', r"\\\g<0>", one_line(task.title)).replace("&", "&amp;")
        lines.append(f'    "{task.id}" [label="{task.id}\\n{title}", fillcolor="{_FILLS[condition(task)]}"];')
    lines += [f'    "{a}" -> "{b}"{" [penwidth=3]" * critical};' for a, b, critical in edges(excerpt)]
    return "\n".join([*lines, "}"])
