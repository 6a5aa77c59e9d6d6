"""When the person was last here. It is kept in the project, so it holds for every port and every browser."""

import contextlib
import json
import threading
from datetime import UTC, datetime

from ...config.git_layout import text_of
from ...model import times
from ...system.files import write_atomically
from ...tasks.context import Context

_AWAY = 600  # seconds without a page in view, after which the person counts as having left
_NOTED_EVERY = 20  # seconds
_writing = threading.Lock()


def note(context: Context) -> str | None:
    """The person is here. Gives the moment at which they last left, if they have."""
    path, now = context.project.in_folder(f"{context.space}.visit"), times.moment(datetime.now(UTC))
    kept: list[str | None] = json.loads(text_of(path) or "[null, null]")
    seen, left = kept
    if seen and now < times.later(seen, _NOTED_EVERY):
        return left
    left = seen if seen and now > times.later(seen, _AWAY) else left
    with _writing, contextlib.suppress(OSError):  # there is no store yet, or it is only ours to read
        write_atomically(path, [json.dumps([now, left]).encode()])
    return left
