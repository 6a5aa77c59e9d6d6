"""Sessions: graphs of their own, with no board, apart from the project's backlog."""

from typing import NamedTuple

from ..config.project import DEFAULT_WORKSPACE
from ..model.errors import Code, NotFound, Refused, quote
from ..store.tasks import Where
from .context import SESSION, Context, space_of
from .transactions import read, reads, write
from .unit_of_work import UnitOfWork


class Session(NamedTuple):
    id: str
    tasks: int
    updated_at: str


def listed(context: Context) -> list[Session]:
    spaces = read(context, lambda uow: uow.spaces.all())
    return [
        Session(space.removeprefix(SESSION), n, at) for space, n, at in spaces if space.startswith(SESSION)
    ]


def workspaces(context: Context) -> list[str]:
    """The spaces that are not sessions, and so have boards."""
    stored = space_names(context.without_board())
    return [
        s for s in dict.fromkeys((DEFAULT_WORKSPACE, context.space, *stored)) if not s.startswith(SESSION)
    ]


def drop(context: Context, session: str, *, force: bool = False, missing_ok: bool = False) -> int:
    """Remove a session with its history, for good. Gives the number of its tasks."""

    def work(uow: UnitOfWork) -> int:
        if not uow.revision() and not missing_ok:
            raise NotFound(
                Code.NOT_FOUND, f"There is no session {quote(session)}. `punchlist session list` shows them."
            )
        live = [task for task in uow.tasks.page(Where("active"), "age") if task.token and not task.stale]
        if live and not force and not missing_ok:
            raise Refused(
                Code.NOT_OWNER,
                f"{live[0].owner} is working in the session {quote(session)}. Wait, or use force.",
            )
        total = uow.tasks.count(Where())
        uow.spaces.drop()
        return total

    return write(context.in_space(space_of(None, session)), work)


@reads
def space_names(uow: UnitOfWork) -> list[str]:
    return uow.spaces.names()
