"""The agents at work: starting and pausing a dispatch, each run's transcript, and the merge queue."""

from .... import git
from ....dispatch import steering
from ....dispatch.scheduling import Scheduler
from ....landing import reviews
from ....model import spending
from ....model.errors import Code, NotFound, Refused, quote
from ....model.run import Outcome
from ....reports import needs, status
from ....tasks import plans, queries, routes
from ....tasks.context import Context
from ....tasks.queries import Filter
from ....tasks.routes import DispatchRequest
from ....workers import registry, runs, transcripts
from .. import templates
from ..routes import Done, Routes
from ..visit import Visit

ROUTES = Routes()
_RUNS_SHOWN = 20
_ENTRIES_SHOWN = 300


@ROUTES.page("/agents")
def agents(visit: Visit) -> str:
    found, context = status.status(visit.context), visit.context.without_board()
    ended = [
        run for run in runs.latest(context, _RUNS_SHOWN + len(found.runs)) if run.outcome != Outcome.RUNNING
    ]
    tasks = queries.by_ids(context, [run.task for run in (*found.runs, *ended)])
    return templates.page(
        "agents.html",
        visit,
        status=found,
        ended=ended,
        suggested=None
        if routes.current(context)
        else next((run.agent for run in ended if run.role == "worker" and run.attempt == 1), None),
        has_git=git.is_repository(context.project.root),
        tasks={task.id: task for task in tasks},
        queued=reviews.open_submissions(context, [task.id for task in found.queued]),
        spent=spending.total(found.by_agent.values()),
        dispatchers=registry.alive(context),
        started=visit.server.dispatches.latest(context),
        agents=list(dict.fromkeys((*context.project.settings.agents, *context.project.settings.agent_names))),
        plans=plans.listed(context, "open"),
    )


@ROUTES.page("/runs/{run:int}")
def run(visit: Visit) -> str:
    if not (found := runs.get(visit.context, min(visit.request.path_params["run"], 2**62))):
        raise NotFound(Code.NOT_FOUND, "There is no such run.")
    entries = transcripts.last_entries(found, _ENTRIES_SHOWN, visit.number("before"))
    task = next(iter(queries.by_ids(visit.context.without_board(), [found.task])), None)
    return templates.page("run.html", visit, run=found, task=task, entries=entries)


@ROUTES.action("/dispatch/start")
def start(visit: Visit) -> Done:
    given = {name: visit.text(name).strip() for name in ("agent", "plan", "concurrency", "max-cost")}
    request = DispatchRequest(Filter(plan=given["plan"] or None), given["agent"] or None)
    has_work = _require_work(visit.context, request, watch=bool(visit.text("watch")))
    options = [f"--{name}={value}" for name, value in given.items() if value]
    options += [
        "--worktrees" if visit.text("worktrees") else "--no-worktrees",
        *(["--watch"] if visit.text("watch") else []),
    ]
    visit.server.dispatches.start(visit.context, options)
    return Done(
        "The dispatch has started." + (" It waits for a task that can start." if not has_work else "")
    )


def _require_work(context: Context, request: DispatchRequest, *, watch: bool) -> bool:
    """Whether a task can start now. Refuses a dispatch that would do nothing."""
    due = Scheduler(request, "web", context.project.settings.agent_names.__contains__, None).due(context)
    if due.candidates or any(need.kind == "queue" for need in needs.needs(context)):
        return True
    if due.not_run:
        task, reason = due.not_run[0][:2]
        raise Refused(
            Code.CANNOT_WORK, f"No task can start. For {quote(task.title)}, {reason}. Choose an agent."
        )
    if not watch:
        raise Refused(Code.CANNOT_WORK, queries.why_nothing(context))
    return False


@ROUTES.action("/dispatch/end")
def end(visit: Visit) -> Done:
    steering.end_dispatcher(visit.context, visit.text("worker"))
    return Done("The dispatch is ending. Its agents' work is kept.")


@ROUTES.action("/dispatch/pause")
def pause(visit: Visit) -> Done:
    steering.pause(visit.context)
    return Done("Paused. Runs in progress go on.")


@ROUTES.action("/dispatch/resume")
def resume(visit: Visit) -> Done:
    steering.resume(visit.context)
    return Done("Resumed.")
