"""Which tasks can be run, by which agent, and in what order."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ..landing import submissions
from ..model import graph, lifecycle, times
from ..model.acceptance import brief_of
from ..model.dispatch import NO_ROUTE, ListedTask
from ..model.errors import quote
from ..model.policy import RUN_MODES, SUBMITTED_MODES
from ..model.routing import Route, first_route, names_status
from ..model.status import state_of
from ..model.submission import Submission, SubmissionState
from ..model.task import TYPING, Task, stage_of
from ..store.tasks import Where
from ..tasks import queries, routes, subtasks
from ..tasks.context import Context
from ..tasks.routes import DispatchRequest
from ..tasks.transactions import read
from ..tasks.unit_of_work import UnitOfWork
from ..workers import runs

_VIEW_OF_STATE = {"blocked": "asked", "done": "completed", "cancelled": "cancelled"}


class Candidate(NamedTuple):
    """A task that could be run now."""

    task: Task
    agent: str
    route: Route | None
    errand: bool  # the run answers a question, and the task then goes back to its stage
    once: str | None  # the name under which the task gets this run only once
    submission: Submission | None = None  # the one that the run is to review
    is_tester: bool = False

    @property
    def is_being_typed(self) -> bool:
        """Whether its row was saved so recently that the person may not have finished it."""
        return self.task.typed_at is not None and times.later(self.task.typed_at, TYPING) > self.task.read_at

    @property
    def claims(self) -> bool:
        return self.task.ready or self.task.stale or (self.task.state == "blocked" and not self.errand)


class Due(NamedTuple):
    candidates: list[Candidate]  # best first
    not_run: list[ListedTask]  # the ready tasks that get no run, each with the reason
    is_all: bool  # False if more tasks match than were read


class Scheduler:
    def __init__(
        self, request: DispatchRequest, dispatcher: str, is_agent: Callable[[str], bool], branch: str | None
    ) -> None:
        """With a landing `branch`, the work that waits for the reviewer agent is due too."""
        self._branch = branch
        self.request = request
        self._dispatcher = dispatcher
        self._is_agent = is_agent
        self._chains: dict[str, int] = {}
        self._revision: int | None = None
        self._spent: set[tuple[str, str]] = set()
        self._nothing_due: tuple[object, Due] | None = None  # with the state of the store in which it was so

    def due(self, context: Context, most: int | None = None) -> Due:
        """Of the `most` tasks that come first by priority and age, or of all."""

        def look(uow: UnitOfWork) -> Due:
            state = (
                uow.revision(),
                uow.tasks.count(Where("deferred")),
                uow.tasks.ids(Where("retakeable")),
                uow.settings,
            )
            known = self._nothing_due
            found = known[1] if known and known[0] == state else self._choose(uow, most)
            self._nothing_due = (state, found) if found.is_all and not found.candidates else None
            return Due(self._reviews(uow) + found.candidates, [*found.not_run], found.is_all)

        return read(context, look)

    def _choose(self, uow: UnitOfWork, most: int | None) -> Due:
        table = routes.current(uow)
        candidates, unrouted = [], []
        briefs = uow.acceptance.briefs() if self._branch and uow.settings.review.tester else None
        by_view = [list(islice(tasks, most)) for tasks in self._matching(uow, table)]
        for task in (task for tasks in by_view for task in tasks):
            candidate = self._candidate(task, first_route(table, task))
            check = uow.settings.check_for(task.check)
            if (
                isinstance(candidate, Candidate)
                and not candidate.errand
                and check
                and check not in uow.settings.checks
            ):
                candidate = f"its check {quote(check)} is not in punchlist.toml"
            if isinstance(candidate, Candidate) and not (candidate.errand or candidate.once):
                candidate = _source_awaited(uow, task) or self._with_role(uow, candidate, briefs)
            if isinstance(candidate, str):
                unrouted.append(ListedTask(task, candidate))
            elif candidate and not self._has_run(uow, candidate):
                candidates.append(candidate)
        if len(candidates) > 1:
            self._measure_chains(uow, [each.task.id for each in candidates])
        candidates.sort(
            key=lambda o: (lifecycle.rank(o.task), -self._chains.get(o.task.id, 1), o.task.position)
        )
        return Due(candidates, unrouted, all(len(tasks) != most for tasks in by_view))

    def _with_role(self, uow: UnitOfWork, candidate: Candidate, briefs: dict[str, int] | None) -> Candidate:
        """The tester goes first. `briefs` says what each task's tests were written from, if there is a tester."""
        task, settings = candidate.task, uow.settings
        can_be_tested = settings.check_for(task.check) and not (task.no_test or task.subtasks)
        if briefs is not None and can_be_tested and briefs.get(task.id) != brief_of(task):
            candidate = candidate._replace(agent=settings.review.tester, route=None, is_tester=True)
        return candidate._replace(
            agent=runs.agent_for(uow, task.id, candidate.agent, is_tester=candidate.is_tester)
        )

    def _reviews(self, uow: UnitOfWork) -> list[Candidate]:
        if not (self._branch and (reviewer := uow.settings.review.agent)):
            return []
        return [
            Candidate(task, reviewer, None, True, None, submission)
            for submission, task, *_ in submissions.under_way(uow, self._branch, SubmissionState.CHECKING)
            if submission.awaits_reviewer
        ]

    def _matching(self, uow: UnitOfWork, table: Sequence[Route]) -> Iterator[Iterator[Task]]:
        """The tasks of each view that may have some to run."""
        wanted = self.request.wanted
        named = [wanted.status] if wanted.status else [route.status for route in table]
        if self.request.instruction and not wanted.status:
            named = []
        views = {_VIEW_OF_STATE[state] for state in map(state_of, named) if state in _VIEW_OF_STATE}
        # An errand only looks at a task, so the task need not be ready.
        for view in ("pending" if self.request.instruction else "ready", "retakeable", *sorted(views)):
            found = queries.matching(uow, wanted._replace(view=view, status=None))
            yield (task for task in found if not wanted.status or names_status(wanted.status, stage_of(task)))

    def _candidate(self, task: Task, route: Route | None) -> Candidate | str | None:
        request = self.request
        is_open = state_of(stage_of(task)) == "open"
        if not is_open and not route and not request.wanted.status:
            return None
        agent = request.agent or (task.assignee if is_open else None) or (route and route.agent)
        if not agent:
            tags = f" and the tags {', '.join(task.tags)}" if task.tags else " without tags"
            return f"{NO_ROUTE} the status {quote(stage_of(task))}{tags}"
        if not self._is_agent(agent):
            source = "it is assigned to" if agent == task.assignee else "its route names"
            return f"{source} {quote(agent)}, which is not an agent in punchlist.toml"
        once = None
        if request.instruction or (not is_open and request.wanted.status):
            once = f"request:{self._dispatcher}"
        elif not is_open:
            once = f"route:{state_of(stage_of(task))}"
        return Candidate(task, agent, route, bool(request.instruction) or task.finished, once)

    def _has_run(self, uow: UnitOfWork, candidate: Candidate) -> bool:
        if not candidate.once:
            return False
        key = (candidate.task.id, candidate.once)
        if key not in self._spent and runs.has_run(uow, *key):
            self._spent.add(key)
        return key in self._spent

    def forget(self, candidate: Candidate) -> None:
        """Ask the store again about a run that has ended: it may not have counted."""
        self._spent.discard((candidate.task.id, candidate.once or ""))

    def _measure_chains(self, uow: UnitOfWork, task_ids: Sequence[str]) -> None:
        """Finishing a task shortens no chain that starts at another, so only new edges outdate a length."""
        since, self._revision = self._revision, uow.revision()
        events = [] if since is None else uow.history.since(since)
        if any("blocked_by" in event.after or "parent" in event.after for event in events):
            self._chains.clear()
        new = [task_id for task_id in task_ids if task_id not in self._chains]
        reached = set(new)
        for start in range(0, len(new), 500):
            reached.update(target for _, _, target in uow.tasks.downstream(new[start : start + 500]))
        tasks = uow.tasks.many(list(reached), Where("current"))
        blockers, parents = (
            {task.id: task.blocked_by for task in tasks},
            {task.id: task.parent for task in tasks},
        )
        self._chains |= dict.fromkeys(new, 1) | graph.chain_lengths(graph.with_subtasks(blockers, parents))


def _source_awaited(uow: UnitOfWork, task: Task) -> str | None:
    """A task that a run found follows that run's work, so it waits until that has landed or been given up."""
    if not task.found_in or not (source := uow.tasks.get(task.found_in)):
        return None
    is_under_way = source.hold in (*RUN_MODES, *SUBMITTED_MODES) or (source.ready and source.work)
    if not is_under_way or source.id in {each.id for each in subtasks.ancestors(uow, task)}:
        return None
    return f"it was found in {source.id}, whose work has not landed"
