"""A remark on a task."""

from typing import Any, NamedTuple


class Comment(NamedTuple):
    id: int  # counts from 1 in each space
    task: str
    author: str
    at: str
    text: str
    path: str | None = None  # with `line`, for a remark on the task's work
    line: int | None = None
    own: int = 0  # 1 if a run on the task made it, so that it is no news to that run
    deleted: str | None = None  # the line's text, if the work deletes it. `line` then counts in the old file

    @property
    def summary(self) -> str:
        return f"{self.author}{f' on {self.place}' if self.path else ''}: {self.text}"

    @property
    def place(self) -> str:
        if self.deleted is None:
            return f"{self.path}:{self.line}"
        return f"the deleted line {self.line} of {self.path}, `{self.deleted.strip()}`"

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name not in ("task", "own")}
