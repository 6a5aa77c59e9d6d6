"""The footer, which names the store and the revision that a board was written from."""

import re
from typing import NamedTuple

from ..config.project import FOOTER_OPENING


class Footer(NamedTuple):
    store: str
    revision: int

    def line(self) -> str:
        return f"{FOOTER_OPENING}store={self.store} revision={self.revision} -->"


# A board that git put together from two is no store's revision.
MERGED = Footer("merged", 0)


def parse(line: str) -> Footer | None:
    found = re.fullmatch(r"<!-- punchlist store=(\w+) revision=(\d{1,18}) -->", line.strip())
    return Footer(found[1], int(found[2])) if found else None
