"""A plugin for pytest. Under xdist the workers select, and the controller reports."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import punchlist_report
import pytest

# A pytest that a test starts may not find this file.
os.environ["PYTEST_PLUGINS"] = ",".join(
    name for name in os.environ.get("PYTEST_PLUGINS", "").split(",") if name not in ("", __name__)
)
if not os.environ["PYTEST_PLUGINS"]:
    del os.environ["PYTEST_PLUGINS"]


def pytest_configure(config: Any) -> None:
    # An older pytest would refuse the arguments of our hooks.
    if punchlist_report.FOLDER and hasattr(pytest, "version_tuple"):
        config.pluginmanager.register(_Plugin(config), "punchlist")


class _Plugin:
    def __init__(self, config: Any) -> None:
        self._root = str(config.rootpath)
        self._selected = punchlist_report.selection()
        self._writer = None if hasattr(config, "workerinput") else punchlist_report.Writer()
        self._failed: set[str] = set()
        if self._selected is not None:
            vars(config.option).update(continue_on_collection_errors=True, maxfail=0)

    def pytest_collection_finish(self) -> None:
        punchlist_report.hide_from_tests()

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        is_left_out = self._selected is not None and os.path.realpath(collection_path) not in self._selected
        return (is_left_out and collection_path.is_file() and collection_path.name != "__init__.py") or None

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        """A file that the command names is collected without asking."""
        if self._selected is not None:
            items[:] = [item for item in items if os.path.realpath(item.path) in self._selected]

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._write(report, "failed")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._failed.discard(nodeid)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.failed:
            self._failed.add(report.nodeid)
            self._write(report, "failed")
        elif report.nodeid in self._failed or hasattr(report, "context"):  # the latter is a subtest
            return
        elif report.skipped:
            self._write(report, "expected_failure" if hasattr(report, "wasxfail") else "skipped")
        elif report.passed and report.when == "call":
            self._write(report, "passed")

    def pytest_unconfigure(self) -> None:
        if self._writer:
            self._writer.end()

    def _write(self, report: Any, status: str) -> None:
        file, _, names = report.nodeid.partition("::")
        lines = report.longreprtext.splitlines() if status == "failed" else []
        message = "\n".join(line[1:].strip() for line in lines if line.startswith(("E ", "> ")))
        if self._writer:
            self._writer.test(os.path.join(self._root, file), [names] if names else [], status, message)
