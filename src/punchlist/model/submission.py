"""A submission: the work that a run offers for landing, what the gates found in it, and the states it goes through."""

from collections.abc import Collection, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from .criteria import Criterion
from .evidence import Evidence, Level, typed_evidence

DEFAULT_BRANCH = "punchlist/landed"
LISTS = ("files", "subjects", "reverts", "ignored", "conflicts", "conflicts_with", "lost_tests")
_SHOWN = (
    *("id", "state", "base", "head", "files", "flags", "agent", "run", "branch", "commit", "reason"),
    *("created_at", "ended_at", "output", "old_tests_output", "judge", "rejection"),
)


class Flag(StrEnum):
    """What a gate has found. docs/review.md says what each means."""

    UNTESTED = "untested"
    UNMET = "unmet"
    ACCEPTANCE_FAILS = "acceptance_fails"
    OLD_TESTS_FAIL = "old_tests_fail"
    TESTS_REMOVED = "tests_removed"
    NO_CHANGE = "no_change"
    OUTSIDE_PATHS = "outside_paths"
    SENSITIVE = "sensitive"
    REWORK = "rework"
    UNDOES_LANDED = "undoes_landed"
    SECRET = "secret"
    BULK = "bulk"
    LINK = "link"
    IGNORED_SOURCE = "ignored_source"
    COMMIT_HOOK = "commit_hook"


class Effect(StrEnum):
    """What follows from a finding."""

    NOTE = "note"  # it is only shown
    REVIEW = "review"  # the work waits for a person, unless `[review] when` is never
    HOLD = "hold"  # the work waits for a person, whatever `when` says
    RETURN = "return"  # the work goes back to its agent, at no cost of a retry
    FAIL = "fail"  # the work goes back to its agent, as it does for a failed check


class Finding(NamedTuple):
    flag: Flag
    text: str  # whole sentences that name the files or tests
    effect: Effect = Effect.REVIEW
    output: str = ""  # of the program that showed it

    @property
    def summary(self) -> str:
        return f"{self.flag}: {self.text}"

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


class SubmissionState(StrEnum):
    CHECKING = "checking"  # the gates and its check run on it alone, and then the reviewer agent looks at it
    REVIEW = "review"  # it waits for a person
    QUEUED = "queued"
    LANDED = "landed"
    REVERTED = "reverted"
    SET_ASIDE = "set_aside"  # it had landed, and no longer applies to the person's commits
    REJECTED = "rejected"
    RETURNED = "returned"  # to its agent, for a conflict, a finding or a failed check
    WITHDRAWN = "withdrawn"  # its task was cancelled, blocked, deleted or taken


_State = SubmissionState
OPEN_STATES = (_State.CHECKING, _State.REVIEW, _State.QUEUED)
TRANSITIONS: dict[SubmissionState, tuple[SubmissionState, ...]] = {
    _State.CHECKING: (_State.REVIEW, _State.QUEUED, _State.RETURNED, _State.REJECTED, _State.WITHDRAWN),
    _State.REVIEW: (_State.QUEUED, _State.REJECTED, _State.WITHDRAWN),
    _State.QUEUED: (_State.CHECKING, _State.LANDED, _State.RETURNED, _State.REJECTED, _State.WITHDRAWN),
    _State.LANDED: (_State.REVERTED, _State.SET_ASIDE),
    _State.SET_ASIDE: (_State.LANDED,),
}


class Submission(NamedTuple):
    id: int  # counts from 1 in each space
    task: str
    run: int | None
    agent: str
    branch: str  # where it is to land
    base: str  # the commit that the work stands on
    head: str  # the work, as one commit on the base; the base itself if nothing was changed
    files: tuple[str, ...] = ()
    note: str = ""  # the agent's, for the tasks that build on it
    subjects: tuple[str, ...] = ()  # of the agent's own commits
    state: SubmissionState = SubmissionState.QUEUED
    created_at: str = ""
    ended_at: str | None = None
    reason: str | None = None  # why it did not land, or why the reviewer agent left it to a person
    commit: str | None = None  # on the branch, if it landed with a change
    intent: str | None = None  # names the queue's attempt to move the branch
    worker: str | None = None  # the one that runs its gates, and reports what becomes of it
    checked_at: str | None = None  # when its gates ended
    output: str = ""  # of its check, alone
    judge: str | None = None  # who last approved or rejected it
    judge_run: int | None = None  # that judge's run, if it is the reviewer agent
    rejection: str | None = None  # the judge's words, also for work that had landed
    follow_up: str | None = (
        None  # the task that is to mend it, if it was rejected after others had built on it
    )
    reverts: tuple[int, ...] = ()  # the landed submissions that this one takes out
    clone: str | None = None  # tells apart the repositories of several hosts
    source: str | None = None  # the person's branch from which it was dispatched, as a ref
    message: str = ""  # for its commit, less our trailers
    has_own_message: bool = False  # whether that is the message of a commit of the agent's
    ignored: tuple[str, ...] = ()  # new source files that an ignore rule has kept out of it
    conflicts: tuple[str, ...] = ()  # the files for which it went back
    conflicts_with: tuple[str, ...] = ()  # and the landed commits that had changed those
    is_taken_out: bool = False  # a commit of the person's has reverted it
    revision: int = 0  # at which it landed
    no_test: str = ""  # the agent's reason why no test can show it
    has_heard: bool = False  # that it is untested, within the run that made it
    evidence: Evidence | None = None  # None until a check that gives outcomes has been tried on its source
    has_outcomes: bool = False  # a run of its check on it has given them
    is_suspect: bool = False  # the queue has sent it back to the gates for a whole run
    criteria: tuple[Criterion, ...] = ()
    dispute: str = ""  # the agent's words against the tester's tests
    has_acceptance_tests: bool = False  # it has passed them, so they land with it
    lost_tests: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    @property
    def shown_evidence(self) -> Evidence:
        return self.evidence or Evidence(reason=self.no_test)

    @property
    def evidence_lines(self) -> list[str]:
        return [self.shown_evidence.sentence, *(each.summary for each in self.criteria)]

    @property
    def level(self) -> Level:
        return self.shown_evidence.level

    @property
    def flags(self) -> tuple[Flag, ...]:
        return tuple(dict.fromkeys(finding.flag for finding in self.findings))

    @property
    def old_tests_output(self) -> str:
        return next((each.output for each in self.findings if each.flag == Flag.OLD_TESTS_FAIL), "")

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
        shown = {name: getattr(self, name) for name in _SHOWN}
        return shown | {
            "evidence": self.shown_evidence.to_json()
            | {"criteria": [each.to_json() for each in self.criteria]},
            "findings": [finding.to_json() for finding in self.findings],
        }


class Reservation(NamedTuple):
    """The files that a task has to itself after a conflict, so that its rework is not raced again."""

    paths: set[str]
    is_running: bool
    is_queued: bool


def must_wait(task_id: str, paths: Collection[str], reservations: Mapping[str, Reservation]) -> bool:
    """Whether work on these files must wait for another task's rework. Two that are both queued wait for neither."""
    is_queued = task_id in reservations and reservations[task_id].is_queued
    return any(
        other != task_id
        and (each.is_running or (each.is_queued and not is_queued))
        and not each.paths.isdisjoint(paths)
        for other, each in reservations.items()
    )


def moved(submission: Submission, state: SubmissionState, now: str) -> Submission:
    """The submission in its next state. Only a fault of ours can ask for a move that the table lacks."""
    if state not in TRANSITIONS.get(submission.state, ()):
        raise ValueError(f"a submission cannot go from {submission.state} to {state}")
    ended_at = submission.ended_at or (None if state in OPEN_STATES else now)
    return submission._replace(state=state, ended_at=ended_at, intent=None)


def needs_a_person(submission: Submission, when: str) -> bool:
    if when == "unproven" and submission.level in (Level.UNPROVEN, Level.UNKNOWN):
        return True
    effects = {finding.effect for finding in submission.findings}
    return when == "always" or Effect.HOLD in effects or (when != "never" and Effect.REVIEW in effects)


def sending_back(findings: Collection[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.effect in (Effect.RETURN, Effect.FAIL)]


def typed_submission(record: dict[str, Any]) -> Submission:
    """From the plain values of a row or an export."""
    found = Submission(**record)
    lists: dict[str, Any] = {name: tuple(getattr(found, name)) for name in LISTS}
    findings = tuple(
        Finding(Flag(flag), text, Effect(effect), output) for flag, text, effect, output in found.findings
    )
    evidence = typed_evidence(list(found.evidence)) if found.evidence else None
    return found._replace(
        state=SubmissionState(found.state),
        findings=findings,
        evidence=evidence,
        criteria=tuple(map(Criterion._make, found.criteria)),
        **lists,
    )


def new_intent(tip: str, entropy: bytes) -> str:
    """Names one attempt to move the branch. Two attempts can have the same tip, and stopping one must not stop both."""
    return f"{tip}-{entropy.hex()}"


def tip_of(intent: str) -> str:
    return intent.partition("-")[0]


def intent_ref(intent: str) -> str:
    """The branch moves only in one step with deleting this ref, so whoever deletes it first stops the move."""
    return f"refs/punchlist/landing/{intent}"
