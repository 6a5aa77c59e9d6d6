"""Python imports this as it starts in a check. It runs in the project's own Python, and waits for a runner."""

from __future__ import annotations

import os
import sys


class _Watcher:
    """An importer that finds nothing, and sees what is imported."""

    def find_spec(self, name: str, *_: object) -> None:
        if not os.environ.get("PUNCHLIST_REPORTS"):
            return
        if name == "_pytest.setupplan":  # loaded as pytest starts, and not by `import pytest`
            os.environ["PYTEST_PLUGINS"] = ",".join(
                filter(None, [os.environ.get("PYTEST_PLUGINS"), "punchlist_pytest"])
            )
        elif name == "unittest.main":
            __import__("punchlist_unittest")


def _run_the_one_that_this_hides(here: str) -> None:
    from importlib import machinery, util

    spec = machinery.PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != here])
    if spec and spec.loader:
        spec.loader.exec_module(util.module_from_spec(spec))


if __name__ == "sitecustomize" and not hasattr(sys, "punchlist_reports"):
    sys.punchlist_reports = True  # type: ignore[attr-defined]
    sys.meta_path.insert(0, _Watcher())
    _run_the_one_that_this_hides(os.path.dirname(__file__))
