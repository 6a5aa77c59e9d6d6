"""The tests that a tester wrote for a task. They stay out of git until they land, so the worker cannot read them."""

import re
import zlib
from typing import NamedTuple

from .task import Task

MAX_SIZE = 4_000_000  # bytes, of all of one task's files


class AcceptanceFile(NamedTuple):
    path: str  # from the top of the repository
    before: str  # empty if the tester added it. Each character stands for one byte
    after: str

    @property
    def other_path(self) -> str:
        """For a new file whose name the work has taken. Runners still find it, by the same start or end."""
        folder, slash, name = self.path.rpartition("/")
        other = (
            f"{name[:4]}{name[4]}acceptance{name[4:]}"
            if re.match(r"test[_.-]\w+\.", name)
            else f"acceptance_{name}"
        )
        return folder + slash + other


class AcceptanceTests(NamedTuple):
    task: str
    brief: int  # a digest of the text that they were written from
    agent: str
    files: tuple[AcceptanceFile, ...] = ()  # none if nothing can be tested, or they have landed
    note: str = ""  # for the worker: the names that the tests assume

    @property
    def patches(self) -> list[tuple[str, str]]:
        """Each file's path, with what the tester changed in it."""
        from difflib import unified_diff

        def lines(text: str) -> list[str]:
            return text.encode("latin-1").decode(errors="replace").splitlines()

        return [
            (
                path,
                "\n".join(unified_diff(lines(before), lines(after), f"a/{path}", f"b/{path}", lineterm="")),
            )
            for path, before, after in self.files
        ]


def brief_of(task: Task) -> int:
    words = [text.split() for text in (task.title, task.description, task.acceptance)]
    return zlib.crc32(ascii(words).encode())
