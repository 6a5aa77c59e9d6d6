"""Packing the repository's loose objects during a dispatch, whose own git commands never start `git gc`."""

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator

from ..model.errors import Code, Refused
from ..system import process, threads
from . import commands

_LOOK_EVERY = 60.0  # seconds
_GITS_LIMIT = 6_700  # loose objects: the default of gc.auto
_MOST_LOOSE = 20_000  # KB. A trial leaves a whole copy of each folder's tree that it changes
_OUTPUT_KEPT = 2_000  # bytes
# Unlike gc, this locks no ref and drops no object, which a private clone may be borrowing.
_REPACK = ("git", "repack", "-d", "-q", "--geometric=2", "--no-write-bitmap-index")


@contextlib.contextmanager
def kept_packed(root: str, warn: Callable[[str], None]) -> Iterator[None]:
    def pack_if_needed(ended: threading.Event) -> None:
        try:
            if _has_too_many_loose(root):
                _pack(root, ended)
        except (Refused, OSError) as error:
            warn(f"The repository was not packed, so git may get slow. `git gc` packs it. {error}")
            ended.set()

    pauses = itertools.chain([0.0], itertools.repeat(_LOOK_EVERY))
    with threads.repeating(pack_if_needed, lambda: next(pauses)):
        yield


def _has_too_many_loose(root: str) -> bool:
    limit = int(commands.run(root, "config", "--type=int", f"--default={_GITS_LIMIT}", "gc.auto"))
    found = dict(line.split(": ", 1) for line in commands.run(root, "count-objects", "-v").splitlines())
    return limit > 0 and (int(found["count"]) > limit or int(found["size"]) > _MOST_LOOSE)


def _pack(root: str, cancel: threading.Event) -> None:
    output = process.Tail(_OUTPUT_KEPT)
    ending = process.run(_REPACK, cwd=root, env=commands.own_environment(), output=output.add, cancel=cancel)
    if ending not in (0, "stopped"):
        raise Refused(Code.GIT_FAILED, f"git repack failed: {output.text.strip()}")
