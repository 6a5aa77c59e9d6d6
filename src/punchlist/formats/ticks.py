"""Finding a task's boxes again in the file that it came from, and ticking them."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Sequence

from . import checklist_boxes, checklist_text
from .checklist_boxes import Box


def keys(boxes: Sequence[Box]) -> dict[Box, str]:
    """A box is known by its words, and by its place too where those repeat. Its id and its mark may change."""
    placed = _placed(boxes)
    repeats = Counter(words for words, _ in placed.values())
    return {box: words if repeats[words] == 1 else place for box, (words, place) in placed.items()}


def _placed(boxes: Sequence[Box]) -> dict[Box, tuple[str, str]]:
    words = {box: checklist_text.parse(box.text).words for box in boxes}
    found, seen = {}, Counter[tuple[str, ...]]()
    for box in boxes:
        seen[place := (words[box], words[box.parent] if box.parent else "", *box.headings[-2:])] += 1
        found[box] = _digest(words[box]), _digest(f"{place} {seen[place]}")
    return found


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:10]


class Boxes:
    """The boxes of one version of a file."""

    def __init__(self, content: bytes) -> None:
        self._text = content.decode(errors="surrogateescape")
        self._by_key: dict[str, Box] = {}
        placed = _placed(checklist_boxes.outline(self._text.removeprefix("\ufeff")).boxes)
        for box in sorted(placed, key=lambda box: box.is_ticked):
            for key in placed[box]:
                self._by_key.setdefault(key, box)

    def are_ticked(self, wanted: Collection[str]) -> bool:
        return bool(wanted) and all(key in self._by_key and self._by_key[key].is_ticked for key in wanted)

    def ticked(self, wanted: Collection[str], *, anew: bool = False) -> bytes:
        """The file with those of these boxes ticked that it still has. With `anew`, other ticks become `x` too."""
        parts = re.split(r"(\r\n?|\n)", self._text)
        for box in filter(None, map(self._by_key.get, wanted)):
            if anew or not box.is_ticked:
                at = 2 * (box.line - 1)
                parts[at] = re.sub(r"\[[^\[\]]*\]", "[x]", parts[at], count=1)
        return "".join(parts).encode(errors="surrogateescape")
