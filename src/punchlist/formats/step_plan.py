"""Plans of steps, as superpowers and ralphex write them: `### Task 1: title` is a task, and its boxes are its steps."""

import re
from bisect import bisect_left
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from ..model.errors import counted
from ..model.status import CANCELLED, DONE, PENDING
from . import checklist_text, plan_text, ticks
from .checklist_boxes import Box, Outline
from .order import Step, blockers_in_order
from .source import Item, Source, paragraphs
from .states import arrival, status_of
from .story import Story

_TASK = (
    r"(?i)(?P<before>(?:\[x\]|\W)*?)(?:task|iteration) +#?(?P<id>[a-z]{0,2}-?\d+(?:[.-]\d+)*[a-z]?)\**"
    r"(?: ?(?P<remark>\([^()]*\)))?(?:\s*[:.)\uff1a\u2013\u2014-]\**\s*(?P<title>.*)|$)"
)
_FINISHED = (
    r"\s*(?:[\u2705\u2713\u2714]\ufe0f?(?i: done| completed?)?|(?i:[(\[](?:done|completed?)[)\]])"
    r"|[-\u2013\u2014] (?:DONE|COMPLETED?))\s*$"
)
_FILE_LINE = r"(?i)\W*(?:create|modify|test|delete|update|edit|add|remove|rename|files?)\b[^:`]{0,20}:"


class _Section(NamedTuple):
    heading: re.Match[str]
    level: int
    start: int  # the index of its heading's line
    end: int
    under: tuple[str, ...]  # the headings above it


def read(outline: Outline, file: Path, story: Story | None) -> Source | None:
    """None unless the file's tasks are its headings."""
    sections = _sections(outline)
    numbers = [box.line - 1 for box in outline.boxes]
    steps = [outline.boxes[bisect_left(numbers, s.start) : bisect_left(numbers, s.end)] for s in sections]
    inside = {box for its in steps for box in its}
    if not sections or not _is_plan(outline, len(sections), inside, story):
        return None
    # An overview may have a box for each task.
    listed = {
        found["id"]: box
        for box in outline.boxes
        if box not in inside and (found := re.match(_TASK, box.text))
    }
    source, keys = Source("a plan of steps", unique_keys=False), ticks.keys(outline.boxes)
    siblings: dict[str | None, list[Step]] = defaultdict(list)
    above: dict[int, str] = {}
    for section, boxes in zip(sections, steps, strict=True):
        number = section.heading["id"]
        overview = listed.pop(number, None)
        values = _fields(source, outline, section, [overview] if overview and overview.is_ticked else boxes)
        inside.update(boxes := [*boxes, *filter(None, [overview])])
        values["source_boxes"] = " ".join(keys[box] for box in boxes)
        if story:
            values["acceptance"] = story.cited_by(
                " ".join([section.heading[0], *(box.text for box in boxes)])
            )
        above = {level: key for level, key in above.items() if level < section.level}
        parent = next(reversed(above.values()), None)
        # A task is known again by its title, since a new one renumbers those after it.
        key = above[section.level] = source.add(Item(f"{file.parent.name}/{file.name}", values, (), parent))
        if values["status"] not in (DONE, CANCELLED):
            siblings[parent].append(Step(key, (), False))
    for key, blockers in blockers_in_order(siblings.values()).items():
        source.items[key] = source.items[key]._replace(blockers=blockers)
    taken = {index for section in sections for index in range(section.start, section.end)}
    rest = "\n".join(line for index, line in enumerate(outline.lines) if index not in taken)
    plan_text.add_plan(source, file, outline.title, paragraphs(outline.front_matter, rest.strip()))
    if others := len(outline.boxes) - len(inside):
        source.lose(
            f"{counted(others, 'box', 'boxes')} under no task's heading, other than as the plan's spec."
        )
    return source


def _is_plan(outline: Outline, tasks: int, inside: set[Box], story: Story | None) -> bool:
    """A checklist can have a few such headings among its notes, and then its boxes have the ids."""
    if story:
        return bool(inside)
    if any(re.match(r"\W*T-?\d{3}", box.text) for box in outline.boxes):
        return False
    outside = len(outline.boxes) - len(inside)
    return len(inside) >= outside or (tasks > 1 and 5 * tasks >= outside)


def _sections(outline: Outline) -> list[_Section]:
    sections: list[_Section] = []
    above: dict[int, str] = {}
    for index, (level, words) in outline.headings.items():
        found = re.match(_TASK, words)
        if sections and sections[-1].end > index and (found or level <= sections[-1].level):
            sections[-1] = sections[-1]._replace(end=index)
        above = {k: v for k, v in above.items() if k < level}
        if found and (level > 1 or words != outline.title or not outline.boxes):
            sections.append(_Section(found, level, index, len(outline.lines), tuple(above.values())))
        if level > 1:
            above[level] = words
    return sections


def _fields(source: Source, outline: Outline, section: _Section, boxes: list[Box]) -> dict[str, Any]:
    heading, indexes = section.heading, range(section.start + 1, section.end)
    prose = [outline.lines[index] for index in indexes if index not in outline.code]
    text = re.sub(r"\n-{3,}\Z", "", "\n".join(outline.lines[indexes.start : indexes.stop]).strip()).strip()
    words = re.sub(_FINISHED, "", heading["title"] or heading[0]).strip()
    title = " ".join(filter(None, (words.strip("*") or heading[0], heading["title"] and heading["remark"])))
    under = f"Listed under: {' > '.join(section.under)}" if section.under else ""
    named = [line for line in prose if re.match(_FILE_LINE, line)]
    return arrival(source, f"Task {heading['id']}", _status(section, prose, boxes)) | {
        "title": title,
        "source_id": heading["id"],
        "description": paragraphs(text, under),
        **checklist_text.guessed_paths("\n".join(named or prose)),
    }


def _status(section: _Section, prose: list[str], boxes: list[Box]) -> str:
    heading = section.heading
    is_marked = re.search(_FINISHED, heading[0]) or re.search(
        r"(?i)[\u2705\u2713\u2714]|\[x\]", heading["before"]
    )
    if is_marked or (boxes and all(box.is_ticked for box in boxes)):
        return DONE
    if heading[0].startswith("~~"):
        return CANCELLED
    said = (
        status_of(found[1]) for line in prose[:10] if (found := re.match(r"(?i)\W*status\W*?:\**(.*)", line))
    )
    given = (
        checklist_text.held_status(" ".join(filter(None, heading.group("title", "remark")))),
        *said,
        *map(checklist_text.heading_status, reversed(section.under)),
    )
    return next(filter(None, given), PENDING)
