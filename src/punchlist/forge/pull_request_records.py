"""Keeping track of pull requests, and turning their feedback into a task."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import count
from typing import Any, Literal, NamedTuple

from ..landing.reviews import Remark
from ..model import fields
from ..model.forge import PullRequest
from ..model.imported import ImportedTask
from ..model.plan import Plan
from ..model.spending import Spending, total
from ..model.status import BLOCKED, CANCELLED, DONE
from ..model.submission import Finding, SubmissionState
from ..model.task import Task
from ..store.tasks import Where
from ..tasks import adding, comments, plans, subtasks, transitions
from ..tasks.context import Context
from ..tasks.transactions import reads, write, writes
from ..tasks.unit_of_work import UnitOfWork


class Feedback(NamedTuple):
    """A failed check of the forge's, or a review that requests changes."""

    identity: str
    text: str
    remarks: Sequence[Remark] = ()


class Listed(NamedTuple):
    """A task as a pull request's body has it."""

    task: Task
    findings: tuple[Finding, ...]
    spent: Spending
    closes: int | None  # the issue that it came from
    reverted: str | None  # the reason, if its work was taken out again
    evidence: Sequence[str] = ()  # the sentence, and then each criterion


@reads
def open_ones(uow: UnitOfWork) -> list[PullRequest]:
    return [pull for pull in uow.forge.pull_requests() if pull.state == "open"]


@reads
def on_branch(uow: UnitOfWork, branch: str) -> PullRequest | None:
    return next((pull for pull in uow.forge.pull_requests() if pull.branch == branch), None)


@reads
def stacked(uow: UnitOfWork, source: str) -> list[PullRequest]:
    return [pull for pull in uow.forge.pull_requests() if pull.trunk and pull.source == source]


@reads
def whole_of(uow: UnitOfWork, source: str) -> PullRequest | None:
    """The latest that has all of this landing branch."""
    its = [pull for pull in uow.forge.pull_requests() if pull.source == source and not pull.is_partial]
    return max(its, key=lambda pull: (pull.state == "open", pull.number or 0), default=None)


@reads
def reverted_among(uow: UnitOfWork, task_ids: Sequence[str]) -> set[str]:
    return {task_id for task_id in task_ids if _why_reverted(uow, task_id) is not None}


@writes()
def end(uow: UnitOfWork, pull: PullRequest, state: Literal["merged", "closed"], base: str) -> PullRequest:
    """One that is merged into another of its stack hands that its tasks, so that their issues close with it."""
    if state == "merged" and pull.trunk and (under := on_branch(uow, base)) and under.state == "open":
        save(uow, under, tasks=tuple(dict.fromkeys((*under.tasks, *pull.tasks))))
    return save(uow, pull, state=state)


@reads
def repos(uow: UnitOfWork) -> set[str]:
    return {issue.repo for issue in uow.forge.issues()}


def rename_repos(context: Context, old_names: Iterable[str], name: str) -> None:
    for old in old_names:
        write(context, partial(_rename_repo, old=old, new=name))


def _rename_repo(uow: UnitOfWork, old: str, new: str) -> None:
    taken = {issue.number for issue in uow.forge.issues() if issue.repo == new}
    for issue in (each for each in uow.forge.issues() if each.repo == old):
        uow.forge.remove_issue(issue)
        if issue.number not in taken:
            uow.forge.put_issue(issue._replace(repo=new))


@writes()
def withdraw_follow_up(uow: UnitOfWork, branch: str, green: Collection[str]) -> Task | None:
    """Cancel one that nobody has begun, if it was only for checks that have since passed."""
    pull = on_branch(uow, branch)
    if not (
        pull
        and pull.reasons
        and set(pull.reasons) <= set(green)
        and (task := uow.tasks.get(pull.follow_up or ""))
    ):
        return None
    if task.state not in ("open", "blocked") or uow.runs.of_task(task.id):
        return None
    save(
        uow,
        pull,
        follow_up=None,
        reasons=(),
        rounds=pull.rounds - 1,
        tasks=tuple(each for each in pull.tasks if each != task.id),
    )
    return transitions.change(uow, task, {"status": CANCELLED, "blocked_reason": "CI has passed since."})


@writes()
def save(uow: UnitOfWork, /, pull: PullRequest, **changes: Any) -> PullRequest:
    """Another process may have added a follow-up meanwhile, so an open record gets only the changes."""
    stored = on_branch(uow, pull.branch)
    saved = (stored if stored and stored.state == "open" else pull)._replace(**changes)
    uow.forge.put_pull_request(saved)
    return saved


@reads
def with_blockers(uow: UnitOfWork, references: Sequence[str], plan: str | None) -> list[Task]:
    """Those tasks and the plan's finished ones, with all that they waited for."""
    found = [*map(uow.get, references)]
    if plan:
        found += uow.tasks.page(Where("completed", plan=plans.get(uow, plan).name), "age")
    seen = {task.id: task for task in found}
    for task in found:
        blockers = [each for one in (task, *subtasks.ancestors(uow, task)) for each in one.blocked_by]
        # An ancestor may name its other descendants as blockers, and this task does not wait for those.
        above = {each.id for each in subtasks.ancestors(uow, task)}
        needed = [b for b in uow.tasks.many(blockers) if b.id in task.blocked_by or b.parent not in above]
        for other in (*needed, *(uow.tasks.children(task.id) if task.subtasks else ())):
            if other.id not in seen:
                seen[other.id] = other
                found.append(other)
    return list(seen.values())


@reads
def listed(uow: UnitOfWork, subjects: Mapping[str, str], repo: str) -> list[Listed]:
    """These tasks, with the parents that they have finished. A deleted one is known by its commit's subject."""
    issues = {issue.task: issue.number for issue in uow.forge.issues() if issue.repo == repo}
    tasks = {task_id: Task(task_id, subject, status=DONE) for task_id, subject in subjects.items()}
    tasks |= {task.id: task for task in uow.tasks.many(list(subjects))}
    for task in list(tasks.values()):
        for parent in subtasks.ancestors(uow, task):
            below = (
                each
                for each in subtasks.descendants(uow, parent)
                if each.proof and each.proof.kind == "commit"
            )
            if parent.state == "done" and parent.id not in tasks and all(each.id in tasks for each in below):
                tasks[parent.id] = parent

    def entry(task: Task) -> Listed:
        findings = (
            found for each in uow.submissions.of_task(task.id) if each.is_on_branch for found in each.findings
        )
        spent = total([Spending(1, run.tokens, run.cost) for run in uow.runs.of_task(task.id)])
        reverted = _why_reverted(uow, task.id)
        closes = issues.get(task.id) if task.state == "done" and reverted is None else None
        last = next((each for each in reversed(uow.submissions.of_task(task.id)) if each.is_on_branch), None)
        return Listed(
            task, tuple(dict.fromkeys(findings)), spent, closes, reverted, last.evidence_lines if last else ()
        )

    return [entry(task) for task in tasks.values()]


def _why_reverted(uow: UnitOfWork, task_id: str) -> str | None:
    its = uow.submissions.of_task(task_id)
    reverted = [each for each in its if each.state == SubmissionState.REVERTED]
    if not reverted or any(each.is_on_branch for each in its):
        return None
    return reverted[-1].rejection or ""


@reads
def with_reverted_work(uow: UnitOfWork) -> list[PullRequest]:
    """The open ones that still have work which was taken off the landing branch."""
    return [
        pull for pull in open_ones(uow) if any(_why_reverted(uow, task) is not None for task in pull.carries)
    ]


@reads
def plan_of(uow: UnitOfWork, pull: PullRequest) -> Plan | None:
    """The one that it was asked for, or that all of its tasks are in."""
    names = {pull.plan} if pull.plan else {task.plan for task in uow.tasks.many(pull.carries)}
    return uow.plans.get(names.pop() or "") if len(names) == 1 else None


@reads
def known(uow: UnitOfWork) -> Callable[[str], bool]:
    """Tells whether something was taken in. The id of a comment or a review stays when its repository is renamed."""

    def key(identity: str) -> str:
        return re.sub(r"^(comment|review) \S+ (?=\d+$)", r"\1 ", identity)

    keys = {key(each.identity) for each in uow.imports.all()}
    return lambda identity: key(identity) in keys


@writes()
def take_feedback(
    uow: UnitOfWork, branch: str, feedback: Sequence[Feedback], most_rounds: int
) -> Task | None:
    """Add one follow-up task, or tell the one that is unfinished. Gives that task, unless nothing was new."""
    taken, pull = known(uow), on_branch(uow, branch)
    if not pull or not (new := [each for each in feedback if not taken(each.identity)]):
        return None
    text = "\n\n".join(fields.tail(each.text, (fields.MAX_TEXT - 1000) // len(new)) for each in new)
    if (
        (task := uow.tasks.get(pull.follow_up or ""))
        and not task.finished
        and not uow.submissions.open_of(task.id)
    ):
        comments.add(uow, task.id, text)
        save(uow, pull, reasons=(*pull.reasons, *(each.identity for each in new)))
    elif task and not task.finished:
        return None  # its work is on its way, and this feedback waits for the next round
    else:
        task = _add_follow_up(uow, pull, text, most_rounds)
        tasks = (*pull.tasks, task.id) if pull.is_partial else ()
        save(
            uow,
            pull,
            rounds=pull.rounds + 1,
            follow_up=task.id,
            tasks=tasks,
            reasons=tuple(each.identity for each in new),
        )
    for remark in (remark for each in new for remark in each.remarks):
        comments.add(uow, task.id, fields.tail(remark.text), remark.path, remark.line)
    uow.imports.insert(ImportedTask(each.identity, task.id) for each in new)
    return task


def _add_follow_up(uow: UnitOfWork, pull: PullRequest, text: str, most_rounds: int) -> Task:
    titles = (
        f"Address the feedback on pull request {pull.number} (round {each})"
        for each in count(pull.rounds + 1)
    )
    draft = {
        "title": next(title for title in titles if not uow.tasks.titled(title)),
        "description": f"{pull.url} has the work on {pull.branch}, and needs changes.\n\n{text}",
        "priority": 1,
        "plan": plan.name if (plan := plan_of(uow, pull)) and plan.status == "open" else None,
    }
    if pull.rounds >= most_rounds:
        reason = f"Pull request {pull.number} still needs changes after {pull.rounds} rounds. Reopen this for another."
        draft |= {"status": BLOCKED, "blocked_reason": reason}
    return adding.add_one(uow, draft)
