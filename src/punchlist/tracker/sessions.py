"""Sessions: graphs of their own, with no board, apart from the project's backlog."""

from typing import NamedTuple

from ..host.project import DEFAULT_WORKSPACE
from ..model.errors import NotFound, Refused, quote
from ..store.tasks import Where
from .desk import SESSION, Desk, space_of
from .unit import Unit


class Session(NamedTuple):
    id: str
    tasks: int
    updated_at: str


def listed(desk: Desk) -> list[Session]:
    spaces = desk.read(lambda unit: unit.shelf.spaces())
    return [
        Session(space.removeprefix(SESSION), n, at) for space, n, at in spaces if space.startswith(SESSION)
    ]


def workspaces(desk: Desk) -> list[str]:
    """The spaces that are not sessions, and so have boards."""
    stored = desk.glance(lambda unit: unit.shelf.space_names())
    return [s for s in dict.fromkeys((DEFAULT_WORKSPACE, desk.space, *stored)) if not s.startswith(SESSION)]


def drop(desk: Desk, session: str, *, force: bool = False, missing_ok: bool = False) -> int:
    """Remove a session with its history, for good. Gives the number of its tasks."""

    def work(unit: Unit) -> int:
        if not unit.revision() and not missing_ok:
            raise NotFound(
                "not_found", f"There is no session {quote(session)}. `punchlist session list` shows them."
            )
        live = [task for task in unit.tasks.page(Where("active"), "age") if task.token and not task.stale]
        if live and not force and not missing_ok:
            raise Refused(
                "not_owner",
                f"{live[0].owner} is working in the session {quote(session)}. Wait, or use force.",
            )
        total = unit.tasks.count(Where())
        unit.shelf.drop()
        return total

    return Desk(desk.office, space_of(None, session), desk.actor).write(work)
