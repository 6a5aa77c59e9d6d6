"""Finding the boxes of a Markdown text, with their nesting, the text that belongs to them and the headings above them."""

import re
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from ..model.errors import past_limit

MAX_SIZE = 2 * 1024 * 1024
MAX_LINES = 50_000
MAX_BOXES = 10_000

_BULLET = r"(?P<indent>[ \t>]*+)(?:[-*+\u2022]|\d{1,9}[.)])[ \t]*+"
# A letter other than x is a mark, as in `[P]`, and `[x](address)` is a link.
_BOX = rf"{_BULLET}\[ *+(?P<mark>[xX]|[^\w\s\]]\ufe0f?|) *+\](?!\()(?P<optional>\\?\*(?=\s))?"
_FENCE = r"(`{3,}|~{3,})(?:markdown|md)?"
_TICKS = "xX\u2713\u2714\u2705\u2611"
_MAX_INTRODUCTION = 2_000  # characters that are repeated in each task of a section
_BOLD_LINE = 7  # the level of a line in bold, which people use as a heading


@dataclass(eq=False)
class Box:
    line: int
    mark: str
    optional: bool
    text: str
    headings: tuple[str, ...]  # outermost first
    parent: "Box | None" = None
    details: list[str] = field(default_factory=list)
    wrapped: int = 0  # further lines of its text
    beside: list[str] = field(default_factory=list)  # the lines after it, up to the next box or heading
    introduction: str = ""  # the text between its heading and the first box there

    @property
    def is_ticked(self) -> bool:
        return bool(self.mark) and self.mark[0] in _TICKS


class Outline(NamedTuple):
    boxes: list[Box]
    title: str
    prose: str  # the text that belongs to no box, with its headings
    front_matter: str
    table_rows: int  # in tables that may list tasks
    quoted_boxes: int  # in code blocks and comments
    lines: list[str]
    headings: dict[int, tuple[int, str]]  # the level and the words, by the index of the line
    code: set[int]

    def section(self, pattern: str) -> list[str]:
        """The lines under the first heading that matches."""
        for start, (level, words) in self.headings.items():
            if re.match(pattern, words):
                ends = (at for at, (other, _) in self.headings.items() if at > start and other <= level)
                return self.lines[start + 1 : next(ends, None)]
        return []


class _LooseText:
    """Gives each line outside the boxes to the box before it, or else to the file's prose."""

    def __init__(self) -> None:
        self.prose: list[str] = []
        self.last: Box | None = None  # under the present heading
        self._headings: dict[int, str] = {}  # that have had no text so far
        self._opening: list[str] = []
        self._introduction = ""
        self._is_titled = True  # text under the title is about the whole file

    def heading(self, level: int, words: str) -> None:
        self._headings = {k: v for k, v in self._headings.items() if k < level} | {level: words}
        self.last, self._opening, self._is_titled = None, [], level == 1

    def line(self, line: str) -> None:
        if self.last:
            self.last.beside.append(line)
            return
        if line.strip():
            self.prose += [f"{'#' * min(level, 6)} {words}\n" for level, words in self._headings.items()]
            self._headings = {}
        if line.strip() or self._opening:
            self.prose.append(line)
            self._opening.append(line)

    def box(self, box: Box) -> None:
        if not self.last:
            opening = "" if self._is_titled else "\n".join(self._opening).strip()
            self._introduction = opening if len(opening) <= _MAX_INTRODUCTION else ""
        else:
            beside = "\n".join(self.last.beside).strip()
            if re.fullmatch(
                r".{1,200}:\**", beside
            ):  # a line like "Then, in the shed:" is about what follows
                self._introduction, self.last.beside = beside, []
        box.introduction, self.last = self._introduction, box


class _Open(NamedTuple):
    """A list item that later lines may belong to."""

    box: Box | None
    text: str
    indent: int
    end: int


class _Blocks:
    """Where the parser finds headings, list items and code, by the index of a line."""

    def __init__(self, lines: list[str]) -> None:
        from markdown_it import MarkdownIt

        # People indent lists more deeply than CommonMark allows, and put them right after a tag like `<details>`.
        parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 50})
        tokens = parser.disable(["code", "reference", "inline"]).parse("\n".join(lines))
        self.headings: dict[int, tuple[int, str]] = {}
        self.item_ends: dict[int, int] = {}
        self.code: set[int] = set()
        for index, token in enumerate(tokens):
            start, end = token.map or (0, 0)
            if token.type == "fence":
                self.code.update(range(start, end))
            elif token.type == "list_item_open":
                self.item_ends.setdefault(start, end)
            elif token.type == "heading_open" and not token.level:
                self.headings[start] = int(token.tag[1]), tokens[index + 1].content[:200]
            elif token.level == 1 and (bold := re.fullmatch(r"\*\*([^*\n]{1,200})\*\*:?", token.content)):
                self.headings.setdefault(start, (_BOLD_LINE, bold[1]))


def count(text: str) -> int:
    """The lines that look like boxes, wherever they are. Counting stops just past the limit."""
    return sum(1 for _ in islice(re.finditer(f"(?m)^{_BOX}", _tidied(text)), MAX_BOXES + 1))


def _tidied(text: str) -> str:
    """Without what pasting from a page or a terminal leaves: no-break spaces, colour codes and NULs."""
    return re.sub(r"\x1b\[[\d;]*+m|\0", "", text.replace("\xa0", " "))


def outline(text: str, *, tasks_under: str = "") -> Outline:
    """With `tasks_under`, only the outermost boxes under a heading that matches it count. The others are text."""
    if len(text) > MAX_SIZE or text.count("\n") > MAX_LINES or count(text) > MAX_BOXES:
        raise past_limit(
            f"A checklist can have at most {MAX_BOXES:,} boxes, {MAX_LINES:,} lines and "
            f"{MAX_SIZE // 1024**2} MB. Split it."
        )
    lines, front_matter = _unwrapped(re.split(r"\r\n?|\n", _tidied(text)))
    blocks = _Blocks(lines)
    boxes: list[Box] = []
    headings: dict[int, str] = {}
    items: list[_Open] = []
    loose, in_comment, passed_over = _LooseText(), False, 0
    for index, line in enumerate(lines):
        is_code = index in blocks.code
        if in_comment or (not is_code and line.lstrip().startswith("<!--")):
            in_comment = "-->" not in line
            continue
        found = None if is_code else re.match(_BOX, line)
        indent = len(line[: len(line) - len(line.lstrip(" \t>"))].expandtabs(4))
        while items and not _holds(items[-1], index, indent if found else None):
            ended = items.pop()
            if items and ended.end > items[-1].end:  # the parser took it for a sibling
                items[-1] = items[-1]._replace(end=ended.end)
        owner = next((item.box for item in reversed(items) if item.box), None)
        if found and tasks_under and (owner or not any(re.match(tasks_under, h) for h in headings.values())):
            found, passed_over = None, passed_over + 1
        end = blocks.item_ends.get(index, items[-1].end if items else index + 1)
        if found:
            above = (*headings.values(), *(item.text for item in items if not item.box))
            words = line[found.end() :].strip()
            boxes.append(Box(index + 1, found["mark"], bool(found["optional"]), words, above, owner))
            items.append(_Open(boxes[-1], "", indent, end))
            loose.box(boxes[-1])
            del items[:-100]  # so that no line costs more than this
        elif index in blocks.headings and not (
            loose.last and _is_label(blocks.headings[index][0], headings, lines[index + 1 : index + 4])
        ):
            level, words = blocks.headings[index]
            headings = {k: v for k, v in headings.items() if k < level} | {level: words}
            items.clear()
            loose.heading(level, words)
        elif (
            owner
            and owner.line + owner.wrapped == index
            and not is_code
            and owner.wrapped < 20
            and _goes_on(lines[index - 1], line)
        ):
            owner.text, owner.wrapped = f"{owner.text} {line.strip()}", owner.wrapped + 1
        elif owner:
            owner.details.append(line)
        else:
            if index in blocks.item_ends:
                items.append(_Open(None, re.sub(f"^{_BULLET}", "", line).strip()[:200], indent, end))
            is_group = index in blocks.item_ends and end > index + 1 and re.match(_BOX, lines[index + 1])
            if is_code or not (is_group or re.fullmatch(r" *(?:-{3,}|={3,}|\*{3,}) *", line)):
                loose.line(line)
    return Outline(
        boxes=boxes,
        title=next((words for level, words in blocks.headings.values() if level == 1), ""),
        prose="\n".join(loose.prose).strip(),
        front_matter=front_matter,
        table_rows=_table_rows("\n".join(line for at, line in enumerate(lines) if at not in blocks.code)),
        quoted_boxes=count("\n".join(lines)) - len(boxes) - passed_over,
        lines=lines,
        headings={at: each for at, each in blocks.headings.items() if each[0] != _BOLD_LINE},
        code=blocks.code,
    )


def _is_label(level: int, headings: dict[int, str], following: list[str]) -> bool:
    """After a box, a bold line like `**Files:**` is part of its text, unless such lines head the file's boxes."""
    first = next(filter(str.strip, following), "")
    return level == _BOLD_LINE and level not in headings and not re.match(_BOX, first)


def _table_rows(text: str) -> int:
    tables = (table.rstrip("\n").split("\n") for table in re.findall(r"(?m)(?:^\|.*\n?)++", text))
    named = r"(?i)\|[ *]*+(?:task|task name|title|name)[ *]*+\|"
    return sum(len(rows[2:]) for rows in tables if re.search(named, rows[0]))


def _goes_on(before: str, line: str) -> bool:
    """Whether a long line was wrapped in mid-sentence."""
    return len(before) >= 60 and before.rstrip()[-1:] not in ".:" and bool(re.match(r"\s*[a-z`(]", line))


def _holds(item: _Open, index: int, box_indent: int | None) -> bool:
    """Two spaces nest a box, even where CommonMark wants three."""
    if box_indent is None:
        return index < item.end
    return index <= item.end and box_indent > item.indent + 1


def _unwrapped(lines: list[str]) -> tuple[list[str], str]:
    """The lines with front matter, or a fence around them all, made blank. Also gives the front matter."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    if filled and (fence := re.fullmatch(_FENCE, lines[filled[0]].strip())):
        is_closed = lines[filled[-1]].strip() == fence[1]
        if is_closed or fence[0] != fence[1]:
            lines[filled[0]] = ""
        if is_closed:
            lines[filled[-1]] = ""
    if lines[0] == "---" and "---" in lines[1:]:
        end = lines.index("---", 1) + 1
        if re.match(r"[\w-]+:", lines[1]) and not count("\n".join(lines[:end])):
            return [""] * end + lines[end:], "\n".join(lines[:end])
    return lines, ""
