"""The refs that hold a task's work, and starting a folder with that work in it."""

from threading import Event

from ..config.project import worktree_name
from ..config.schema import Settings
from ..git.agent_git import AgentGit
from ..model.errors import Code, Refused, some
from . import conflict_markers, setup_files, submodules
from .folders import Assignment, Folder, Folders

WORK_REFS = "refs/punchlist/work/"
DROPPED_REFS = "refs/punchlist/dropped/"
SAVED = "Save the work so far"
# Git ends a conflict with the subject of the commit that it applied, so ours can be told from a test's fixture.
OUR_MARKER = rf"^>>>>>>> .*({SAVED}|[0-9a-f]{{40}})"


def work_ref(space: str, task_id: str, commit: str) -> str:
    return f"{WORK_REFS}{worktree_name(space, task_id)}/{commit[:12]}"


def task_of_ref(space: str, ref: str) -> str | None:
    """None for a work ref of another space."""
    name = ref.removeprefix(WORK_REFS).partition("/")[0]
    return name[:8] if name == worktree_name(space, name[:8]) else None


def dropped_refs(assignment: Assignment) -> str:
    """The start of the refs that hold what was once part of this task's work, and is not to land."""
    return f"{DROPPED_REFS}{worktree_name(assignment.space, assignment.task)}/"


def begin(
    folder: Folder, folders: Folders, assignment: Assignment, branch: str, settings: Settings, cancel: Event
) -> list[str]:
    """Make the folder ready for a run. Gives what the agent should know of it."""
    checkout, last = folder.checkout, folder.assignment
    remarks = _apply_earlier(folders, assignment, assignment.earlier) if assignment.earlier else []
    folder.record(None)
    folder.check_out(assignment.start, clean=not (last and last.is_for(assignment.space, assignment.task)))
    folder.make_clone({f"punchlist/task/{assignment.task}": assignment.start, branch: assignment.base})
    if failure := folder.set_up(settings, cancel):
        if not assignment.earlier:
            raise Refused(Code.SETUP_FAILED, f"the {failure}")
        remarks.append(f"With that work, the {failure}")

    if settings.dispatch.setup:
        folder.disarm()
    rewritten, assignment.made, _ = checkout.status()
    setup_files.note(checkout, assignment)
    assignment.rewritten = {path: checkout.store_file(path) for path in rewritten}
    assignment.submodules = submodules.statuses(checkout)
    assignment.clone = AgentGit(folder.repository, folder.top).signature()
    folder.record(assignment)
    return remarks


def _apply_earlier(folders: Folders, assignment: Assignment, earlier: str) -> list[str]:
    """Make the commit that the run starts from: the earlier work on the new base, with any conflicts marked."""
    with folders.borrowed("merge") as folder:
        checkout = folder.checkout
        checkout.reset(assignment.base)
        # Work that was set aside has its own subject, by which its markers would not be known as ours.
        saved = folders.repository.commit(f"{earlier}^{{tree}}", SAVED, f"{earlier}^")
        conflicts = checkout.apply(saved).conflicts
        notes = (conflict_markers.mark_beside(folder.top, path, SAVED) for path in conflicts)
        checkout.stage([*conflicts, *filter(None, notes)])
        assignment.start = folders.repository.commit(checkout.tree(), SAVED, assignment.base)
    remarks = ["The work of the earlier attempts is here, as the last commit."]
    if marked := conflict_markers.added(folders.repository, assignment.base, assignment.start, OUR_MARKER):
        remarks.append(f"Others' work was merged in. Resolve the conflicts in: {some(marked, 50)}")
    return remarks
