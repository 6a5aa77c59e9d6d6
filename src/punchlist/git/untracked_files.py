"""What a checkout has besides its commit that a clone needs in order to work as it does."""

import os
from fnmatch import fnmatchcase
from typing import NamedTuple

from .. import git
from ..model.paths import DEPENDENCIES

_FOLDERS = (*DEPENDENCIES, "*.egg-info", "vendor", ".yarn", ".bundle")
_FOLDERS_AT = (".yarn/cache", ".yarn/unplugged", "vendor/bundle", ".husky/_")
# Small files that an installer or a version manager writes, and an agent CLI's rules for this checkout.
CARRIED = (
    *(
        "_version.py",
        ".python-version",
        ".tool-versions",
        ".nvmrc",
        "go.work",
        "go.work.sum",
        "Cargo.lock",
        "uv.lock",
    ),
    *(".pnp.cjs", ".pnp.loader.mjs", "install-state.gz", "settings.local.json", "CLAUDE.local.md"),
)


class Untracked(NamedTuple):
    dependencies: list[str]  # folders that a package manager has filled, from the top
    carried: list[str]  # ignored files that a clone gets a copy of


def of(top: str) -> Untracked:
    options = ("--porcelain", "--untracked-files=normal", "--ignored=matching", "--ignore-submodules=all")
    entries = [(entry[:2], entry[3:]) for entry in git.listed(top, "status", *options)]
    # A folder that ignores itself, as a `.venv` does, is listed by its contents.
    paths = {
        "/".join(names[:depth])
        for mark, path in entries
        if mark in ("!!", "??")
        for names in [path.rstrip("/").split("/")]
        for depth in range(1, len(names) + 1)
    }
    found = sorted(
        path
        for path in paths
        if _is_dependency(top, path) and not git.listed(top, "ls-files", "--", f":(literal){path}")
    )
    outermost = [path for path in found if not any(path.startswith(f"{other}/") for other in found)]
    ignored = (path for mark, path in entries if mark == "!!" and os.path.basename(path) in CARRIED)
    return Untracked(
        outermost, [path for path in ignored if not path.startswith(tuple(f"{each}/" for each in outermost))]
    )


def _is_dependency(top: str, path: str) -> bool:
    is_named = any(fnmatchcase(os.path.basename(path), name) for name in _FOLDERS) or f"/{path}".endswith(
        tuple(f"/{each}" for each in _FOLDERS_AT)
    )
    whole = os.path.join(top, path)
    return os.path.isdir(whole) and (is_named or os.path.exists(os.path.join(whole, "pyvenv.cfg")))
