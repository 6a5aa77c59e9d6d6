"""The `[queue]` table of the settings."""

from typing import NamedTuple

from ..config import settings as settings_file
from ..config.settings import Settings


class QueueSettings(NamedTuple):
    lanes: int = 1  # checks that run at once
    batch: int = 16  # the most tasks in one run of a shared check
    reruns: int = 1  # times that a failed check is run again before a task is blamed


def queue_settings(settings: Settings) -> QueueSettings:
    found = QueueSettings(**settings_file.checked(settings.queue, QueueSettings._field_defaults, "queue."))
    for name, least in (("lanes", 1), ("batch", 1), ("reruns", 0)):
        if (value := getattr(found, name)) < least or value != int(value):
            raise settings_file.error(f"queue.{name} must be a whole number from {least} up.")
    return QueueSettings._make(map(int, found))
