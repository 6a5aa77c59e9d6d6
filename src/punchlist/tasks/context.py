"""Who is calling, in which workspace, and under which policy."""

from collections.abc import Callable, Mapping
from threading import Event
from typing import TYPE_CHECKING, NamedTuple

from ..config.project import DEFAULT_WORKSPACE, Project, workspace_name
from ..config.schema import Settings
from ..model import fields
from ..model.claim import task_of_token
from ..model.errors import invalid
from ..model.policy import BOARD, DIRECT, Policy
from ..model.task import Task
from .engine import BoardHooks, Engine

if TYPE_CHECKING:
    from .checks import Site

SESSION = "session:"
BOARD_ACTOR = "board"


def space_of(workspace: str | None, session: str | None) -> str:
    """The store's name for a workspace or a session."""
    if workspace and session:
        raise invalid("A session has a graph of its own. Give a session or a workspace, not both.")
    return SESSION + fields.required("session", session) if session else workspace_name(workspace)


class ClaimTokens(NamedTuple):
    """The tokens with which callers on one connection prove their claims."""

    given: Mapping[str, str]  # passed in by the caller, by task id
    taken: dict[tuple[str, str], dict[str, str]]  # claimed over this connection, by space, actor and task id

    def of(self, space: str, actor: str) -> dict[str, str]:
        return {**self.given, **self.taken.get((space, actor), {})}

    def update(self, space: str, actor: str, before: Task, after: Task) -> None:
        """Remember a claim that the actor took, or forget one that it ended."""
        taken = self.taken.setdefault((space, actor), {})
        if after.token:
            taken[after.id] = after.token
        elif after.hold or taken.get(after.id) == before.token:
            taken.pop(after.id, None)


class Context(NamedTuple):
    """What every use case takes first. It is a value, and its methods give changed copies."""

    engine: Engine
    space: str
    actor: str
    tokens: ClaimTokens
    policy: Policy = DIRECT
    cancel: Event | None = None  # once it is set, the call's checks are ended
    syncs_board: bool = True
    on_check: Callable[[str], None] | None = None  # told the name of each check that a write waits for
    site: "Site | None" = None  # where its checks run, if not in the caller's checkout as the caller
    is_pinned: bool = False  # whether it is a run's, which can take no other name or claim
    reruns: int = 0  # times that a failed check is run again
    adjust: Callable[[Settings], Settings] | None = None  # gives the settings that hold for this caller

    @classmethod
    def new(cls, engine: Engine, space: str, actor: str, policy: Policy = DIRECT) -> "Context":
        return cls(engine, space, fields.required("actor", actor), ClaimTokens({}, {}), policy)

    @property
    def project(self) -> Project:
        project = self.engine.project
        return project._replace(settings=self.adjust(project.settings)) if self.adjust else project

    @property
    def board(self) -> BoardHooks | None:
        """What keeps this space's board in step, unless it has none or this call leaves it alone."""
        engine = self.engine
        if not (self.syncs_board and engine.project.settings.board) or self.space.startswith(SESSION):
            return None
        if self.space not in engine.boards:
            editor = Context.new(engine, self.space, BOARD_ACTOR, BOARD).without_board()
            engine.boards.setdefault(self.space, engine.new_board(editor))
        return engine.boards[self.space]

    def as_actor(self, actor: str) -> "Context":
        return self if self.is_pinned else self._replace(actor=fields.required("actor", actor))

    def in_space(self, space: str) -> "Context":
        return self._replace(space=space if space.startswith(SESSION) else workspace_name(space))

    def with_policy(self, policy: Policy) -> "Context":
        return self._replace(policy=policy)

    def with_lease(self, seconds: float) -> "Context":
        return self._replace(policy=self.policy._replace(lease=seconds))

    def with_claim(self, token: str | None) -> "Context":
        if not token or self.is_pinned:
            return self
        given = {**self.tokens.given, task_of_token(token.strip()): token.strip()}
        return self._replace(tokens=self.tokens._replace(given=given))

    def for_run(self, site: "Site") -> "Context":
        """What the commands of a run get, from the context in which the dispatcher acts for it."""
        tokens = ClaimTokens(self.tokens.given, {})
        return self._replace(policy=DIRECT, tokens=tokens, syncs_board=True, site=site, is_pinned=True)

    def with_cancel(self, cancel: Event | None) -> "Context":
        return self._replace(cancel=cancel)

    def with_settings(self, adjust: Callable[[Settings], Settings]) -> "Context":
        """`adjust` applies to the files' settings, before any earlier adjustment does."""
        outer = self.adjust
        return self._replace(adjust=(lambda settings: outer(adjust(settings))) if outer else adjust)

    def without_board(self) -> "Context":
        """For calls that neither read the board's edits nor write the board."""
        return self._replace(syncs_board=False)

    def close(self) -> None:
        self.engine.database.close()


def program_for(space: str) -> str:
    """The start of a command that acts in this workspace or session."""
    if space == DEFAULT_WORKSPACE:
        return "punchlist"
    import shlex

    option = "--session" if space.startswith(SESSION) else "--workspace"
    return f"punchlist {option} {shlex.quote(space.removeprefix(SESSION))}"
