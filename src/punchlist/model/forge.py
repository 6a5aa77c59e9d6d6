"""What is kept of a forge's pull requests and issues."""

import re
from typing import Any, Literal, NamedTuple

_CLOSES = r"(?i)\b(clos(?:e|es|ed)|fix(?:es|ed)?|resolve[sd]?|reopen(?:s|ed)?)(:?\s+)(?=(?:[\w.-]+/[\w.-]+)?[#!]\d|https?://\S+/issues/\d)"
OUR_MARK = "<!-- punchlist -->"
_CODE = r"^ {0,3}(`{3,}|~{3,})[^`\n]*\n.*?^ {0,3}\1|(`+)[^`\n]+\2"
_HIDDEN = r"<!--.*?(?:-->|\Z)|^ {0,3}\[[^\]\n]*\]: *(?:#|<>) +[^\n]*"


class PullRequest(NamedTuple):
    branch: str  # its head, on the remote
    source: str  # the landing branch
    base: str
    head: str  # the commit that we last pushed
    tasks: tuple[str, ...] = ()  # those that were asked for
    plan: str | None = None
    number: int | None = None  # None until the forge has answered
    url: str = ""
    state: Literal["open", "merged", "closed"] = "open"
    rounds: int = 0  # follow-up tasks so far
    follow_up: str | None = None  # the one whose work it does not have yet
    carries: tuple[str, ...] = ()  # the tasks whose work it has
    reasons: tuple[str, ...] = ()  # the identities of the feedback that its follow-up is for
    # For one of a stack, whose first task is its own:
    trunk: str | None = None  # the branch that the whole stack is meant for
    on: tuple[str, ...] = ()  # the tasks whose pull requests it is based on
    start: str = ""  # the commit of its base that it stands on
    earlier: tuple[str, str] = ("", "")  # its head and its start before the last push
    is_shared: bool = False  # someone else has pushed to it, so its history is never rewritten

    @property
    def is_partial(self) -> bool:
        return bool(self.tasks or self.plan)

    def to_json(self) -> dict[str, Any]:
        return {
            name: getattr(self, name)
            for name in ("number", "url", "state", "branch", "base", "head", "follow_up")
        }


class Issue(NamedTuple):
    """As it was last taken in. Only what changes from this is applied, so that edits made here stay."""

    repo: str
    number: int
    task: str
    title: str
    body: str
    labels: tuple[str, ...] = ()
    blockers: tuple[str, ...] = ()  # these and the parent are tasks' ids
    parent: str | None = None
    is_open: bool = True


def without_closing_words(text: str) -> str:
    """A forge closes an issue for "Fixes #5" in a commit or a pull request, and not for "Fixes issue #5"."""
    return re.sub(_CLOSES, r"\1\2issue ", text)


def as_shown(markdown: str | None) -> str:
    """Without what the forge hides from the person who vouches for the text."""
    text = (markdown or "").replace("\r\n", "\n")
    return re.sub(
        f"(?ms){_CODE}|{_HIDDEN}", lambda found: found[0] if found[1] or found[2] else "", text
    ).strip()


def with_tuples(record: dict[str, Any]) -> dict[str, Any]:
    """The fields of one of these records, from JSON."""
    return {name: tuple(value) if isinstance(value, list) else value for name, value in record.items()}
