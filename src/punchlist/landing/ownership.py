"""Which landing branch a dispatch uses. Each belongs to the person's branch from which it was begun."""

from collections.abc import Iterator
from urllib.parse import unquote

from .. import git
from ..model.errors import some
from ..model.faults import Alert, AlertKind
from ..model.submission import DEFAULT_BRANCH, OPEN_STATES
from ..tasks import sessions
from ..tasks.context import Context
from ..workers import registry
from . import following, own_commits, submissions
from .branch_settings import DETACHED, checked_out_in
from .landing_branch import LandingBranch
from .own_commits import OwnCommit


def usual_name(context: Context, source: str | None = None) -> str:
    """The landing branch for the checkout's branch: its own, if a dispatch has made it one."""
    own = _name_for(context, source or checked_out_in(context.project.worktree))
    return own if git.commit_of(context.project.root, f"refs/heads/{own}") else _name_for(context, None)


def for_dispatch(context: Context, into: str | None, worker: str) -> tuple[LandingBranch, str]:
    """The landing branch, and the person's branch that it is to belong to. Nothing is changed yet."""
    here = checked_out_in(context.project.worktree)
    branch = LandingBranch(context, into or _name_for(context, None), worker)
    owner = _owner(branch)
    if here == DETACHED and owner and _is_only_looking(branch, owner):
        return branch, owner
    if not into and git.commit_of(context.project.root, f"refs/heads/{_name_for(context, here)}"):
        own = LandingBranch(context, _name_for(context, here), worker)
        if _is_in_use(own, here):
            return own, here
    if not owner or owner == here or _was_renamed(branch, owner) or not _is_in_use(branch, owner):
        return branch, here
    return (branch, owner) if into else (LandingBranch(context, _name_for(context, here), worker), here)


def take(branch: LandingBranch, source: str) -> None:
    """Make the branch the source's. One that passes from another branch starts afresh, so that none of that rides along."""
    repository, owner, context = branch.repository, _owner(branch), branch.context
    tip, head = repository.tip(branch.name), git.commit_of(context.project.worktree, source)
    old, new = following.trail_of(branch, owner), following.trail_of(branch, source)
    if tip and head and owner and owner != source and following.is_ours(branch):
        if _was_renamed(branch, owner):
            repository.update_refs(*new.recording(old.followed or head))
        elif not _is_in_use(branch, owner):
            branch.move(tip, head, *old.recording(_head_of(branch, owner), tip))
    elif (followed := _followed_by_old_release(branch)) and not new.followed:
        repository.update_refs(*new.recording(followed))
    alive = {worker.id for worker in registry.alive(context.without_board())}
    workers = [each for each in branch.settings.workers if each in alive]
    branch.settings.begin(context.engine.project.settings, source, [*workers, branch.worker])


def undone_elsewhere(branch: LandingBranch) -> Iterator[Alert]:
    """For each other branch of the person's that has lost work which it had merged. No landing branch may have that now."""
    repository, prefix = branch.repository, following.FOLLOWED
    for source in (unquote(ref.removeprefix(prefix)) for ref in repository.refs_under(prefix)):
        trail = following.Trail(repository, source)
        head = (
            git.commit_of(repository.root, source)
            if source.startswith("refs/") and source != branch.source
            else None
        )
        if head and trail.is_rewritten(head) and (lost := _lacking(branch, trail, head, head, source)):
            name = source.removeprefix("refs/heads/")
            tasks = some((each.name for each in lost), 50)
            text = f"{name} no longer has the work of {tasks}. A dispatch from there brings it back."
            yield Alert(AlertKind.BRANCH, name, text)


def _name_for(context: Context, source: str | None) -> str:
    """Git cannot have `punchlist/landed` beside a branch named `punchlist`."""
    short = "detached" if source == DETACHED else (source or "").removeprefix("refs/heads/")
    name = f"punchlist/for/{short}" if source else DEFAULT_BRANCH
    taken = (f"refs/heads/{each}" for each in ("punchlist", "punchlist-landed"))
    is_taken = git.ask(context.project.root, "for-each-ref", "--format=%(refname)", *taken) or ""
    return (
        name.replace("/", "-", 1)
        if {"refs/heads/punchlist", "refs/heads/punchlist-landed"} & set(is_taken.split())
        else name
    )


def _owner(branch: LandingBranch) -> str | None:
    """Where this host has no record, the store may know, or else the commit that release 0.2.0 last followed."""
    if source := branch.settings.source or submissions.last_source(
        branch.context.without_board(), branch.name
    ):
        return source
    followed = _followed_by_old_release(branch)
    if not followed or branch.repository.contains("HEAD", followed):
        return None
    refs = branch.repository.git(
        "for-each-ref", "--format=%(refname)", f"--contains={followed}", "refs/heads"
    ).split()
    return next(
        (ref for ref in refs if not ref.startswith("refs/heads/punchlist/") and ref != branch.ref), None
    )


def _followed_by_old_release(branch: LandingBranch) -> str | None:
    return (
        None
        if branch.settings.source
        else git.commit_of(branch.repository.root, f"refs/punchlist/taken/{branch.name}")
    )


def _head_of(branch: LandingBranch, owner: str) -> str:
    """The commit of that branch, or its last known one if it is gone."""
    now = git.commit_of(branch.repository.root, owner) if owner != DETACHED else None
    return (
        now
        or following.trail_of(branch, owner).followed
        or git.commit_of(branch.context.project.worktree)
        or ""
    )


def _is_only_looking(branch: LandingBranch, owner: str) -> bool:
    """Whether a detached HEAD has nothing of its own."""
    head, repository = git.commit_of(branch.context.project.worktree) or "", branch.repository
    return owner != DETACHED and any(
        repository.contains(ref, head) for ref in (branch.ref, owner) if repository.has(ref)
    )


def _was_renamed(branch: LandingBranch, owner: str) -> bool:
    """Or was merged into the branch that is checked out, and deleted."""
    is_gone = owner == DETACHED or not branch.repository.has(owner)
    head = git.commit_of(branch.context.project.worktree) or ""
    return is_gone and branch.repository.contains(head, _head_of(branch, owner))


def _is_in_use(branch: LandingBranch, owner: str) -> bool:
    """Whether it has work that its owner lacks, or is about to get some."""
    context = branch.context.without_board()
    others = {worker.id for worker in registry.alive(context)}.intersection(branch.settings.workers) - {
        branch.worker
    }
    spaces = (context.in_space(space) for space in sessions.space_names(context))
    if others or any(submissions.under_way(each, branch.name, *OPEN_STATES) for each in spaces):
        return True
    tip = branch.repository.tip(branch.name)
    return bool(
        tip and _lacking(branch, following.trail_of(branch, owner), tip, _head_of(branch, owner), owner)
    )


def _lacking(
    branch: LandingBranch, trail: following.Trail, tip: str, head: str, source: str
) -> list[OwnCommit]:
    return own_commits.not_taken(branch.repository, trail.commits(branch, tip, head, source), head)
