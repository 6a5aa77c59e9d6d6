"""Reading a task's work, and judging it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from markupsafe import Markup
from starlette.responses import RedirectResponse, Response

from ....dispatch import decisions
from ....landing import diffs, reviews
from ....model.comment import Comment
from ....model.diff import FileDiff
from ....model.errors import Code, NotFound, counted, invalid
from ....model.policy import ClaimMode
from ....model.run import Outcome
from ....model.task import Task
from ....reports import task_view
from ....reports.task_view import TaskView
from ....tasks import queries
from ....tasks.context import Context
from ....tasks.queries import Filter
from .. import diff_rows, templates
from ..routes import Done, Routes
from ..visit import Visit

ROUTES = Routes()
_ROWS_ON_A_PAGE = 12_000  # a file that would begin past these gets a page of its own
_ROWS_IN_A_PART = 200  # a browser lays out only the parts that are in view


class Part(NamedTuple):
    """Some rows of a file, and the comments on the last of them."""

    rows: Markup
    comments: list[Comment]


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
    view = task_view.show(visit.context, visit.task)
    task, submission = view.details.task, view.submission
    comments = _on_lines(view)
    key = f"{submission and (submission.head, submission.state)}{task.work}{len(comments)}".replace(" ", "")
    # Work that has not changed is not read again for a page that has it.
    diff = None if visit.has(key) else diffs.of_task(visit.context.without_board(), task.id)
    waiting = [each.id for each in _waiting(visit.context.without_board())]
    return templates.page(
        "review.html",
        visit,
        view=view,
        task=task,
        key=key,
        diff=diff,
        files=diff and list(_files(diff.files, comments, visit.number("file"))),
        comments=comments,
        waiting=waiting,
        following=_following(waiting, task.id),
    )


@ROUTES.page("/colours")
def colours(visit: Visit) -> dict[str, Any]:
    files = _files_between(visit.context.project.root, _commit(visit, "base"), _commit(visit, "head"))
    if not 0 < (number := visit.number("file")) <= len(files):
        raise NotFound(Code.NOT_FOUND, "The diff has no such file.")
    return {"rows": diff_rows.coloured(files[number - 1])}


@ROUTES.action("/tasks/{task}/approve")
def approve(visit: Visit) -> Done:
    """The queue runs in the background, so that the person can go on to the next."""
    following = _next_page(visit)
    judged = reviews.approve(visit.context, [visit.task], visit.text("head"), visit.text("text"))

    def land(context: Context) -> None:
        for summary in decisions.land_approved(context, judged):
            back = (*summary.ended(Outcome.RETRY), *summary.ended(Outcome.FAILED))
            for text in (
                *(f"{each.task.id} did not land. {each.reason[:300]}" for each in back),
                summary.halted,
            ):
                if text:
                    visit.server.warn(text)

    visit.server.in_background(visit.context, land)
    return Done(
        f"Approved {judged[0].task.id}." + " It is queued to land." * bool(judged[0].submission), following
    )


@ROUTES.action("/tasks/{task}/reject")
def reject(visit: Visit) -> Done:
    following, why = _next_page(visit), visit.text("text")
    if not why.strip() and _on_lines(task_view.show(visit.context, visit.task)):
        why = "See the comments on its lines."
    head, was_open = visit.text("head") or None, bool(visit.text("go_on"))
    task, _, follow_up = reviews.reject(visit.context, visit.task, why, head, was_open=was_open)
    return Done(f"Rejected {task.id}." + (f" {follow_up.id} is to mend it." if follow_up else ""), following)


@ROUTES.action("/tasks/{task}/revert")
def revert(visit: Visit) -> Done:
    tasks = decisions.revert(
        visit.context, visit.task, visit.text("text"), cascade=bool(visit.text("cascade"))
    )
    return Done(f"Reverted the work of {counted(len(tasks), 'task')}.")


def _on_lines(view: TaskView) -> list[Comment]:
    """The comments on the lines of its latest work."""
    return [
        each
        for each in view.comments
        if each.path and (not view.submission or each.at >= view.submission.created_at)
    ]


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


def _files(
    files: Sequence[FileDiff], comments: Sequence[Comment], only: int
) -> Iterator[tuple[FileDiff, list[Part] | None]]:
    """Each file with its rows, or None if this page has no room for them."""
    room = _ROWS_ON_A_PAGE
    for number, file in enumerate(files, 1):
        if (only and number != only) or room <= 0:
            yield file, None
            continue
        rows = list(diff_rows.rows_of(file))
        room -= len(rows) + 10
        yield file, list(_parts(rows, [each for each in comments if each.path == file.path]))


def _parts(rows: list[diff_rows.Row], comments: list[Comment]) -> Iterator[Part]:
    last_of_line = {row.line: index for index, row in enumerate(rows, 1)} if comments else {}
    ends: dict[int, list[Comment]] = {
        end: [] for end in (*range(_ROWS_IN_A_PART, len(rows), _ROWS_IN_A_PART), len(rows))
    }
    for comment in comments:
        ends.setdefault(last_of_line.get(comment.line or 0, len(rows)), []).append(comment)
    start = 0
    for end in sorted(ends):
        yield Part(diff_rows.as_html(rows[start:end]), ends[end])
        start = end


def _commit(visit: Visit, name: str) -> str:
    given = visit.query.get(name, "")
    if len(given) not in (40, 64) or given.strip("0123456789abcdef"):
        raise invalid(f"The {name} must be a whole commit id.")
    return given


@lru_cache(maxsize=4)
def _files_between(root: str, base: str, head: str) -> list[FileDiff]:
    return diffs.between(root, base, head).files
