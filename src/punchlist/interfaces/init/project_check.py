"""Giving a project its check, and the review of flagged work that goes with one."""

import itertools
import re
import tomllib
from typing import Any

import tomlkit

from ...config import settings
from ...model.errors import Code, Refused, invalid, quote
from .file_edits import FileEdits

WHEN = "flagged"


def entry(command: str) -> str:
    """The check as a TOML value."""
    if not command.strip() or not command.isprintable():
        raise invalid('A check is one line for the shell, like "pytest -q".')
    if re.search(r"PUNCHLIST_(TASK|TITLE)\b", command):
        raise invalid(
            f"A shared check gets no task's variables. Add this one under [checks] in {settings.NAME}."
        )
    return f"{{ run = {tomlkit.string(command).as_string()}, shared = true }}"


def put(edits: FileEdits, command: str) -> None:
    """Add to the settings what they lack. Another check is refused, and another `when` stays."""
    value, text = tomlkit.value(entry(command)), edits.text(settings.NAME)
    found = tomllib.loads(text)
    checks = found.get("checks", {})
    name = found.get("check") or _name_for(command, checks)
    if name in checks or found.get("check"):
        _require_same(name, checks.get(name), command)
    if "check" not in found:
        # Anywhere lower, a table's heading that is commented out today could come to stand above it.
        text = f"check = {tomlkit.string(name).as_string()}\n{text}"
    document = tomlkit.parse(text)
    if found.get("check") == "":
        document["check"] = name
    if not isinstance(checks.get(name), dict):
        _set(document, ("checks", name), value)
    elif "shared" not in checks[name]:
        _set(document, ("checks", name, "shared"), True)
    if "when" not in found.get("review", {}):
        _set(document, ("review", "when"), WHEN)
    if "new_tasks" not in found.get("review", {}):
        _set(document, ("review", "new_tasks"), True)
    edits.set_text(settings.NAME, tomlkit.dumps(document))


def put_setup(edits: FileEdits, command: str) -> None:
    """One that is there stays."""
    document = tomlkit.parse(edits.text(settings.NAME))
    if "setup" not in document.get("dispatch", {}):
        _set(document, ("dispatch", "setup"), command)
        edits.set_text(settings.NAME, tomlkit.dumps(document))


def _name_for(command: str, checks: dict[str, Any]) -> str:
    """Tasks may name a check that exists, so one is taken over only if that changes nothing for them."""
    same = (
        name
        for name, check in checks.items()
        if isinstance(check, dict) and check["run"] == command and check.get("shared")
    )
    fresh = (f"tests-{number}" if number > 1 else "tests" for number in itertools.count(1))
    return next(itertools.chain(same, (name for name in fresh if name not in checks)))


def _require_same(name: str, check: Any, command: str) -> None:
    table = check if isinstance(check, dict) else {"run": check}
    if table["run"] != command or table.get("shared") is False:
        runs = f", which runs {quote(table['run'])}" if check else ""
        raise Refused(
            Code.INVALID_SETTINGS,
            f"The project's check is already {quote(name)}{runs}{' for each task' * (table['run'] == command)}. "
            f"Change it in {settings.NAME}; nothing was changed.",
        )


def _set(table: Any, path: tuple[str, ...], value: object) -> None:
    for key in path[:-1]:
        table = table.setdefault(key, {})
    table[path[-1]] = value
