"""Which folder a run gets, and what becomes of the work in it."""

from ..tracker import queries, submissions
from ..tracker.context import Context
from . import saving
from .folders import Folder, Folders, Occupant
from .saving import Saved

_MOST_HELD = 16  # folders that go on showing a task's unlanded work, although a ref has it too


class RunFolders:
    def __init__(self, context: Context, folders: Folders) -> None:
        self._context = context.without_board()
        self._folders = folders

    def take(self, task_id: str) -> Folder:
        """The task's own folder if that is free, or else one whose last work is saved."""
        space, occupants = self._context.space, self._folders.occupants()
        own = [name for name, each in occupants.items() if each.is_for(space, task_id)]
        saved = {name: each for name, each in occupants.items() if each.is_spare and name not in own}
        held = [name for name, each in saved.items() if self._is_worth_showing(each)]
        for name in (*own, *(name for name in saved if name not in held[-_MOST_HELD:])):
            if folder := self._folders.try_take(name):
                if name in own and folder.occupant and not folder.occupant.saved:
                    self._save_after_crash(folder)
                now = folder.occupant
                if not now or now.is_for(space, task_id) or now.is_spare:
                    return folder
                folder.release()
        return self._folders.take_free("run")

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

    def _save_after_crash(self, folder: Folder) -> None:
        self.save(folder)
        assert folder.occupant
        saving.delete_duplicate_refs(folder.repository, folder.occupant)

    def _is_worth_showing(self, occupant: Occupant) -> bool:
        """Whether its task has stopped with this work unlanded, so that a person may want to look."""
        found = (
            queries.by_ids(self._context.in_space(occupant.space), [occupant.task]) if occupant.work else []
        )
        return any(task.work == occupant.work and task.state != "active" for task in found)
