"""Importing the issues that have the label. Their text instructs an agent, so it needs someone with write access."""

from datetime import datetime, timedelta
from typing import Literal

from ..model import fields
from ..model.errors import quote
from ..tasks.context import Context
from . import issue_tasks, pull_request_records
from .api import Forge, Json, login
from .issue_tasks import Fetched, IssueComment, Taken

_SAME_MOMENT = timedelta(seconds=1)  # times are whole seconds, and one change can set two of them


def import_labelled(context: Context, forge: Forge) -> Taken:
    repo = forge.settings.repo
    seen, known = issue_tasks.of_repo(context, repo), pull_request_records.known(context)
    fetched, notices = [], []
    for issue in forge.labelled_issues():
        number, before = issue["number"], seen.get(issue["number"])
        text = (
            _cut(issue["title"], fields.MAX_TITLE - 20).strip() or f"Issue {number}",
            _cut(issue.get("body"), fields.MAX_CUT_TEXT),
        )
        trust = "vouched" if before and text == (before.title, before.body) else _trust_in(forge, issue)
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
            IssueComment(identity, login(each), _cut(each["body"], fields.MAX_CUT_TEXT))
            for each in forge.comments(issue)
            if (identity := f"comment {repo} {each['id']}") not in known
            and each["body"]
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
                is_doubted=trust == "doubted",
            )
        )
    listed = {each.number for each in fetched}
    # Each is asked about, since a list that changes while its pages are read can miss one.
    missing = {n: forge.open_issue(n) for n, issue in seen.items() if issue.is_open and n not in listed}
    if not listed and not forge.knows_label():
        notices.append(f"{repo} has no label {quote(forge.settings.label)}, so no issue was taken.")
        missing = {number: issue for number, issue in missing.items() if not issue}
    ended = [number for number, issue in missing.items() if not (issue and forge.has_label(issue))]
    taken = issue_tasks.take(context, repo, fetched, ended)
    return taken._replace(notices=notices + taken.notices)


def _trust_in(forge: Forge, issue: Json) -> Literal["vouched", "seen", "doubted", "none"]:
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
    return "seen" if forge.can_write(happenings[-1].user) else "doubted"


def _cut(text: str | None, size: int) -> str:
    whole = (text or "").replace("\0", "").replace("\r\n", "\n").encode(errors="replace")
    return whole[:size].decode(errors="ignore") + "…" * (len(whole) > size)
