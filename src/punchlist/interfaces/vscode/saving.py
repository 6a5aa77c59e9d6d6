"""Letting the editor save a board that Punchlist has written since the editor read it.

The editor refuses to save over a newer file. On a board that is safe, since only the cells that were changed count.
"""

import contextlib
import os
from concurrent.futures import FIRST_COMPLETED, Future, wait
from threading import Event

from ...board.sync.board_sync import BoardSync
from ...system import threads
from ...tasks import queries
from ...tasks.context import Context

_LONGEST_SAVE = 3.0  # seconds for which writers wait


class Saves:
    def __init__(self) -> None:
        self._ended: dict[str, Event] = {}  # by board

    def begin(self, context: Context) -> None:
        """Take in what the file has, make it look old, and let nobody write it until `end`."""
        self.end(context.space)
        ended, ready = self._ended.setdefault(context.space, Event()), Future[None]()

        def hold() -> None:
            with contextlib.closing(context), context.engine.lock:
                queries.revision(context)
                if isinstance(board := context.board, BoardSync) and os.path.exists(board.path):
                    os.utime(board.path, (1, 1))
                ready.set_result(None)
                ended.wait(_LONGEST_SAVE)

        wait([ready, held := threads.start(hold)], return_when=FIRST_COMPLETED)
        if held.done():
            held.result()

    def end(self, board: str) -> None:
        if ended := self._ended.pop(board, None):
            ended.set()
