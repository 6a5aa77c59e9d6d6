"""Keeping `.punchlist` from `git clean -fdx` and `git stash --all`, which pass over a nested repository.

The folder gets a `.git` file that points at an empty bare repository inside git's own folder, and a line in
`info/exclude` keeps it out of `git status` and `git add`. The two are lost together when the repository is made
anew or the project is copied out of it, and the file then means nothing to git.
"""

import contextlib
import os
import re

from .git_layout import FOLDER, GUARD, Checkout, checkout_of, text_of, upward

_EXCLUDED = f"{FOLDER}/"
_FILES = {"config": "[core]\n\tbare = true\n", "HEAD": "ref: refs/heads/none\n"}  # HEAD makes it valid


def protect(folder: str) -> None:
    """Put the guard in place if it is not. Where git's folder is read-only, a later call does it."""
    checkout = checkout_of(folder) if os.path.isdir(folder) else None
    if not checkout or checkout.top == checkout.common:
        return
    guard, link = os.path.join(checkout.common, GUARD), os.path.join(folder, ".git")
    exclude = os.path.join(checkout.common, "info", "exclude")
    try:
        pointer = f"gitdir: {os.path.relpath(guard, folder).replace(os.sep, '/')}"
        is_excluded = _EXCLUDED in text_of(exclude).splitlines()
        if is_excluded and text_of(link) == pointer and text_of(guard, "HEAD"):
            return
        if os.path.isfile(link):
            os.remove(link)  # `git add -A` fails on a nested repository that is not ignored
        if not text_of(checkout.common, "HEAD") or _is_included_again(folder, checkout):
            return
        if not is_excluded:
            _write(exclude, f"\n{_EXCLUDED}\n", "ab")
        _make_guard(guard, checkout)
        _write(link, f"{pointer}\n")
    except (OSError, ValueError):  # on Windows, no relative path leads to another drive
        return


def _make_guard(guard: str, checkout: Checkout) -> None:
    for name in ("objects", "refs"):
        os.makedirs(os.path.join(guard, name), exist_ok=True)
    for name, text in (_FILES if checkout.linked else {"checkout": checkout.top} | _FILES).items():
        if text_of(guard, name) != text.strip():
            _write(os.path.join(guard, name), text)


def _is_included_again(folder: str, checkout: Checkout) -> bool:
    """Whether a .gitignore may overrule `info/exclude`, as the `!*/` of an allowlist does."""
    parents = upward(folder)
    for parent in parents[: parents.index(checkout.top) + 1]:
        # Without their last slash, the patterns tell the folder itself from the folders around it.
        lines = [line.rstrip("/ ") for line in text_of(parent, ".gitignore").splitlines() if line[:1] == "!"]
        if lines and not _stays_ignored(os.path.relpath(folder, parent), lines):
            return True
    return False


def _stays_ignored(path: str, lines: list[str]) -> bool:
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        with contextlib.suppress(ValueError, re.error):  # git passes over a malformed line
            return bool(GitIgnoreSpec.from_lines([line]))
        return False

    return GitIgnoreSpec.from_lines([FOLDER, *filter(is_valid, lines)]).match_file(path)


def _write(path: str, text: str, mode: str = "wb") -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, mode) as file:
        file.write(os.fsencode(text))
