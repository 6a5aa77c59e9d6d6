"""Finding the project and putting an engine together, which every interface does first."""

import os

from .board.sync.board_sync import BoardSync
from .config import project as projects
from .config.project import Project
from .model.errors import Code, Refused
from .store import upgrade
from .tasks.context import Context, space_of
from .tasks.engine import Engine, Warn


def open_engine(project: Project, warn: Warn) -> Engine:
    engine = Engine(project, warn, BoardSync)
    if upgrade.is_due(project):
        from .store.upgrade import leftovers

        leftovers.upgrade(project, engine.database, engine.lock, warn)
    return engine


def open_context(
    root: str | os.PathLike[str] | None,
    warn: Warn,
    *,
    actor: str | None = None,
    workspace: str | None = None,
    session: str | None = None,
    claim: str | None = None,
) -> Context:
    """Each option that is not given comes from its environment variable."""
    if not workspace and not session:
        workspace, session = os.environ.get("PUNCHLIST_WORKSPACE"), os.environ.get("PUNCHLIST_SESSION")
    if (project := projects.find(root)).root == os.environ.get("PUNCHLIST_SANDBOXED"):
        raise Refused(
            Code.NO_PROJECT,
            "The store is not in the sandbox. An agent reaches it with the `punchlist` command.",
        )
    engine = open_engine(project, warn)
    context = Context.new(engine, space_of(workspace, session), actor or _default_actor())
    return context.with_claim(claim or os.environ.get("PUNCHLIST_CLAIM"))


def _default_actor() -> str:
    for variable in ("PUNCHLIST_ACTOR", "LOGNAME", "USER", "USERNAME"):
        if name := os.environ.get(variable):
            return name
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "user"
