"""Markdown checklists as tasks: plain lists, and the `tasks.md` of spec-kit, Kiro and OpenSpec, and BMAD stories."""

import hashlib
import os
import re
import textwrap
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from ..model import fields
from ..model.errors import counted, past_limit
from ..model.status import DONE, IN_PROGRESS, ON_HOLD, PENDING, state_of
from . import checklist_boxes, checklist_text, plan_text, step_plan, story, ticks
from .checklist_boxes import Box, Outline
from .order import Step, blockers_in_order, require_few
from .source import Item, Source, paragraphs
from .story import Story

_MAX_NAMESAKES = 500  # each one makes the next one's id slower to find
_STARTED = ("/", "~")


class _Checklist(Source):
    """Knows a task again by its words, since lines move and ids are renumbered."""

    def __init__(self) -> None:
        super().__init__("a checklist", unique_keys=False)
        self.known_by: dict[str, str] = {}

    def identities(self) -> dict[str, str]:
        return self.known_by


def read(text: str, path: str) -> Source | None:
    """None if the text has no boxes, and no headings like `Task 1`."""
    if not checklist_boxes.count(text) and not re.search(r"(?im)^#+\W+(?:x\] )?(?:task|iteration) ", text):
        return None
    outline, file = checklist_boxes.outline(text), Path(os.path.abspath(path))
    told = story.of(outline)
    if source := step_plan.read(outline, file, told):
        source.otherwise = partial(_of_boxes, text, outline, file, told) if outline.boxes else None
        return source
    return _of_boxes(text, outline, file, told) if outline.boxes else None


def _of_boxes(text: str, outline: Outline, file: Path, told: Story | None) -> Source:
    box_keys: dict[int, str] = defaultdict(str)
    for box, key in ticks.keys(outline.boxes).items():
        task = box
        while told and task.parent:  # a story's inner boxes are the steps of a task
            task = task.parent
        box_keys[task.line] = f"{box_keys[task.line]} {key}".lstrip()
    if told:
        outline = checklist_boxes.outline(text, tasks_under=story.TASKS)
    source = _Reader(outline.boxes, file, box_keys, told).read()
    if plan_text.feature_of(file) or plan_text.has_prose(outline.prose):
        plan_text.add_plan(source, file, outline.title, paragraphs(outline.front_matter, outline.prose))
    elif outline.front_matter:
        source.lose("The front matter.")
    if outline.quoted_boxes:
        source.lose(f"{counted(outline.quoted_boxes, 'box', 'boxes')} in code blocks or comments.")
    if outline.table_rows:
        source.lose(
            f"{counted(outline.table_rows, 'row')} of tables, since the boxes were read as the tasks."
        )
    return source


def _plain(words: str) -> str:
    return " ".join(re.sub(r"[*~`]", "", words).casefold().split()).rstrip(" .:")


class _Reader:
    def __init__(self, boxes: list[Box], file: Path, box_keys: dict[int, str], told: Story | None) -> None:
        self._source = _Checklist()
        self._file = file
        self._box_keys = box_keys  # by line
        self._story = told
        self._lines = {box: checklist_text.parse(box.text) for box in boxes}
        ids = [line.id for line in self._lines.values() if line.id]
        if 3 * len(ids) < len(boxes) and not any(re.match(r"T-?\d", each) for each in ids):
            # In a list that has hardly any ids, "2.5 GB uploads fail" has none either.
            self._lines = {box: checklist_text.parse(box.text, has_ids=False) for box in boxes}
        self._keys: dict[Box, str] = {}
        self._by_id: dict[str, Box] = {}  # the first with each id
        self._statuses: dict[Box, tuple[str, str]] = {}
        self._lost: Counter[str] = Counter()

    def read(self) -> Source:
        self._place()
        self._identify()
        for box in self._lines:
            self._statuses[box] = self._status(box)
        order = blockers_in_order(self._steps() if self._story or self._is_spec_kit() else [])
        edges = 0
        for box, key in self._keys.items():
            blockers = (*self._stated_blockers(box), *order.get(key, ()))
            require_few(edges := edges + len(blockers))
            self._source.add(
                Item(key, self._fields(box), blockers, self._keys[box.parent] if box.parent else None)
            )
        titles = Counter(item.fields.get("title") for item in self._source.items.values())
        if max(titles.values(), default=0) > _MAX_NAMESAKES:
            raise past_limit(
                f"More than {_MAX_NAMESAKES} boxes of the checklist have the same title. Split it."
            )
        for what, number in self._lost.items():
            self._source.lose(what.format(counted(number, "box", "boxes")))
        return self._source

    def _place(self) -> None:
        """Give each box a key, and a parent by its number if its indent gave it none."""
        latest: dict[str, Box] = {}
        depths: dict[Box | None, int] = {None: -1}
        for box, line in list(self._lines.items()):
            if not line.words:
                self._lost["{} with no text."] += 1
                del self._lines[box]
                continue
            while box.parent and box.parent not in self._lines:
                box.parent = box.parent.parent
            number = line.id or ""
            while shorter := re.fullmatch(r"(.+)\.\d+|(\d.*)[a-z]", number):
                number = shorter[1] or shorter[2]
                if (numbered := latest.get(number)) and depths[numbered] >= depths[box.parent]:
                    box.parent = numbered
                    break
            if box.parent and depths[box.parent] == fields.MAX_DEPTH:
                box.parent = box.parent.parent
                self._lost[f"The nesting of {{}} more than {fields.MAX_DEPTH} deep."] += 1
            depths[box] = depths[box.parent] + 1
            self._keys[box] = line.id if line.id and line.id not in latest else f"Line {box.line}"
            if line.id:
                latest[line.id] = box
                self._by_id.setdefault(line.id, box)

    def _identify(self) -> None:
        """A box is known by its file, its parent and its words, and by its heading where those repeat."""
        whole = {box: _plain(line.words) for box, line in self._lines.items()}
        short = {
            box: _plain(checklist_text.without_result(line.words)) if box.is_ticked else whole[box]
            for box, line in self._lines.items()
        }
        shared = Counter((box.parent, words) for box, words in short.items())
        names = {box: words if shared[box.parent, words] == 1 else whole[box] for box, words in short.items()}
        places = {box: f"{names[box.parent][:40] if box.parent else ''} > {names[box]}" for box in names}
        repeats = Counter(places.values())
        seen: Counter[str] = Counter()
        file = f"{plan_text.feature_of(self._file) or self._file.parent.name}/{self._file.name}"
        for box, place in places.items():
            name = place if repeats[place] == 1 else f"{_plain(' '.join(box.headings[-2:]))} > {place}"
            seen[name] += 1
            identity = f"{file} {seen[name]} {name}"
            self._source.known_by[self._keys[box]] = _digest(identity)

    def _status(self, box: Box) -> tuple[str, str]:
        """The status, and the reason for one that holds the task back."""
        line = self._lines[box]
        if box.is_ticked:
            return DONE, ""
        if status := checklist_text.held_status(" ".join([*(f"[{m}]" for m in line.marks), line.words])):
            return status, "The checklist says so."
        for heading in reversed(box.headings):
            if (status := checklist_text.heading_status(heading)) in (PENDING, IN_PROGRESS):
                break
            if status:
                return status, f"The checklist has it under the heading {heading}."
        if box.parent and state_of(above := self._statuses[box.parent][0]) != "open":
            if state_of(above) != "done":
                return self._statuses[box.parent]
            return "deferred", "The checklist left it open under a task that is done."
        if self._story and state_of(self._story.status or PENDING) in ("done", "cancelled"):
            return "deferred", f"The checklist left it open in a story that is {self._story.status}."
        # A dash is Kiro's mark for work in progress. In a plain list it may as well mean that the task was dropped.
        if box.mark in _STARTED or (box.mark == "-" and line.id):
            self._lost["The state of {} in progress. Nobody holds them here, so they are pending."] += 1
        elif box.mark:
            return ON_HOLD, f"Its box in the checklist is marked [{box.mark}]."
        return PENDING, ""

    def _is_spec_kit(self) -> bool:
        if any("P" in line.marks for line in self._lines.values()):
            return True
        return any(
            re.match(r"T-?\d", line.id or "") and _is_in_phase(box) for box, line in self._lines.items()
        )

    def _steps(self) -> list[list[Step]]:
        """Finished tasks are left out, since an order that went through one would hold nothing back."""
        siblings: dict[Box | None, list[Step]] = defaultdict(list)
        has_begun = False
        for box, line in self._lines.items():
            is_remark = (
                bool(self._by_id) and not line.id and not self._story
            )  # like a list of things to check
            has_begun = has_begun or not is_remark or _is_in_phase(box)
            if has_begun and state_of(self._statuses[box][0]) not in ("done", "cancelled"):
                siblings[box.parent].append(
                    Step(self._keys[box], box.headings, is_remark or "P" in line.marks)
                )
        return list(siblings.values())

    def _stated_blockers(self, box: Box) -> list[str]:
        if state_of(self._statuses[box][0]) in ("done", "cancelled"):
            return []
        named: list[str] = []
        for first, last in checklist_text.dependencies("\n".join([box.text, *box.details])):
            if first != last and first in self._by_id and last in self._by_id:
                ids = list(self._by_id)
                named += ids[ids.index(first) : ids.index(last) + 1]
            else:
                named += [name for name in (first, last) if name in self._by_id or re.match(r"T\d", name)]
            if len(named) > 2 * fields.MAX_BLOCKERS:
                break
        return [name for name in dict.fromkeys(named) if name != self._keys[box]]

    def _fields(self, box: Box) -> dict[str, Any]:
        line = self._lines[box]
        status, reason = self._statuses[box]
        number, words = story.id_and_words(line.words) if self._story else (None, line.words)
        title, rest = checklist_text.title_and_rest(words)
        details = textwrap.dedent("\n".join(box.details)).strip()
        levels = [mark for mark in line.marks if re.fullmatch(r"P[0-4]", mark)]
        priorities = (*levels, *map(checklist_text.heading_priority, reversed(box.headings)))
        section = f"Listed under: {' > '.join(box.headings)}" if box.headings else ""
        return {
            "title": title,
            "source_id": line.id or number,
            "source_boxes": self._box_keys[box.line],
            "acceptance": self._story and self._story.cited_by(f"{line.words} {details}"),
            "status": status,
            "blocked_reason": reason if state_of(status) == "blocked" else None,
            "priority": next((priority for priority in priorities if priority is not None), None),
            "tags": [mark for mark in line.marks if mark not in ("P", *levels)] + ["optional"] * box.optional,
            "description": paragraphs(
                rest, details, "\n".join(box.beside).strip(), section, box.introduction
            ),
            **checklist_text.guessed_paths(f"{line.words}\n{details}"),
        }


def _is_in_phase(box: Box) -> bool:
    return any(re.match(r"(?i)\W*phase\b", heading) for heading in box.headings)


def _digest(text: str) -> str:
    """A box's words can be longer than an index allows."""
    return "checklist " + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
