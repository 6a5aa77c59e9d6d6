"""A task, the declarations of its fields, and its id."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

from .errors import quote
from .policy import ClaimMode
from .proof import Proof
from .status import PENDING, State, state_of

Availability = Literal["ready", "waiting", "deferred", "active", "blocked", "done", "cancelled"]

# Seconds after a save for which a row of the board counts as still being typed.
TYPING = 5.0
NO_CHECK = "none"


Kind = Literal[
    "text", "name", "required", "priority", "tags", "paths", "references", "moment", "interval", "proof"
]


class Field(NamedTuple):
    """Declares a field of `Task` that can be set.

    Cleaning, storage, history, JSON, import, export, `show` and the board follow from the declaration. A new
    field also needs a column in a migration, and its type in `Fields` below.
    """

    kind: Kind  # a `name` is short text, and None when it is empty
    option: str = ""  # of `add` and `edit`, as their help shows it
    help: str = ""  # for that option
    form: str | None = None  # its placeholder in forms; None leaves it out of them
    tool: str | None = None  # its description in `add_tasks` and `update_task`; None leaves it out of them
    searched: bool = False


class Task(NamedTuple):
    """A task as it stood when it was read. Use fields by name: their order is not a promise."""

    id: str
    title: Annotated[str, Field("required", form="", searched=True)]
    status: Annotated[
        str, Field("required", "--status S", "any word, such as pending, or a stage like coding", form="")
    ] = PENDING
    priority: Annotated[
        float | None,
        Field(
            "priority",
            "-p --priority N",
            "a number (lower goes first), critical, high, medium, low or none",
            form="Lower goes first",
            tool="Lower first: high is 1, default 2",
        ),
    ] = None
    tags: Annotated[
        tuple[str, ...],
        Field(
            "tags",
            "-t --tag TAG",
            "a tag; repeat it, or use commas",
            form="With commas",
            tool="",
            searched=True,
        ),
    ] = ()
    message: Annotated[
        str, Field("text", "-m --message TEXT", "your own note, shown on the board", form="", searched=True)
    ] = ""
    description: Annotated[
        str, Field("text", "-d --description TEXT", "what is to be done", form="", tool="", searched=True)
    ] = ""
    acceptance: Annotated[
        str,
        Field(
            "text",
            "--acceptance TEXT",
            "how to tell that it is done",
            form="",
            tool="How to tell that it is done",
            searched=True,
        ),
    ] = ""
    no_test: Annotated[
        str, Field("text", "--no-test WHY", "why no test can show it, so that it lands without one", form="")
    ] = ""
    notes: Annotated[str, Field("text", form="", searched=True)] = ""
    blocked_reason: Annotated[str, Field("text", searched=True)] = ""
    blocked_by: Annotated[
        tuple[str, ...],
        Field("references", "--after REF", "a task that must be done first", form="Ids or titles"),
    ] = ()
    plan: Annotated[
        str | None, Field("name", "--plan P", "the plan that it belongs to; a new name starts one", form="")
    ] = None
    number: int | None = None  # within its plan
    assignee: Annotated[
        str | None,
        Field("name", "--assignee NAME", "the agent or person that it is meant for", form="", tool=""),
    ] = None
    check: Annotated[
        str | None,
        Field(
            "name",
            "--check NAME",
            "a check from punchlist.toml, or none",
            form="The project's",
            tool="Name of a check in punchlist.toml",
        ),
    ] = None
    paths: Annotated[
        tuple[str, ...],
        Field(
            "paths",
            "--path PATH",
            "a file, folder or glob that it changes; repeat it for more",
            form="Like src/**, docs/",
            tool="Files or folders that it changes",
        ),
    ] = ()
    not_before: Annotated[
        str | None,
        Field(
            "moment",
            "--defer WHEN",
            "not ready before a date, or for a time like 2h",
            form="A date, or like 2h",
        ),
    ] = None
    every: Annotated[
        str | None,
        Field(
            "interval",
            "--every TIME",
            "come due again this long after each completion, like 1d",
            form="Like 1d",
        ),
    ] = None
    proof: Annotated[Proof | None, Field("proof")] = None
    owner: Annotated[str | None, Field("name")] = None
    stage: str | None = None  # the status that the claim was taken from
    claimed_at: str | None = None
    completed_at: str | None = None
    created_at: str = ""
    position: int = 0  # order of creation
    updated_at: str = ""
    hold: ClaimMode | None = None
    token: str | None = None
    lease: float | None = None
    lease_until: str | None = None
    waiting: int = 0  # blockers that are not done, unfinished subtasks, and 1 if its parent holds it back
    created_by: str | None = None
    found_in: str | None = None  # the task whose run added this one
    last_stage: str | None = None  # the open status that it last left, to which `reopen` returns it
    typed_at: str | None = None  # when its row on the board was last saved with a change
    work: str | None = None  # the commit that has what its runs did and has not landed
    parent: Annotated[
        str | None,
        Field(
            "name",
            "--parent REF",
            "the task that it is a subtask of",
            form="An id or a title",
            tool="Id or title, for a subtask",
        ),
    ] = None
    source_id: Annotated[str | None, Field("name", searched=True)] = None  # its id where it was imported from
    source_file: str | None = None  # the checklist that it came from, from the project's root
    source_boxes: str | None = None  # the keys of its boxes there, with spaces between them
    paths_guessed: int = 0  # 1 while its paths are those that import took from its words
    # These follow from its subtasks and its ancestors.
    subtasks: int = 0
    subtasks_done: int = 0
    subtasks_left: int = 0  # neither done nor cancelled
    parent_holds: int = 0  # 1 if an ancestor is blocked or cancelled, or has an unfinished blocker
    parent_not_before: str | None = None  # the latest time until which an ancestor is deferred
    read_at: str = ""

    @property
    def state(self) -> State:
        return state_of(self.status)

    @property
    def finished(self) -> bool:
        return self.state in ("done", "cancelled")

    @property
    def stale(self) -> bool:
        return self.lease_until is not None and self.lease_until <= self.read_at

    @property
    def availability(self) -> Availability:
        state = self.state
        if state != "open":
            return state
        if self.waiting:
            return "waiting"
        return "deferred" if self.due_at > self.read_at else "ready"

    @property
    def due_at(self) -> str:
        """Until when it or an ancestor is deferred, or nothing."""
        return max(self.not_before or "", self.parent_not_before or "")

    @property
    def holds_subtasks(self) -> bool:
        """Whether its subtasks must wait, for anything but time."""
        return self.state in ("blocked", "cancelled") or self.waiting > self.subtasks_left

    @property
    def stated_paths(self) -> tuple[str, ...]:
        """The paths that its work must keep to. Guessed ones only order the work."""
        return () if self.paths_guessed else self.paths

    @property
    def has_links(self) -> bool:
        """Whether it may have waited for any other task."""
        return bool(self.blocked_by or self.parent or self.subtasks)

    @property
    def progress(self) -> str:
        """Like "3 of 5", for a parent. Cancelled subtasks do not count."""
        return (
            f"{self.subtasks_done:,} of {self.subtasks_done + self.subtasks_left:,}" if self.subtasks else ""
        )

    @property
    def ready(self) -> bool:
        return self.availability == "ready"

    def to_json(self) -> dict[str, Any]:
        """The task as every interface shows it. The claim's token is left out."""
        shown = {name: plain(getattr(self, name)) for name in RECORDED if name != "position"}
        return shown | {
            "updated_at": self.updated_at,
            "lease_until": self.lease_until,
            "state": self.state,
            "availability": self.availability,
            "ready": self.ready,
            "stale": self.stale,
            "subtasks_done": self.subtasks_done,
            "subtasks_left": self.subtasks_left,
        }


class Fields(TypedDict, total=False):
    """What `add` and `edit` can set. None or "" clears a field."""

    status: str
    priority: float | str | None
    tags: str | Sequence[str]
    message: str
    description: str
    acceptance: str
    no_test: str
    notes: str
    blocked_reason: str
    blocked_by: str | Sequence[str]
    plan: str | None
    assignee: str | None
    check: str | None
    paths: str | Sequence[str]
    not_before: str | datetime | None
    every: str | None
    parent: str | None
    source_id: str | None


FIELDS: dict[str, Field] = {
    name: hint.__metadata__[0] for name, hint in Task.__annotations__.items() if hasattr(hint, "__metadata__")
}
SEARCHED = ("id", *(name for name, field in FIELDS.items() if field.searched))
_NOT_IN_HISTORY = (
    "updated_at",
    "hold",
    "token",
    "lease",
    "lease_until",
    "waiting",
    "last_stage",
    "typed_at",
    "work",
    "subtasks",
    "subtasks_done",
    "subtasks_left",
    "parent_holds",
    "parent_not_before",
    "read_at",
)
RECORDED = tuple(name for name in Task._fields if name not in _NOT_IN_HISTORY)
BLANK = Task("", "", status="")


def stage_of(task: Task) -> str:
    """The status that routing goes by: for a claimed task, the one that it was taken from."""
    return task.stage or task.status


def label(task: Task) -> str:
    """How a message names the task."""
    return f"{task.id} {quote(task.title)}"


def plain(value: object) -> Any:
    """A field's value in the types that JSON has."""
    if isinstance(value, Proof):
        return value.to_json()
    return list(value) if isinstance(value, tuple) else value


def difference(before: Task, after: Task) -> tuple[dict[str, Any], dict[str, Any]]:
    """The recorded fields that differ, as they were and as they are."""
    changed = [
        (n, a, b)
        for n, a, b in zip(Task._fields, before, after, strict=True)
        if a != b and n not in _NOT_IN_HISTORY
    ]
    return {n: plain(a) for n, a, _ in changed}, {n: plain(b) for n, _, b in changed}


def patched(task: Task, recorded: Mapping[str, Any]) -> Task:
    """The task with one side of a `difference` applied."""
    values: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in recorded.items()
    }
    if values.get("proof"):
        values["proof"] = Proof(**values["proof"])
    if values.get("hold"):
        values["hold"] = ClaimMode(values["hold"])
    return task._replace(**values)


def title_key(title: str) -> str:
    """What two titles share when they differ only in Unicode form."""
    return unicodedata.normalize("NFC", title)


def as_id(reference: str) -> str | None:
    """The reference as an id, if it has the form of one."""
    return reference.upper() if re.fullmatch(r"[Tt]-[A-Za-z0-9]{6}", reference) else None


def derive_id(title: str, salt: int = 0) -> str:
    """The id that a title gives in every clone. `salt` counts the clashes so far."""
    from hashlib import blake2b  # loading it takes 3 ms, and most commands derive no id

    digest = blake2b(f"{salt}:{title_key(title)}".encode(), digest_size=8).digest()
    number = int.from_bytes(digest)
    return "T-" + "".join("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[number // 36**i % 36] for i in range(6))


class LinkKind(StrEnum):
    BLOCKS = "blocks"  # the target waits for the source
    PARENT = "parent"  # the source is the target's parent
    SUBTASK = "subtask"  # the same link the other way round, so that one walk can follow both
    FOUND_IN = "found_in"  # a run on the source added the target
