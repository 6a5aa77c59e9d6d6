"""What Punchlist asks of a forge. Where GitHub's and Gitea's endpoints differ, that is said here."""

import contextlib
import re
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cached_property
from threading import Event
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from ..config.schema import ForgeSettings
from ..landing.reviews import Remark
from ..model import fields
from ..model.errors import Code, NotFound, Refused
from ..tasks.context import Context
from . import settings
from .client import Client
from .pull_request_records import Feedback

Json = dict[str, Any]
_LOG_KEPT = 6_000  # bytes


class Happening(NamedTuple):
    at: datetime
    kind: Literal["labelled", "edited", "other"]  # labelled with our label
    user: str


@contextlib.contextmanager
def opened(context: Context) -> Iterator["Forge"]:
    found = settings.of_project(context.project)
    cache = context.project.in_folder("forge")
    with contextlib.closing(
        Client(found, settings.token(found), cache, context.engine.warn, context.cancel or Event())
    ) as client:
        try:
            yield Forge(found, client)
        except (KeyError, TypeError) as error:
            raise Refused(
                Code.FORGE_FAILED,
                f"{found.url} does not answer as {found.kind} does ({error!r}). Check [forge].",
            ) from error


def login(record: Json, key: str = "user") -> str:
    """Nothing, for a user who was deleted."""
    return str((record.get(key) or {}).get("login") or "")


class Forge:
    def __init__(self, found: ForgeSettings, client: Client) -> None:
        self.settings = found
        self._client = client
        self._is_github = found.kind == "github"
        self._writers: dict[str, bool] = {}

    @cached_property
    def _repository(self) -> Json:
        found: Json = self._client.get("")
        return found

    def default_branch(self) -> str:
        return str(self._repository["default_branch"])

    def can_write(self, user: str) -> bool:
        if user not in self._writers:
            self._writers[user] = bool(user) and self._may_write(user)
        return self._writers[user]

    def _may_write(self, user: str) -> bool:
        if not (self._is_github or self._repository["permissions"]["admin"]):
            # Gitea tells only an admin of another user's permission, and anyone who can be assigned.
            return any(each["login"] == user for each in self._client.get("/assignees"))
        try:
            found = self._client.get(f"/collaborators/{quote(user, safe='')}/permission")
        except NotFound:
            return False
        return bool({found.get("permission"), found.get("role_name")} & {"owner", "admin", "write"})

    def pull(self, number: int) -> Json:
        found: Json = self._client.get(f"/pulls/{number}")
        return found

    def open_pull_of(self, branch: str) -> Json | None:
        repo = self.settings.repo.lower()
        for pull in self._client.all("/pulls", state="open"):
            if (
                pull["head"]["ref"] == branch
                and (pull["head"].get("repo") or {}).get("full_name", "").lower() == repo
            ):
                return dict(pull)
        return None

    def create_pull(self, branch: str, base: str, title: str, body: str, *, draft: bool) -> Json:
        document: Json = {"head": branch, "base": base, "title": title, "body": body}
        if draft:
            document |= {"draft": True} if self._is_github else {"title": f"WIP: {title}"}
        found: Json = self._client.send("POST", "/pulls", document)
        return found

    def set_body(self, number: int, body: str) -> None:
        self._client.send("PATCH", f"/pulls/{number}", {"body": body})

    def failures(self, commit: str, known: Collection[str]) -> Iterator[Feedback]:
        """What CI has found wrong with the commit, less what is known."""
        for status in self._optional(f"/commits/{commit}/status", "statuses"):
            identity = f"status {commit} {status['context']}"
            if status.get("state", status.get("status")) in ("failure", "error") and identity not in known:
                yield Feedback(
                    identity,
                    _lines(
                        f"CI failed: {status['context']}", status.get("description"), status.get("target_url")
                    ),
                )
        for run in self._optional(f"/commits/{commit}/check-runs", "check_runs") if self._is_github else ():
            identity, output = f"check {commit} {run['name']}", run.get("output") or {}
            if run.get("conclusion") in ("failure", "timed_out") and identity not in known:
                said = (output.get(part) for part in ("title", "summary", "text"))
                yield Feedback(
                    identity,
                    _lines(f"CI failed: {run['name']}", *said, run.get("html_url"), self._log_of(run)),
                )

    def _log_of(self, run: Json) -> str:
        """A job of GitHub Actions has the id of its check run. Its log goes on after the error, with its clean-up."""
        if (run.get("app") or {}).get("slug") == "github-actions":
            with contextlib.suppress(Refused):  # the token may not read logs, and they expire
                log = re.sub(r"(?m)^\S+Z ", "", self._client.text(f"/actions/jobs/{run['id']}/logs"))
                return fields.tail(
                    log[: log.rfind("##[error]") + 300] if "##[error]" in log else log, _LOG_KEPT
                )
        return ""

    def requested_changes(self, number: int, known: Collection[str]) -> Iterator[Feedback]:
        """Those of people with write access that still stand: not dismissed, and not followed by their approval."""
        reviews = self._client.all(f"/pulls/{number}/reviews")
        approved = {login(review): review["id"] for review in reviews if review["state"] == "APPROVED"}
        for review in reviews:
            identity, author = f"review {self.settings.repo} {review['id']}", login(review)
            stands = not review.get("dismissed") and review["id"] > approved.get(author, 0)
            requests = review["state"] in ("CHANGES_REQUESTED", "REQUEST_CHANGES")
            if requests and stands and identity not in known and self.can_write(author):
                text = _lines(f"{author} requested changes.", review.get("body"))
                yield Feedback(identity, text, list(self._remarks(number, review["id"], author)))

    def _remarks(self, number: int, review: int, author: str) -> Iterator[Remark]:
        if self._is_github:
            found = [
                each
                for each in self._client.all(f"/pulls/{number}/comments")
                if each.get("pull_request_review_id") == review
            ]
        else:
            found = self._client.get(f"/pulls/{number}/reviews/{review}/comments")
        for each in found:
            names = ("line", "original_line") if self._is_github else ("position", "original_position")
            if line := each.get(names[0]) or each.get(names[1]):
                yield Remark(f"{author}: {each['body']}", each["path"], line)
            else:
                yield Remark(f"{author}, on {each['path']}: {each['body']}")

    def labelled_issues(self) -> list[Json]:
        """GitHub lists pull requests too, and Gitea lists every issue for a label that does not exist."""
        only_issues = (
            {} if self._is_github else {"type": "issues"}
        )  # to GitHub, that names a type such as Bug
        listed = self._client.all("/issues", "", state="open", labels=self.settings.label, **only_issues)
        found = {
            each["number"]: each for each in listed if not each.get("pull_request") and self.has_label(each)
        }
        return [found[number] for number in sorted(found)]

    def has_label(self, issue: Json) -> bool:
        return any(
            label["name"].casefold() == self.settings.label.casefold() for label in issue.get("labels") or ()
        )

    def open_issue(self, number: int) -> Json | None:
        try:
            issue: Json = self._client.get(f"/issues/{number}")
        except NotFound:
            return None
        return issue if issue["state"] == "open" else None

    def knows_label(self) -> bool:
        return self.has_label({"labels": self._client.all("/labels")})

    def comments(self, issue: Json) -> list[Json]:
        return self._client.all(f"/issues/{issue['number']}/comments") if issue.get("comments") else []

    def happenings(self, issue: Json) -> list[Happening]:
        """Its events and comments, oldest first. An edit of its body need not be among them."""
        path = f"/issues/{issue['number']}"
        if self._is_github:
            records = [*self._client.all(f"{path}/events"), *self.comments(issue)]
        else:
            records = self._client.all(f"{path}/timeline")
        return sorted(map(self._happening, records))

    def _happening(self, record: Json) -> Happening:
        at, user = datetime.fromisoformat(record["created_at"]), login(record, "actor") or login(record)
        name = record.get("event") or record.get("type")
        adds_label = name == "labeled" or (name == "label" and record["body"] == "1")
        if adds_label and record.get("label") and self.has_label({"labels": [record["label"]]}):
            return Happening(at, "labelled", user)
        return Happening(at, "edited" if name in ("edited", "renamed", "change_title") else "other", user)

    def blockers(self, issue: Json) -> tuple[int, ...]:
        if self._is_github and not (issue.get("issue_dependencies_summary") or {}).get("total_blocked_by"):
            return ()
        path = f"/issues/{issue['number']}/dependencies"
        return self._numbers(f"{path}/blocked_by" if self._is_github else path)

    def children(self, issue: Json) -> tuple[int, ...]:
        has_any = self._is_github and (issue.get("sub_issues_summary") or {}).get("total")
        return self._numbers(f"/issues/{issue['number']}/sub_issues") if has_any else ()

    def _numbers(self, path: str) -> tuple[int, ...]:
        """Of the listed issues that are in this repository."""
        ours = f"/{self.settings.repo}/issues/".lower()
        return tuple(each["number"] for each in self._optional(path) if ours in each["html_url"].lower())

    def _optional(self, path: str, within: str = "") -> list[Json]:
        """For what a forge may lack, or a repository may have turned off."""
        try:
            return self._client.all(path, within)
        except NotFound:
            return []


def _lines(*parts: object) -> str:
    return "\n".join(str(part) for part in parts if part)
