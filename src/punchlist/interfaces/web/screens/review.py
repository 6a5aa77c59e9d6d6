"""Reading a task's work, and judging it."""

from functools import lru_cache
from typing import Any

from starlette.responses import RedirectResponse, Response

from ....dispatch import decisions
from ....landing import diffs, reviews
from ....model.diff import FileDiff
from ....model.errors import Code, NotFound, counted, invalid
from ....model.policy import ClaimMode
from ....model.run import Outcome
from ....model.task import Task
from ....reports import review as reports
from ....tasks import queries
from ....tasks.context import Context
from ....tasks.queries import Filter
from .. import diff_parts, diff_rows, templates
from ..routes import Done, Routes
from ..visit import Visit
from .task import hand_to_chosen_agent

ROUTES = Routes()


@ROUTES.page("/review")
def first(visit: Visit) -> Response | str:
    if waiting := _waiting(visit.context):
        return RedirectResponse(visit.url(f"/tasks/{waiting[0].id}/review"), 303)
    done = queries.page(visit.context, Filter("completed"), 30, order="latest").tasks
    return templates.page(
        "no_review.html", visit, landed=[t for t in done if t.proof and t.proof.kind == "commit"]
    )


@ROUTES.page("/tasks/{task}/review")
def review(visit: Visit) -> str:
    found, context = reports.of_task(visit.context, visit.task), visit.context.without_board()
    task, work = found.task, found.work
    compares = found.can_compare and "since" in visit.query
    key = f"{work and (work.head, work.state, work.level)}{task.work}{len(found.comments)}{compares}".replace(
        " ", ""
    )
    diff = files = None
    if not visit.has(key):  # work that has not changed is not read again for a page that has it
        diff = reports.since_rejection(context, found) if compares else diffs.of_task(context, task.id)
        files = list(diff_parts.of_files(reports.files_of(context, diff, work), found, visit.number("file")))
    waiting = [each.id for each in _waiting(context)]
    return templates.page(
        "review.html",
        visit,
        review=found,
        task=task,
        work=work,
        key=key,
        compares=compares,
        diff=diff,
        files=files,
        waiting=waiting,
        following=_following(waiting, task.id),
    )


@ROUTES.page("/colours")
def colours(visit: Visit) -> dict[str, Any]:
    files = _files_between(visit.context.project.root, _commit(visit, "base"), _commit(visit, "head"))
    if not (file := files.get(visit.query.get("path", ""))):
        raise NotFound(Code.NOT_FOUND, "The diff has no such file.")
    return {"rows": diff_rows.coloured(file)}


@ROUTES.action("/tasks/{task}/approve")
def approve(visit: Visit) -> Done:
    """The queue runs in the background, so that the person can go on to the next."""
    following = _next_page(visit)
    judged = reviews.approve(visit.context, [visit.task], visit.text("head"), visit.text("text"))

    def land(context: Context) -> None:
        for summary in decisions.land_approved(context, judged):
            for each in (*summary.ended(Outcome.RETRY), *summary.ended(Outcome.FAILED)):
                visit.server.warn(
                    f"{each.task.title} did not land, and went back to its agent. {each.reason[:300]}"
                )
            if summary.halted:
                visit.server.warn(summary.halted)

    visit.server.in_background(visit.context, land)
    rest = " It lands once it has passed the check beside the latest work." if judged[0].submission else ""
    return Done(f"Approved {judged[0].task.id}.{rest}", following)


@ROUTES.action("/tasks/{task}/reject")
def reject(visit: Visit) -> Done:
    following, why = _next_page(visit), visit.text("text")
    if not why.strip() and reports.of_task(visit.context, visit.task).comments:
        why = "See the comments on its lines."
    head, was_open = visit.text("head") or None, bool(visit.text("go_on"))
    task, work, follow_up = reviews.reject(visit.context, visit.task, why, head, was_open=was_open)
    rest = f" {follow_up.id} is to mend it." if follow_up else ""
    if work and work.is_on_branch:
        rest += " Its commit stays on the branch until you revert it."
    return Done(f"Rejected {task.id}.{rest}{hand_to_chosen_agent(visit, follow_up or task)}", following)


@ROUTES.action("/tasks/{task}/revert")
def revert(visit: Visit) -> Done:
    work = reports.of_task(visit.context, visit.task).work
    why = visit.text("text").strip() or (work and work.rejection) or ""
    tasks = decisions.revert(visit.context, visit.task, why, cascade=bool(visit.text("cascade")))
    return Done(f"Reverted the work of {counted(len(tasks), 'task')}.")


def _waiting(context: Context) -> list[Task]:
    found = queries.page(context, Filter("review"), 500, order="priority").tasks
    return [task for task in found if task.hold == ClaimMode.REVIEW]


def _following(waiting: list[str], task_id: str) -> str | None:
    after = waiting.index(task_id) + 1 if task_id in waiting else 0
    return next((each for each in (*waiting[after:], *waiting) if each != task_id), None)


def _next_page(visit: Visit) -> str | None:
    if not visit.text("go_on"):
        return None
    following = _following([task.id for task in _waiting(visit.context)], visit.task)
    return visit.url(f"/tasks/{following}/review" if following else "/")


def _commit(visit: Visit, name: str) -> str:
    given = visit.query.get(name, "")
    if len(given) not in (40, 64) or given.strip("0123456789abcdef"):
        raise invalid(f"The {name} must be a whole commit id.")
    return given


@lru_cache(maxsize=4)
def _files_between(root: str, base: str, head: str) -> dict[str, FileDiff]:
    return {each.path: each for each in diffs.between(root, base, head).files}
