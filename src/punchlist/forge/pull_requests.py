"""Opening and updating a pull request, and following what becomes of it."""

import contextlib
import hashlib
import re
from collections.abc import Sequence
from threading import Event
from typing import Any, NamedTuple

from ..git.remote import Remote
from ..landing import following
from ..landing.target_branch import LandingBranch
from ..model.errors import Code, Refused, some
from ..model.forge import PullRequest
from ..model.task import Task, label
from ..tasks import queries
from ..tasks.context import Context
from . import body, branches, pull_request_records
from .api import Forge, Json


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
        self, source: str, references: Sequence[str], plan: str | None, base: str | None, *, draft: bool
    ) -> Published:
        """With tasks or a plan, only those and their blockers go, on a branch of their own."""
        named = [queries.get(self._context, reference) for reference in references]
        if unfinished := [label(task) for task in named if task.state != "done"]:
            raise Refused(Code.NOT_LANDED, f"{some(unfinished)} has not landed yet.")
        ids = tuple(sorted({task.id for task in named}))
        branch = _branch_for(ids, plan) if ids or plan else source
        known = pull_request_records.on_branch(self._context, branch)
        if known and known.state == "open":
            known = self.follow(known, feedback=False).pull
        if not known or known.state != "open":
            known = PullRequest(
                branch, source, base or self._forge.default_branch(), known.head if known else "", ids, plan
            )
        return self._push(known, draft=draft)

    def follow(self, pull: PullRequest, *, feedback: bool = True) -> Followed:
        found = self._on_forge(pull)
        if not found:
            return Followed(pull, "")
        if found["number"] != pull.number:  # a crash came before its answer
            pull = pull_request_records.save(
                self._context, pull, number=found["number"], url=found["html_url"]
            )
        if found.get("merged"):
            self._merge_in_base(pull)
            return Followed(pull_request_records.save(self._context, pull, state="merged"), "was merged")
        if found["state"] != "open":
            return Followed(pull_request_records.save(self._context, pull, state="closed"), "was closed")
        if not feedback:
            return Followed(pull, "")
        if self._is_mended(pull):
            return Followed(self._push(pull).pull, f"has the work of {pull.follow_up}")
        if any(each.branch == pull.branch for each in pull_request_records.with_reverted_work(self._context)):
            return Followed(self._push(pull).pull, "no longer has the work that was reverted")
        known = pull_request_records.known(self._context)
        new = [
            *self._forge.failures(found["head"]["sha"], known),
            *self._forge.requested_changes(found["number"], known),
        ]
        if new and found["head"]["sha"] != pull.head and not pull.is_partial:
            with contextlib.suppress(Refused):  # the next push says why
                self._merge_in_theirs(self._landing_of(pull), pull, self._remote.fetch(pull.branch))
        rounds = self._forge.settings.rounds
        if (
            task := pull_request_records.take_feedback(self._context, pull.branch, new, rounds)
            if new
            else None
        ):
            return Followed(pull._replace(follow_up=task.id), f"needs changes: {label(task)}", task)
        conflicts = found.get("mergeable") is False and not found.get("draft")
        advice = f"{pull.url} cannot be merged as it is. Pull {pull.base}, and run `punchlist land` and `punchlist pr`."
        return Followed(pull, "", notice=advice if conflicts else "")

    def _on_forge(self, pull: PullRequest) -> Json | None:
        return self._forge.pull(pull.number) if pull.number else self._forge.open_pull_of(pull.branch)

    def _is_mended(self, pull: PullRequest) -> bool:
        return any(task.state == "done" for task in queries.by_ids(self._context, [pull.follow_up or ""]))

    def _push(self, pull: PullRequest, *, draft: bool = False) -> Published:
        # Read before the branch, so that the branch has its work.
        is_mended = self._is_mended(pull)
        landing, base = self._landing_of(pull), self._base_tip(pull)
        if not landing.repository.tip(landing.name):
            raise Refused(
                Code.NOT_LANDED,
                f"Nothing has landed on {pull.source}. `punchlist dispatch --worktrees` lands work.",
            )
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
        if found and (text := body.body(listed, found.get("body") or "")) != found.get("body"):
            self._forge.set_body(found["number"], text)
        plan = pull_request_records.plan_of(self._context, pull)
        made = found or self._forge.create_pull(
            pull.branch,
            pull.base,
            body.title(listed, (plan.title or plan.name) if plan else None),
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
        if tip := self._remote.fetch(pull.base):
            return tip
        raise Refused(
            Code.NO_COMMITS, f"{self._remote.name} has no branch {pull.base}. Push it first, or use --base."
        )

    def _landing_of(self, pull: PullRequest) -> LandingBranch:
        landing = LandingBranch(self._context, pull.source, "forge")
        landing.refresh()
        return landing


def _branch_for(task_ids: Sequence[str], plan: str | None) -> str:
    words = re.sub(r"[^a-z0-9]+", "-", (plan or task_ids[0]).lower()).strip("-")[:40]
    return f"punchlist/pr/{words}-{hashlib.sha256(repr((plan, task_ids)).encode()).hexdigest()[:6]}"
