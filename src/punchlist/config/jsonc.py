"""Setting one value in JSON that may have comments, and leaving every other byte as it is."""

import json
import re
from collections.abc import Sequence
from typing import Any

_COMMENT = r"//[^\n]*|/\*.*?\*/"
# A string or a comment that is never closed is one token, so that the rest is scanned only once.
_TOKEN = re.compile(rf'{_COMMENT}|(?P<token>"(?:[^"\\]|\\.)*+"?|/\*.*|[^\s,:{{}}\[\]"/]+|\S)', re.DOTALL)


def _tokens(text: str) -> list[re.Match[str]]:
    return [found for found in _TOKEN.finditer(text) if found["token"]]


def load(text: str) -> Any:
    """Comments and trailing commas become spaces, so an error's position is the file's."""
    tokens = _tokens(text)
    bare = list(re.sub(r"[^\n]", " ", text))
    words = ["", *(found[0] for found in tokens), ""]
    for before, found, after in zip(words, tokens, words[2:], strict=False):
        if found[0] != "," or before in ("{", "[") or after not in ("}", "]"):
            bare[found.start() : found.end()] = found[0]
    try:
        return json.loads("".join(bare)) if tokens else {}
    except json.JSONDecodeError:
        raise
    except (RecursionError, ValueError):
        raise json.JSONDecodeError("It is nested too deeply, or a number is too long", text, 0) from None


def put(text: str, path: Sequence[str], value: object) -> str:
    """The text with this value under the keys of `path`. It must be valid, with objects along the path."""
    tokens = _tokens(text)
    if not tokens:
        return put(text + ("\n" if "//" in text.rpartition("\n")[2] else "") + "{}\n", path, value)
    step = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "

    def written(value: object, depth: int) -> str:
        return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", "\n" + step * depth)

    at = 0
    for depth, key in enumerate(path):
        members, closing = _members(tokens, at)
        if key not in members:
            for inner in reversed(path[depth + 1 :]):
                value = {inner: value}
            last, end = tokens[closing - 1], len(text[: tokens[closing].start()].rstrip())
            comma = "" if last[0] in ("{", ",") else ","
            member = f"\n{step * (depth + 1)}{json.dumps(key)}: {written(value, depth + 1)}\n{step * depth}"
            return (
                text[: last.end()] + comma + text[last.end() : end] + member + text[tokens[closing].start() :]
            )
        at = members[key]
    return text[: tokens[at].start()] + written(value, len(path)) + text[tokens[_end_of(tokens, at)].end() :]


def _end_of(tokens: list[re.Match[str]], start: int) -> int:
    depth = 0
    for index in range(start, len(tokens)):
        depth += (tokens[index][0] in ("{", "[")) - (tokens[index][0] in ("}", "]"))
        if not depth:
            break
    return index


def _members(tokens: list[re.Match[str]], opening: int) -> tuple[dict[str, int], int]:
    """Where each value of an object starts, by key, and where the object closes."""
    members, index = {}, opening + 1
    while tokens[index][0] != "}":
        members[json.loads(tokens[index][0])] = index + 2
        index = _end_of(tokens, index + 2) + 1
        index += tokens[index][0] == ","
    return members, index
