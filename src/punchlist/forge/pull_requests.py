"""Opening and updating a pull request, and following what becomes of it."""

import contextlib
import hashlib
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from threading import Event
from typing import Any, NamedTuple

from .. import git
from ..git.remote import Remote
from ..landing import following, own_commits
from ..landing.landing_branch import LandingBranch
from ..model.errors import Code, Refused, invalid, some
from ..model.forge import PullRequest
from ..model.task import Task, label
from ..system import locks
from ..tasks import queries
from ..tasks.context import Context
from . import body, branches, pull_request_records, settings
from .api import Forge, Json
from .feedback import Ci, of_people
from .stack import Layer, Stack

_LONGEST_WAIT = 3600  # seconds


class Published(NamedTuple):
    pull: PullRequest
    tasks: list[Task]
    created: bool
    others: list[str]  # the subjects of its commits that are no task's

    def to_json(self) -> dict[str, Any]:
        return self.pull.to_json() | {"tasks": [task.id for task in self.tasks], "created": self.created}


class Followed(NamedTuple):
    pull: PullRequest
    news: str  # for a person; nothing if nothing has changed
    task: Task | None = None  # the follow-up that was added or told more
    notice: str = ""


class PullRequests:
    def __init__(self, context: Context, forge: Forge) -> None:
        self._context = context
        self._forge = forge
        self._remote = Remote(context.project, forge.settings.remote, context.cancel)

    def publish(
        self,
        source: str,
        references: Sequence[str],
        plan: str | None,
        base: str | None,
        *,
        draft: bool,
        title: str | None = None,
    ) -> Published:
        """With tasks or a plan, only those and their blockers go, on a branch of their own."""
        named = [queries.get(self._context, reference) for reference in references]
        if unfinished := [label(task) for task in named if task.state != "done"]:
            raise Refused(Code.NOT_LANDED, f"{some(unfinished)} has not landed yet.")
        ids = tuple(sorted({task.id for task in named}))
        branch = _branch_for(ids, plan) if ids or plan else None
        records = pull_request_records
        known = (
            records.on_branch(self._context, branch) if branch else records.whole_of(self._context, source)
        )
        if known and known.state == "open":
            known = self.follow(known, feedback=False).pull
        if not known or known.state != "open":
            self._refuse_beside_a_stack(source)
            known = PullRequest(
                branch or source,
                source,
                base or self._forge.default_branch(),
                known.head if known else "",
                ids,
                plan,
            )
            known = known if branch else self._on_a_free_branch(known)
        return self._push(known, draft=draft, title=body.given_title(title))

    def publish_each(
        self, source: str, base: str | None, *, opens: bool = True, draft: bool = False
    ) -> tuple[list[Layer], list[str]]:
        """Gives the stack's open pull requests, and why any could not be pushed."""
        known = self._open_in_stack(source)
        for pull in known:
            self.follow(pull, feedback=False)
        trunk = next((each.trunk for each in known if each.trunk), base or self._forge.default_branch())
        whole = PullRequest("", source, trunk, "")
        with _one_at_a_time(self._context):
            stack = Stack(self._context, self._forge, self._landed(whole), trunk, self._base_tip(whole))
            return stack.update(opens=opens, draft=draft), stack.errors

    def _open_in_stack(self, source: str) -> list[PullRequest]:
        return [each for each in pull_request_records.stacked(self._context, source) if each.state == "open"]

    def _refuse_beside_a_stack(self, source: str) -> None:
        """A second pull request would offer the same work, without what others have pushed to the first."""
        stack = self._open_in_stack(source)
        if urls := [each.url for each in stack if self.follow(each, feedback=False).pull.state == "open"]:
            raise invalid(
                f"Each task has a pull request of its own: {some(urls)}. Run `punchlist pr --each`, or close those first."
            )

    def _on_a_free_branch(self, pull: PullRequest) -> PullRequest:
        """A colleague's own landing branch has the same name. Only hosts that share a queue share that branch."""
        theirs, landing = self._remote.fetch(pull.branch), self._landed(pull)
        if not theirs or theirs == pull.head or self._context.project.settings.queue.remote:
            return pull
        foreign = branches.missing_from(landing, theirs, landing.tip())
        if not (foreign and own_commits.not_taken(landing.repository, foreign, self._base_tip(pull))):
            return pull
        own = zlib.crc32(self._context.engine.clones.encode())
        known = pull_request_records.on_branch(self._context, name := f"{pull.branch}-{own:08x}")
        return pull._replace(branch=name, head=known.head if known else "")

    def follow(self, pull: PullRequest, *, feedback: bool = True) -> Followed:
        found = self._on_forge(pull)
        if not found:
            return Followed(pull, "")
        if found["number"] != pull.number:  # a crash came before its answer
            pull = pull_request_records.save(
                self._context, pull, number=found["number"], url=found["html_url"]
            )
        base = (found.get("base") or {}).get("ref") or pull.base
        if found.get("merged"):
            if base == (pull.trunk or base):
                self._merge_in_base(pull._replace(base=base))
            return Followed(pull_request_records.end(self._context, pull, "merged", base), "was merged")
        if found["state"] != "open":
            return Followed(pull_request_records.end(self._context, pull, "closed", base), "was closed")
        if not feedback:
            return Followed(pull, "")
        if not pull.trunk and self._is_mended(pull):
            return Followed(self._push(pull).pull, f"has the work of {pull.follow_up}")
        if not pull.trunk and any(
            each.branch == pull.branch for each in pull_request_records.with_reverted_work(self._context)
        ):
            return Followed(self._push(pull).pull, "no longer has the work that was reverted")
        known = pull_request_records.known(self._context)
        ci = Ci(self._forge, found["head"]["sha"])
        new = [*ci.failures(known), *of_people(self._forge, found["number"], known)]
        if not new and (
            task := pull_request_records.withdraw_follow_up(self._context, pull.branch, ci.green())
        ):
            return Followed(pull._replace(follow_up=None), f"passes CI now, so {label(task)} is cancelled")
        if new and found["head"]["sha"] != pull.head and not pull.is_partial:
            with contextlib.suppress(Refused):  # the next push says why
                self._merge_in_theirs(self._landing_of(pull), pull, self._remote.fetch(pull.branch))
        rounds = self._forge.settings.rounds
        if (
            task := pull_request_records.take_feedback(self._context, pull.branch, new, rounds)
            if new
            else None
        ):
            return Followed(
                pull._replace(follow_up=task.id), f"needs changes: {label(task)}", task, ci.notice
            )
        conflicts = found.get("mergeable") is False and not found.get("draft")
        advice = f"{pull.url} cannot be merged as it is. Pull {pull.base}, and run `punchlist land` and `punchlist pr`."
        return Followed(pull, "", notice=advice if conflicts and not pull.trunk else ci.notice)

    def _on_forge(self, pull: PullRequest) -> Json | None:
        return self._forge.pull(pull.number) if pull.number else self._forge.open_pull_of(pull.branch)

    def _is_mended(self, pull: PullRequest) -> bool:
        return any(task.state == "done" for task in queries.by_ids(self._context, [pull.follow_up or ""]))

    def _push(self, pull: PullRequest, *, draft: bool = False, title: str | None = None) -> Published:
        # Read before the branch, so that the branch has its work.
        is_mended = self._is_mended(pull)
        landing, base = self._landed(pull), self._base_tip(pull)
        theirs = self._remote.fetch(pull.branch)
        if not pull.is_partial:
            self._merge_in_theirs(landing, pull, theirs)
            head = landing.tip()
        else:
            tasks = pull_request_records.with_blockers(self._context, pull.tasks, pull.plan)
            head = branches.part(self._context, landing, theirs if theirs and pull.number else base, tasks)
        if not (commits := branches.missing_from(landing, head, base)):
            raise Refused(
                Code.NOT_LANDED, f"{pull.base} on {self._remote.name} already has all of that work."
            )
        if theirs != head:
            self._move(landing, pull, theirs, head)
        subjects = {task: each.subject for each in reversed(commits) if (task := each.task or each.reverts)}
        listed = pull_request_records.listed(
            self._context, dict(reversed(subjects.items())), self._forge.settings.repo
        )
        carried = [each.task for each in listed if each.reverted is None]
        pushed = {"head": head, "carries": tuple(task.id for task in carried)}
        pull = pull_request_records.save(
            self._context, pull, **pushed, **({"follow_up": None} if is_mended else {})
        )
        found = self._on_forge(pull)
        if found:
            self._forge.edit_pull(found, title=title, body=body.body(listed, found.get("body") or ""))
        plan = pull_request_records.plan_of(self._context, pull)
        made = found or self._forge.create_pull(
            pull.branch,
            pull.base,
            title or body.title(listed, (plan.title or plan.name) if plan else None),
            body.body(listed),
            draft=draft,
        )
        pull = pull_request_records.save(self._context, pull, number=made["number"], url=made["html_url"])
        return Published(
            pull, carried, not found, [each.subject for each in commits if not (each.task or each.reverts)]
        )

    def _merge_in_theirs(self, landing: LandingBranch, pull: PullRequest, theirs: str | None) -> None:
        """What someone has pushed to the pull request joins the landing branch."""
        if theirs and theirs != pull.head and branches.missing_from(landing, theirs, landing.tip()):
            following.merge_from_forge(landing, theirs, self._context.cancel or Event())

    def _move(self, landing: LandingBranch, pull: PullRequest, theirs: str | None, head: str) -> None:
        """Only what we pushed ourselves, or what the new head has in another form, is ever replaced."""
        if theirs and theirs != pull.head and branches.missing_from(landing, theirs, head):
            raise Refused(
                Code.CANNOT_TAKE_IN,
                f"{pull.branch} on {self._remote.name} has commits that are not here. Merge or "
                "delete that branch there, and try again.",
            )
        ref = f"refs/heads/{pull.branch}"
        if not self._remote.push({ref: head}, {ref: theirs}):
            raise Refused(
                Code.WORK_CHANGED, f"{pull.branch} on {self._remote.name} has just moved. Try again."
            )

    def _merge_in_base(self, pull: PullRequest) -> None:
        """So that the next run starts from what was merged, in whichever way that was done."""
        following.merge_from_forge(
            self._landing_of(pull), self._base_tip(pull), self._context.cancel or Event(), pull.head
        )

    def _base_tip(self, pull: PullRequest) -> str:
        self._remote.require_known()
        if tip := self._upstream().fetch(pull.base):
            return tip
        raise Refused(
            Code.NO_COMMITS, f"{self._remote.name} has no branch {pull.base}. Push it first, or use --base."
        )

    def _upstream(self) -> Remote:
        """Where the base is. From a fork, that is another remote of the person's, or else the forge's own address."""
        project = self._context.project
        if not self._forge.fork_owner:
            return self._remote
        remotes, repo = git.run(project.root, "remote").split(), self._forge.settings.repo.lower()
        named = (name for name in remotes if (settings.repo_of_remote(project, name) or "").lower() == repo)
        return Remote(project, next(named, self._forge.clone_url), self._context.cancel)

    def _landed(self, pull: PullRequest) -> LandingBranch:
        if not (landing := self._landing_of(pull)).repository.tip(landing.name):
            raise Refused(
                Code.NOT_LANDED,
                f"Nothing has landed on {pull.source}. `punchlist dispatch --worktrees` lands work.",
            )
        return landing

    def _landing_of(self, pull: PullRequest) -> LandingBranch:
        landing = LandingBranch(self._context, pull.source, "forge")
        landing.refresh()
        return landing


@contextlib.contextmanager
def _one_at_a_time(context: Context) -> Iterator[None]:
    if (lock := locks.open_locked(context.project.in_folder("stack.lock"), _LONGEST_WAIT)) is None:
        raise Refused(Code.FORGE_FAILED, "Another `punchlist pr --each` does not end.")
    try:
        yield
    finally:
        os.close(lock)


def _branch_for(task_ids: Sequence[str], plan: str | None) -> str:
    words = re.sub(r"[^a-z0-9]+", "-", (plan or task_ids[0]).lower()).strip("-")[:40]
    return f"punchlist/pr/{words}-{hashlib.sha256(repr((plan, task_ids)).encode()).hexdigest()[:6]}"
