"""One thing that needs a person. Every interface shows the same list of these."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from .task import as_id

Kind = Literal[
    "review",
    "question",
    "stopped",
    "reverted",
    "held",
    "failed",
    "new_task",
    "stuck",
    "stale",
    "decayed",
    "notice",
    "agent",
    "base",
    "branch",
    "queue",
]


class Need(NamedTuple):
    """Something that waits for a person."""

    kind: Kind
    key: str  # the task's id, the notice's number, the alert's name, or the command that runs the queue
    title: str
    text: str
    blockers: tuple[str, ...] = ()  # the ids of the cancelled tasks that a stuck one waits for
    flags: tuple[str, ...] = ()  # of the submission that is to be reviewed
    holds_up: int = 0  # the unfinished tasks that wait for it
    program: str = "punchlist"  # with the options that lead to its workspace
    applies: bool = False  # whether it is a notice that holds a change back

    @property
    def task(self) -> str | None:
        return as_id(self.key) if self.kind not in ("notice", "agent", "base", "queue") else None

    @property
    def command(self) -> str | None:
        """What answers it. Most notices are answered on the board."""
        match self.kind:
            case "review" | "new_task":
                return f"{self.program} approve {self.key}"
            case "question":
                return f'{self.program} reopen {self.key} "your answer"'
            case "branch" if not self.task:
                return f"{self.program} dispatch"
            case "failed" | "stopped" | "reverted" | "held" | "decayed" | "branch":
                return f"{self.program} reopen {self.key}"
            case "stuck":
                return f"{self.program} edit {self.key} " + " ".join(
                    f"--not-after {b}" for b in self.blockers
                )
            case "stale":
                return f"{self.program} release {self.key}"
            case "agent" | "base":
                return f"{self.program} dispatch"
            case "queue":
                return f"{self.program} {self.key}"
            case "notice":
                return f"{self.program} apply {self.key}" if self.applies else None

    def to_json(self) -> dict[str, Any]:
        shown = {
            name: getattr(self, name) for name in ("kind", "task", "title", "text", "command", "holds_up")
        }
        return shown | ({"flags": list(self.flags)} if self.kind == "review" else {})


def first_of_each_kind(needs: Sequence[Need], most: int) -> list[Need]:
    """At most so many needs, in their order, picked so that many of one kind do not hide another."""
    seen: dict[str, int] = {}
    turns = []
    for index, need in enumerate(needs):
        seen[need.kind] = seen.get(need.kind, 0) + 1
        turns.append((seen[need.kind], index))
    return [needs[index] for index in sorted(index for _, index in sorted(turns)[:most])]
