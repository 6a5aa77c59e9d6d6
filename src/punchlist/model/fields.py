"""What each kind of field accepts, how it is shown as text, and the limits.

Every interface's input passes through `clean`.
"""

import math
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from . import times
from .errors import invalid, past_limit, quote, suggestion
from .proof import PROOF_KINDS, Proof
from .status import word_key
from .task import FIELDS, Field, Kind, Task

MAX_TITLE = 1_000
MAX_TEXT = 64 * 1024
MAX_CUT_TEXT = MAX_TEXT - len("…".encode())  # leaves room for the mark of the cut
MAX_TAGS = 100
MAX_BLOCKERS = 1_000
MAX_SPEC = 256 * 1024
MAX_DEPTH = 20  # of subtasks

# For each kind of list, a character that none of its items has. The store joins them with it.
SEPARATORS: dict[Kind, str] = {"tags": ",", "references": ",", "paths": "\x1f"}
DEFAULT_PRIORITY = 2
PRIORITY_NAMES = {"critical": 0, "high": 1, "medium": 2, "low": 3}


def text(name: str, value: object, limit: int = MAX_TEXT) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise invalid(f"The {name} must be text, not {quote(value)}.")
    if len(value) > limit or len(value.encode(errors="replace")) > limit:
        raise past_limit(
            f"The {name} is past the limit of {limit // 1024} KB. Put it in a file and name that."
        )
    if "\0" in value or (not value.isascii() and re.search("[\ud800-\udfff]", value)):
        raise invalid(f"The {name} has a NUL or a byte that is not UTF-8. Remove it.")
    return value


def name_or_none(name: str, value: object) -> str | None:
    """Text that names something: no space around it, and no longer than a title."""
    if isinstance(value, str) and len(value.strip()) > MAX_TITLE:
        raise past_limit(f"The {name} is past the limit of {MAX_TITLE:,} characters. Shorten it.")
    return text(name, value).strip() or None


def required(name: str, value: object) -> str:
    if given := name_or_none(name, value):
        return given
    raise invalid(f"The {name} cannot be empty.")


def priority(_name: str, value: object) -> float | None:
    word = "" if value is None else str(value).strip()
    if word_key(word) in ("", "none"):
        return None
    if word_key(word) in PRIORITY_NAMES:
        return PRIORITY_NAMES[word_key(word)]
    found = re.fullmatch(r"[^\w.,+-]*[Pp]?([-+]?(?:\d*+\.)?\d++(?:e[-+]?\d+)?)[*_`]*", word.strip("_"))
    if found and math.isfinite(number := float(found[1])) and abs(number) < 2**53:
        return int(number) if number.is_integer() else number
    raise invalid(
        f"{quote(value)} is not a priority. Use a number (lower goes first), P0 to P4, "
        "critical, high, medium, low or none."
    )


def _items(name: str, value: object) -> Iterable[object]:
    if isinstance(value, str):
        return [value]
    if value is None or isinstance(value, Iterable):
        return value or ()
    raise invalid(f"The {name} must be a list, not {quote(value)}.")


def _at_most(limit: int, name: str, items: Iterable[str]) -> tuple[str, ...]:
    unique = tuple(dict.fromkeys(items))
    if len(unique) > limit:
        raise past_limit(f"A task can have at most {limit:,} {name}, not {len(unique):,}.")
    return unique


def _short_list(name: str, parts: Iterable[str]) -> tuple[str, ...]:
    found = _at_most(MAX_TAGS, name, filter(None, map(str.strip, parts)))
    text(name, ", ".join(found))
    return found


def _tags(name: str, value: object) -> tuple[str, ...]:
    return _short_list(name, (part for item in _items(name, value) for part in text(name, item).split(",")))


def _paths(name: str, value: object) -> tuple[str, ...]:
    """Each item of a list is one path. Text is read by `split_paths`."""
    given = [text(name, item) for item in _items(name, value)]
    if any(SEPARATORS["paths"] in item for item in given):
        raise invalid("A path cannot have the control character U+001F. Remove it.")
    return _short_list(name, split_paths(value) if isinstance(value, str) else given)


def split_paths(line: str) -> list[str]:
    """A comma and a space separate paths, so `a,b.txt` is one. Double quotes protect any path, as in CSV."""
    found = re.findall(r'(?s) *+(?:"((?:[^"]|"")++)" *+(?:,|\Z)|(.*?)(?:,(?=[ \t\r\n])|,?\Z))', line)
    return [quoted.replace('""', '"') or bare for quoted, bare in found if quoted or bare]


def join_paths(paths: Iterable[str]) -> str:
    """Text that `split_paths` turns back."""
    return ", ".join(
        '"' + path.replace('"', '""') + '"' if re.search(r'^[",]|,(?:\s|\Z)', path) else path
        for path in paths
    )


def references(name: str, value: object) -> tuple[str, ...]:
    return _at_most(MAX_BLOCKERS, "blockers", (required("blocker", v) for v in _items(name, value)))


def proof(_name: str, value: object) -> Proof | None:
    """A `Proof` as it is, or an attested one from `KIND:VALUE` or plain words."""
    if not isinstance(value, Proof):
        given = text("proof", value).strip()
        if not given:
            return None
        kind, colon, rest = given.partition(":")
        named = colon and kind.strip().lower() in PROOF_KINDS
        if (
            not named
            and re.fullmatch(r"\w{3,8}:\S+", given)
            and (meant := suggestion(kind, PROOF_KINDS, 0.8))
        ):
            raise invalid(
                f"{quote(kind)} is not a kind of proof.{meant} Write text: before words of your own."
            )
        value = Proof(kind.strip().lower(), rest) if named else Proof("text", given)
    if value.kind not in PROOF_KINDS:
        raise invalid(f"{quote(value.kind)} is not a kind of proof. Use {', '.join(PROOF_KINDS)}.")
    if not text("proof", value.value).strip():
        raise invalid(f"The {value.kind} proof has no value. Write it as {value.kind}:VALUE.")
    return value._replace(value=value.value.strip())


def _interval(name: str, value: object) -> str | None:
    given = name_or_none(name, None if value is None else str(value))
    if given:
        times.duration(given)
    return given


_CLEANERS: dict[Kind, Callable[[str, object], Any]] = {
    "text": text,
    "name": name_or_none,
    "required": required,
    "priority": priority,
    "tags": _tags,
    "paths": _paths,
    "references": references,
    "interval": _interval,
    "proof": proof,
}
# An edit can also add to a field, or remove from it. `note` is added to the notes.
_KINDS: dict[str, Kind] = {
    **{name: field.kind for name, field in FIELDS.items()},
    "note": "text",
    "add_blocked_by": "references",
    "remove_blocked_by": "references",
}
NAMES = tuple(_KINDS)


def clean_value(name: str, value: Any, now: str | None = None) -> Any:
    if name not in _KINDS:
        raise invalid(f"A task has no field {quote(name)}.{suggestion(name, NAMES)}")
    if _KINDS[name] == "moment":
        return times.parse_moment(value, now) if value else None
    return _CLEANERS[_KINDS[name]](name, value)


def clean(fields: Mapping[str, Any], now: str) -> dict[str, Any]:
    return {name: clean_value(name, value, now) for name, value in fields.items()}


def declared(*first: str, without: Collection[str] = ()) -> dict[str, Field]:
    """The declared fields, for an interface that puts some first and treats others in its own way."""
    return {name: FIELDS[name] for name in (*first, *FIELDS) if name not in without}


def label(name: str) -> str:
    return name.replace("_", " ")


def as_text(task: Task, name: str) -> str:
    """A field's value as a form shows it."""
    value = getattr(task, name)
    if isinstance(value, tuple):
        return join_paths(value) if FIELDS[name].kind == "paths" else ", ".join(value)
    return "" if value is None else str(value)


def from_form(typed: Mapping[str, str]) -> dict[str, Any]:
    """A form's texts as values for `clean`, which would take a line of references for one title."""
    return {
        name: [part for part in value.split(",") if part.strip()]
        if FIELDS[name].kind == "references"
        else value
        for name, value in typed.items()
    }


def tail(value: str, size: int = MAX_CUT_TEXT) -> str:
    """The end of a program's output, as text that any field accepts."""
    kept = value.replace("\0", "").encode(errors="replace")
    return ("…" if len(kept) > size else "") + kept[-size:].decode(errors="ignore")
