"""Keeping the landing branch on top of the person's commits, whatever they do to their own branch.

The branch is always their latest commit and the landed work that this lacks. Work leaves it only on exact evidence that
they have it, and comes back if they undo that. Work that no longer applies is set aside.
"""

import bisect
import contextlib
from collections.abc import Sequence
from threading import Event
from urllib.parse import quote

from .. import git
from ..git import merged
from ..git.repository import Repository
from ..model.check_run import CheckRun, Purpose
from ..model.errors import Code, Refused, some
from ..model.failure import cause
from . import own_commits, queue_lease, set_aside, taken_out
from .landing_branch import LandingBranch
from .own_commits import SQUASHED, OwnCommit, Replay

DEFAULT_NAMES = ("punchlist/landed", "punchlist-landed")
STARTED = "refs/punchlist/started/"  # has a ref for each branch that we made
FOLLOWED = "refs/punchlist/followed/"


class Trail:
    """What is remembered of the work for one of the person's branches, so that a merge which they undo is noticed."""

    def __init__(self, repository: Repository, name: str) -> None:
        self._repository = repository
        self._followed = FOLLOWED + quote(name, safe="")  # their commit that was last followed
        self._squashed = (
            f"{SQUASHED}{quote(name, safe='')}/"  # old tips, each named for the commit that replaced it
        )

    @property
    def followed(self) -> str | None:
        return git.commit_of(self._repository.root, self._followed)

    def is_rewritten(self, head: str) -> bool:
        return bool(last := self.followed) and not self._repository.contains(head, last or "")

    def is_restored(self, head: str, later: str) -> bool:
        """Whether the later commit has again what `head` had dropped."""
        return later != head and self.is_rewritten(head) and not self.is_rewritten(later)

    def recording(self, head: str, replaced: str | None = None) -> list[str]:
        """Instructions for `git update-ref`. The old tips stay under refs, also since proofs name their commits."""
        undone = self._undone(head) if replaced else {}
        tips = {*undone.values(), *filter(None, [replaced])}
        kept = {f"{self._squashed}{head}-{tip[:12]}": tip for tip in tips}
        updates = [f"update {ref} {tip}" for ref, tip in ({self._followed: head} | kept).items()]
        return updates + [f"delete {ref}" for ref in undone if ref not in kept]

    def commits(self, branch: LandingBranch, tip: str, head: str, source: str) -> list[OwnCommit]:
        """The commits that `head` lacks as ancestors, and that belong on top of it, oldest first."""
        repository, last = self._repository, self.followed
        if not last or not self.is_rewritten(head):
            return own_commits.between(repository, tip, head)
        # What is left of their old commits goes, but not the work that those had merged.
        own = own_commits.between(repository, tip, head, last)
        seen = {each.identity for each in (*own, *set_aside.commits(repository))}
        back: dict[object, OwnCommit] = {}
        for old in (*self._undone(head).values(), last):
            lost = own_commits.between(repository, old, head)
            ours = (each for each in lost if merged.ends_with_trailer(each.message))
            back |= {
                each.identity: back.get(each.identity, each) for each in ours if each.identity not in seen
            }
        return set_aside.in_landing_order(branch, back.values(), source) + own

    def _undone(self, head: str) -> dict[str, str]:
        refs = self._repository.refs_under(self._squashed)
        replaced_by = {ref: ref.removeprefix(self._squashed).partition("-")[0] for ref in refs}
        return {
            ref: refs[ref]
            for ref, commit in replaced_by.items()
            if not self._repository.contains(head, commit)
        }


def trail_of(branch: LandingBranch, source: str | None = None) -> Trail:
    """The usual landing branches pass from one of the person's branches to another, so theirs goes by the source."""
    return Trail(branch.repository, (source or branch.source) if is_usual(branch.name) else branch.name)


def is_usual(name: str) -> bool:
    """Whether a dispatch picks this landing branch by itself, without `--into`."""
    return name in DEFAULT_NAMES or name.startswith(("punchlist/for/", "punchlist-for/"))


def usual_branches(repository: Repository) -> list[str]:
    names = (ref.removeprefix("refs/heads/") for ref in repository.refs_under("refs/heads/"))
    return list(filter(is_usual, names))


def follow(branch: LandingBranch, head: str, cancel: Event) -> bool:
    """Start the branch at the person's commit, or bring that in. False if it is their own branch."""
    repository, trail = branch.repository, trail_of(branch)
    last = noted = trail.followed
    with contextlib.ExitStack() as held:
        while True:
            tip = repository.tip(branch.name)
            if tip and not is_ours(branch):
                return repository.contains(tip, head)
            if noted != head:  # before the move, so that nothing lands on a revert that is not yet known
                taken_out.note(branch, last, noted := head)
            started = [] if tip else [f"update {STARTED}{branch.name} {head}"]
            aside = set_aside.refs(repository)
            new, is_replayed = _next_tip(branch, trail, tip or head, head, cancel)
            now = (is_replayed and branch.persons_commit()) or head
            if trail.is_restored(head, now) and set_aside.refs(repository) == aside:
                head = now  # the replay is needless, and has left no trace
                continue
            if new == tip and last == head:
                return True
            if branch.move(tip, new, *started, *trail.recording(head, tip if is_replayed else None)):
                branch.forget()
                return True
            held.enter_context(queue_lease.seized(branch))  # or a busy queue would overtake every try


def is_ours(branch: LandingBranch) -> bool:
    return branch.name in DEFAULT_NAMES or branch.repository.has(STARTED + branch.name)


def merge_from_forge(branch: LandingBranch, head: str, cancel: Event, accepted: str | None = None) -> None:
    """Bring in a commit that the person may not have yet. `accepted` is a commit that the forge says it has merged there."""
    repository = branch.repository
    if accepted and repository.has(accepted):
        _accept(branch, own_commits.between(repository, accepted, head), head)
    while (tip := repository.tip(branch.name)) and not repository.contains(tip, head):
        own = own_commits.between(repository, tip, head)
        left = own_commits.not_taken(repository, own, head)
        new = (
            head
            if repository.contains(head, tip)
            else _merged(branch, tip, head, cancel)
            if left == own
            else None
        )
        if not new:
            replayed = _replayed(branch, left, head)
            failed = None if replayed.conflicts else _failure(branch, replayed.top(head), head, cancel)
            if replayed.conflicts or failed:
                paths = [path for each in replayed.conflicts.values() for path in each]
                why = (
                    f"After the merge, the {failed.report}" if failed else f"They conflict in {some(paths)}."
                )
                raise Refused(
                    Code.CANNOT_TAKE_IN,
                    f"The forge's commits cannot be merged into {branch.name}. Pull them, and dispatch again. {why}",
                )
            new = replayed.top(head)
        if branch.move(tip, new, f"update {SQUASHED}{tip[:12]} {tip}"):
            branch.forget()


def _accept(branch: LandingBranch, taken: Sequence[OwnCommit], at: str) -> None:
    """From now on, a history with the commit `at` counts as having these, and those of which they are copies."""
    commits = {*set_aside.originals(branch, taken), *(each.commit for each in taken)}
    branch.repository.update_refs(*(merged.accepting(each, at) for each in commits))


def _next_tip(branch: LandingBranch, trail: Trail, tip: str, head: str, cancel: Event) -> tuple[str, bool]:
    """Also gives whether it leaves commits of the old tip behind."""
    repository, is_rewritten = branch.repository, trail.is_rewritten(head)
    if not is_rewritten and repository.contains(tip, head):
        return tip, False
    if not is_rewritten and repository.contains(head, tip):
        return head, False
    own = trail.commits(branch, tip, head, branch.source)
    left = own_commits.not_taken(repository, own, head)
    if not is_rewritten and left == own and (new := _merged(branch, tip, head, cancel)):
        return new, False
    kept = _replay_setting_aside(branch, left, head, cancel)
    for each, top in kept.empty:
        _accept(branch, [each], top)
    if kept.tops and left != own:
        branch.context.engine.warn(
            f"You took only part of {branch.name}. This work stays on it, and comes with your next merge: "
            f"{some([each.name for each, _ in kept.tops])}."
        )
    return kept.top(head), True


def _merged(branch: LandingBranch, tip: str, head: str, cancel: Event) -> str | None:
    """A merge keeps the landed commits as they are. None if it conflicts, even in a changelog, or breaks the check."""
    repository = branch.repository
    with branch.folders.borrowed("merge") as folder:
        folder.checkout.reset(head)
        if (made := folder.checkout.merge(tip)).conflicts or made.disputed_changelogs:
            return None
        message = f"Merge {head[:12]} into {branch.name}"
        commit = repository.commit(folder.checkout.tree(), message, tip, head, signing=repository.signing)
    return None if _failure(branch, commit, head, cancel) else commit


def _replayed(branch: LandingBranch, commits: Sequence[OwnCommit], head: str) -> Replay:
    with branch.folders.borrowed("merge") as folder:
        return own_commits.replay(folder, commits, head, branch.copies)


def _replay_setting_aside(
    branch: LandingBranch, commits: list[OwnCommit], head: str, cancel: Event
) -> Replay:
    """Replay the commits. The first that conflicts or breaks the check is set aside with its dependents, and so on."""
    while True:
        replayed = _replayed(branch, commits, head)
        if misfit := next((each for each in commits if each.commit in replayed.conflicts), None):
            why = f"It conflicts with your commits in {some(replayed.conflicts[misfit.commit])}."
        elif failed := _failure(branch, replayed.top(head), head, cancel):
            tops = replayed.tops
            first = bisect.bisect(
                tops, False, hi=len(tops) - 1, key=lambda top: bool(_failure(branch, top[1], head, cancel))
            )
            misfit, why = tops[first][0], cause(f"Beside your commits, the {failed.report}")
        else:
            return replayed
        gone = set_aside.with_dependents(branch, misfit, commits, why)
        commits = [each for each in commits if each not in gone]


def _failure(branch: LandingBranch, commit: str, head: str, cancel: Event) -> CheckRun | None:
    """How the project's check fails on the commit, if it passes on the person's own."""
    check = branch.context.project.settings.check_for(None)
    if not check or commit == head:
        return None
    ran = branch.checker.run_until_passed(commit, check, None, Purpose.BRANCH, cancel)
    is_red = (
        ran.failure and branch.checker.run(head, check, None, Purpose.BRANCH, cancel, afresh=True).failure
    )
    return ran if ran.failure and not is_red else None
