"""The sets of tools, by name."""

from importlib import import_module

from ..model.errors import invalid, quote
from .declaration import ToolSet

SET_NAMES = ("core", "table", "session", "plans")


def named(names: str) -> list[ToolSet]:
    """The sets in a list with commas."""
    wanted = dict.fromkeys(name.strip().lower() for name in names.split(","))
    if unknown := [name for name in wanted if name not in SET_NAMES]:
        raise invalid(f"{quote(unknown[0])} is not a set of tools. Use any of {', '.join(SET_NAMES)}.")
    return [import_module(f".{name}", __package__).TOOLS for name in wanted]
