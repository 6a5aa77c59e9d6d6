"""What the store keeps beside tasks."""

from typing import Any, Literal, NamedTuple

PlanStatus = Literal["open", "closed", "archived"]

# The subjects of events that are not about a task.
ROUTES = "routes"
NOTICES = "notices"
IMPORTS = "imports"
PLAN = "plan:"


class Event(NamedTuple):
    """One entry of the history. Revisions count from 1, without gaps, in commit order."""

    revision: int
    at: str
    actor: str
    action: str
    subject: str  # a task's id, "plan:NAME", "routes", "notices" or "imports"
    before: dict[str, Any]
    after: dict[str, Any]
    detail: dict[str, Any]  # what else there is to say, such as that force was used

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


class Plan(NamedTuple):
    """A named group of tasks that each need a proof."""

    name: str
    title: str = ""
    status: PlanStatus = "open"
    created_at: str = ""

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


class Notice(NamedTuple):
    """Something typed on the board that was not taken, with the text and the reason."""

    id: int  # the revision that raised it
    key: str  # equal for equal causes, so that one is raised once
    line: int | None
    text: str
