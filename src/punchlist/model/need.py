"""One thing that needs a person. Every interface shows the same list of these."""

from typing import Literal, NamedTuple

Kind = Literal["question", "failed", "stuck", "stale", "decayed", "notice", "agent", "base"]


class Need(NamedTuple):
    kind: Kind
    key: str  # the task's id, the notice's number, or the alert's name
    title: str
    text: str

    @property
    def task(self) -> str | None:
        return None if self.kind in ("notice", "agent", "base") else self.key

    def to_json(self) -> dict[str, str | None]:
        return {"kind": self.kind, "task": self.task, "title": self.title, "text": self.text}
