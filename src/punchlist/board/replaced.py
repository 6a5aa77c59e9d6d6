"""The boards that our writes replaced, kept for a while in case an editor was saving into one."""

import contextlib
import os
import time

from .file import BoardFile

_KEPT = 8  # files; an editor that has opened one writes to it within moments
_INCOMPLETE = ".incomplete"
_INCOMPLETE_KEPT = 600  # seconds; these were seen without a footer, so their saves may be paused half-way


class ReplacedBoards:
    """A kept file's time is set to zero, so any other time means that somebody wrote to it since."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def replace(self, file: BoardFile, data: bytes, expected: bytes | None, *, incomplete: bool) -> bool:
        os.makedirs(self._folder, exist_ok=True)
        kept = os.path.join(self._folder, f"{time.time_ns()}{_INCOMPLETE * incomplete}")
        if not file.replace(data, expected, kept):
            return False
        with contextlib.suppress(
            FileNotFoundError, PermissionError
        ):  # there was no board, or it is another user's
            os.utime(kept, ns=(0, 0))
            if BoardFile(kept, "").read() != expected:
                os.utime(kept)
        self._prune()
        return True

    def late_saves(self) -> list[BoardFile]:
        """Those that were saved after our last look at them, oldest first."""
        return [BoardFile(entry.path, "") for entry, saved in self._entries() if saved]

    def _entries(self) -> list[tuple[os.DirEntry[str], bool]]:
        try:
            with os.scandir(self._folder) as entries:
                return [
                    (entry, entry.stat().st_mtime_ns != 0) for entry in sorted(entries, key=lambda e: e.name)
                ]
        except FileNotFoundError:  # there is no folder yet, or a writer is pruning it and will see to these
            return []

    def _prune(self) -> None:
        for entry, saved in self._entries()[:-_KEPT]:
            age = time.time() - int(entry.name.removesuffix(_INCOMPLETE)) / 1e9
            if not saved and not (entry.name.endswith(_INCOMPLETE) and age < _INCOMPLETE_KEPT):
                os.remove(entry.path)
