"""An alert: trouble that a dispatcher met, and that is no one task's."""

from enum import StrEnum
from typing import NamedTuple


class AlertKind(StrEnum):
    RESTING = "resting"  # an agent waits for a limit or an outage to pass
    AGENT = "agent"  # an agent was stopped
    BASE = "base"  # a check is red or was stopped, or the machine fails


class Alert(NamedTuple):
    kind: AlertKind
    name: str  # of the agent, or like: check 'tests'
    text: str
    worker: str = ""  # the one that met it
    until: str | None = None  # when a rest ends
