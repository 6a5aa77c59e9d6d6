"""Keeping the claims of a live process from going stale."""

import threading
import time
from collections.abc import Mapping

from ..model import times
from ..model.errors import PunchlistError
from .desk import Desk
from .evidence import Evidence
from .unit import Unit


def renew(desk: Desk, tokens: Mapping[str, str]) -> None:
    """Start the leases of these claims anew, where they still stand. History does not record it."""

    def work(unit: Unit) -> None:
        for task in unit.tasks.many(list(tokens)):
            if task.lease and task.token == tokens[task.id]:
                unit.tasks.extend_lease(task, times.later(unit.now, task.lease))

    if tokens:
        desk.commit(work, Evidence(desk.project), alone=False)


def renew_named(desk: Desk) -> None:
    """Renew the claims that the desk's actor holds by name."""
    held = desk.read(lambda unit: unit.tasks.owned_by(desk.actor))
    renew(desk, {task.id: task.token for task in held if task.token and task.hold == "name"})


class Heartbeat:
    """Renews the claims taken over a desk's connection, while it is entered.

    With `patience`, an actor's claims are left to lapse that many seconds after its last call.
    """

    def __init__(self, desk: Desk, lease: float, patience: float | None = None) -> None:
        self._desk = desk
        self._interval = lease / 4
        self._patience = patience or float("inf")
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
            for (space, actor), tokens in list(self._desk.purses.items()):
                if time.monotonic() - self._last_calls.setdefault(actor, time.monotonic()) < self._patience:
                    try:
                        renew(Desk(self._desk.office, space, actor, self._desk.policy), dict(tokens))
                    except PunchlistError as error:
                        self._desk.office.warn(f"A lease was not renewed. {error}")
