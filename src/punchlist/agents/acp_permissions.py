"""Answering an ACP agent's requests for permission by its `allow` setting."""

import os
import re
from collections.abc import Collection
from typing import NamedTuple

from .runner import Invocation

SERVER_NAME = "punchlist"
USUAL = ("read", "edit")
CHANGES = ("edit", "delete", "move")  # the protocol's kinds of tool that change files
_GRANT_OF_KIND = {"read": "read", "search": "read", "think": "read", "execute": "execute", "fetch": "fetch"}
# The protocol has no field for a tool's server, so each agent puts it into the name in its own way.
_OUR_TOOL = (
    rf"(mcp_+|Tool: )?{SERVER_NAME}(__|[-_/.])[a-z]+_[a-z]+|[a-z]+_[a-z]+ \({SERVER_NAME} MCP Server\)"
)


class ToolCall(NamedTuple):
    """What the agent has told us of one call so far."""

    name: str = ""
    title: str = ""
    kind: str = "other"
    paths: tuple[str, ...] = ()

    @property
    def is_ours(self) -> bool:
        # The model chooses the title of a command, and the name of a file.
        if self.kind in ("execute", "fetch") or self.paths:
            return False
        return bool(re.fullmatch(_OUR_TOOL, self.name or self.title))

    @property
    def changes_files(self) -> bool:
        return self.kind in CHANGES and not self.is_ours


def allowed(invocation: Invocation) -> Collection[str]:
    allow = invocation.agent.allow
    if allow is None:
        allow = (*USUAL, "execute") if invocation.executor.is_sandbox else USUAL
    # A run that only answers a question has no cause to change anything.
    return allow if invocation.server else {"read", "fetch"}.intersection(allow)


def missing_grant(call: ToolCall, allow: Collection[str], folder: str) -> str | None:
    """What `allow` would have to hold for this call, or None if the call is granted."""
    if call.is_ours or (call.changes_files and "edit_anywhere" in allow):
        return None
    if call.changes_files:
        is_inside = call.paths and all(path_inside(folder, path) for path in call.paths)
        needed = "edit" if is_inside else "edit_anywhere"
    else:
        needed = _GRANT_OF_KIND.get(call.kind, "other")
    return None if needed in allow else needed


def path_inside(folder: str, path: str) -> str | None:
    """The path from the folder, with links followed. None if it leads out."""
    if path.startswith("~") or "://" in path:  # the agent may read these as something else than we do
        return None
    try:
        root, whole = os.path.realpath(folder), os.path.join(folder, path)
        # Some programs drop each `..` before they follow links, and others after.
        found = [os.path.relpath(os.path.realpath(each), root) for each in (whole, os.path.normpath(whole))]
    except (OSError, ValueError):
        return None
    return None if any(each.split(os.sep)[0] in (os.pardir, os.curdir) for each in found) else found[0]
