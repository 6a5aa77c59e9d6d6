"""A batch: stacked submissions that one run of a check judges together."""

import threading
from collections.abc import Callable, Sequence

from .checking import Checker, CheckResult
from .stacking import Stacked


class Batch:
    def __init__(self, stacked: Sequence[Stacked], check: str | None, *, failures: int = 0) -> None:
        """`failures` counts the runs of the check that have failed on the last commit."""
        self.stacked = list(stacked)
        self.check = check
        self.failures = failures
        self.result: CheckResult | None = None if check else CheckResult()
        self.error: Exception | None = None
        self._cancel = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def parent(self) -> str:
        return self.stacked[0].parent

    @property
    def top(self) -> str:
        return self.stacked[-1].commit

    @property
    def is_checking(self) -> bool:
        return self.result is None and self.error is None

    def start(self, checker: Checker, ended: Callable[[], None]) -> None:
        def run(check: str) -> None:
            try:
                self.result = checker.run(self.top, check, self.stacked[-1].entry.task, self._cancel)
            except Exception as error:
                self.error = error
            ended()

        if self.check or (checker.setup and self.top != self.parent):
            self.result = None
            self._thread = threading.Thread(target=run, args=(self.check or "",), daemon=True)
            self._thread.start()

    def cancel(self) -> None:
        self._cancel.set()

    def join(self) -> None:
        if self._thread:
            self._thread.join()
