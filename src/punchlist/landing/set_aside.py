"""Landed work that no longer applies to the person's commits, and so is taken off the landing branch."""

from collections.abc import Collection, Sequence

from .. import git
from ..execution.agent_work import work_ref
from ..git import merged
from ..git.repository import Repository
from ..model import lifecycle
from ..model.errors import Code, Refused
from ..model.event import Action
from ..model.proof import Proof
from ..model.status import BLOCKED, DONE
from ..model.submission import Submission, SubmissionState
from ..model.task import Task, label, stage_of
from ..tasks import adding, sessions, subtasks, transitions, validation
from ..tasks.context import Context
from ..tasks.submission_moves import move
from ..tasks.transactions import reads, writes
from ..tasks.unit_of_work import UnitOfWork
from . import own_commits, submissions
from .landing_branch import LandingBranch
from .own_commits import OwnCommit

_ASIDE = "refs/punchlist/aside/"


def refs(repository: Repository) -> dict[str, str]:
    return repository.refs_under(_ASIDE)


def commits(repository: Repository) -> list[OwnCommit]:
    return own_commits.named(repository, refs(repository).values())


def with_dependents(
    branch: LandingBranch, misfit: OwnCommit, among: Sequence[OwnCommit], why: str
) -> list[OwnCommit]:
    """Keep the commit under a ref, with its task's other commits and those that build on it. Gives them all."""
    task_id = misfit.task or misfit.reverts
    context = _context_of(branch.context, task_id)
    later = _later_work(context, task_id or "") if not misfit.reverts else []
    gone = [
        each
        for each in among
        if each == misfit or (misfit.task and (each.task or each.reverts) in (task_id, *later))
    ]
    branch.repository.update_refs(*(f"update {_ASIDE}{each.commit[:12]} {each.commit}" for each in gone))
    # Work that a later commit on the branch had reverted is no loss.
    lost = [
        each
        for at, each in enumerate(gone)
        if not any(each.task and each.task == o.reverts for o in gone[at:])
    ]
    for each in (each for each in reversed(lost) if each == misfit or not each.reverts):
        reason = why if each.task == misfit.task else f"It builds on {misfit.name}, which was set aside."
        task = _record(
            context,
            each,
            f"Its work was taken off {branch.name}, and is kept as {each.commit[:12]}. {reason}",
        )
        branch.repository.update_refs(f"update {work_ref(context.space, task.id, each.commit)} {each.commit}")
    return gone


def accept(context: Context, references: Sequence[str]) -> list[Task]:
    """The person says that their checkout has this work, in whatever form."""
    root, head = context.project.root, git.commit_of(context.project.worktree) or ""
    tasks, landed, works = _accept(context, references)
    updates = [merged.accepting(commit, head) for commit in landed if git.commit_of(root, commit)]
    updates += [f"delete {work_ref(context.space, task_id, commit)}" for task_id, commit in works]
    git.run(root, "update-ref", "--stdin", given="".join(f"{line}\n" for line in updates))
    return tasks


def in_landing_order(branch: LandingBranch, copies: Collection[OwnCommit], source: str) -> list[OwnCommit]:
    """Those whose tasks have landed for this branch of the person's. A task's revert lies between its two works."""
    landed = {
        task: [
            each
            for each in _committed(_context_of(branch.context, task).without_board(), task)
            if each.source in (None, source)
        ]
        for task in {each.task or each.reverts or "" for each in copies}
    }
    by_commit = {each.commit or "": each for found in landed.values() for each in found}
    by_identity = {
        each.identity: by_commit[each.commit] for each in own_commits.named(branch.repository, by_commit)
    }

    def age(copy: OwnCommit) -> tuple[bool, int, int]:
        """Without its original, a commit counts as its task's first, and a revert comes last."""
        known = by_identity.get(copy.identity)
        submission = known or landed[copy.task or copy.reverts or ""][0]
        return not known and bool(copy.reverts), submission.revision, submission.id

    return sorted((each for each in copies if landed[each.task or each.reverts or ""]), key=age)


def originals(branch: LandingBranch, copies: Sequence[OwnCommit]) -> list[str]:
    """The commits that the proofs of these tasks name. A replay has given the branch copies of them."""
    identities = {each.identity for each in copies}
    tasks = {each.task for each in copies if each.task}
    landed = (
        s.commit for task in tasks for s in submissions.of_task(_context_of(branch.context, task), task)
    )
    found = own_commits.named(branch.repository, filter(None, landed))
    return [each.commit for each in found if each.identity in identities]


def _context_of(context: Context, task_id: str | None) -> Context:
    """Several workspaces can land on one branch."""
    spaces = (context.space, *sessions.space_names(context.without_board())) if task_id else ()
    others = (context.in_space(space) for space in spaces)
    return next(
        (each for each in others if submissions.of_task(each.without_board(), task_id or "")), context
    )


@reads
def _committed(uow: UnitOfWork, task_id: str) -> list[Submission]:
    return uow.submissions.committed(task_id)


@reads
def _later_work(uow: UnitOfWork, task_id: str) -> list[str]:
    return [each.id for each in subtasks.later_work(uow, task)] if (task := uow.tasks.get(task_id)) else []


@writes()
def _record(uow: UnitOfWork, commit: OwnCommit, reason: str) -> Task:
    """Block its task, with the commit as the work that a next run starts from. A commit that has no such task gets one."""
    task = uow.tasks.get(commit.task or "")
    its = uow.submissions.of_task(task.id) if task else []
    landed = [each for each in its if each.is_on_branch]
    if (
        task
        and not landed
        and its
        and its[-1].state == SubmissionState.SET_ASIDE
        and task.work == commit.commit
    ):
        return task  # a crash, or another host, kept the branch from being moved
    if not task or not landed or task.state != "done" or task.work or not validation.has_open_plan(uow, task):
        title = f"Bring back {commit.commit[:12]}: {commit.subject[:200]}".strip()
        if same := [each for each in uow.tasks.titled(title) if each.work == commit.commit]:
            return same[0]
        added = adding.add_one(uow, {"title": title, "status": BLOCKED, "blocked_reason": reason})
        uow.tasks.set_work(added.id, commit.commit)
        aside = Submission(uow.submissions.next_id(), added.id, None, "", "", commit.parent, commit.commit)
        uow.submissions.put(
            aside._replace(
                state=SubmissionState.SET_ASIDE,
                created_at=uow.now,
                ended_at=uow.now,
                commit=commit.commit,
                reason=reason,
            )
        )
        return added
    for started in (each for each in subtasks.later_work(uow, task) if each.state == "active"):
        transitions.change(
            uow, started, {"status": stage_of(started)}, force=True
        )  # it would land without this
    move(uow, landed[-1], SubmissionState.SET_ASIDE, reason=reason)
    task = uow.get(task.id)
    after = lifecycle.set_status(task, BLOCKED, reason)._replace(work=commit.commit)
    return transitions.save(uow, task, after, Action.BLOCKED, commit=commit.commit)


@writes()
def _accept(
    uow: UnitOfWork, references: Sequence[str]
) -> tuple[list[Task], list[str], list[tuple[str, str]]]:
    """Gives the tasks, the commits that their proofs name, and the work that each had kept."""
    if uow.caller.is_run:
        raise Refused(Code.NOT_A_PERSON, "Only a person can say that they have taken some work.")
    tasks, landed, works = {task.id: task for task in map(uow.get, references)}, [], []
    for task_id in tasks:
        task, latest = uow.get(task_id), uow.submissions.latest(task_id)
        if (
            not (latest and latest.commit and latest.state == SubmissionState.SET_ASIDE)
            or task.state == "active"
        ):
            raise Refused(Code.NOT_LANDED, f"{label(task)} has no work that was set aside.")
        move(uow, latest, SubmissionState.LANDED, reason=None)
        done = lifecycle.complete(task, DONE, Proof("commit", latest.commit, "attested"), uow.now)
        transitions.save(uow, task, done._replace(work=None), Action.COMPLETED)
        landed.append(latest.commit)
        works += [(task_id, task.work)] if task.work else []
    return uow.tasks.many(list(tasks)), landed, works
