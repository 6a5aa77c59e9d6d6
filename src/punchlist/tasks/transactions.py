"""Running work in a transaction. Only use cases do this; import-linter keeps interfaces from it.

A use case is a function of a `UnitOfWork`, decorated with `reads` or `writes`. Called with a `Context`, it runs
in a transaction of its own. Called with another use case's `UnitOfWork`, it joins that transaction.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from ..model import times
from ..model.claim import Caller
from ..model.errors import CheckFailed
from ..model.event import Action
from ..model.policy import ClaimMode
from ..store import sqlite
from ..store.database import Transaction
from .context import Context
from .pending_checks import CheckResults, ChecksPending
from .unit_of_work import UnitOfWork

T = TypeVar("T")
P = ParamSpec("P")
Work = Callable[Concatenate[UnitOfWork, P], T]
UseCase = Callable[Concatenate[Context | UnitOfWork, P], T]


def reads(work: "Work[P, T]") -> "UseCase[P, T]":
    return _use_case(work, read)


def writes(*, creates: bool = False, exclusive: bool = True) -> "Callable[[Work[P, T]], UseCase[P, T]]":
    return lambda work: _use_case(work, write, creates=creates, exclusive=exclusive)


def _use_case(work: "Work[P, T]", transact: Callable[..., T], **options: Any) -> "UseCase[P, T]":
    @wraps(work)
    def call(scope: Context | UnitOfWork, /, *args: P.args, **kwargs: P.kwargs) -> T:
        if isinstance(scope, UnitOfWork):
            return work(scope, *args, **kwargs)
        return transact(scope, lambda uow: work(uow, *args, **kwargs), **options)

    return call


def read(context: Context, work: Callable[[UnitOfWork], T]) -> T:
    """Take in the board's edits, then run `work` on one snapshot."""
    if _has_nothing_stored(context):
        return in_scratch_store(context, work)
    if board := context.board:
        board.refresh()
    return context.engine.database.read(lambda sql: work(_begin(context, sql)))


def write(
    context: Context,
    work: Callable[[UnitOfWork], T],
    *,
    creates: bool = False,
    exclusive: bool = True,
) -> T:
    """Take in the board's edits, commit `work`, and bring the board up to date.

    Only work that `creates` something makes a store where there is none. Work that only starts or finishes
    tasks need not be `exclusive`. Work that needs a check is rolled back, and runs again once the check has.
    """
    if not creates and _has_nothing_stored(context):
        return in_scratch_store(context, work)
    board = context.board
    results = CheckResults(context.project, context.cancel, context.on_check, context.site, context.reruns)

    def commit() -> tuple[T, bool]:
        return _commit(context, work, results, exclusive)

    while True:
        try:
            return board.around(commit) if board else commit()[0]
        except ChecksPending:
            results.run_pending()
        except CheckFailed:
            write(context, lambda uow: _record_failed_checks(uow, results))
            raise


def in_scratch_store(context: Context, work: Callable[[UnitOfWork], T]) -> T:
    """Run `work` on an empty store that is then thrown away."""
    return sqlite.in_scratch_store(lambda sql: work(_begin(context, sql)))


def _has_nothing_stored(context: Context) -> bool:
    return not context.engine.database.exists() and not ((board := context.board) and board.has_board())


def _begin(context: Context, sql: Transaction, results: CheckResults | None = None) -> UnitOfWork:
    caller = Caller.with_tokens(
        context.actor, context.policy, context.tokens.of(context.space, context.actor)
    )
    return UnitOfWork(sql, context.space, caller, context.project, results or CheckResults(context.project))


def _commit(
    context: Context, work: Callable[[UnitOfWork], T], results: CheckResults, exclusive: bool
) -> tuple[T, bool]:
    def transaction(sql: Transaction) -> tuple[T, UnitOfWork]:
        uow = _begin(context, sql, results)
        result = work(uow)
        if results.is_pending:
            raise ChecksPending
        if uow.events:
            if not uow.claims and context.policy.claim_mode == ClaimMode.NAME:
                _renew_named_claims(uow)
            uow.history.append(uow.events)
        return result, uow

    result, uow = context.engine.database.write(transaction, exclusive=exclusive)
    context.engine.remember_store()
    for before, after in uow.claims:
        context.tokens.update(context.space, context.actor, before, after)
    for warning in uow.warnings:
        context.engine.warn(warning)
    return result, bool(uow.events)


def _renew_named_claims(uow: UnitOfWork) -> None:
    """A claim that is held by name has no heartbeat, so its holder's writes renew it."""
    for task in uow.tasks.owned_by(uow.caller.name):
        if (
            task.hold == ClaimMode.NAME
            and task.lease
            and uow.caller.tokens.get(task.id, task.token) == task.token
        ):
            uow.tasks.extend_lease(task, times.later(uow.now, task.lease))


def _record_failed_checks(uow: UnitOfWork, results: CheckResults) -> None:
    for task, ran in results.failed:
        if uow.tasks.get(task.id):
            uow.record(
                Action.CHECK_FAILED, task.id, check=ran.check, exit_code=ran.exit_code, output=ran.output
            )
