"""Telling a person who is not watching what happens: through alerts in the store, and through hooks."""

import contextlib
from collections.abc import Iterator

from ..landing.base import Base, text_of
from ..model import failure, faults
from ..model.dispatch import Summary
from ..model.errors import PunchlistError
from ..model.faults import Alert, AlertKind, Faults
from ..model.need import Need
from ..model.submission import Submission
from ..model.task import Task
from ..reports import needs as inbox
from ..reports import summary_text as dispatch_text
from ..tasks import queries
from ..tasks.context import Context
from ..workers import alerts
from .hooks import Hooks


def base_alerts(machine: Faults, base: Base) -> list[Alert]:
    texts = {faults.of_check(name): text_of(run) for name, run in base.red.items()} | machine.lasting()
    return [Alert(AlertKind.BASE, name, failure.cause(text)) for name, text in texts.items()]


class Reporter:
    def __init__(self, context: Context, worker: str, summary: Summary) -> None:
        self._context = context.without_board()
        self._worker = worker
        self._summary = summary
        self._hooks = Hooks(context, worker)
        self._alerts: list[Alert] = []
        self._known: set[Need] = set()
        self._looked_at: object = None

    @contextlib.contextmanager
    def opened(self) -> Iterator[None]:
        """Around the whole dispatch. `finished` is sent however that ends."""
        if self._hooks.has("needs_you"):
            self._known = {
                need._replace(holds_up=0)
                for need in inbox.needs(self._context)
                if need.task or need.kind == "notice"
            }
        with self._hooks:
            try:
                yield
            except PunchlistError as error:
                self._summary.halted = error.message
                raise
            finally:
                lines = dispatch_text.summary_lines(self._summary)
                self._hooks.send(
                    "finished", {"title": lines[0], "text": "\n".join(lines), **self._summary.to_json()}
                )

    def landed(self, submission: Submission, task: Task) -> None:
        about = {"task": task.id, "title": task.title, "text": submission.note}
        self._hooks.send("landed", about | {"submission": submission.to_json(), "commit": submission.commit})

    def update(self, standing: list[Alert], *, aloud: bool = False) -> None:
        """Store these alerts as ours, and send what has come to need a person."""
        if fault := self._context.engine.settings.fault:
            standing = [*standing, Alert(AlertKind.BASE, "the settings", fault)]
        if standing != self._alerts:
            alerts.replace(self._context, self._worker, standing)
            for alert in standing:
                if (
                    aloud
                    and alert not in self._alerts
                    and alert.kind != AlertKind.RESTING
                    and alert.text != fault
                ):
                    self._context.engine.warn(f"{alert.name}: {alert.text}")
            self._alerts = standing
        if (
            self._hooks.has("needs_you")
            and (state := (queries.revision(self._context), standing)) != self._looked_at
        ):
            needs = inbox.needs(self._context)
            for need in needs:
                if need._replace(holds_up=0) not in self._known:
                    self._hooks.send("needs_you", need.to_json())
            self._known, self._looked_at = {need._replace(holds_up=0) for need in needs}, state

    def close(self, standing: list[Alert]) -> None:
        self.update(standing)
        self._summary.needs_you = inbox.needs(self._context)
        self._summary.halted = (
            "\n".join(each.text for each in standing if each.kind == AlertKind.BASE) or None
        )
