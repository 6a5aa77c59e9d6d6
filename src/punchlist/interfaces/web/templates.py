"""Rendering the pages. Every value is escaped, and Markdown may hold no HTML and no image."""

import os
from datetime import UTC, datetime
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup

from ...dispatch import steering
from ...model.errors import counted
from ...model.failure import cause
from ...model.outcomes import name_of
from ...model.policy import ClaimMode
from ...model.task import Task
from ...reports import needs, task_text
from ...reports.summary_text import clock
from ...tasks import actions, sessions
from . import wording
from .visit import Visit

_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable(["table", "strikethrough"])
    .disable("image")
)


def page(name: str, visit: Visit, /, **values: Any) -> str:
    """With the navigation, and what that shows of the project."""
    context = visit.context.without_board()
    frame = {
        "needs": needs.count(context),
        "workspaces": sessions.workspaces(context),
        "pause": steering.paused(context),
    }
    return fragment(name, visit, frame=frame, **values)


def fragment(name: str, visit: Visit, /, **values: Any) -> str:
    project = os.path.basename(visit.context.project.root)
    return _ENVIRONMENT.get_template(name).render(
        {"frame": None, **values}, visit=visit, url=visit.url, project=project
    )


def _standing(task: Task) -> str:
    """The one word that colours a task."""
    if task.hold in (ClaimMode.REVIEW, ClaimMode.APPROVAL):
        return "review"
    return "landing" if task.hold == ClaimMode.QUEUE else "stale" if task.stale else task.availability


def _seconds_since(moment: str) -> float:
    return (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()


_ENVIRONMENT = Environment(
    loader=PackageLoader(__package__, "pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.filters |= {
    "markdown": lambda text: Markup(_MARKDOWN.render(wording.plain(text))),
    "visible": wording.plain,
    "message": wording.message,
    "test_name": name_of,
    "cause": cause,
    "counted": counted,
    "standing": _standing,
    "stamp": actions.stamp,
    "spending": task_text.spending_text,
    "event_text": task_text.event_text,
    "elapsed": lambda moment: clock(max(_seconds_since(moment), 0)),
    "agent": lambda actor: (actor or "").partition("#")[0],
}
