"""A worker: one process that dispatches tasks."""

from typing import NamedTuple


class Worker(NamedTuple):
    id: str
    host: str
    pid: int
    heartbeat_at: str = ""
    expires_at: str = ""  # without another heartbeat, it counts as dead from then on
