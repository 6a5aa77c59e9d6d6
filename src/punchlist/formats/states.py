"""The status and priority that another tracker's task gets here. Work not known to be free is blocked."""

import re
from typing import Any

from ..model.errors import quote
from ..model.proof import Proof
from ..model.status import BLOCKED, CANCELLED, DONE, FAILED, IN_PROGRESS, ON_HOLD, PENDING, state_of, word_key
from .source import Source


def arrival(source: Source, key: str, word: object, result: object = None) -> dict[str, Any]:
    """The fields that follow from a task's status there, and from its result if it is done."""
    given = str(word or PENDING).strip()
    status = status_of(given)
    if status == DONE:
        return {"status": DONE, "proof": Proof("text", str(result)) if result else None}
    if state_of(given) in ("blocked", "cancelled") or (not status and is_stage(given)):
        return {"status": given}
    if not status:
        source.lose_of(key, f"its status {quote(given)}, which is not known, so it is on hold.")
    if status in (None, ON_HOLD):
        return held(f"Its status in {source.name} is {given}.")
    return {"status": not_running(source, status)}


def not_running(source: Source, status: Any) -> Any:
    """Work that is in progress elsewhere would stay claimed here for ever."""
    if not isinstance(status, str) or state_of(status) != "active":
        return status
    source.lose_many("The state of a task in progress. Nobody holds it here, so it is pending.")
    return PENDING


def is_stage(word: str) -> bool:
    """Whether the status names work that follows the writing, which a route can give to a worker."""
    return bool(re.fullmatch(r"(in|readyfor|needs|code|peer|under)*(review|test|testing|qa)", word_key(word)))


def held(reason: str) -> dict[str, Any]:
    return {"status": ON_HOLD, "blocked_reason": reason}


def hold_if_open(fields: dict[str, Any], reason: str) -> None:
    if state_of(fields["status"]) == "open":
        fields |= held(reason)


_WORDS = {
    PENDING: "pending, open, to do, new, backlog, ready, not started, unstarted, planned, next, up next, queued, "
    "reopened, selected for development, ready for development, ready for dev, ready to start, not done, "
    "incomplete, ⬜, ☐, 🔲",
    IN_PROGRESS: "in progress, doing, started, wip, active, ongoing, underway, working, working on it, "
    "in development, hooked, 🚧, 🔄",
    BLOCKED: "blocked, stuck, impeded, ⛔",
    FAILED: "failed",
    ON_HOLD: "on hold, hold, held, deferred, icebox, paused, parked, postponed, later, someday, someday maybe, "
    "waiting, suspended, shelved, frozen, snoozed, pinned, draft, triage, ⏸",
    DONE: "done, complete, completed, closed, resolved, merged, shipped, released, deployed, delivered, finished, "
    "fixed, implemented, landed, verified, passed, published, ✅, ✔, ✓, ☑",
    CANCELLED: "cancelled, canceled, abandoned, skipped, wont fix, wont do, will not do, will not fix, not planned, "
    "duplicate, rejected, declined, dropped, obsolete, invalid, superseded, removed, withdrawn, archived, "
    "out of scope, cannot reproduce, not needed",
}
_STATUSES = {word_key(word): status for status, words in _WORDS.items() for word in words.split(", ")}
_PRIORITIES = {
    **dict.fromkeys(("highest", "urgent", "blocker"), 0),
    "major": 1,
    "normal": 2,
    "minor": 3,
    **dict.fromkeys(("lowest", "trivial"), 4),
    "nopriority": None,
}


def status_of(word: str) -> str | None:
    """Our status for a word like MERGED or Won't Do, or None if it is not known.

    Emphasis, emoji and a remark after the word, as in "Merged (#12)", do not count. `done?` is not done.
    """
    word = word.replace("\ufe0f", "").strip()
    start = re.split(r"[(\[:#,;\u2013\u2014]| - | \d", word, maxsplit=1)[0]
    letters = re.sub(r"[^\w?]|_", "", word_key(start))
    return _STATUSES.get(letters or word_key(start.strip()))


def priority_of(word: object) -> object:
    """The level for a word like Highest. Any other value is given back as it is."""
    return _PRIORITIES.get(word_key(str(word).strip()), word)
