"""Getting each test's outcome from whatever runner a check starts, with no settings.

A check's environment leads each runner to a small program in `injected/`. Such a program finds a folder in
PUNCHLIST_REPORTS. If that has a `selection.json`, a list of whole paths, it runs only the tests of those files, and
goes on after a failure. It writes a file `*.jsonl` there, with one of these on each line:

    {"event": "begin"} and {"event": "end"}, around a run
    {"file": WHOLE_PATH, "names": [SUITE, ..., TEST], "status": STATUS, "message": THE_FAILED_ASSERTION}

It takes the variable away from the tests themselves, since a runner that a test starts is no part of the check.
"""

import contextlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path

from ...model.outcomes import Report
from ..executor import Executor, Program
from . import compiled, node, python, reports
from .injection import Injection

_RUNNERS = (python, node, compiled)


@contextlib.contextmanager
def reporting(
    executor: Executor, program: Program, selection: Collection[str] | None = None
) -> Iterator[tuple[Program, Callable[[], Report | None]]]:
    """Gives the program to run in its place, and what reads the report afterwards. `selection` has paths in the project."""
    with tempfile.TemporaryDirectory(prefix="punchlist-", ignore_cleanup_errors=True) as scratch:
        folder = os.path.realpath(scratch)
        injection = Injection(folder, executor, program)
        shutil.copytree(
            Path(__file__).with_name("injected"),
            injection.programs,
            ignore=shutil.ignore_patterns("__pycache__"),
        )
        if selection is not None:
            paths = [os.path.normpath(os.path.join(executor.folder, path)) for path in selection]
            Path(folder, "selection.json").write_text(json.dumps(paths), encoding="utf-8")
        for runner in _RUNNERS:
            runner.inject(injection)
        yield injection.program(), partial(reports.of_runners, folder, executor.folder)
