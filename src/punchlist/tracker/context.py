"""One caller's place at one workspace. Every use case reads and writes through it."""

import os
from collections.abc import Callable, Mapping
from typing import TypeVar

from ..config import project as projects
from ..model import fields, times
from ..model.errors import CheckFailed, invalid
from ..model.policy import BOARD, DIRECT, Caller, Policy, task_of_token
from ..store import sqlite
from ..store.database import Transaction
from ..sync.board_sync import BoardSync
from .check_results import CheckResults, ChecksPending
from .engine import Engine, Warn
from .unit_of_work import UnitOfWork

T = TypeVar("T")
SESSION = "session:"


def _default_actor() -> str:
    for variable in ("PUNCHLIST_ACTOR", "LOGNAME", "USER", "USERNAME"):
        if name := os.environ.get(variable):
            return name
    import getpass

    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "user"


def space_of(workspace: str | None, session: str | None) -> str:
    if workspace and session:
        raise invalid("A session has a graph of its own. Give a session or a workspace, not both.")
    return SESSION + fields.required("session", session) if session else projects.workspace_name(workspace)


class Context:
    def __init__(
        self,
        engine: Engine,
        space: str,
        actor: str,
        policy: Policy = DIRECT,
        given: Mapping[str, str] = {},
        purses: dict[tuple[str, str], dict[str, str]] | None = None,
    ) -> None:
        self.engine = engine
        self.project = engine.project
        self.space = space
        self.actor = fields.required("actor", actor)
        self.policy = policy
        self.given = given  # tokens that were handed to us, by task id
        # The tokens of the claims taken over this connection, by space, actor and task id.
        self.purses = {} if purses is None else purses

    @classmethod
    def open(
        cls,
        root: str | os.PathLike[str] | None,
        warn: Warn,
        *,
        actor: str | None = None,
        workspace: str | None = None,
        session: str | None = None,
        claim: str | None = None,
    ) -> "Context":
        """A context for these options. Each that is not given comes from its environment variable."""
        if not workspace and not session:
            workspace, session = os.environ.get("PUNCHLIST_WORKSPACE"), os.environ.get("PUNCHLIST_SESSION")
        context = cls(
            Engine(projects.find(root), warn), space_of(workspace, session), actor or _default_actor()
        )
        return context.but(claim=claim or os.environ.get("PUNCHLIST_CLAIM"))

    def but(
        self,
        *,
        actor: str | None = None,
        policy: Policy | None = None,
        workspace: str | None = None,
        claim: str | None = None,
    ) -> "Context":
        """A context on the same connection with some things changed."""
        space = projects.workspace_name(workspace) if workspace else self.space
        given = {**self.given, task_of_token(claim.strip()): claim.strip()} if claim else self.given
        return Context(self.engine, space, actor or self.actor, policy or self.policy, given, self.purses)

    def at(self, space: str) -> "Context":
        """A context at the workspace or session that the store calls `space`."""
        checked = space if space.startswith(SESSION) else projects.workspace_name(space)
        return Context(self.engine, checked, self.actor, self.policy, self.given, self.purses)

    def close(self) -> None:
        self.engine.database.close()

    @property
    def purse(self) -> dict[str, str]:
        return self.purses.setdefault((self.space, self.actor), {})

    @property
    def board_sync(self) -> BoardSync | None:
        """The keeper of this space's board, if it has one."""
        if not self.project.settings.board or self.space.startswith(SESSION):
            return None
        if self.space not in self.engine.board_syncs:
            context = Context(self.engine, self.space, "board", BOARD)
            self.engine.board_syncs.setdefault(self.space, BoardSync(context))
        return self.engine.board_syncs[self.space]

    def read(self, work: Callable[[UnitOfWork], T]) -> T:
        """Take in the board's edits, then run `work` on one snapshot."""
        if self._is_bare():
            return self.in_scratch_store(work)
        if board_sync := self.board_sync:
            board_sync.refresh()
        return self.snapshot(work)

    def write(
        self,
        work: Callable[[UnitOfWork], T],
        *,
        creates: bool = False,
        exclusive: bool = True,
        check_results: CheckResults | None = None,
    ) -> T:
        """Take in the board's edits, commit `work`, and bring the board up to date.

        Only work that `creates` something makes a store where there is none.
        """
        if not creates and self._is_bare():
            return self.in_scratch_store(work)
        board_sync = self.board_sync
        check_results = check_results or CheckResults(self.project, self.engine.stop)
        while True:
            try:
                if board_sync:
                    return board_sync.around(lambda: self.commit(work, check_results, exclusive=exclusive))
                return self.commit(work, check_results, exclusive=exclusive)[0]
            except ChecksPending:
                check_results.run_pending()
            except CheckFailed:
                self._record_failed_checks(check_results)
                raise

    def snapshot(self, work: Callable[[UnitOfWork], T]) -> T:
        """As `read`, leaving the board alone."""
        return self.engine.database.read(lambda sql: work(self._uow(sql, CheckResults(self.project))))

    def glance(self, work: Callable[[UnitOfWork], T]) -> T:
        """As `snapshot`, where there may be no store yet."""
        return self.snapshot(work) if self.engine.database.exists() else self.in_scratch_store(work)

    def commit(
        self, work: Callable[[UnitOfWork], T], check_results: CheckResults, *, exclusive: bool = True
    ) -> tuple[T, UnitOfWork]:
        """One attempt at `write`, leaving the board alone."""

        def transaction(sql: Transaction) -> tuple[T, UnitOfWork]:
            uow = self._uow(sql, check_results)
            result = work(uow)
            if check_results.pending:
                raise ChecksPending
            if uow.events:
                if not uow.claims and self.policy.hold == "name":
                    _renew_named_claims(uow)
                uow.history.append(uow.events)
            return result, uow

        result, uow = self.engine.database.write(transaction, exclusive=exclusive)
        self.engine.remember_store()
        for before, after in uow.claims:
            if after.token:
                self.purse[after.id] = after.token
            elif after.hold or self.purse.get(after.id) == before.token:
                self.purse.pop(after.id, None)
        return result, uow

    def _uow(self, sql: Transaction, check_results: CheckResults) -> UnitOfWork:
        caller = Caller(self.actor, self.policy, {**self.given, **self.purse})
        return UnitOfWork(sql, self.space, caller, self.project.settings, check_results)

    def _is_bare(self) -> bool:
        """Whether there is neither a store nor a board."""
        return not self.engine.database.exists() and not (
            (board_sync := self.board_sync) and board_sync.has_board()
        )

    def in_scratch_store(self, work: Callable[[UnitOfWork], T]) -> T:
        """Run `work` on an empty store that is then thrown away."""
        return sqlite.in_scratch_store(lambda sql: work(self._uow(sql, CheckResults(self.project))))

    def _record_failed_checks(self, check_results: CheckResults) -> None:
        def record(uow: UnitOfWork) -> None:
            for task, ran in check_results.failed:
                if uow.tasks.get(task.id):
                    uow.record(
                        "check_failed", task.id, check=ran.check, exit_code=ran.exit_code, output=ran.output
                    )

        self.write(record)


def _renew_named_claims(uow: UnitOfWork) -> None:
    for task in uow.tasks.owned_by(uow.caller.name):
        if task.hold == "name" and task.lease and uow.caller.tokens.get(task.id, task.token) == task.token:
            uow.tasks.extend_lease(task, times.later(uow.now, task.lease))
