"""Keeping the claims of a live process from going stale."""

import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager

from ..model import times
from ..model.errors import PunchlistError
from ..model.policy import ClaimMode
from .context import Context
from .transactions import read, writes
from .unit_of_work import UnitOfWork


@writes(exclusive=False)
def renew(uow: UnitOfWork, tokens: Mapping[str, str]) -> None:
    """Start the leases of these claims anew, where they still stand. History does not record it."""
    for task in uow.tasks.many(list(tokens)):
        if task.lease and task.token == tokens[task.id]:
            uow.tasks.extend_lease(task, times.later(uow.now, task.lease))


def renew_named(context: Context) -> None:
    """Renew the claims that the context's actor holds by name."""
    held = read(context, lambda uow: uow.tasks.owned_by(context.actor))
    if tokens := {task.id: task.token for task in held if task.token and task.hold == ClaimMode.NAME}:
        renew(context.without_board(), tokens)


class Heartbeat:
    """Renews the claims taken over a context's connection.

    With `timeout`, an actor's claims are left to lapse that many seconds after its last call.
    """

    def __init__(self, context: Context, lease: float, timeout: float | None = None) -> None:
        self._context = context.without_board()
        self._interval = lease / 4
        self._timeout = timeout or float("inf")
        self._last_calls: dict[str, float] = {}

    def note_call(self, actor: str) -> None:
        self._last_calls[actor] = time.monotonic()

    def beating(self, also: Callable[[], None] = lambda: None) -> AbstractContextManager[object]:
        from ..system import threads

        return threads.repeating(lambda _: self._beat(also), lambda: self._interval)

    def _beat(self, also: Callable[[], None]) -> None:
        context, now = self._context, time.monotonic()
        try:
            for (space, actor), tokens in list(context.tokens.taken.items()):
                if tokens and now - self._last_calls.setdefault(actor, now) < self._timeout:
                    renew(context.in_space(space), dict(tokens))
            also()
        except PunchlistError as error:
            context.engine.warn(f"A lease was not renewed. {error}")
