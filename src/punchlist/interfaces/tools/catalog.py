"""The sets of tools, by name."""

from importlib import import_module

from ...model.claim import is_reviewers
from ...model.errors import invalid, quote
from .declaration import ToolSet

SET_NAMES = ("core", "table", "session", "plans")


def named(names: str, token: str = "") -> list[ToolSet]:
    """The sets in a list with commas. The token of a reviewer's run adds the tool for its verdict.

    Only a run can ask for the set `check`, since it tests that run's task.
    """
    wanted = dict.fromkeys(name.strip().lower() for name in names.split(","))
    if unknown := [name for name in wanted if name not in SET_NAMES and not (token and name == "check")]:
        raise invalid(f"{quote(unknown[0])} is not a set of tools. Use any of {', '.join(SET_NAMES)}.")
    wanted |= {"review": None} if is_reviewers(token) else {}
    return [import_module(f".{name}", __package__).TOOLS for name in wanted]
