"""Which folder a run gets, and what becomes of the work in it."""

import contextlib
import os
from collections.abc import Mapping

from ..execution import saving
from ..execution.agent_work import dropped_refs
from ..execution.folders import Folder, Folders, Occupant
from ..execution.saving import Saved
from ..model.policy import ClaimMode
from ..tasks import queries
from ..tasks.context import Context
from ..workers import runs
from . import submissions

_MOST_HELD = 16  # folders that go on showing a task's unlanded work, although a ref has it too
_OWN_FOLDER_WAIT = 5.0  # seconds, as another process may be saving its work or looking at it


class RunFolders:
    def __init__(self, context: Context, folders: Folders) -> None:
        self._context = context.without_board()
        self._folders = folders

    def take(self, task_id: str, last: str = "") -> Folder:
        """The task's own folder if that is free and not outdated, or else one whose last work is saved.

        Of those, the one at the path `last` comes first, since the agent's conversation can go on only there.
        """
        space, occupants = self._context.space, self._folders.occupants()
        own = [name for name, each in occupants.items() if each.is_for(space, task_id)]
        own.sort(key=lambda name: (occupants[name].is_spare, -occupants[name].run))
        saved = {name: each for name, each in occupants.items() if each.is_spare and name not in own}
        held = self._worth_showing(saved)
        spare = (name for name in saved if name not in held[-_MOST_HELD:])
        for name in (*own, *sorted(spare, key=lambda name: name not in last.split(os.sep))):
            if folder := self._folders.try_take(name, 0 if occupants[name].is_spare else _OWN_FOLDER_WAIT):
                with contextlib.ExitStack() as undo:
                    undo.callback(folder.release)
                    if self._make_usable(folder, task_id):
                        undo.pop_all()
                        return folder
        return self._folders.take_free("run")

    def passed_over(self, folder: Folder, task_id: str) -> list[str]:
        """What the agent that gets this folder should know of the task's other kept folders."""
        space, worktrees = self._context.space, self._context.project.worktrees
        return [
            f"An earlier attempt left unsettled work in {os.path.join(worktrees, name)}, and some of it may be "
            "missing here. Look at that folder's files, commits and stash without changing them, and bring "
            "over what belongs to the task."
            for name, each in self._folders.occupants().items()
            if name != folder.name and each.kept and each.is_for(space, task_id)
        ]

    def save(self, folder: Folder) -> Saved:
        """Commit the folder's work, and make that what its task's next run starts from."""
        saved, occupant = saving.save(folder), folder.occupant
        assert occupant
        submissions.keep_work(self._context.in_space(occupant.space), occupant.task, occupant.run, saved.head)
        occupant.saved = True
        folder.record(occupant)
        return saved

    def save_abandoned(self) -> None:
        """Save the work that dead dispatchers left in their folders."""
        for name, occupant in self._folders.occupants().items():
            if not occupant.saved and (folder := self._folders.try_take(name)):
                try:
                    if folder.occupant and not folder.occupant.saved:
                        self._save_after_crash(folder)
                finally:
                    folder.release()

    def _make_usable(self, folder: Folder, task_id: str) -> bool:
        """Save what the task left in the folder. False if its next run cannot work there."""
        occupant = folder.occupant
        if not occupant or not occupant.is_for(self._context.space, task_id):
            return not occupant or occupant.is_spare
        if not occupant.saved:
            self._save_after_crash(folder)
        if not occupant.kept or self._has_latest_work(occupant):
            return True
        saving.rescue(folder)  # the folder stays too, for what no commit can hold
        if occupant.work:
            folder.repository.update_refs(
                f"update {dropped_refs(occupant)}{occupant.work[:12]} {occupant.work}"
            )
        return False

    def _has_latest_work(self, occupant: Occupant) -> bool:
        """False if a run in another folder has changed the task's work since."""
        context = self._context
        later = [
            run for run in runs.of_task(context, occupant.task) if run.id > occupant.run and not run.errand
        ]
        # With no run between, the folder is right even if it was saved too late to set the task's work.
        return len(later) == 1 or any(
            task.work == occupant.work for task in queries.by_ids(context, [occupant.task])
        )

    def _save_after_crash(self, folder: Folder) -> None:
        self.save(folder)
        assert folder.occupant
        saving.delete_duplicate_refs(folder.repository, folder.occupant)

    def _worth_showing(self, occupants: Mapping[str, Occupant]) -> list[str]:
        """The folders whose tasks have stopped with that work unlanded, so that a person may want to look."""
        with_work = {name: each for name, each in occupants.items() if each.work}
        ids = [each.task for each in with_work.values()]
        stopped = {
            (space, task.id, task.work)
            for space in {each.space for each in with_work.values()}
            for task in queries.by_ids(self._context.in_space(space), ids)
            if task.state != "active" or task.hold == ClaimMode.REVIEW
        }
        return [name for name, each in with_work.items() if (each.space, each.task, each.work) in stopped]
