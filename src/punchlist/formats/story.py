"""What a BMAD story adds to a checklist: its criteria are a section, which the boxes under Tasks cite by number."""

import re
import textwrap
from itertools import pairwise

from .checklist_boxes import Outline
from .states import status_of

TASKS = r"(?i)[\W\d]*(?:(?:implementation|technical|dev|development) )?(?:sub)?tasks\b"
_CRITERIA = r"(?i)[\W\d]*acceptance criteria"
_CITATION = r" ?[(\[]ACs?\b[-:# ]*+([^()\[\]]{1,100})[)\]]| ?[(\[]AC(\d[^()\[\]]{0,100})[)\]]"


class Story:
    def __init__(self, outline: Outline) -> None:
        self._criteria = _numbered(outline.section(_CRITERIA))
        said = re.search(r"(?im)^[#*> -]*status\b[*:\s]*+(.*)", "\n".join(outline.lines[:30]))
        self.status = status_of(said[1]) if said else None

    def cited_by(self, words: str) -> str:
        """The criteria that words like `(AC: 1, 3-5)` cite."""
        cited = " ".join(a or b for a, b in re.findall(_CITATION, words))
        spans = [
            range(int(first), int(last or first) + 1)
            for first, last in re.findall(r"(?<![\d.])(\d{1,4})(?: ?[-\u2013] ?(?:AC)?#?(\d{1,4}))?", cited)
        ]
        return "\n".join(
            text
            for number, text in self._criteria.items()
            if "all" in cited.lower() or any(number in span for span in spans)
        )


def of(outline: Outline) -> Story | None:
    is_named = re.match(r"(?i)\W*story\b", outline.title) or re.search(_CITATION, "\n".join(outline.lines))
    has_tasks = any(re.match(TASKS, heading) for box in outline.boxes for heading in box.headings)
    return Story(outline) if is_named and has_tasks and outline.section(_CRITERIA) else None


def id_and_words(words: str) -> tuple[str | None, str]:
    """Of `Task 1: Dig (AC: 2)`, these are `1` and `Dig`."""
    bare = re.sub(_CITATION, "", words).strip() or words
    found = re.match(
        r"(?i)(\*\*)?(?:sub)?task (\d+(?:\.\d+)*)(\*\*)? ?[:.\u2013\u2014-](\*\*)? +(?=\S)", bare
    )
    if not found:
        return None, bare
    return found[2], ("**" if found[1] and not (found[3] or found[4]) else "") + bare[found.end() :]


def _numbered(lines: list[str]) -> dict[int, str]:
    """Criteria are labelled `AC1`, or numbered, or are the items of a plain list."""
    for pattern in (
        r"(?:[-*#|] *|\d+\. +|\[.\] )*+\**AC[-# ]*(\d{1,4})",
        r"[#* ]{0,7}?(?<!  )(\d{1,4})[.)]",
        r"[-*+] ()",
    ):
        if starts := [(at, found[1]) for at, line in enumerate(lines) if (found := re.match(pattern, line))]:
            break
    numbers = [int(number or 0) for _, number in starts]
    if 0 in numbers or len(set(numbers)) < len(numbers):
        numbers = list(range(1, len(starts) + 1))
    spans = pairwise([*(at for at, _ in starts), len(lines)])
    texts = (textwrap.dedent("\n".join(lines[start:end])).strip() for start, end in spans)
    return dict(zip(numbers, texts, strict=True))
