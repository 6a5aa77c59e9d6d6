"""Reading a tool's arguments as models really send them, and checking them against its schema."""

import contextlib
import json
import math
from typing import Any

from ...model import fields
from ...model.errors import Code, InvalidInput, quote, suggestion
from .declaration import Arguments, Schema, Tool

_CLEARING: dict[str, list[object]] = {"string": ["", []], "array": [[]]}


def _wrong(message: str) -> InvalidInput:
    return InvalidInput(Code.INVALID_ARGUMENTS, message)


def _decoded(value: Any, schema: Schema) -> Any:
    """Models often send a number, a list or an object as JSON in a string."""
    if isinstance(value, str) and schema.get("type", "string") != "string":
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _is_blank(value: Any) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    return all(item in (None, "", [], {}) for item in items)


def _loosened(value: Any, schema: Schema, name: str = "") -> Any:
    kind, value = schema["type"], _decoded(value, schema)
    if name == "priority" and kind != "string" and isinstance(value, str):
        with contextlib.suppress(InvalidInput):
            return value if (number := fields.priority(name, value)) is None else number
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if kind == "integer" and isinstance(value, float) and value.is_integer():
        return int(value)
    if kind == "array" and isinstance(value, list):
        return [_loosened(item, schema["items"]) for item in value if item not in (None, "")]
    if kind != "object" or not isinstance(value, dict):
        return value
    properties, required = schema["properties"], schema.get("required", ())
    given = {
        key: item
        for key, item in value.items()
        if not _is_blank(_decoded(item, properties.get(key, {})))
        or (key in required and item not in (None, ""))
    }
    for key in given.keys() - properties.keys():
        raise _wrong(
            f"There is no argument {quote(key)}.{suggestion(key, properties)} Use: {', '.join(properties)}."
        )
    return {key: _loosened(item, properties[key], key) for key, item in given.items()}


def _cleared(tool: Tool, sent: Arguments, given: Arguments) -> Arguments:
    """The blank arguments that clear a field: "" for text, [] for a list and null for a number.

    Some models send every argument, with blanks for those that they do not mean. Such a call clears nothing. It shows
    by a blank that can clear nothing, or by several "" and null beside a real change.
    """
    properties = tool.schema["properties"]
    blanks = {name: _decoded(sent[name], properties.get(name, {})) for name in sent.keys() - given.keys()}
    changes = given.keys() - {*tool.schema.get("required", ()), "workspace", "currentStatus"}
    if not changes and [] not in blanks.values():  # clearing is all that such a call can be for
        blanks = {name: value for name, value in blanks.items() if name in tool.clears or value != ""}
    for name, value in blanks.items():
        if name not in tool.clears or value not in _CLEARING.get(properties[name]["type"], [None]):
            return {}
    if changes and sum(value != [] for value in blanks.values()) > 1:
        return {}
    return {name: "" if properties[name]["type"] == "string" else value for name, value in blanks.items()}


def read(tool: Tool, sent: Arguments) -> Arguments:
    """The arguments that were given. Null, "" and [] mean not given, unless they clear a field."""
    from jsonschema import Draft202012Validator

    given: Arguments = _loosened(sent, tool.schema)
    proof = given.get("proof")
    if isinstance(proof, dict) and "value" not in proof and len(given) < len(sent):
        del given["proof"]  # padding, in which the model had to pick a kind from the list
    for error in Draft202012Validator(tool.schema).iter_errors(given):
        where = error.json_path.removeprefix("$").removeprefix(".") or tool.name
        cause = (
            error.message
            if len(error.message) < 200
            else f"it must have {error.validator} {error.validator_value}"
        )
        raise _wrong(f"In {where}: {cause}.")
    return given | _cleared(tool, sent, given)
