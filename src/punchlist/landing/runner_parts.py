"""The test runner's part of a file that also has other settings, such as dependencies."""

import configparser
import io
import json
import tomllib
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

Table = dict[str, Any]


class _Format(NamedTuple):
    read: Callable[[str], Table]
    write: Callable[[Table], str]


def _write_toml(table: Table) -> str:
    import tomlkit

    return tomlkit.dumps(table)


def _ini_parser() -> configparser.RawConfigParser:
    parser = configparser.RawConfigParser()
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    return parser


def _read_ini(text: str) -> Table:
    (parser := _ini_parser()).read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def _write_ini(table: Table) -> str:
    (parser := _ini_parser()).read_dict(table)
    parser.write(text := io.StringIO())
    return text.getvalue()


_TOML = _Format(tomllib.loads, _write_toml)
_JSON = _Format(json.loads, lambda table: json.dumps(table, indent=2, ensure_ascii=False) + "\n")
_INI = _Format(_read_ini, _write_ini)

# The runner's keys in each file. A dot leads into a table, and `*` is a wildcard.
_FILES = {
    "pyproject.toml": (
        _TOML,
        "tool.pytest tool.coverage tool.tox tool.poe tool.taskipy tool.pdm.scripts tool.hatch.envs.*.scripts "
        "project.entry-points.pytest11 tool.poetry.plugins.pytest11",
    ),
    "setup.cfg": (_INI, "tool:pytest pytest coverage:* tox:* testenv* aliases"),
    "package.json": (_JSON, "scripts config jest mocha ava tap c8 nyc"),
    "deno.json": (_JSON, "tasks test exclude"),
    "composer.json": (_JSON, "scripts"),
    "cargo.toml": (_TOML, "test package.autotests lib.test lib.doctest lib.harness profile.test"),
}


def is_mixed(name: str) -> bool:
    return name.casefold() in _FILES


def undone(name: str, old: str | None, new: str | None) -> str | None:
    """The new text with the runner's part of the old one. None stands for no file.

    It is `new` itself if that part is unchanged, and `old` if the parts cannot be told apart.
    """
    form, keys = _FILES[name.casefold()]
    try:
        before, after = (
            {} if text is None else form.read(text.removeprefix("\ufeff")) for text in (old, new)
        )
        if not isinstance(before, dict) or not isinstance(after, dict):
            return old
        mended = after
        for key in keys.split():
            mended = _with_old(key.split("."), before, mended)
        if mended == after:
            return new
        return old if mended == before or new is None else form.write(mended)
    except (ValueError, RecursionError, configparser.Error):
        return old


def _with_old(key: list[str], old: Table, new: Table) -> Table:
    result = dict(new)
    for name in (name for name in {**old, **new} if fnmatchcase(name, key[0])):
        before, after = old.get(name, {}), new.get(name, {})
        if key[1:] and isinstance(before, dict) and isinstance(after, dict):
            if (inner := _with_old(key[1:], before, after)) != after:
                result[name] = inner
                if not inner and name not in old:
                    del result[name]
        elif name in old:
            result[name] = before
        else:
            del result[name]
    return result
