"""A log file that keeps only the start and the end of what is written to it."""

import os

KEPT = 10_000_000  # bytes, at each end


class CappedLog:
    """Every write reaches the file at once. It holds about three times `kept` at most, and twice once closed."""

    def __init__(self, path: str, kept: int = KEPT) -> None:
        open(path, "ab").close()
        # Cut in place, so that readers keep their file, and Windows need not replace one that is open.
        self._file = open(path, "r+b")  # noqa: SIM115
        self._kept = kept
        self._written = self._file.seek(0, os.SEEK_END)
        self._cut = 0

    def write(self, data: bytes) -> None:
        self._file.write(data)
        self._file.flush()
        self._written += len(data)
        if self._written - self._cut >= 3 * self._kept:
            self._cut_middle()

    def close(self) -> None:
        with self._file:
            if self._written - self._cut > 2 * self._kept:
                self._cut_middle()

    def _cut_middle(self) -> None:
        self._file.seek(-self._kept, os.SEEK_END)
        end = self._file.read()
        self._cut = self._written - 2 * self._kept
        self._file.seek(self._kept)
        self._file.write(f"\n[{self._cut:,} bytes of output were cut here]\n".encode())
        self._file.write(end)
        self._file.truncate()
