"""Exporting the store, and restoring an export as it was."""

import os
from collections.abc import Iterator

from ..exchange import archive
from ..exchange.archive import Space
from ..host import settings
from ..host.project import DEFAULT_WORKSPACE
from ..model.errors import invalid
from ..model.policy import make_token
from ..store.tasks import Where
from . import sessions
from .desk import Desk
from .evidence import Evidence
from .unit import Unit


def export(desk: Desk) -> Iterator[str]:
    """The lines of an export: of the desk's workspace or session if it names one, else of them all."""
    names = [desk.space]
    if desk.space == DEFAULT_WORKSPACE:
        names = desk.read(lambda unit: unit.shelf.space_names())
    for name in names:
        desk.at(name).read(Unit.revision)  # takes in that board's edits

    def whole(unit: Unit) -> Space:
        return Space(
            unit.shelf.plans(), unit.tasks.page(Where(), "age"), unit.shelf.notices(), unit.history.since(0)
        )

    return archive.lines(desk.read(lambda unit: {name: whole(unit.at(name)) for name in names}))


def export_to(desk: Desk, path: str) -> None:
    """Write by rename, so that a failure leaves an earlier export whole."""
    project, target = desk.project, os.path.realpath(path)
    ours = [os.path.join(project.root, settings.NAME), *map(project.board_path, sessions.workspaces(desk))]
    if target in map(os.path.realpath, ours) or os.path.dirname(target) == project.folder:
        raise invalid(f"{path} is Punchlist's own. Name another file, like tasks.jsonl.")
    is_device = os.path.exists(path) and not os.path.isfile(path)
    lines, draft = export(desk), path if is_device else f"{target}.part"
    with open(draft, "w", encoding="utf-8", newline="\n") as file:
        file.writelines(lines)
    if not is_device:
        os.replace(draft, target)


def _is_unused(unit: Unit) -> bool:
    """Whether all that the space has came from its board, as in a fresh clone."""
    return all(event.actor == "board" and "origin" in event.detail for event in unit.history.since(0))


def restore(desk: Desk, space: Space, *, dry_run: bool) -> bool:
    """Put the space in place, with its history and verdicts. False if work was done here already."""

    def work(unit: Unit) -> bool:
        if not _is_unused(unit):
            return False
        unit.shelf.drop()
        done = {task.id for task in space.tasks if task.state == "done"}
        fits = all(unit.tasks.position_is_free(task.position) for task in space.tasks)
        offset = 0 if fits else unit.tasks.next_position()
        for task in space.tasks:
            waiting = sum(blocker not in done for blocker in task.blocked_by)
            token = make_token(task.id, task.hold, os.urandom(8)) if task.hold and task.lease else None
            unit.tasks.insert(task._replace(waiting=waiting, position=task.position + offset, token=token))
        for plan in space.plans:
            unit.shelf.put_plan(plan)
        for notice in space.notices:
            unit.shelf.put_notice(notice)
        unit.history.append(space.events)
        return True

    unused = not desk.office.database.exists() or desk.snapshot(_is_unused)
    if dry_run or not unused:
        return unused
    keeper = desk.keeper
    with desk.office.lock:
        if keeper:
            keeper.disown()
        restored, _ = desk.commit(work, Evidence(desk.project))
        if keeper:
            keeper.write()
    return restored
