"""Punchlist: a task engine for coding agents and the people who run them.

The names here are the whole public API.
"""

__version__ = "0.3.0"
__all__ = [
    "Added",
    "CheckFailed",
    "Comment",
    "Completed",
    "Event",
    "Fields",
    "Finding",
    "InvalidInput",
    "NotFound",
    "Plan",
    "Proof",
    "PunchlistError",
    "Refused",
    "Route",
    "Status",
    "StoreError",
    "Submission",
    "Task",
    "Tracker",
]

# The names load at first use, since every command imports this package and none needs them.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .api import Fields, Tracker
    from .landing.verification import Finding
    from .model.comment import Comment
    from .model.errors import CheckFailed, InvalidInput, NotFound, PunchlistError, Refused, StoreError
    from .model.event import Event
    from .model.plan import Plan
    from .model.proof import Proof
    from .model.routing import Route
    from .model.submission import Submission
    from .model.task import Task
    from .reports.status import Status
    from .tasks.actions import Completed
    from .tasks.adding import Added
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import api
        from .model import errors

        return getattr(errors, name, None) or getattr(api, name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
