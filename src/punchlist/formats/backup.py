"""Exporting the store, and restoring an export as it was."""

import os
from collections.abc import Iterator

from ..config import settings
from ..config.project import DEFAULT_WORKSPACE
from ..model.claim import make_token
from ..model.errors import invalid
from ..store.migrations import format_3
from ..store.tasks import Where
from ..system.files import write_atomically
from ..tasks import queries, sessions, subtasks
from ..tasks.context import BOARD_ACTOR, Context
from ..tasks.transactions import read, write
from ..tasks.unit_of_work import UnitOfWork
from . import export
from .export import Space


def export_lines(context: Context) -> Iterator[str]:
    """The lines of an export: of the context's workspace or session if it names one, else of them all."""
    names = [context.space]
    if context.space == DEFAULT_WORKSPACE:
        names = sessions.space_names(context)
    for name in names:
        queries.revision(context.in_space(name))  # takes in that board's edits

    def whole(uow: UnitOfWork) -> Space:
        return Space(
            uow.plans.all(),
            uow.tasks.page(Where(), "age"),
            uow.notices.all(),
            uow.history.since(0),
            uow.routes.all(),
            uow.runs.all(),
            uow.visits.all(),
            uow.comments.all(),
            uow.imports.all(),
            uow.submissions.all(),
            uow.forge.pull_requests(),
            uow.forge.issues(),
        )

    return export.lines(read(context, lambda uow: {name: whole(uow.in_space(name)) for name in names}))


def export_to(context: Context, path: str) -> None:
    """Write by rename, so that a failure leaves an earlier export whole."""
    project, target = context.project, os.path.realpath(path)
    ours = [os.path.join(project.root, settings.NAME), *map(project.board_path, sessions.workspaces(context))]
    if target in map(os.path.realpath, ours) or os.path.dirname(target) == project.folder:
        raise invalid(f"{path} is Punchlist's own. Name another file, like tasks.jsonl.")
    lines = (line.encode() for line in export_lines(context))
    if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe
        with open(path, "wb") as stream:
            stream.writelines(lines)
    else:
        write_atomically(target, lines)


def _is_unused(uow: UnitOfWork) -> bool:
    """Whether all that the space has came from its board, as in a fresh clone."""
    return all(event.actor == BOARD_ACTOR and "origin" in event.detail for event in uow.history.since(0))


def restore(context: Context, space: Space, version: int, *, dry_run: bool) -> bool:
    """Put the space in place, with its history and verdicts. False if work was done here already."""

    def work(uow: UnitOfWork) -> bool:
        if not _is_unused(uow):
            return False
        uow.spaces.drop()
        done = {task.id for task in space.tasks if task.state == "done"}
        fits = all(uow.tasks.position_is_free(task.position) for task in space.tasks)
        offset = 0 if fits else uow.tasks.next_position()
        for task in space.tasks:
            waiting = sum(blocker not in done for blocker in task.blocked_by)
            token = make_token(task.id, task.hold, os.urandom(8)) if task.hold and task.lease else None
            uow.tasks.insert(task._replace(waiting=waiting, position=task.position + offset, token=token))
        uow.unsettled |= {task.id: None for task in space.tasks if task.parent or task.subtasks}
        subtasks.recount(uow)
        for plan in space.plans:
            uow.plans.put(plan)
        for notice in space.notices:
            uow.notices.put(notice)
        for run in space.runs:
            uow.runs.insert(run)
        for submission in space.submissions:
            uow.submissions.put(submission)
        for visits in space.visits:
            uow.visits.insert(visits)
        for comment in space.comments:
            uow.comments.insert(comment)
        for pull in space.pull_requests:
            uow.forge.put_pull_request(pull)
        for issue in space.issues:
            uow.forge.put_issue(issue)
        uow.routes.replace(space.routes)
        uow.imports.insert(space.imports)
        uow.history.append(space.events)
        if version == 1:
            format_3.fill_from_format_1(uow.sql, uow.space)
        return True

    unused = not context.engine.database.exists() or read(context.without_board(), _is_unused)
    if dry_run or not unused:
        return unused
    board = context.board
    with context.engine.lock:
        if board:
            board.disown()
        restored = write(context.without_board(), work, creates=True)
        if board:
            board.write()
    return restored
