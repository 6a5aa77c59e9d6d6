"""What goes into a run of an agent, and what comes out."""

import threading
from queue import SimpleQueue
from threading import Event
from typing import NamedTuple

from ..config.schema import Agent
from ..model.run import Blame, Outcome, Progress, Run
from ..model.submission import Submission
from ..model.task import Task
from ..tasks.checks import Site
from ..tasks.context import Context
from .scheduling import Candidate


class RunControl:
    """A run has a turn for each time that its agent is started: the first, and one after each interruption."""

    def __init__(self) -> None:
        self.cancel = (
            threading.Event()
        )  # set when the dispatcher stops, or the run is stopped or loses its claim
        self.messages: SimpleQueue[str] = SimpleQueue()  # for an agent that takes comments at its next step
        self.progress = Progress()
        self._lock = threading.Lock()
        self._turn = threading.Event()
        self._prompted = 0

    def end(self) -> None:
        with self._lock:
            self.cancel.set()
            self._turn.set()

    def interrupt(self, comment_id: int) -> None:
        """End the present turn, unless its prompt had that comment."""
        with self._lock:
            if comment_id > self._prompted:
                self._turn.set()

    def begin_turn(self, last_comment: int) -> threading.Event:
        """Gives the event that ends it."""
        with self._lock:
            self._turn, self._prompted = threading.Event(), last_comment
            if self.cancel.is_set():
                self._turn.set()
            return self._turn


class RunContext(NamedTuple):
    context: Context  # acts as the run, under its claim
    candidate: Candidate
    task: Task  # as it is once claimed
    run: Run
    agent: Agent
    token: str  # by which the agent's own calls act as this run
    control: RunControl
    stop: Event  # set when the dispatcher stops
    site: Site
    about_folder: str = ""  # what the prompt says of it

    @property
    def folder(self) -> str:
        """The project's, on the host, in the copy where it works."""
        return self.site.clone or self.context.project.worktree


class RunResult(NamedTuple):
    """What came of a run."""

    outcome: Outcome
    reason: str = ""
    blame: Blame | None = None
    submission: Submission | None = None  # the work that it offers
    check: str | None = None  # the one that decided it
