"""Reading a Backlog.md folder, which has a Markdown file with front matter for each task."""

import re
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..model.status import DONE
from .source import Item, Source, paragraphs
from .states import arrival, hold_if_open, priority_of

_FOLDERS = ("tasks", "completed", "drafts")
_CARRIED = (
    *("id", "title", "status", "assignee", "labels", "dependencies", "priority", "parent_task_id", "parent"),
    *("subtasks", "created_date", "updated_date"),
)
_SECTIONS = {
    "description": "description",
    "acceptance criteria": "acceptance",
    "definition of done": "acceptance",
    "implementation plan": "description",
    "implementation notes": "notes",
    "notes": "notes",
    "final summary": "notes",
}


def read_folder(path: str, text_of: Callable[[str], str]) -> Source | None:
    """The tasks of a backlog folder, of the project that has one, or of one of its subfolders."""
    top = Path(path)
    root = next((each for each in (top / "backlog", top / ".backlog") if each.is_dir()), top)
    folders = [root / name for name in _FOLDERS if (root / name).is_dir()]
    source = Source("Backlog.md", unique_keys=False)
    files = [file for folder in folders for file in folder.rglob("*.md")] if folders else root.glob("*.md")
    for file in sorted(files, key=_in_number_order):
        try:
            cause = _add(source, text_of(str(file)), file.absolute().parent.name)
        except UnicodeDecodeError:
            cause = "is not UTF-8"
        if cause:
            source.lose(f"The file {file.relative_to(root).as_posix()}, which {cause}.")
    for _ in (root / "archive").rglob("*.md"):
        source.lose_many("A file in the archive.")
    return source if source.items else None


def read_file(text: str, name: str) -> Source | None:
    """The task in one file that is named as Backlog.md names them."""
    source = Source("Backlog.md", unique_keys=False)
    return source if re.match(r"[A-Za-z]+-[\d.]+ - ", name) and not _add(source, text, "tasks") else None


def _in_number_order(file: Path) -> list[str]:
    return [part.zfill(12) for part in re.findall(r"\d+", file.name.partition(" ")[0])] + ["", file.name]


def _add(source: Source, text: str, folder: str) -> str | None:
    """Add the file's task, or say why it has none."""
    import yaml

    if not (parts := re.match(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", text, re.DOTALL | re.MULTILINE)):
        return "has no front matter"
    # Backlog.md writes names like @kim without the quotes that YAML needs.
    front = re.sub(
        r"(?m)(^(?:assignee|reporter):[ \t]*\[?|^[ \t]*- |, ?)(@[\w.-]+)(?=[,\]]|[ \t]*$)",
        r'\1"\2"',
        parts[1],
    )
    try:
        # This loader gives only text, so the id 1.10 and the title "No" stay as they are written.
        record = yaml.load(front, yaml.BaseLoader)
    except yaml.YAMLError as error:
        problem = getattr(error, "problem", None) or error
        return f"has front matter that is not YAML ({problem})"
    if not isinstance(record, dict) or not (_text(record, "id") and _text(record, "title")):
        return "has no id or no title"
    key, (assignee, *others) = _key(record["id"]), _texts(record, "assignee") or [""]
    fields = _sections(parts[2]) | {
        "title": record["title"],
        "source_id": record["id"],
        "tags": _texts(record, "labels"),
        "priority": priority_of(_text(record, "priority")),
        "assignee": assignee.removeprefix("@"),
        "created_at": _text(record, "created_date"),
    }
    fields |= arrival(source, key, DONE if folder == "completed" else _text(record, "status"))
    if folder == "drafts":
        hold_if_open(fields, "It is a draft in Backlog.md.")
    if others:
        source.lose_of(key, "all but the first of its assignees.")
    parent = _text(record, "parent_task_id") or _text(record, "parent")
    source.add(Item(key, fields, tuple(map(_key, _texts(record, "dependencies"))), parent and _key(parent)))
    source.leave_out(record, _CARRIED)
    return None


def _texts(record: dict[str, Any], name: str) -> list[str]:
    value = record.get(name)
    listed = value if isinstance(value, list) else [value]
    return [
        each.strip() for each in listed if isinstance(each, str) and each.strip() not in ("", "null", "~")
    ]


def _text(record: dict[str, Any], name: str) -> str:
    return "".join(_texts(record, name)) if isinstance(record.get(name), str) else ""


def _key(given: str) -> str:
    """BACK-7, task-007 and 7 are one task. Drafts have numbers of their own."""
    if not (parts := re.fullmatch(r"(?:([a-z]+)-)?(\d+(?:\.\d+)*)", given.strip().lower())):
        return given.strip().lower()
    number = ".".join(part.lstrip("0") or "0" for part in parts[2].split("."))
    return f"{'draft' if parts[1] == 'draft' else 'task'}-{number}"


def _sections(body: str) -> dict[str, Any]:
    """The description, the criteria and the notes. A section with any other heading stays in the one before it."""
    from markdown_it import MarkdownIt

    lines = re.sub(r"(?m)^<!-- [A-Z_:]+:(BEGIN|END) -->\n?", "", body).split("\n")
    tokens = MarkdownIt().disable("inline").parse("\n".join(lines))
    starts = [(0, 0, "description")]
    for token, inline in pairwise(tokens):
        name = inline.content.lower().removesuffix(" (optional)")
        if token.type == "heading_open" and token.tag == "h2" and token.map and name in _SECTIONS:
            keeps_heading = name not in ("description", "acceptance criteria")
            starts.append((token.map[0], token.map[0 if keeps_heading else 1], _SECTIONS[name]))
    found: dict[str, Any] = {}
    for (_, first, field), (end, _, _) in pairwise([*starts, (len(lines), 0, "")]):
        found[field] = paragraphs(found.get(field), "\n".join(lines[first:end]).strip())
    return found
