"""Has unittest's cases report, under whichever runner. It is imported once `unittest.loader` is there."""

from __future__ import annotations

import atexit
import os
import sys
from typing import Any

import punchlist_report

_case: Any = sys.modules["unittest.case"].TestCase
_result: Any = sys.modules["unittest.result"].TestResult
_loader: Any = sys.modules["unittest.loader"].TestLoader
_run, _add_error, _match_path = _case.run, _result.addError, _loader._match_path
_selected = punchlist_report.selection()
_STATUSES = {
    "errors": "failed",
    "failures": "failed",
    "expectedFailures": "expected_failure",
    "skipped": "skipped",
}


class _Reporter:
    def __init__(self) -> None:
        self.writer = punchlist_report.Writer()
        self.is_in_a_test = False
        punchlist_report.hide_from_tests()
        atexit.register(self.writer.end)


_reporters: list[_Reporter] = []


def _file_of(name: str) -> str | None:
    """The file of a module, or of something in one, found without importing it."""
    parts = name.split(".")
    for count in range(len(parts), 0, -1):
        for folder in sys.path:
            stem = os.path.join(folder, *parts[:count])
            for path in (stem + ".py", os.path.join(stem, "__init__.py")):
                if os.path.isfile(path):
                    return os.path.abspath(path)
    return None


def _place(case: Any) -> tuple[str, list[str]]:
    if doctest := getattr(case, "_dt_test", None):
        return str(doctest.filename), [doctest.name]
    if type(case).__module__ == "unittest.loader":  # it stands for a module that cannot be imported
        return _file_of(case._testMethodName) or case._testMethodName, []
    file = getattr(sys.modules.get(type(case).__module__), "__file__", None) or type(case).__module__
    return file, [type(case).__qualname__, case.id().rpartition(".")[2]]


def _is_ours() -> bool:
    """Not under pytest, which has its own plugin, and not in a runner that a test has started."""
    return "punchlist_pytest" not in sys.modules and not (_reporters and _reporters[0].is_in_a_test)


def _match_if_selected(loader: Any, name: str, path: str, pattern: str) -> bool:
    """Discovery imports only the selected files, unless one is no test module: any module may load its doctests."""
    if not _selected or not _is_ours() or os.path.realpath(path) in _selected:
        return bool(_match_path(loader, name, path, pattern))
    are_modules = all(_match_path(loader, os.path.basename(each), each, pattern) for each in _selected)
    return not are_modules and bool(_match_path(loader, name, path, pattern))


def _run_and_report(case: Any, result: Any = None) -> Any:
    if not (_is_ours() and all(hasattr(result, name) for name in _STATUSES)):
        return _run(case, result)
    _reporters[:] = _reporters or [_Reporter()]
    reporter, (file, names) = _reporters[0], _place(case)
    if _selected is not None:
        result.failfast = False
        if names and os.path.realpath(file) not in _selected:
            return result
    before = {name: len(getattr(result, name)) for name in _STATUSES}
    reporter.is_in_a_test = True
    try:
        return _run(case, result)
    finally:
        reporter.is_in_a_test = False
        added = [
            (_STATUSES[name], *entry) for name in _STATUSES for entry in getattr(result, name)[before[name] :]
        ]
        # A subtest that is skipped leaves the test itself passed.
        own = (each for each in added if each[0] != "skipped" or each[1] is case)
        status, _, trace = next(own, ("passed", case, ""))
        reporter.writer.test(
            os.path.abspath(file), names, status, "\n".join(str(trace).strip().splitlines()[-3:])
        )


def _add_error_and_report(result: Any, case: Any, error: Any) -> None:
    """An error in `setUpClass` or `setUpModule` belongs to no case, and is described as `setUpClass (module.Class)`."""
    if _is_ours() and type(case).__name__ == "_ErrorHolder":
        _reporters[:] = _reporters or [_Reporter()]
        reporter, file = _reporters[0], _file_of(case.description.partition("(")[2].rstrip(")"))
        if file and (_selected is None or os.path.realpath(file) in _selected):
            reporter.writer.test(file, [], "failed", f"{case.description}: {error[1]!r}")
        result.failfast = result.failfast and _selected is None
    _add_error(result, case, error)


_case.run = _run_and_report
_result.addError = _add_error_and_report
_loader._match_path = _match_if_selected
