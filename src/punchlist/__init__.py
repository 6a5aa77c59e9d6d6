"""Punchlist: a task engine for coding agents and the people who run them.

The names here are the whole public API.
"""

from .api import Fields, Tracker
from .model.errors import CheckFailed, InvalidInput, NotFound, PunchlistError, Refused, StoreError
from .model.records import Event, Plan
from .model.routing import Route
from .model.task import Proof, Task
from .tracker.actions import Added, Completed
from .tracker.verifying import Finding

__version__ = "0.1.0"
__all__ = [
    "Added",
    "CheckFailed",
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
    "StoreError",
    "Task",
    "Tracker",
]
