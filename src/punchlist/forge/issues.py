"""Importing the issues that have the label. Their text instructs an agent, so it needs someone with write access."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from itertools import chain, count
from typing import Any, Literal, NamedTuple

from ..model import fields
from ..model.comment import Comment
from ..model.errors import Refused, quote
from ..model.event import Action
from ..model.forge import Issue, as_shown
from ..model.imported import ImportedTask
from ..model.status import BLOCKED, CANCELLED, PENDING
from ..model.task import Task
from ..tasks import adding, queries, transitions
from ..tasks.context import Context
from ..tasks.transactions import reads, writes
from ..tasks.unit_of_work import UnitOfWork
from . import pull_request_records
from .api import Forge, Json, login

_ENDED = "Its issue was closed or deleted, or lost its label."
_BACK = "Its issue was reopened after the fix. Reopen this to have an agent try again, or cancel it."
_EDITED_LATER = (
    "Someone without write access acted on its issue after it got the label, and may have edited it. "
    "Read the task, and reopen it."
)


class IssueComment(NamedTuple):
    identity: str
    author: str
    text: str


class Fetched(NamedTuple):
    """An open issue with the label."""

    number: int
    text: tuple[str, str] | None  # its title and body, or None if nobody with write access stands behind them
    labels: tuple[str, ...]
    blockers: tuple[int, ...]
    children: tuple[int, ...]
    comments: Sequence[IssueComment]
    is_unverified: bool = False  # its text may have been edited since it got the label
    is_back: bool = False  # it was reopened after its task was done


class Taken(NamedTuple):
    added: list[Task]
    updated: list[Task]
    notices: list[str]


@reads
def of_repo(uow: UnitOfWork, repo: str) -> dict[int, Issue]:
    return {issue.number: issue for issue in uow.forge.issues() if issue.repo == repo}


@writes(creates=True)
def take(uow: UnitOfWork, repo: str, fetched: Sequence[Fetched], ended: Sequence[int]) -> Taken:
    """`ended` are issues that were closed or lost the label. A task that was deleted here stays so."""
    seen, taken = of_repo(uow, repo), Taken([], [], [])
    for each in fetched:
        if (each.number not in seen or each.is_back) and each.text:
            seen[each.number] = _add(uow, repo, each, taken)
    ids = {number: issue.task for number, issue in seen.items() if uow.tasks.get(issue.task)}
    parents = {child: each.number for each in fetched for child in each.children}
    known = pull_request_records.known(uow)
    for each in (each for each in fetched if each.number in ids):
        before = seen[each.number]
        title, body = each.text or (before.title, before.body)
        blockers = tuple(ids[number] for number in each.blockers if number in ids)
        parent = ids.get(parents.get(each.number, 0))
        _apply(
            uow,
            before,
            Issue(repo, each.number, before.task, title, body, each.labels, blockers, parent),
            taken,
        )
        _add_comments(
            uow, before.task, [comment for comment in each.comments if not known(comment.identity)], taken
        )
    for issue in (seen[number] for number in ended if number in seen):
        _apply(uow, issue, issue._replace(is_open=False), taken)
    new = {task.id for task in taken.added}
    changed = uow.tasks.many(list({task.id: None for task in taken.updated if task.id not in new}))
    return Taken(uow.tasks.many([task.id for task in taken.added]), changed, taken.notices)


def _add(uow: UnitOfWork, repo: str, fetched: Fetched, taken: Taken) -> Issue:
    assert fetched.text
    number, (title, body) = fetched.number, fetched.text
    draft = {
        "title": _free(uow, title, number),
        "description": body,
        "priority": fields.DEFAULT_PRIORITY,
        "source_id": f"#{number}",
        **({"status": BLOCKED, "blocked_reason": _EDITED_LATER} if fetched.is_unverified else {}),
        **({"status": BLOCKED, "blocked_reason": _BACK} if fetched.is_back else {}),
    }
    task = adding.add_one(uow, draft)
    taken.added.append(task)
    uow.forge.put_issue(issue := Issue(repo, number, task.id, title, body))
    return issue


def _free(uow: UnitOfWork, title: str, number: int) -> str:
    titles = chain([title, f"{title} (#{number})"], (f"{title} (#{number}, {each})" for each in count(2)))
    return next(each for each in titles if not uow.tasks.titled(each))


def _apply(uow: UnitOfWork, before: Issue, after: Issue, taken: Taken) -> None:
    """Each field by itself, so that one which is refused, such as a blocker that closes a cycle, holds up no other."""
    if after == before:
        return
    for name, edit in _edits(uow, task, before, after).items() if (task := uow.tasks.get(after.task)) else ():
        try:
            taken.updated.append(transitions.change(uow, uow.get(after.task), edit, force="status" in edit))
        except Refused as refusal:
            taken.notices.append(f"A change to issue {after.number} was not taken. {refusal}")
            after = after._replace(**{name: getattr(before, name)})  # so that the next sync tries again
    uow.forge.put_issue(after)


def _edits(uow: UnitOfWork, task: Task, before: Issue, after: Issue) -> dict[str, Mapping[str, Any]]:
    def merged(name: str, here: Sequence[str]) -> list[str]:
        old, new = getattr(before, name), getattr(after, name)
        return [
            *(each for each in here if each in new or each not in old),
            *(each for each in new if each not in old),
        ]

    if not after.is_open:
        return {} if task.finished else {"is_open": {"status": CANCELLED, "blocked_reason": _ENDED}}
    edits: dict[str, Mapping[str, Any]] = {
        "is_open": {"status": PENDING} if task.state == "cancelled" and task.blocked_reason == _ENDED else {},
        "title": {"title": _free(uow, after.title, after.number)},
        "body": {"description": after.body},
        "labels": {"tags": merged("labels", task.tags)},
        "parent": {"parent": after.parent},
        "blockers": {} if task.finished else {"blocked_by": merged("blockers", task.blocked_by)},
    }
    return {
        name: edit for name, edit in edits.items() if edit and getattr(before, name) != getattr(after, name)
    }


def _add_comments(uow: UnitOfWork, task_id: str, new: Sequence[IssueComment], taken: Taken) -> None:
    for each in new:
        uow.comments.insert(Comment(uow.comments.next_id(), task_id, each.author, uow.now, each.text))
        uow.record(Action.COMMENTED, task_id, text=each.text)
        uow.imports.insert([ImportedTask(each.identity, task_id)])
        taken.updated.append(uow.get(task_id))


_SAME_MOMENT = timedelta(seconds=1)  # times are whole seconds, and one change can set two of them


def import_labelled(context: Context, forge: Forge) -> Taken:
    repo = forge.settings.repo
    seen, known = of_repo(context, repo), pull_request_records.known(context)
    fetched, notices = [], []
    for issue in forge.labelled_issues():
        number, before = issue["number"], seen.get(issue["number"])
        text = (
            _cut(issue["title"], fields.MAX_TITLE - 20).strip() or f"Issue {number}",
            _cut(as_shown(issue.get("body")), fields.MAX_CUT_TEXT),
        )
        trust = (
            "vouched" if before and text == (before.title, as_shown(before.body)) else _trust_in(forge, issue)
        )
        # A text that has changed since we took it was edited for certain, so only the label vouches for it.
        is_trusted = trust == "vouched" or (trust != "none" and not before)
        if not is_trusted:
            notices.append(
                f"The {'new text of issue' if before else 'issue'} {number} was not taken: its author has no write "
                "access, and nobody who has gave it the label since it last changed. Read it, and label it again."
            )
        if not (is_trusted or before):
            continue
        comments = (
            IssueComment(identity, login(each), _cut(as_shown(each["body"]), fields.MAX_CUT_TEXT))
            for each in forge.comments(issue)
            if not known(identity := f"comment {repo} {each['id']}")
            and as_shown(each["body"])
            and forge.can_write(login(each))
        )
        labels = tuple(label["name"].replace(",", " ").strip() for label in issue["labels"])[
            : fields.MAX_TAGS
        ]
        fetched.append(
            Fetched(
                number,
                text if is_trusted else None,
                labels,
                forge.blockers(issue),
                forge.children(issue),
                list(comments),
                is_unverified=trust == "unverified",
                is_back=bool(before) and _was_reopened(context, forge, issue, seen[number]),
            )
        )
    listed = {each.number for each in fetched}
    # Each is asked about, since a list that changes while its pages are read can miss one.
    missing = {n: forge.open_issue(n) for n, issue in seen.items() if issue.is_open and n not in listed}
    if not listed and not forge.knows_label():
        notices.append(f"{repo} has no label {quote(forge.settings.label)}, so no issue was taken.")
        missing = {number: issue for number, issue in missing.items() if not issue}
    ended = [number for number, issue in missing.items() if not (issue and forge.has_label(issue))]
    taken = take(context, repo, fetched, ended)
    return taken._replace(notices=notices + taken.notices)


def _was_reopened(context: Context, forge: Forge, issue: Json, before: Issue) -> bool:
    """Since its task was done. It may have been closed and reopened between two syncs."""
    for task in queries.by_ids(context, [before.task]):
        if task.state == "done" and task.completed_at:
            done = datetime.fromisoformat(task.completed_at) - _SAME_MOMENT
            return not before.is_open or any(
                each.kind == "reopened" and each.at > done for each in forge.happenings(issue)
            )
    return False


def _trust_in(forge: Forge, issue: Json) -> Literal["vouched", "seen", "unverified", "none"]:
    """REST says when an issue last changed, and not who edited it. So see what else explains that time."""
    if forge.can_write(login(issue)):  # only its author and those with write access can edit it
        return "vouched"
    happenings = forge.happenings(issue)
    labelling = next((each for each in reversed(happenings) if each.kind == "labelled"), None)
    if not (labelling and forge.can_write(labelling.user)):
        return "none"
    if any(
        each > labelling and each.kind == "edited" and not forge.can_write(each.user) for each in happenings
    ):
        return "none"
    changed = datetime.fromisoformat(issue["updated_at"]) - _SAME_MOMENT
    if changed <= labelling.at:
        return "vouched"
    if changed > happenings[-1].at:
        return "none"
    return "seen" if forge.can_write(happenings[-1].user) else "unverified"


def _cut(text: str | None, size: int) -> str:
    whole = (text or "").replace("\0", "").replace("\r\n", "\n").encode(errors="replace")
    return whole[:size].decode(errors="ignore") + ("…" if len(whole) > size else "")
