"""The graph in other programs' languages."""

import re
from itertools import pairwise
from typing import NamedTuple

from ....reports.graphs import Excerpt
from ..tree import title_with_progress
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


class Edge(NamedTuple):
    source: str
    target: str
    label: str = ""
    critical: bool = False
    blocks: bool = True


def edges(excerpt: Excerpt) -> list[Edge]:
    critical = set(pairwise(excerpt.critical_path()))
    waiting = [
        Edge(
            source,
            task,
            "part of" if excerpt.tasks[source].parent == task else "",
            (source, task) in critical,
        )
        for task, sources in excerpt.edges().items()
        for source in sources
    ]
    return waiting + [Edge(source.id, found.id, "found", blocks=False) for source, found in excerpt.found()]


def mermaid(excerpt: Excerpt) -> str:
    lines = ["flowchart LR"]
    for task in excerpt.tasks.values():
        title = re.sub(r"[^\w ,.-]|_", lambda found: f"#{ord(found[0])};", title_with_progress(task))
        lines.append(f'    T_{task.id[2:]}["{task.id} {title}"]:::{condition(task)}')
    for edge in edges(excerpt):
        arrow = "==>" if edge.critical else "-->" if edge.blocks else "-.->"
        label = edge.label and f"|{edge.label}|"
        lines.append(f"    T_{edge.source[2:]} {arrow}{label} T_{edge.target[2:]}")
    used = dict.fromkeys(map(condition, excerpt.tasks.values()))
    return "\n".join([*lines, *(f"    classDef {name} fill:{_FILLS[name]},color:#000" for name in used)])


def dot(excerpt: Excerpt) -> str:
    lines = ["digraph tasks {", "    rankdir=LR;", '    node [shape=box, style="rounded,filled"];']
    for task in excerpt.tasks.values():
        title = re.sub(r'["\\]', r"\\\g<0>", title_with_progress(task)).replace("&", "&amp;")
        lines.append(f'    "{task.id}" [label="{task.id}\\n{title}", fillcolor="{_FILLS[condition(task)]}"];')
    for edge in edges(excerpt):
        wanted = {
            f'label="{edge.label}"': edge.label,
            "penwidth=3": edge.critical,
            "style=dotted, constraint=false": not edge.blocks,
        }
        attributes = ", ".join(attribute for attribute, applies in wanted.items() if applies)
        lines.append(f'    "{edge.source}" -> "{edge.target}"{attributes and f" [{attributes}]"};')
    return "\n".join([*lines, "}"])
