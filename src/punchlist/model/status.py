"""A status is free text. The state that the rules see follows from it."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal

State = Literal["open", "active", "blocked", "done", "cancelled"]

PENDING = "pending"
IN_PROGRESS = "in-progress"
BLOCKED = "blocked"
FAILED = "failed"
DONE = "done"
CANCELLED = "cancelled"

_WORDS: dict[State, tuple[str, ...]] = {
    "active": ("inprogress", "doing", "started"),
    "blocked": ("blocked", "failed", "onhold", "deferred"),
    "done": ("done", "completed", "complete", "closed", "resolved"),
    "cancelled": ("cancelled", "canceled", "abandoned", "wontfix", "skipped"),
}
_STATES = {word: state for state, words in _WORDS.items() for word in words}


@lru_cache(maxsize=1024)
def word_key(word: str) -> str:
    """The word without its letter case, separators, emphasis or leading emoji."""
    folded = unicodedata.normalize("NFC", word).casefold()
    if (joined := folded.replace("-", "")).isalnum():
        return joined
    return re.sub(r"^\W+|[-_\s*~`'\u2019]", "", folded) or folded


@lru_cache(maxsize=1024)
def state_of(status: str) -> State:
    """`Done!` and `Done ✅` are done; `done?` is a stage."""
    key = word_key(status)
    return _STATES.get(key if key.isalnum() else re.sub(r"(?<=\w)[^\w?]+$", "", key), "open")
