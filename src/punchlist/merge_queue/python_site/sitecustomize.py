"""Python imports this as it starts in an agent's or a check's folder, where it is first on PYTHONPATH.

After `pip install -e .`, an environment imports the project from the person's checkout, wherever it runs. This points
those imports at the folder instead. It runs in the project's own Python, so it uses nothing of Punchlist's.
"""

from __future__ import annotations

import os
import sys


def _redirect(main: str, folder: str) -> None:
    def inside(path: str, parent: str) -> bool:
        return os.path.join(path, "").startswith(os.path.join(parent, ""))

    # An environment may itself lie in the checkout, and so do the folders.
    kept = [
        os.path.realpath(path)
        for path in (sys.prefix, sys.base_prefix, __file__)
        if inside(os.path.realpath(path), main)
    ]

    def moved(path: str) -> str:
        real = os.path.realpath(path)
        ours = inside(real, main) and not {".punchlist", "site-packages"} & set(
            real[len(main) :].split(os.sep)
        )
        if not os.path.isabs(path) or not ours or any(inside(real, other) for other in kept):
            return path
        return os.path.normpath(os.path.join(folder, os.path.relpath(real, main)))

    sys.path[:] = map(moved, sys.path)
    # Some build backends install a finder with a table of paths, in place of an entry on the path.
    for name, module in list(sys.modules.items()):
        if name.startswith("__editable__"):
            for package, path in getattr(module, "MAPPING", {}).items():
                module.MAPPING[package] = moved(path)
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(moved, paths)
    for finder in sys.meta_path:
        table = getattr(finder, "_redirections", {})
        table.update({package: moved(path) for package, path in table.items()})


def _run_the_one_that_this_hides() -> None:
    from importlib import machinery, util

    others = [
        path for path in sys.path if os.path.realpath(path) != os.path.dirname(os.path.realpath(__file__))
    ]
    spec = machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(util.module_from_spec(spec))


if __name__ == "sitecustomize":
    _main, _, _folder = os.environ.get("PUNCHLIST_REDIRECT", "").partition("\n")
    # The `punchlist` command itself stays the person's, even where the project is Punchlist.
    if _folder and "punchlist" not in map(os.path.basename, getattr(sys, "orig_argv", [])[1:2]):
        _redirect(_main, _folder)
    _run_the_one_that_this_hides()
