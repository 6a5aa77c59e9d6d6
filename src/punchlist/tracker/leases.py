"""Keeping the claims of a live process from going stale."""

import threading
import time
from collections.abc import Mapping

from ..model import times
from ..model.errors import PunchlistError
from ..model.policy import ClaimMode
from ..model.worker import Worker
from . import workers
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
    """Renews the claims taken over a context's connection, while it is entered.

    With `timeout`, an actor's claims are left to lapse that many seconds after its last call.
    With a `worker`, that record's heartbeat is kept up too.
    """

    def __init__(
        self, context: Context, lease: float, timeout: float | None = None, worker: Worker | None = None
    ) -> None:
        self._worker = worker
        self._lease = lease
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
        context = self._context.without_board()
        while not self._stopped.wait(self._interval):
            try:
                for (space, actor), tokens in list(context.tokens.taken.items()):
                    if (
                        tokens
                        and time.monotonic() - self._last_calls.setdefault(actor, time.monotonic())
                        < self._timeout
                    ):
                        renew(context.in_space(space), dict(tokens))
                if self._worker:
                    workers.heartbeat(context, self._worker, self._lease)
            except PunchlistError as error:
                context.engine.warn(f"A lease was not renewed. {error}")
