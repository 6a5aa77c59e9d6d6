"""Finding the boxes of a Markdown text, with their nesting, their details and the headings above them."""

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


class Outline(NamedTuple):
    boxes: list[Box]
    title: str
    other_lines: int  # of text that belongs to no box
    table_rows: int
    quoted_boxes: int  # in code blocks and comments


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


def outline(text: str) -> Outline:
    if len(text) > MAX_SIZE or text.count("\n") > MAX_LINES or count(text) > MAX_BOXES:
        raise past_limit(
            f"A checklist can have at most {MAX_BOXES:,} boxes, {MAX_LINES:,} lines and "
            f"{MAX_SIZE // 1024**2} MB. Split it."
        )
    lines = _unwrapped(re.split(r"\r\n?|\n", _tidied(text)))
    blocks = _Blocks(lines)
    boxes: list[Box] = []
    headings: dict[int, str] = {}
    items: list[_Open] = []
    other_lines, table_rows, in_comment = 0, 0, False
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
        end = blocks.item_ends.get(index, items[-1].end if items else index + 1)
        if found:
            above = (*headings.values(), *(item.text for item in items if not item.box))
            words = line[found.end() :].strip()
            boxes.append(Box(index + 1, found["mark"], bool(found["optional"]), words, above, owner))
            items.append(_Open(boxes[-1], "", indent, end))
            del items[:-100]  # so that no line costs more than this
        elif index in blocks.headings:
            level, words = blocks.headings[index]
            headings = {k: v for k, v in headings.items() if k < level} | {level: words}
            items.clear()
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
        elif line.startswith("|") and not is_code:
            # A line of dashes shows that the line before it was a header.
            table_rows += -1 if re.fullmatch(r"[\s|:]*+-[\s|:-]*+", line) else 1
        else:
            other_lines += any(map(str.isalnum, line))
            if index in blocks.item_ends:
                items.append(_Open(None, re.sub(f"^{_BULLET}", "", line).strip()[:200], indent, end))
    title = next((words for level, words in blocks.headings.values() if level == 1), "")
    return Outline(boxes, title, other_lines, max(table_rows, 0), count("\n".join(lines)) - len(boxes))


def _goes_on(before: str, line: str) -> bool:
    """Whether a long line was wrapped in mid-sentence."""
    return len(before) >= 60 and before.rstrip()[-1:] not in ".:" and bool(re.match(r"\s*[a-z`(]", line))


def _holds(item: _Open, index: int, box_indent: int | None) -> bool:
    """Two spaces nest a box, even where CommonMark wants three."""
    if box_indent is None:
        return index < item.end
    return index <= item.end and box_indent > item.indent + 1


def _unwrapped(lines: list[str]) -> list[str]:
    """The lines with front matter, or a fence around them all, made blank."""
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
            lines[:end] = [""] * end
    return lines
