"""Lines of JSON on stdin and stdout. A call is `{id, method, params}`; news, which has no id, goes either way."""

import contextlib
import json
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from typing import Any

from ...dispatch.run_socket import Answer
from ...language_model import request
from ...model.errors import PunchlistError
from ...system import log, threads
from ...system.locks import file_error
from ...tasks.context import Context
from ...tasks.feed import ChangeFeed
from ..tools import catalog
from ..tools.service import Service
from . import overview, side_bar, wording
from .chat import Chats
from .folder import Folder
from .saving import Saves

PROTOCOL = 1  # it changes only when an older extension can no longer use this engine
FEATURES = 3  # it grows with each addition that an extension may need
_CLOCK = 4.0  # seconds between looks for new boards, and for what time alone changes
_WIND_DOWN = 10  # seconds that stopped calls get after a crash


def _message(error: Exception) -> str:
    if isinstance(error, OSError):
        error = file_error(error, error.filename or "A file")
    return wording.message(error.message) if isinstance(error, PunchlistError) else log.crash(error)


class Bridge:
    def __init__(self, context: Context, answer: Answer) -> None:
        self._folder = Folder(context, lambda text: self.send("warning", text=wording.message(text)))
        self._person = context.actor
        self._chats = Chats(self.send, answer)
        self._saves = Saves()
        self._writing = threading.Lock()
        self._closed = threading.Event()
        self._methods: dict[str, Callable[..., object]] = {
            "hello": self._hello,
            "storage": self._folder.set_storage,
            "tool": self._tool,
            "prompt": self._prompt,
            "dispatch": lambda **params: self._chats.dispatch(
                self._folder.context(writes=True, own=True), **params
            ),
            "act": partial(self._on_board, side_bar.act),
            "diff": partial(self._on_board, side_bar.diff),
            "log": partial(self._on_board, side_bar.log),
            "row": partial(self._on_board, side_bar.row),
            "pause": partial(self._on_board, side_bar.pause),
            "makeBoard": self._make_board,
            "saving": lambda board: self._saves.begin(
                self._folder.context(writes=False, own=True).in_space(board)
            ),
            "saved": self._saves.end,
            "stop": self._chats.stop,
            "agentEnded": self._chats.agent_ended,
        }

    def serve(self) -> None:
        """Until stdin closes. Runs are then stopped, and the process lasts until their claims are released."""
        calls: list[Future[None]] = []
        timeout: float | None = _WIND_DOWN
        try:
            for line in sys.stdin.buffer:
                calls = [call for call in calls if not call.done()]
                calls.append(threads.start(partial(self._answer, json.loads(line))))
            timeout = None
        finally:
            self._closed.set()
            self._chats.stop_all()
            wait(calls, timeout)

    def send(self, method: str, **params: object) -> None:
        self._write({"method": method, "params": params})

    def _write(self, message: object) -> None:
        with self._writing:
            if not self._closed.is_set():
                print(json.dumps(message), flush=True)

    def _answer(self, call: dict[str, Any]) -> None:
        try:
            reply = {"result": self._methods[call["method"]](**call["params"])}
        except Exception as error:  # the editor waits for an answer, whatever went wrong
            reply = {"error": _message(error)}
        if "id" in call:
            self._write({"id": call["id"], **reply})

    def _hello(self, storage: str | None) -> dict[str, Any]:
        self._folder.storage = storage
        threads.start(self._watch)
        return {"protocol": PROTOCOL, "features": FEATURES, "root": self._folder.root}

    def _on_board(self, use_case: Callable[..., object], board: str, **params: object) -> object:
        """As the person, and on a connection of its own, since an approval lasts as long as its check."""
        with contextlib.closing(self._folder.context(writes=False, own=True)) as context:
            return use_case(
                context.in_space(board).as_actor(self._person).with_cancel(self._closed), **params
            )

    def _make_board(self, board: str) -> str | None:
        """Gives its path, unless the settings turn boards off."""
        if not (sync := self._folder.context(writes=True).in_space(board).board):
            return None
        sync.write()
        return sync.path

    def _tool(self, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        context = self._folder.context(writes=True)
        # A sub-agent cannot carry a token, so every call acts under the claims of the runs that we host.
        for token in self._chats.tokens():
            context = context.with_claim(token)
        text, refused = Service(context.with_cancel(self._closed), catalog.named("table")).call(
            name, arguments
        )
        self._folder.forget_boards()
        return {"text": text, "refused": refused}

    def _prompt(self, words: str) -> str:
        context = self._folder.context(writes=False)
        return request.prompt(context, words, Chats.agent_names(context))

    def _watch(self) -> None:
        feed, sent = ChangeFeed(self._folder.boards), None
        while not self._closed.is_set():
            self._folder.forget_boards()
            news: dict[str, object]
            try:
                news = {"boards": list(map(overview.of, self._folder.boards())), "trouble": None}
            except Exception as error:  # or the side bar would go on showing what is no longer so
                news = {"boards": [], "trouble": _message(error)}
            if news != sent:
                sent = news
                self.send("overview", **news)
            feed.wait(_CLOCK)
