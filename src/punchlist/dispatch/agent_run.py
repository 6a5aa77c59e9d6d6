"""Running the agent of one run: its turns, its session, its log and its transcript."""

import os
import threading
import zlib
from contextlib import closing
from typing import Any

from .. import run_client
from ..agents.runner import Activity, AgentEvent, AgentResult, Invocation, Output, Runner, Session, Usage
from ..config.clones_folder import SESSIONS
from ..config.project import worktree_name
from ..config.rules import UNLIMITED
from ..execution.executor import variables_of
from ..model.comment import Comment
from ..model.errors import StoreError
from ..model.run import EntryKind, Progress, Run
from ..model.spending import Spending, total
from ..reports import task_text
from ..system.capped_log import CappedLog
from ..tasks import comments
from ..tasks.context import SESSION
from ..workers import runs
from ..workers.transcripts import TranscriptWriter
from . import prompt, run_socket, steering
from .records import RunContext
from .run_socket import Answer, Served


class AgentRun:
    def __init__(self, job: RunContext, runner: Runner, instruction: str) -> None:
        self._job = job
        self._context = job.context.without_board()
        self._runner = runner
        self._instruction = instruction
        self._control = job.control
        self._writing = threading.Lock()
        self._before = Progress()  # as it was when the present turn began
        self._is_over_budget = False
        self._failed_call = ""
        self._calls: list[object] = []
        self._turn = threading.Event()

    def run(self, answer: Answer) -> AgentResult:
        job = self._job
        os.makedirs(os.path.dirname(job.run.log), exist_ok=True)
        with (
            closing(CappedLog(job.run.log)) as self._log,
            closing(TranscriptWriter(job.run)) as self._transcript,
            run_socket.served(
                job.context.for_run(job.site._replace(calls=self._calls)), job.token, answer
            ) as self._served,
        ):
            self._update(folder=job.site.clone or os.path.relpath(job.folder, job.context.project.root))
            result = self._turns()
        if self._is_over_budget and result.failure:
            return AgentResult(
                f"{job.agent.name} reached its max_cost of ${job.agent.max_cost:g}, and was ended."
            )
        return result._replace(failed_call=self._failed_call)

    def _turns(self) -> AgentResult:
        job, run = self._job, self._job.run
        earlier = runs.to_resume(self._context, run) if job.agent.resume else None
        # A conversation names files by their whole paths, and another folder may be another task's by now.
        is_same_place = job.site.executor.is_sandbox or (
            earlier and earlier.folder == self._control.progress.folder
        )
        session = earlier.session if earlier and is_same_place else None
        news: list[Comment] = []
        while True:
            prompted = run.interrupt_for
            self._turn, self._before = self._control.begin_turn(prompted), self._control.progress
            text = prompt.build(job, self._instruction, resumed=bool(session), news=news)
            if session:
                self._take(Activity(EntryKind.NOTE, "Going on with the earlier conversation."))
            invocation = _invocation(job, text, session, self._served)._replace(
                session_cost=self._cost_of(session),
                is_waiting=lambda: bool(self._calls),
                spent=self._before.cost or 0,
            )
            result = self._runner.run(invocation, self._take, self._turn)
            if self._control.cancel.is_set() or self._is_over_budget:
                return result
            if session and result.not_resumed:
                self._take(Activity(EntryKind.NOTE, "That failed, so it starts afresh."))
                self._update(session=(session := None))
                continue
            run = self._reread(run)
            if run.interrupt_for <= prompted or not steering.is_at_work(run):
                return result
            steering.take_undelivered(self._context, run.id)
            news = [
                each
                for each in comments.of_task(self._context, run.task)
                if each.id > max(prompted, job.run.delivered) and not each.own
            ]
            self._take(Activity(EntryKind.COMMENT, task_text.comment_list(news)))
            session = (self._control.progress.session or session) if job.agent.resume else None

    def _cost_of(self, session: str | None) -> float:
        if not session:
            return 0
        ours = self._job.run
        earlier = (run for run in runs.of_task(self._context, ours.task) if run.id < ours.id)
        return sum(run.cost or 0 for run in earlier if run.session == session) + (self._before.cost or 0)

    def _reread(self, run: Run) -> Run:
        """While the store is down nobody can have interrupted it, and what follows waits for the store."""
        try:
            return runs.get(self._context, run.id) or run
        except StoreError:
            return run

    def _take(self, event: AgentEvent) -> None:
        match event:
            case Output(data):
                self._log.write(data)
            case Session(session):
                self._update(session=session)
            case Activity(kind, text):
                if kind in (EntryKind.TOOL, EntryKind.FAILED):
                    self._failed_call = text if kind == EntryKind.FAILED else ""
                with self._writing:
                    entry = self._transcript.add(kind, text)
                self._update(step=entry.summary)
            case Usage(tokens, cost):
                spent = total(
                    [Spending(0, self._before.tokens, self._before.cost), Spending(0, tokens, cost)]
                )
                self._update(tokens=spent.tokens, cost=spent.cost)
                with self._writing:
                    self._transcript.add(EntryKind.COST, task_text.usage_text(spent))
                if (limit := self._job.agent.max_cost) != UNLIMITED and (spent.cost or 0) >= limit:
                    self._is_over_budget = True
                    self._turn.set()

    def _update(self, **changes: Any) -> None:
        with self._writing:
            self._control.progress = self._control.progress._replace(**changes)


def _invocation(job: RunContext, text: str, session: str | None, served: Served) -> Invocation:
    """Every interface that the agent uses acts for this run, under its claim."""
    space, settings = job.context.space, job.context.project.settings
    is_session = space.startswith(SESSION)
    binding = {
        "ROOT": job.site.executor.folder,
        "ACTOR": job.context.actor,
        "CLAIM": job.token,
        "SESSION": space.removeprefix(SESSION) if is_session else "",
        "WORKSPACE": "" if is_session else space,
    }
    # Some CLIs keep their variables from an MCP server, so its command has them.
    server = [
        *served.command,
        f"{run_client.ADDRESS}={served.address}",
        f"PUNCHLIST_CLAIM={job.token}",
        "mcp",
    ]
    path = os.pathsep.join([os.path.join(served.folder, "bin"), job.site.executor.environment["PATH"]])
    variables = {
        f"PUNCHLIST_{name}": value
        for name, value in (binding | {"ATTEMPT": str(job.run.attempt), "ROLE": job.run.role}).items()
    }
    longest_check = max(
        (settings.check_named(name).timeout for name in settings.checks), default=settings.check_timeout
    )
    talks = (
        f"{worktree_name(space, job.task.id)}-{zlib.crc32(job.agent.name.encode()):08x}" + f"-{job.run.role}"
    )
    return Invocation(
        job.agent,
        text,
        job.site.executor,
        variables_of(job.task) | variables | {"PATH": path, run_client.ADDRESS: served.address},
        folders=[served.folder],
        sessions=os.path.join(
            job.context.engine.clones,
            SESSIONS,
            talks,
        ),
        clone=job.site.clone,
        title=job.task.title,
        claim=job.task.token,
        server=server,
        tool_timeout=int(min(longest_check, 86_400)) + 60,
        session=session,
        messages=job.control.messages,
    )
