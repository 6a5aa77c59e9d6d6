"""A dispatch: choose whether its runs work in clones or in the checkout, and run a loop there."""

import contextlib
import threading
import time
from collections.abc import Iterator

from .. import git
from ..execution.sandbox import support
from ..model.dispatch import DispatchEvent, Preview, Summary
from ..model.errors import Code, Refused
from ..model.policy import DISPATCHER, ClaimMode
from ..model.run import Progress
from ..tasks import queries
from ..tasks.context import Context
from ..tasks.routes import DispatchRequest
from .agent_pool import AgentPool
from .clones import Clones
from .loop import DispatchLoop, Options
from .run_socket import Answer
from .scheduling import Scheduler
from .workdir import SharedCheckout
from .worker import Listener, Worker


class Dispatcher:
    def __init__(self, context: Context, request: DispatchRequest, options: Options, answer: Answer) -> None:
        """It stops once the context's `cancel` is set. `answer` runs the commands that its agents give."""
        self.stop = context.cancel or threading.Event()
        self.summary = Summary()
        self._person = context.with_cancel(self.stop)
        self._request, self._options, self._answer = request, options, answer
        self._listener: Listener = lambda _: None
        self._is_externals_turn = bool(options.external and self._is_external(request.agent or ""))
        self._loop = self._new_loop()

    def preview(self) -> Preview:
        return self._loop.preview()

    def progress(self) -> tuple[int, int]:
        return self._loop.progress()

    def steps(self) -> dict[str, Progress]:
        """How far each running task has got, by its id. Any thread may ask."""
        return {task_id: job.control.progress for task_id, job in list(self._loop.running.jobs.items())}

    def run(self, listener: Listener) -> Summary:
        self._listener, began, context = listener, time.monotonic(), self._loop.workdir.context
        if not self._options.watch and not queries.revision(context):
            return self.summary  # and a project without tasks gets no store
        self._remark_on_review()
        if remark := support.remark(context.project.settings.sandbox):
            context.engine.warn(remark)
        self._run_loop()
        if self._must_move_to_clones() and not self.stop.is_set():
            self._loop = self._new_loop()
            self._run_loop()
        if self._options.external and self._is_in_clones:
            self._take_turns()
        self.summary.seconds = time.monotonic() - began
        return self.summary

    @property
    def _is_in_clones(self) -> bool:
        return bool(self._loop.workdir.branch_name)

    def _new_loop(self) -> DispatchLoop:
        options, clones = self._options, self._wants_clones()
        policy = DISPATCHER._replace(
            claim_mode=ClaimMode.LANDING if clones else ClaimMode.RUN, lease=options.lease
        )
        worker = Worker(self._person.with_policy(policy), self.summary, self._tell, watch=options.watch)
        workdir = Clones(worker, options.into) if clones else SharedCheckout(worker)
        external = None if clones else options.external
        agents = AgentPool(lambda: workdir.context.project.settings, external, endless=options.watch)
        knows = self._is_external if self._is_externals_turn and self._asks_for_clones() else agents.knows
        settings = worker.context.project.settings
        for name in filter(None, (self._request.agent, settings.review.agent, settings.review.tester)):
            agents.require_known(name, settings)
        scheduler = Scheduler(self._request, worker.id, knows, workdir.branch_name)
        return DispatchLoop(worker, workdir, agents, scheduler, options, self._answer)

    def _run_loop(self) -> None:
        self._loop.run(self._synced_with_forge(), self._must_move_to_clones)

    def _tell(self, event: DispatchEvent) -> None:
        self._listener(event)

    def _wants_clones(self) -> bool:
        return self._asks_for_clones() and not self._is_externals_turn

    def _asks_for_clones(self) -> bool:
        options, project = self._options, self._person.project
        if options.clones is not None or options.into:
            return bool(options.clones or options.into)
        return (
            not self._request.instruction
            and project.settings.wants_clones
            and git.is_repository(project.root)
        )

    def _must_move_to_clones(self) -> bool:
        """Whether the settings have come to ask for clones while runs work in the checkout."""
        return not self._is_in_clones and self._wants_clones()

    def _is_external(self, agent: str) -> bool:
        return bool(agent) and agent not in self._person.project.settings.agent_names

    def _take_turns(self) -> None:
        """External agents cannot work in clones, so they and the others take turns while either gets a task on."""
        externals = Scheduler(self._request, self._loop.worker.id, self._is_external, None)
        while not self.stop.is_set() and externals.due(self._loop.workdir.context).candidates:
            for turn in (True, False):
                self._is_externals_turn, runs_before = turn, self.summary.runs
                if not self.stop.is_set():
                    self._loop = self._new_loop()
                    self._run_loop()
                    self._remark_on_review()
            if self.summary.runs == runs_before:
                return

    def _remark_on_review(self) -> None:
        if (
            self._is_in_clones
            or self._request.instruction
            or not self._person.project.settings.asks_for_review
        ):
            return
        if not self._options.external and self._options.clones is None:
            raise Refused(
                Code.NO_REPOSITORY,
                "[review] can hold work only in a git repository. Run `git init`, and commit.",
            )
        who = "The editor's own agents" if self._is_externals_turn else "These agents"
        if (
            remark := f"{who} work in your checkout, so [review] holds none of their work."
        ) not in self.summary.remarks:
            self.summary.remarks.append(remark)

    @contextlib.contextmanager
    def _synced_with_forge(self) -> Iterator[None]:
        """`pr` may open one while we watch. Loading the client is slow, so a dispatch that needs none does not."""
        from ..forge import pull_request_records

        if not (
            self._options.watch or pull_request_records.open_ones(self._loop.workdir.context.without_board())
        ):
            yield
            return
        from ..forge import syncing

        with syncing.beside_dispatch(self._person, watch=self._options.watch):
            yield
