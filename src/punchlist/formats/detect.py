"""Telling from a file's content what wrote it."""

import csv
import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..model.errors import Code, InvalidInput, Refused, invalid, past_limit, quote, some
from . import backlog_md, beads, export, felan, gsd, ralph, spreadsheet, task_list, task_master
from .source import Source

_MB = 1024 * 1024
MAX_SIZE = 128 * _MB
STDIN = "-"
KNOWN = (
    "Punchlist reads Markdown checklists, plans and tables, CSV, a JSON list of tasks, Beads' issues.jsonl, "
    "Task Master's tasks.json, Ralph's prd.json, Felan's state.json, a Backlog.md folder and its own exports."
)
# Fields by which a list of tasks is told from the others.
_OURS = {"blocked_by", "acceptance", "paths"}
_BEADS = {
    "issue_type",
    "created_at",
    "updated_at",
    "closed_at",
    "close_reason",
    "acceptance_criteria",
    "labels",
    "pinned",
    "defer_until",
    "is_template",
}
_TASK_MASTER = {"details", "testStrategy", "dependencies"}


def name_of(path: str) -> str:
    return "stdin" if path == STDIN else path


def read(path: str, text: str | None = None, columns: Sequence[str] = ()) -> Source | export.Export | str:
    """Another tracker's tasks, the spaces of an export, or Markdown. The path may be a folder, or `-` for stdin.

    With `text`, that is read in place of the file. With `columns`, it is CSV.
    """
    reader, name = _JsonReader(), os.path.basename(os.path.abspath(name_of(path)))
    try:
        if path != STDIN and os.path.isdir(path):
            return _folder(path)
        if ".beads" in os.path.abspath(path).split(os.sep) and not os.path.exists(path):
            raise invalid("There is no such file. Run `bd export -o issues.jsonl`, and import that.")
        text = _text_of(path) if text is None else text
        if columns and (source := spreadsheet.read(text, columns)):
            return source
        return _content(text, Path(os.path.abspath(name_of(path))), reader)
    except UnicodeDecodeError:
        cause = f"It is not UTF-8 text. Save it as UTF-8. {KNOWN}"
    except json.JSONDecodeError as error:
        cause = f"Its JSON is broken at line {error.lineno}, column {error.colno}: {error.msg}."
    except csv.Error as error:
        cause = f"Its CSV is broken {error}. Look for a quote that is not closed, or not doubled."
    except Refused as refusal:
        raise type(refusal)(refusal.code, f"{name} was not imported. {refusal}") from None
    except KeyError as error:
        cause = f"The record at line {reader.line} has no {error}. {KNOWN}"
    except (TypeError, AttributeError, ValueError, IndexError, OverflowError, RecursionError) as error:
        cause = f"The record at line {reader.line} has another form ({error}). {KNOWN}"
    raise InvalidInput(Code.INVALID_IMPORT, f"{name} was not imported. {cause}")


def _unknown(cause: str) -> InvalidInput:
    return InvalidInput(Code.INVALID_IMPORT, f"{cause} {KNOWN}")


def _folder(path: str) -> Source:
    if os.path.basename(os.path.abspath(path)) == ".beads":
        raise invalid("It is Beads' own folder. Run `bd export -o issues.jsonl`, and import that.")
    if source := backlog_md.read_folder(path, _text_of):
        return source
    plans = {file: _text_of(str(file)) for file in sorted(Path(os.path.abspath(path)).rglob("*-PLAN.md"))}
    if plans := {file: text for file, text in plans.items() if gsd.is_plan(text)}:
        return gsd.read(plans)
    raise _unknown("It is a folder with no Backlog.md tasks or GSD plans. Name a file in it.")


def _content(text: str, file: Path, reader: "_JsonReader") -> Source | export.Export | str:
    if not (start := text.lstrip()[:100]):
        raise invalid("It is empty.")
    suffix = file.suffix.lower()
    # Markdown can start with a bracket too, but not with one of these after it.
    is_list = start[0] == "[" and start[1:].lstrip()[:1] in ("{", '"', "]")
    if suffix in (".json", ".jsonl") or (
        suffix not in (".md", ".csv", ".tsv") and (start[0] == "{" or is_list)
    ):
        return reader.read(text)
    is_csv, is_markdown = suffix in (".csv", ".tsv"), suffix in (".md", ".markdown")
    if not is_csv and gsd.is_plan(text):
        return gsd.read({file: text})
    task = not is_csv and backlog_md.read_file(text, file.name)
    return task or (not is_markdown and spreadsheet.read(text, is_csv=is_csv)) or text


def _text_of(path: str) -> str:
    parts: list[str] = []
    with open(
        sys.stdin.fileno() if path == STDIN else path, encoding="utf-8-sig", closefd=path != STDIN
    ) as file:
        while part := file.read(_MB):
            parts.append(part)
            # A store has no limit, so neither has its export, once that is in a file with an end.
            if len(parts) * _MB > MAX_SIZE and not (
                parts[0].startswith(export.OPENING) and os.path.isfile(path)
            ):
                raise past_limit(f"It is past the limit of {MAX_SIZE // _MB} MB. Split it.")
    return "".join(parts)


def _names(tasks: Any) -> set[str]:
    return {name for task in tasks if isinstance(task, dict) for name in task}


def _is_ours(tasks: list[Any]) -> bool:
    """Other trackers give each task an id, and have none of our own fields."""
    return bool(_names(tasks) & _OURS) or any(
        isinstance(task, str) or (isinstance(task, dict) and "id" not in task) for task in tasks[:1]
    )


def _is_beads(tasks: list[Any]) -> bool:
    links = (task.get("dependencies") for task in tasks if isinstance(task, dict))
    has_links = any(isinstance(each, list) and _names(each) for each in links)
    has_its_statuses = not _names(tasks) & {"tags", "subtasks"} and all(
        isinstance(task, dict) and task.get("status") in ("open", "in_progress", "closed") for task in tasks
    )
    return has_links or has_its_statuses or bool(_names(tasks) & _BEADS)


class _JsonReader:
    def __init__(self) -> None:
        self.line = 1  # of the document being read

    def read(self, text: str) -> Source | export.Export:
        documents = self._documents(text, float)
        first = next(documents)
        if not isinstance(first, dict | list):
            raise _unknown(f"It is the JSON value {quote(first)}, which has no tasks.")
        if isinstance(first, dict) and "punchlist" in first:
            return export.read(first, documents)
        if isinstance(first, dict) and first.keys() & {"id", "title", "_type"} and not _holds_a_list(first):
            if ("id" in first and not first.keys() & _OURS) or "_type" in first:
                return beads.read(self._documents(text, float))
            return task_list.read(list(self._documents(text, str)))
        if next(documents, None) is not None:
            raise _unknown(f"A second JSON document starts at line {self.line}. Import each on its own.")
        # Subtask 3.10 is not subtask 3.1.
        return _one_document(first, next(self._documents(text, str)))

    def _documents(self, text: str, parse_float: type) -> Iterator[Any]:
        decoder, start, end = json.JSONDecoder(parse_float=parse_float), 0, 0
        self.line = 1
        while True:
            while end < len(text) and text[end].isspace():
                end += 1
            if end == len(text):
                return
            self.line += text.count("\n", start, end)
            start = end
            document, end = decoder.raw_decode(text, start)
            yield document


def _holds_a_list(document: dict[str, Any]) -> bool:
    return any(isinstance(document.get(name), list) for name in ("tasks", *ralph.LISTS))


def _one_document(document: Any, as_written: Any) -> Source:
    """`as_written` is the same document, with its fractions as text."""
    if isinstance(document, list):
        if "passes" in _names(document):
            return ralph.read({"userStories": as_written})
        if not _is_ours(document) and _is_beads(document):
            return beads.read(document)
        if not _is_ours(document) and _names(document) & _TASK_MASTER:
            return task_master.read({"tasks": as_written})
        return task_list.read(as_written)
    if "schema_version" in document and "data" in document:
        return beads.read(document["data"] if isinstance(document["data"], list) else [document["data"]])
    tasks = document["tasks"] if isinstance(document.get("tasks"), list) else []
    if "passes" in _names(tasks) or any(isinstance(document.get(name), list) for name in ralph.LISTS):
        return ralph.read(as_written)
    if "schemaVersion" in document and "tasks" in document:
        return felan.read(document)
    if "tasks" in document and ("plan" in document or _is_ours(tasks)):
        return task_list.read(as_written)
    if "tasks" in document or "tasks" in _names(document.values()):
        return task_master.read(as_written)
    raise _unknown(f"It is JSON with no list of tasks: it has {some(map(quote, document)) or 'nothing'}.")
