"""Reading a tool's arguments as models really send them, and checking them against its schema."""

import contextlib
import json
import math
from typing import Any

from ..model.errors import InvalidInput, quote, suggestion
from .declaration import Arguments, Schema, Tool


def _wrong(message: str) -> InvalidInput:
    return InvalidInput("invalid_arguments", message)


def _loosened(value: Any, schema: Schema, clears: tuple[str, ...] = ()) -> Any:
    kind = schema["type"]
    if isinstance(value, str) and kind != "string":
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    if kind == "array" and isinstance(value, list):
        return [_loosened(item, schema["items"]) for item in value]
    if kind != "object" or not isinstance(value, dict):
        return value
    properties = schema["properties"]
    given = {name: item for name, item in value.items() if item not in (None, "") or name in clears}
    for name in given.keys() - properties.keys():
        raise _wrong(
            f"There is no argument {quote(name)}.{suggestion(name, properties)} Use: {', '.join(properties)}."
        )
    return {name: _loosened(item, properties[name]) for name, item in given.items()}


def read(tool: Tool, sent: Arguments) -> Arguments:
    """The arguments that were given. Null and "" mean not given, unless they clear a field."""
    from jsonschema import Draft202012Validator

    arguments: Arguments = _loosened(sent, tool.schema, tool.clears)
    cleared = {name for name in tool.clears if arguments.get(name, ...) in (None, "")}
    rest = {name: value for name, value in arguments.items() if name not in cleared}
    for error in Draft202012Validator(tool.schema).iter_errors(rest):
        where = error.json_path.removeprefix("$").removeprefix(".") or tool.name
        cause = (
            error.message
            if len(error.message) < 200
            else f"it must have {error.validator} {error.validator_value}"
        )
        raise _wrong(f"In {where}: {cause}.")
    # Text is cleared by "", and a number by null, unless the model pads its call with nulls.
    padded = sum(value is None for value in sent.values()) > 1
    for name in cleared:
        is_text = tool.schema["properties"][name]["type"] == "string"
        if (arguments[name] == "" and is_text) or (arguments[name] is None and not is_text and not padded):
            rest[name] = arguments[name]
    return rest
