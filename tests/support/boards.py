"""Reading and editing a board as a person does."""

import os
import re
import time

from markdown_it import MarkdownIt

HEADER = "| Task Name | Priority | Status | Tags | Message |\n|---|---|---|---|---|\n"
ORIGINAL = """\
# Agent Tasks

## Routing Table
| Status | Tags Condition | Agent |
|--------|----------------|-------|
| planning | | plan |
| coding | frontend or backend | coder |
| testing | | terminal |

## Tasks Table
| Task Name | Priority | Status | Tags | Message |
|-----------|----------|--------|------|---------|
| `src/main.ts` | 1 | pending | `core, startup` | Task initialized |
| `src/utils.ts` | | in-progress | `utils, refactor` | Refactoring regex |
"""


def row(text, title):
    return next(line for line in text.split("\n") if line.startswith(f"| `{title}` |"))


def with_cell(text, title, column, value):
    header = next(line for line in text.split("\n") if line.startswith("| Task Name"))
    cells = row(text, title).split("|")
    cells[[name.strip() for name in header.split("|")].index(column)] = f" {value} "
    return text.replace(row(text, title), "|".join(cells))


def without_row(text, title):
    return text.replace(row(text, title) + "\n", "")


def notices(text):
    return re.findall(r"^- (.*) <!-- notice \d+ -->", text, flags=re.MULTILINE)


def apply_notices(project):
    project.run("apply", *re.findall(r"`punchlist apply (\d+)`", project.read().replace("\\", "")))


def save(project, text, seconds_ago=60):
    """By default the person has since stopped typing."""
    project.board.write_bytes(text.encode())
    os.utime(project.board, (time.time() - seconds_ago,) * 2)


def edit(project, title, column, value):
    save(project, with_cell(project.read(), title, column, value))


def rendered_tables(text):
    """Each table as rows of the text that a Markdown renderer shows. Any markup fails the test."""
    tables = []
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "table_open":
            tables.append([])
        elif token.type == "tr_open":
            tables[-1].append([])
        elif before and before.type in ("td_open", "th_open"):
            for child in token.children:
                assert child.type in ("text", "code_inline") or child.content == "<br>", child
            shown = ("\n" if child.type == "html_inline" else child.content for child in token.children)
            tables[-1][-1].append("".join(shown))
    return tables
