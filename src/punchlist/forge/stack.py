"""A pull request for each landed task, each based on those that it needs.

`Stack.update` compares what should be with what the forge has, from the bottom up, and mends the difference. So it
serves for a first run, a run after a crash, and one after a merge or a push.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ..git.remote import Remote
from ..landing import own_commits
from ..landing.landing_branch import LandingBranch
from ..landing.own_commits import OwnCommit
from ..model.errors import Code, Refused, some
from ..model.forge import PullRequest
from ..model.task import Task
from ..tasks import queries
from ..tasks.context import Context
from . import body, branches, pull_request_records
from .api import Forge

_BRANCHES = "punchlist/each/"
_BASES = "punchlist/under/"  # for a task that stands on several pull requests, a branch that merges those
_MOST_LEFT_OUT = 8  # pull requests that are tried, one by one, for whether a task passes without them


class Layer(NamedTuple):
    """One pull request of the stack, as it now is on the forge."""

    pull: PullRequest
    files: frozenset[str]
    under: frozenset[str]  # the tasks of the layers that it stands on, directly or not
    news: str = ""

    @property
    def task(self) -> str:
        return self.pull.tasks[0]


class _Offer(NamedTuple):
    on: list[Layer]
    start: str  # the commit of its base that it stands on
    head: str


class Stack:
    def __init__(
        self, context: Context, forge: Forge, landing: LandingBranch, trunk: str, trunk_tip: str
    ) -> None:
        """The `trunk` is the branch that all the work is meant for."""
        self._context, self._forge, self._landing = context, forge, landing
        self._repository = landing.repository
        self._remote = Remote(context.project, forge.settings.remote, context.cancel)
        self._trunk, self._trunk_tip = trunk, trunk_tip
        self._layers: dict[str, Layer] = {}  # by each task whose work it has
        self._failed: set[str] = set()
        self._unmerged = [
            each
            for each in branches.missing_from(landing, landing.tip(), trunk_tip)
            if each.task or each.reverts
        ]
        self.errors: list[str] = []

    def update(self, *, opens: bool, draft: bool = False) -> list[Layer]:
        """Unless it `opens` new pull requests, it only keeps those up to date that were asked for."""
        self._remote.fetch(_BRANCHES.rstrip("/"))
        self._remote.fetch(_BASES.rstrip("/"))
        for pull in self._wanted(opens):
            try:
                self._layers |= dict.fromkeys(pull.tasks, self._bring_up_to_date(pull, draft))
            except Refused as refusal:
                if refusal.code not in (
                    Code.MERGE_CONFLICT,
                    Code.CHECK_FAILED,
                    Code.WORK_CHANGED,
                    Code.NOT_READY,
                ):
                    raise
                self._failed.update(pull.tasks)
                self.errors.append(
                    f"{pull.url or f'The work of {pull.tasks[0]}'} was not pushed. {refusal.message}"
                )
        return list({layer.task: layer for layer in self._layers.values()}.values())

    def _wanted(self, opens: bool) -> Iterator[PullRequest]:
        """In the order in which their work landed. One that a person has closed is not opened again."""
        known = pull_request_records.stacked(self._context, self._landing.name)
        seen: set[str] = set()
        reverted = pull_request_records.reverted_among(
            self._context, [each.task or "" for each in self._unmerged]
        )
        for task_id in dict.fromkeys(each.task or each.reverts or "" for each in self._unmerged):
            its = [pull for pull in known if task_id in pull.tasks]
            pull = next((each for each in its if each.state == "open"), None)
            # One that was merged is still missing from the trunk if its base never got there.
            is_new = (
                not pull
                and task_id not in reverted
                and (opens or its)
                and all(each.state == "merged" for each in its)
            )
            if is_new:
                name = _BRANCHES + task_id.lower()
                pull = PullRequest(name, self._landing.name, self._trunk, "", (task_id,), trunk=self._trunk)
                pull = next(
                    (pull._replace(head=old.head, start=old.start) for old in its if old.branch == name), pull
                )
            if pull and pull.branch not in seen:
                seen.add(pull.branch)
                yield pull

    def _bring_up_to_date(self, pull: PullRequest, draft: bool) -> Layer:
        theirs = self._remote.copy(pull.branch)
        if theirs and theirs == pull.earlier[0] != pull.head:  # a crash came before the last push
            pull = pull._replace(head=theirs, start=pull.earlier[1])
        if theirs and not pull.head:
            raise Refused(
                Code.WORK_CHANGED, f"Someone else has pushed {pull.branch}. Delete it there, if it is stale."
            )
        if theirs and theirs != pull.head:
            pull = pull._replace(is_shared=True)
        commits = [each for each in self._unmerged if (each.task or each.reverts) in pull.tasks]
        files = frozenset(
            path for each in commits for path in self._repository.changed_files(each.parent, each.commit)
        )
        offer = self._offer(pull, theirs, commits, files)
        base = self._base_for(pull, offer)
        done = {
            task.id for task in queries.by_ids(self._context, [pull.follow_up or ""]) if task.state == "done"
        }
        changes = {
            "head": offer.head,
            "start": offer.start,
            "earlier": (theirs or "", pull.start),
            "base": base,
            "is_shared": pull.is_shared,
        }
        changes |= {"on": tuple(each.task for each in offer.on), **({"follow_up": None} if done else {})}
        was_base, pull = pull.base, pull_request_records.save(self._context, pull, **changes)
        if offer.head != theirs:
            self._push(pull.branch, offer.head, theirs)
        pull, is_new = self._describe(pull, commits, offer, draft)
        news = "was opened" if is_new else "was updated" if offer.head != theirs or base != was_base else ""
        return Layer(
            pull, files, frozenset(task for each in offer.on for task in (each.task, *each.under)), news
        )

    def _offer(
        self, pull: PullRequest, theirs: str | None, commits: list[OwnCommit], files: frozenset[str]
    ) -> _Offer:
        """On its blockers alone if that works. Else also on those that change its files, and else on all that it needs."""
        tasks = pull_request_records.with_blockers(
            self._context, [each.id for each in queries.by_ids(self._context, pull.tasks)], None
        )
        if failed := self._failed.intersection([*(each.id for each in tasks), *pull.on]):
            raise Refused(Code.NOT_READY, f"It builds on {some(sorted(failed))}.")
        every = list({layer.task: layer for layer in self._layers.values()}.values())
        needed = {
            self._layers[each].task
            for each in (*(task.id for task in tasks), *pull.on)
            if each in self._layers
        }
        own = [task for task in tasks if task.id in pull.tasks]

        def on(chosen: set[str]) -> _Offer:
            return self._built(pull, theirs, commits, own, [each for each in every if each.task in chosen])

        try:
            return on(needed)
        except Refused as refusal:
            if refusal.code not in (Code.MERGE_CONFLICT, Code.CHECK_FAILED) or needed == (
                most := {each.task for each in every}
            ):
                raise
        sharing = needed | {each.task for each in every if each.files & files}
        if sharing != needed and (found := _unless_refused(on, sharing)):
            return found
        found = on(most)
        for spare in [each.task for each in reversed(every) if each.task not in needed][:_MOST_LEFT_OUT]:
            if most - {spare} != needed and (smaller := _unless_refused(on, most - {spare})):
                found, most = smaller, most - {spare}
        return found

    def _built(
        self,
        pull: PullRequest,
        theirs: str | None,
        commits: list[OwnCommit],
        tasks: list[Task],
        layers: list[Layer],
    ) -> _Offer:
        """It is rebuilt only if what it stands on has changed, and never for the trunk's moving on alone."""
        on = [each for each in layers if not any(each.task in other.under for other in layers)]
        if on and self._forge.fork_owner:
            raise Refused(
                Code.NOT_READY,
                f"From a fork, it must wait until {some(each.pull.url for each in on)} is merged.",
            )
        contains = self._repository.contains
        is_in_place = (
            theirs
            and pull.on == tuple(each.task for each in on)
            and all(contains(pull.start, each.pull.head) for each in on)
        )
        start = pull.start if is_in_place else self._joined(on)
        if theirs and (is_in_place or pull.is_shared):
            top = theirs if is_in_place else self._merged_onto(start, theirs, pull.start)
            commits = own_commits.not_taken(self._repository, commits, top)
        else:
            top = start
        head = branches.replayed(self._landing, commits, top)
        if head != theirs:
            branches.require_passing(self._context, self._landing, head, tasks)
        return _Offer(on, start, head)

    def _joined(self, on: Sequence[Layer]) -> str:
        top = on[0].pull.head if on else self._trunk_tip
        for other in (each.pull.head for each in on[1:]):
            with self._landing.folders.borrowed("merge") as folder:
                folder.checkout.reset(top)
                if conflicts := folder.checkout.merge(other).conflicts:
                    raise Refused(
                        Code.MERGE_CONFLICT, f"Those that it builds on conflict in {some(conflicts)}."
                    )
                top = self._repository.commit(
                    folder.checkout.tree(),
                    "Merge what this work builds on",
                    top,
                    other,
                    signing=self._repository.signing,
                )
        return top

    def _merged_onto(self, start: str, theirs: str, old_start: str) -> str:
        """A branch to which someone else has pushed only grows, so that their commits stay as they are."""
        repository = self._repository
        whole = repository.commit(repository.git("rev-parse", f"{theirs}^{{tree}}"), "Its work", old_start)
        with self._landing.folders.borrowed("merge") as folder:
            folder.checkout.reset(start)
            if conflicts := folder.checkout.apply(whole).conflicts:
                raise Refused(Code.MERGE_CONFLICT, f"It conflicts with its base in {some(conflicts)}.")
            return repository.commit(
                folder.checkout.tree(),
                "Merge what this work builds on",
                theirs,
                start,
                signing=repository.signing,
            )

    def _base_for(self, pull: PullRequest, offer: _Offer) -> str:
        if len(offer.on) < 2:
            return offer.on[0].pull.branch if offer.on else self._trunk
        name = _BASES + pull.tasks[0].lower()
        if (there := self._remote.copy(name)) != offer.start:
            is_ours = not there or there in (pull.start, pull.earlier[1]) or not pull.number
            if not is_ours:
                raise Refused(
                    Code.WORK_CHANGED,
                    f"Someone has pushed to its base, {name}. Move those commits, and delete that.",
                )
            self._push(name, offer.start, there)
        return name

    def _push(self, branch: str, commit: str, expected: str | None) -> None:
        if not self._remote.push({f"refs/heads/{branch}": commit}, {f"refs/heads/{branch}": expected}):
            raise Refused(Code.WORK_CHANGED, f"{branch} on {self._remote.name} has just moved. Try again.")

    def _describe(
        self, pull: PullRequest, commits: list[OwnCommit], offer: _Offer, draft: bool
    ) -> tuple[PullRequest, bool]:
        """Open it, or bring its base and its body up to date. Also gives whether it is new."""
        subjects = {each.task or each.reverts or "": each.subject for each in reversed(commits)}
        listed = pull_request_records.listed(
            self._context, dict(reversed(subjects.items())), self._forge.settings.repo
        )
        found = self._forge.pull(pull.number) if pull.number else self._forge.open_pull_of(pull.branch)
        text = body.of_layer(
            listed, [each.pull.number or 0 for each in offer.on], (found and found.get("body")) or ""
        )
        if found:
            self._forge.edit_pull(found, base=pull.base, body=text)
        made = found or self._forge.create_pull(
            pull.branch, pull.base, body.title(listed[:1], None), text, draft=draft
        )
        carries = tuple(each.task.id for each in listed if each.reverted is None)
        return pull_request_records.save(
            self._context, pull, number=made["number"], url=made["html_url"], carries=carries
        ), not found


def _unless_refused(build: Callable[[set[str]], _Offer], chosen: set[str]) -> _Offer | None:
    try:
        return build(chosen)
    except Refused as refusal:
        if refusal.code not in (Code.MERGE_CONFLICT, Code.CHECK_FAILED):
            raise
        return None
