"""One caller's place at one workspace. Every use case reads and writes through it."""

import os
from collections.abc import Callable, Mapping
from typing import TypeVar

from ..host import project as projects
from ..model import fields, times
from ..model.errors import CheckFailed, invalid
from ..model.policy import BOARD, DIRECT, Caller, Policy, task_of_token
from ..store import sqlite
from ..store.database import Transaction
from .evidence import Evidence, Owed
from .keeper import Keeper
from .office import Office, Warn
from .unit import Unit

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


class Desk:
    def __init__(
        self,
        office: Office,
        space: str,
        actor: str,
        policy: Policy = DIRECT,
        given: Mapping[str, str] = {},
        purses: dict[tuple[str, str], dict[str, str]] | None = None,
    ) -> None:
        self.office = office
        self.project = office.project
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
    ) -> "Desk":
        """A desk for these options. Each that is not given comes from its environment variable."""
        if not workspace and not session:
            workspace, session = os.environ.get("PUNCHLIST_WORKSPACE"), os.environ.get("PUNCHLIST_SESSION")
        desk = cls(Office(projects.find(root), warn), space_of(workspace, session), actor or _default_actor())
        return desk.but(claim=claim or os.environ.get("PUNCHLIST_CLAIM"))

    def but(
        self,
        *,
        actor: str | None = None,
        policy: Policy | None = None,
        workspace: str | None = None,
        claim: str | None = None,
    ) -> "Desk":
        """A desk on the same connection with some things changed."""
        space = projects.workspace_name(workspace) if workspace else self.space
        given = {**self.given, task_of_token(claim.strip()): claim.strip()} if claim else self.given
        return Desk(self.office, space, actor or self.actor, policy or self.policy, given, self.purses)

    def at(self, space: str) -> "Desk":
        """A desk at the workspace or session that the store calls `space`."""
        checked = space if space.startswith(SESSION) else projects.workspace_name(space)
        return Desk(self.office, checked, self.actor, self.policy, self.given, self.purses)

    def close(self) -> None:
        self.office.database.close()

    @property
    def purse(self) -> dict[str, str]:
        return self.purses.setdefault((self.space, self.actor), {})

    @property
    def keeper(self) -> Keeper | None:
        """The keeper of this space's board, if it has one."""
        if not self.project.settings.board or self.space.startswith(SESSION):
            return None
        if self.space not in self.office.keepers:
            scribe = Desk(self.office, self.space, "board", BOARD)
            self.office.keepers.setdefault(self.space, Keeper(scribe))
        return self.office.keepers[self.space]

    def read(self, work: Callable[[Unit], T]) -> T:
        """Take in the board's edits, then run `work` on one snapshot."""
        if self._is_bare():
            return self.rehearse(work)
        if keeper := self.keeper:
            keeper.refresh()
        return self.snapshot(work)

    def write(
        self,
        work: Callable[[Unit], T],
        *,
        creates: bool = False,
        alone: bool = True,
        evidence: Evidence | None = None,
    ) -> T:
        """Take in the board's edits, commit `work`, and bring the board up to date.

        Only work that `creates` something makes a store where there is none.
        """
        if not creates and self._is_bare():
            return self.rehearse(work)
        keeper = self.keeper
        evidence = evidence or Evidence(self.project, self.office.stop)
        while True:
            try:
                if keeper:
                    return keeper.around(lambda: self.commit(work, evidence, alone=alone))
                return self.commit(work, evidence, alone=alone)[0]
            except Owed:
                evidence.settle()
            except CheckFailed:
                self._record_failed_checks(evidence)
                raise

    def snapshot(self, work: Callable[[Unit], T]) -> T:
        """As `read`, leaving the board alone."""
        return self.office.database.read(lambda sql: work(self._unit(sql, Evidence(self.project))))

    def glance(self, work: Callable[[Unit], T]) -> T:
        """As `snapshot`, where there may be no store yet."""
        return self.snapshot(work) if self.office.database.exists() else self.rehearse(work)

    def commit(self, work: Callable[[Unit], T], evidence: Evidence, *, alone: bool = True) -> tuple[T, Unit]:
        """One attempt at `write`, leaving the board alone."""

        def transaction(sql: Transaction) -> tuple[T, Unit]:
            unit = self._unit(sql, evidence)
            result = work(unit)
            if evidence.owed:
                raise Owed
            if unit.events:
                if not unit.claims and self.policy.hold == "name":
                    _renew_named_claims(unit)
                unit.history.append(unit.events)
            return result, unit

        result, unit = self.office.database.write(transaction, alone=alone)
        self.office.remember_store()
        for before, after in unit.claims:
            if after.token:
                self.purse[after.id] = after.token
            elif after.hold or self.purse.get(after.id) == before.token:
                self.purse.pop(after.id, None)
        return result, unit

    def _unit(self, sql: Transaction, evidence: Evidence) -> Unit:
        caller = Caller(self.actor, self.policy, {**self.given, **self.purse})
        return Unit(sql, self.space, caller, self.project.settings, evidence)

    def _is_bare(self) -> bool:
        """Whether there is neither a store nor a board."""
        return not self.office.database.exists() and not ((keeper := self.keeper) and keeper.has_board())

    def rehearse(self, work: Callable[[Unit], T]) -> T:
        """Run `work` on an empty store that is then thrown away."""
        return sqlite.rehearse(lambda sql: work(self._unit(sql, Evidence(self.project))))

    def _record_failed_checks(self, evidence: Evidence) -> None:
        def record(unit: Unit) -> None:
            for task, ran in evidence.failed:
                if unit.tasks.get(task.id):
                    unit.record(
                        "check_failed", task.id, check=ran.check, exit_code=ran.exit_code, output=ran.output
                    )

        self.write(record)


def _renew_named_claims(unit: Unit) -> None:
    for task in unit.tasks.owned_by(unit.caller.name):
        if task.hold == "name" and task.lease and unit.caller.tokens.get(task.id, task.token) == task.token:
            unit.tasks.extend_lease(task, times.later(unit.now, task.lease))
