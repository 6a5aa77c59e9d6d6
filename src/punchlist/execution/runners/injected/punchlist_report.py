"""Writing the report of one process. Tests may replace any function of the standard library, so ours are taken first."""

from __future__ import annotations

import os
from json import dumps, load
from os import write

FOLDER = os.environ.get("PUNCHLIST_REPORTS", "")
_SELECTION = os.path.join(FOLDER, "selection.json")


def selection() -> set[str] | None:
    if not os.path.exists(_SELECTION):
        return None
    with open(_SELECTION, encoding="utf-8") as file:
        return {os.path.realpath(path) for path in load(file)}


def hide_from_tests() -> None:
    os.environ.pop("PUNCHLIST_REPORTS", None)


class Writer:
    def __init__(self) -> None:
        self._file = os.open(
            os.path.join(FOLDER, os.urandom(6).hex() + ".jsonl"), os.O_WRONLY | os.O_CREAT | os.O_APPEND
        )
        self._line(event="begin")

    def test(self, file: str, names: list[str], status: str, message: str = "") -> None:
        self._line(file=file, names=names, status=status, message=message[:2000])

    def end(self) -> None:
        self._line(event="end")

    def _line(self, **entry: object) -> None:
        write(self._file, dumps(entry).encode() + b"\n")
