"""Telling the untracked files that `setup` made from those that an agent or a check left behind."""

import os
from collections.abc import Iterator

from ..git.checkout import Checkout
from ..system.files import remove_tree

Listing = dict[str, str]  # a signature of each file and folder, by its path from the top
_FOLDER = "folder"


def listing(checkout: Checkout) -> Listing:
    return dict(pair for path in checkout.untracked() for pair in _walk(checkout.top, path.rstrip("/")))


def remove_all_but(checkout: Checkout, kept: Listing) -> Listing:
    """Gives what stays. If any of `kept` was changed, nothing does: a `setup` could take the rest for complete."""
    found = listing(checkout)
    if any(found.get(path) != signature for path, signature in kept.items()):
        kept = {}
    gone = found.keys() - kept.keys()
    for path in gone:
        if (parent := path.rpartition("/")[0]) not in gone:
            folder = os.path.join(checkout.top, parent)
            mode = os.stat(folder).st_mode
            os.chmod(folder, mode | 0o700)
            remove_tree(os.path.join(checkout.top, path))
            os.chmod(folder, mode)
    return kept


def _walk(top: str, start: str) -> Iterator[tuple[str, str]]:
    paths = [start]
    for path in paths:
        whole = os.path.join(top, path)
        if os.path.isdir(whole) and not os.path.islink(whole):
            yield path, _FOLDER
            if os.access(whole, os.R_OK | os.X_OK):
                paths += [f"{path}/{name}" for name in os.listdir(whole)]
        else:
            stat = os.lstat(whole)
            yield path, f"{stat.st_size} {stat.st_mtime_ns} {stat.st_mode}"
