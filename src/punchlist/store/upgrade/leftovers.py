"""Turning 0.1.0's worktrees into saved work and submissions, and dealing with 0.2.0's clones and notes.

Each worktree is saved under a ref, recorded in the store, marked, and only then removed. Every step can be done
twice, so the next command finishes an upgrade that was killed.
"""

import os
from collections.abc import Callable
from pathlib import Path

from ... import git
from ...config import clones_folder
from ...config.project import DEFAULT_WORKSPACE, Project, worktree_name
from ...git.repository import Repository
from ...model import lifecycle
from ...model.errors import Refused, StoreError
from ...model.event import Action, Event
from ...model.policy import ClaimMode
from ...model.run import UNCOUNTED, Outcome, RunClaim
from ...model.status import IN_PROGRESS
from ...model.submission import DEFAULT_BRANCH, Submission, SubmissionState
from ...model.task import Task, difference
from ...system import locks, process
from ...system.files import remove_tree
from ..database import Database, Transaction
from ..history import History
from ..runs import Runs
from ..spaces import Spaces
from ..submissions import Submissions
from ..tasks import Tasks
from . import LEFT, PASSED, QUEUE, WORKTREES, clones_in_checkout, old_clones, old_worktrees
from .worktree import BRANCHES, Saved, Worktree

_SAVED = ".saved"  # ends the name of the marker beside a worktree that is being removed
_MOVES = (Action.QUEUED, Action.COMPLETED, Action.MOVED, Action.BLOCKED, Action.CANCELLED, Action.REOPENED)


def upgrade(
    project: Project, database: Database, lock: locks.FolderLock, warn: Callable[[str], None]
) -> None:
    if not os.access(project.folder, os.W_OK):
        return
    try:
        with lock:
            remove_tree(project.in_folder(PASSED))
            if old_worktrees(project) and database.exists():
                _Upgrade(project, database, warn).run()
            if (names := clones_in_checkout(project)) and database.exists():
                repository, root = Repository(project, ()), clones_folder.claim(project, database.identity)
                for name in sorted(names, key=lambda name: (len(name), name)):
                    old_clones.take_over(os.path.join(project.in_folder(WORKTREES), name), repository, root)
    except StoreError:
        return  # the command meets the same fault, and reports it
    except (Refused, OSError) as error:
        warn(
            f"The work that an older Punchlist kept in {project.in_folder(WORKTREES)} is not saved yet. {error}"
        )


class _Upgrade:
    def __init__(self, project: Project, database: Database, warn: Callable[[str], None]) -> None:
        self._project = project
        self._database = database
        self._warn = warn
        self._spaces = [DEFAULT_WORKSPACE, *database.read(lambda sql: Spaces(sql, "").names())]
        self._repository = Repository(project, self._spaces)

    def run(self) -> None:
        found = old_worktrees(self._project)
        branches = {ref.removeprefix(BRANCHES) for ref in self._repository.refs_under(BRANCHES)}
        for name in sorted(branches - found):
            # A branch with no folder may belong to another project in this repository.
            if self._task(name) and not os.path.exists(self._worktree(name).top + LEFT):
                self._take_over(name)
        for name in sorted(found - {QUEUE}):
            self._take_over(name)
        if old_worktrees(self._project) == {QUEUE}:
            self._worktree(QUEUE).remove()

    def _worktree(self, name: str) -> Worktree:
        return Worktree(self._repository, os.path.join(self._project.in_folder(WORKTREES), name))

    def _space(self, name: str) -> str | None:
        return next((space for space in self._spaces if worktree_name(space, name[:8]) == name), None)

    def _task(self, name: str) -> Task | None:
        space = self._space(name)
        return self._database.read(lambda sql: Tasks(sql, space).get(name[:8])) if space else None

    def _take_over(self, name: str) -> None:
        worktree, space = self._worktree(name), self._space(name)
        if not os.path.exists(worktree.top + _SAVED):
            if space and not self._end_runs(space, name[:8]):
                return
            is_saved = space is not None and self._save(worktree, space)
            if not is_saved or process.is_in_use(worktree.top):
                self._warn(
                    f"Punchlist 0.1.0 kept work in {worktree.top}. The folder is in use, or has something that "
                    "no commit can hold. Take what you need, and remove it with `git worktree remove --force`."
                )
                Path(worktree.top + LEFT).touch()
                return
            Path(worktree.top + _SAVED).touch()
        worktree.remove()
        os.remove(worktree.top + _SAVED)

    def _end_runs(self, space: str, task_id: str) -> bool:
        """End the agents and checks that outlived their dispatcher. False if that dispatcher is still alive."""
        for run in self._database.read(lambda sql: Runs(sql, space).in_progress_on(task_id)):
            if os.path.exists(path := self._project.in_folder(f"dispatchers/{run.worker}")):
                if (descriptor := locks.open_locked(path, 0)) is None:
                    return False
                os.close(descriptor)
                process.end_tagged(run.worker)
        return True

    def _save(self, worktree: Worktree, space: str) -> bool:
        """Whether the refs now have all that the worktree has."""
        repository, task_id = self._repository, worktree.name[:8]
        offers = self._database.read(lambda sql: History(sql, space).with_action(Action.QUEUED))
        offers.sort(key=lambda event: event.subject != task_id)
        branch = offers[0].detail["branch"] if offers else DEFAULT_BRANCH
        tip = repository.tip(branch) or git.run(repository.root, "rev-parse", "HEAD")
        if not (saved := worktree.save(tip)):
            return not worktree.has_files
        commit = offers[0].detail.get("commit") if offers and offers[0].subject == task_id else None
        landed = commit if commit and git.is_ancestor(repository.root, commit, tip) else None
        is_checked_alone = self._project.settings.asks_for_review and not landed
        state = SubmissionState.CHECKING if is_checked_alone else SubmissionState.QUEUED
        draft = Submission(
            id=0,
            task=task_id,
            run=None,
            agent="",
            branch=branch,
            base=saved.base,
            head=saved.head,
            files=saved.files,
            state=state,
            commit=landed,
            intent=landed,  # the queue then records that it has landed
        )
        self._database.write(lambda sql: _record(sql, space, saved, draft))
        return saved.is_whole


def _record(sql: Transaction, space: str, saved: Saved, draft: Submission) -> None:
    tasks = Tasks(sql, space)
    task = tasks.get(draft.task)
    if not task or task.work or Submissions(sql, space).open_of(task.id):
        return  # a run on another host has done later work, or this is a second try
    queued = _last_queued(History(sql, space).about(task.id))
    if queued and saved.is_whole:
        is_held = task.hold == ClaimMode.LANDING and task.owner == queued.actor
        if is_held or task.ready:
            _submit(sql, space, task, queued, draft)
    tasks.set_work(task.id, saved.head if saved.files else None)


def _last_queued(events: list[Event]) -> Event | None:
    """0.1.0's last step in landing finished work, if nothing came of it."""

    def is_judged(event: Event) -> bool:
        return event.action == Action.RUN_ENDED and event.detail["outcome"] not in (*UNCOUNTED, Outcome.LOST)

    steps = [event for event in events if event.action in _MOVES or is_judged(event)]
    is_waiting = steps and steps[-1].action == Action.QUEUED and "submission" not in steps[-1].detail
    return steps[-1] if is_waiting else None


def _submit(sql: Transaction, space: str, task: Task, queued: Event, draft: Submission) -> None:
    """The run that waited for the queue ends, and a submission holds its task."""
    runs, submissions = Runs(sql, space), Submissions(sql, space)
    agent, _, worker = queued.actor.rpartition("#")
    run = next((each.id for each in runs.in_progress_on(task.id) if each.worker == worker), None)
    if run:
        runs.update(run, outcome=Outcome.SUBMITTED, claim=RunClaim.SUBMITTED, ended_at=queued.at)
    note = queued.detail.get("note", "")
    submission = submissions.put(
        draft._replace(id=submissions.next_id(), run=run, agent=agent, note=note, created_at=queued.at)
    )
    held = lifecycle.submit(task)
    if task.state != "active":  # 0.1.0 was stopped, and gave the task back
        held = held._replace(
            status=IN_PROGRESS,
            stage=task.stage or task.status,
            owner=queued.actor,
            claimed_at=sql.now,
            updated_at=sql.now,
        )
        detail = {"submission": submission.id, "branch": draft.branch, "note": note}
        event = Event(0, sql.now, queued.actor, Action.QUEUED, task.id, *difference(task, held), detail)
        History(sql, space).append([event])
    Tasks(sql, space).update(task, held)
