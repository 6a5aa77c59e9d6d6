"""A submission: the work that a run offers for landing."""

from enum import StrEnum
from typing import Any, NamedTuple

DEFAULT_BRANCH = "punchlist/landed"
LISTS = ("files", "subjects", "flags", "reverts")
_SHOWN = (
    *("id", "state", "base", "head", "files", "flags", "agent", "run", "branch", "commit", "reason"),
    *("created_at", "ended_at", "output", "old_tests_output", "judge", "rejection"),
)


class SubmissionState(StrEnum):
    CHECKING = "checking"  # its check runs on it alone, and then the reviewer agent looks at it
    REVIEW = "review"  # it waits for a person
    QUEUED = "queued"
    LANDED = "landed"
    REVERTED = "reverted"
    REJECTED = "rejected"
    RETURNED = "returned"  # to its agent, for a conflict or a failed check
    WITHDRAWN = "withdrawn"  # its task was cancelled, blocked, deleted or taken


OPEN_STATES = (SubmissionState.CHECKING, SubmissionState.REVIEW, SubmissionState.QUEUED)


class Submission(NamedTuple):
    id: int  # counts from 1 in each space
    task: str
    run: int | None
    agent: str
    branch: str  # where it is to land
    base: str  # the commit that the work stands on
    head: str  # the work, as one commit on the base; the base itself if nothing was changed
    files: tuple[str, ...] = ()
    note: str = ""  # the agent's, for the commit and for the tasks that build on it
    subjects: tuple[str, ...] = ()  # of the agent's own commits
    flags: tuple[str, ...] = ()
    state: SubmissionState = SubmissionState.QUEUED
    created_at: str = ""
    ended_at: str | None = None
    reason: str | None = None  # why it did not land, or why the reviewer agent left it to a person
    commit: str | None = None  # on the branch, if it landed with a change
    intent: str | None = None  # names the queue's attempt to move the branch
    worker: str | None = None  # the one that checks it alone
    checked_at: str | None = None  # when that ended
    output: str = ""  # of its check, alone
    old_tests_output: str = ""  # of the check that failed with the old tests
    judge: str | None = None  # who last approved or rejected it
    judge_run: int | None = None  # that judge's run, if it is the reviewer agent
    rejection: str | None = None  # the judge's words, also for work that had landed
    reverts: tuple[int, ...] = ()  # the landed submissions that this one takes out
    clone: str | None = None  # tells apart the repositories of several hosts

    @property
    def is_open(self) -> bool:
        return self.ended_at is None

    @property
    def awaits_reviewer(self) -> bool:
        return self.state == SubmissionState.CHECKING and self.checked_at is not None

    @property
    def is_on_branch(self) -> bool:
        return self.state == SubmissionState.LANDED and self.commit is not None and not self.reverts

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _SHOWN}


def typed_submission(record: dict[str, Any]) -> Submission:
    """From the plain values of a row or an export."""
    found = Submission(**record)
    lists: dict[str, Any] = {name: tuple(getattr(found, name)) for name in LISTS}
    return found._replace(state=SubmissionState(found.state), **lists)


def intent_ref(intent: str) -> str:
    """The branch moves only in one step with deleting this ref, so whoever deletes it first stops the move."""
    return f"refs/punchlist/landing/{intent}"


def new_intent(tip: str, entropy: bytes) -> str:
    """Work that is stacked again can give the same tip. Having stopped one attempt says nothing of the next."""
    return f"{tip}-{entropy.hex()}"


def tip_of(intent: str) -> str:
    return intent.partition("-")[0]
