"""What a tool is, and the few shapes of schema that every client understands."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from ...model.policy import Policy
from ...model.proof import PROOF_KINDS
from ...tasks.context import Context

Schema = dict[str, Any]
Arguments = dict[str, Any]
Handler = Callable[[Context, Arguments], object]


class Tool(NamedTuple):
    name: str
    description: str
    schema: Schema
    handler: Handler
    read_only: bool = False
    destructive: bool = False
    clears: tuple[str, ...] = ()  # arguments whose blank value clears a field


class ToolSet:
    def __init__(self, name: str, policy: Policy, instructions: str) -> None:
        self.name = name
        self.policy = policy
        self.instructions = instructions
        self.tools: list[Tool] = []

    def tool(self, name: str, schema: Schema, **hints: Any) -> Callable[[Handler], Handler]:
        """Declare a tool. The handler's docstring is its description."""

        def declare(handler: Handler) -> Handler:
            self.tools.append(Tool(name, " ".join((handler.__doc__ or "").split()), schema, handler, **hints))
            return handler

        return declare


def _typed(kind: str, description: str, **more: Any) -> Schema:
    return {"type": kind, **({"description": description} if description else {}), **more}


def text(description: str = "", **more: Any) -> Schema:
    return _typed("string", description, **more)


def number(description: str = "", **more: Any) -> Schema:
    return _typed("number", description, **more)


def integer(description: str = "", **more: Any) -> Schema:
    return _typed("integer", description, **more)


def boolean(description: str = "") -> Schema:
    return _typed("boolean", description)


def list_of(items: Schema, description: str = "") -> Schema:
    return _typed("array", description, items=items)


def record(*required: str, **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, **({"required": list(required)} if required else {})}


PROOF = record("kind", "value", kind=text(enum=list(PROOF_KINDS)), value=text("The sha, path or result"))
OFFSET = integer("How many to skip, for the next page", minimum=0)


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def present(**fields: object) -> dict[str, Any]:
    """The fields that have a value."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], ())}


def renamed(arguments: Arguments, *same: str, **fields: str) -> dict[str, Any]:
    """The given arguments as task fields: `same` keep their names, the others are field="argument"."""
    names = {name: name for name in same} | fields
    return {field: arguments[name] for field, name in names.items() if name in arguments}
