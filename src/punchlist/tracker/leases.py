"""Keeping the claims of a live process from going stale."""

import threading
import time
from collections.abc import Mapping

from ..model import times
from ..model.errors import PunchlistError
from .check_results import CheckResults
from .context import Context
from .unit_of_work import UnitOfWork


def renew(context: Context, tokens: Mapping[str, str]) -> None:
    """Start the leases of these claims anew, where they still stand. History does not record it."""

    def work(uow: UnitOfWork) -> None:
        for task in uow.tasks.many(list(tokens)):
            if task.lease and task.token == tokens[task.id]:
                uow.tasks.extend_lease(task, times.later(uow.now, task.lease))

    if tokens:
        context.commit(work, CheckResults(context.project), exclusive=False)


def renew_named(context: Context) -> None:
    """Renew the claims that the context's actor holds by name."""
    held = context.read(lambda uow: uow.tasks.owned_by(context.actor))
    renew(context, {task.id: task.token for task in held if task.token and task.hold == "name"})


class Heartbeat:
    """Renews the claims taken over a context's connection, while it is entered.

    With `timeout`, an actor's claims are left to lapse that many seconds after its last call.
    """

    def __init__(self, context: Context, lease: float, timeout: float | None = None) -> None:
        self._context = context
        self._interval = lease / 4
        self._timeout = timeout or float("inf")
        self._last_calls: dict[str, float] = {}
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._beat, daemon=True)

    def heard(self, actor: str) -> None:
        self._last_calls[actor] = time.monotonic()

    def __enter__(self) -> "Heartbeat":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()
        self._thread.join()

    def _beat(self) -> None:
        while not self._stopped.wait(self._interval):
            for (space, actor), tokens in list(self._context.purses.items()):
                if time.monotonic() - self._last_calls.setdefault(actor, time.monotonic()) < self._timeout:
                    try:
                        renew(Context(self._context.engine, space, actor, self._context.policy), dict(tokens))
                    except PunchlistError as error:
                        self._context.engine.warn(f"A lease was not renewed. {error}")
