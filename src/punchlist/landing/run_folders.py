"""Which folder a run gets, and what becomes of the work in it."""

import contextlib
import os
from collections.abc import Mapping

from ..execution import saving
from ..execution.agent_work import dropped_refs
from ..execution.folders import Assignment, Folder, Folders
from ..execution.saving import Saved
from ..model.errors import PunchlistError
from ..model.policy import ClaimMode
from ..system import threads
from ..tasks import queries
from ..tasks.context import Context
from ..workers import runs
from . import cleanup, submissions

_SURPLUS_AFTER, _TRIM_EVERY = 600.0, 60.0  # seconds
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
        space, assignments = self._context.space, self._folders.assignments()
        own = [name for name, each in assignments.items() if each.is_for(space, task_id)]
        own.sort(key=lambda name: (assignments[name].is_spare, -assignments[name].run))
        saved = {name: each for name, each in assignments.items() if each.is_spare and name not in own}
        held = self._worth_showing(saved)
        spare = (name for name in saved if name not in held[-_MOST_HELD:])
        for name in (*own, *sorted(spare, key=lambda name: name not in last.split(os.sep))):
            if folder := self._folders.try_take(name, 0 if assignments[name].is_spare else _OWN_FOLDER_WAIT):
                with contextlib.ExitStack() as undo:
                    undo.callback(folder.release)
                    if self._make_usable(folder, task_id):
                        undo.pop_all()
                        return folder
        return self._folders.take_free("run")

    def passed_over(self, folder: Folder, task_id: str) -> list[str]:
        """What the agent that gets this folder should know of the task's other kept folders."""
        space, root = self._context.space, self._folders.root
        if folder.executor().is_sandbox:
            return []  # it could not look there
        return [
            f"An earlier attempt left unsettled work in {os.path.join(root, name)}, and some of it may be "
            "missing here. Look at that folder's files, commits and stash without changing them, and bring "
            "over what belongs to the task."
            for name, each in self._folders.assignments().items()
            if name != folder.name and each.kept and each.is_for(space, task_id)
        ]

    def save(self, folder: Folder) -> Saved:
        """Commit the folder's work, and make that what its task's next run starts from."""
        saved, assignment = saving.save(folder), folder.assignment
        assert assignment
        submissions.keep_work(
            self._context.in_space(assignment.space), assignment.task, assignment.run, saved.head
        )
        assignment.saved = True
        folder.record(assignment)
        return saved

    def save_abandoned(self) -> None:
        """Save the work that dead dispatchers left in their folders."""
        for name, assignment in self._folders.assignments().items():
            if not assignment.saved and (folder := self._folders.try_take(name)):
                try:
                    if folder.assignment and not folder.assignment.saved:
                        self._save_after_crash(folder)
                finally:
                    folder.release()

    def kept_trimmed(self) -> contextlib.AbstractContextManager[object]:
        return threads.repeating(lambda _: self.trim(), lambda: _TRIM_EVERY)

    def trim(self) -> None:
        """Remove the folders that only a busier moment needed."""
        with contextlib.suppress(PunchlistError, OSError):  # the next look tries again
            surplus, assignments = self._folders.surplus(_SURPLUS_AFTER), self._folders.assignments()
            held = self._worth_showing({name: each for name, each in assignments.items() if name in surplus})
            cleanup.remove_spare_folders(self._folders, (name for name in surplus if name not in held))

    def _make_usable(self, folder: Folder, task_id: str) -> bool:
        """Save what the task left in the folder. False if its next run cannot work there."""
        assignment = folder.assignment
        if not assignment or not assignment.is_for(self._context.space, task_id):
            return not assignment or assignment.is_spare
        if not assignment.saved:
            self._save_after_crash(folder)
        if not assignment.kept or self._has_latest_work(assignment):
            return True
        saving.rescue(folder)  # the folder stays too, for what no commit can hold
        if assignment.work:
            folder.repository.update_refs(
                f"update {dropped_refs(assignment)}{assignment.work[:12]} {assignment.work}"
            )
        return False

    def _has_latest_work(self, assignment: Assignment) -> bool:
        """False if a run in another folder has changed the task's work since."""
        context = self._context
        later = [
            run
            for run in runs.of_task(context, assignment.task)
            if run.id > assignment.run and not run.errand
        ]
        # With no run between, the folder is right even if it was saved too late to set the task's work.
        return len(later) == 1 or any(
            task.work == assignment.work for task in queries.by_ids(context, [assignment.task])
        )

    def _save_after_crash(self, folder: Folder) -> None:
        self.save(folder)
        assert folder.assignment
        saving.delete_duplicate_refs(folder.repository, folder.assignment)

    def _worth_showing(self, assignments: Mapping[str, Assignment]) -> list[str]:
        """The folders whose tasks have stopped with that work unlanded, so that a person may want to look."""
        with_work = {name: each for name, each in assignments.items() if each.work}
        ids = [each.task for each in with_work.values()]
        stopped = {
            (space, task.id, task.work)
            for space in {each.space for each in with_work.values()}
            for task in queries.by_ids(self._context.in_space(space), ids)
            if task.state != "active" or task.hold == ClaimMode.REVIEW
        }
        return [name for name, each in with_work.items() if (each.space, each.task, each.work) in stopped]
