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

    # An environment may itself lie in the checkout.
    places = map(os.path.realpath, (sys.prefix, sys.base_prefix, os.path.dirname(__file__)))
    kept = [path for path in places if inside(path, main) and path != main]
    folders = os.path.dirname(folder)

    def moved(path: str) -> str:
        real = os.path.realpath(path)
        if not os.path.isabs(path) or any(inside(real, other) for other in kept):
            return path
        if inside(real, folders):  # `pip install -e .` was last run in another of our folders
            parts = os.path.relpath(real, folders).split(os.sep)[1:]
        elif inside(real, main):
            parts = os.path.relpath(real, main).split(os.sep)
        else:
            return path
        return path if "site-packages" in parts else os.path.normpath(os.path.join(folder, *parts))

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
        path
        for path in sys.path
        if os.path.realpath(path) != os.path.dirname(os.path.realpath(__file__))
        and os.path.basename(path) != "injected"
    ]
    spec = machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(util.module_from_spec(spec))


if __name__ == "sitecustomize":
    _main, _, _folder = os.environ.get("PUNCHLIST_REDIRECT", "").partition("\n")
    # The `punchlist` command itself stays the person's, even where the project is Punchlist.
    if _folder and "punchlist" not in map(os.path.basename, getattr(sys, "orig_argv", [])[1:2]):
        _redirect(os.path.realpath(_main), os.path.realpath(_folder))
    _run_the_one_that_this_hides()
